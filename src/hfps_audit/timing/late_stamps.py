"""Tells late stamps from lost frames.

A stamp taken on arrival at a computer is late by a varying amount, and short intervals follow.
A lost frame shifts every later time for good. So only the floor (the least lateness) shows a loss.
"""

from typing import NamedTuple

import numpy as np

from ..model.arrays import Floats, Ints
from .slots import SLOT_RATIO

_FLOOR_FRAMES = 48  # at least one stamp in this many is taken to be prompt
_FLOOR_NOISE = 7  # times the floor's typical change
_BACKLOG_SHARE = 0.1  # of those frames; a longer standing backlog is a rate that varies
_WHOLE_SLOTS = 0.1
_SLOT_BIAS = 0.05
_LATE_SLOTS, _EARLY_SLOTS = SLOT_RATIO - 1, 0.15  # how far off an interval must be
_FEW_LATE, _FEW_LATE_SHARE = 2, 0.01
_FEW_EARLY, _ROUGH_SHARE = 8, 0.05


class LateStamps(NamedTuple):
    slot_ticks: float
    lost: Ints  # for each interval; a loss is put at the longest one nearby
    is_rough: bool  # throughout, not just at a few stamps


def find_late_stamps(
    intervals: Ints, slot: float, on_slots: bool, lost: Ints | None
) -> LateStamps | None:
    """None unless short intervals cancel most long ones. `lost` is what a frame counter says.

    Some interval is over 1.5 slots long. `on_slots` says that the intervals are mostly whole slots,
    so that `slot` can be believed.
    """
    times = np.append(0, intervals.cumsum())
    counts = np.append(0, (np.ones_like(intervals) if lost is None else 1 + lost).cumsum())
    block = min(_FLOOR_FRAMES, len(times) // 3)
    if block < 4:
        return None
    spans = (times[block:] - times[:-block]) / (counts[block:] - counts[:-block])
    typical = float(np.median(spans))  # lateness cancels in it, but frequent losses lengthen it
    # Lateness is seldom a whole number of slots, so then it must be cancelled at once, in full.
    long = intervals[intervals > SLOT_RATIO * slot] / slot
    is_like_losses = on_slots and np.median(np.abs(long - np.rint(long))) <= _WHOLE_SLOTS
    if not on_slots or (not is_like_losses and abs(typical - slot) < _SLOT_BIAS * slot):
        slot = typical
    if slot <= 0:
        return None
    surplus = intervals / slot - np.diff(counts)
    late = surplus[surplus > _LATE_SLOTS]
    if not len(late) or not _is_cancelled(surplus, block, is_like_losses):
        return None

    lateness = times / slot - counts
    shifts = _lasting_shifts(lateness, block, late, on_slots)
    if shifts is None:
        return None
    if lost is None:
        lost = np.zeros_like(intervals)
        for at in np.flatnonzero(shifts).tolist():
            first, last = (n * block + lateness[n * block :][:block].argmin() for n in (at, at + 1))
            lost[first + intervals[first:last].argmax()] += shifts[at]
    early = 0 if is_like_losses else np.count_nonzero(surplus < -_EARLY_SLOTS)
    is_rough = len(late) > max(_FEW_LATE, _FEW_LATE_SHARE * len(intervals))
    is_rough |= bool(early > max(_FEW_EARLY, _ROUGH_SHARE * len(intervals)))
    # Between two prompt stamps, lateness cancels and the slot is exact.
    first, last = lateness[:block].argmin(), len(times) - block + lateness[-block:].argmin()
    slot = int(times[last] - times[first]) / int(last - first + lost[first:last].sum())
    return LateStamps(slot, lost, is_rough) if slot > 0 else None


def do_errors_cancel(ticks: Ints, limit_ticks: float) -> bool:
    """Whether many intervals are off, and each tends to undo the one before it."""
    errors = np.diff(ticks) - np.diff(ticks).mean()
    is_common = np.count_nonzero(np.abs(errors) > limit_ticks) > max(4, _ROUGH_SHARE * len(errors))
    return bool(is_common and errors[1:] @ errors[:-1] < -0.3 * (errors @ errors))


def _is_cancelled(surplus: Floats, block: int, at_once: bool) -> bool:
    """Only a short interval that follows a long one cancels it."""
    late_at, early_at = (
        np.flatnonzero(surplus > _LATE_SLOTS),
        np.flatnonzero(surplus < -_EARLY_SLOTS),
    )
    late, before = surplus[late_at], late_at.searchsorted(early_at) - 1
    reach = late[before] + 1 if at_once else block
    cancelled = -surplus[early_at[(before >= 0) & (early_at - late_at[before] <= reach)]].sum()
    return bool(cancelled >= late.sum() * (1 - _WHOLE_SLOTS if at_once else 0.5))


def _lasting_shifts(lateness: Floats, block: int, late: Floats, on_slots: bool) -> Ints | None:
    """The frames lost from each block to the next; None where the floor is not that steady."""
    floor = np.minimum.reduceat(lateness, np.arange(len(lateness) // block) * block)
    heights = lateness[: len(floor) * block].reshape(-1, block) - floor[:, None]
    if np.median(heights) > _BACKLOG_SHARE * block:
        return None
    rises = np.diff(floor)
    noise = 0 if on_slots else _FLOOR_NOISE * min(np.median(np.abs(rises)), late.mean())
    levels = np.rint(rises * (np.abs(rises) > noise)).astype(np.int64).cumsum()
    # A long backlog lifts the floor only for a while.
    lasting = np.minimum.accumulate(levels[::-1])[::-1]
    shifts = np.diff(np.maximum(lasting, 0), prepend=0)
    is_faster = lasting[0] < (0 if on_slots else -late.sum() / 100)
    is_mostly_lost = max(shifts.sum(), np.median(rises) * len(rises)) > late.sum() / 2
    return None if is_faster or is_mostly_lost else shifts
