"""Judges one window from the intervals in and near it, so that no more need be decoded."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..model.arrays import Floats
from .changes import Changes
from .intervals import IntervalKind, by_cause, judge_intervals
from .steps import steps_px as steps_px

CONTEXT_FRAMES = 8  # on each side
OFF_CENTRE = "an off-centre label"

# How far a label may lie from the middle of the path, as a share of its length. One lost frame in a
# window of seven gives 7%, so the limit is lower where one could hide.
_MOST_OFFSET, _MOST_OFFSET_IF_UNKNOWN = 0.1, 0.05
_VISIBLE_OFFSET_PX = 0.75


class WindowCheck(NamedTuple):
    fault: str | None  # why the window must be left out
    is_followed: bool  # no interval of it is unknown


def check_window(
    changes: Changes, slots: Floats, first: int, label: int, last: int, is_mean: bool
) -> WindowCheck:
    """`changes` and `slots` cover the window and up to `CONTEXT_FRAMES` on each side, and the
    frames are numbered from their start. `is_mean` says that the label stands for the frames' mean.
    """
    kinds = judge_intervals(changes, slots)
    inside = np.s_[first:last] if last > first else np.s_[max(first - 1, 0) : first + 1]
    is_followed = IntervalKind.UNKNOWN not in kinds[inside]
    holds = np.any if last > first else np.all  # a lone frame is spoiled only from both sides
    fault = next((cause for cause, at in by_cause(kinds).items() if holds(at[inside])), None)
    if not fault and is_mean and last > first:
        steps, share = steps_px(changes)[inside], slots[first:label].sum() / slots[inside].sum()
        # The table's own offset is δ, which the pair records.
        offset_px = abs(steps[: label - first].sum() - share * steps.sum())
        most = _MOST_OFFSET if is_followed else _MOST_OFFSET_IF_UNKNOWN
        fault = OFF_CENTRE if offset_px > max(most * steps.sum(), _VISIBLE_OFFSET_PX) else None
    return WindowCheck(fault, is_followed)
