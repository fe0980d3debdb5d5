"""A long clip reduced to what a figure can show, in ways that hide no single drop."""

from dataclasses import dataclass

import numpy as np

from ..model.arrays import Floats
from .uniformity import Spacing, timing_errors

_BINS = 400
_RASTER_ROWS, _RASTER_COLUMNS = 40, 160


@dataclass(frozen=True, eq=False)
class Series:
    seconds: Floats  # each bin's start, then the clip's end
    residual_low_ticks: Floats  # the extremes in each bin
    residual_high_ticks: Floats
    raster: Floats  # the share of each cell's intervals that are faults; NaN past the end
    intervals_per_cell: int


def thin(spacing: Spacing) -> Series:
    ticks = spacing.ticks
    errors = timing_errors(ticks, spacing.cuts, spacing.slot_ticks)
    starts = np.arange(0, len(ticks), -(-len(ticks) // _BINS))

    intervals = len(ticks) - 1
    per_cell = -(-intervals // (_RASTER_ROWS * _RASTER_COLUMNS))
    cells = -(-intervals // per_cell)
    raster = np.full(-(-cells // _RASTER_COLUMNS) * _RASTER_COLUMNS, np.nan)
    raster[:cells] = np.bincount(spacing.faults // per_cell, minlength=cells) / per_cell
    return Series(
        np.append(ticks[starts], ticks[-1]) / spacing.timescale,
        np.minimum.reduceat(errors, starts),
        np.maximum.reduceat(errors, starts),
        raster.reshape(-1, _RASTER_COLUMNS),
        per_cell,
    )
