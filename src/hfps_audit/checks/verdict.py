"""From a clip and a policy to findings and a verdict. Nothing else decides."""

import os
from collections.abc import Iterator
from typing import Unpack

import numpy as np

from ..inputs.storage import display_name
from ..model.clip import Clip, Location
from ..model.errors import ClipError
from ..model.policy import Policy, Settings, make_policy
from ..model.results import AuditResult, Finding, Severity, Timing, TripletStats, WindowStats, worst
from ..model.wording import counted, percent
from ..timing.late_stamps import do_errors_cancel
from ..timing.spread import spread
from ..timing.triplets import measure_triplets
from ..timing.uniformity import Spacing, clean_middle, held_share_over_time
from ..timing.windows import parity_offset, predict, within_stretches
from .examine import BARRING, Examined, examine, usable_windows
from .extraction import count_images, extract_command, likely_cause
from .faults import describe_context, describe_faults

_SPARKLINE_BINS = 40


def audit(
    source: Location | Clip,
    *,
    frames_dir: str | os.PathLike[str] | None = None,
    **settings: Unpack[Settings],
) -> AuditResult:
    """Audit a path, URL, binary file or `Clip`.

    A clip that cannot be audited gives the verdict `error`; a wrong setting raises `SettingError`.
    """
    images = None if frames_dir is None else count_images(frames_dir)
    return audit_source(source, make_policy(settings), images)


def audit_source(source: Location | Clip, policy: Policy, images: int | None = None) -> AuditResult:
    try:
        return judge(examine(source, policy), images)
    except ClipError as error:
        path = source.path if isinstance(source, Clip) else display_name(source)
        return error_result(path, error)


def error_result(path: str | None, error: ClipError) -> AuditResult:
    return AuditResult(path, "error", (Finding(error.finding_id, "error", str(error)),))


def judge(examined: Examined, images: int | None = None) -> AuditResult:
    clip, policy, spacing = examined.clip, examined.policy, examined.spacing
    timing = _timing(spacing)
    windows = tuple(window_stats(examined, size) for size in policy.window)
    findings = (
        *_timing_findings(examined, timing, windows),
        *_window_findings(examined, windows),
        *examined.bars,
        *_rate_findings(examined),
        *examined.trust.findings,
        *_file_findings(examined, images),
    )
    is_choosing = len(windows) > 1 or any(not window.usable for window in windows)
    span_ticks = clip.ticks.item(-1) - clip.ticks.item(0)
    return AuditResult(
        path=clip.path,
        verdict=worst((finding.severity for finding in findings), default="pass"),
        findings=findings,
        track_id=clip.track_id,
        timescale=clip.timescale,
        frames=clip.frames,
        stored_frames=clip.stored_frames,
        span_ticks=span_ticks,
        span_seconds=span_ticks / clip.timescale,
        nominal_fps=spacing.nominal_fps,
        effective_fps=spacing.effective_fps,
        capture_fps=examined.capture_fps,
        capture_fps_from=examined.capture_fps_from,
        source=clip.source,
        trusted=examined.trusted,
        trust_reason=examined.trust.reason,
        supplies_frames=not examined.objection,
        timing=timing,
        windows=windows,
        longest_window=examined.longest_window if is_choosing and not examined.objection else None,
        triplets=tuple(triplet_stats(spacing, stride) for stride in policy.stride),
        motion=examined.motion,
        extract_command=extract_command(clip),
    )


def window_stats(examined: Examined, size: int) -> WindowStats:
    spacing, blur_px = examined.spacing, examined.policy.blur_px
    deltas, usable = usable_windows(examined, size)
    delta = spread(within_stretches(spacing, deltas, size - 1))
    return WindowStats(
        size=size,
        parity_offset=parity_offset(size),
        count=len(deltas),
        usable=int(np.count_nonzero(usable)),
        delta=delta,
        predicted=predict(spacing.held_fraction, size) if size % 2 else None,
        parity_offset_px=blur_px and blur_px * parity_offset(size),
        sd_px=blur_px * delta.sd if blur_px and delta else None,
    )


def triplet_stats(spacing: Spacing, stride: int) -> TripletStats:
    _, t_true = measure_triplets(spacing, stride, spacing.cuts)
    return TripletStats(stride, len(t_true), spread(t_true - 0.5))


def _timing(spacing: Spacing) -> Timing:
    shares = held_share_over_time(spacing, _SPARKLINE_BINS).tolist() if len(spacing.held) else ()
    return Timing(
        timing_class=spacing.timing_class,
        residual_ticks=spacing.residual_ticks,
        limit_ticks=spacing.limit_ticks,
        nominal_interval_ticks=spacing.slot_ticks,
        clock_step_ticks=spacing.step_ticks,
        intervals=spacing.interval_count,
        held_intervals=len(spacing.held),
        held_fraction=spacing.held_fraction,
        short_intervals=len(spacing.short),
        odd_intervals=len(spacing.odd),
        missing_frames=spacing.missing_frames,
        cuts=len(spacing.cuts),
        first_fault_frame=spacing.faults.item(0) if len(spacing.faults) else None,
        onset_seconds=spacing.ticks.item(spacing.held[0]) / spacing.timescale
        if len(spacing.held)
        else None,
        clean_range=clean_middle(spacing),
        held_share_over_time=tuple(shares),
        durations=spacing.durations,
    )


def _timing_findings(
    examined: Examined, timing: Timing, windows: tuple[WindowStats, ...]
) -> Iterator[Finding]:
    severity: Severity = "fail"
    spacing, limit, least = examined.spacing, timing.limit_ticks, examined.policy.min_usable
    if least and timing.timing_class != "uniform":
        poorest = min(windows, key=lambda window: window.usable_share)
        figures = (
            f"{percent(poorest.usable_share)} of windows usable at size {poorest.size}, "
            f"{percent(least)} needed"
        )
        if poorest.usable_share >= least:
            severity = "note"
            yield Finding("enough-usable", "note", figures)
        else:
            yield Finding("too-few-usable", "fail", figures)
    scene_cuts = examined.motion.scene_cuts if examined.motion else ()
    for finding_id, message in describe_faults(spacing, scene_cuts):
        yield Finding(finding_id, severity, message)
    for finding_id, message in describe_context(spacing, timing.clean_range):
        yield Finding(finding_id, "note", message)
    # Lateness of under half a slot cannot be told from a sensor's own jitter.
    is_jittery = timing.timing_class != "uniform" and not spacing.is_rough and not len(spacing.held)
    if is_jittery and examined.clip.source.timed_by and do_errors_cancel(spacing.ticks, limit):
        message = "if the stamps were taken on arrival, they are too rough to judge the frames by"
        yield Finding("rough-stamps", "note", message)


def _window_findings(examined: Examined, windows: tuple[WindowStats, ...]) -> Iterator[Finding]:
    for window in windows:
        size = window.size
        if window.parity_offset:
            pixels = f" ({window.parity_offset_px:.2f} px)" if window.parity_offset_px else ""
            yield Finding(
                "even-window",
                "note" if examined.policy.allow_even else "fail",
                f"window {size} is even: every label is off by {window.parity_offset:.1%} of the "
                f"blur length{pixels}; {size - 1} and {size + 1} are not",
            )
        if not window.count:
            message = f"window {size} is longer than the clip's {examined.clip.frames:,} frames"
            yield Finding("window-too-long", "fail", message)


def _rate_findings(examined: Examined) -> Iterator[Finding]:
    if examined.slowdown != 1:
        message = (
            f"captured at {examined.capture_fps:.5g} fps ({examined.capture_fps_from}), "
            f"stored at {examined.spacing.nominal_fps:.5g}"
        )
        yield Finding("slow-motion", "note", message)


def _file_findings(examined: Examined, images: int | None) -> Iterator[Finding]:
    clip = examined.clip
    for finding_id, message in (*clip.notes, *(examined.motion.notes if examined.motion else ())):
        if finding_id not in BARRING:
            yield Finding(finding_id, "note", message)
    if clip.stored_frames != clip.frames:
        message = f"{clip.stored_frames:,} frames are stored and {clip.frames:,} shown"
        yield Finding("hidden-frames", "note", message)
    if images == clip.frames:
        message = f"{images:,} images, one for each frame (only the count was compared)"
        yield Finding("frame-count-matches", "note", message)
    elif images is not None:
        cause = likely_cause(images, clip, examined.spacing)
        message = f"{counted(images, 'image')} for {clip.frames:,} frames: {cause}"
        yield Finding("frame-count-mismatch", "fail", message)
