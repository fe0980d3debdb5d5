"""The spread of a signed error. Its mean is zero even on bad clips, so the mean says nothing."""

from __future__ import annotations

from dataclasses import dataclass
from math import sqrt

import numpy as np

from ..model.arrays import Floats


@dataclass(frozen=True)
class Spread:
    """`mean` and `sd` describe the signed error, the rest its magnitude."""

    mean: float
    sd: float
    abs_sd: float
    abs_median: float
    abs_p75: float
    abs_p95: float
    abs_max: float


def spread(errors: Floats) -> Spread | None:
    count = len(errors)
    if not count:
        return None
    mean = float(errors.sum()) / count
    sizes = np.abs(errors)
    sizes.sort()
    median, p75, p95, largest = (_quantile(sizes, share) for share in (0.5, 0.75, 0.95, 1))
    abs_mean = float(sizes.sum()) / count
    sizes -= abs_mean
    abs_variance = float(sizes @ sizes) / count
    # Both have the same mean square, so their variances differ by their squared means.
    variance = abs_variance + max(abs_mean**2 - mean**2, 0)
    return Spread(mean, sqrt(variance), sqrt(abs_variance), median, p75, p95, largest)


class Tally:
    """Errors within ±0.5 from any number of clips, counted on a grid so that memory stays fixed."""

    _STEPS = 200_000

    def __init__(self) -> None:
        self._counts = np.zeros(self._STEPS + 1, np.int64)
        self.count = 0

    def add(self, errors: Floats) -> None:
        np.add.at(self._counts, np.rint((errors + 0.5) * self._STEPS).astype(np.int64), 1)
        self.count += len(errors)

    def spread(self) -> Spread | None:
        """Of at most a million values, evenly spaced in rank."""
        ranks = np.linspace(0, self.count - 1, min(self.count, 1_000_000)).round()
        return spread(self._counts.cumsum().searchsorted(ranks, "right") / self._STEPS - 0.5)


def _quantile(ordered: Floats, share: float) -> float:
    """numpy's default interpolation, at a fraction of the cost of calling `np.quantile`."""
    position = share * (len(ordered) - 1)
    below = int(position)
    low, high = ordered.item(below), ordered.item(min(below + 1, len(ordered) - 1))
    return low + (high - low) * (position - below)
