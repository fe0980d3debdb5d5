"""Which takes of a shoot are uneven, and which settings part them from the even ones."""

import os
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from ..model.chapters import gopro_recording
from ..model.results import AuditResult
from .explanation import Explanation

ATTRIBUTES = ("model", "codec", "size", "rate", "day")
_SAME_RATE = 1.02  # 239.76, 239.9 and 240 fps are one setting

Side = Literal["even", "uneven"]


class Take(NamedTuple):
    result: AuditResult
    settings: dict[str, Any]  # by attribute; None where the file does not say
    side: Side | None  # None where its times cannot show whether frames were lost


class Comparison(NamedTuple):
    takes: list[Take]
    groups: list[dict[str, Any]]  # each set of settings, with the paths on either side
    separated_by: list[str]

    def results(self, side: Side) -> list[AuditResult]:
        return [take.result for take in self.takes if take.side == side]

    def uneven_among(self, explained: Sequence[Explanation]) -> list[Explanation]:
        paths = {result.path for result in self.results("uneven")}
        return [item for item in explained if item.result.path in paths]

    def recordings(self, side: Side) -> int:
        """The chapters of a GoPro recording count as one."""
        paths = (result.path or "" for result in self.results(side))
        return len({(os.path.dirname(path), gopro_recording(path) or path) for path in paths})


def compare_takes(results: Sequence[AuditResult]) -> Comparison:
    days = sorted({r.source.recorded_day for r in results if r.source and r.source.recorded_day})
    rates = _rate_settings([result.capture_fps or result.nominal_fps or 0 for result in results])
    takes = []
    groups: dict[tuple[Any, ...], dict[str, Any]] = {}
    for result, rate in zip(results, rates, strict=True):
        values: tuple[Any, ...] = (None,) * len(ATTRIBUTES)
        if source := result.source:
            day = days.index(source.recorded_day) + 1 if source.recorded_day else None
            values = (source.model or source.make, source.codec, result.size, rate, day)
        take = Take(result, dict(zip(ATTRIBUTES, values, strict=True)), _side(result))
        takes.append(take)
        if take.side:
            group = groups.setdefault(values, {**take.settings, "even": [], "uneven": []})
            group[take.side].append(result.path)

    def separates(name: str) -> bool:
        even, uneven = ({g[name] for g in groups.values() if g[s]} for s in ("even", "uneven"))
        return bool(even and uneven) and not even & uneven and None not in even | uneven

    return Comparison(takes, [*groups.values()], [*filter(separates, ATTRIBUTES)])


def _rate_settings(rates: list[float]) -> list[float | None]:
    """For each rate, the round figure that it shares with the rates just above or below it."""
    settings: dict[float, float] = {}
    highest = float("inf")
    for rate in sorted(filter(None, rates), reverse=True):
        highest = rate if _SAME_RATE * rate < highest else highest
        settings[rate] = round(highest) if highest >= 10 else float(f"{highest:.2g}")
    return [settings.get(rate) for rate in rates]


def _side(result: AuditResult) -> Side | None:
    timing = result.timing
    if not timing or any(finding.id == "rough-stamps" for finding in result.findings):
        return None
    # Cuts, and the holes that a trim leaves at its ends, come from editing and not from the camera.
    faults = timing.held_intervals + timing.short_intervals + timing.odd_intervals
    is_edited = timing.clean_range or (timing.cuts and not faults)
    if timing.timing_class != "uniform" and not is_edited:
        return "uneven"
    return "even" if result.trusted else None  # software writes an even table whatever was lost
