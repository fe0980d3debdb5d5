"""From the changes between pictures to copied frames and the evenness of motion."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bools, Floats, Ints
from .uniformity import Spacing

_CLEAR_CHANGE = 3.0  # grey levels; compression noise alone stays below this
_COPY_SHARE = 0.25  # of the change around it
_REACH = 8  # intervals each side; 30 fps padded to 240 has seven copies in a row
_CLEAR_STEP_PX = 0.3
_AGREEMENT = 0.5
_UNEVEN_OCTAVES = 0.45  # steps of 2 and 3 slots are 0.58 apart
_UNEVEN_SHARE, _UNEVEN_LOCAL_SHARE, _LOCAL_FRAMES = 0.18, 0.35, 48
_STALL_OCTAVES = 2.2
_FEWEST_FRAMES = 10


class Changes(NamedTuple):
    """One entry for each frame; NaN where a neighbour is missing or across a cut."""

    strength: Floats  # RMS change to the next frame in the busiest block, in grey levels
    step_px: Floats  # the longer of the steps into and out of the frame
    step_ratio: Floats  # the step out over the step in
    agreement: Floats  # the share of tracked points that give that ratio


@dataclass(frozen=True)
class Motion:
    outcome: Literal["even", "padded", "uneven", "unknown"]
    reason: str
    copied_frames: tuple[int, ...]
    moving_share: float  # of frames, whose motion could be measured
    hold_motion_ratio: float | None  # motion across a two-slot interval over that beside it


def assess_motion(changes: Changes, spacing: Spacing) -> Motion:
    is_measured = (changes.step_px >= _CLEAR_STEP_PX) & (changes.agreement >= _AGREEMENT)
    octaves = np.where(is_measured, np.log2(changes.step_ratio), np.nan)
    copies = _copied_frames(changes.strength[:-1], octaves)
    slots = np.rint(np.diff(spacing.ticks) / (spacing.slot_ticks or 1))
    slots_in, slots_out = np.append(0, slots), np.append(slots, 0)

    into_hold, out_of_hold = (slots_in == 1) & (slots_out == 2), (slots_in == 2) & (slots_out == 1)
    across_holds = np.append(octaves[into_hold & is_measured], -octaves[out_of_hold & is_measured])
    hold_ratio = float(2 ** np.median(across_holds)) if len(across_holds) >= 4 else None

    # The table already accounts for its own faults, so only the frames between them are judged.
    is_plain = (slots_in == 1) & (slots_out == 1)
    is_active = is_plain & (
        np.fmin(changes.strength, np.roll(changes.strength, 1)) >= _CLEAR_CHANGE
    )
    octaves[~is_plain] = np.nan
    jumps = _lone_jumps(np.where(is_plain, changes.step_px, 0), octaves)
    outcome, reason = _judge(copies, jumps, octaves, is_active)
    return Motion(outcome, reason, tuple(copies.tolist()), float(is_measured.mean()), hold_ratio)


def _judge(
    copies: Ints, jumps: Ints, octaves: Floats, is_active: Bools
) -> tuple[Literal["even", "padded", "uneven", "unknown"], str]:
    if len(copies):
        listed = ", ".join(map(str, copies[:8])) + (", ..." if len(copies) > 8 else "")
        return "padded", f"copies of the frame before: {listed} (at least {len(copies):,} frames)"
    judged = np.flatnonzero(~np.isnan(octaves))
    if len(judged) < max(_FEWEST_FRAMES, 0.5 * is_active.sum()):
        if is_active.sum() < _FEWEST_FRAMES:
            return "unknown", "too little moves in the pictures to tell copies from stillness"
        return "unknown", "no copies, but the motion is too slight or too irregular to follow"

    is_uneven = np.abs(octaves[judged]) > _UNEVEN_OCTAVES
    span = min(_LOCAL_FRAMES, len(judged))
    local_shares = sliding_window_view(is_uneven, span).mean(axis=1)
    if is_uneven.mean() > _UNEVEN_SHARE or local_shares.max() > _UNEVEN_LOCAL_SHARE:
        worst = int(local_shares.argmax())
        return "uneven", (
            f"no copies, but the motion is uneven at {is_uneven.sum():,} of {len(judged):,} "
            f"frames, most of all from frame {judged[worst]} to {judged[worst + span - 1]}"
        )
    if len(jumps):
        return (
            "uneven",
            f"no copies, but the motion jumps after frame {jumps[0]}, as at a lost frame",
        )
    return "even", f"no copies, and even motion in the {len(judged):,} frames where it shows"


def _copied_frames(strength: Floats, octaves: Floats) -> Ints:
    """Frames that change, or move, by a small share of what the frames around them do."""
    padded = np.pad(np.nan_to_num(strength), _REACH)
    around = sliding_window_view(padded, _REACH).max(axis=1)
    level = np.minimum(around[: len(strength)], around[_REACH + 1 :])
    quiet = np.flatnonzero(strength < _COPY_SHARE * level)
    copies: list[int] = []
    for run in np.split(quiet, np.flatnonzero(np.diff(quiet) > 1) + 1) if len(quiet) else ():
        # Real motion slows before it stops. A copy interrupts it at full speed.
        edge = min(strength[run[0] - 1], strength[run[-1] + 1])
        if edge >= _CLEAR_CHANGE and strength[run].max() < _COPY_SHARE * edge:
            copies.extend(run + 1)
    # Compression can make a copy look changed, at a keyframe above all, but cannot make it move.
    stalls = np.flatnonzero((octaves[:-1] < -_STALL_OCTAVES) & (octaves[1:] > _STALL_OCTAVES)) + 1
    return np.union1d(np.array(copies, np.int64), stalls)


def _lone_jumps(step_px: Floats, octaves: Floats) -> Ints:
    """Single steps about twice as long as the steady ones on both sides.

    One shows in the frames at both of its ends: in their step lengths, which need no agreement
    between points, or in their ratios, which need no steady speed.
    """
    if len(step_px) < 8:
        return np.empty(0, np.int64)
    lengths, ratios = sliding_window_view(step_px, 8), sliding_window_view(octaves, 8)
    sides = [0, 1, 2, 5, 6, 7]
    low, high = np.sort(lengths[:, sides], axis=1)[:, [2, 5]].T  # two may be unmeasured
    by_length = (
        (low >= _CLEAR_STEP_PX) & (high < 1.4 * low) & (lengths[:, 3:5].min(axis=1) > 1.5 * high)
    )
    is_steady = (np.abs(ratios[:, sides]) < _UNEVEN_OCTAVES).sum(axis=1) >= 5
    by_ratio = is_steady & (ratios[:, 3] > 0.7) & (ratios[:, 4] < -0.7)
    return 3 + np.flatnonzero(by_length | by_ratio)
