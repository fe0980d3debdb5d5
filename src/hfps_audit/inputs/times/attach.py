"""Gives the times of a times file to a clip that has pictures."""

import os
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...model.arrays import Ints, prefix_sums
from ...model.clip import Clip, Origin
from ...model.errors import ClipError
from ...model.file_names import natural_key
from ...model.urls import redact
from ...model.wording import counted
from ..storage import open_reader
from .timeline import Times, parse_times


def load_times(
    location: str, column: str | int | None, unit: str | None, with_names: bool = False
) -> Times:
    try:
        with open_reader(location) as reader:
            return parse_times(reader, os.path.basename(redact(location)), column, unit, with_names)
    except ClipError as error:
        finding_id = "no-times" if error.finding_id == "not-found" else error.finding_id
        raise ClipError(f"the times file {redact(location)}: {error}", finding_id) from error


def with_times(clip: Clip, times: Clip, location: str) -> Clip:
    """There must be a row for each frame shown, or for each one stored."""
    if times.frames != clip.frames:
        if not clip.media or times.frames != len(clip.media.ticks) or not clip.frames:
            raise count_mismatch(location, times.frames, counted(clip.frames, "frame"))
        times = _only_rows(times, np.arange(times.frames)[clip.media.shown])
    return replace(
        clip,
        ticks=times.ticks,
        timescale=times.timescale,
        cuts=np.union1d(times.cuts, clip.cuts) if len(clip.cuts) else times.cuts,
        lost=times.lost,
        notes=clip.notes + times.notes,
        own=clip if clip.media and not clip.media.files else None,
        source=replace(clip.source, timed_by=times.source.timed_by, untimed=None),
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
    clip: Clip, series: list[str], times: Clip, location: str, count_frames: Callable[[str], int]
) -> Clip:
    """`clip` is one of `series`, which must have as many frames in all as there are rows."""
    counts = []
    for part in series:
        try:
            counts.append(count_frames(part))
        except ClipError as error:
            raise ClipError(f"{part}, which shares its times: {error}", "times-mismatch") from error
    if sum(counts) != times.frames:
        frames = f"{counted(clip.frames, 'frame')}, or {sum(counts):,} in the {len(series)} parts"
        raise count_mismatch(location, times.frames, frames)
    earlier = list(map(os.path.basename, series)).index(os.path.basename(clip.path or ""))
    first, notes = sum(counts[:earlier]), times.notes
    intervals = np.diff(times.ticks)
    if first and (slots := intervals[first - 1] / max(np.median(intervals), 1)) > 1.5:
        missing = counted(round(slots) - 1, "frame")
        notes += (("fragment-gap", f"{missing} missing between the part before and this one"),)
    timed_by = f"{times.source.timed_by}, rows {first + 1:,} to {first + clip.frames:,}"
    rows = _only_rows(times, first + np.arange(clip.frames))
    rows = replace(rows, source=Origin(timed_by=timed_by), notes=notes)
    return replace(with_times(clip, rows, location), series=os.path.realpath(series[0]))


def count_mismatch(location: str, rows: int, frames: str) -> ClipError:
    message = f"{redact(location)} has {counted(rows, 'row')} for {frames}"
    return ClipError(message, "times-mismatch")


def _only_rows(times: Clip, rows: Ints) -> Clip:
    """An edit may go back, so the interval across a cut is that of the frame before it."""
    before = np.minimum(rows[:-1], times.frames - 2)
    cuts = np.flatnonzero((np.diff(rows) != 1) | np.isin(before, times.cuts))
    lost = None if times.lost is None else times.lost[before]
    return replace(times, ticks=prefix_sums(np.diff(times.ticks)[before]), cuts=cuts, lost=lost)
