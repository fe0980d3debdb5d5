"""Judges a sample of pairs by sequence, by stretch and as a whole, and words the findings."""

from collections import defaultdict
from collections.abc import Sequence

from ...dataset.published import some_of
from ...model.results import Finding, Severity
from .causes import (
    FAIL_RISK,
    FEWEST_PAIRS,
    PASS_RISK,
    SMALLEST_FAULT,
    Fault,
    Sampled,
    find_fault,
    pool_offsets,
)

_PASS_LIMIT = 0.04  # a pass rules out every even window up to N = 12
_STRETCH_PAIRS = 8
_STRETCH_TOLERANCE = 0.025  # a short stretch has one kind of motion, and that motion's bias
_FEWEST_MEASURED_SHARE = 0.2
_OUTLIERS_UNVERIFIED, _OUTLIERS_FAIL = 0.02, 0.2


def conclude(sample: list[Sampled], extra: list[Sampled]) -> tuple[list[Finding], int | None]:
    """The findings, and the size of an even window if that is a fault.

    `extra` pairs were chosen for lying near suspect ones, so they speak only for their own part.
    """
    sequences = defaultdict(list)
    for pair in sorted(sample + extra, key=lambda pair: pair.index):
        sequences[pair.sequence].append(pair)
    # The risk is shared out, so that a larger dataset is no likelier to fail by chance.
    stretch_risk = FAIL_RISK * min(_STRETCH_PAIRS / len(sample + extra), 1)
    faults: dict[str, Fault] = {}
    for name, pairs in sequences.items():
        if fault := find_fault(pairs, FAIL_RISK / len(sequences)):
            faults[name] = fault
        else:
            faults |= _faulty_stretch(pairs, stretch_risk)
    if rest := find_fault([pair for pair in sample if pair.sequence not in faults]):
        faults["the other pairs" if faults else ""] = rest
    findings = []
    for cause in dict.fromkeys(fault.id for fault in faults.values()):
        first, *others = (where for where, fault in faults.items() if fault.id == cause)
        message = (f"In {first}, the " if first else "The ") + faults[first].clause
        message += f". Likewise in {some_of(others)}." if others else "."
        findings.append(Finding(cause, "fail", message))
    if not faults:
        findings = _without_fault(sample, sequences) + _outliers(sample, extra)
    return findings, next((fault.window for fault in faults.values() if fault.window), None)


def _faulty_stretch(pairs: list[Sampled], risk: float) -> dict[str, Fault]:
    """Of the runs of pairs that show a fault, the middle one, which is the least mixed."""
    runs = (pairs[at : at + _STRETCH_PAIRS] for at in range(len(pairs) - _STRETCH_PAIRS + 1))
    found = [(run, fault) for run in runs if (fault := find_fault(run, risk, _STRETCH_TOLERANCE))]
    if not found:
        return {}
    where = f"the pairs from about {found[0][0][0].name} to {found[-1][0][-1].name}"
    return {where: found[len(found) // 2][1]}


def _outliers(sample: list[Sampled], extra: list[Sampled]) -> list[Finding]:
    names = [pair.name for pair in sample if pair.is_outlier]
    severity: Severity = "note"
    if len(names) >= max(3, _OUTLIERS_FAIL * len(sample)):
        severity = "fail"
    elif len(names) >= _OUTLIERS_UNVERIFIED * len(sample) or any(p.is_outlier for p in extra):
        severity = "unverified"
    message = (
        f"In {len(names):,} of {len(sample):,} pairs the label is far from the middle of the "
        f"blur, or not in it: {some_of(names)}."
    )
    return [Finding("stray-pairs", severity, message)] if names else []


def _without_fault(sample: list[Sampled], sequences: dict[str, list[Sampled]]) -> list[Finding]:
    summary = pool_offsets(sample)
    if summary is None or summary.count < _FEWEST_MEASURED_SHARE * len(sample):
        message = (
            f"{sum(pair.offset is not None for pair in sample):,} of {len(sample):,} pairs could "
            f"be measured, and a verdict needs {FEWEST_PAIRS} and a fifth of them. Part of the "
            "picture must show a steady blur, from 1.5 px to about a third of its size."
        )
        return [Finding("too-little-motion", "unverified", message)]
    best, bound = summary.best, summary.best.at_most(PASS_RISK)
    # Without a sign, noise alone gives a mean above zero, but not one with a small spread.
    leans = (summary.is_signed or best.spread < best.mean / 2) and best.at_least(PASS_RISK) > 0
    message = ""
    if bound > _PASS_LIMIT or (leans and abs(best.mean) > SMALLEST_FAULT):
        message = f"The {summary}, which neither shows a fault nor rules one out."
    elif (each := max(summary.unsigned.mean, summary.distance.mean)) > _PASS_LIMIT:
        message = f"The labels are centred on average, but {each:.1%} of the blur off each."
    elif suspect := [name for name, pairs in sequences.items() if _leans(pairs, len(sequences))]:
        message = f"The labels in {some_of(suspect)} seem off centre, but too few pairs show it."
    if message:
        return [Finding("offset-uncertain", "unverified", message)]
    # The largest even N whose offset, about 1 / 2N, lies outside the interval.
    ruled_out = 2 * int(0.25 / max(bound, SMALLEST_FAULT))
    notes = {"labels-centred": f"The {summary}, which rules out even windows up to {ruled_out}."}
    if best.spread > max(SMALLEST_FAULT, 2 * summary.error):
        notes["offsets-vary"] = (
            f"From pair to pair the offset varies by {best.spread:.1%} of the blur's length, as it "
            "does where frames were lost or the camera shook."
        )
    if silent := [name for name, pairs in sequences.items() if not any(p.offset for p in pairs)]:
        notes["unmeasured-sequences"] = f"No sampled pair could be measured in {some_of(silent)}."
    return [Finding(name, "note", message) for name, message in notes.items()]


def _leans(pairs: Sequence[Sampled], sequences: int) -> bool:
    """Whether a sequence looks faulty, short of the evidence to fail it."""
    off = [p.offset.share > max(_PASS_LIMIT, 5 * p.offset.error) for p in pairs if p.offset]
    is_clear = sum(off) >= max(2, 0.75 * len(off))
    return is_clear or (sequences > 1 and find_fault(pairs, PASS_RISK / sequences) is not None)
