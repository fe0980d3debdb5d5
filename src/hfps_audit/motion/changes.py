"""How the pictures of a clip change from one to the next, as numbers."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from ..model.arrays import Floats


@dataclass(frozen=True)
class Changes:
    """One entry for each interval, NaN where it was not measured.

    Levels are those of an 8-bit picture whose lighting has been evened out.
    """

    step_px: Floats  # how far the moving part of the picture moves, in full-size pixels
    brightness: Floats  # the mean level of the second frame, before it is evened out
    pixel_px: Floats  # the size of a pixel of the picture that was measured
    followed: Floats  # the share of the change that motion explains
    heading_x: Floats  # the mean of the moving points' unit vectors
    heading_y: Floats
    change_levels: Floats  # the mean difference in the cell that changes most
    noise_levels: Floats  # the same in the median cell
    novelty: Floats  # 0 for the same picture, even if shifted, and near 1 for an unrelated one

    # The rest compare the interval with the one before it, at the same points of the frame between.
    paired: Floats  # the share of the change that is followed through both
    speedup_octaves: Floats  # this step over the last, at the middle points
    spread_octaves: Floats  # how far the median point is from that
    unchanged: Floats  # the share of the points that move, and keep their speed
    straightness: Floats  # the cosine of the angle between the two steps
    bend: Floats  # 1 - the cosine between the two differences: 0 for a mix of the neighbours
    is_b_frame: Floats  # 1 if the encoder predicted the frame from both sides

    def __getitem__(self, intervals: slice) -> Changes:
        return Changes(*(values[intervals] for values in vars(self).values()))

    @classmethod
    def unmeasured(cls, frames: int) -> Changes:
        return cls(*(np.full(max(frames - 1, 0), np.nan) for _ in fields(cls)))
