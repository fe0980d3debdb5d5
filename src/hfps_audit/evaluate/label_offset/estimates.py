"""A mean over many pairs, and its confidence interval."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ...model.arrays import Floats


@dataclass(frozen=True)
class Estimate:
    mean: float
    error: float  # of the mean
    spread: float  # the standard deviation of one pair
    freedom: float

    def margin(self, risk: float) -> float:
        """Half the width of the interval that misses the true mean with probability `risk`."""
        z, freedom = NormalDist().inv_cdf(risk / 2), self.freedom
        # Wallace's approximation to Student's t.
        exponent = (z * (8 * freedom + 3) / (8 * freedom + 1)) ** 2 / freedom
        return self.error * math.sqrt(freedom * math.expm1(exponent))

    def at_least(self, risk: float) -> float:
        return abs(self.mean) - self.margin(risk)

    def at_most(self, risk: float) -> float:
        return abs(self.mean) + self.margin(risk)


def estimate(shares: Floats, errors: Floats, independence: float) -> Estimate:
    """A mean that trusts the clearest pairs most, with Paule and Mandel's weights: where pairs
    differ by more than their errors, the weights even out.
    """
    variances, excess = np.square(errors), 0.0
    while True:
        weights = 1 / (variances + excess**2)
        mean = float(np.average(shares, weights=weights))
        if not weights @ np.square(shares - mean) > len(shares):
            break
        excess = max(1.5 * excess, 0.001)
    weights /= weights.sum()
    count = 1 / float(weights @ weights)
    correction = count / max(count - 1, 0.1)
    seen = np.square(weights * (shares - mean)).sum() * correction
    expected = np.square(weights) @ variances / 4  # a few pairs may agree by chance
    return Estimate(
        mean,
        math.sqrt(max(seen, expected) / independence),
        math.sqrt(weights @ np.square(shares - mean) * correction),
        max(count * independence - 1, min(count - 1, 6), 2),
    )


def independence(step_share: float | None, pairs_apart: int) -> float:
    """What a pair adds to the one before it: under 1 if their windows share most frames, since
    errors stay alike for about 0.4 of a window.
    """
    return 1.0 if step_share is None else min(max(step_share * pairs_apart / 0.4, 0.05), 1.0)
