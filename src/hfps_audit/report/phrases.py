"""Wording that every report format shares."""

import os
from collections.abc import Sequence
from typing import Any

from ..checks.totals import Run
from ..model.chapters import gopro_chapter, gopro_recording
from ..model.policy import Policy, shown_settings
from ..model.results import AuditResult, Finding
from ..model.wording import counted, percent

NO_CLIPS = "no clip was found (looked for videos such as .mov, .mp4, .mkv, .avi and .cine)"
VOUCHABLE = {  # the findings that --trust with --decode can answer
    *("re-encoded", "no-camera-trace", "rewritten"),
    *("clocks-disagree", "motion-unknown", "original-unproven"),
}
_VISIBLE_STEP, _ALTERNATING_SHARE = 0.02, 0.05  # of a slot; of the intervals


def policy_text(policy: Policy, says_parity: bool = True) -> str:
    """For example: "window 7, expect-fps 240 (pyproject.toml); trust-encoded (command line)"."""
    by_origin: dict[str, list[str]] = {}
    for name, origin in policy.origins.items():
        label, value = name.replace("_", "-"), shown_settings(policy)[name]
        value = (",".join(map(str, value)) or "none") if isinstance(value, tuple) else value
        if isinstance(value, bool):
            setting = label if value else f"no-{label}"
        else:
            setting = f"{label} {value:g}" if isinstance(value, float) else f"{label} {value}"
        by_origin.setdefault(origin, []).append(setting)
    text = "; ".join(f"{', '.join(items)} ({origin})" for origin, items in by_origin.items())
    is_unchecked = says_parity and not policy.window
    return (text or "defaults") + "; no window given, so parity was not checked" * is_unchecked


def tally_text(run: Run) -> str:
    verdicts = ", ".join(f"{count:,} {name}" for name, count in run.verdicts.items() if count)
    return f"{counted(len(run.results), 'clip')}: {verdicts}" if run.results else NO_CLIPS


def class_table(classes: dict[str, Any], sizes: Sequence[int] = ()) -> list[list[str]]:
    """A header row, then one row for each measure, with a column for each class."""
    totals = classes.values()
    rows = [
        ["Timing class", *classes],
        ["Clips", *(f"{t['clips']:,}" for t in totals)],
        ["Minutes", *(f"{t['minutes']:,.1f}" for t in totals)],
        ["Frames", *(f"{t['frames']:,}" for t in totals)],
        ["Effective fps", *(_span(t["effective_fps"], ".1f") for t in totals)],
        ["Held", *(percent(t["held_fraction"]) for t in totals)],
        ["Residual, ticks", *(_span(t["residual_ticks"], ".2f") for t in totals)],
    ]
    for n, *same in zip(sizes, *(t["windows"] for t in totals), strict=False):
        rows.append([f"Usable, N={n}", *(yield_text(w["usable"], w["count"]) for w in same)])
    return rows


def yield_text(usable: int, count: int) -> str:
    return f"{usable:,} ({percent(usable / count)})" if count else "0"


def rate_text(result: AuditResult) -> str:
    if not result.effective_fps or not result.nominal_fps:
        return "no frame rate"
    style = ".1f" if result.nominal_fps >= 1 else ".2g"  # a wrong --time-unit must show
    effective, nominal = format(result.effective_fps, style), format(result.nominal_fps, style)
    return f"{nominal} fps" if effective == nominal else f"{effective} of {nominal} fps"


def clock_step_text(result: AuditResult) -> str | None:
    """Why other tools show two rates: a slot that falls between two steps of a coarse clock."""
    if not (timing := result.timing) or not (timescale := result.timescale):
        return None
    step, slot, counts = timing.clock_step_ticks, timing.nominal_interval_ticks, timing.durations
    short = int(slot // step) * step
    fewer = min(dict(counts).get(ticks, 0) for ticks in (short, short + step))
    if not short or step < _VISIBLE_STEP * slot or fewer <= _ALTERNATING_SHARE * timing.intervals:
        return None
    rates = f"{timescale / short:.4g} and {timescale / (short + step):.4g} fps"
    return f"the clock's step of {1000 * step / timescale:.3g} ms makes {rates} alternate"


def chapter_labels(results: Sequence[AuditResult]) -> dict[str, str]:
    """By path, for the GoPro recordings that are seen to have a second chapter."""
    paths = [result.path or "" for result in results]
    split = {(os.path.dirname(p), gopro_recording(p)) for p in paths if gopro_chapter(p) > 1}
    return {
        path: f"chapter {gopro_chapter(path)} of {gopro_recording(path)}"
        for path in paths
        if (os.path.dirname(path), gopro_recording(path)) in split
    }


def problem_text(finding: Finding) -> str:
    advice = finding.advice
    if advice and finding.id in VOUCHABLE and "--trust" not in advice:
        advice += " Or vouch for it with --trust GLOB and --decode."
    return f"{finding.message}. {advice}" if advice else finding.message


def figure(value: float | None, decimals: int = 4) -> str:
    return "-" if value is None else f"{value:z.{decimals}f}"


def _span(bounds: tuple[float, float] | None, style: str) -> str:
    return "–".join(dict.fromkeys(format(bound, style) for bound in bounds)) if bounds else "-"
