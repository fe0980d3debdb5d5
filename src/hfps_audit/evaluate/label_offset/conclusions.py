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
    PASS_LIMIT,
    PASS_RISK,
    SMALLEST_FAULT,
    Fault,
    Sampled,
    describe,
    find_doubt,
    find_fault,
    pool_offsets,
)
from .streaks import SHORTEST_BLUR_PX

_STRETCH_PAIRS = 8
_STRETCH_TOLERANCE = 0.025  # a short stretch has one kind of motion, and that motion's bias
_FEWEST_MEASURED_SHARE = 0.2
_WILD_DOUBT_SHARE, _WILD_FAIL_SHARE = 0.02, 0.2

_Part = tuple[str, Sequence[Sampled], Fault]  # where, which pairs, and what is wrong there


def conclude(
    sample: Sequence[Sampled], extra: Sequence[Sampled]
) -> tuple[list[Finding], int | None]:
    """The findings, and the size of an even window if that is a fault.

    `extra` pairs were chosen for lying near suspect ones, so they speak only for their own part.
    """
    sequences = defaultdict(list)
    for pair in sorted([*sample, *extra], key=lambda pair: pair.index):
        sequences[pair.sequence].append(pair)
    whole, parts = find_fault(sample), _faulty_parts(sequences)
    faulty = {pair.index for _, pairs, _ in parts for pair in pairs}
    rest = [pair for pair in sample if pair.index not in faulty]
    if whole and not (parts and (_is_sound(rest) or len({fault.id for *_, fault in parts}) > 1)):
        return [Finding(whole.id, "fail", _sentence(whole.clause))], whole.window
    if parts:
        return _part_findings(parts), next((f.window for *_, f in parts if f.window), None)
    findings = _wild_findings(sample, extra)
    if not any(finding.severity == "fail" for finding in findings):
        findings = _doubts(sample, sequences) + findings
    return findings or _notes(sample), None


def _is_sound(pairs: Sequence[Sampled]) -> bool:
    summary = pool_offsets(pairs)
    return summary is not None and not find_fault(pairs) and not find_doubt(summary)


def _faulty_parts(sequences: dict[str, list[Sampled]]) -> list[_Part]:
    """The risk is shared out, so that a larger dataset is no likelier to fail by chance."""
    parts: list[_Part] = []
    stretches = sum(map(len, sequences.values())) / _STRETCH_PAIRS
    for name, pairs in sequences.items():
        found = _faulty_stretches(pairs, FAIL_RISK / max(stretches, 1))
        faulty = {pair.index for _, stretch, _ in found for pair in stretch}
        fault = find_fault(pairs, FAIL_RISK / len(sequences))
        if fault and not _is_sound([pair for pair in pairs if pair.index not in faulty]):
            found = [(name or "the top folder", pairs, fault)]
        parts += found
    return parts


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
        message = f"In {first}, {clause}."
        if others:
            message += f" Likewise in {some_of([where for where, _ in others])}."
        findings.append(Finding(finding_id, "fail", message))
    return findings


def _wild(pairs: Sequence[Sampled]) -> list[str]:
    return [pair.name for pair in pairs if pair.is_wild]


def _wild_findings(sample: Sequence[Sampled], extra: Sequence[Sampled]) -> list[Finding]:
    wild = _wild(sample)
    if not wild or (len(wild) < _WILD_DOUBT_SHARE * len(sample) and not _wild(extra)):
        return []
    fails = len(wild) >= max(3, _WILD_FAIL_SHARE * len(sample))
    return [Finding("stray-pairs", "fail" if fails else "unverified", _wild_message(sample))]


def _wild_message(sample: Sequence[Sampled]) -> str:
    wild = _wild(sample)
    return (
        f"In {len(wild):,} of {len(sample):,} pairs the label is far from the middle of the blur, "
        f"or not in it: {some_of(wild)}."
    )


def _doubts(sample: Sequence[Sampled], sequences: dict[str, list[Sampled]]) -> list[Finding]:
    summary = pool_offsets(sample)
    measured = sum(pair.offset is not None for pair in sample)
    if summary is None or measured < _FEWEST_MEASURED_SHARE * len(sample):
        needed = max(FEWEST_PAIRS, math.ceil(_FEWEST_MEASURED_SHARE * len(sample)))
        message = (
            f"{measured:,} of {len(sample):,} pairs could be measured, and a verdict needs "
            f"{needed:,}. An eighth of the picture must show a steady blur, from "
            f"{SHORTEST_BLUR_PX} px to about a third of its size."
        )
        return [Finding("too-little-motion", "unverified", message)]
    if doubt := find_doubt(summary):
        return [Finding("offset-uncertain", "unverified", _sentence(doubt))]
    if suspect := [name for name, pairs in sequences.items() if _leans(pairs, len(sequences))]:
        where = some_of([name or "the top folder" for name in suspect])
        message = f"The labels in {where} seem off centre, but too few pairs show it to be sure."
        return [Finding("offset-uncertain", "unverified", message)]
    return []


def _leans(pairs: Sequence[Sampled], sequences: int) -> bool:
    """Whether a sequence looks faulty, short of the evidence to fail it."""
    offsets = [pair.offset for pair in pairs if pair.offset]
    clearly_off = sum(offset.share > max(PASS_LIMIT, 5 * offset.error) for offset in offsets)
    if clearly_off >= max(2, 0.75 * len(offsets)):
        return True
    return sequences > 1 and find_fault(pairs, PASS_RISK / sequences) is not None


def _notes(sample: Sequence[Sampled]) -> list[Finding]:
    summary = pool_offsets(sample)
    assert summary is not None
    # The largest even N whose offset, about 1 / 2N, lies outside the interval.
    ruled_out = 2 * int(0.25 / max(summary.best.at_most(PASS_RISK), SMALLEST_FAULT))
    clause = f"{describe(summary, summary.best)}, which rules out even windows up to {ruled_out}"
    findings = [Finding("labels-centred", "note", _sentence(clause))]
    if summary.best.spread > max(SMALLEST_FAULT, 2 * summary.error):
        message = (
            f"From pair to pair the offset varies by {summary.best.spread:.1%} of the blur's "
            "length, as it does where frames were lost or the camera shook."
        )
        findings.append(Finding("offsets-vary", "note", message))
    if _wild(sample):
        findings.append(Finding("stray-pairs", "note", _wild_message(sample)))
    measured = {pair.sequence for pair in sample if pair.offset}
    if silent := list(dict.fromkeys(p.sequence for p in sample if p.sequence not in measured)):
        where = some_of([name or "the top folder" for name in silent])
        message = f"No sampled pair could be measured in {where}."
        findings.append(Finding("unmeasured-sequences", "note", message))
    return findings


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
