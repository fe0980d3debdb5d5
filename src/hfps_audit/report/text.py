"""The terminal report on a run: one clip in full, or a line for each and a summary."""

from __future__ import annotations

from ..checks.totals import Run
from ..model.results import VERDICTS, AuditResult
from ..model.safe_text import printable
from ..model.wording import percent
from .clip_text import write_clip
from .next_step import write_next_step, write_trust_command
from .phrases import chapter_labels, class_table, policy_text, rate_text, tally_text
from .terminal import STYLES, Page, text_width

_NARROWEST_PATHS, _WIDEST_PATHS = 32, 160


def write_run(page: Page, run: Run, quiet: bool = False) -> None:
    """With `quiet`, clips that pass are left out, and a run that passes prints nothing."""
    if quiet and run.verdict == "pass":
        return
    if len(run.results) == 1:
        write_clip(page, run.results[0], run.policy)
        if run.verdict != "pass":
            page.line()
        write_next_step(page, run)
        page.wrapped(policy_text(run.policy, says_parity=False), ("  Policy: ", "dim"), style="dim")
        return

    # The worst come last, next to the summary, where the eye lands.
    shown = [result for result in run.results if not quiet or result.verdict != "pass"]
    shown.sort(key=lambda result: VERDICTS.index(result.verdict))
    label_width = max((len(result.verdict) for result in shown), default=0) + 2
    chapters = chapter_labels(run.results)
    reasons = [", ".join(filter(None, (_reason(r), chapters.get(r.path or "")))) for r in shown]
    longest = (len(why) for result, why in zip(shown, reasons, strict=True) if result.timing)
    room = max(_NARROWEST_PATHS, page.columns - label_width - max(longest, default=0) - 2)
    widths = (text_width(printable(result.path or "")) for result in shown)
    path_width = max(w for w in (0, *widths) if w <= (room if page.is_terminal else _WIDEST_PATHS))
    for result, reason in zip(shown, reasons, strict=True):
        _write_line(page, result, reason, label_width, path_width)
    if run.classes and not quiet:
        page.line()
        page.table(class_table(run.classes, run.policy.window), labelled=True)
    steps = dict.fromkeys(f.advice for result in shown for f in result.problems)
    if steps:
        page.line()
    for advice in filter(None, steps):
        page.wrapped(advice, "  · ")
    write_trust_command(page, run)
    if shown:
        page.line()
    page.wrapped(policy_text(run.policy), ("Policy: ", "dim"), style="dim")
    page.wrapped(tally_text(run), (f"{run.verdict.upper()}  ", f"bold {STYLES[run.verdict]}"))


def _write_line(
    page: Page, result: AuditResult, reason: str, label_width: int, path_width: int
) -> None:
    label = (result.verdict.upper().ljust(label_width), f"bold {STYLES[result.verdict]}")
    path = printable(result.path or "")
    column = label_width + path_width + 2
    if result.verdict == "error" and column + len(reason) > page.width:
        page.line(label, path)
        page.wrapped(reason, " " * (label_width + 2))
    elif text_width(path) > path_width:
        page.line(label, path)
        page.line(" " * column, reason)
    else:
        page.line(label, path, " " * (path_width + 2 - text_width(path)), reason)


def _reason(result: AuditResult) -> str:
    if result.timing is None:
        return result.findings[0].message
    held = f"{percent(result.timing.held_fraction)} held"
    reasons = dict.fromkeys(held if f.id == "held-intervals" else f.id for f in result.problems)
    parts = list(reasons) or [rate_text(result)]
    if (
        result.supplies_frames
        and (result.timing.timing_class != "uniform" or not result.trusted)
        and result.windows
    ):
        parts.append(f"{percent(min(w.usable_share for w in result.windows))} usable")
    return ", ".join(parts)
