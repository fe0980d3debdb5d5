"""What a clip's pictures say of it, and which intervals they leave unfit for a dataset."""

from __future__ import annotations

import numpy as np

from ..model.arrays import Bools, Ints
from ..model.motion_result import Motion, MotionOutcome
from ..model.wording import counted, percent
from ..timing.uniformity import Spacing, slot_lengths
from .changes import Changes
from .flicker import describe_flicker
from .intervals import (
    FAULTS,
    UNCLEAR,
    IntervalKind,
    Kinds,
    by_cause,
    hold_motion_ratio,
    is_cleared,
    judge_intervals,
)
from .steps import steps_px

_FAULTS_THAT_DISPROVE = 3  # with fewer, only the unknown intervals near them are suspect
_MOST_LISTED = 6


def assess(
    changes: Changes, spacing: Spacing, damaged: Ints, capture_fps: float | None = None
) -> Motion:
    slots = slot_lengths(spacing)
    slots[spacing.cuts] = np.nan
    slots[_intervals_at(damaged, len(slots))] = np.nan
    kinds = judge_intervals(changes, slots)
    copies, losses, blends, cuts = (
        tuple(np.flatnonzero(kinds == kind).tolist()) for kind in (*FAULTS, IntervalKind.SCENE_CUT)
    )
    unknown = np.setdiff1d(np.flatnonzero(kinds == IntervalKind.UNKNOWN), spacing.cuts)
    outcome, reason = _outcome(kinds, changes, unknown, spacing.cuts)
    is_seen = ~np.isnan(changes.step_px)
    flicker = describe_flicker(changes, slots, capture_fps or spacing.nominal_fps)
    return Motion(
        outcome=outcome,
        reason=reason,
        copied_frames=tuple(at + 1 for at in copies),
        moving_share=float(np.mean(kinds == IntervalKind.EVEN)),
        hold_motion_ratio=hold_motion_ratio(changes, slots),
        scene_cuts=cuts,
        losses=losses,
        blends=blends,
        damaged_frames=tuple(damaged.tolist()),
        unknown_share=len(unknown) / len(kinds),
        brightness=float(changes.brightness[is_seen].mean()) if is_seen.any() else 0.0,
        step_px=float(np.median(steps_px(changes)[is_seen])) if is_seen.any() else 0.0,
        kinds=kinds.tobytes(),
        notes=(("flicker", flicker),) if flicker else (),
    )


def _outcome(
    kinds: Kinds, changes: Changes, unknown: Ints, edits: Ints
) -> tuple[MotionOutcome, str]:
    copies, losses, blends = (np.flatnonzero(kinds == kind) for kind in FAULTS)
    # An unknown interval may hide one more, and so may a still one.
    is_complete = not len(unknown) and IntervalKind.STILL not in kinds
    faults = [
        f"{what} {_listed(places, is_complete)}"
        for what, places in (
            ("copies of the frame before:", copies + 1),
            # The jump that follows a copy is the same fault.
            ("the motion jumps, as at a lost frame, after frame", np.setdiff1d(losses, copies + 1)),
            ("frames are mixes of their neighbours, near frame", blends),
        )
        if len(places)
    ]
    if faults:
        return "padded" if len(copies) else "uneven", "; ".join(faults)
    if is_cleared(kinds, changes, edits):
        even = int(np.count_nonzero(kinds == IntervalKind.EVEN))
        return "even", f"the pictures move evenly in {counted(even, 'interval')}"
    if len(unknown) and steps_px(changes).any():
        return "unknown", (
            f"the motion cannot be followed in {percent(len(unknown) / len(kinds))} "
            f"of the intervals, the first after frame {unknown[0]}"
        )
    return "unknown", "too little moves in the pictures to tell copies from stillness"


def spoiled_intervals(motion: Motion, is_vouched_for: bool) -> dict[str, Bools]:
    """For each cause, the intervals that no window may hold.

    Motion that cannot be followed costs nothing where something else vouches for the clip, until
    faults show that to be wrong.
    """
    kinds = np.frombuffer(motion.kinds, np.uint8)
    spoiled = by_cause(kinds)
    if not is_vouched_for or np.isin(kinds, FAULTS).sum() >= _FAULTS_THAT_DISPROVE:
        spoiled[UNCLEAR] = (kinds == IntervalKind.UNKNOWN) & (motion.outcome != "even")
    if not is_vouched_for and not motion.moving_share:  # stillness alone proves nothing
        spoiled[UNCLEAR] |= kinds == IntervalKind.STILL
    return {"damage": _intervals_at(np.array(motion.damaged_frames, int), len(kinds))} | spoiled


def _intervals_at(frames: Ints, intervals: int) -> Bools:
    is_listed = np.zeros(intervals + 1, bool)
    is_listed[frames] = True
    return is_listed[:-1] | is_listed[1:]


def _listed(numbers: Ints, is_complete: bool) -> str:
    listed = ", ".join(map(str, numbers[:_MOST_LISTED]))
    total = f"{len(numbers):,} in all" if is_complete else f"at least {len(numbers):,}"
    if len(numbers) > _MOST_LISTED:
        return f"{listed}, ... ({total})"
    return listed if is_complete else f"{listed} ({total})"
