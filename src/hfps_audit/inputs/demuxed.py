"""Matroska, WebM, MPEG-TS, AVI and raw H.264 or HEVC, from FFmpeg's list of their packets."""

import re
from array import array
from fractions import Fraction
from typing import Any, NamedTuple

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
from .mp4.signatures import CAMERA_NAME, ENCODER_NAME, FIRST_SAMPLE_BYTES, find_signature, log_curve

_UNTIMED = {"avi": "AVI", "h264": "raw H.264", "hevc": "raw HEVC"}
_ASSUMED_FPS = Fraction(25)  # as FFmpeg does
_MOST_REORDERED = 32
_TRAILING_FRAMES, _TRAILING_SECONDS = 3, 0.2  # the last frame may be held, or delayed
_NO_TIME = -(2**63)
_PROGRESSIVE = (0, 1)  # FFmpeg's field orders: unknown, and progressive
_CODECS = {
    "h264": "H.264",
    "mpeg4": "MPEG-4",
    "mpeg2video": "MPEG-2",
    "mjpeg": "JPEG",
    "prores": "ProRes",
    "rawvideo": "raw",
}


class _Packets(NamedTuple):
    times: Ints  # in decode order
    sizes: Ints
    head: bytes  # of the first
    is_keyframe: Bools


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
            packets = _list_packets(container, stream, by_decode_time=demuxer == "avi")
            origin = _identify(container, stream, packets.head + header, untimed)
            index, tick, times = stream.index, stream.time_base, packets.times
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
        starts_before_keyframe=not packets.is_keyframe[0] or bool(order[0]),
        frame_bytes=packets.sizes[order] if evidence else None,
        keyframes=np.flatnonzero(packets.is_keyframe[order]) if evidence and not untimed else None,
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

    def area(stream: Any) -> int:
        codec = stream.codec_context
        return int(codec.width * codec.height) if codec else 0

    largest = max(map(area, wanted))
    main = next(stream for stream in wanted if 4 * area(stream) > largest or not largest)
    rivals = ", ".join(str(stream.index) for stream in wanted if stream is not main)
    message = f"track {main.index} was audited; --track picks another: {rivals}"
    return main, (("other-tracks", message),) if rivals else ()


def _list_packets(container: Any, stream: Any, by_decode_time: bool) -> _Packets:
    """AVI numbers its packets, and leaves a number out for a frame that was dropped."""
    times, sizes, keys = array("q"), array("q"), array("b")
    head = b""
    for packet in container.demux(stream):
        if size := packet.size:
            if not times:
                head = bytes(packet)[:FIRST_SAMPLE_BYTES]
            elif len(times) == MAX_FRAMES:
                check_limit(len(times) + 1, MAX_FRAMES, "frames or more")
            time = packet.dts if by_decode_time else packet.pts
            times.append(_NO_TIME if time is None else time)
            sizes.append(size)
            keys.append(packet.is_keyframe)
    return _Packets(np.array(times), np.array(sizes), head, np.array(keys, bool))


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
    tags = outer | inner

    def tag(*keys: str) -> str | None:
        return next((str(tags[key])[:256] for key in keys if tags.get(key)), None)

    writers = [
        each[key][:256] for each in (inner, outer) for key in ("encoder", "software") if key in each
    ]
    encoder = next(filter(ENCODER_NAME.search, writers), None) or find_signature(first_bytes)
    muxer = (outer.get("encoder") or outer.get("software") or "")[:256] or None
    make = tag("com.apple.quicktime.make", "com.android.manufacturer", "make")
    model = tag("com.apple.quicktime.model", "com.android.model", "model")
    handler = tag("handler_name") or ""
    trace = model or make or (handler if CAMERA_NAME.search(handler) else None)
    codec = stream.codec_context
    name = codec and codec.codec.canonical_name
    return Origin(
        make=make,
        model=model,
        codec=name and _CODECS.get(name, name.upper()),
        width=(codec and codec.width) or None,
        height=(codec and codec.height) or None,
        encoder=encoder or next(iter(writers), None),
        software_encoder=encoder,
        software_muxer=muxer,
        camera_trace=trace or ("Android" if "com.android.version" in tags else None),
        camera=model or make,
        is_remuxed=True,
        rewritten=f"{muxer or 'software'} wrote this file",
        untimed=untimed,
        curve=log_curve(tag("com.dji.camera.colorgammasxs", "com.apple.proapps.customgamma")),
    )
