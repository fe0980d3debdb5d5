"""What is wrong with a set of measured pairs, and its likely cause."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import numpy as np

from .estimates import Estimate, estimate, independence
from .measure import PairOutcome
from .pair_offset import PairOffset, Shift
from .paths import lengths

FEWEST_PAIRS = 5
# Offsets are shares of the blur's length. An even window of N frames gives about 1 / 2N.
TOLERANCE = 0.008  # perspective and compression leave up to 0.005 on centred real footage
SMALLEST_FAULT = 0.011  # N = 44
FAIL_RISK, PASS_RISK = 0.002, 0.05
_SCATTERED, _SCATTERED_PX = 0.06, 0.75  # GoPro's labels are 0.003 off
_SHIFT_FAULT_PX = 0.9  # one pixel, less the error of its measurement
_OUTLYING_SHARE = 0.25
# The cause of an offset up to each size. N = 4 gives 0.13, and the first frame of 2 gives 0.29.
_CAUSES = (
    (0.17, "even-window", ", as a middle frame of an even window does, with N about {window}"),
    (0.27, "off-centre-labels", ""),
    (0.6, "end-frame-label", ", as the {end} frame of the window does"),
    (math.inf, "shifted-names", ", outside the blur, so they belong to other pairs"),
)
_SHIFTED = ", so the names are shifted by one, or each label is an end of its window"
_PAIRING_FAULTS: dict[PairOutcome, tuple[str, str]] = {
    "swapped": ("swapped-folders", "labels are the blurred ones in {} pairs"),
    "unrelated": ("unrelated-images", "two images show different things in {} pairs"),
    "matches-previous": ("shifted-names", "blur fits the previous label in {} pairs" + _SHIFTED),
    "matches-next": ("shifted-names", "blur fits the next label in {} pairs" + _SHIFTED),
}


@dataclass(frozen=True)
class Sampled:
    index: int  # in the list of all pairs
    name: str
    sequence: str
    kind: PairOutcome
    offset: PairOffset | None
    shift: Shift | None = None

    @property
    def is_outlier(self) -> bool:
        """Clearly wrong, even alone."""
        if self.kind in _PAIRING_FAULTS or self.offset is None:
            return self.kind in _PAIRING_FAULTS
        return self.offset.share > max(_OUTLYING_SHARE, 8 * self.offset.error)


@dataclass(frozen=True)
class OffsetSummary:
    """The offsets of at least `FEWEST_PAIRS` pairs."""

    count: int
    best: Estimate  # with a sign where that is known, and hides no offset
    is_steady: bool  # the offsets have one size
    unsigned: Estimate
    distance: Estimate  # in any direction
    error: float  # this and the rest are of a typical pair
    blur_px: float
    step_share: float  # 0 where the direction is not known

    @property
    def is_signed(self) -> bool:
        return self.best is not self.unsigned

    def __str__(self) -> str:
        mean = self.best.mean
        side = "from" if not self.is_signed else "after" if mean > 0 else "before"
        return (
            f"labels lie {abs(mean):.2%} ± {self.best.margin(PASS_RISK):.2%} of the blur's "
            f"length {side} its middle ({abs(mean) * self.blur_px:.2f} of {self.blur_px:.1f} px, "
            f"over {self.count:,} pairs)"
        )


@dataclass(frozen=True)
class Fault:
    id: str
    clause: str  # a sentence without its "The" and full stop
    window: int | None = None


def pool_offsets(pairs: Sequence[Sampled]) -> OffsetSummary | None:
    measured = [(pair, pair.offset) for pair in pairs if pair.offset]
    if len(measured) < FEWEST_PAIRS:
        return None
    independent = fmean(
        independence(offset.step_share, b.index - a.index) if a.sequence == b.sequence else 1
        for (a, _), (b, offset) in pairwise(measured)
    )
    shares, signed, distances, errors, blurs_px, steps = np.array([o for _, o in measured], float).T
    error, blur_px, known = float(np.median(errors)), float(np.median(blurs_px)), ~np.isnan(signed)
    best = unsigned = estimate(shares, errors, independent)
    distance = estimate(distances, np.full_like(errors, error), independent)
    # Noise about zero has a spread of 0.76 of its mean, and an error of timing is along the motion.
    least = max(4 * unsigned.spread, 2.5 * error, SMALLEST_FAULT, 0.95 * distance.mean)
    is_steady, step = len(shares) >= 8 and unsigned.mean > least, 0.0
    if known.sum() >= max(FEWEST_PAIRS, len(shares) / 4):
        directed = estimate(signed[known], errors[known], independent)
        if not (is_steady and abs(directed.mean) < unsigned.mean / 2):
            best, step = directed, float(np.median(steps[known]))
    return OffsetSummary(len(shares), best, is_steady, unsigned, distance, error, blur_px, step)


def fixed_shift(
    pairs: Sequence[Sampled], pooled: OffsetSummary | None
) -> tuple[float, float] | None:
    """The shift that most labels share, unless a fault of timing explains them about as well."""
    shifts = np.array([pair.shift for pair in pairs if pair.shift])
    if len(shifts) < FEWEST_PAIRS:
        return None
    x_px, y_px, misfit_px, timing_px = np.median(shifts, axis=0).tolist()
    size_px, scatter_px = math.hypot(x_px, y_px), np.median(lengths(shifts[:, :2] - (x_px, y_px)))
    # Unlike an error of timing, it lies across the motion, or stays as the motion changes.
    is_across = timing_px > 1.5 * math.hypot(misfit_px, scatter_px) + 0.1
    stays = pooled and pooled.best.spread * pooled.blur_px > 2 * scatter_px + 0.08 * size_px
    fits = math.hypot(misfit_px, scatter_px) < 0.4 * size_px
    return (x_px, y_px) if fits and (is_across or stays) else None


def find_fault(
    pairs: Sequence[Sampled], risk: float = FAIL_RISK, tolerance: float = TOLERANCE
) -> Fault | None:
    """What is wrong with most of `pairs`. Centred labels give a fault with probability `risk`."""
    kinds = Counter(pair.kind for pair in pairs)
    if kinds["identical"] >= max(2, 0.9 * len(pairs)):
        return Fault("identical-images", "blurred images are copies of their labels")
    judged = len(pairs) - kinds["unclear"] - kinds["identical"]
    for kind, (finding_id, clause) in _PAIRING_FAULTS.items():
        if kinds[kind] >= max(3, judged / 2, len(pairs) / 5):
            return Fault(finding_id, clause.format(f"{kinds[kind]:,} of {len(pairs):,}"))
    summary = pool_offsets(pairs)
    if shift := fixed_shift(pairs, summary):
        clause = (
            f"labels are shifted by {math.hypot(*shift):.1f} px (x {shift[0]:+z.1f}, "
            f"y {shift[1]:+z.1f}) whatever the motion, as between two cameras"
        )
        return Fault("misaligned-labels", clause) if math.hypot(*shift) >= _SHIFT_FAULT_PX else None
    if summary is None:
        return None
    best, distance = summary.best, summary.distance
    if (summary.is_signed or summary.is_steady) and (
        abs(best.mean) > SMALLEST_FAULT and best.at_least(risk) > tolerance
    ):
        return _cause(summary)
    # In video, a tremor moves centred labels off too, so more evidence is asked for.
    least = distance.at_least(risk) if summary.is_signed else 2 * distance.at_least(25 * risk)
    distance_px = distance.mean * summary.blur_px
    if min(least, distance.mean) > _SCATTERED and distance_px > _SCATTERED_PX:
        clause = (
            f"labels lie {distance.mean:.1%} ± {distance.margin(PASS_RISK):.1%} of the blur's "
            f"length from its centre ({distance_px:.1f} of {summary.blur_px:.1f} px, over "
            f"{summary.count:,} pairs), and no common direction was found"
        )
        return Fault("misaligned-labels", clause)
    return None


def _cause(summary: OffsetSummary) -> Fault:
    mean, spread, step = summary.best.mean, summary.best.spread, summary.step_share
    if spread > max(0.5 * abs(mean), 3 * summary.error):
        return Fault("off-centre-labels", f"{summary}, by amounts that differ from pair to pair")
    if step and 0.8 < abs(mean) / step < 1.3:
        return Fault("shifted-names", f"{summary}, as far as the next label{_SHIFTED}")
    finding_id, clause = next(row[1:] for row in _CAUSES if abs(mean) < row[0])
    # The two middle frames of an even window are half a step from its centre.
    window = 2 * round(math.hypot(0.5 / mean, 1) / 2) if finding_id == "even-window" else None
    end = "first or last" if not summary.is_signed else "last" if mean > 0 else "first"
    return Fault(finding_id, f"{summary}{clause.format(window=window, end=end)}", window)
