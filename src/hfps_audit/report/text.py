"""The audit's terminal report: one clip in full, or a line for each and a summary."""

from ..checks.totals import Run
from ..model.findings import check_of
from ..model.policy import Policy
from ..model.results import VERDICTS, AuditResult, Timing, TripletStats, WindowStats, worst
from ..model.safe_text import printable
from ..model.wording import percent
from . import phrases
from .next_step import write_next_step, write_trust_command
from .terminal import STYLES, Page, sparkline, text_width

_ROOM_FOR_REASONS = 24  # columns
_WIDEST_PATH = 160


def write_run(page: Page, run: Run) -> None:
    if len(run.results) == 1:
        _write_clip(page, run.results[0], run.policy)
        if run.verdict != "pass":
            page.line()
        write_next_step(page, run)
        return write_policy(page, run.policy)

    # The worst come last, next to the summary, where the eye lands.
    shown = [result for result in run.results if not run.quiet or result.verdict != "pass"]
    shown.sort(key=lambda result: VERDICTS.index(result.verdict))
    label_width = max((len(result.verdict) for result in shown), default=0) + 2
    chapters = phrases.chapter_labels(run.results)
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
        page.table(phrases.class_table(run.classes, run.policy.window), labelled=1)
    steps = dict.fromkeys(f.advice for result in shown for f in result.problems)
    if steps:
        page.line()
    for advice in filter(None, steps):
        page.wrapped(advice, "  · ")
    write_trust_command(page, run)
    if shown:
        page.line()
    page.wrapped(phrases.policy_text(run.policy), ("Policy: ", "dim"), style="dim")
    label = f"{run.verdict.upper()}  ", f"bold {STYLES[run.verdict]}"
    page.wrapped(phrases.tally_text(run), label)


def write_policy(page: Page, policy: Policy) -> None:
    page.wrapped(phrases.policy_text(policy, says_parity=False), ("  Policy: ", "dim"), style="dim")


def _reason(result: AuditResult) -> str:
    if result.timing is None:
        return result.findings[0].message
    held = f"{percent(result.timing.held_fraction)} held"
    reasons = dict.fromkeys(held if f.id == "held-intervals" else f.id for f in result.problems)
    parts = list(reasons) or [phrases.rate_text(result)]
    is_partial = result.timing.timing_class != "uniform" or not result.trusted
    if is_partial and result.supplies_frames and result.windows:
        parts.append(f"{percent(min(w.usable_share for w in result.windows))} usable")
    return ", ".join(parts)


def _write_clip(page: Page, result: AuditResult, policy: Policy) -> None:
    write_heading(page, result)
    if result.timing is None:
        _write_check(page, result, "File")
        return
    _write_timing(page, result, result.timing)
    sizes, parity = ", ".join(map(str, policy.window)), None
    if not sizes:
        page.check("note", "Parity", "not checked: no window was given, such as --window 7")
    elif all(size % 2 for size in policy.window):
        parity = f"windows {sizes} are odd" if "," in sizes else f"window {sizes} is odd"
    is_said = any(finding.message == result.trust_reason for finding in result.findings)
    passes = {
        "Parity": parity,
        "Rate": f"as expected: {policy.expect_fps:g} fps" if policy.expect_fps else None,
        "Source": None if is_said else result.trust_reason,
    }
    for check in ("Parity", "Length", "Rate", "Source", "Light", "Images", "File"):
        _write_check(page, result, check, passes.get(check))
    lines = [*map(_window_text, result.windows)]
    if result.longest_window and any(window.usable_share < 1 for window in result.windows):
        lines += [f"the longest odd window that this clip can supply is {result.longest_window}"]
    page.check("note", "Usable", *lines)
    _write_check(page, result, "Yield")
    write_triplets(page, result.triplets)


def write_heading(page: Page, result: AuditResult) -> None:
    label = f"{result.verdict.upper()}  "
    page.line((label, f"bold {STYLES[result.verdict]}"), (result.path or "", "bold"))
    if source := result.source:
        facts = (
            source.model or source.make,
            " ".join(filter(None, (source.codec, result.size))),
            f"{result.frames:,} frames",
            f"{result.footage_seconds:,.1f} s",
            phrases.rate_text(result),
            *phrases.chapter_labels([result]).values(),
        )
        page.wrapped(" · ".join(filter(None, facts)), " " * len(label))


def write_triplets(page: Page, triplets: tuple[TripletStats, ...]) -> None:
    """The error t_true - 0.5, in the columns of the paper's Table 4."""
    rows = [["Stride", "Triplets", "Error mean", "sd", "|p50|", "|p75|", "|p95|"]]
    for stats in triplets:
        e = stats.error
        figures = (e.mean, e.sd, e.abs_median, e.abs_p75, e.abs_p95) if e else (None,) * 5
        rows.append([str(stats.stride), f"{stats.count:,}", *map(phrases.figure, figures)])
    if triplets:
        page.line()
        page.table(rows)


def _write_timing(page: Page, result: AuditResult, timing: Timing) -> None:
    residual = f"residual {timing.residual_ticks:,.2f} ticks, limit {timing.limit_ticks:,.2f}"
    if timing.timing_class != "uniform":
        _write_check(page, result, "Timing")
        page.detail(residual)
    elif result.motion and result.motion.outcome in ("padded", "uneven"):
        page.check("note", "Timing", "the table is even, but the pictures are not", residual)
    else:
        even = f"all {timing.intervals:,} intervals are even; {residual}"
        _write_check(page, result, "Timing", even)
    if step := phrases.clock_step_text(result):
        page.detail(step)
    if timing.held_intervals:
        shares = timing.held_share_over_time
        page.detail(f"{sparkline(shares, max(0.5, *shares))}  held share over time")


def _write_check(page: Page, result: AuditResult, check: str, passed: str | None = None) -> None:
    """The check's findings, led by `passed` if none of them is a problem."""
    findings = [finding for finding in result.findings if check_of(finding.id) == check]
    severity: str = worst((finding.severity for finding in findings), default="pass")
    lines = [finding.message for finding in findings]
    if severity == "pass" and passed:
        lines.insert(0, passed)
    elif severity == "pass" and check not in ("Source", "Yield", "Images"):
        severity = "note"
    page.check(severity, check, *lines)


def _window_text(window: WindowStats) -> str:
    text = f"{phrases.yield_text(window.usable, window.count)} at N={window.size}"
    if delta := window.delta:
        pixels = "" if window.sd_px is None else f" ({window.sd_px:.2f} px)"
        sd, p95 = map(phrases.figure, (delta.sd, delta.abs_p95))
        text += f"; δ sd {sd}{pixels}, |δ| p95 {p95}"
    return text
