"""Finds the intervals whose step is out of line, so that a copy or a lost frame could hide there.

Under a steady force each step is the mean of its neighbours, even through a turn. A lost frame
doubles a step and a copy takes it away, so each test lies about halfway to one of those.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..model.arrays import Bools, Floats
from .changes import Changes
from .interval_faults import BOLD_LEVELS, has_steady_part, jump_spans
from .pace import acceleration_px, bridging_px, nearby_rms, neighbour_steps
from .sliding import moved, near, shifted

# A step over the mean of its neighbours. Across a frame that is nearly a mix of the two beside it,
# as an encoder's B-frames often are, a fault is shared between two steps.
_LONGEST, _LONGEST_SHARED = 1.55, 1.4
_SHORTEST, _SHORTEST_SHARED = 0.62, 0.75
_MIX_BEND = 0.33
_LONGEST_IN_CLUSTER, _CLUSTER_INTERVALS = 1.3, 8  # the first of two lost frames gives 1.33
_LONGEST_AT_END, _TREND_NOISE = 1.3, 0.2
_CADENCE_INTERVALS = 16
_LEDGE = 0.42  # of the longer step; it is 0.5 where the rate halves
_DIP = 0.6  # of the change on both sides
_NO_COPY_LEVELS = 30  # more than compression changes a copy

# An encoder misplaces things by this much, and by more where it interpolates through a turn.
_LONG_SLACK_PX, _SHORT_SLACK_PX, _SLACK_PER_ACCELERATION = 0.5, 0.4, 0.4
_CLUSTER_SLACK_PX, _MISPLACED_PX = 0.3, 0.6
_SLOW_SLACK = 0.35  # of the usual step, so that slow footage cannot hide its faults in the slack
_ONE_SIDED_SLACK_PX = 1.0
_VISIBLE_STEP_PX = 0.8


class _Pace(NamedTuple):
    step_px: Floats  # for each slot, and NaN where there is no step to compare
    sides: Floats  # from `neighbour_steps`
    means: Floats  # of both sides at each distance, or the side that is measured
    is_shared: Bools
    turn_slack_px: Floats


def find_doubts(
    changes: Changes, speedup_octaves: Floats, step_px: Floats, slots: Floats, is_fault: Bools
) -> Bools:
    """`speedup_octaves` and `step_px` are for each slot, and NaN at a copy, a cut or a gap."""
    sides = neighbour_steps(speedup_octaves, changes.straightness, 3)
    pace = _Pace(
        step_px,
        sides,
        np.where(np.isnan(sides), sides[::-1], sides).mean(axis=0),
        np.fmin(changes.bend, shifted(changes.bend, 1)) < _MIX_BEND,
        _SLACK_PER_ACCELERATION * np.nan_to_num(acceleration_px(step_px, changes)).clip(max=1),
    )
    expected = _expected(pace, changes)
    may_be_loss = ~has_steady_part(changes)
    is_odd = (_is_long(pace, expected) & may_be_loss) | _is_short(pace, changes, slots)
    # Where both frames show a large error at the same points, that outweighs the steps.
    is_firm = np.abs(1 - sides[:, 0]).min(axis=0) * step_px > _MISPLACED_PX
    is_odd &= is_firm | ~keeps_pace(step_px, changes)
    is_run = (jump_spans(speedup_octaves) > 1) & (step_px > 2 * _VISIBLE_STEP_PX)
    is_odd |= (is_run | _is_ledge(pace)) & may_be_loss

    is_longish = _exceeds(pace, expected, _LONGEST_IN_CLUSTER, _CLUSTER_SLACK_PX) & may_be_loss
    # Resampling gives steps of two frames and three, again and again.
    is_marked = is_longish & ((1 - expected) * step_px > _VISIBLE_STEP_PX)
    marks = sum(moved(is_marked, by) for by in range(-_CADENCE_INTERVALS, _CADENCE_INTERVALS + 1))
    is_odd |= is_marked & (marks >= 3)
    # Losses come in clusters, where one hides behind the next.
    return is_odd | (is_longish & near(is_odd | is_fault, _CLUSTER_INTERVALS))


def _expected(pace: _Pace, changes: Changes) -> Floats:
    """What its neighbours say each step should be, as a share of what it is."""
    # The steps two away show up a loss that an encoder has spread, as it can where contrast is low.
    wider = np.where(changes.change_levels < BOLD_LEVELS, pace.sides[:, 1].mean(axis=0), np.nan)
    rise = (_end_trend(pace) - _TREND_NOISE).clip(min=0)
    expected: Floats = (np.fmin(pace.means[0], wider) + np.nan_to_num(rise)).clip(min=0)
    return expected


def _end_trend(pace: _Pace) -> Floats:
    """With one side to go by, what each step on that side adds to the last. Elsewhere NaN."""
    is_end = np.isnan(shifted(pace.step_px, -1) + shifted(pace.step_px, 1))
    return np.where(is_end, np.nan_to_num(pace.means[0] - pace.means[2]) / 2, np.nan)


def _is_long(pace: _Pace, expected: Floats) -> Bools:
    slack_px = np.fmin(_LONG_SLACK_PX, _SLOW_SLACK * nearby_rms(pace.step_px)) + pace.turn_slack_px
    longest = np.where(pace.is_shared, _LONGEST_SHARED, _LONGEST)
    slowed = expected + _end_trend(pace).clip(max=0)  # motion that slows could hide a lost frame
    is_long_at_end = _exceeds(pace, slowed, _LONGEST_AT_END, _ONE_SIDED_SLACK_PX)
    return _exceeds(pace, expected, longest, slack_px) | is_long_at_end


def _exceeds(
    pace: _Pace, expected: Floats, longest: Floats | float, slack_px: Floats | float
) -> Bools:
    """`expected` is a share of the step."""
    return (expected * longest < 1) & ((1 - expected) * pace.step_px > slack_px)


def keeps_pace(step_px: Floats, changes: Changes) -> Bools:
    """From the steps alone: each is near the usual one, and no time is gained or lost around it.

    A frame that an encoder has put a little out of place passes, since it lengthens one step by
    what it takes from the next.
    """
    nearest, usual = (bridging_px(step_px, changes, reach) for reach in (1, 2))
    gained_px = step_px + 2 * nearest - 3 * usual  # a fault gains or loses a whole step
    error_px = np.maximum(np.abs(step_px - usual), np.abs(gained_px))
    # An encoder can hide most of a copy, so less is allowed where the change drops too.
    change = changes.change_levels
    drops = change < 0.85 * (shifted(change, -1) + shifted(change, 1)) / 2
    share = np.where(drops & (step_px < usual), 0.33, 0.5)
    return error_px < np.minimum(share * usual, _MISPLACED_PX)


def _is_ledge(pace: _Pace) -> Bools:
    """The first or last of many long steps: a drop that the slope on either side cannot explain."""
    is_ledge = np.zeros(len(pace.step_px), bool)
    for low, high in (pace.sides, pace.sides[::-1]):
        slope = (np.nan_to_num(low[0] - low[2]) + np.nan_to_num(high[1] - 1)) / 4
        drop = 1 - low[0] - slope.clip(min=0)
        is_ledge |= (drop > _LEDGE) & (np.minimum(drop, low[0]) * pace.step_px > _VISIBLE_STEP_PX)
    return is_ledge


def _is_short(pace: _Pace, changes: Changes, slots: Floats) -> Bools:
    """A copy has no direction, so what it leaves out is taken from the steps around it alone."""
    step = pace.step_px
    nearest, next_nearest = (bridging_px(step, changes, reach) for reach in (1, 2))
    nearest = np.where(np.isnan(nearest), np.fmax(shifted(step, -1), shifted(step, 1)), nearest)
    # Beside a mix, the nearest step may hold the other half of the copy. The next says more, if
    # the speed is level.
    is_level = np.abs(shifted(step, -2) - shifted(step, 2)) < 0.2 * next_nearest
    far_share = np.where(pace.is_shared & is_level & (pace.turn_slack_px < 0.05), 0.8, 0.5)
    due_px = nearest + far_share * np.nan_to_num(next_nearest - nearest)
    slack_px = _SHORT_SLACK_PX + pace.turn_slack_px

    before, after = np.abs(pace.sides[:, :2])
    ratio = np.fmax(*(np.fmin(before, after) + np.fmax(before, after)) / 2)
    is_short = ratio * np.where(pace.is_shared, _SHORTEST_SHARED, _SHORTEST) > 1
    change = changes.change_levels / slots
    around = np.minimum(shifted(change, -1), shifted(change, 1))
    is_short &= ~(change > np.maximum(0.8 * around, _NO_COPY_LEVELS))
    is_dip = changes.change_levels < _DIP * around
    is_missing: Bools = (is_short & (due_px - step > slack_px)) | (is_dip & (due_px > slack_px))
    return is_missing
