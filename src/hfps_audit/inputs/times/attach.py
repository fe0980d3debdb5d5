"""Makes a clip of a times file, or gives its times to a clip that has pictures."""

from __future__ import annotations

import os
from dataclasses import replace

import numpy as np

from ...model.arrays import Ints
from ...model.clip import Clip, Origin
from ...model.errors import ClipError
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
