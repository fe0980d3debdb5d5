"""A track's samples in movie fragments: `trex` and `tfhd` defaults, `tfdt` times, `trun` runs."""

from __future__ import annotations

from struct import Struct
from typing import NamedTuple

import numpy as np

from ...model.arrays import Bools, Ints, prefix_sums, ranges
from ...model.clip import Note
from ...model.errors import MalformedError, TruncatedError, UnsupportedError
from ...model.limits import MAX_FRAMES, MAX_SPAN_TICKS, check_limit
from .atoms import children, fields
from .fragment_index import FragmentIndex
from .layout import Layout
from .samples import Samples, check_durations, check_media_end

_TREX = Struct(">4xI4xIII")  # track id; default duration, size and flags
_NOT_A_KEYFRAME = 0x10000  # in a sample's flags
_DURATION_IS_EMPTY = 0x10000


class Fragments:
    """The gathered fragments, with big-endian integers readable at any byte offsets."""

    def __init__(self, index: FragmentIndex) -> None:
        self.trafs, self.truns = index.rows()
        # The padding lets an absent field be read and then discarded.
        data = index.data + bytes(48)
        self._words = np.ndarray((len(data) - 3,), ">u4", data, strides=(1,))

    def u32(self, offsets: Ints) -> Ints:
        return np.asarray(self._words[offsets], np.int64)

    def u64(self, offsets: Ints) -> Ints:
        return self.u32(offsets) << 32 | self.u32(offsets + 4)


class _Runs(NamedTuple):
    """One row for each `trun` of the track, with what it inherits from its `traf`."""

    counts: Ints
    flags: Ints
    table: Ints  # where its per-sample fields start
    data_start: Ints
    default_duration: Ints
    default_size: Ints
    default_flags: Ints
    first_flags: Ints  # of its first sample
    is_anchored: Bools  # the first run after a `tfdt`
    anchor_ticks: Ints
    moof_offset: Ints


def count_by_track(moofs: Fragments) -> dict[int, int]:
    """How many samples the fragments hold for each track id."""
    trafs, truns = moofs.trafs, moofs.truns
    ids, rows = np.unique(moofs.u32(trafs[truns[:, 0], 1] + 4), return_inverse=True)
    counts = np.bincount(rows, moofs.u32(truns[:, 1] + 4)).astype(np.int64)
    return dict(zip(ids.tolist(), counts.tolist(), strict=True))


def append_fragments(layout: Layout, moofs: Fragments, track_id: int, earlier: Samples) -> Samples:
    """`earlier`, the samples that `moov` lists, followed by those in the fragments."""
    runs = _read_runs(layout, moofs, track_id)
    total = int(runs.counts.sum())
    if not total:
        return earlier
    check_limit(total + len(earlier.sizes), MAX_FRAMES, "frames")
    if total > layout.media_end:
        raise TruncatedError(f"media data is missing: {total:,} frames cannot fit in the file")

    first = prefix_sums(runs.counts)
    durations, sizes, flags, offsets = _sample_fields(moofs, runs)
    run_bytes = np.add.reduceat(sizes, first[:-1])
    check_media_end(int((runs.data_start + run_bytes).max()), layout.media_end)
    check_durations(durations[:-1], "a trun")

    # A run starts at its tfdt; one without continues from the run before it.
    elapsed = prefix_sums(durations)
    shifts = np.append(earlier.end_ticks, runs.anchor_ticks - elapsed[first[:-1]])
    latest_anchor = np.maximum.accumulate(runs.is_anchored * np.arange(1, len(shifts)))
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

    times = elapsed[:-1] + shifts.repeat(runs.counts) + offsets
    if not len(earlier.sizes):
        # No edit hides a fragment's frames, so "not the first" is all that matters.
        is_late = total > 1 and bool(runs.first_flags[0] & _NOT_A_KEYFRAME)
        earlier = earlier._replace(
            first_offset=int(runs.data_start[0]), first_keyframe=int(is_late)
        )
    if earlier.is_keyframe is not None:
        flags[first[:-1]] = runs.first_flags
        is_keyframe = np.append(earlier.is_keyframe, ~_has(flags, _NOT_A_KEYFRAME))
        earlier = earlier._replace(is_keyframe=is_keyframe)
    return earlier._replace(
        ticks=np.concatenate([earlier.ticks, times]),
        sizes=np.concatenate([earlier.sizes, sizes]),
        notes=notes,
    )


def _read_runs(layout: Layout, moofs: Fragments, track_id: int) -> _Runs:
    trafs, truns = moofs.trafs, moofs.truns
    moof_offset, tfhd, tfhd_end, tfdt, tfdt_end = trafs.T
    is_ours = moofs.u32(tfhd + 4) == track_id

    flags = moofs.u32(tfhd)
    duration_at = tfhd + 8 + 8 * _has(flags, 0x1) + 4 * _has(flags, 0x2)
    size_at = duration_at + 4 * _has(flags, 0x8)
    _check_room(size_at + 4 * _has(flags, 0x10), tfhd_end, moof_offset, "tfhd")
    trex_duration, trex_size, trex_flags = _track_defaults(layout, track_id)
    duration = np.where(_has(flags, 0x8), moofs.u32(duration_at), trex_duration)
    size = np.where(_has(flags, 0x10), moofs.u32(size_at), trex_size)
    sample_flags = np.where(
        _has(flags, 0x20), moofs.u32(size_at + 4 * _has(flags, 0x10)), trex_flags
    )
    # Without a base offset, data may follow another track's. The moof is then a lower bound.
    base = np.where(_has(flags, 0x1), moofs.u64(tfhd + 8), moof_offset)

    has_time = tfdt_end > tfdt
    is_wide = has_time & (moofs.u32(tfdt) >> 24 == 1)
    _check_room(tfdt + 8 * has_time + 4 * is_wide, tfdt_end, moof_offset, "tfdt")
    time = np.where(is_wide, moofs.u64(tfdt + 4), moofs.u32(tfdt + 4))
    if (is_ours & _has(flags, _DURATION_IS_EMPTY)).any() and not has_time[is_ours].all():
        raise UnsupportedError("a fragment declares a pause, and no tfdt says when video resumes")

    row, trun, trun_end = truns[is_ours[truns[:, 0]]].T
    run_flags, counts = moofs.u32(trun), moofs.u32(trun + 4)
    table = trun + 8 + 4 * _has(run_flags, 0x1) + 4 * _has(run_flags, 0x4)
    _check_room(table + counts * _entry_bytes(run_flags), trun_end, moof_offset[row], "trun")
    data_offset = np.where(_has(run_flags, 0x1), _signed(moofs.u32(trun + 8)), 0)

    own_flags = moofs.u32(table + _entry_bytes(run_flags & 0x300))
    first_flags = np.where(_has(run_flags, 0x400), own_flags, sample_flags[row])
    first_flags = np.where(_has(run_flags, 0x4), moofs.u32(table - 4), first_flags)

    kept = counts > 0
    row = row[kept]
    data_start = base[row] + data_offset[kept]
    if len(row) and not 0 <= data_start.min() <= data_start.max() <= layout.media_end:
        raise TruncatedError("media data is missing: a fragment points outside it")
    is_anchored = has_time[row] & (np.diff(row, prepend=-1) > 0)
    return _Runs(
        counts[kept],
        run_flags[kept],
        table[kept],
        data_start,
        duration[row],
        size[row],
        sample_flags[row],
        first_flags[kept],
        is_anchored,
        time[row],
        moof_offset[row],
    )


def _sample_fields(moofs: Fragments, runs: _Runs) -> tuple[Ints, Ints, Ints, Ints]:
    """Each sample's duration, size, flags and composition offset."""
    entry_bytes = _entry_bytes(runs.flags).repeat(runs.counts)
    entry_at = runs.table.repeat(runs.counts)
    entry_at += entry_bytes * ranges(np.zeros_like(runs.counts), runs.counts)

    def field(bit: int, defaults: Ints) -> Ints:
        present = _has(runs.flags, bit)
        if not present.any():
            return defaults.repeat(runs.counts)
        values = moofs.u32(entry_at + _entry_bytes(runs.flags & (bit - 1)).repeat(runs.counts))
        return np.where(present.repeat(runs.counts), values, defaults.repeat(runs.counts))

    return (
        _signed(field(0x100, runs.default_duration)),
        field(0x200, runs.default_size),
        field(0x400, runs.default_flags),
        _signed(field(0x800, np.zeros_like(runs.counts))),
    )


def _track_defaults(layout: Layout, track_id: int) -> tuple[int, int, int]:
    reader = layout.header_reader
    for mvex in layout.moov_children:
        for trex in children(reader, mvex) if mvex.kind == b"mvex" else ():
            if trex.kind == b"trex":
                found_id, duration, size, flags = fields(reader, trex, _TREX)
                if found_id == track_id:
                    return duration, size, flags
    raise MalformedError(f"the file has fragments, and no trex atom for track {track_id}")


def _has(flags: Ints, bit: int) -> Bools:
    return (flags & bit).astype(bool)


def _signed(words: Ints) -> Ints:
    return words.astype(np.int32).astype(np.int64)


def _entry_bytes(trun_flags: Ints) -> Ints:
    field_count: Ints = np.sum([trun_flags >> bit & 1 for bit in range(8, 12)], axis=0)
    return 4 * field_count


def _check_room(needed_end: Ints, end: Ints, moof_offset: Ints, kind: str) -> None:
    short = np.flatnonzero(needed_end > end)
    if len(short):
        raise MalformedError(
            f"moof/traf/{kind} in the fragment at byte {moof_offset[short[0]]:,} "
            "is too short for its fields"
        )
