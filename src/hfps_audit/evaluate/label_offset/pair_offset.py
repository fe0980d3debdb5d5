"""From the streaks in one pair to its label's offset.

Offsets are shares of the blur's length, which is √12 standard deviations of its kernel: for N
evenly spaced frames, √(N² - 1) steps. They are positive where the label is late.
"""

import math
from typing import NamedTuple

import numpy as np

from .paths import Streaks, Values, lengths

FEWEST_PATCHES = 6


class PairOffset(NamedTuple):
    share: float  # along the motion, without a sign
    signed_share: float | None  # None where no neighbour shows the direction of motion
    distance_share: float  # in any direction, less the noise
    error: float  # the standard error to expect of each, roughly
    blur_px: float
    step_share: float | None  # from this label to the next; below 1 where windows overlap

    @property
    def px(self) -> float:
        return self.share * self.blur_px


class Shift(NamedTuple):
    """The one vector that best gives where the label lies from the blur, in all its patches."""

    x_px: float
    y_px: float
    misfit_px: float
    timing_misfit_px: float  # what is left if the label is taken to be early or late instead


def pair_offset(streaks: Streaks, arriving: Values, leaving: Values) -> PairOffset:
    """`arriving` and `leaving` are each patch's motion from the previous label and to the next,
    or NaN.
    """
    centres, bends = streaks.paths[:, 0], streaks.paths[:, 2]
    shares = -streaks.along(centres)
    steps = np.stack([_step_shares(streaks, motion) for motion in (arriving, leaving)])
    signs = np.sign(np.sign(steps).sum(0))  # 0 where neither is known, or the motion turns back
    directed = np.count_nonzero(signs) >= max(FEWEST_PATCHES, len(streaks) / 4)
    aligned = shares * _signs_by_neighbours(streaks, shares)
    # A streak's full length is known only where edges run both ways.
    corners = np.linalg.det(streaks.edges)
    blur_px = float(np.median(lengths(streaks.paths[corners >= np.median(corners), 1])))
    share = max(float(np.median(aligned)), 0.0)
    # The label of a curved path may lie at its middle in time, or at its centroid. A zoom has no
    # common shift, so the share counts too, but for less, as a curve enlarges it.
    common_px = min(float(lengths(_common(streaks, at))) for at in (centres, centres + bends / 12))
    noise_px = min(_misfits_px(streaks, share))
    return PairOffset(
        share,
        float(np.median((shares * signs)[signs != 0])) if directed else None,
        max(common_px / blur_px, 0.75 * share) - noise_px / blur_px,
        _expected_error(streaks, aligned),
        blur_px,
        float(np.median(abs(steps[steps != 0]))) if directed else None,
    )


def pair_shift(streaks: Streaks, offset: PairOffset | None) -> Shift:
    """From the patches that fit best, which are the still ones if a camera is out of line."""
    best = streaks[streaks.unexplained <= np.median(streaks.unexplained)]
    x_px, y_px = (-_common(best, best.paths[:, 0])).tolist()
    return Shift(x_px, y_px, *_misfits_px(best, offset.share if offset else 0))


def _common(streaks: Streaks, vectors: Values) -> Values:
    """The median of the patches' vectors, as far as their edges show them (Weiszfeld's method)."""
    common: Values = np.median(vectors, axis=0)
    for _ in range(5):
        weighted = streaks.edges / (streaks.seen(vectors - common) + 0.05)[:, None, None]
        normal = weighted.sum(0) + 0.002 * np.trace(weighted.sum(0)) * np.eye(2)
        common = np.linalg.solve(normal, np.einsum("pij,pj->i", weighted, vectors))
    return common


def _misfits_px(streaks: Streaks, share: float) -> list[float]:
    """What is left of the patches' offsets after one shift, and after one share of each streak."""
    centres = streaks.paths[:, 0]
    in_time = share * np.sign(streaks.along(centres))[:, None] * streaks.paths[:, 1]
    models = _common(streaks, centres), in_time
    return [float(np.median(streaks.seen(centres - model))) for model in models]


def _expected_error(streaks: Streaks, shares: Values) -> float:
    """From the disagreement between patches, the path's bend and its shortness. The factors were
    fitted on handheld clips.
    """
    scatter = np.median(abs(shares - np.median(shares)))
    seen_px = np.median(streaks.seen_px)
    bend = np.median(streaks.seen(streaks.paths[:, 2]) / streaks.seen_px)
    disagreement = scatter * math.hypot(4 / math.sqrt(len(shares)), (4 / seen_px) ** 2)
    return math.hypot(0.002, disagreement, 0.04 * bend**2, 0.02 / seen_px)


def _step_shares(streaks: Streaks, motion: Values) -> Values:
    """Motion along each streak, in streaks; 0 where it is unknown or goes another way."""
    motion = np.nan_to_num(motion)
    shares = streaks.along(motion)
    parallel = np.square(shares * streaks.seen_px) > 0.5 * streaks.dot(motion, motion)
    return np.where(parallel, shares, 0)


def _signs_by_neighbours(streaks: Streaks, shares: Values) -> Values:
    """Signs that turn each share the way that those of the patches around it point.

    A streak has no direction of its own. Taking magnitudes would turn noise into an offset, and one
    direction for the whole picture would cancel the offset of a zoom.
    """
    distances = lengths(streaks.places[:, None] - streaks.places)
    np.fill_diagonal(distances, np.inf)
    seen = np.einsum("pij,pj->pi", streaks.edges, streaks.paths[:, 1]) / streaks.seen_px[:, None]
    around = distances**-2 @ (seen * np.sign(shares)[:, None])
    return np.where((around * seen).sum(1) < 0, -1, 1).astype(np.float32)
