"""Chooses the reader for a clip's kind."""

import os
from dataclasses import replace
from functools import lru_cache, partial

from ..model.clip import Clip, Location
from ..model.errors import ClipError, MissingExtraError, require_extra
from ..model.policy import check_setting
from .kinds import recognise, require_whole
from .mp4.movie import read_movie
from .storage import display_name, open_binary, open_reader
from .times.location import times_location


def read_clip(
    source: Location,
    track: int | None = None,
    evidence: bool = False,
    *,
    times: str | os.PathLike[str] | None = None,
    time_column: str | int | None = None,
    time_unit: str | None = None,
) -> Clip:
    """Read the timeline of a path, a URL or a seekable binary file, or raise a `ClipError`.

    `track` is a track id; `evidence` also gathers frame sizes; `times` replaces the clip's own.
    """
    column, unit = check_setting("time_column", time_column), check_setting("time_unit", time_unit)
    path = os.fspath(source) if isinstance(source, str | os.PathLike) else display_name(source)
    location = None if times is None else times_location(check_setting("times", times), path)
    if path and os.path.isdir(path):
        from .image_folder import read_images

        return read_images(path, location, column, unit, evidence)
    clip = _read_file(source, track, evidence, column, unit)
    if location is None:
        return clip
    from .times.attach import load_times, numbered_series, with_its_rows, with_times

    loaded = load_times(location, column, unit).clip
    is_longer = loaded.frames > max(clip.frames, clip.stored_frames)
    is_shared = is_longer and "{stem}" not in str(times)  # else each video has a file of its own
    if path and is_shared and len(parts := numbered_series(path)) > 1:
        return with_its_rows(clip, parts, loaded, location, partial(_count_frames, track=track))
    return with_times(clip, loaded, location)


def _count_frames(path: str, track: int | None) -> int:
    with open_binary(path) as file:
        status = os.fstat(file.fileno())
    return _frames_of(os.path.abspath(path), track, (status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=4096)
def _frames_of(path: str, track: int | None, _version: tuple[int, int]) -> int:
    """Remembered, since each part of a series needs the length of every other."""
    return read_clip(path, track).frames


def _read_file(
    source: Location, track: int | None, evidence: bool, column: str | int | None, unit: str | None
) -> Clip:
    """Each kind's module is imported only when it is met, so that an MP4 audit starts quickly."""
    path = display_name(source)
    with open_reader(source) as reader:
        kind = recognise(reader, path)
        require_whole(reader, kind)
        if kind == "mov":
            return read_movie(reader, path, track, evidence)
        if kind == "times":
            from .times.timeline import parse_times

            return replace(parse_times(reader, "this file", column, unit).clip, path=path)
        if kind == "cine":
            from .cine import read_cine

            return read_cine(reader, path, evidence)
    try:
        require_extra("video", "this container", "av")
    except MissingExtraError as error:
        raise ClipError(str(error), "missing-extra") from None
    from .demuxed import read_demuxed

    return read_demuxed(source, path, kind, track, evidence)
