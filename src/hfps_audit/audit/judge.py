"""From a clip and a policy to findings and a verdict. Nothing else decides."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

import numpy as np

from ..analysis.spread import spread
from ..analysis.triplets import measure_triplets
from ..analysis.uniformity import Spacing, clean_middle, held_share_over_time, measure_spacing
from ..analysis.windows import (
    longest_odd_window,
    measure_windows,
    parity_offset,
    predict,
    within_stretches,
)
from ..inputs.storage import Location, display_name, read_clip
from ..model.arrays import Bools, Floats
from ..model.clip import Clip
from ..model.errors import ClipError, SettingError
from ..model.policy import Policy, Settings, make_policy
from ..model.results import AuditResult, Finding, Severity, Timing, TripletStats, WindowStats, worst
from .extraction import count_images, extract_command, likely_cause
from .faults import counted, describe_context, describe_faults, percent

if TYPE_CHECKING:
    from ..analysis.motion import Motion

_RATE_TOLERANCE = 0.01
_SLOW_MOTION_RATIO = 1.5  # nearer than this, a declared rate is only the camera's setting
_SPARKLINE_BINS = 40


@dataclass(frozen=True, eq=False)
class Examined:
    """A clip with its spacing measured and its source judged: what every command starts from."""

    clip: Clip
    policy: Policy
    spacing: Spacing
    source_findings: tuple[Finding, ...]
    motion: Motion | None

    @property
    def objection(self) -> Finding | None:
        """The first reason not to trust the source."""
        return next((f for f in self.source_findings if f.severity != "note"), None)

    @property
    def trusted(self) -> bool:
        return self.objection is None

    @property
    def capture_fps(self) -> float | None:
        return self.policy.capture_fps or self.clip.capture_fps

    @property
    def slowdown(self) -> float:
        """Seconds of the file for each real second of capture."""
        capture_fps, nominal_fps = self.capture_fps, self.spacing.nominal_fps
        if not capture_fps or not nominal_fps:
            return 1.0
        ratio = capture_fps / nominal_fps
        same_within = 1 + _RATE_TOLERANCE if self.policy.capture_fps else _SLOW_MOTION_RATIO
        return 1.0 if 1 / same_within < ratio < same_within else ratio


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
        return error_result(
            source.path if isinstance(source, Clip) else display_name(source), error
        )


def error_result(path: str | None, error: ClipError) -> AuditResult:
    return AuditResult(path, "error", (Finding(error.finding_id, "error", str(error)),))


def examine(
    source: Location | Clip, policy: Policy, evidence: bool = False, motion: Motion | None = None
) -> Examined:
    """`motion` is what an earlier look at the same clip found, and saves decoding it again."""
    clip = source if isinstance(source, Clip) else read_clip(source, policy.track, evidence)
    if clip.frames < 3:
        stored = f" of {clip.stored_frames:,} stored" if clip.stored_frames else ""
        raise ClipError(
            f"{counted(clip.frames, 'frame')} shown{stored}; an audit needs 3", "too-few-frames"
        )
    spacing = measure_spacing(clip.ticks, clip.timescale, clip.cuts)
    if policy.decode and motion is None:
        if isinstance(source, Clip):
            raise SettingError("decode needs the file itself, not a Clip")
        from ..video.differences import inspect_motion

        motion = inspect_motion(source, clip, spacing)
    findings = tuple(_source_findings(clip, policy, motion))
    return Examined(clip, policy, spacing, findings, motion)


def usable_windows(examined: Examined, size: int) -> tuple[Floats, Bools]:
    """For each first frame: δ, and whether the window may be used."""
    deltas, usable = measure_windows(examined.spacing, size)
    if not examined.trusted or (size % 2 == 0 and not examined.policy.allow_even):
        usable[:] = False
    return deltas, usable


def judge(examined: Examined, images: int | None = None) -> AuditResult:
    clip, policy, spacing = examined.clip, examined.policy, examined.spacing
    timing = _timing(spacing)
    windows = tuple(window_stats(examined, size) for size in policy.window)
    findings = (
        *_timing_findings(examined, timing, windows),
        *_window_findings(examined, windows),
        *_rate_findings(examined),
        *examined.source_findings,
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
        source=clip.source,
        trusted=examined.trusted,
        timing=timing,
        windows=windows,
        longest_window=longest_odd_window(spacing) if is_choosing and examined.trusted else None,
        triplets=tuple(triplet_stats(spacing, stride) for stride in policy.stride),
        motion=examined.motion,
        extract_command=extract_command(clip),
    )


def cautions(examined: Examined) -> list[Finding]:
    """What would fail the audit, and yet does not show in a list of frames."""
    findings = (*_rate_findings(examined), *_file_findings(examined, None))
    return [finding for finding in findings if finding.severity != "note"]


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
    _, t_true = measure_triplets(spacing, stride)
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
        missing_frames=spacing.missing_frames,
        cuts=len(spacing.cuts),
        first_fault_frame=spacing.faults.item(0) if len(spacing.faults) else None,
        clean_range=clean_middle(spacing),
        held_share_over_time=tuple(shares),
        durations=spacing.durations,
    )


def _timing_findings(
    examined: Examined, timing: Timing, windows: tuple[WindowStats, ...]
) -> Iterator[Finding]:
    severity: Severity = "fail"
    least = examined.policy.min_usable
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
    for finding_id, message in describe_faults(examined.spacing):
        yield Finding(finding_id, severity, message)
    for finding_id, message in describe_context(examined.spacing, timing.clean_range):
        yield Finding(finding_id, "note", message)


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
    expected, nominal = examined.policy.expect_fps, examined.spacing.nominal_fps
    rate = examined.capture_fps or nominal or 0
    if expected and abs(rate - expected) > _RATE_TOLERANCE * expected:
        kind = "capture" if examined.capture_fps else "nominal"
        message = f"the {kind} rate is {rate:.5g} fps, not the expected {expected:g}"
        yield Finding("unexpected-rate", "fail", message)
    if examined.slowdown != 1:
        yield Finding("slow-motion", "note", f"captured at {rate:.5g} fps, stored at {nominal:.5g}")


def _source_findings(clip: Clip, policy: Policy, motion: Motion | None) -> Iterator[Finding]:
    if clip.starts_before_keyframe and not motion:  # decoding has matched every picture
        message = "frames come before the first keyframe; if a decoder skips them, numbers shift"
        yield Finding("late-keyframe", "unverified", message)
    source = clip.source
    doubt = None
    if source.software_encoder:
        doubt = "re-encoded", f"encoded by {source.software_encoder}"
    elif source.may_be_re_encoded:
        doubt = "no-camera-trace", f"written by {source.software_muxer}, with no trace of a camera"
    elif source.software_muxer:
        message = f"a stream copy by {source.software_muxer}; the camera's trace is intact"
        yield Finding("stream-copy", "note", message)

    if motion and motion.outcome == "padded":
        yield Finding("copied-frames", "fail", motion.reason)
    elif motion and motion.outcome != "even":
        finding_id = "uneven-motion" if motion.outcome == "uneven" else "motion-unknown"
        severity: Severity = "unverified" if doubt and not policy.trust_encoded else "note"
        yield Finding(
            finding_id, severity, f"{doubt[1]}; {motion.reason}" if doubt else motion.reason
        )
    elif motion:
        yield Finding(
            "trust-earned", "note", f"{doubt[1]}; {motion.reason}" if doubt else motion.reason
        )
    elif doubt and policy.trust_encoded:
        yield Finding("trust-granted", "note", f"{doubt[1]}; trusted on request")
    elif doubt:
        message = f"{doubt[1]}: an even table may hide copies where frames were lost"
        yield Finding(doubt[0], "unverified", message)


def _file_findings(examined: Examined, images: int | None) -> Iterator[Finding]:
    clip = examined.clip
    for finding_id, message in clip.notes:
        yield Finding(finding_id, "fail" if finding_id == "missing-fragments" else "note", message)
    if clip.stored_frames not in (None, clip.frames):
        message = f"{clip.stored_frames:,} frames are stored and {clip.frames:,} shown"
        yield Finding("hidden-frames", "note", message)
    if images == clip.frames:
        message = f"{images:,} images, one for each frame (only the count was compared)"
        yield Finding("frame-count-matches", "note", message)
    elif images is not None:
        cause = likely_cause(images, clip, examined.spacing)
        message = f"{counted(images, 'image')} for {clip.frames:,} frames: {cause}"
        yield Finding("frame-count-mismatch", "fail", message)
