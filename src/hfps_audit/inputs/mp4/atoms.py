"""The atom tree: sizes, types and offsets, with no meaning attached."""

from __future__ import annotations

from collections.abc import Iterator
from struct import Struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...model.errors import MalformedError
from ...model.limits import MAX_SIBLING_ATOMS, check_limit
from ..byte_reader import Reader

U32 = Struct(">I")
VERSION_AND_COUNT = Struct(">B3xI")
_HEADER = Struct(">I4s")

# Tags and padding. Damage in one of these ends its parent's list and blocks nothing.
_DISPENSABLE = {b"udta", b"meta", b"uuid", b"free", b"skip", b"wide", b"\0\0\0\0"}


class Atom(NamedTuple):
    """A tuple, not a dataclass, because a fragmented file has a million of them."""

    kind: bytes
    start: int
    body: int  # where the payload starts
    end: int
    parent: Atom | None
    bad_size: int | None = None  # the declared size, where it does not fit; `end` is clamped

    @property
    def where(self) -> str:
        names, atom = [], self
        while atom.parent is not None:
            names.append(atom.kind.decode("latin-1"))
            atom = atom.parent
        return f"{'/'.join(reversed(names))} at byte {self.start:,}"

    @property
    def damage(self) -> str:
        left = self.end - self.start
        return f"{self.where} claims {self.bad_size:,} bytes, and {left:,} are left"


def root(reader: Reader) -> Atom:
    """The whole file, as the parent of the top-level atoms."""
    return Atom(b"", 0, 0, reader.size, None)


def walk(reader: Reader, parent: Atom, skip: int = 0) -> Iterator[Atom]:
    """The children of `parent`, from `skip` bytes into it. One with a bad size comes last."""
    position, end = parent.body + skip, parent.end
    for _ in range(MAX_SIBLING_ATOMS):
        if end - position < 8:  # Apple ends udta with four zero bytes
            return
        header, body = reader.read(position, 16), position + 8
        size, kind = _HEADER.unpack_from(header)
        if size == 1 and end - position >= 16:
            size, body = int.from_bytes(header[8:]), body + 8
        elif size == 0:
            size = end - position
        stop = position + size
        if not body <= stop <= end:
            yield Atom(kind, position, body, end, parent, size)
            return
        yield Atom(kind, position, body, stop, parent)
        position = stop
    check_limit(MAX_SIBLING_ATOMS + 1, MAX_SIBLING_ATOMS, "or more atoms side by side")


def children(reader: Reader, parent: Atom) -> list[Atom]:
    """The children of an atom that timing depends on; damage there is an error."""
    atoms = list(walk(reader, parent))
    if atoms and atoms[-1].bad_size is not None and atoms[-1].kind not in _DISPENSABLE:
        raise MalformedError(atoms[-1].damage)
    return atoms


def by_kind(reader: Reader, parent: Atom) -> dict[bytes, Atom]:
    """The first child of each type."""
    return {atom.kind: atom for atom in reversed(children(reader, parent))}


def required(atoms: dict[bytes, Atom], parent: Atom, *kinds: bytes) -> Atom:
    """The first of `kinds` that is there."""
    for kind in kinds:
        if kind in atoms:
            return atoms[kind]
    raise MalformedError(f"{parent.where} has no {kinds[0].decode()} atom")


def meta_header_bytes(reader: Reader, meta: Atom) -> int:
    """ISO's `meta` opens with version and flags; QuickTime's does not."""
    return 0 if payload(reader, meta, 8)[4:] == b"hdlr" else 4


def payload(reader: Reader, atom: Atom, most: int) -> bytes:
    """The first `most` bytes of an atom's payload, or all of a shorter one."""
    return reader.read(atom.body, min(most, atom.end - atom.body))


def fields(reader: Reader, atom: Atom, layout: Struct) -> tuple[Any, ...]:
    """The fixed fields at the start of an atom's payload."""
    if atom.end - atom.body < layout.size:
        raise MalformedError(f"{atom.where} is too short for its fields")
    return layout.unpack(reader.read(atom.body, layout.size))


def versioned(reader: Reader, atom: Atom, layouts: tuple[Struct, Struct]) -> tuple[Any, ...]:
    """Fields that are wider in version 1."""
    return fields(reader, atom, layouts[payload(reader, atom, 1) == b"\1"])


def entries(
    reader: Reader, atom: Atom, entry: np.dtype[Any], count: int | None = None, skip: int = 8
) -> NDArray[Any]:
    """A table, as a view of its bytes. By default its count follows version and flags."""
    if count is None:
        count = fields(reader, atom, VERSION_AND_COUNT)[1]
    offset, length = atom.body + skip, count * entry.itemsize
    if offset + length > atom.end:
        raise MalformedError(f"{atom.where} claims {count:,} entries, more than it has room for")
    reader.reserve(length)
    return np.frombuffer(reader.read(offset, length), entry)
