"""What a set of measured pairs shows: a fault and its likely cause, a doubt, or centred labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from .estimates import Estimate, PairOffset, estimate, even_window, novelty
from .measure import PairOutcome

FEWEST_PAIRS = 5
# Offsets are shares of the blur's length. An even window of N frames gives about 1 / 2N.
TOLERANCE = 0.008  # perspective and compression leave up to 0.005 on centred real footage
SMALLEST_FAULT = 0.011  # N = 44
PASS_LIMIT = 0.04  # a pass rules out every even window up to N = 12
FAIL_RISK, PASS_RISK = 0.002, 0.05
_EVEN_BELOW, _END_FRAME = 0.17, (0.27, 0.6)  # N = 4 gives 0.13; the first of 2, 0.29
_WILD_SHARE = 0.25
_PAIRING_FAULTS: dict[PairOutcome, tuple[str, str]] = {
    "swapped": ("swapped-folders", "the label is the blurred image, and the other is sharp"),
    "unrelated": ("unrelated-images", "the blurred image and its label show different things"),
    "matches-previous": ("shifted-names", "the blur is centred on the label of the pair before"),
    "matches-next": ("shifted-names", "the blur is centred on the label of the next pair"),
}


@dataclass(frozen=True)
class Sampled:
    index: int  # in the list of all pairs
    name: str
    sequence: str
    kind: PairOutcome
    offset: PairOffset | None

    @property
    def is_wild(self) -> bool:
        """Wrong beyond doubt, even alone."""
        if self.offset is None:
            return self.kind in _PAIRING_FAULTS
        least = _WILD_SHARE if self.kind == "measured" else 0.1
        return self.offset.share > max(least, 8 * self.offset.error)


@dataclass(frozen=True)
class OffsetSummary:
    """The offsets of at least `FEWEST_PAIRS` pairs."""

    offsets: tuple[PairOffset, ...]
    signed: Estimate | None
    unsigned: Estimate

    @property
    def best(self) -> Estimate:
        """The signed mean, unless it hides an offset of one size and either sign."""
        if self.signed is None or (
            self.is_steady and abs(self.signed.mean) < self.unsigned.mean / 2
        ):
            return self.unsigned
        return self.signed

    @property
    def is_steady(self) -> bool:
        """Whether the offsets have one size. Noise about zero has a spread of 0.76 of its mean."""
        unsigned = self.unsigned
        return (
            len(self.offsets) >= 8
            and unsigned.spread < 0.25 * unsigned.mean
            and unsigned.mean > max(SMALLEST_FAULT, 2.5 * self.error)
        )

    @property
    def error(self) -> float:
        """Of a typical pair."""
        return median(offset.error for offset in self.offsets)

    @property
    def blur_px(self) -> float:
        return median(offset.blur_px for offset in self.offsets)

    @property
    def step_share(self) -> float | None:
        steps = [offset.step_share for offset in self.offsets if offset.step_share]
        return median(steps) if steps else None


@dataclass(frozen=True)
class Fault:
    id: str
    clause: str  # a sentence without its capital and full stop
    window: int | None = None


def pool_offsets(pairs: Sequence[Sampled]) -> OffsetSummary | None:
    measured = [(pair, pair.offset) for pair in pairs if pair.offset]
    if len(measured) < FEWEST_PAIRS:
        return None
    directed = [(pair, offset) for pair, offset in measured if offset.signed_share is not None]
    signed = None
    if len(directed) >= max(FEWEST_PAIRS, len(measured) / 4):
        signed = _estimate(directed, [offset.signed_share or 0 for _, offset in directed])
    offsets = tuple(offset for _, offset in measured)
    return OffsetSummary(offsets, signed, _estimate(measured, [offset.share for offset in offsets]))


def find_fault(
    pairs: Sequence[Sampled], risk: float = FAIL_RISK, tolerance: float = TOLERANCE
) -> Fault | None:
    """What is wrong with most of `pairs`. Centred labels give a fault with probability `risk`."""
    kinds = Counter(pair.kind for pair in pairs)
    if kinds["identical"] >= max(2, 0.9 * len(pairs)):
        return Fault("identical-images", "the blurred images are copies of their labels")
    summary = pool_offsets(pairs)
    telling = len(pairs) - kinds["unclear"] - kinds["identical"]
    for kind, (finding_id, clause) in _PAIRING_FAULTS.items():
        wild = sum(pair.is_wild for pair in pairs if pair.kind == kind)
        if wild >= 3 and kinds[kind] >= max(telling / 2, len(pairs) / 5):
            clause = f"in {kinds[kind]:,} of {len(pairs):,} pairs {clause}"
            if finding_id == "shifted-names":
                clause += f", so {_shifted(summary)}"
            return Fault(finding_id, clause)
    if summary is None:
        return None
    best = summary.best
    if (
        (best is summary.signed or summary.is_steady)
        and abs(best.mean) > SMALLEST_FAULT
        and best.at_least(risk) > tolerance
    ):
        return _cause(summary, best)
    if summary.unsigned.at_least(risk) > 0.15:
        return _cause(summary, summary.unsigned)
    return None


def find_doubt(summary: OffsetSummary) -> str | None:
    """Why labels without a fault cannot pass."""
    best, unsigned = summary.best, summary.unsigned
    # Without a sign, noise alone gives a mean above zero, but not one with a small spread.
    leans = best is summary.signed or best.spread < best.mean / 2
    if best.at_most(PASS_RISK) > PASS_LIMIT or (
        leans and abs(best.mean) > SMALLEST_FAULT and best.at_least(PASS_RISK) > 0
    ):
        clause = f"{describe(summary, best)}, which neither shows a fault nor rules one out"
        if summary.signed is None:
            clause += "; neighbouring pairs do not give the direction of motion"
        return clause
    if unsigned.mean > min(max(PASS_LIMIT, 4 * summary.error), 2 * PASS_LIMIT):
        return f"the labels are centred on average, but {unsigned.mean:.1%} of the blur off each"
    return None


def describe(summary: OffsetSummary, offset: Estimate) -> str:
    side = "from" if offset is not summary.signed else "after" if offset.mean > 0 else "before"
    return (
        f"the labels lie {abs(offset.mean):.2%} ± {offset.margin(PASS_RISK):.2%} of the blur's "
        f"length {side} its middle ({abs(offset.mean) * summary.blur_px:.2f} of "
        f"{summary.blur_px:.1f} px, over {len(summary.offsets):,} pairs)"
    )


def _estimate(measured: list[tuple[Sampled, PairOffset]], shares: list[float]) -> Estimate:
    novelties = [1.0] + [
        novelty(offset.step_share, pair.index - earlier.index)
        if pair.sequence == earlier.sequence
        else 1.0
        for (earlier, _), (pair, offset) in pairwise(measured)
    ]
    errors = [offset.error for _, offset in measured]
    return estimate(np.array(shares), np.array(errors), np.array(novelties))


def _cause(summary: OffsetSummary, offset: Estimate) -> Fault:
    share, step, found = abs(offset.mean), summary.step_share, describe(summary, offset)
    is_signed = offset is summary.signed
    if offset.spread > 0.5 * share and offset.spread > 3 * summary.error:
        return Fault("off-centre-labels", f"{found}, by amounts that differ from pair to pair")
    if is_signed and step and 0.8 < share / step < 1.3:
        return Fault("shifted-names", f"{found}, as far as the next label, so {_shifted(summary)}")
    if share < _EVEN_BELOW:
        window = even_window(share)
        clause = f"{found}, as a middle frame of an even window does, with N about {window}"
        return Fault("even-window", clause, window)
    if _END_FRAME[0] < share < _END_FRAME[1]:
        end = "first or last" if not is_signed else "last" if offset.mean > 0 else "first"
        return Fault("end-frame-label", f"{found}, as the {end} frame of the window does")
    if share >= _END_FRAME[1]:
        return Fault("shifted-names", f"{found}, outside the blur, so they belong to other pairs")
    return Fault("off-centre-labels", found)


def _shifted(summary: OffsetSummary | None) -> str:
    """With windows half a length apart, one's end frame is the next one's middle."""
    step = summary.step_share if summary else None
    either = step is not None and _END_FRAME[0] < step < _END_FRAME[1]
    return "the names are shifted by one" + ", or each label is an end of its window" * either
