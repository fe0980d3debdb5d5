"""One times file for a numbered series of videos, as Miniscope writes: 0.avi, 1.avi and so on."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...model.clip import Clip
from ...model.errors import ClipError
from ...model.file_names import natural_key
from ...model.wording import counted
from .attach import count_mismatch, with_times
from .timeline import Times


def numbered_series(path: str) -> list[str]:
    """The files in its folder whose names differ from its own only in the last number."""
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
