"""Every atom of a file with a summary of its contents, for people to read."""

import io
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from construct import ConstructError
from pymp4.parser import Box

from ...model.errors import MalformedError, NotAMovieError, UnsupportedError
from ...model.limits import MAX_DEPTH, check_limit
from ..byte_reader import Reader
from ..kinds import recognise
from .atoms import VERSION_AND_COUNT, Atom, fields, meta_header_bytes, payload, root, walk
from .edits import NORMAL_RATE, read_edit_table
from .layout import TOP_LEVEL, inflate
from .samples import read_runs, read_sizes

# Tags are listed and never decoded, because location is one of them.
_TAG_CONTAINERS = frozenset({b"udta", b"meta", b"ilst"})
_CONTAINERS = _TAG_CONTAINERS.union(
    b"moov trak edts mdia minf dinf stbl mvex moof traf mfra tref tapt gmhd cmov".split()
)
_KNOWN_TO_PYMP4 = frozenset(
    b"ftyp styp mvhd tkhd mdhd hdlr vmhd smhd dref stsd "
    b"mehd trex mfhd tfhd tfdt sidx saiz saio".split()
)
_MOST_LEAF_BYTES = 1 << 16
_DECODED_FRAGMENTS = 50  # pymp4 would take a minute over an hour of them
_DULL_FIELDS = ("offset", "end", "type", "matrix", "pre_defined", "data")


class Node(NamedTuple):
    depth: int
    atom: Atom
    summary: str
    is_damage: bool = False  # of a kind that would stop an audit


class _ImpatientStream(io.BytesIO):
    """pymp4 asks for more, for ever, when an atom ends inside a bit field."""

    calls_left = 20_000

    def tell(self) -> int:
        self.calls_left -= 1
        if self.calls_left < 0:
            raise ValueError("the atom ends early")
        return super().tell()


def list_atoms(reader: Reader) -> Iterator[Node]:
    if recognise(reader, None) != "mov":
        raise NotAMovieError("this is not an MP4 or QuickTime movie", "other-container")
    fragments = 0
    for atom in walk(reader, root(reader)):
        fragments += atom.kind == b"moof"
        matters = atom.kind in TOP_LEVEL
        yield from _visit(reader, atom, 0, matters, fragments <= _DECODED_FRAGMENTS)


def _visit(reader: Reader, atom: Atom, depth: int, matters: bool, decode: bool) -> Iterator[Node]:
    check_limit(depth + 1, MAX_DEPTH, "levels of atoms")
    kind, inner = atom.kind, None
    if kind in _TAG_CONTAINERS:
        matters = decode = False
    try:
        if atom.bad_size is not None:
            raise MalformedError(atom.damage)
        if kind == b"cmov":
            inner = inflate(reader, atom)
        summary = "offsets below are into the inflated header" if inner else ""
        yield Node(depth, atom, _summary(reader, atom) if decode and not inner else summary)
    except (MalformedError, UnsupportedError) as error:
        yield Node(depth, atom, f"{'DAMAGED' if matters else 'ignored'}: {error}", matters)
    if kind in _CONTAINERS:
        skip = meta_header_bytes(reader, atom) if kind == b"meta" else 0
        for child in walk(inner, root(inner)) if inner else walk(reader, atom, skip):
            yield from _visit(inner or reader, child, depth + 1, matters, decode)


def _summary(reader: Reader, atom: Atom) -> str:
    match atom.kind:
        case b"stts" | b"ctts":
            lengths, values, total = read_runs(reader, atom)
            what = "durations" if atom.kind == b"stts" else "offsets"
            return f"{len(lengths):,} entries, {total:,} samples{_extent(what, values)}"
        case b"stsz" | b"stz2":
            sizes = read_sizes(reader, atom)
            distinct = sizes if sizes.strides[0] else sizes[:1]  # one size may stand for billions
            return f"{len(sizes):,} samples{_extent('bytes', distinct)}"
        case b"elst":
            table = read_edit_table(reader, atom)
            edits = [
                f"{duration} empty"
                if start == -1
                else f"{duration} from {start} at rate {rate / NORMAL_RATE:g}"
                for duration, start, rate in table[:4].tolist()
            ]
            return "; ".join(edits + [f"{len(table) - 4:,} more"] * (len(table) > 4))
        case b"stco" | b"co64" | b"stsc" | b"stss" | b"trun":
            return f"entry_count={fields(reader, atom, VERSION_AND_COUNT)[1]}"
    is_small = atom.end - atom.body <= _MOST_LEAF_BYTES
    return _pymp4_fields(reader, atom) if atom.kind in _KNOWN_TO_PYMP4 and is_small else ""


def _extent(what: str, values: np.ndarray[Any, Any]) -> str:
    return f", {what} {values.min():,} to {values.max():,}" if len(values) else ""


def _pymp4_fields(reader: Reader, atom: Atom) -> str:
    body = payload(reader, atom, _MOST_LEAF_BYTES)
    try:
        box = Box.parse_stream(_ImpatientStream((len(body) + 8).to_bytes(4) + atom.kind + body))
    except (ConstructError, ValueError, OSError, KeyError, OverflowError, RecursionError):
        return f"handler_type={_text(body[8:12])}" if atom.kind == b"hdlr" else ""
    return _text(box)[1:-1]


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        shown = (k for k in value if k not in _DULL_FIELDS and k[0] != "_")
        stated = (k for k in shown if value[k] is not None and value[k] is not False)
        return "{" + " ".join(f"{k}={_text(value[k])}" for k in stated) + "}"
    if isinstance(value, list):
        return "[" + ", ".join([*map(_text, value[:4]), *["..."] * (len(value) > 4)]) + "]"
    if isinstance(value, bytes):
        value = value.rstrip(b"\0 ").decode("latin-1")
        return value if value.isascii() and value.isprintable() else f"({len(value)} bytes)"
    return str(value)
