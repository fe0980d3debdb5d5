"""FFmpeg's sound pictures of one stream, from a keyframe on."""

import struct
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any

import av

from ..inputs.ffmpeg import open_container
from ..model.clip import Location, Media
from ..model.errors import ClipError
from ..parallel import stop_if_abandoned
from .damage import Damage, is_zeroed

Crop = tuple[int, int, int, int]  # pixels off the top, bottom, left and right
Pictures = Generator[tuple[int, av.VideoFrame], None, None]


@dataclass
class StreamNotes:
    """What decoding finds out besides the pictures."""

    damaged_ticks: set[int] = field(default_factory=set)
    pictures: int = 0  # the sound ones so far
    crop: Crop = (0, 0, 0, 0)  # to the container's clean aperture
    pixel_aspect: float = 1.0


def decode_media(
    source: Location, media: Media, notes: StreamNotes, start_ticks: int | None = None
) -> Pictures:
    """Each sound picture with its ticks after the first packet's, from the keyframe at
    `start_ticks` if given. Where pictures are counted, their packet's number stands for the ticks.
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
            notes.pixel_aspect = float(stream.sample_aspect_ratio or 1)
            stream.codec_context.thread_count = 1  # more would report damage late, or not at all
            # Without this most damage is concealed, and no picture is marked.
            stream.codec_context.options = {"err_detect": "explode"}
            packets = _packets(container, stream, media.is_counted, start_ticks)
            for ticks, picture in _decode(packets, stream.codec_context, notes.damaged_ticks):
                notes.pictures += 1
                yield ticks, picture
    except av.FFmpegError as error:
        raise ClipError(f"FFmpeg cannot decode it: {error.strerror}", "undecodable") from error


def _packets(container: Any, stream: Any, is_counted: bool, start: int | None) -> Iterator[Any]:
    """Those with data, each with its ticks as `pts`."""
    packets: Iterator[Any] = (packet for packet in container.demux(stream) if packet.size)
    if not (opening := next(packets, None)):
        return
    origin, numbers = opening.pts or 0, count(start or 0)
    tick = 1 if is_counted or not stream.time_base else stream.time_base.numerator
    if start is not None:
        opening, packets = _seek(container, stream, origin + start // tick)
    for packet in chain([opening], packets):
        if packet.pts is None and not is_counted:
            raise ClipError("a picture has no timestamp", "decode-mismatch")
        packet.pts = next(numbers) if is_counted else (packet.pts - origin) * tick
        packet.dts = None
        if start is None or packet.pts >= start:  # an open GOP's leading pictures look further back
            yield packet


def _seek(container: Any, stream: Any, pts: int) -> tuple[Any, Iterator[Any]]:
    """The keyframe's packet, and those after it. Some demuxers land past what is asked for."""
    for seconds in (0, 1, 30):
        container.seek(pts - int(seconds / stream.time_base), stream=stream)
        packets = (packet for packet in container.demux(stream) if packet.size)
        found = next((p for p in packets if p.is_keyframe and (p.pts or 0) >= pts), None)
        if found and found.pts == pts:
            return found, packets
    raise ClipError("FFmpeg does not find a keyframe of the table", "decode-mismatch")


def _decode(packets: Iterator[Any], codec: Any, damaged: set[int]) -> Pictures:
    """A picture waits until those decoded before it have come out, as one may be marked corrupt."""
    damage, configuration = Damage(damaged), codec.extradata
    waiting: deque[av.VideoFrame] = deque()
    horizons: dict[int, int] = {}  # for each packet, the latest time among those up to it
    horizon = shown = -(1 << 62)
    for packet in chain(packets, [None]):
        stop_if_abandoned()
        if packet is not None:
            horizons[packet.pts] = horizon = max(horizon, packet.pts)
            damage.sent(packet.pts, packet.is_keyframe)
            if is_zeroed(bytes(packet), codec.name, configuration):
                damage.found(packet.pts)
        try:
            pictures = codec.decode(packet)
        except av.FFmpegError:
            pictures = []
            if packet is not None:
                damage.found(packet.pts)
        for picture in pictures:
            if picture.pts is None:
                raise ClipError("a picture has no timestamp", "decode-mismatch")
            if picture.is_corrupt:
                damage.found(picture.pts)
            shown = max(shown, picture.pts)
        waiting += pictures
        while waiting and (packet is None or horizons.get(waiting[0].pts or 0, shown) <= shown):
            ticks = (picture := waiting.popleft()).pts or 0
            horizons.pop(ticks, None)
            if ticks not in damaged:
                yield ticks, picture
    damaged.update(ticks for ticks in horizons if ticks > shown)  # the pictures stopped short
