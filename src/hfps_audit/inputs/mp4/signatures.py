"""Recognises the names that cameras, encoders and muxers leave in a file."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime

from ...model.clip import Origin
from .tags import RATE_FACTS, Tags, text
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
    r"|GoPro|DJI|Ambarella|Insta360|^INS\.|Canon|Nikon|Panasonic|Fujifilm|Olympus"
)
_RATE = re.compile(r"[0-9]{1,7}(\.[0-9]{1,20})?")
_DJI_NAME = re.compile(r"^DJI")
_DJI_FIRMWARE = ("Lavf56.15.102", "DJI")  # it writes through a libavformat of its own
_SOFTWARE_FILE_TYPES = (b"isom\0\0\2\0", b"qt  \0\0\2\0")  # version 512
_MEDIA3 = (b"isom\0\2\0\0", "VideoHandle")
_APPLE_CAMERA = (b"qt  ", "Core Media Video")  # the brand, and the handler's name
_SECONDS_FROM_1904_TO_1970 = 2_082_844_800
_SAME_TIME_SECONDS = 5  # equal in originals, and 17 s apart in the quickest export seen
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


def identify_track(
    video: VideoTrack, tags: Tags, first_sample: bytes, file_type: bytes, created_1904: int
) -> Origin:
    track_names = [_counted_text(video.compressor_name), _counted_text(video.track.handler_name)]
    if video.description[28:32] == b"FFMP":
        tags = [*tags, ("muxer", "FFmpeg")]
    if curve := re.search(rb"logs(com\.[\w.-]{1,64})", video.description):  # Apple's atom
        tags = [*tags, ("curve", curve[1].decode())]
    created_unix = created_1904 - _SECONDS_FROM_1904_TO_1970
    origin = identify(tags, track_names, first_sample + video.description, file_type, created_unix)
    codec = _CODECS.get(video.format) or text(video.format) or None
    return replace(origin, codec=codec, width=video.width or None, height=video.height or None)


def identify(
    tags: Tags, track_names: list[str], stream: bytes, file_type: bytes = b"", created_unix: int = 0
) -> Origin:
    """`track_names` are the compressor's and the handler's, and `stream` is the video's start."""
    first = dict(reversed(tags))
    names = [value for fact, value in tags if fact in ("encoder", "software")] + track_names
    encoder = _first_match(_ENCODER_NAME, names) or _find_signature(stream)
    muxer = _first_match(_MUXER_NAME, names) or first.get("muxer")
    is_dji = bool(_first_match(_DJI_NAME, [*names, first.get("make", "")]))
    make = first.get("make") or first.get("vendor") or ("DJI" if is_dji else None)
    make = make or ("Sony" if file_type.startswith(b"XAVC") else None)
    make = make or ("Insta360" if track_names[1].startswith("INS.") else first.get("chip"))
    camera = first.get("model") or make

    is_remuxed = bool(muxer) or "copied_tags" in first or file_type in _SOFTWARE_FILE_TYPES
    is_remuxed |= track_names[1] == "VideoHandler"
    if is_dji and first.get("encoder", "").startswith(_DJI_FIRMWARE):
        muxer, is_remuxed = None, False
    is_apple = make == "Apple" or track_names[1] == "Core Media Video"
    captured = _capture_time(first.get("date"))
    rewritten = None
    if is_remuxed:
        rewritten = f"{muxer or 'software'} wrote this file"
    elif is_apple and captured and abs(captured.timestamp() - created_unix) > _SAME_TIME_SECONDS:
        # An export keeps the capture's date in a tag, and puts its own in the movie header.
        rewritten = "its header was not written at the time of the capture"
    elif make == "Apple" and (file_type[:4], track_names[1]) != _APPLE_CAMERA:
        rewritten = "it is not laid out as Apple's cameras do"
    elif camera and (file_type, track_names[1]) == _MEDIA3:
        rewritten = "Android's Media3 wrote this file, and copies a camera's tags into its edits"
    curve = first.get("curve", "")  # it may also be Rec.709 or HLG, which the stream itself gives
    rate_fact, capture_fps = _capture_rate(tags)
    return Origin(
        make=make,
        model=first.get("model"),
        encoder=encoder or first.get("encoder"),
        software_encoder=encoder,
        software_muxer=muxer,
        camera_trace=camera
        or _first_match(_CAMERA_NAME, track_names)
        or ("Android" if "android" in first else None),
        camera=camera,
        is_apple=is_apple,
        is_remuxed=is_remuxed,
        rewritten=rewritten,
        speed_change=first.get("speed_change"),
        capture_fps=capture_fps,
        capture_fps_from=rate_fact,
        curve=curve if "log" in curve.lower() else None,
        recorded_day=_recorded_day(captured, created_unix),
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


def _capture_rate(tags: Tags) -> tuple[str, float] | tuple[None, None]:
    stated = (tag for tag in tags if tag[0] in RATE_FACTS and _RATE.fullmatch(tag[1]))
    return next(((fact, float(value)) for fact, value in stated if float(value)), (None, None))


def _capture_time(tag: str | None) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(tag or "")
        return moment if moment.tzinfo else None
    return None


def _recorded_day(captured: datetime | None, created_unix: int) -> int | None:
    """Days since 1970, at the camera's own time of day where that is known."""
    if captured:
        return (captured.date() - date(1970, 1, 1)).days
    return created_unix // 86400 if created_unix > 0 else None


def _counted_text(raw: bytes) -> str:
    """QuickTime puts a length byte before a name, and ISO a zero after it."""
    if raw and (raw[0] < 32 or raw[0] == len(raw) - 1):
        raw = raw[1 : 1 + raw[0]]
    return text(raw)


def _first_match(pattern: re.Pattern[str], names: list[str]) -> str | None:
    return next(filter(pattern.search, names), None)


def _find_signature(stream: bytes) -> str | None:
    for prefix, pattern in _STREAM_SIGNATURES:
        if prefix in stream and (match := pattern.search(stream)):
            return match[0].decode()
    return None
