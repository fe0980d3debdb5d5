"""The terminal report on a run: one clip in full, or a line for each and a summary."""

from ..checks.totals import Run
from ..model.results import VERDICTS, AuditResult
from ..model.safe_text import printable
from ..model.wording import percent
from .clip_text import write_clip
from .next_step import write_next_step, write_trust_command
from .phrases import chapter_labels, class_table, policy_text, rate_text, tally_text
from .terminal import STYLES, Page, text_width

_ROOM_FOR_REASONS = 24  # columns
_WIDEST_PATH = 160


def write_run(page: Page, run: Run) -> None:
    if len(run.results) == 1:
        write_clip(page, run.results[0], run.policy)
        if run.verdict != "pass":
            page.line()
        write_next_step(page, run)
        page.wrapped(policy_text(run.policy, says_parity=False), ("  Policy: ", "dim"), style="dim")
        return

    # The worst come last, next to the summary, where the eye lands.
    shown = [result for result in run.results if not run.quiet or result.verdict != "pass"]
    shown.sort(key=lambda result: VERDICTS.index(result.verdict))
    label_width = max((len(result.verdict) for result in shown), default=0) + 2
    chapters = chapter_labels(run.results)
    widths = [text_width(printable(result.path or "")) for result in shown]
    room = page.columns - label_width - _ROOM_FOR_REASONS if page.is_terminal else _WIDEST_PATH
    column = max((width for width in widths if width <= room), default=0) + 2
    for result, width in zip(shown, widths, strict=True):
        label = (result.verdict.upper().ljust(label_width), f"bold {STYLES[result.verdict]}")
        reason = ", ".join(filter(None, (_reason(result), chapters.get(result.path or ""))))
        if width > room or (not result.timing and label_width + column + len(reason) > page.width):
            page.line(label, result.path or "")
            page.wrapped(reason, " " * (label_width + 2))
        else:
            page.line(label, result.path or "", " " * (column - width), reason)
    if run.classes and not run.quiet:
        page.line()
        page.table(class_table(run.classes, run.policy.window), labelled=1)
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


def _reason(result: AuditResult) -> str:
    if result.timing is None:
        return result.findings[0].message
    held = f"{percent(result.timing.held_fraction)} held"
    reasons = dict.fromkeys(held if f.id == "held-intervals" else f.id for f in result.problems)
    parts = list(reasons) or [rate_text(result)]
    is_partial = result.timing.timing_class != "uniform" or not result.trusted
    if is_partial and result.supplies_frames and result.windows:
        parts.append(f"{percent(min(w.usable_share for w in result.windows))} usable")
    return ", ".join(parts)
