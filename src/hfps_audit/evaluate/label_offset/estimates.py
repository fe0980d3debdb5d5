"""From the streaks in one pair to its label's offset, and from many pairs to a confident mean.

Offsets are shares of the blur's length, which is √12 standard deviations of its kernel: for N
evenly spaced frames, √(N² - 1) steps. They are positive where the label is late.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ...model.arrays import Floats
from .paths import Streaks, Values, lengths


@dataclass(frozen=True)
class PairOffset:
    share: float  # without a sign
    signed_share: float | None  # None where no neighbour shows the direction of motion
    error: float  # the standard error to expect of either, roughly
    blur_px: float
    step_share: float | None  # from this label to the next; below 1 where windows overlap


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


def pair_offset(places: Values, streaks: Streaks, arriving: Values, leaving: Values) -> PairOffset:
    """`arriving` and `leaving` are each place's motion from the previous label and to the next,
    or NaN.
    """
    shares = -streaks.along(streaks.paths[:, 0])
    steps = np.stack([_step_shares(streaks, motion) for motion in (arriving, leaving)])
    signs = np.sign(np.sign(steps).sum(0))  # 0 where neither is known, or the motion turns back
    known = signs != 0
    directed = known.sum() >= max(5, len(streaks) / 4)
    aligned = shares * _signs_by_neighbours(places, streaks, shares)
    share = max(float(np.median(aligned)), 0.0)
    # A streak's full length is known only where edges run both ways.
    corners = np.linalg.det(streaks.edges)
    blur_px = np.median(lengths(streaks.paths[corners >= np.median(corners), 1]))
    return PairOffset(
        share,
        float(np.median((shares * signs)[known])) if directed else None,
        _expected_error(streaks, aligned),
        float(blur_px),
        float(np.median(abs(steps[steps != 0]))) if directed else None,
    )


def estimate(shares: Floats, errors: Floats, novelty: Floats) -> Estimate:
    """A mean that trusts the clearest pairs most.

    `novelty` is 1 for a pair that shares no frames with the one before it, and less for one that
    does: its error is then much the same, and averages out less.
    """
    weights = _weights(shares, errors)
    mean, count = float(weights @ shares), 1 / float(weights @ weights)
    correction = count / max(count - 1, 0.1)
    seen = np.square(weights * (shares - mean)).sum() * correction
    expected = np.square(weights * errors).sum() / 4  # a few pairs may agree by chance
    return Estimate(
        mean,
        math.sqrt(max(seen, expected) / novelty.mean()),
        math.sqrt(weights @ np.square(shares - mean) * correction),
        max(count * novelty.mean() - 1, min(count - 1, 6), 2),
    )


def novelty(step_share: float | None, pairs_apart: int) -> float:
    """Errors stay alike for about 0.4 of a window."""
    return 1.0 if step_share is None else min(max(step_share * pairs_apart / 0.4, 0.05), 1.0)


def even_window(share: float) -> int:
    """The even N whose two middle frames, half a step from the centre, are this far off."""
    return 2 * round(math.hypot(0.5 / share, 1) / 2)


def _weights(shares: Floats, errors: Floats) -> Floats:
    """Paule and Mandel's: where pairs differ by more than their errors, the weights even out."""
    excess = 0.0
    while True:
        weights = 1 / (np.square(errors) + excess**2)
        misfit = weights @ np.square(shares - np.average(shares, weights=weights))
        if not misfit > len(shares):
            return weights / float(weights.sum())
        excess = max(1.5 * excess, 0.001)


def _expected_error(streaks: Streaks, shares: Values) -> float:
    """From the disagreement between places, the path's bend and its shortness. The factors were
    fitted on handheld clips.
    """
    scatter = np.median(abs(shares - np.median(shares)))
    bends, seen_px = streaks.paths[:, 2], np.median(streaks.seen_px)
    bend_squared = np.median(streaks.dot(bends, bends) / np.square(streaks.seen_px))
    disagreement = scatter * math.hypot(4 / math.sqrt(len(shares)), (4 / seen_px) ** 2)
    return math.hypot(0.002, disagreement, 0.04 * bend_squared, 0.02 / seen_px)


def _step_shares(streaks: Streaks, motion: Values) -> Values:
    """Motion along each streak, in streaks; 0 where it is unknown or goes another way."""
    motion = np.nan_to_num(motion)
    shares = streaks.along(motion)
    parallel = np.square(shares * streaks.seen_px) > 0.5 * streaks.dot(motion, motion)
    return np.where(parallel, shares, 0)


def _signs_by_neighbours(places: Values, streaks: Streaks, shares: Values) -> Values:
    """Signs that turn each share the way that those of the places around it point.

    A streak has no direction of its own. Taking magnitudes would turn noise into an offset, and one
    direction for the whole picture would cancel the offset of a zoom.
    """
    distances = lengths(places[:, None] - places)
    np.fill_diagonal(distances, np.inf)
    weights = 1 / np.square(distances)
    seen = np.einsum("pij,pj->pi", streaks.edges, streaks.paths[:, 1]) / streaks.seen_px[:, None]
    around = weights @ (seen * np.sign(shares)[:, None])
    signs: Values = np.where((around * seen).sum(1) < 0, -1, 1).astype(np.float32)
    return signs
