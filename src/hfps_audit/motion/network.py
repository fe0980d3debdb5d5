"""The model: a stack of 1-D convolutions over a clip's intervals. `make model` trains it."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import numpy as np

from ..model.arrays import Floats, Image
from .changes import Changes
from .sliding import shifted

WEIGHTS = Path(__file__).with_name("weights.npz")
DILATIONS = (1, 1, 2, 4, 8, 1, 1)  # of the convolutions, which are three intervals wide
_REACH = sum(DILATIONS) + 2  # the inputs look two intervals further
_CHUNK = 8192  # intervals at a time, to bound the memory


@np.errstate(invalid="ignore")  # NaN marks what is not measured
def inputs(changes: Changes, slots: Floats) -> Image:
    """A row of numbers of about unit size for each interval, and of zeros if it is not measured."""
    c = changes
    is_seen = ~np.isnan(c.step_px + slots)
    step = np.where(is_seen, c.step_px / c.pixel_px, np.nan)
    heading = c.heading_x + 1j * c.heading_y
    velocity = step * heading / np.maximum(abs(heading), 0.3)
    sizes = np.log2([slots, step + 0.03, c.change_levels + 0.5, c.mean_levels + 0.03])
    rises = [size - shifted(size, -1) for size in sizes]
    # Under a steady force each step is the mean of its neighbours, even through a turn.
    usual = [(shifted(velocity / slots, -by) + shifted(velocity / slots, by)) / 2 for by in (1, 2)]
    errors = [(velocity - mean * slots) / (abs(velocity) + abs(mean) + 0.05) for mean in usual]
    own = [
        *(is_seen, sizes[0], sizes[1] / 2, sizes[2] / 2 - 2, sizes[3] / 2, np.log2(c.pixel_px)),
        *(np.log2(c.step_px + 0.1) / 2, np.log2(c.noise_levels + 0.1) / 2, 3 * c.novelty),
        *(c.followed, abs(heading), c.frame_type > 0, c.frame_type < 0),
        *(8 * c.detail_change, np.log2(c.detail_levels) / 2),
        *((heading * shifted(heading, -by).conj()).real for by in (1, 2)),
        *(3 * abs(error) for error in errors),
        *(3 * (error * np.sign(velocity).conj()).real for error in errors),
    ]
    paired = [
        *(~np.isnan(c.speedup_log2), c.paired, c.steady, c.straightness, *rises),
        *(2 * (c.speedup_log2 - rises[0]), c.low_speedup_log2, c.high_speedup_log2),
        *(2 * c.change_log2, 2 * c.fine_change_log2, 2 * c.residual_log2, c.residual_bend - 1),
        *(np.log2(c.bend + 0.01) / 2, np.log2(c.fine_bend + 0.01) / 2),
    ]
    rows = np.nan_to_num([*own, *(np.array(paired) * shifted(is_seen, -1))]) * is_seen
    squashed: Image = (4 * np.tanh(rows.T / 4)).astype(np.float32)
    return squashed


def probabilities(changes: Changes, slots: Floats) -> Image:
    """A row for each interval, with a column for each of `IntervalKind` but the last."""
    parts = []
    for first in range(0, max(len(slots), 1), _CHUNK):
        start = max(first - _REACH, 0)
        span = slice(start, first + _CHUNK + _REACH)
        parts.append(_forward(inputs(changes[span], slots[span]))[first - start :][:_CHUNK])
    return np.concatenate(parts)


def _forward(rows: Image) -> Image:
    weights, is_seen = _weights(), rows[:, :1] > 0
    for layer, dilation in enumerate(DILATIONS):
        padded = np.zeros((len(rows) + 2 * dilation, rows.shape[1]), np.float32)
        padded[dilation:-dilation] = rows
        taps = np.hstack([padded[: len(rows)], rows, padded[2 * dilation :]])
        added = np.maximum(taps @ weights[f"weight{layer}"] + weights[f"bias{layer}"], 0) * is_seen
        rows = rows + added if layer else added
    scores = rows @ weights["weight"] + weights["bias"]
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares: Image = odds / odds.sum(axis=1, keepdims=True)
    return shares


@cache
def _weights() -> dict[str, Image]:
    with np.load(WEIGHTS, allow_pickle=False) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}
