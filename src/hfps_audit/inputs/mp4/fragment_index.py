"""Gathers the `moof` (movie fragment) atoms of a file, so that numpy can read them all at once."""

from __future__ import annotations

from array import array
from struct import Struct
from typing import NamedTuple

import numpy as np

from ...model.arrays import Ints, prefix_sums, ranges
from ...model.errors import MalformedError
from ..byte_reader import Reader
from .atoms import Atom, children


class _Shape(NamedTuple):
    """Where the atoms of a `moof` lie. One with the same headers there needs no second walk."""

    number: int
    header_layout: Struct
    headers: tuple[bytes, ...]


class FragmentIndex:
    """The bytes of every `moof`, end to end, and where in them the atoms of interest lie."""

    def __init__(self) -> None:
        self.data = bytearray()
        self._moofs = array("q")  # file offset, offset in `data`, shape
        self._shapes: dict[int, _Shape] = {}  # the latest of each size
        self._counts = array("q")  # for each shape: its trafs and its truns
        self._trafs = array("q")  # as in `rows`, but within the moof
        self._truns = array("q")

    def __bool__(self) -> bool:
        return bool(self.data)

    def add(self, reader: Reader, moof: Atom) -> None:
        _, start, _, end, _, _ = moof
        reader.reserve(end - start)
        content = reader.read(start, end - start)
        shape = self._shapes.get(end - start)
        if shape is None or shape.header_layout.unpack_from(content) != shape.headers:
            shape = self._shapes[end - start] = self._learn(reader, moof, content)
        self._moofs.extend((start, len(self.data), shape.number))
        self.data += content

    def rows(self) -> tuple[Ints, Ints]:
        """Track fragments and track runs, with offsets into `data`.

        A `traf` has the file offset of its `moof`, then the start and end of the `tfhd` payload
        and of the `tfdt` payload (empty without one). A `trun` has the row of its `traf`, and the
        start and end of its payload.
        """
        file_offsets, shifts, shapes = _table(self._moofs, 3).T

        def unfold(known: Ints, in_each_shape: Ints) -> tuple[Ints, Ints]:
            counts = in_each_shape[shapes]
            rows = known[ranges(prefix_sums(in_each_shape)[shapes], counts)]
            rows[:, 1:] += shifts.repeat(counts)[:, None]
            return rows, counts

        traf_counts, trun_counts = _table(self._counts, 2).T
        trafs, trafs_in_moof = unfold(_table(self._trafs, 5), traf_counts)
        truns, truns_in_moof = unfold(_table(self._truns, 3), trun_counts)
        trafs[:, 0] = file_offsets.repeat(trafs_in_moof)
        truns[:, 0] += prefix_sums(trafs_in_moof)[:-1].repeat(truns_in_moof)
        return trafs, truns

    def _learn(self, reader: Reader, moof: Atom, content: bytes) -> _Shape:
        atoms, traf_count, trun_count = [moof], 0, 0
        for traf in children(reader, moof):
            parts = children(reader, traf) if traf.kind == b"traf" else None
            atoms += [traf, *(parts or ())]
            if parts is None:
                continue
            for part in parts:
                # Each has flags and one more word, which are read before anything is checked.
                if part.kind in (b"tfhd", b"tfdt", b"trun") and part.end - part.body < 8:
                    raise MalformedError(f"{part.where} is too short for its fields")
            spans = [(a.kind, (a.body - moof.start, a.end - moof.start)) for a in parts]
            places = dict(spans)
            if b"tfhd" not in places:
                raise MalformedError(f"{traf.where} has no tfhd atom")
            self._trafs.extend((0, *places[b"tfhd"], *places.get(b"tfdt", (0, 0))))
            for kind, span in spans:
                if kind == b"trun":
                    self._truns.extend((traf_count, *span))
                    trun_count += 1
            traf_count += 1
        self._counts.extend((traf_count, trun_count))

        layout, position = [], moof.start
        for atom in atoms:
            layout.append(f"{atom.start - position}x{atom.body - atom.start}s")
            position = atom.body
        header_layout = Struct("".join(layout))
        return _Shape(len(self._counts) // 2 - 1, header_layout, header_layout.unpack_from(content))


def _table(numbers: array[int], width: int) -> Ints:
    return np.frombuffer(numbers, np.int64).reshape(-1, width)
