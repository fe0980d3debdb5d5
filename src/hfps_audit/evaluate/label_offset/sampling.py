"""Checks from the pixels that a dataset's labels lie in the middle of their blur."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...dataset.integrity import Located
from ...dataset.published import Entry
from ...parallel import map_in_order
from ..sampled_entries import Progress, read_alike, sample_findings, sequence_of, spread_sample
from .causes import PASS_RISK, SMALLEST_FAULT, Sampled, fixed_shift, pool_offsets
from .conclusions import conclude
from .measure import measure_pair

_SUSPECTS, _PAIRS_AROUND_A_SUSPECT, _WORST_PAIRS = 4, 12, 5


@dataclass(frozen=True)
class WorstPair:
    name: str
    kind: str
    offset_share: float | None  # without a sign
    offset_px: float | None


@dataclass(frozen=True)
class Offsets:
    """Shares are of the blur's length. The figures are None if too few pairs could be measured."""

    found: int
    sampled: int
    measured: int
    even_window: int | None
    shift_px: tuple[float, float] | None  # of every label alike: to the right, and down
    worst_pairs: tuple[WorstPair, ...]
    signed: bool = False  # if so, a positive offset means a late label
    offset_share: float | None = None
    offset_px: float | None = None
    margin_share: float | None = None  # half the 95% interval of `offset_share`
    spread_share: float | None = None  # the standard deviation of one pair's offset
    blur_px: float | None = None


def check_offsets(
    pairs: Sequence[Entry], sample: int, seed: int, jobs: int, progress: Progress
) -> tuple[Offsets, list[Located]]:
    """Measure `sample` pairs spread over the list, then a few more near any that look wrong."""
    results: dict[int, Sampled | Located] = {}

    def measure(indices: list[int]) -> list[Sampled]:
        total = len(results) + len(indices)
        measured = map_in_order(partial(_measure, pairs), indices, jobs)
        for at, outcome in zip(indices, measured, strict=True):
            results[at] = outcome
            progress(len(results), total)
        return [result for at in indices if isinstance(result := results[at], Sampled)]

    first = measure(spread_sample(pairs, sample, seed))
    extra = measure(sorted(_near_suspects(pairs, first, len(pairs) // sample) - results.keys()))
    findings, window = conclude(first, extra) if first else ([], None)
    located = [("", finding) for finding in findings + sample_findings(pairs, results, seed)]
    located += [result for result in results.values() if not isinstance(result, Sampled)]
    worst = tuple(
        WorstPair(p.name, p.kind, p.offset and p.offset.share, p.offset and p.offset.px)
        for p in sorted(first + extra, key=_suspicion, reverse=True)[:_WORST_PAIRS]
        if p.kind != "unclear"
    )
    summary, measured = pool_offsets(first), sum(pair.offset is not None for pair in first + extra)
    offsets = Offsets(
        len(pairs), len(results), measured, window, fixed_shift(first, summary), worst
    )
    if summary:
        offsets = replace(
            offsets,
            signed=summary.is_signed,
            offset_share=summary.best.mean,
            offset_px=summary.best.mean * summary.blur_px,
            margin_share=summary.best.margin(PASS_RISK),
            spread_share=summary.best.spread,
            blur_px=summary.blur_px,
        )
    return offsets, located


def _near_suspects(pairs: Sequence[Entry], sampled: list[Sampled], gap: int) -> set[int]:
    """A faulty sequence may have only one pair in the sample, and one pair proves nothing."""
    reach, count = max(gap, _PAIRS_AROUND_A_SUSPECT), _PAIRS_AROUND_A_SUSPECT
    suspects = {p.sequence: p for p in sorted(sampled, key=_suspicion) if _suspicion(p) > 0}
    near: set[int] = set()
    for pair in sorted(suspects.values(), key=_suspicion)[-_SUSPECTS:]:
        around = range(max(pair.index - reach, 0), min(pair.index + reach + 1, len(pairs)))
        same = [at for at in around if sequence_of(pairs[at]) == pair.sequence]
        near.update(same[len(same) * part // count] for part in range(count))
    return near


def _suspicion(pair: Sampled) -> float:
    """Above zero for a pair that looks wrong."""
    if pair.offset is None:
        return -1 if pair.kind == "unclear" else 1
    return pair.offset.share - max(SMALLEST_FAULT, 3 * pair.offset.error)


def _measure(pairs: Sequence[Entry], at: int) -> Sampled | Located:
    pair, sequence = pairs[at], sequence_of(pairs[at])
    images = read_alike([pair.files["sharp"], pair.files["blur"]])
    if isinstance(images, tuple):
        return images
    neighbours = []
    for other in (at - 1, at + 1):
        is_near = 0 <= other < len(pairs) and sequence_of(pairs[other]) == sequence
        found = read_alike([pairs[other].files["sharp"]]) if is_near else None
        neighbours.append(found[0] if isinstance(found, list) else None)
    return Sampled(at, pair.name, sequence, *measure_pair(images[1], images[0], *neighbours))
