"""Matroska, WebM, MPEG-TS, AVI and raw H.264 or HEVC, from FFmpeg's list of their packets."""

import re
from array import array
from dataclasses import replace
from fractions import Fraction
from typing import Any

import av
import numpy as np

from ..model.arrays import NO_INDICES, Bools, Ints
from ..model.clip import Clip, Location, Media, Note, Origin
from ..model.errors import (
    ClipError,
    MalformedError,
    NotAMovieError,
    TruncatedError,
    UnsupportedError,
)
from ..model.limits import MAX_FRAMES, MAX_SPAN_TICKS, check_limit
from .ffmpeg import open_container
from .mp4.signatures import FIRST_SAMPLE_BYTES, identify
from .mp4.tags import FACTS
from .mp4.tracks import skip_previews

_UNTIMED = {"avi": "AVI", "h264": "raw H.264", "hevc": "raw HEVC"}
_ASSUMED_FPS = Fraction(25)  # as FFmpeg does
_MOST_REORDERED = 32
_TRAILING_FRAMES, _TRAILING_SECONDS = 3, 0.2  # the last frame may be held, or delayed
_NO_TIME = -(2**63)
_PROGRESSIVE = (0, 1)  # FFmpeg's field orders: unknown, and progressive
# FFmpeg keeps the keys of a movie's tags, but not their case. AVI's writer is its "software".
_FACTS = {key.decode("latin-1").lower(): fact for key, fact in FACTS.items()}
_FACTS["software"] = "encoder"
_CODECS = {
    "h264": "H.264",
    "mpeg4": "MPEG-4",
    "mpeg2video": "MPEG-2",
    "mjpeg": "JPEG",
    "prores": "ProRes",
    "rawvideo": "raw",
}


def read_demuxed(
    source: Location, path: str | None, demuxer: str, track: int | None, evidence: bool
) -> Clip:
    untimed = _UNTIMED.get(demuxer)
    try:
        with open_container(source, demuxer) as container:
            stream, notes = _choose_video(container, track)
            codec = stream.codec_context
            header = bytes(codec.extradata or b"") if codec else b""
            # Outside Matroska each field may be a packet, which would count twice.
            is_avc = codec and codec.name == "h264" and demuxer != "matroska"
            if is_avc and int(getattr(codec, "field_order", 0)) not in _PROGRESSIVE:
                raise UnsupportedError("the video is interlaced, so its packets may be fields")
            times, sizes, is_keyframe, head = _list_packets(container, stream, demuxer == "avi")
            origin = _identify(container, stream, head + header, untimed)
            index, tick = stream.index, stream.time_base
            _check_length(container, stream, demuxer, times)
            if demuxer == "avi" and len(times) > 1 and codec and codec.has_b_frames:
                step = _usual_step(times)
                if times[1] - times[0] >= 2 * step:  # this gap is the encoder's delay
                    times[0] = times[1] - step
            if demuxer in ("h264", "hevc"):
                tick, times = 1 / (stream.guessed_rate or _ASSUMED_FPS), np.arange(len(times))
    except av.FFmpegError as error:
        raise MalformedError(f"FFmpeg cannot read it: {error.strerror}") from error
    if not len(times) or not tick:
        raise NotAMovieError("its video has no frames", "no-video")
    _check_order(times)

    order = times.argsort(kind="stable")
    stored = times[order]
    span_ticks = (stored.item(-1) - stored.item(0)) * tick.numerator
    check_limit(span_ticks, MAX_SPAN_TICKS, "ticks of duration")
    media = Media(
        demuxer=demuxer,
        track_id=index,
        stored_frames=len(stored),
        timescale=tick.denominator,
        ticks=stored * tick.numerator,
        first_packet_ticks=times.item(0) * tick.numerator,
        shown=slice(None),
        starts_before_keyframe=not is_keyframe[0] or bool(order[0]),
        frame_bytes=sizes[order] if evidence else None,
        keyframes=np.flatnonzero(is_keyframe[order]) if evidence and not untimed else None,
        is_counted=untimed is not None,
    )
    ticks = media.ticks - media.ticks[0]
    return Clip(ticks, tick.denominator, NO_INDICES, origin, media, path, notes)


def _choose_video(container: Any, track: int | None) -> tuple[Any, tuple[Note, ...]]:
    """The first that is no cover picture, unless it is a preview of a much larger one."""
    cover = av.stream.Disposition.attached_pic
    videos = [stream for stream in container.streams.video if not stream.disposition & cover]
    wanted = [stream for stream in videos if track in (None, stream.index)]
    if not wanted:
        named = "" if track is None else f" {track}"
        raise NotAMovieError(f"it has no video track{named}", "no-video")
    codecs = [stream.codec_context for stream in wanted]
    areas = [codec.width * codec.height if codec else 0 for codec in codecs]
    at, notes = skip_previews([stream.index for stream in wanted], areas)
    return wanted[at], notes


def _list_packets(container: Any, stream: Any, is_avi: bool) -> tuple[Ints, Ints, Bools, bytes]:
    """Each one's time, size and whether it is a keyframe, in decode order; and the first's start.

    AVI numbers its packets, and leaves a number out for a frame that was dropped.
    """
    times, sizes, keys = array("q"), array("q"), array("b")
    head = b""
    for packet in container.demux(stream):
        if size := packet.size:
            if not times:
                head = bytes(packet)[:FIRST_SAMPLE_BYTES]
            elif len(times) == MAX_FRAMES:
                check_limit(len(times) + 1, MAX_FRAMES, "frames or more")
            time = packet.dts if is_avi else packet.pts
            times.append(_NO_TIME if time is None else time)
            sizes.append(size)
            keys.append(packet.is_keyframe)
    return np.array(times), np.array(sizes), np.array(keys, bool), head


def _usual_step(times: Ints) -> int:
    """A stream copy into AVI runs its clock at a multiple of the frame rate."""
    return int(np.median(np.diff(times[1:]))) if len(times) > 2 else 1


def _check_length(container: Any, stream: Any, demuxer: str, times: Ints) -> None:
    """FFmpeg passes over what it cannot read, and only the header knows that there was more."""
    if not len(times) or not stream.time_base:
        return
    if (
        demuxer == "avi"
        and times.max() + (1 + _TRAILING_FRAMES) * _usual_step(times) < stream.frames
    ):
        raise TruncatedError(f"{len(times):,} of its {stream.frames:,} frames can be read")
    if demuxer == "matroska":
        clock = re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", ""))
        stated = (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
        if clock:
            stated = 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3])
        longest = int(np.diff(np.sort(times, kind="stable")).max(initial=0))
        found = float((int(times.max()) + (1 + _TRAILING_FRAMES) * longest) * stream.time_base)
        if found + _TRAILING_SECONDS < stated:
            raise TruncatedError(f"its frames end at {found:.1f} s of {stated:.1f}")


def _check_order(times: Ints) -> None:
    """Sorting would shuffle together the parts of a file whose clock starts again."""
    if absent := np.count_nonzero(times == _NO_TIME):
        raise UnsupportedError(f"{absent:,} of its {len(times):,} frames have no timestamp")
    latest = np.maximum.accumulate(times)[:-_MOST_REORDERED]
    if (is_back := times[_MOST_REORDERED:] < latest).any():
        message = f"time runs backwards near frame {is_back.argmax() + _MOST_REORDERED}"
        raise ClipError(message, "time-runs-backwards")


def _identify(container: Any, stream: Any, first_bytes: bytes, untimed: str | None) -> Origin:
    """No camera is known to write these, so at best they are a copy of a camera's stream."""
    outer, inner = ({k.lower(): v for k, v in x.metadata.items()} for x in (container, stream))
    tags = [(_FACTS[k], v[:256]) for k, v in (*inner.items(), *outer.items()) if v and k in _FACTS]
    handler = (outer | inner).get("handler_name", "")[:256]
    muxer = (outer.get("encoder") or outer.get("software") or "")[:256] or None
    codec = stream.codec_context
    name = codec and codec.codec.canonical_name
    return replace(
        identify(tags, ["", handler], first_bytes),
        codec=name and _CODECS.get(name, name.upper()),
        width=(codec and codec.width) or None,
        height=(codec and codec.height) or None,
        software_muxer=muxer,
        is_remuxed=True,
        rewritten=f"{muxer or 'software'} wrote this file",
        untimed=untimed,
    )
