"""What a clip's pictures say of it, and which intervals they leave unfit for a dataset."""

from __future__ import annotations

import numpy as np

from ..model.arrays import Bools, Ints, prefix_sums
from ..model.motion_result import Motion, MotionOutcome
from ..model.wording import counted, percent
from ..timing.uniformity import Spacing, slot_lengths
from .changes import Changes
from .intervals import IntervalKind, hold_motion_ratio, is_cleared, judge_intervals
from .window_check import steps_px

_FAULTS = (IntervalKind.COPY, IntervalKind.LOSS, IntervalKind.BLEND)
_FAULTS_THAT_DISPROVE = 3  # fewer cast doubt only on what lies near them
_NEAR_INTERVALS = 8


def assess(
    changes: Changes, spacing: Spacing, damaged: Ints, capture_fps: float | None = None
) -> Motion:
    is_seen = ~np.isnan(changes.step_px)
    slots = slot_lengths(spacing)
    slots[spacing.cuts] = np.nan
    slots[_beside(damaged, len(slots))] = np.nan
    kinds = judge_intervals(changes, slots)
    copies, losses, blends, cuts = (
        np.flatnonzero(kinds == kind).tolist() for kind in (*_FAULTS, IntervalKind.SCENE_CUT)
    )
    copied = [at + 1 for at in copies]
    even = int(np.count_nonzero(kinds == IntervalKind.EVEN))
    unknown_share = float(np.delete(kinds == IntervalKind.UNKNOWN, spacing.cuts).sum()) / len(kinds)

    outcome: MotionOutcome = "padded" if copies else "uneven" if losses or blends else "unknown"
    faults = [
        f"{what} {_listed(places)}"
        for what, places in (
            ("copies of the frame before:", copied),
            # The jump that follows a copy is the same fault.
            ("the motion jumps, as at a lost frame, after frame", sorted({*losses} - {*copied})),
            ("frames are mixes of their neighbours, near frame", blends),
        )
        if places
    ]
    if faults:
        reason = "; ".join(faults)
    elif is_cleared(kinds, changes):
        outcome, reason = "even", f"the pictures move evenly in {counted(even, 'interval')}"
    elif unknown_share:
        first = np.flatnonzero(kinds == IntervalKind.UNKNOWN)[0]
        reason = (
            f"the motion cannot be followed in {percent(unknown_share)} of the intervals, "
            f"the first after frame {first}"
        )
    else:
        reason = "too little moves in the pictures to tell copies from stillness"
    return Motion(
        outcome=outcome,
        reason=reason,
        copied_frames=tuple(copied),
        moving_share=even / len(kinds),
        hold_motion_ratio=hold_motion_ratio(changes, slots),
        scene_cuts=tuple(cuts),
        losses=tuple(losses),
        blends=tuple(blends),
        damaged_frames=tuple(damaged.tolist()),
        unknown_share=unknown_share,
        brightness=float(changes.brightness[is_seen].mean()) if is_seen.any() else 0.0,
        step_px=float(np.median(steps_px(changes)[is_seen])) if is_seen.any() else 0.0,
        kinds=kinds.tobytes(),
    )


def spoiled_intervals(motion: Motion, is_vouched_for: bool) -> dict[str, Bools]:
    """For each cause, the intervals that no window may hold.

    Motion that cannot be followed costs nothing where something else vouches for the clip, until
    faults show that word to be false.
    """
    kinds = np.frombuffer(motion.kinds, np.uint8)
    is_doubtful = (kinds == IntervalKind.UNKNOWN) & (motion.outcome != "even")
    faults = prefix_sums(np.isin(kinds, _FAULTS))
    if is_vouched_for and faults[-1] < _FAULTS_THAT_DISPROVE:
        at = np.arange(len(kinds))
        after, before = (
            faults.take(at + k, mode="clip") for k in (_NEAR_INTERVALS, -_NEAR_INTERVALS)
        )
        is_doubtful &= after > before
    return {
        "damage": _beside(np.array(motion.damaged_frames, np.int64), len(kinds)),
        "a scene cut or stray frame": kinds == IntervalKind.SCENE_CUT,
        "a copied frame": kinds == IntervalKind.COPY,
        "a lost frame": kinds == IntervalKind.LOSS,
        "a blended frame": kinds == IntervalKind.BLEND,
        "doubtful motion": is_doubtful,
    }


def _beside(frames: Ints, intervals: int) -> Bools:
    is_listed = np.zeros(intervals + 1, bool)
    is_listed[frames] = True
    return is_listed[:-1] | is_listed[1:]


def _listed(numbers: list[int]) -> str:
    more = f", ... ({len(numbers):,} in all)" if len(numbers) > 6 else ""
    return ", ".join(map(str, numbers[:6])) + more
