"""Tells late stamps from lost frames.

A stamp taken on arrival at a computer is late by a varying amount, and earlier ones pay that back.
A lost frame shifts every later time for good. So only the floor of the lateness shows a loss.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..model.arrays import Ints
from .slots import SLOT_RATIO

_FLOOR_FRAMES = 48  # at least one stamp in this many is taken to be prompt
_FLOOR_NOISE = 7  # times the floor's typical change
_SLOT_BIAS = 0.05
_EARLY_SLOTS = 0.85
_FEW_LATE, _FEW_LATE_SHARE = 2, 0.01
_ROUGH_SHARE = 0.05


class Wander(NamedTuple):
    slot_ticks: float
    lost: Ints  # for each interval; a loss is put at the longest one nearby
    is_rough: bool  # throughout, not just at a few stamps


def find_wander(intervals: Ints, slot: float, on_slots: bool, lost: Ints | None) -> Wander | None:
    """None unless most long intervals are paid back. `lost` is what a frame counter says.

    `on_slots` says that the intervals are mostly whole slots, so that `slot` can be believed.
    """
    times = np.append(0, intervals.cumsum())
    counts = np.append(0, (np.ones_like(intervals) if lost is None else 1 + lost).cumsum())
    block = min(_FLOOR_FRAMES, len(times) // 3)
    if block < 4:
        return None
    spans = (times[block:] - times[:-block]) / (counts[block:] - counts[:-block])
    typical = float(np.median(spans))  # wander cancels in it, but frequent losses lengthen it
    if not on_slots or abs(typical - slot) < _SLOT_BIAS * slot:
        slot = typical
    if slot <= 0:
        return None
    surplus = intervals / slot - np.diff(counts)
    late, early = surplus[surplus > SLOT_RATIO - 1], surplus[surplus < _EARLY_SLOTS - 1]
    if not len(late) or -early.sum() < late.sum() / 2:
        return None

    lateness = times / slot - counts
    starts = np.arange(len(times) // block) * block
    rises = np.diff(np.minimum.reduceat(lateness, starts))
    noise = _FLOOR_NOISE * min(np.median(np.abs(rises)), late.mean())
    levels = np.rint(rises * (np.abs(rises) > noise)).astype(np.int64).cumsum()
    lasting = np.minimum.accumulate(levels[::-1])[
        ::-1
    ]  # a long backlog lifts the floor for a while
    shifts = np.diff(np.maximum(lasting, 0), prepend=0)
    is_faster = lasting[0] < (0 if on_slots else -late.sum() / 100)
    if is_faster or max(shifts.sum(), np.median(rises) * len(rises)) > late.sum() / 2:
        return None
    if lost is None:
        lost = np.zeros_like(intervals)
        for at in np.flatnonzero(shifts).tolist():
            first = starts[at] + lateness[starts[at] : starts[at + 1]].argmin()
            last = starts[at + 1] + lateness[starts[at + 1] :][: 2 * block].argmin()
            lost[first + intervals[first : min(last, first + 2 * block)].argmax()] += shifts[at]
    is_rough = len(late) > max(_FEW_LATE, _FEW_LATE_SHARE * len(intervals))
    is_rough |= len(early) > max(4 * _FEW_LATE, _ROUGH_SHARE * len(intervals))
    # Between the floor's first and last point, lateness cancels and the slot is exact.
    first, last = int(lateness[:block].argmin()), starts[-1] + lateness[starts[-1] :].argmin()
    slot = int(times[last] - times[first]) / int(last - first + lost[first:last].sum())
    return Wander(slot, lost, is_rough) if slot > 0 else None


def is_paid_back(ticks: Ints, limit_ticks: float) -> bool:
    """Whether many intervals are off, and each tends to undo the one before it."""
    errors = np.diff(ticks) - np.diff(ticks).mean()
    is_common = np.count_nonzero(np.abs(errors) > limit_ticks) > max(4, _ROUGH_SHARE * len(errors))
    return bool(is_common and errors[1:] @ errors[:-1] < -0.3 * (errors @ errors))
