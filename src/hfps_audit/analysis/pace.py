"""Compares the motion across each interval with the motion around it."""

from __future__ import annotations

import numpy as np

from ..model.arrays import Floats
from .changes import Changes
from .sliding import shifted

_TURNS_BACK = -0.3  # a cosine
_NEARBY = range(-6, 8)  # the frames around an interval
_FEWEST_NEARBY = 5


def per_slot(speedup_octaves: Floats, slots: Floats) -> Floats:
    """What is left of each speedup once the lengths of the two intervals are allowed for."""
    return speedup_octaves - np.log2(slots / shifted(slots, -1))


def neighbour_steps(speedup_octaves: Floats, straightness: Floats) -> tuple[Floats, Floats]:
    """The steps before and after each interval over its own; negative if they go the other way."""
    sign = np.where(straightness < _TURNS_BACK, -1, 1)
    return sign * 2**-speedup_octaves, shifted(sign * 2**speedup_octaves, 1)


def prominence_octaves(speedup_octaves: Floats, reach: int) -> Floats:
    """Each step over the geometric mean of the two that are `reach` intervals away."""
    rise_less_fall = [
        shifted(speedup_octaves, -by) - shifted(speedup_octaves, by + 1) for by in range(reach)
    ]
    prominence: Floats = np.sum(rise_less_fall, axis=0) / 2
    return prominence


def mean_of_ends(values: Floats) -> Floats:
    """For each interval, the mean over its two frames, or the one that is measured."""
    following = shifted(values, 1)
    means: Floats = (np.fmax(values, following) + np.fmin(values, following)) / 2
    return means


def roughness_octaves(speedup_octaves: Floats) -> Floats:
    """The RMS speedup of the frames around each interval, or NaN if too few are measured."""
    sums, counts = np.zeros((2, len(speedup_octaves)))
    for by in _NEARBY:
        nearby = shifted(speedup_octaves, by)
        sums += np.nan_to_num(nearby) ** 2
        counts += ~np.isnan(nearby)
    return np.sqrt(sums / np.where(counts >= _FEWEST_NEARBY, counts, np.nan))


def heading_agreement(changes: Changes, length: int) -> Floats:
    """From -1 to 1: whether motion leaves each run of `length` intervals the way it came in."""
    x, y = (shifted(h, -1) * shifted(h, length) for h in (changes.heading_x, changes.heading_y))
    return x + y
