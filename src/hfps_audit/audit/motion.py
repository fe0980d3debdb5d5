"""From the changes between pictures to copied frames and the evenness of motion."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..analysis.uniformity import Spacing
from ..model.arrays import Bools, Floats, Ints, prefix_sums
from ..model.results import Motion, MotionOutcome
from ..video.differences import Changes

_CLEAR_CHANGE = 3.0  # grey levels; compression noise alone stays below this
_COPY_SHARE = 0.25  # of the change around it
_STALL_OCTAVES = 2.2
_LONGEST_PAUSE = 8  # 30 fps padded to 240 has seven copies in a row; more may be a real rest
_MOST_FLICKERS = 64
_CLEAR_STEP_PX = 0.7  # encoders smooth smaller steps until uneven ones look even
_AGREEMENT = 0.5
_UNEVEN_OCTAVES = 0.45  # steps of 2 and 3 slots are 0.58 apart
_UNEVEN_SHARE = 0.18
_UNEVEN_BURSTS = ((48, 0.35), (10, 0.55))  # a number of frames, and the share allowed in it
_STRETCH_FRAMES, _STRETCH_COVERAGE = 48, 0.25
_FEWEST_FRAMES = 10


def assess_motion(changes: Changes, spacing: Spacing) -> Motion:
    change_in, change_out = np.roll(changes.strength, 1), changes.strength
    is_tracked = (changes.agreement >= _AGREEMENT) & (
        np.fmax(change_in, change_out) >= _CLEAR_CHANGE
    )
    octaves = np.where(is_tracked, np.log2(changes.step_ratio), np.nan)
    copies, freezes = _find_pauses(changes, octaves)
    slots = np.rint(np.diff(spacing.ticks) / (spacing.slot_ticks or 1))
    slots_in, slots_out = np.append(0, slots), np.append(slots, 0)

    into_hold, out_of_hold = (slots_in == 1) & (slots_out == 2), (slots_in == 2) & (slots_out == 1)
    across_holds = np.append(octaves[into_hold & is_tracked], -octaves[out_of_hold & is_tracked])
    hold_ratio = float(2 ** np.median(across_holds)) if len(across_holds) >= 4 else None

    # The table already accounts for its own faults, so only the frames between them are judged.
    is_plain = (slots_in == 1) & (slots_out == 1)
    # Near a turn, steps shrink and grow fast for good reason.
    frames = np.arange(len(is_plain))
    has_headings = np.roll(is_tracked, 2) & np.roll(is_tracked, -2)
    is_plain &= ~(has_headings & _turns_back(changes, frames - 2, frames + 2))
    step_px = np.where(is_plain, changes.step_px, 0)
    octaves[step_px < _CLEAR_STEP_PX] = np.nan
    outcome: MotionOutcome
    if copies:
        listed = ", ".join(map(str, copies[:8])) + (", ..." if len(copies) > 8 else "")
        outcome = "padded"
        reason = f"copies of the frame before: {listed} (at least {len(copies):,} in all)"
    elif len(blends := _cross_fades(changes.likeness, step_px)) >= 3:
        outcome, reason = "uneven", f"frame {blends[0]} and others are mixes of their neighbours"
    elif freezes:
        outcome, reason = (
            "uneven",
            f"a still picture lurches into motion after frame {freezes[0]}",
        )
    else:
        is_active = is_plain & (np.fmin(change_in, change_out) >= _CLEAR_CHANGE)
        outcome, reason = _judge_steps(step_px, octaves, is_active)
    return Motion(outcome, reason, tuple(copies), float(is_tracked.mean()), hold_ratio)


def _find_pauses(changes: Changes, octaves: Floats) -> tuple[list[int], list[int]]:
    """Frames that are copies, and frames at which a still picture restarts too abruptly.

    Real motion slows before it stops, or turns back. A copy interrupts it at full speed.
    """
    strength = changes.strength
    previous, following = np.roll(strength, 1), np.roll(strength, -1)
    # An encoder may still be refining the picture in the first copy, so look two intervals back.
    before, after = (
        np.fmax(previous, np.roll(strength, 2)),
        np.fmax(following, np.roll(strength, -2)),
    )
    stops = np.flatnonzero((previous >= _CLEAR_CHANGE) & (strength < _COPY_SHARE * before))
    is_start = (strength >= _CLEAR_CHANGE) & (previous < _COPY_SHARE * strength)
    starts = np.flatnonzero(is_start & ~(strength < 0.7 * following))
    is_lurch = is_start & (after >= _CLEAR_CHANGE) & (strength > 1.3 * after)  # it catches up

    copies: set[int] = set()
    freezes = set(np.flatnonzero(is_lurch & (before < _CLEAR_CHANGE)).tolist())
    for first in stops.tolist():
        later = starts[starts.searchsorted(first, "right") :][:_MOST_FLICKERS].tolist()
        last = next((at for at in later if strength[at] > _COPY_SHARE * before[first]), None)
        if last is None:
            continue
        pause = strength[first:last]
        if len(pause) <= _LONGEST_PAUSE:
            is_turn = _turns_back(changes, first, last) and strength[last] < 2 * before[first]
            if pause.max() < _COPY_SHARE * min(previous[first], strength[last]) and not is_turn:
                copies.update(range(first + 1, last + 1))
        elif np.quantile(pause, 0.9) < _COPY_SHARE * min(before[first], strength[last]):
            lead_in = strength[first - 3]
            if lead_in >= _CLEAR_CHANGE and is_lurch[last]:
                copies.update(range(first + 1, last + 1))
            elif min(lead_in, after[last]) >= _CLEAR_CHANGE and before[first] > 0.7 * lead_in:
                freezes.add(last)

    # Compression can make a copy look changed, at a keyframe above all, but cannot make it move.
    at = np.flatnonzero((octaves[:-1] < -_STALL_OCTAVES) & (octaves[1:] > _STALL_OCTAVES))
    around = np.minimum(previous, following)[at]
    is_copy = (around >= _CLEAR_CHANGE) & (strength[at] < 0.8 * around)
    copies.update((at[is_copy & ~_turns_back(changes, at, at + 1)] + 1).tolist())
    return sorted(copies), sorted(freezes)


def _turns_back(changes: Changes, first: int | Ints, last: int | Ints) -> Bools:
    """Whether the motion out of frame `last` opposes that into frame `first`."""
    turn = changes.heading_in.take(first, mode="clip") - changes.heading_out.take(last, mode="clip")
    return np.asarray(np.cos(turn) < -0.3)


def _cross_fades(likeness: Floats, step_px: Floats) -> Ints:
    """A mix of two neighbours changes the same way twice, and a moving picture does not."""
    around = np.maximum(likeness[:-2], likeness[2:])
    return 1 + np.flatnonzero(
        (likeness[1:-1] > 0.95) & (around < 0.75) & (step_px[1:-1] >= _CLEAR_STEP_PX)
    )


def _judge_steps(step_px: Floats, octaves: Floats, is_active: Bools) -> tuple[MotionOutcome, str]:
    is_judged = ~np.isnan(octaves)
    judged = np.flatnonzero(is_judged)
    if is_active.sum() < _FEWEST_FRAMES:
        return "unknown", "too little moves in the pictures to tell copies from stillness"
    unfollowed = "no copies were found, but the motion is too slight or too irregular to follow"
    if len(judged) < max(_FEWEST_FRAMES, 0.5 * is_active.sum()):
        return "unknown", unfollowed

    is_uneven = np.abs(octaves[judged]) > _UNEVEN_OCTAVES
    for frames, allowed in ((len(judged), _UNEVEN_SHARE), *_UNEVEN_BURSTS):
        span = min(frames, len(judged))
        shares = _moving_mean(is_uneven, span)
        if shares.max() > allowed:
            first, last = judged[shares.argmax()], judged[shares.argmax() + span - 1]
            return "uneven", (
                f"no copies were found, but the motion is uneven at {shares.max():.0%} of the "
                f"frames from {first} to {last}"
            )
    if len(jumps := _lone_jumps(step_px, octaves)):
        return "uneven", f"the motion jumps after frame {jumps[0]}, as it does at a lost frame"

    span = min(_STRETCH_FRAMES, len(octaves))
    blind = _moving_mean(is_active & ~is_judged, span)
    if blind.max() > 1 - _STRETCH_COVERAGE:
        return "unknown", f"{unfollowed} from frame {blind.argmax()} to {blind.argmax() + span - 1}"
    return "even", f"no copies, and even motion in the {len(judged):,} frames where it shows"


def _moving_mean(flags: Bools, span: int) -> Floats:
    sums = prefix_sums(flags)
    return (sums[span:] - sums[:-span]) / span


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
