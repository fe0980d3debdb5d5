"""Interpolation triplets and the true time of their middle frame (the paper's section 5.2)."""

import numpy as np

from ..model.arrays import NO_INDICES, Floats, Ints
from .uniformity import Spacing, avoids, slot_times


def measure_triplets(
    spacing: Spacing, stride: int, barred: Ints, step: int = 1
) -> tuple[Ints, Floats]:
    """The left frame and `t_true` of each triplet with a duration and no `barred` interval."""
    times = slot_times(spacing)
    count = len(times) - 2 * stride
    if count <= 0:
        return NO_INDICES, np.empty(0)
    step = min(step, count)
    left, middle, right = (times[k * stride :][:count:step] for k in range(3))
    is_defined = right > left
    if len(barred):
        is_defined &= avoids(barred, len(times), 2 * stride)[::step]
    t_true = (middle - left)[is_defined] / (right - left)[is_defined]
    return is_defined.nonzero()[0] * step, t_true
