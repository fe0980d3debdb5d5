"""What is known of a clip before anything is judged."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from itertools import pairwise
from numbers import Integral
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import NO_INDICES, Ints
from .errors import SettingError
from .limits import MAX_FRAMES, MAX_SPAN_TICKS, check_limit

Location = str | os.PathLike[str] | IO[bytes]
Note = tuple[str, str]  # a finding id and its message


@dataclass(frozen=True)
class Origin:
    """What the file says about the camera and the software that wrote it."""

    make: str | None = None
    model: str | None = None
    codec: str | None = None
    width: int | None = None
    height: int | None = None
    encoder: str | None = None  # the software encoder, else whatever the encoder tag holds
    software_encoder: str | None = None
    software_muxer: str | None = None
    camera_trace: str | None = None  # a camera's name, or one that its recorder gives to a track
    camera: str | None = None  # only where the file says which camera it is
    is_apple: bool = False
    is_remuxed: bool = False  # by software, named or not
    rewritten: str | None = None  # what shows that the camera did not write this very file
    speed_change: str | None = None  # a mode that slows part of the clip, or invents frames
    timed_by: str | None = None  # what gave the times, where that is not the file's own table
    untimed: str | None = None  # a container that stores a rate at most, so the times are made up
    capture_fps: float | None = None
    capture_fps_from: str | None = None
    curve: str | None = None  # "linear", or a log curve that only the maker's own tags name
    recorded_day: int | None = field(default=None, repr=False)  # only to sort by; never shown
    video_seconds: float | None = None  # as stored
    other_tracks: tuple[OtherTrack, ...] = ()


class OtherTrack(NamedTuple):
    handler: str  # "soun" for sound
    stored_seconds: float
    shown_seconds: float


@dataclass(frozen=True, eq=False)
class Media:
    """Where a clip's pictures are stored, and which of them are shown."""

    demuxer: str  # FFmpeg's name for the container, or "images"
    track_id: int | None  # FFmpeg's id in MP4, and its stream index elsewhere
    stored_frames: int
    timescale: int
    ticks: Ints  # of the stored pictures, sorted, on the container's own clock
    first_packet_ticks: int
    shown: slice | Ints  # each frame's position in `ticks`
    delay_seconds: float = 0.0
    ffmpeg_misreads_edits: bool = False
    starts_before_keyframe: bool = False
    frame_bytes: Ints | None = None  # with `evidence`: by frame number, so like `ticks[shown]`
    # With `evidence`: the sorted positions in `ticks` at which decoding can start.
    keyframes: Ints | None = None  # None where the stream cannot be sought
    is_counted: bool = False  # pictures have no timestamps, and are known by their order
    files: tuple[str, ...] = ()  # one image a frame
    refusal: str | None = None  # why the pictures must not be decoded

    def shown_runs(self) -> list[tuple[int, range]]:
        """For each run of neighbouring pictures: its first position, and its frame numbers."""
        positions = np.arange(len(self.ticks))[self.shown]
        bounds = [0, *(np.flatnonzero(np.diff(positions) != 1) + 1).tolist(), len(positions)]
        return [(positions.item(first), range(first, stop)) for first, stop in pairwise(bounds)]


@dataclass(frozen=True, eq=False)
class Clip:
    """The frames that a decoder shows, in order, with their times from the first of them."""

    ticks: Ints
    timescale: int
    # `i` is here when frames i and i + 1 are not neighbours in the media.
    cuts: Ints = field(default_factory=NO_INDICES.copy)
    source: Origin = field(default_factory=Origin)
    media: Media | None = None  # None where there are only times
    path: str | None = None
    notes: tuple[Note, ...] = ()
    lost: Ints | None = None  # frames in each interval, where a frame counter skips
    own: Clip | None = None  # as its container timed it, where a times file took over
    series: str | None = None  # the first of the numbered videos that share its times file

    @property
    def capture_fps(self) -> float | None:
        return self.source.capture_fps

    @property
    def track_id(self) -> int | None:
        return self.media.track_id if self.media else None

    @property
    def stored_frames(self) -> int:
        return self.media.stored_frames if self.media else self.frames

    @property
    def delay_seconds(self) -> float:
        """How long the movie plays before the video starts."""
        return self.media.delay_seconds if self.media else 0.0

    @property
    def frames(self) -> int:
        return len(self.ticks)

    @classmethod
    def from_ticks(cls, ticks: ArrayLike, timescale: int, cuts: ArrayLike = ()) -> Clip:
        """A clip from presentation times in whole ticks, `timescale` of them to the second."""
        if not isinstance(timescale, Integral) or timescale < 1:
            raise SettingError(f"timescale must be a whole number above 0, not {timescale!r}")
        times, joins = _whole_numbers(ticks, "ticks"), np.unique(_whole_numbers(cuts, "cuts"))
        check_limit(len(times), MAX_FRAMES, "frames")
        backwards = np.flatnonzero(times[1:] < times[:-1])
        if len(backwards):
            raise SettingError(
                f"ticks run backwards after index {backwards[0]}; "
                "if they are in decode order, sort them"
            )
        if len(joins) and not 0 <= joins[0] <= joins[-1] < len(times) - 1:
            raise SettingError(f"cuts must lie between 0 and {len(times) - 2}")
        if len(times):
            check_limit(int(times[-1]) - int(times[0]), MAX_SPAN_TICKS, "ticks of duration")
            times -= times[0]
        return cls(times, int(timescale), joins, Origin(timed_by="the caller"))


def _whole_numbers(values: ArrayLike, name: str) -> Ints:
    array = np.asarray(values)
    if array.ndim == 1 and array.dtype.kind in "iuf":
        with np.errstate(invalid="ignore"):
            whole = array.astype(np.int64)
        if np.array_equal(whole, array):
            return whole
    raise SettingError(
        f"{name} must be a flat array of whole numbers; "
        "multiply seconds by the source's timescale and round them"
    )
