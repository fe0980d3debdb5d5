"""Wording that every report format shares."""

from __future__ import annotations

from ..checks.totals import Run
from ..model.policy import Policy, shown_settings
from ..model.results import AuditResult, Finding
from ..model.wording import counted, percent

NO_CLIPS = "no clip was found (looked for videos such as .mov, .mp4, .mkv, .avi and .cine)"


def policy_text(policy: Policy) -> str:
    """For example: "window 7, expect-fps 240 (pyproject.toml); trust-encoded (command line)"."""
    by_origin: dict[str, list[str]] = {}
    for name, origin in policy.origins.items():
        value = shown_settings(policy)[name]
        label = name.replace("_", "-")
        if isinstance(value, bool):
            setting = label if value else f"no-{label}"
        elif isinstance(value, tuple):
            setting = f"{label} {','.join(map(str, value)) or 'none'}"
        else:
            setting = f"{label} {value:g}" if isinstance(value, float) else f"{label} {value}"
        by_origin.setdefault(origin, []).append(setting)
    text = "; ".join(f"{', '.join(items)} ({origin})" for origin, items in by_origin.items())
    unchecked = "" if policy.window else "; no window given, so parity was not checked"
    return (text or "defaults") + unchecked


def tally_text(run: Run) -> str:
    verdicts = ", ".join(f"{count:,} {name}" for name, count in run.verdicts.items() if count)
    return f"{counted(len(run.results), 'clip')}: {verdicts}" if run.results else NO_CLIPS


def class_table(run: Run) -> list[list[str]]:
    """A header row, then one row for each measure, with a column for each timing class."""
    totals = run.classes.values()
    rows = [
        ["Timing class", *run.classes],
        ["Clips", *(f"{t.clips:,}" for t in totals)],
        ["Minutes", *(f"{t.minutes:,.1f}" for t in totals)],
        ["Frames", *(f"{t.frames:,}" for t in totals)],
        ["Effective fps", *(_span(t.effective_fps, ".1f") for t in totals)],
        ["Held intervals", *(percent(t.held_fraction) for t in totals)],
        ["Residual, ticks", *(_span(t.residual_ticks, ".2f") for t in totals)],
    ]
    sizes = run.policy.window
    return rows + [[f"Usable, N={n}", *(yield_text(*t.windows[n]) for t in totals)] for n in sizes]


def yield_text(usable: int, count: int) -> str:
    return f"{usable:,} ({percent(usable / count)})" if count else "0"


def rate_text(result: AuditResult) -> str:
    if not result.effective_fps or not result.nominal_fps:
        return "no frame rate"
    style = ".1f" if result.nominal_fps >= 1 else ".2g"  # a wrong --time-unit must show
    effective, nominal = format(result.effective_fps, style), format(result.nominal_fps, style)
    return f"{nominal} fps" if effective == nominal else f"{effective} of {nominal} fps"


def problem_text(finding: Finding) -> str:
    advice = finding.advice
    return f"{finding.message}. {advice}" if advice else finding.message


def figure(value: float | None, decimals: int = 4) -> str:
    return "-" if value is None else f"{value:z.{decimals}f}"


def _span(bounds: tuple[float, float] | None, style: str) -> str:
    return "–".join(dict.fromkeys(format(bound, style) for bound in bounds)) if bounds else "-"
