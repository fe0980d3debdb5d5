"""The terminal report on one clip: the verdict, each check, then what to do."""

from __future__ import annotations

import os

from ..model.findings import check_of
from ..model.policy import Policy, SourceSettings, shown_settings
from ..model.results import AuditResult, Timing, TripletStats, worst
from ..model.safe_text import inert_path
from ..model.wording import counted
from .phrases import figure, rate_text, yield_text
from .terminal import STYLES, Page, sparkline


def write_clip(page: Page, result: AuditResult, policy: Policy) -> None:
    write_heading(page, result)
    page.line()
    if result.timing is None:
        _write_check(page, result, "File")
    else:
        _write_checks(page, result, result.timing, policy)
        _write_windows(page, result, policy)
        write_triplets(page, result.triplets)
    page.line()
    _write_next_steps(page, result, policy)


def write_heading(page: Page, result: AuditResult) -> None:
    label = f"{result.verdict.upper()}  "
    page.line((label, f"bold {STYLES[result.verdict]}"), (result.path or "", "bold"))
    if source := result.source:
        size = f"{source.width}×{source.height}" if source.width else None
        facts = (
            source.model or source.make,
            " ".join(filter(None, (source.codec, size))),
            f"{result.frames:,} frames",
            f"{result.footage_seconds:,.1f} s",
            rate_text(result),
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


def _write_checks(page: Page, result: AuditResult, timing: Timing, policy: Policy) -> None:
    is_uniform = timing.timing_class == "uniform"
    even = f"all {timing.intervals:,} intervals are even" if is_uniform else None
    if even and result.motion and result.motion.outcome in ("padded", "uneven"):
        page.check("note", "Timing", "the table is even, but the pictures are not")
    else:
        _write_check(page, result, "Timing", even)
    page.detail(f"residual {timing.residual_ticks:,.2f} ticks, limit {timing.limit_ticks:,.2f}")
    if timing.held_intervals:
        shares = timing.held_share_over_time
        page.detail(f"{sparkline(shares, max(0.5, *shares))}  held share over time")
    _write_check(page, result, "Yield")

    sizes = ", ".join(map(str, policy.window))
    if not sizes:
        page.check("note", "Parity", "not checked: give --window N")
    elif all(size % 2 for size in policy.window):
        page.check(
            "pass",
            "Parity",
            f"windows {sizes} are odd" if "," in sizes else f"window {sizes} is odd",
        )
    _write_check(page, result, "Parity")
    _write_check(page, result, "Length")
    _write_check(
        page,
        result,
        "Rate",
        f"as expected: {policy.expect_fps:g} fps" if policy.expect_fps else None,
    )
    is_said = any(finding.message == result.trust_reason for finding in result.findings)
    _write_check(page, result, "Source", None if is_said else result.trust_reason)
    _write_check(page, result, "Images")
    _write_check(page, result, "File")


def _write_check(page: Page, result: AuditResult, check: str, passed: str | None = None) -> None:
    """The check's findings, led by `passed` if none of them is a problem."""
    findings = [finding for finding in result.findings if check_of(finding.id) == check]
    severity: str = worst((finding.severity for finding in findings), default="pass")
    lines = [finding.message for finding in findings]
    if severity == "pass" and passed:
        lines.insert(0, passed)
    elif severity == "pass" and check not in ("Source", "Yield", "Images"):
        severity = "note"
    if lines:
        page.check(severity, check, lines[0])
    for line in lines[1:]:
        page.detail(line)


def _write_windows(page: Page, result: AuditResult, policy: Policy) -> None:
    if not result.windows:
        return
    rows = [["Window", "Usable", "δ sd", "|δ| p95", "P3 sd"]]
    rows[0] += ["sd px", "Parity px"] if policy.blur_px else []
    for window in result.windows:
        spread = (window.delta.sd, window.delta.abs_p95) if window.delta else (None, None)
        row = [str(window.size), yield_text(window.usable, window.count)]
        row += map(figure, (*spread, window.predicted.sd if window.predicted else None))
        if policy.blur_px:
            row += [figure(window.sd_px, 2), figure(window.parity_offset_px, 2)]
        rows.append(row)
    page.line()
    page.table(rows)
    if result.longest_window:
        page.wrapped(
            f"The longest odd window that this clip can supply is {result.longest_window}.", "  "
        )


def _write_next_steps(page: Page, result: AuditResult, policy: Policy) -> None:
    path = inert_path(result.path or "")
    is_uneven = result.timing is not None and result.timing.timing_class != "uniform"
    is_damaged = bool(result.motion and result.motion.damaged_frames)
    steps = [f for f in result.problems if check_of(f.id) != "Timing" or f.id == "rough-stamps"]
    advised = dict.fromkeys(filter(None, (f.advice for f in steps)))
    for advice in advised:
        if not any(advice in other for other in advised.keys() - {advice}):
            page.wrapped(advice, "  ")
    if not result.supplies_frames or (result.longest_window or 3) < 3:
        return
    flags = _flags(policy)
    if is_uneven or is_damaged or not result.trusted:
        size = next((window.size for window in result.windows if window.usable), None)
        size = size or (min(7, result.longest_window or 7))
        if size > 1:
            page.line("  Keep the usable windows:")
            parity = ["--allow-even"] * (size % 2 == 0)
            page.command("hfps-audit", "windows", path, "--window", str(size), *flags, *parity)
        if (
            result.timing
            and result.timing.held_intervals
            and any(w.usable_share < 0.5 for w in result.windows)
        ):
            page.wrapped("`synth --continuous` can use the held stretches too.", "  ")
        page.line("  See how the trouble falls:")
        page.command("hfps-audit", "explain", path, *flags)
    if is_damaged:
        page.wrapped(
            "Extractors may skip damaged frames, so make pairs with `hfps-audit synth`.", "  "
        )
    elif result.extract_command and result.frames:
        page.line(f"  Extract frames only this way, and expect {counted(result.frames, 'file')}:")
        page.command("mkdir", "-p", os.path.dirname(result.extract_command[-1]))
        page.command(*result.extract_command)
        if result.timing and result.timing.held_intervals:
            page.wrapped("Seeking by frame index is unsafe in this clip: read it in order.", "  ")
    elif result.track_id is not None:
        page.wrapped("ffmpeg misreads this edit list, so make pairs with `hfps-audit synth`.", "  ")


def _flags(policy: Policy) -> list[str]:
    """What a follow-up command needs in order to see the clip as this audit did."""
    settings, flags = shown_settings(policy), []
    for name in SourceSettings.__annotations__:
        flag, value = f"--{name.replace('_', '-')}", settings[name]
        if value is True:
            flags.append(flag)
        elif isinstance(value, tuple):
            flags += [word for each in value for word in (flag, each)]
        elif value is not None and value is not False:
            flags += [flag, f"{value:.12g}" if isinstance(value, float) else str(value)]
    return flags
