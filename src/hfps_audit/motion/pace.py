"""Compares the motion across each interval with the motion around it."""

from __future__ import annotations

import numpy as np

from ..model.arrays import Floats
from .changes import Changes
from .sliding import shifted

_TURNS_BACK = -0.3  # a cosine
_FAINTEST_HEADING = 0.5
_NEARBY = range(-6, 8)  # the frames around an interval
_FEWEST_NEARBY = 5
_DISAGREEING_OCTAVES, _MOST_STEPPED = (0.2, 0.8), 0.6


def fused_speedup_octaves(changes: Changes, whole_step_px: Floats) -> Floats:
    """The points' speedup, drawn toward that of the step itself as far as they disagree.

    `whole_step_px` is NaN where the step does not stand for all that moves.
    """
    levels = np.log2(whole_step_px + 0.01)
    stepped = (levels - shifted(levels, -1)).clip(-4, 4)
    share = np.interp(changes.spread_octaves, _DISAGREEING_OCTAVES, (0, _MOST_STEPPED))
    fused: Floats = changes.speedup_octaves + np.nan_to_num(
        share * (stepped - changes.speedup_octaves)
    )
    return fused


def per_slot(speedup_octaves: Floats, slots: Floats) -> Floats:
    """What is left of each speedup once the lengths of the two intervals are allowed for."""
    return speedup_octaves - np.log2(slots / shifted(slots, -1))


def neighbour_steps(speedup_octaves: Floats, straightness: Floats, reach: int) -> Floats:
    """The steps from 1 to `reach` intervals away over each one's own, as [side, distance, place].

    Side 0 comes before. A step is negative if it goes the other way.
    """
    sign = np.where(straightness < _TURNS_BACK, -1, 1)
    back, onward = sign * 2**-speedup_octaves, sign * 2**speedup_octaves
    ratios = [
        [shifted(back, -by) for by in range(reach)],
        [shifted(onward, by + 1) for by in range(reach)],
    ]
    return np.cumprod(ratios, axis=1, dtype=np.float64)


def bridging_px(step_px: Floats, changes: Changes, reach: int) -> Floats:
    """The length of the mean of the two steps that are `reach` away, whichever way they point.

    It takes nothing from the interval between, which has no direction if it is a copy.
    """
    before, after = shifted(step_px, -reach), shifted(step_px, reach)
    # Edges show only part of a heading, and a spin has none.
    size = np.maximum(np.hypot(changes.heading_x, changes.heading_y), _FAINTEST_HEADING)
    headings = changes.heading_x / size, changes.heading_y / size
    turn = sum((shifted(h, -reach) - shifted(h, reach)) ** 2 for h in headings)  # 2 - 2 cos
    length: Floats = np.sqrt(np.maximum((before + after) ** 2 - before * after * turn, 0)) / 2
    return length


def acceleration_px(step_px: Floats, changes: Changes) -> Floats:
    """How much a step differs from the last, on average over the six around each interval."""
    mean_square = (shifted(step_px, -3) ** 2 + shifted(step_px, 3) ** 2) / 2
    return np.sqrt(np.maximum(mean_square - bridging_px(step_px, changes, 3) ** 2, 0)) / 3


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


def nearby_rms(values: Floats) -> Floats:
    """Over the frames around each interval, or NaN if too few are measured."""
    sums, counts = np.zeros((2, len(values)))
    for by in _NEARBY:
        nearby = shifted(values, by)
        sums += np.nan_to_num(nearby) ** 2
        counts += ~np.isnan(nearby)
    return np.sqrt(sums / np.where(counts >= _FEWEST_NEARBY, counts, np.nan))


def heading_agreement(changes: Changes, length: int) -> Floats:
    """From -1 to 1: whether motion leaves each run of `length` intervals the way it came in."""
    x, y = (shifted(h, -1) * shifted(h, length) for h in (changes.heading_x, changes.heading_y))
    return x + y
