"""The few tags that bear on an audit. No other tag is read, so location never is."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ...model.errors import MalformedError
from ..byte_reader import Reader
from .atoms import Atom, meta_header_bytes, payload, walk

_MAX_VALUE_BYTES = 256
_MAX_TAGS = 4096
FACTS = {
    b"com.apple.quicktime.make": "make",
    b"com.android.manufacturer": "make",
    b"make": "make",
    b"\xa9mak": "make",
    b"com.apple.quicktime.model": "model",
    b"com.android.model": "model",
    b"model": "model",
    b"\xa9mod": "model",
    b"\xa9mdl": "model",
    b"encoder": "encoder",
    b"\xa9too": "encoder",
    b"\xa9swr": "encoder",
    b"\xa9enc": "encoder",
    b"com.apple.quicktime.software": "software",
    b"com.apple.proapps.manufacturer": "make",
    b"com.apple.proapps.modelname": "model",
    b"com.blackmagic-design.camera.cameraType": "model",
    b"com.android.version": "android",
    b"com.apple.quicktime.creationdate": "date",
    b"com.android.capture.fps": "Android's tag",
    b"com.blackmagic-design.sensorFPS": "Blackmagic's tag",
    b"com.dji.camera.ColorGammaSxS": "curve",
    b"com.apple.proapps.customgamma": "curve",
    b"major_brand": "copied_tags",  # what a demuxer made of the earlier file's `ftyp`
}
RATE_FACTS = ("Android's tag", "Samsung's mode", "Sony's XML", "Blackmagic's tag")
# Atoms that only the maker's own firmware writes.
_VENDOR_ATOMS = {
    **dict.fromkeys((b"CNCV", b"CNTH", b"CNMN"), "Canon"),
    **dict.fromkeys((b"FFMV", b"MVTG"), "Fujifilm"),
    b"FIRM": "GoPro",
    b"LEIC": "Leica",
    b"NCDT": "Nikon",
    b"OLYM": "Olympus",
    b"PANA": "Panasonic",
    b"PENT": "Pentax",
    b"QVMI": "Casio",
    b"RMKN": "Ricoh",
    b"SIGM": "Sigma",
}
_CANON_UUID = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_SONY_ATTRIBUTES = {
    "make": rb'<Device [^>]*?manufacturer="([^"]{1,64})"',
    "model": rb'<Device [^>]*?modelName="([^"]{1,64})"',
    "curve": rb'name="CaptureGammaEquation" value="([^"]{1,64})"',
    "Sony's XML": rb'captureFps="([0-9.]{1,12})[pi]?"',
}
_MAX_XML_BYTES = 1 << 16
_FLOAT_TYPES = {(23, 4): ">f", (24, 8): ">d"}  # `data` type and length
_INTEGER_TYPES = (21, 22)
_SAMSUNG_MODE_FPS = {12: 240, 13: 120}
_SAMSUNG_MODE_WITH_SRFR = 21
_SAMSUNG_SUPER_SLOW_MODES = (7, 9, 22, 23)

Tags = list[tuple[str, str]]  # fact and value, in file order


def read_tags(reader: Reader, atoms: list[Atom]) -> Tags:
    """Facts from the `meta` and `udta` among `atoms`. A broken tag is passed over."""
    tags: Tags = []
    for atom in atoms:
        if atom.kind in (b"meta", b"udta"):
            with suppress(MalformedError):
                tags.extend((_meta if atom.kind == b"meta" else _user_data)(reader, atom))
        elif atom.kind == b"uuid" and payload(reader, atom, 16) == _CANON_UUID:
            tags.append(("vendor", "Canon"))
    return [(fact, value) for fact, value in tags if value]


def text(raw: bytes) -> str:
    return raw.decode(errors="replace").strip("\0 ").partition("\0")[0]


def _whole_children(reader: Reader, parent: Atom, skip: int = 0) -> Iterator[Atom]:
    """A tag with a bad size would swallow its neighbours, and location may be one of them."""
    return (atom for atom in islice(walk(reader, parent, skip), _MAX_TAGS) if atom.bad_size is None)


def _meta(reader: Reader, meta: Atom) -> Iterator[tuple[str, str]]:
    children = walk(reader, meta, meta_header_bytes(reader, meta))
    parts = {atom.kind: atom for atom in islice(children, _MAX_TAGS)}
    # With a `keys` list, an item's type is the position of its name there, from 1.
    keys = _whole_children(reader, parts[b"keys"], 8) if b"keys" in parts else ()
    names = {n.to_bytes(4): payload(reader, key, 64) for n, key in enumerate(keys, 1)}
    if b"xml " in parts:
        yield from _sony(payload(reader, parts[b"xml "], _MAX_XML_BYTES))
    for item in _whole_children(reader, parts[b"ilst"]) if b"ilst" in parts else ():
        if fact := FACTS.get(names.get(item.kind, item.kind)):
            yield fact, _data_value(payload(reader, item, _MAX_VALUE_BYTES))


def _data_value(item: bytes) -> str:
    """The value of the `data` atom that opens `item`: size, "data", type, locale, value."""
    if item[4:8] != b"data":
        return ""
    data_type, value = int.from_bytes(item[9:12]), item[16 : int.from_bytes(item[:4])]
    if layout := _FLOAT_TYPES.get((data_type, len(value))):
        return f"{struct.unpack(layout, value)[0]:.7g}"
    return str(int.from_bytes(value)) if data_type in _INTEGER_TYPES else text(value)


def _user_data(reader: Reader, udta: Atom) -> Iterator[tuple[str, str]]:
    for atom in _whole_children(reader, udta):
        if atom.kind == b"meta":
            yield from _meta(reader, atom)
        elif atom.kind == b"smta":
            yield from _samsung(reader, atom)
        elif atom.kind == b"GPMF":
            yield from _gopro(payload(reader, atom, 2048))
        elif atom.kind == b"AMBA":  # in the cameras of several makers
            yield "chip", "Ambarella"
        elif atom.kind in _VENDOR_ATOMS:
            yield "vendor", _VENDOR_ATOMS[atom.kind]
        elif fact := FACTS.get(atom.kind):
            raw = payload(reader, atom, _MAX_VALUE_BYTES)
            length = int.from_bytes(raw[:2])  # then a language code; some writers give bare text
            counted = raw[4 : 4 + length] if length <= atom.end - atom.body - 4 else raw
            yield fact, _data_value(raw) or text(counted)


def _samsung(reader: Reader, smta: Atom) -> Iterator[tuple[str, str]]:
    parts = {a.kind: payload(reader, a, 64) for a in _whole_children(reader, smta, 4)}
    yield "make", "Samsung"
    yield "model", text(parts.get(b"mdln", b""))
    pairs = parts.get(b"saut", b"")[4:8]  # key and value bytes; key 0 is the recording mode
    mode = dict(zip(pairs[::2], pairs[1::2], strict=False)).get(0)
    if mode in _SAMSUNG_MODE_FPS:
        yield "Samsung's mode", str(_SAMSUNG_MODE_FPS[mode])
    elif mode == _SAMSUNG_MODE_WITH_SRFR:
        yield "Samsung's mode", str(int.from_bytes(parts.get(b"srfr", b"")[:4]) / 65536)
    elif mode in _SAMSUNG_SUPER_SLOW_MODES:
        yield "speed_change", "Samsung's Super Slow-mo"


def _sony(xml: bytes) -> Iterator[tuple[str, str]]:
    for fact, pattern in _SONY_ATTRIBUTES.items() if b"NonRealTimeMeta" in xml else ():
        if match := re.search(pattern, xml):
            yield fact, text(match[1])


def _gopro(gpmf: bytes) -> Iterator[tuple[str, str]]:
    yield "make", "GoPro"
    entry = gpmf.partition(b"MINFc")[2]  # then an item size, a 16-bit repeat count and the text
    if len(entry) > 3:
        yield "model", text(entry[3 : 3 + min(entry[0] * int.from_bytes(entry[1:3]), 32)])
