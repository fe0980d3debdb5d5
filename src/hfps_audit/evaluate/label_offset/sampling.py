"""Checks from the pixels that a dataset's labels lie in the middle of their blur."""

from __future__ import annotations

import math
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from ...dataset.published import Entry, some_of
from ...model.errors import UnreadableError
from ...model.results import Finding
from ...parallel import map_in_order
from ...video.image_files import read_image
from .causes import PASS_RISK, SMALLEST_FAULT, Sampled, fixed_shift, pool_offsets
from .conclusions import conclude
from .measure import PairOutcome, measure_pair

_SUSPECTS, _PAIRS_AROUND_A_SUSPECT = 4, 12
_WORST_PAIRS = 5


@dataclass(frozen=True)
class WorstPair:
    name: str
    kind: PairOutcome
    offset_share: float | None  # without a sign
    offset_px: float | None


@dataclass(frozen=True)
class Offsets:
    """Shares are of the blur's length. The figures are None if too few pairs could be measured."""

    findings: tuple[Finding, ...]
    found: int
    sampled: int
    measured: int
    signed: bool = False  # if so, a positive offset means a late label
    offset_share: float | None = None
    offset_px: float | None = None
    margin_share: float | None = None  # half the 95% interval of `offset_share`
    spread_share: float | None = None  # the standard deviation of one pair's offset
    blur_px: float | None = None
    even_window: int | None = None
    shift_px: tuple[float, float] | None = None  # of every label alike: to the right, and down
    worst_pairs: tuple[WorstPair, ...] = ()


@dataclass(frozen=True)
class _Unusable:
    finding_id: str
    what: str


def check_offsets(
    pairs: Sequence[Entry],
    sample: int,
    seed: int,
    jobs: int,
    progress: Callable[[int, int], object],
) -> Offsets:
    """Measure `sample` pairs spread over the list, then a few more near any that look wrong.

    The total given to `progress` grows once if there are such pairs.
    """
    if not pairs:
        return Offsets((Finding("no-pairs", "error", "There are no pairs to check."),), 0, 0, 0)
    results: dict[int, Sampled | _Unusable] = {}

    def measure(indices: list[int]) -> list[Sampled]:
        total = len(results) + len(indices)
        progress(len(results), total)
        measured = map_in_order(partial(_measure, pairs), indices, jobs)
        for at, result in zip(indices, measured, strict=True):
            results[at] = result
            progress(len(results), total)
        return [result for at in indices if isinstance(result := results[at], Sampled)]

    first = measure(spread_sample(pairs, sample, seed))
    nearby = sorted(_near_suspects(pairs, first, len(pairs) // sample) - results.keys())
    extra = measure(nearby) if nearby else []
    findings, window = conclude(first, extra) if first else ([], None)
    findings = [*_unusable_findings(results), *findings, *sample_findings(pairs, results, seed)]
    usable, summary = first + extra, pool_offsets(first)
    offsets = Offsets(
        tuple(findings),
        len(pairs),
        len(results),
        sum(pair.offset is not None for pair in usable),
        even_window=window,
        shift_px=fixed_shift(first, summary),
        worst_pairs=_worst(usable),
    )
    if not summary:
        return offsets
    return replace(
        offsets,
        signed=summary.is_signed,
        offset_share=summary.best.mean,
        offset_px=summary.best.mean * summary.blur_px,
        margin_share=summary.best.margin(PASS_RISK),
        spread_share=summary.best.spread,
        blur_px=summary.blur_px,
    )


def spread_sample(pairs: Sequence[Entry], sample: int, seed: int) -> list[int]:
    """One pair from each of `sample` equal stretches. Sequences that this misses then take up to
    half of the places from those that have several.
    """
    if len(pairs) <= sample:
        return list(range(len(pairs)))
    chance = random.Random(seed)
    bounds = [len(pairs) * part // sample for part in range(sample + 1)]
    chosen = [chance.randrange(start, end) for start, end in pairwise(bounds)]
    reached = {pairs[at].sequence: at for at in chosen}
    spare = sorted(set(chosen) - set(reached.values()))
    missed = defaultdict(list)
    for at, pair in enumerate(pairs):
        if pair.sequence not in reached:
            missed[pair.sequence].append(at)
    count = min(len(missed), len(spare), sample // 2)
    added = [chance.choice(indices) for indices in chance.sample(list(missed.values()), count)]
    return sorted(set(chosen).difference(chance.sample(spare, count)).union(added))


def _near_suspects(pairs: Sequence[Entry], sampled: list[Sampled], gap: int) -> set[int]:
    """A faulty sequence may have only one pair in the sample, and one pair proves nothing."""
    reach = max(gap, _PAIRS_AROUND_A_SUSPECT)
    near: set[int] = set()
    suspects: list[Sampled] = []
    for pair in sorted(sampled, key=_suspicion, reverse=True):
        if len(suspects) == _SUSPECTS or _suspicion(pair) <= 0:
            break
        if any(o.sequence == pair.sequence and abs(o.index - pair.index) < reach for o in suspects):
            continue
        suspects.append(pair)
        around = range(max(pair.index - reach, 0), min(pair.index + reach + 1, len(pairs)))
        same = [at for at in around if pairs[at].sequence == pair.sequence]
        count = _PAIRS_AROUND_A_SUSPECT
        near.update(same[len(same) * part // count] for part in range(count))
    return near


def _suspicion(pair: Sampled) -> float:
    """Above zero for a pair that looks wrong."""
    if pair.offset is None:
        return float(pair.kind != "unclear")
    return pair.offset.share - max(SMALLEST_FAULT, 3 * pair.offset.error)


def _measure(pairs: Sequence[Entry], at: int) -> Sampled | _Unusable:
    pair = pairs[at]
    neighbours = (
        pairs[n].files["sharp"]
        if 0 <= n < len(pairs) and pairs[n].sequence == pair.sequence
        else None
        for n in (at - 1, at + 1)
    )
    images = {}
    for role, path in enumerate((pair.files["blur"], pair.files["sharp"], *neighbours)):
        try:
            if path is not None:
                images[role] = read_image(path)
        except UnreadableError as error:
            return _Unusable("unreadable-image", f"{path} ({error})")
    blur, sharp = images[0], images[1]
    if blur.shape[:2] != sharp.shape[:2]:
        sizes = (f"{image.shape[1]}×{image.shape[0]}" for image in (blur, sharp))
        return _Unusable("size-mismatch", f"{pair.name} ({' against '.join(sizes)})")
    found = measure_pair(blur, sharp, images.get(2), images.get(3))
    return Sampled(at, pair.name, pair.sequence, found.kind, found.offset, found.shift)


def _unusable_findings(results: dict[int, Sampled | _Unusable]) -> list[Finding]:
    named: dict[str, dict[str, None]] = defaultdict(dict)  # a neighbour's label is read thrice
    for result in results.values():
        if isinstance(result, _Unusable):
            named[result.finding_id][result.what] = None
    findings = []
    if files := list(named["unreadable-image"]):
        findings.append(Finding("unreadable-image", "error", f"Cannot read {some_of(files)}."))
    if files := list(named["size-mismatch"]):
        message = f"The blurred image and its label differ in size: {some_of(files)}."
        findings.append(Finding("size-mismatch", "fail", message))
    return findings


def sample_findings(pairs: Sequence[Entry], sampled: Collection[int], seed: int) -> list[Finding]:
    if len(sampled) == len(pairs):
        return []
    message = f"{len(sampled):,} of {len(pairs):,} were sampled, with seed {seed}"
    reached, sequences = {pairs[at].sequence for at in sampled}, {pair.sequence for pair in pairs}
    if len(sequences) > 1:
        message += f", from {len(reached):,} of {len(sequences):,} sequences"
    return [Finding("sampled", "note", f"{message}.")]


def _worst(sampled: list[Sampled]) -> tuple[WorstPair, ...]:
    telling = [pair for pair in sampled if pair.kind != "unclear"]
    telling.sort(key=lambda pair: -pair.offset.share if pair.offset else -math.inf)
    return tuple(
        WorstPair(pair.name, pair.kind, offset.share, offset.share * offset.blur_px)
        if (offset := pair.offset)
        else WorstPair(pair.name, pair.kind, None, None)
        for pair in telling[:_WORST_PAIRS]
    )
