"""The spread of a signed error. Its mean is zero even on bad clips, so the mean says nothing."""

from math import sqrt

import numpy as np

from ..model.arrays import Floats
from ..model.results import Spread


def spread(errors: Floats) -> Spread | None:
    count = len(errors)
    if not count:
        return None
    mean = float(errors.sum()) / count
    sizes = np.abs(errors)
    sizes.sort()
    # np.quantile would add a tenth to a short audit: it imports numpy.ma, and sorts again.
    ranks = np.multiply((0.5, 0.75, 0.95, 1), count - 1)
    median, p75, p95, largest = np.interp(ranks, np.arange(float(count)), sizes).tolist()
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
