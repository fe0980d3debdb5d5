"""The frames that are safe to use, as arrays: windows, clean runs, triplets and timestamps."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from ..model.arrays import Bools, Floats, Ints
from ..model.clip import Clip, Location
from ..model.errors import SettingError, UntrustedError
from ..model.policy import SourceSettings, make_policy, number, require_odd_windows, whole_number
from ..timing.triplets import measure_triplets
from ..timing.uniformity import avoids, stand_out
from ..timing.windows import disjoint_runs, pack
from .examine import Examined, examine, usable_windows


@dataclass(frozen=True)
class Selection:
    """Which windows to list. By default, disjoint usable ones, packed from the start."""

    step: int | None = None
    start: int = 0
    include_unusable: bool = False
    max_delta: float | None = None

    def __post_init__(self) -> None:
        checked = vars(self)  # as plain numbers, whatever numpy type a caller gave
        checked["start"] = whole_number("start", self.start, least=0)
        if self.step is not None:
            checked["step"] = whole_number("step", self.step)
        if self.max_delta is not None:
            checked["max_delta"] = number("max-delta", self.max_delta, least=0, most=1)


@dataclass(frozen=True, eq=False)
class Windows:
    first: Ints
    label: Ints
    last: Ints
    label_seconds: Floats
    span_seconds: Floats
    delta: Floats
    usable: Bools

    def coverage(self) -> tuple[int, int]:
        """How many windows are usable, and how many frames lie in at least one of those."""
        return _coverage(self.first[self.usable], self.last[self.usable])


@dataclass(frozen=True, eq=False)
class Runs:
    first: Ints
    last: Ints
    frames: Ints
    first_seconds: Floats
    span_seconds: Floats

    def coverage(self) -> tuple[int, int]:
        """How many runs there are, and how many frames lie in them."""
        return _coverage(self.first, self.last)


@dataclass(frozen=True, eq=False)
class Triplets:
    left: Ints
    middle: Ints
    right: Ints
    t_true: Floats


@dataclass(frozen=True, eq=False)
class Timestamps:
    frame: Ints
    ticks: Ints
    seconds: Floats
    interval_ticks: Ints  # to the next frame; -1 after the last frame and across a cut
    held: Bools


def windows(
    source: Location | Clip,
    window: int,
    *,
    step: int | None = None,
    start: int = 0,
    include_unusable: bool = False,
    max_delta: float | None = None,
    allow_even: bool = False,
    **settings: Unpack[SourceSettings],
) -> Windows:
    """Averaging windows of `window` frames; see `Selection` for which."""
    selection = Selection(step, start, include_unusable, max_delta)
    examined = _examine_for_windows(source, window, allow_even, settings)
    return select_windows(examined, int(window), selection)


def clean_runs(
    source: Location | Clip,
    window: int = 3,
    *,
    max_delta: float | None = None,
    allow_even: bool = False,
    **settings: Unpack[SourceSettings],
) -> Runs:
    """The maximal frame ranges in which every window of `window` frames is usable."""
    selection = Selection(max_delta=max_delta)
    examined = _examine_for_windows(source, window, allow_even, settings)
    return select_runs(examined, int(window), selection)


def triplets(
    source: Location | Clip, stride: int, *, step: int = 1, **settings: Unpack[SourceSettings]
) -> Triplets:
    """Interpolation triplets `stride` frames apart, one every `step` frames."""
    stride, step = whole_number("stride", stride), whole_number("step", step)
    return select_triplets(require_trust(examine(source, make_policy(settings))), stride, step)


def timestamps(source: Location | Clip, **settings: Unpack[SourceSettings]) -> Timestamps:
    """One entry for each frame, trusted source or not."""
    return list_timestamps(examine(source, make_policy(settings)))


def require_trust(examined: Examined) -> Examined:
    if objection := examined.objection:
        raise UntrustedError(objection.message, objection.id)
    return examined


def select_windows(examined: Examined, size: int, selection: Selection) -> Windows:
    deltas, usable = _tightened(examined, size, selection)
    if selection.step or selection.include_unusable:
        first = np.arange(selection.start, len(usable), selection.step or 1)
        if not selection.include_unusable:
            first = first[usable[first]]
    else:
        first = pack(usable, size)
    label, last, ticks = first + size // 2, first + size - 1, examined.clip.ticks
    label_seconds = _seconds(examined, ticks[label])
    span_seconds = _seconds(examined, ticks[last] - ticks[first])
    return Windows(first, label, last, label_seconds, span_seconds, deltas[first], usable[first])


def select_runs(examined: Examined, size: int, selection: Selection) -> Runs:
    # A window of one frame has no interval, so runs of those would bridge every hold.
    size, spacing, ticks = max(size, 3), examined.spacing, examined.clip.ticks
    usable = _tightened(examined, size, selection)[1]
    # A run is cut into windows of any size, and an interval over twice the limit off bars some.
    if spacing.timing_class != "uniform" and len(usable):
        odd = stand_out(ticks, spacing.cuts, spacing.slot_ticks, 2 * spacing.limit_ticks)
        usable &= avoids(odd, len(ticks), size - 1)
    first, last = disjoint_runs(usable, size)
    first_seconds = _seconds(examined, ticks[first])
    span_seconds = _seconds(examined, ticks[last] - ticks[first])
    return Runs(first, last, last - first + 1, first_seconds, span_seconds)


def select_triplets(examined: Examined, stride: int, step: int) -> Triplets:
    left, t_true = measure_triplets(examined.spacing, stride, examined.barred, step)
    return Triplets(left, left + stride, left + 2 * stride, t_true)


def list_timestamps(examined: Examined) -> Timestamps:
    ticks = examined.clip.ticks
    intervals = np.append(np.diff(ticks), -1)
    intervals[examined.spacing.cuts] = -1
    held = np.zeros(len(ticks), bool)
    held[examined.spacing.held] = True
    return Timestamps(np.arange(len(ticks)), ticks, _seconds(examined, ticks), intervals, held)


def stored_seconds(examined: Examined) -> Floats:
    """The time of every stored picture, hidden or not, for a muxer that copies them all."""
    clip, media = examined.clip, examined.clip.media
    if not media or (len(media.ticks) == clip.frames and not len(clip.cuts)):
        return _seconds(examined, clip.ticks)
    if clip.source.timed_by:
        if len(media.ticks) == clip.frames and len(media.shown_runs()) == 1:
            return _seconds(examined, clip.ticks)
        raise SettingError("--format mkv lists hidden frames too, and --times covers those shown")
    return (media.ticks - media.ticks.item(0)) / (media.timescale * examined.slowdown)


def _examine_for_windows(
    source: Location | Clip, size: int, allow_even: bool, settings: SourceSettings
) -> Examined:
    size = whole_number("window", size)
    policy = make_policy({**settings, "window": size, "allow_even": allow_even})
    require_odd_windows(policy)
    return require_trust(examine(source, policy))


def _tightened(examined: Examined, size: int, selection: Selection) -> tuple[Floats, Bools]:
    deltas, usable = usable_windows(examined, size)
    usable[: selection.start] = False
    if selection.max_delta is not None:
        usable &= np.abs(deltas) <= selection.max_delta
    return deltas, usable


def _coverage(first: Ints, last: Ints) -> tuple[int, int]:
    return len(first), int(np.minimum(last - first + 1, np.diff(last, prepend=-1)).sum())


def _seconds(examined: Examined, ticks: Ints) -> Floats:
    return ticks / (examined.clip.timescale * examined.slowdown)
