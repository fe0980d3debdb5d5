"""The terminal report on a run: one clip in full, or a line for each and a summary."""

from __future__ import annotations

from ..audit.summary import Survey
from ..model.findings import advice_for
from ..model.results import VERDICTS, AuditResult
from ..model.safe_text import printable
from ..model.wording import percent
from .clip_text import write_clip
from .phrases import class_table, policy_text, rate_text, tally_text
from .terminal import STYLES, Page

_WIDEST_ALIGNED_PATH = 32


def write_run(page: Page, run: Survey, quiet: bool = False) -> None:
    """With `quiet`, clips that pass are left out, and a run that passes prints nothing."""
    if quiet and run.verdict == "pass":
        return
    if len(run.results) == 1 and not run.other_videos:
        write_clip(page, run.results[0], run.policy)
        page.line()
        page.wrapped(policy_text(run.policy), ("  Policy: ", "dim"), style="dim")
        return

    # The worst come last, next to the summary, where the eye lands.
    shown = [result for result in run.results if not quiet or result.verdict != "pass"]
    shown.sort(key=lambda result: VERDICTS.index(result.verdict))
    label_width = max((len(result.verdict) for result in shown), default=0) + 2
    path_width = min(max((len(r.path or "") for r in shown), default=0), _WIDEST_ALIGNED_PATH)
    for result in shown:
        _write_line(page, result, label_width, path_width)
    if run.classes and not quiet:
        page.line()
        page.table(class_table(run), labelled=True)
    steps = dict.fromkeys(advice_for(f.id) for result in shown for f in result.problems)
    if steps:
        page.line()
    for advice in filter(None, steps):
        page.wrapped(advice, "  · ")
    if shown:
        page.line()
    page.wrapped(policy_text(run.policy), ("Policy: ", "dim"), style="dim")
    page.wrapped(tally_text(run), (f"{run.verdict.upper()}  ", f"bold {STYLES[run.verdict]}"))


def _write_line(page: Page, result: AuditResult, label_width: int, path_width: int) -> None:
    label = (result.verdict.upper().ljust(label_width), f"bold {STYLES[result.verdict]}")
    path, reason = printable(result.path or ""), _reason(result)
    padded = f"{path:<{path_width}}  "
    if result.verdict != "error" or label_width + len(padded + reason) <= page.width:
        page.line(label, padded, reason)
    else:
        page.line(label, path)
        page.wrapped(reason, " " * (label_width + 2))


def _reason(result: AuditResult) -> str:
    if result.timing is None:
        return result.findings[0].message
    held = f"{percent(result.timing.held_fraction)} held"
    reasons = dict.fromkeys(held if f.id == "held-intervals" else f.id for f in result.problems)
    parts = list(reasons) or [rate_text(result)]
    if result.trusted and result.timing.timing_class != "uniform" and result.windows:
        parts.append(f"{percent(min(w.usable_share for w in result.windows))} usable")
    return ", ".join(parts)
