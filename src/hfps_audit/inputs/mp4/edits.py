"""`elst` (edit list): which stored frames are shown, and in what order."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import NO_INDICES, Ints, prefix_sums, ranges
from ...model.clip import Note
from ...model.errors import MalformedError, UnsupportedError
from ...model.limits import MAX_EDITS, MAX_FRAMES, MAX_SPAN_TICKS, check_limit
from ..byte_reader import Reader
from .atoms import VERSION_AND_COUNT, Atom, by_kind, entries, fields
from .tracks import Track, read_timescale

_ENTRY = tuple(
    np.dtype([("duration", f">u{width}"), ("media_time", f">i{width}"), ("rate", ">i4")])
    for width in (4, 8)
)
NORMAL_RATE = 1 << 16  # 16.16 fixed point
_FOREVER = 1 << 61


class Edits(NamedTuple):
    """Half-open ranges of media ticks, in the order in which they are shown."""

    starts: Ints
    ends: Ints
    notes: tuple[Note, ...] = ()
    ffmpeg_misreads: bool = False
    delay_seconds: float = 0.0  # of the empty edits that come first


def _everything(*notes: Note, ffmpeg_misreads: bool = False) -> Edits:
    return Edits(np.array([-_FOREVER]), np.array([_FOREVER]), notes, ffmpeg_misreads)


def read_edit_table(reader: Reader, elst: Atom) -> NDArray[Any]:
    version, count = fields(reader, elst, VERSION_AND_COUNT)
    check_limit(count, MAX_EDITS, "edits")
    return entries(reader, elst, _ENTRY[version == 1], count)


def read_edits(reader: Reader, track: Track, mvhd: Atom, timescale: int) -> Edits:
    edts = track.parts.get(b"edts")
    elst = edts and by_kind(reader, edts).get(b"elst")
    if not elst or not len(table := read_edit_table(reader, elst)):
        return _everything()

    movie_timescale = read_timescale(reader, mvhd)
    media_times = table["media_time"].astype(np.int64)
    if (earliest := media_times.min()) < -1:
        raise MalformedError(f"{elst.where} has an edit that starts at {earliest}")
    is_empty = media_times == -1  # such an edit shows nothing
    delay_seconds = float(table["duration"][: is_empty.argmin()].sum(dtype=float)) / movie_timescale
    has_late_gap = bool((is_empty[1:] > is_empty[:-1]).any())
    table, media_times = table[~is_empty], media_times[~is_empty]
    if not len(table):
        note = ("edit-ignored", "the edit list selects no media, so every frame was audited")
        return _everything(note, ffmpeg_misreads=True)

    starts = np.minimum(media_times, _FOREVER)
    if len(table) == 1 and table["duration"][0] == 0:
        note = ("open-edit", "the only edit has no duration, so it was read as open-ended")
        return Edits(starts, np.array([_FOREVER]), (note,), True, delay_seconds)

    notes: tuple[Note, ...] = ()
    rates = table["rate"]
    is_retimed = bool((rates != NORMAL_RATE).any())
    if is_retimed:
        if rates.min() <= 0:
            raise UnsupportedError(f"{elst.where} has an edit that freezes or reverses playback")
        notes += (("retimed", "an edit changes the playback speed; times are those of the media"),)
    spans = _media_spans(table["duration"], rates, movie_timescale, timescale)
    return Edits(starts, starts + spans, notes, is_retimed or has_late_gap, delay_seconds)


def for_fragments(edits: Edits, moov_ticks: Ints, ticks: Ints) -> Edits:
    """What is left of `edits` in a fragmented track.

    FFmpeg shows every sample of a fragment whatever the edits say, and frame numbers must match
    its output. So only the start applies, and only to the samples that `moov` lists.
    """
    start, end = int(edits.starts[0]), int(edits.ends[0])
    if not len(moov_ticks):
        start, misreads = -_FOREVER, False
    else:
        start = min(start, int(moov_ticks.max()) + 1)
        misreads = edits.ffmpeg_misreads or len(edits.starts) > 1 or end <= int(moov_ticks.max())
    shown = ticks[ticks >= start]
    notes: tuple[Note, ...] = ()
    if len(edits.starts) > 1 or ((shown < edits.starts[0]) | (shown >= end)).any():
        notes = (("edit-ignored", "edits do not trim fragments, so all their frames count"),)
    return Edits(np.array([start]), np.array([_FOREVER]), notes, misreads, edits.delay_seconds)


def apply_edits(media_ticks: Ints, edits: Edits) -> tuple[Ints, Ints, slice | Ints]:
    """The edits end to end: ticks from 0, cuts, and each frame's place in sorted `media_ticks`."""
    first, stop = media_ticks.searchsorted(edits.starts), media_ticks.searchsorted(edits.ends)
    if len(first) == 1:
        positions = slice(first[0], stop[0])
        ticks = media_ticks[positions]
        return ticks - ticks[:1], NO_INDICES, positions

    used = stop > first
    first, stop, starts, ends = first[used], stop[used], edits.starts[used], edits.ends[used]
    if not len(first):
        return NO_INDICES, NO_INDICES, NO_INDICES
    frames_before = prefix_sums(stop - first)
    check_limit(int(frames_before[-1]), MAX_FRAMES, "frames after edits")

    # Neighbours in the media keep their true interval. Across a cut, time is what the edits give.
    is_cut = first[1:] != stop[:-1]
    cuts = frames_before[1:-1][is_cut] - 1
    tails, heads = ends - media_ticks[stop - 1], media_ticks[first] - starts
    indices = ranges(first, stop - first)
    intervals = np.diff(media_ticks[indices])
    intervals[cuts] = (tails[:-1] + heads[1:])[is_cut]
    check_limit(intervals.sum(dtype=float), MAX_SPAN_TICKS, "ticks of duration")
    return prefix_sums(intervals), cuts, indices


def _media_spans(
    durations: NDArray[Any], rates: NDArray[Any], movie_timescale: int, timescale: int
) -> Ints:
    """Durations to the nearest media tick, as FFmpeg rounds. The products need over 64 bits."""
    divisor = movie_timescale * NORMAL_RATE
    scaled = durations.astype(object) * rates.astype(object) * timescale
    spans: Ints = np.minimum((scaled + divisor // 2) // divisor, _FOREVER).astype(np.int64)
    return spans
