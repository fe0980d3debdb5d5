"""How far a series of times lies from a straight line."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..model.arrays import Floats, Ints

_ROUNDING_BAND = 0.55  # clock steps each side of a line; rounding alone needs 0.5
_ROUNDING_RESIDUAL = 1.1  # clock steps; past this no line fits in that band
_BLOCK_FRAMES = 512
_BLOCKS_AT_ONCE = 128


def residuals(times: Ints | Floats) -> Floats:
    """Distances from the least-squares line through (i, times[i]), along the last axis."""
    count = times.shape[-1]
    x = np.arange((1 - count) / 2, count / 2)
    y = times.astype(np.float64)
    y -= y.sum(-1, keepdims=True) / count
    slopes = (y @ x) / (count * (count * count - 1) / 12)
    y -= np.multiply(slopes, x, out=x) if y.ndim == 1 else slopes[:, None] * x
    return y


def rounding_explains(rows: Floats, step: int) -> bool:
    """Whether each row of residuals lies within 0.55 clock steps of some line (a minimax fit)."""
    if np.abs(rows).max() > _ROUNDING_RESIDUAL * step:
        return False
    # The band's width is convex in the slope, so bisect on the sign of its gradient.
    x = np.linspace(0, 1, rows.shape[1])
    slopes = np.zeros(len(rows))
    reach = 2 * (_ROUNDING_RESIDUAL + _ROUNDING_BAND) * step
    for _ in range(24):
        tilted = rows - slopes[:, None] * x
        too_wide = np.ptp(tilted, axis=1) > 2 * _ROUNDING_BAND * step
        if not too_wide.any():
            return True
        reach /= 2
        slopes += reach * np.sign(tilted.argmax(axis=1) - tilted.argmin(axis=1))
        rows, slopes = rows[too_wide], slopes[too_wide]
    return False


def drift_explains(ticks: Ints, limit: float, step: int) -> bool:
    """Whether the clip is straight locally: in 512-frame blocks that start 256 frames apart."""
    if len(ticks) <= _BLOCK_FRAMES:
        return False
    blocks = sliding_window_view(ticks, _BLOCK_FRAMES)
    starts = np.append(np.arange(0, len(blocks), _BLOCK_FRAMES // 2), len(blocks) - 1)
    for first in range(0, len(starts), _BLOCKS_AT_ONCE):
        rows = residuals(blocks[starts[first : first + _BLOCKS_AT_ONCE]])
        past_limit = rows[np.abs(rows).max(axis=1) > limit]
        if len(past_limit) and not rounding_explains(past_limit, step):
            return False
    return True


def sharpest_bend(ticks: Ints) -> int:
    """The frame farthest from the chord between the ends, which is where a rate changes."""
    return int(np.abs(ticks - np.linspace(ticks[0], ticks[-1], len(ticks))).argmax())
