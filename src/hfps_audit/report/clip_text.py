"""The terminal report on one clip: the verdict, and a line or two for each check."""

from ..model.findings import check_of
from ..model.policy import Policy
from ..model.results import AuditResult, Timing, TripletStats, WindowStats, worst
from .phrases import chapter_labels, clock_step_text, figure, rate_text, yield_text
from .terminal import STYLES, Page, sparkline


def write_clip(page: Page, result: AuditResult, policy: Policy) -> None:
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
            rate_text(result),
            *chapter_labels([result]).values(),
        )
        page.wrapped(" · ".join(filter(None, facts)), " " * len(label))


def write_triplets(page: Page, triplets: tuple[TripletStats, ...]) -> None:
    """The error t_true - 0.5, in the columns of the paper's Table 4."""
    rows = [["Stride", "Triplets", "Error mean", "sd", "|p50|", "|p75|", "|p95|"]]
    for stats in triplets:
        e = stats.error
        figures = (e.mean, e.sd, e.abs_median, e.abs_p75, e.abs_p95) if e else (None,) * 5
        rows.append([str(stats.stride), f"{stats.count:,}", *map(figure, figures)])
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
    if step := clock_step_text(result):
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
    text = f"{yield_text(window.usable, window.count)} at N={window.size}"
    if delta := window.delta:
        pixels = "" if window.sd_px is None else f" ({window.sd_px:.2f} px)"
        text += f"; δ sd {figure(delta.sd)}{pixels}, |δ| p95 {figure(delta.abs_p95)}"
    return text
