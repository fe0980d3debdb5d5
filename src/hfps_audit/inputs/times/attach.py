"""Makes a clip of a times file, or gives its times to a clip that has pictures."""

import os
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...model.arrays import Ints
from ...model.clip import Clip, Origin
from ...model.errors import ClipError
from ...model.file_names import natural_key
from ...model.limits import MAX_TABLE_BYTES, check_limit
from ...model.urls import redact
from ...model.wording import counted
from ..byte_reader import Reader
from ..storage import open_reader
from .timeline import Times, parse_times


def read_alone(
    reader: Reader, path: str | None, column: str | int | None, unit: str | None
) -> Clip:
    times = parse_times(_all_bytes(reader), column, unit)
    origin = Origin(timed_by=f"this file{times.reading}")
    return Clip(
        times.ticks, times.timescale, times.cuts, origin, None, path, times.notes, times.lost
    )


def load_times(
    location: str, column: str | int | None, unit: str | None, with_names: bool = False
) -> Times:
    try:
        with open_reader(location) as reader:
            return parse_times(_all_bytes(reader), column, unit, with_names)
    except ClipError as error:
        finding_id = "no-times" if error.finding_id == "not-found" else error.finding_id
        raise ClipError(f"the times file {redact(location)}: {error}", finding_id) from error


def with_times(clip: Clip, times: Times, location: str) -> Clip:
    """There must be a row for each frame shown, or for each one stored."""
    name, rows = redact(location), len(times.ticks)
    ticks, cuts, lost = times.ticks, times.cuts, times.lost
    if rows != clip.frames:
        if not clip.media or rows != len(clip.media.ticks) or not clip.frames:
            raise count_mismatch(name, rows, counted(clip.frames, "frame"))
        ticks, cuts, lost = _shown_only(times, np.arange(rows)[clip.media.shown])
    timed_by = f"{os.path.basename(name.rstrip('/')) or name}{times.reading}"
    return replace(
        clip,
        ticks=ticks,
        timescale=times.timescale,
        cuts=np.union1d(cuts, clip.cuts) if len(clip.cuts) else cuts,
        lost=lost,
        notes=clip.notes + times.notes,
        own=clip if clip.media and not clip.media.files else None,
        source=replace(clip.source, timed_by=timed_by, untimed=None),
    )


def numbered_series(path: str) -> list[str]:
    """The files in its folder whose names differ only in the last number, as 0.avi and 1.avi."""
    folder, name = os.path.split(path)
    match = re.fullmatch(r"(.*?)[0-9]+([^0-9]*\.\w+)", name) if os.path.isfile(path) else None
    if not match:
        return []
    pattern = re.compile(f"{re.escape(match[1])}[0-9]+{re.escape(match[2])}")
    names = sorted(filter(pattern.fullmatch, os.listdir(folder or ".")), key=natural_key)
    return [os.path.join(folder, each) for each in names]


def with_its_rows(
    clip: Clip, series: list[str], times: Times, location: str, count_frames: Callable[[str], int]
) -> Clip:
    """`clip` is one of `series`, which must have as many frames in all as there are rows."""
    counts = []
    for part in series:
        try:
            counts.append(count_frames(part))
        except ClipError as error:
            raise ClipError(f"{part}, which shares its times: {error}", "times-mismatch") from error
    if sum(counts) != len(times.ticks):
        frames = f"{counted(clip.frames, 'frame')}, or {sum(counts):,} in the {len(series)} parts"
        raise count_mismatch(location, len(times.ticks), frames)
    first = sum(
        counts[: list(map(os.path.basename, series)).index(os.path.basename(clip.path or ""))]
    )
    last = first + clip.frames - 1
    notes = times.notes
    intervals = np.diff(times.ticks)
    if first and (slots := intervals[first - 1] / max(np.median(intervals), 1)) > 1.5:
        missing = counted(round(slots) - 1, "frame")
        notes += (("fragment-gap", f"{missing} missing between the part before and this one"),)
    rows = replace(
        times,
        ticks=times.ticks[first : last + 1] - times.ticks[first],
        cuts=times.cuts[(times.cuts >= first) & (times.cuts < last)] - first,
        lost=None if times.lost is None else times.lost[first:last],
        reading=f"{times.reading}, rows {first + 1:,} to {last + 1:,}",
        notes=notes,
    )
    return replace(with_times(clip, rows, location), series=os.path.realpath(series[0]))


def count_mismatch(name: str, rows: int, frames: str) -> ClipError:
    return ClipError(f"{name} has {counted(rows, 'row')} for {frames}", "times-mismatch")


def _all_bytes(reader: Reader) -> bytes:
    check_limit(reader.size, MAX_TABLE_BYTES, "bytes of times")
    return reader.read(0, reader.size)


def _shown_only(times: Times, positions: Ints) -> tuple[Ints, Ints, Ints | None]:
    """An edit may go back, so the interval across a cut is that of the frame before it."""
    before = np.minimum(positions[:-1], len(times.ticks) - 2)
    is_cut = (np.diff(positions) != 1) | np.isin(before, times.cuts)
    ticks = np.append(0, np.diff(times.ticks)[before].cumsum())
    return ticks, np.flatnonzero(is_cut), None if times.lost is None else times.lost[before]
