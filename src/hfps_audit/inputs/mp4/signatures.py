"""Recognises the names that cameras, encoders and muxers leave in a file."""

import re

from ...model.clip import Origin
from .tags import Tags, text
from .tracks import VideoTrack

FIRST_SAMPLE_BYTES = 4096

_ENCODER_NAME = re.compile(
    r"Lavc|HandBrake|x26[45]|libx|libvpx|libaom|SVT-|XviD|DivX|JCodec|Mainconcept|Adobe"
    r"|DaVinci Resolve|Final Cut|iMovie|CapCut|produced by Google",
    re.IGNORECASE,
)
_MUXER_NAME = re.compile(r"Lavf|GPAC|L-SMASH|Bento4|Mediabunny|libquicktime", re.IGNORECASE)
_CAMERA_NAME = re.compile(
    r"^(Core Media Video|VideoHandle|HEVC|H\.264|Video Media Handler)$"
    r"|GoPro|DJI|Ambarella|Insta360|Canon|Nikon|Panasonic|Fujifilm|Olympus"
)
# Long enough not to turn up in compressed bytes by chance.
_STREAM_SIGNATURES = (
    (b"x264 - core", re.compile(rb"x264 - core( \d+)?")),
    (b"x265 (build", re.compile(rb"x265 \(build( \d+\))?")),
    (b"Lavc", re.compile(rb"Lavc\d+\.[\d.]+")),
    (b"icpf", re.compile(rb"(?s)(?<=icpf....)(Lavc|fmpg)")),  # ProRes names its encoder
    (b"XviD0", re.compile(rb"XviD0\d+")),
)
_CODECS = {
    b"avc1": "H.264",
    b"avc3": "H.264",
    b"hvc1": "HEVC",
    b"hev1": "HEVC",
    b"dvh1": "HEVC",
    b"dvhe": "HEVC",
    b"av01": "AV1",
    b"dav1": "AV1",
    b"vp09": "VP9",
    b"mp4v": "MPEG-4",
    b"s263": "H.263",
    b"jpeg": "JPEG",
    b"encv": "encrypted",
    **dict.fromkeys((b"apco", b"apcs", b"apcn", b"apch", b"ap4h", b"ap4x"), "ProRes"),
}


def identify(video: VideoTrack, tags: Tags, first_sample: bytes) -> Origin:
    first = dict(reversed(tags))
    track_names = [_counted_text(video.compressor_name), _counted_text(video.track.handler_name)]
    names = [value for fact, value in tags if fact in ("encoder", "software")] + track_names
    encoder = _first_match(_ENCODER_NAME, names) or _signature(first_sample + video.description)
    return Origin(
        make=first.get("make"),
        model=first.get("model"),
        codec=_CODECS.get(video.format) or text(video.format) or None,
        width=video.width or None,
        height=video.height or None,
        encoder=encoder or first.get("encoder"),
        software_encoder=encoder,
        software_muxer=_first_match(_MUXER_NAME, names) or _untagged_ffmpeg(video, first),
        camera_trace=first.get("model")
        or first.get("make")
        or _first_match(_CAMERA_NAME, track_names),
        capture_fps=_capture_fps(tags),
    )


def opens_with_idr(video_format: bytes, first_sample: bytes, sample_bytes: int) -> bool | None:
    """Whether an H.264 or HEVC stream needs nothing from before it; None if that does not show."""
    codec, at = _CODECS.get(video_format), 0
    while codec in ("H.264", "HEVC") and at + 4 < len(first_sample):
        length, header = int.from_bytes(first_sample[at : at + 4]), first_sample[at + 4]
        at += 4 + length
        if not length or at > sample_bytes:
            break
        if codec == "H.264" and 1 <= header & 0x1F <= 5:
            return header & 0x1F == 5
        if codec == "HEVC" and header >> 1 < 32:
            return 17 <= header >> 1 <= 20  # IDR, and the kinds of BLA that promise the same
    return None


def _capture_fps(tags: Tags) -> float | None:
    for fact, value in tags:
        if fact == "capture_fps" and re.fullmatch(r"[0-9]{1,7}(\.[0-9]{1,20})?", value):
            return float(value) or None
    return None


def _untagged_ffmpeg(video: VideoTrack, tags: dict[str, str]) -> str | None:
    """Without tags, FFmpeg still writes its vendor code in .mov and an empty list in .mp4."""
    has_default_handler = _counted_text(video.track.handler_name) == "VideoHandler"
    is_ffmpeg = video.description[28:32] == b"FFMP" or (
        has_default_handler and "empty_list" in tags
    )
    return "FFmpeg" if is_ffmpeg else None


def _counted_text(raw: bytes) -> str:
    """QuickTime puts a length byte before a name, and ISO a zero after it."""
    if raw and (raw[0] < 32 or raw[0] == len(raw) - 1):
        raw = raw[1 : 1 + raw[0]]
    return text(raw)


def _first_match(pattern: re.Pattern[str], names: list[str]) -> str | None:
    return next(filter(pattern.search, names), None)


def _signature(stream: bytes) -> str | None:
    for prefix, pattern in _STREAM_SIGNATURES:
        if prefix in stream and (match := pattern.search(stream)):
            return match[0].decode()
    return None
