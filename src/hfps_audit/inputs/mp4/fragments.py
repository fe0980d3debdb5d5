"""A track's samples in movie fragments: `trex` and `tfhd` defaults, `tfdt` times, `trun` runs."""

from collections.abc import Iterator
from struct import Struct
from typing import Any, NamedTuple

import numpy as np

from ...model.arrays import Ints, prefix_sums
from ...model.clip import Note
from ...model.errors import MalformedError, TruncatedError, UnsupportedError
from ...model.limits import MAX_FRAMES, MAX_SPAN_TICKS, check_limit
from ..byte_reader import Reader
from .atoms import U32, Atom, children, fields, required, versioned
from .samples import Samples, check_durations, check_media_end

_TREX = Struct(">4xI4xIII")  # track id; default duration, size and flags
_TFDT = (Struct(">4xI"), Struct(">4xq"))
# The fields that a flag makes present, after the track id or the sample count.
_TFHD_FIELDS = ((0x1, "q"), (0x2, "I"), (0x8, "I"), (0x10, "I"), (0x20, "I"))
_TRUN_FIELDS = ((0x1, "i"), (0x4, "I"))
_DURATION, _SIZE, _FLAGS, _OFFSET = 0x100, 0x200, 0x400, 0x800  # those of each sample
_NOT_A_KEYFRAME = 0x10000  # in a sample's flags
_DURATION_IS_EMPTY = 0x10000
_ABSENT = -1


class Run(NamedTuple):
    """A `trun`, with what it inherits from its `traf`."""

    table: bytes  # the fields of each sample
    track_id: int
    samples: int
    fields: int  # the flags that say which those are
    data_start: int
    default_duration: int
    default_size: int
    default_flags: int
    first_flags: int
    start_ticks: int  # only in the first run after a `tfdt`
    moof_offset: int


def read_fragment(reader: Reader, moof: Atom) -> Iterator[Run]:
    reader.reserve(moof.end - moof.start)
    reader.read(moof.start, moof.end - moof.start + 16)  # one fetch, up to the next atom's body
    for traf in children(reader, moof):
        if traf.kind != b"traf":
            continue
        atoms = children(reader, traf)
        parts = {atom.kind: atom for atom in atoms}
        flags, _, header = _flagged(reader, required(parts, traf, b"tfhd"), _TFHD_FIELDS)
        track_id, base, _, *defaults = header
        start_ticks = _ABSENT
        if tfdt := parts.get(b"tfdt"):
            (start_ticks,) = versioned(reader, tfdt, _TFDT)
        elif flags & _DURATION_IS_EMPTY:
            raise UnsupportedError("a fragment declares a pause, and no tfdt says when it ends")
        for trun in (atom for atom in atoms if atom.kind == b"trun"):
            flags, table_at, (count, offset, first_flags) = _flagged(reader, trun, _TRUN_FIELDS)
            length = 4 * count * (flags & 0xF00).bit_count()
            if table_at + length > trun.end:
                raise MalformedError(f"{trun.where} is too short for its fields")
            # Without a base offset, data may follow another track's. The moof is a lower bound.
            data_start = (moof.start if base == _ABSENT else base) + (offset if flags & 1 else 0)
            if count:
                own = (reader.read(table_at, length), track_id, count, flags, data_start)
                yield Run._make((*own, *defaults, first_flags, start_ticks, moof.start))
                start_ticks = _ABSENT


def _flagged(
    reader: Reader, atom: Atom, optional: tuple[tuple[int, str], ...]
) -> tuple[int, int, list[int]]:
    """An atom's flags, where its fields end, and those: one word, then the `optional` ones."""
    (flags,) = fields(reader, atom, U32)
    layout = Struct(">4xI" + "".join([code for bit, code in optional if flags & bit]))
    word, *present = fields(reader, atom, layout)
    values = [present.pop(0) if flags & bit else _ABSENT for bit, _ in optional]
    return flags, atom.body + layout.size, [word, *values]


def append_fragments(
    earlier: Samples, listed: list[Run], defaults: tuple[int, ...], media_end: int
) -> Samples:
    """`earlier`, the samples that `moov` lists, followed by those of the track's runs."""
    if not all(0 <= run.data_start <= media_end for run in listed):
        raise TruncatedError("media data is missing: a fragment points outside it")
    tables, *columns = zip(*listed, strict=True)
    runs: Any = Run(b"".join(tables), *np.array(columns, np.int64))  # a column in each field
    total = int(runs.samples.sum())
    check_limit(total + len(earlier.sizes), MAX_FRAMES, "frames")
    if total > media_end:
        raise TruncatedError(f"media data is missing: {total:,} frames cannot fit in the file")

    first = prefix_sums(runs.samples)
    durations, sizes, flags, offsets = _sample_fields(runs, defaults)
    has_own = runs.first_flags != _ABSENT
    flags[first[:-1][has_own]] = runs.first_flags[has_own]
    sizes &= 0xFFFFFFFF  # unlike times, they have no sign
    run_bytes = np.add.reduceat(sizes, first[:-1])
    check_media_end(int((runs.data_start + run_bytes).max()), media_end)
    check_durations(durations[:-1], "a trun")

    # A run starts at its tfdt; one without continues from the run before it.
    elapsed = prefix_sums(durations)
    shifts = np.append(earlier.end_ticks, runs.start_ticks - elapsed[first[:-1]])
    latest_anchor = np.maximum.accumulate((runs.start_ticks != _ABSENT) * np.arange(1, len(shifts)))
    shifts = shifts[latest_anchor]
    steps = np.diff(shifts, prepend=earlier.end_ticks if len(earlier.sizes) else shifts[0])
    check_limit(np.abs(steps.astype(float)).sum(), MAX_SPAN_TICKS, "ticks between fragments")
    duration_before = np.append(earlier.last_duration_ticks, durations[first[1:-1] - 1])
    overlaps = np.flatnonzero((steps < 0) & (steps + duration_before <= 0))
    if len(overlaps):
        raise MalformedError(
            f"the fragment at byte {runs.moof_offset[overlaps[0]]:,} starts before the one "
            "ahead of it ends",
            "time-runs-backwards",
        )
    gaps = np.flatnonzero(2 * steps > duration_before)
    notes: tuple[Note, ...] = earlier.notes
    if len(gaps):
        frame = len(earlier.sizes) + first[gaps[0]]
        message = f"time jumps ahead between fragments, first before stored frame {frame:,}"
        notes += (("fragment-gap", message),)

    times = elapsed[:-1] + shifts.repeat(runs.samples) + offsets
    return earlier._replace(
        ticks=np.append(earlier.ticks, times),
        sizes=np.append(earlier.sizes, sizes),
        is_keyframe=np.append(earlier.is_keyframe, flags & _NOT_A_KEYFRAME == 0),
        first_offset=earlier.first_offset if len(earlier.sizes) else listed[0].data_start,
        notes=notes,
    )


def _sample_fields(runs: Any, defaults: tuple[int, ...]) -> Iterator[Ints]:
    """Each sample's duration, size, flags and composition offset."""
    words = np.frombuffer(runs.table + bytes(4), ">i4")  # an absent field reads the padding
    bits = (_DURATION, _SIZE, _FLAGS, _OFFSET)
    is_present = [(runs.fields & bit > 0).repeat(runs.samples) for bit in bits]
    at = prefix_sums(np.sum(is_present, axis=0))[:-1]
    inherited = (runs.default_duration, runs.default_size, runs.default_flags, 0 * runs.samples)
    for present, own, fallback in zip(is_present, inherited, (*defaults, 0), strict=True):
        default = np.where(own == _ABSENT, fallback, own).astype(np.int32).repeat(runs.samples)
        yield np.where(present, words[at], default).astype(np.int64)
        at += present


def track_defaults(reader: Reader, moov_children: list[Atom], track_id: int) -> tuple[int, ...]:
    for mvex in moov_children:
        for trex in children(reader, mvex) if mvex.kind == b"mvex" else ():
            if trex.kind == b"trex" and (found := fields(reader, trex, _TREX))[0] == track_id:
                return found[1:]
    raise MalformedError(f"the file has fragments, and no trex atom for track {track_id}")
