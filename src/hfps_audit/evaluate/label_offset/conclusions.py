"""Judges a sample of pairs as a whole, by sequence and by stretch, and words the findings."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence

from ...dataset.published import some_of
from ...model.results import Finding
from .causes import (
    FAIL_RISK,
    FEWEST_PAIRS,
    PASS_RISK,
    SMALLEST_FAULT,
    Fault,
    Sampled,
    find_fault,
    fixed_shift,
    pool_offsets,
    shift_clause,
)
from .measure import SHORTEST_BLUR_PX

_PASS_LIMIT = 0.04  # a pass rules out every even window up to N = 12
_STRETCH_PAIRS = 8
_STRETCH_TOLERANCE = 0.025  # a short stretch has one kind of motion, and that motion's bias
_FEWEST_MEASURED_SHARE = 0.2
_OUTLIERS_UNVERIFIED, _OUTLIERS_FAIL = 0.02, 0.2

_Part = tuple[str, Sequence[Sampled], Fault]  # where, which pairs, and what is wrong there


def conclude(
    sample: Sequence[Sampled], extra: Sequence[Sampled]
) -> tuple[list[Finding], int | None]:
    """The findings, and the size of an even window if that is a fault.

    `extra` pairs were chosen for lying near suspect ones, so they speak only for their own part.
    """
    sequences = defaultdict(list)
    for pair in sorted([*sample, *extra], key=lambda pair: pair.index):
        sequences[pair.sequence or "the top folder"].append(pair)
    # The risk is shared out, so that a larger dataset is no likelier to fail by chance.
    risk = FAIL_RISK * min(_STRETCH_PAIRS / (len(sample) + len(extra)), 1)
    parts = [
        part
        for name, pairs in sequences.items()
        for part in _widest(name, pairs, FAIL_RISK / len(sequences), _faulty_stretches(pairs, risk))
    ]
    if parts := _widest("", sample, FAIL_RISK, parts):
        return _part_findings(parts), next((f.window for *_, f in parts if f.window), None)
    outliers = [pair.name for pair in sample if pair.is_outlier]
    message = (
        f"In {len(outliers):,} of {len(sample):,} pairs the label is far from the middle of the "
        f"blur, or not in it: {some_of(outliers)}."
    )
    if len(outliers) >= max(3, _OUTLIERS_FAIL * len(sample)):
        return [Finding("stray-pairs", "fail", message)], None
    findings = _reasons_not_to_pass(sample, sequences)
    if len(outliers) >= _OUTLIERS_UNVERIFIED * len(sample) or (
        outliers and any(p.is_outlier for p in extra)
    ):
        return [*findings, Finding("stray-pairs", "unverified", message)], None
    return findings or _notes(sample) + [Finding("stray-pairs", "note", message)] * bool(
        outliers
    ), None


def _widest(name: str, pairs: Sequence[Sampled], risk: float, parts: list[_Part]) -> list[_Part]:
    """The fault of all `pairs`, unless their faulty `parts` say more."""
    fault, faulty = find_fault(pairs, risk), {pair.index for _, own, _ in parts for pair in own}
    rest = [pair for pair in pairs if pair.index not in faulty]
    is_rest_centred = not find_fault(rest) and not _reasons_not_to_pass(rest, {})
    has_several = not name and len({each.id for *_, each in parts}) > 1
    return (
        [(name, pairs, fault)]
        if fault and not (parts and (is_rest_centred or has_several))
        else parts
    )


def _faulty_stretches(pairs: list[Sampled], risk: float) -> list[_Part]:
    spans: list[tuple[int, int, Fault]] = []
    for start in range(len(pairs) - _STRETCH_PAIRS + 1):
        end = start + _STRETCH_PAIRS
        fault = find_fault(pairs[start:end], risk, _STRETCH_TOLERANCE)
        if fault and spans and start <= spans[-1][1]:
            first, _, earlier = spans[-1]
            spans[-1] = first, end, earlier if fault.id == "off-centre-labels" else fault
        elif fault:
            spans.append((start, end, fault))
    return [
        (f"the pairs from about {pairs[start].name} to {pairs[end - 1].name}", pairs[start:end], f)
        for start, end, f in spans
    ]


def _part_findings(parts: list[_Part]) -> list[Finding]:
    by_cause = defaultdict(list)
    for where, _, fault in parts:
        by_cause[fault.id].append((where, fault.clause))
    findings = []
    for finding_id, ((first, clause), *others) in by_cause.items():
        message = _sentence(f"in {first}, {clause}" if first else clause)
        if others:
            message += f" Likewise in {some_of([where for where, _ in others])}."
        findings.append(Finding(finding_id, "fail", message))
    return findings


def _reasons_not_to_pass(
    sample: Sequence[Sampled], sequences: dict[str, list[Sampled]]
) -> list[Finding]:
    summary = pool_offsets(sample)
    measured = sum(pair.offset is not None for pair in sample)
    if summary is None or measured < _FEWEST_MEASURED_SHARE * len(sample):
        needed = max(FEWEST_PAIRS, math.ceil(_FEWEST_MEASURED_SHARE * len(sample)))
        message = (
            f"{measured:,} of {len(sample):,} pairs could be measured, and a verdict needs "
            f"{needed:,}. Part of the picture must show a steady blur, from {SHORTEST_BLUR_PX} px "
            "to about a third of its size."
        )
        return [Finding("too-little-motion", "unverified", message)]
    best, unsigned = summary.best, summary.unsigned
    # Without a sign, noise alone gives a mean above zero, but not one with a small spread.
    leans = (summary.is_signed or best.spread < best.mean / 2) and best.at_least(PASS_RISK) > 0
    if best.at_most(PASS_RISK) > _PASS_LIMIT or (leans and abs(best.mean) > SMALLEST_FAULT):
        clause = f"{summary}, which neither shows a fault nor rules one out"
    elif (each := max(unsigned.mean, summary.distance.mean)) > _PASS_LIMIT:
        clause = f"the labels are centred on average, but {each:.1%} of the blur off each"
    elif suspect := [name for name, pairs in sequences.items() if _leans(pairs, len(sequences))]:
        clause = f"the labels in {some_of(suspect)} seem off centre, but too few pairs show it"
    else:
        return []
    return [Finding("offset-uncertain", "unverified", _sentence(clause))]


def _leans(pairs: Sequence[Sampled], sequences: int) -> bool:
    """Whether a sequence looks faulty, short of the evidence to fail it."""
    offsets = [pair.offset for pair in pairs if pair.offset]
    clearly_off = sum(offset.share > max(_PASS_LIMIT, 5 * offset.error) for offset in offsets)
    if clearly_off >= max(2, 0.75 * len(offsets)):
        return True
    return sequences > 1 and find_fault(pairs, PASS_RISK / sequences) is not None


def _notes(sample: Sequence[Sampled]) -> list[Finding]:
    summary = pool_offsets(sample)
    assert summary is not None
    # The largest even N whose offset, about 1 / 2N, lies outside the interval.
    ruled_out = 2 * int(0.25 / max(summary.best.at_most(PASS_RISK), SMALLEST_FAULT))
    clause = f"{summary}, which rules out even windows up to {ruled_out}"
    if shift := fixed_shift(sample, summary):
        clause += f"; {shift_clause(*shift)}"
    findings = [Finding("labels-centred", "note", _sentence(clause))]
    if summary.best.spread > max(SMALLEST_FAULT, 2 * summary.error):
        message = (
            f"From pair to pair the offset varies by {summary.best.spread:.1%} of the blur's "
            "length, as it does where frames were lost or the camera shook."
        )
        findings.append(Finding("offsets-vary", "note", message))
    measured = {pair.sequence for pair in sample if pair.offset}
    if silent := list(dict.fromkeys(p.sequence for p in sample if p.sequence not in measured)):
        where = some_of([name or "the top folder" for name in silent])
        message = f"No sampled pair could be measured in {where}."
        findings.append(Finding("unmeasured-sequences", "note", message))
    return findings


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
