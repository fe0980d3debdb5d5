"""Track headers, and the choice of the main video track."""

from struct import Struct
from typing import NamedTuple

from ...model.errors import MalformedError, NotAMovieError
from ..byte_reader import Reader
from .atoms import U32, Atom, by_kind, fields, payload, required, walk
from .samples import sample_count

_TKHD = (Struct(">3xB8xI"), Struct(">3xB16xI"))  # flags and track id, by version
_CLOCK = (Struct(">12xII"), Struct(">20xIQ"))  # mvhd and mdhd: timescale and duration
_CREATED = (Struct(">4xI"), Struct(">4xQ"))
_SHOWN = (Struct(">20xI"), Struct(">28xQ"))
_SECONDS_FROM_1904_TO_1970 = 2_082_844_800
_SAMPLE_ENTRY = Struct(">12x4s24xHH14x32s")  # format, width, height, compressor name
_SIDE_PICTURE_REFERENCES = (b"thmb", b"auxl", b"vdep")  # thumbnails, alpha, depth
_PREVIEW_AREA_RATIO = 4  # a track this many times smaller than another is its preview
_DESCRIPTION_BYTES = 8192  # x265 signs inside the codec configuration


class Track(NamedTuple):
    id: int
    handler: bytes
    handler_name: bytes
    enabled: bool
    parts: dict[bytes, Atom]  # children of `trak`
    media: dict[bytes, Atom]  # children of `mdia`


class VideoTrack(NamedTuple):
    track: Track
    stbl: Atom
    tables: dict[bytes, Atom]
    frames: int
    description: bytes  # the start of `stsd`
    format: bytes
    width: int
    height: int
    compressor_name: bytes
    rival_ids: tuple[int, ...] = ()  # other tracks that could pass for the main one


def read_tracks(reader: Reader, moov_children: list[Atom]) -> list[Track]:
    tracks = []
    for trak in moov_children:
        if trak.kind != b"trak":
            continue
        parts = by_kind(reader, trak)
        mdia = required(parts, trak, b"mdia")
        media = by_kind(reader, mdia)
        # Only this hdlr gives the type; QuickTime's second one, in minf, is a data handler.
        hdlr = payload(reader, required(media, mdia, b"hdlr"), 256)
        flags, track_id = _versioned(reader, required(parts, trak, b"tkhd"), _TKHD)
        tracks.append(Track(track_id, hdlr[8:12], hdlr[24:], bool(flags & 1), parts, media))
    return tracks


def read_clock(reader: Reader, header: Atom) -> tuple[int, int]:
    """The timescale and the duration in an `mvhd` or `mdhd`."""
    timescale, duration = _versioned(reader, header, _CLOCK)
    return timescale, duration


def read_created_unix(reader: Reader, mvhd: Atom) -> int:
    return _versioned(reader, mvhd, _CREATED)[0] - _SECONDS_FROM_1904_TO_1970


def read_shown_ticks(reader: Reader, track: Track) -> int:
    """A track's duration after its edits, on the movie's clock."""
    return _versioned(reader, track.parts[b"tkhd"], _SHOWN)[0]


def read_timescale(reader: Reader, header: Atom) -> int:
    timescale, _ = read_clock(reader, header)
    if not timescale:
        raise MalformedError(f"{header.where} has a timescale of 0")
    return timescale


def choose_video(
    reader: Reader, tracks: list[Track], fragment_frames: dict[int, int], track_id: int | None
) -> VideoTrack:
    """The track asked for, else the first that is enabled, has several frames and is no preview."""
    videos = [track for track in tracks if track.handler == b"vide"]
    if track_id is not None:
        for track in videos:
            if track.id == track_id:
                return _read_video(reader, track, fragment_frames)
        ids = ", ".join(str(track.id) for track in videos) or "none"
        raise NotAMovieError(
            f"there is no video track {track_id} (video tracks: {ids})", "no-video"
        )

    side_pictures = _side_picture_ids(reader, tracks)
    candidates = [
        _read_video(reader, t, fragment_frames) for t in videos if t.id not in side_pictures
    ]
    filled = [video for video in candidates if video.frames]
    if not filled:
        cause = "the video track has no frames" if candidates else "there is no video track"
        raise NotAMovieError(cause, "no-video")
    best = max((video.track.enabled, video.frames > 1) for video in filled)
    equals = [video for video in filled if (video.track.enabled, video.frames > 1) == best]
    largest = max(video.width * video.height for video in equals)
    chosen = next(
        (v for v in equals if v.width * v.height * _PREVIEW_AREA_RATIO > largest), equals[0]
    )
    return chosen._replace(rival_ids=tuple(v.track.id for v in equals if v is not chosen))


def _versioned(reader: Reader, atom: Atom, layouts: tuple[Struct, Struct]) -> tuple[int, ...]:
    return fields(reader, atom, layouts[payload(reader, atom, 1) == b"\1"])


def _side_picture_ids(reader: Reader, tracks: list[Track]) -> set[int]:
    ids = set()
    for track in tracks:
        for reference in walk(reader, track.parts[b"tref"]) if b"tref" in track.parts else ():
            if reference.kind in _SIDE_PICTURE_REFERENCES:
                ids.add(track.id)
            elif reference.kind == b"chap":
                targets = payload(reader, reference, 1024)
                ids.update(target for (target,) in U32.iter_unpack(targets[: len(targets) & ~3]))
    return ids


def _read_video(reader: Reader, track: Track, fragment_frames: dict[int, int]) -> VideoTrack:
    minf = required(track.media, track.parts[b"mdia"], b"minf")
    stbl = required(by_kind(reader, minf), minf, b"stbl")
    tables = by_kind(reader, stbl)
    frames = sample_count(reader, tables) + fragment_frames.get(track.id, 0)
    stsd = tables.get(b"stsd")  # sample descriptions
    description = payload(reader, stsd, _DESCRIPTION_BYTES) if stsd else b""
    entry = _SAMPLE_ENTRY.unpack_from(description.ljust(_SAMPLE_ENTRY.size, b"\0"))
    return VideoTrack(track, stbl, tables, frames, description, *entry)
