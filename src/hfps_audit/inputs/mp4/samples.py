"""A track's sample tables, expanded to one time and one size for each sample."""

from struct import Struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import NO_INDICES, Bools, Ints, prefix_sums
from ...model.clip import Note
from ...model.errors import MalformedError, TruncatedError
from ...model.limits import MAX_FRAMES, check_limit
from ..byte_reader import Reader
from .atoms import Atom, entries, fields, required

# Values are signed whatever the version: iPhones write negative offsets in a version-0 ctts.
_RUN = np.dtype([("count", ">u4"), ("value", ">i4")])
_CHUNK_RUN = np.dtype((">u4", 3))  # first chunk, samples in each, description
_U8, _U16, _U32, _U64 = (np.dtype(f">u{width}") for width in (1, 2, 4, 8))
_SIZES_HEADER = Struct(">4xII")


class Samples(NamedTuple):
    """Samples in decode order."""

    ticks: Ints  # composition times
    sizes: NDArray[np.integer[Any]]
    is_keyframe: Bools
    first_offset: int = 0
    end_ticks: int = 0  # decode time after the last sample of `moov`
    last_duration_ticks: int = 0
    notes: tuple[Note, ...] = ()


def sample_count(reader: Reader, tables: dict[bytes, Atom]) -> int:
    sizes = tables.get(b"stsz") or tables.get(b"stz2")
    return int(fields(reader, sizes, _SIZES_HEADER)[1]) if sizes else 0


def read_samples(reader: Reader, stbl: Atom, tables: dict[bytes, Atom], media_end: int) -> Samples:
    """Every count is checked against the limits and the others before a table is expanded."""
    count = sample_count(reader, tables)
    check_limit(count, MAX_FRAMES, "frames")
    none = Samples(NO_INDICES, NO_INDICES, np.empty(0, bool))
    if not count and b"stts" not in tables:
        return none

    stts = required(tables, stbl, b"stts")  # time to sample: decode durations
    run_lengths, run_durations, timed = read_runs(reader, stts)
    if timed != count:
        check_limit(timed, MAX_FRAMES, f"frames in {stts.where}")
        raise MalformedError(f"{stts.where} times {timed:,} frames, and the track has {count:,}")
    if not count:
        return none

    sizes = read_sizes(reader, required(tables, stbl, b"stsz", b"stz2"))
    first_offset = _check_chunks(reader, stbl, tables, sizes, media_end)
    durations = _expand(run_lengths, run_durations, count)
    check_durations(durations[:-1], stts.where)
    decode_ticks = prefix_sums(durations)
    ticks = decode_ticks[:-1]

    notes: tuple[Note, ...] = ()
    if not run_lengths.all():
        notes += (("odd-table", "stts has entries of zero frames, which were skipped"),)
    if ctts := tables.get(b"ctts"):  # composition offsets
        run_lengths, run_offsets, covered = read_runs(reader, ctts)
        if 0 < covered < count:
            raise MalformedError(f"{ctts.where} covers {covered:,} of {count:,} frames")
        if covered > count:
            notes += (("odd-table", "ctts runs past the last frame; the surplus was ignored"),)
            run_lengths = np.diff(np.minimum(prefix_sums(run_lengths), count))
        if covered:
            ticks += _expand(run_lengths, run_offsets, count)

    is_keyframe = np.full(count, b"stss" not in tables)
    if stss := tables.get(b"stss"):  # sync samples, counted from 1
        listed = entries(reader, stss, _U32)
        is_keyframe[listed[(listed > 0) & (listed <= count)] - 1] = True
    end_ticks, last_ticks = int(decode_ticks[-1]), int(durations[-1])
    return Samples(ticks, sizes, is_keyframe, first_offset, end_ticks, last_ticks, notes)


def check_durations(durations: Ints, table: str) -> None:
    if durations.min(initial=0) < 0:
        message = f"{table} gives stored frame {(durations < 0).argmax():,} a negative duration"
        raise MalformedError(message, "time-runs-backwards")


def check_media_end(needed_end: int, media_end: int) -> None:
    if needed_end > media_end:
        found = f"it ends at byte {media_end:,}" if media_end else "there is no mdat atom"
        raise TruncatedError(
            f"media data is missing: the frames reach byte {needed_end:,}, and {found}"
        )


def read_runs(reader: Reader, atom: Atom) -> tuple[Ints, NDArray[Any], int]:
    table = entries(reader, atom, _RUN)
    lengths = table["count"].astype(np.int64)
    return lengths, table["value"], int(lengths.sum())


def _expand(lengths: Ints, values: NDArray[Any], total: int) -> Ints:
    wide = values.astype(np.int64)
    return wide if len(lengths) == total and lengths.all() else wide.repeat(lengths)


def read_sizes(reader: Reader, atom: Atom) -> NDArray[np.integer[Any]]:
    setting, count = fields(reader, atom, _SIZES_HEADER)
    if atom.kind == b"stsz":
        if setting:  # every sample has this size
            return np.broadcast_to(np.int64(setting), count)
        return entries(reader, atom, _U32, count, skip=12)
    bits = setting & 0xFF
    if bits == 4:
        pairs = entries(reader, atom, _U8, (count + 1) // 2, skip=12)
        return np.stack([pairs >> 4, pairs & 0xF], axis=1).ravel()[:count]
    if bits not in (8, 16):
        raise MalformedError(f"{atom.where} has fields of {bits} bits")
    return entries(reader, atom, _U8 if bits == 8 else _U16, count, skip=12)


def _check_chunks(
    reader: Reader,
    stbl: Atom,
    tables: dict[bytes, Atom],
    sizes: NDArray[np.integer[Any]],
    media_end: int,
) -> int:
    """Check that every sample has a place inside the media; return the first one's offset."""
    stco = required(tables, stbl, b"stco", b"co64")  # chunk offsets
    stsc = required(tables, stbl, b"stsc")  # samples in each chunk
    offsets = entries(reader, stco, _U32 if stco.kind == b"stco" else _U64)
    runs = entries(reader, stsc, _CHUNK_RUN).astype(np.int64)
    bounds = np.minimum(np.append(runs[:, 0], len(offsets) + 1), len(offsets) + 1)
    chunks_in_run = np.diff(bounds)
    if not len(runs) or bounds[0] != 1 or chunks_in_run.min() < 0:
        raise MalformedError(f"{stsc.where} does not list the chunks in order from the first")
    first_sample = prefix_sums(runs[:, 1].repeat(chunks_in_run))
    if first_sample[-1] < len(sizes):
        raise MalformedError(f"{stsc.where} places {first_sample[-1]:,} of {len(sizes):,} frames")
    # Chunks do not overlap, so the one that starts last ends last.
    last = offsets[: first_sample.searchsorted(len(sizes))].argmax()
    last_bytes = int(sizes[first_sample[last] : first_sample[last + 1]].sum())
    check_media_end(max(int(offsets[last]) + last_bytes, len(sizes)), media_end)
    return int(offsets[0])
