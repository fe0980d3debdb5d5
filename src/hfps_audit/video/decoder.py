"""FFmpeg's pictures of one stream, and which of them rest on data that it complained of."""

from __future__ import annotations

import io
from collections import deque
from collections.abc import Generator
from typing import Any, cast

import av

from ..inputs.storage import open_binary
from ..model.clip import Location, Media
from ..model.errors import ClipError
from ..model.urls import is_url
from ..parallel import stop_if_abandoned

Pictures = Generator[tuple[int, av.VideoFrame], None, None]

_REMOTE_BUFFER_BYTES = 4 << 20
_REORDERED_PACKETS = 64  # more than any decoder holds back
# Before 19, PyAV refuses tags that are not UTF-8.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}


class _Damage:
    """Follows a fault through the packets that may refer to it, up to the next keyframe."""

    def __init__(self, damaged_ticks: set[int]) -> None:
        self._damaged = damaged_ticks
        self._recent: deque[int] = deque(maxlen=_REORDERED_PACKETS)  # in decode order
        self._unseen: set[int] = set()
        self._until = float("-inf")  # pictures shown before this time are affected

    def sent(self, ticks: int, is_keyframe: bool) -> None:
        if is_keyframe:  # pictures that follow it and are shown before it still look back
            self._until = min(self._until, ticks)
        if ticks < self._until:
            self._damaged.add(ticks)
        self._recent.append(ticks)
        self._unseen.add(ticks)

    def received(self, ticks: int, is_corrupt: bool) -> None:
        self._unseen.discard(ticks)
        if is_corrupt and ticks not in self._damaged:
            recent = list(self._recent)
            self._damaged.update([ticks], recent[recent.index(ticks) if ticks in recent else 0 :])
            self._until = float("inf")

    def reported(self) -> None:
        """Threads report late, so the fault is in any packet whose picture has not come out."""
        self._damaged |= self._unseen
        self._unseen.clear()
        self._until = float("inf")


def decode_media(source: Location, media: Media, damaged_ticks: set[int]) -> Pictures:
    """Every stored picture, with its ticks after the first packet's. Fills `damaged_ticks`.

    The audit has applied the edits, and FFmpeg misreads some, so it is told to ignore them.
    """
    with open_binary(source) as file:
        file.seek(0)
        if isinstance(source, str) and is_url(source):
            file = io.BufferedReader(cast("Any", file), _REMOTE_BUFFER_BYTES)
        try:
            options = {"ignore_editlist": "1"}
            with av.open(file, "r", media.demuxer, options, **_LENIENT_TAGS) as container:
                stream = next((s for s in container.streams.video if s.id == media.track_id), None)
                if stream is None or stream.codec_context is None:
                    raise ClipError("FFmpeg has no decoder for it", "undecodable")
                stream.codec_context.thread_type = "AUTO"
                # Without this most damage is concealed, and no picture is marked.
                stream.codec_context.options = {"err_detect": "explode"}
                yield from _decode(container.demux(stream), _Damage(damaged_ticks))
        except av.FFmpegError as error:
            raise ClipError(f"FFmpeg cannot decode it: {error.strerror}", "undecodable") from error


def _decode(packets: Any, damage: _Damage) -> Pictures:
    origin = None
    for packet in packets:
        stop_if_abandoned()
        if packet.pts is not None:
            origin = packet.pts if origin is None else origin
            if not packet.size:  # it would end the stream, which only the last packet may do
                continue
            damage.sent(packet.pts - origin, packet.is_keyframe)
        try:
            pictures = packet.decode()
        except av.FFmpegError:
            damage.reported()
            continue
        for picture in pictures:
            if picture.pts is None or origin is None:
                raise ClipError("a picture has no timestamp", "decode-mismatch")
            damage.received(picture.pts - origin, picture.is_corrupt)
            yield picture.pts - origin, picture
