"""What an audit returns: figures and findings, never a timeline, so that batches stay small."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .clip import Origin
from .findings import FINDINGS
from .motion_result import Motion

Verdict = Literal["pass", "unverified", "fail", "error"]
Severity = Literal["note", "unverified", "fail", "error"]
TimingClass = Literal["uniform", "borderline", "non-uniform"]
VERDICTS: tuple[Verdict, ...] = ("pass", "unverified", "fail", "error")  # best first


@dataclass(frozen=True)
class Finding:
    id: str
    severity: Severity
    message: str
    advice: str | None = None  # by default, what `FINDINGS` has for the id

    def __post_init__(self) -> None:
        vars(self)["advice"] = self.advice or FINDINGS[self.id][1]


@dataclass(frozen=True)
class Timing:
    timing_class: TimingClass
    residual_ticks: float
    limit_ticks: float
    nominal_interval_ticks: float
    clock_step_ticks: int
    intervals: int
    held_intervals: int
    held_fraction: float
    short_intervals: int
    odd_intervals: int
    missing_frames: int
    cuts: int
    first_fault_frame: int | None
    clean_range: tuple[int, int] | None  # set when all the faults are at the ends
    held_share_over_time: tuple[float, ...]
    durations: tuple[tuple[int, int], ...]  # ticks, and how many intervals have that length
    onset_seconds: float | None = None  # when the first held interval starts


@dataclass(frozen=True)
class Spread:
    """`mean` and `sd` describe the signed error, the rest its magnitude."""

    mean: float
    sd: float
    abs_sd: float
    abs_median: float
    abs_p75: float
    abs_p95: float
    abs_max: float


class Prediction(NamedTuple):
    sd: float
    abs_median: float
    abs_p95: float


@dataclass(frozen=True)
class WindowStats:
    size: int
    parity_offset: float
    count: int
    usable: int
    delta: Spread | None
    predicted: Prediction | None  # for odd sizes
    parity_offset_px: float | None = None
    sd_px: float | None = None

    @property
    def usable_share(self) -> float:
        return self.usable / max(self.count, 1)


@dataclass(frozen=True)
class TripletStats:
    stride: int
    count: int
    error: Spread | None  # of t_true - 0.5


@dataclass(frozen=True)
class AuditResult:
    """With the verdict `error`, only `path` and `findings` are known."""

    path: str | None
    verdict: Verdict
    findings: tuple[Finding, ...]
    track_id: int | None = None
    timescale: int | None = None
    frames: int | None = None
    stored_frames: int | None = None
    span_ticks: int | None = None
    span_seconds: float | None = None
    nominal_fps: float | None = None
    effective_fps: float | None = None
    capture_fps: float | None = None
    capture_fps_from: str | None = None
    source: Origin | None = None
    trusted: bool = False
    trust_reason: str | None = None  # what trust rests on, or what is missing
    supplies_frames: bool = False
    timing: Timing | None = None
    windows: tuple[WindowStats, ...] = ()
    longest_window: int | None = None
    triplets: tuple[TripletStats, ...] = ()
    motion: Motion | None = None
    extract_command: tuple[str, ...] | None = None  # arguments, unquoted

    @property
    def footage_seconds(self) -> float:
        """The span without its cuts, across which a clock may have jumped by months."""
        rate = self.effective_fps
        return self.timing.intervals / rate if self.timing and rate else 0.0

    @property
    def size(self) -> str | None:
        source = self.source
        return f"{source.width}×{source.height}" if source and source.width else None

    @property
    def problems(self) -> tuple[Finding, ...]:
        """The findings that stand in the way of a pass."""
        return tuple(finding for finding in self.findings if finding.severity != "note")


def worst(verdicts: Iterable[str], default: Verdict) -> Verdict:
    found = set(verdicts)
    return next((verdict for verdict in reversed(VERDICTS) if verdict in found), default)
