"""Judges one window from the intervals in and near it, so that no more need be decoded."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..model.arrays import Floats
from .changes import Changes
from .intervals import IntervalKind, judge_intervals

CONTEXT_FRAMES = 8  # on each side

_FAULTS = {
    IntervalKind.SCENE_CUT: "a scene cut or stray frame",
    IntervalKind.COPY: "a copied frame",
    IntervalKind.LOSS: "a lost frame",
    IntervalKind.BLEND: "a blended frame",
}


class WindowCheck(NamedTuple):
    fault: str | None  # why the window must be left out
    is_followed: bool  # no interval of it is unknown


def steps_px(changes: Changes) -> Floats:
    """How far the moving part of the picture goes in each interval: every figure in pixels."""
    steps: Floats = np.nan_to_num(changes.step_px)
    return steps


def check_window(
    changes: Changes, slots: Floats, first: int, label: int, last: int, is_mean: bool
) -> WindowCheck:
    """`changes` and `slots` cover the window and up to `CONTEXT_FRAMES` on each side, and the
    frames are numbered from their start. `is_mean` says that the label stands for the frames' mean.
    """
    kinds = judge_intervals(changes, slots)
    inside = kinds[first:last] if last > first else kinds[max(first - 1, 0) : first + 1]
    holds = np.any if last > first else np.all  # a lone frame is spoiled only from both sides
    fault = next((name for kind, name in _FAULTS.items() if holds(inside == kind)), None)
    return WindowCheck(fault, not (inside == IntervalKind.UNKNOWN).any())
