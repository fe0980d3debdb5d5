"""The top level of a file: where the movie header, the fragments and the media lie."""

import io
import zlib
from struct import Struct
from typing import NamedTuple

import numpy as np

from ...model.clip import Note
from ...model.errors import MalformedError, TruncatedError, UnsupportedError
from ..byte_reader import Reader
from .atoms import U32, Atom, by_kind, children, entries, fields, payload, required, root, walk
from .fragments import Run, read_fragment

TOP_LEVEL = frozenset(
    b"ftyp styp moov mdat moof mfra sidx ssix free skip wide junk pnot uuid meta udta pdin "
    b"prft emsg".split()
)
_SIDX = (Struct(">16xI2xH"), Struct(">20xQ2xH"))  # first offset and count, by version
_SIDX_ENTRY = np.dtype([("size", ">u4"), ("rest", "V8")])


class Layout(NamedTuple):
    header_reader: Reader  # the file's own, unless `moov` was compressed
    moov: Atom
    moov_children: list[Atom]
    fragments: list[Run]
    media_end: int  # where the last `mdat` ends; 0 without one
    notes: tuple[Note, ...]
    file_type: bytes  # the major brand and its version
    outer_meta: list[Atom]  # outside `moov`, where Sony keeps its XML


def read_layout(reader: Reader) -> Layout:
    moov = sidx = None
    file_type, outer_meta = b"", []
    fragments: list[Run] = []
    has_fragments = False
    media_end = 0
    last = whole = root(reader)
    for last in walk(reader, whole):
        kind = last.kind
        if last.bad_size is not None:
            break
        if kind == b"mdat":
            media_end = last.end
        elif kind == b"moof":
            fragments += read_fragment(reader, last)
            has_fragments = True
        elif kind == b"ftyp":
            file_type = payload(reader, last, 8)
        elif kind == b"meta":
            outer_meta = [last]
        elif kind == b"sidx":
            sidx = sidx or last
        elif kind == b"moov" and moov is None:
            moov = last
            if moov.end - moov.start <= reader.prefetch_bytes:
                reader.read(moov.start, moov.end - moov.start + 16)  # with the next atom's header
    if last.bad_size is not None and last.start == media_end:
        media_end = reader.size  # JCodec leaves the header out of the size of its mdat
    if moov is None:
        if last.kind == b"moov":
            raise TruncatedError(f"the file is cut short: {last.damage}")
        cause = "the recording was interrupted, or the copy is incomplete"
        if has_fragments:
            cause = "this is a media segment without its initialisation segment"
        raise MalformedError(f"there is no moov atom, so no timing table: {cause}", "no-moov")
    _check_tail(last, reader.size, has_fragments)
    notes = _check_segment_index(reader, sidx) if sidx else ()
    atoms = children(reader, moov)
    if cmov := next((atom for atom in atoms if atom.kind == b"cmov"), None):
        reader = inflate(reader, cmov)
        moov = required(by_kind(reader, root(reader)), cmov, b"moov")
        atoms = children(reader, moov)
    return Layout(reader, moov, atoms, fragments, media_end, notes, file_type, outer_meta)


def inflate(reader: Reader, cmov: Atom) -> Reader:
    """The contents of `cmov`, QuickTime's compressed movie header."""
    parts = by_kind(reader, cmov)
    if payload(reader, required(parts, cmov, b"dcom"), 4) != b"zlib":
        raise UnsupportedError(f"{cmov.where} is compressed with something other than zlib")
    cmvd = required(parts, cmov, b"cmvd")
    (size,) = fields(reader, cmvd, U32)
    reader.reserve(max(size, cmvd.end - cmvd.body))
    packed = reader.read(cmvd.body + 4, cmvd.end - cmvd.body - 4)
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(packed, size + 1)
    except zlib.error as error:
        raise MalformedError(f"{cmvd.where} does not inflate: {error}") from error
    if len(data) > size or not inflater.eof:
        raise MalformedError(f"{cmvd.where} does not inflate to the {size:,} bytes it declares")
    return Reader(io.BytesIO(data))


def _check_tail(last: Atom, file_size: int, has_fragments: bool) -> None:
    """A vendor's trailer is harmless after a whole table; among fragments it could hide more."""
    if last.bad_size is not None and last.kind in TOP_LEVEL:
        raise TruncatedError(f"the file is cut short: {last.damage}")
    unread = last.bad_size is not None or last.end < file_size or not last.kind.strip(b"\0")
    if has_fragments and unread:
        offset = last.end if last.end < file_size else last.start
        raise TruncatedError(f"the fragments break off at byte {offset:,} of {file_size:,}")


def _check_segment_index(reader: Reader, sidx: Atom) -> tuple[Note, ...]:
    """`sidx` lists fragment sizes, so it shows a cut that falls between two fragments."""
    layout = _SIDX[payload(reader, sidx, 1) != b"\0"]
    first_offset, count = fields(reader, sidx, layout)
    sizes = entries(reader, sidx, _SIDX_ENTRY, count, layout.size)["size"] & 0x7FFFFFFF
    # Some muxers miscount by a header, so only a wholly absent last fragment is held against it.
    last_start = sidx.end + first_offset + int(sizes[:-1].sum())
    if not count or last_start < reader.size:
        return ()
    message = f"the index lists a fragment at byte {last_start:,}, past the end of the file"
    return (("missing-fragments", message),)
