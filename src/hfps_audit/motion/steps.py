"""The one estimate of motion, from which every figure in pixels comes."""

from __future__ import annotations

import numpy as np

from ..model.arrays import Floats
from .changes import Changes
from .sliding import running_median, shifted

_REACH = 3
_LEAST_STEADY, _LEAST_PAIRED = 0.12, 0.6
_LEAST_AGREEMENT = 0.4  # of one heading with the last
_WIDE = 0.1  # the mean change over the largest; a counter's is less
_LONGEST_STEP = 4  # times the usual one


def steps_px(changes: Changes) -> Floats:
    """How far the moving part of the picture goes in each interval, or 0 if nothing does.

    Changing digits and flickering shadows also match their neighbours now and then. Real motion
    goes on: at the same points, all over the picture or, if it is slight, in one direction.
    """
    headings = np.nan_to_num(changes.heading_x + 1j * changes.heading_y)
    agreement = (headings * shifted(headings, -1).conj()).real
    is_wide = changes.mean_levels > _WIDE * changes.change_levels
    goes_on = running_median(changes.steady, _REACH) > _LEAST_STEADY
    is_slight = changes.step_px < changes.pixel_px
    goes_on |= is_slight & (running_median(agreement, _REACH) > _LEAST_AGREEMENT)
    goes_on |= running_median(changes.paired * is_wide, _REACH) > _LEAST_PAIRED
    longest_px = _LONGEST_STEP * running_median(changes.step_px, _REACH)
    steps: Floats = np.nan_to_num(np.minimum(changes.step_px, longest_px) * goes_on)
    return steps
