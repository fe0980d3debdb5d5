"""FFmpeg's pictures of one stream, and which of them rest on data that it complained of."""

from __future__ import annotations

import struct
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import av

from ..inputs.ffmpeg import open_container
from ..model.clip import Location, Media
from ..model.errors import ClipError
from ..parallel import cores, stop_if_abandoned
from .colour import Crop

Pictures = Generator[tuple[int, av.VideoFrame], None, None]

_REORDERED_PACKETS = 64  # more than any decoder holds back
_MOST_THREADS = 16  # as FFmpeg advises


class _Damage:
    """Follows a fault through the packets that may refer to it, up to the next keyframe."""

    def __init__(self, damaged_ticks: set[int]) -> None:
        self._damaged = damaged_ticks
        self._recent: deque[int] = deque(maxlen=_REORDERED_PACKETS)  # in decode order
        self._unseen: set[int] = set()
        self._until = float("-inf")  # pictures shown before this time are affected
        self._latest = float("-inf")  # of those that came out

    def sent(self, ticks: int, is_keyframe: bool) -> None:
        if is_keyframe:  # pictures that follow it and are shown before it still look back
            self._until = min(self._until, ticks)
        if ticks < self._until:
            self._damaged.add(ticks)
        self._recent.append(ticks)
        self._unseen.add(ticks)

    def received(self, ticks: int, is_corrupt: bool) -> None:
        self._unseen.discard(ticks)
        self._latest = max(self._latest, ticks)
        if is_corrupt and ticks not in self._damaged:
            recent = list(self._recent)
            self._damaged.update([ticks], recent[recent.index(ticks) if ticks in recent else 0 :])
            self._until = float("inf")

    def reported(self) -> None:
        """Threads report late, so the fault is in any packet whose picture has not come out."""
        self._damaged |= self._unseen
        self._unseen.clear()
        self._until = float("inf")

    def ended(self) -> None:
        """A complaint about the last packets is swallowed, and the pictures just stop short."""
        self._damaged.update(ticks for ticks in self._unseen if ticks > self._latest)


@dataclass
class StreamNotes:
    """What decoding finds out beside the pictures."""

    damaged_ticks: set[int] = field(default_factory=set)
    crop: Crop = (0, 0, 0, 0)  # to the container's clean aperture


def decode_media(source: Location, media: Media, notes: StreamNotes, are_kept: bool) -> Pictures:
    """Every stored picture, with its ticks after the first packet's. Fills `notes`.

    Where pictures are counted, their packet's number stands for the ticks.
    """
    try:
        with open_container(source, media.demuxer) as container:
            key = "id" if media.demuxer == "mov" else "index"
            videos = container.streams.video
            stream = next((s for s in videos if getattr(s, key) == media.track_id), None)
            if stream is None or stream.codec_context is None:
                raise ClipError("FFmpeg has no decoder for it", "undecodable")
            if crop := stream.codec_context.coded_side_data.get("frame_cropping"):
                notes.crop = struct.unpack("<4I", crop[:16])
            stream.codec_context.thread_type = "AUTO"
            stream.codec_context.thread_count = _threads(stream.codec_context, are_kept)
            # Without this most damage is concealed, and no picture is marked.
            stream.codec_context.options = {"err_detect": "explode"}
            packets: Any = container.demux(stream)
            tick = 1 if media.is_counted or not stream.time_base else stream.time_base.numerator
            packets = _numbered(packets) if media.is_counted else packets
            yield from _decode(packets, stream.codec_context, _Damage(notes.damaged_ticks), tick)
    except av.FFmpegError as error:
        raise ClipError(f"FFmpeg cannot decode it: {error.strerror}", "undecodable") from error


def _threads(codec: av.VideoCodecContext, are_kept: bool) -> int:
    """Where H.264 reorders pictures, one thread can hand over a picture before another has marked
    it as concealed. Otherwise more would be a little faster, and would report damage later."""
    if are_kept and codec.name == "h264" and codec.has_b_frames:
        return 1
    return min(cores() + 1, _MOST_THREADS)


def _numbered(packets: Any) -> Iterator[Any]:
    numbers = count()
    for packet in packets:
        if packet.size:
            packet.pts = packet.dts = next(numbers)
        yield packet


def _decode(packets: Any, codec: av.CodecContext, damage: _Damage, tick: int) -> Pictures:
    origin, has_failed = None, False
    for packet in packets:
        stop_if_abandoned()
        if packet.pts is not None:
            origin = packet.pts if origin is None else origin
            if not packet.size:  # it would end the stream, which only the last packet may do
                continue
            damage.sent((packet.pts - origin) * tick, packet.is_keyframe)
        if has_failed and packet.is_keyframe:
            codec.flush_buffers()  # or H.264's threads may refuse every packet to the clip's end
        try:
            pictures, has_failed = packet.decode(), False
        except av.FFmpegError:
            damage.reported()
            has_failed = True
            continue
        for picture in pictures:
            if picture.pts is None or origin is None:
                raise ClipError("a picture has no timestamp", "decode-mismatch")
            damage.received((picture.pts - origin) * tick, picture.is_corrupt)
            yield (picture.pts - origin) * tick, picture
    damage.ended()
