"""How the pictures of a clip change from one to the next, as numbers."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from ..model.arrays import Floats


@dataclass(frozen=True)
class Changes:
    """One entry for each interval, NaN where it was not measured.

    Levels are those of an 8-bit picture whose lighting has been evened out. The model is trained on
    these numbers, so a change to any of them needs `make model`.
    """

    step_px: Floats  # how far the moving part of the picture moves, in full-size pixels
    pixel_px: Floats  # the size of a pixel of the picture that was measured
    followed: Floats  # the share of the change that motion explains
    heading_x: Floats  # the mean of the moving points' unit vectors
    heading_y: Floats
    change_levels: Floats  # the mean difference in the cell that changes most
    mean_levels: Floats  # the same over all cells
    noise_levels: Floats  # the same in the median cell
    novelty: Floats  # 0 for the same picture, even if shifted, and near 1 for an unrelated one
    brightness: Floats  # the second frame's mean level, before it is evened out
    detail_levels: Floats  # the mean difference between its neighbouring full-size pixels
    light_change: Floats  # log of the ratio of the light in a band across the two frames
    detail_change: Floats  # the same for the finest detail, which made-up frames lack
    frame_type: Floats  # of the second frame: 1 for a B-frame, -1 for an I-frame, or 0

    # The rest compare the interval with the one before it, at the same points of the frame between.
    paired: Floats  # the share of the change that is followed through both
    steady: Floats  # the share that also keeps its direction and, roughly, its speed
    speedup_log2: Floats  # this step over the last, at the middle points
    low_speedup_log2: Floats  # the same a fifth of the way from either end of their range
    high_speedup_log2: Floats
    change_log2: Floats  # this difference over the last, which needs no tracking
    straightness: Floats  # the cosine of the angle between the two steps
    bend: Floats  # 1 - the cosine between the two differences: 0 for a mix of the neighbours
    fine_bend: Floats  # the same at full size
    fine_change_log2: Floats
    residual_bend: Floats  # the same once motion is taken out: 0 for a frame made along the flow
    residual_log2: Floats

    def __getitem__(self, intervals: slice) -> Changes:
        return Changes(*(values[intervals] for values in vars(self).values()))

    @classmethod
    def unmeasured(cls, frames: int) -> Changes:
        return cls(*(np.full(max(frames - 1, 0), np.nan) for _ in fields(cls)))
