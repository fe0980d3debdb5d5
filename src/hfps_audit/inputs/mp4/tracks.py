"""Track headers, and the choice of the main video track."""

from struct import Struct
from typing import NamedTuple

from ...model.clip import Note
from ...model.errors import MalformedError, NotAMovieError
from ..byte_reader import Reader
from .atoms import U32, Atom, by_kind, payload, required, versioned, walk
from .samples import sample_count

_TKHD = (Struct(">3xB8xI4xI"), Struct(">3xB16xI4xQ"))  # flags, track id and duration, by version
CLOCK = (Struct(">4xI4xII"), Struct(">4xQ8xIQ"))  # mvhd and mdhd: creation, timescale and duration
_SAMPLE_ENTRY = Struct(">12x4s24xHH14x32s")  # format, width, height, compressor name
_SIDE_PICTURE_REFERENCES = (b"thmb", b"auxl", b"vdep")  # thumbnails, alpha, depth
_PREVIEW_AREA_RATIO = 4  # a track this many times smaller than another is its preview
_DESCRIPTION_BYTES = 8192  # x265 signs inside the codec configuration


class Track(NamedTuple):
    id: int
    handler: bytes
    handler_name: bytes
    enabled: bool
    shown_ticks: int  # its duration after edits, on the movie's clock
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
        flags, track_id, shown = versioned(reader, required(parts, trak, b"tkhd"), _TKHD)
        tracks.append(Track(track_id, hdlr[8:12], hdlr[24:], bool(flags & 1), shown, parts, media))
    return tracks


def read_timescale(reader: Reader, header: Atom) -> int:
    timescale: int = versioned(reader, header, CLOCK)[1]
    if not timescale:
        raise MalformedError(f"{header.where} has a timescale of 0")
    return timescale


def choose_video(
    reader: Reader, tracks: list[Track], fragment_frames: dict[int, int], track_id: int | None
) -> tuple[VideoTrack, tuple[Note, ...]]:
    """The track asked for, else the first that is enabled, has several frames and is no preview."""
    videos = [track for track in tracks if track.handler == b"vide"]
    if track_id is not None:
        if track := next((track for track in videos if track.id == track_id), None):
            return _read_video(reader, track, fragment_frames), ()
        ids = ", ".join(str(track.id) for track in videos) or "none"
        message = f"there is no video track {track_id} (video tracks: {ids})"
        raise NotAMovieError(message, "no-video")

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
    at, notes = skip_previews([v.track.id for v in equals], [v.width * v.height for v in equals])
    return equals[at], notes


def skip_previews(ids: list[int], areas: list[int]) -> tuple[int, tuple[Note, ...]]:
    """The position of the first track that is no preview, and a note that names the others."""
    least = max(areas) / _PREVIEW_AREA_RATIO
    at = next((at for at, area in enumerate(areas) if area > least), 0)
    rivals = ", ".join(map(str, ids[:at] + ids[at + 1 :]))
    message = f"track {ids[at]} was audited; --track picks another: {rivals}"
    return at, (("other-tracks", message),) if rivals else ()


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
