"""Tells from its first bytes what kind of file something is."""

import os
import re

from ..model.errors import NotAMovieError
from ..model.file_names import TIMES_SUFFIXES, VIDEO_SUFFIXES
from .byte_reader import Reader
from .mp4.layout import TOP_LEVEL

_HEAD_BYTES = 1024
_TS_PACKETS = ((0, 188), (4, 192))  # the first sync byte and the packet size; the second is AVCHD
_STARTS = {
    "matroska": rb"\x1a\x45\xdf\xa3",
    "avi": rb"RIFF....AVI ",
    "cine": rb"CI\x2c\0",
    "times": rb"\x93NUMPY|\xff\xfe|\xfe\xff",  # or text in UTF-16
    # A start code, then a parameter set, a delimiter, an SEI or a slice.
    "hevc": rb"\0{2,3}\x01[\x40\x42\x46\x4e]\x01",
    "h264": rb"\0{2,3}\x01[\x06\x09\x27\x47\x67\x01\x21\x41\x61\x25\x45\x65]",
}
_OTHER = "other-container"
# Files that are taken for a clip or for its times, and are neither.
_REFUSED_STARTS = {
    rb"\xed\xfe\0\0": ("a NorPix sequence, which is not read", _OTHER),
    rb"....RED[12]": ("RED's R3D, which is not read", _OTHER),
    rb"\x06\x0e\x2b\x34": ("an MXF file, which is not read", _OTHER),
    rb"FLV\x01": ("an FLV file, which is not read", _OTHER),
    rb"\x30\x26\xb2\x75": ("a Windows Media file, which is not read", _OTHER),
    rb"\0\0\x01\xba": ("an MPEG program stream, which is not read", _OTHER),
    rb"II[*+]\0|MM\0[*+]": ("a TIFF image or stack; save its pages as a folder of images", _OTHER),
    rb"version https://git-lfs": ("a Git LFS pointer", "lfs-pointer"),
    rb"\0\x05\x16\x07": ("a macOS resource file (._*)", "not-a-movie"),
    rb"<": ("a web page or XML", "not-a-movie"),
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": (
        "a spreadsheet or an archive; save the times as CSV",
        "bad-times",
    ),
    rb".{0,300}\d:\d\d[.,]\d+ --> \d|.{0,3}\[Script Info]": (
        "a subtitle file, which times captions; save the frames' own times as CSV",
        "bad-times",
    ),
}
_UNREAD_SUFFIXES = {
    **dict.fromkeys((".mraw", ".cih", ".cihx"), "a Photron recording"),
    ".seq": "a NorPix or FLIR sequence",
    ".ogv": "Ogg video",
}
_BINARY = rb"[\0-\x08\x0e-\x19]"
_SEGMENT = b"\x18\x53\x80\x67"


def recognise(reader: Reader, path: str | None) -> str:
    """FFmpeg's name for the container, or "times". Anything else is named in an error."""
    head = reader.read(0, _HEAD_BYTES)
    if head[4:8] in TOP_LEVEL:
        return "mov"
    if not head:
        raise NotAMovieError("the file is empty", "empty-file")
    refuse_by_start(head)
    for kind, start in _STARTS.items():
        if re.match(start, head, re.DOTALL):
            return kind
    is_text = not re.search(_BINARY, head.rstrip(b"\0"))
    if not is_text and any(head[first::size][:3] == b"GGG" for first, size in _TS_PACKETS):
        return "mpegts"
    suffix = os.path.splitext(path or "")[1].lower()
    if suffix in _UNREAD_SUFFIXES:
        raise NotAMovieError(f"this is {_UNREAD_SUFFIXES[suffix]}, which is not read", _OTHER)
    may_be_times = is_text and suffix not in VIDEO_SUFFIXES and re.search(rb"\d.*[\r\n]", head)
    if may_be_times or suffix in TIMES_SUFFIXES:
        return "times"
    if len(head) >= 8 and head[4:8].isalnum() and int.from_bytes(head[:4]) <= reader.size:
        return "mov"  # it opens with an atom of some other type
    raise NotAMovieError("this is not an MP4 or QuickTime movie")


def refuse_by_start(data: bytes) -> None:
    for start, (name, finding_id) in _REFUSED_STARTS.items():
        if re.match(start, data, re.DOTALL):
            raise NotAMovieError(f"this is {name}", finding_id)


def require_whole(reader: Reader, kind: str) -> None:
    """FFmpeg lists what there is of a cut-off file without complaint, and a part must not pass."""
    if find_end := {"matroska": _matroska_end, "avi": _avi_end}.get(kind):
        reader.require(find_end(reader))


def _matroska_end(reader: Reader) -> int:
    """The segment's size has a leading 1 that gives its width. All ones mean a live stream."""
    before, _, rest = reader.read(0, _HEAD_BYTES).partition(_SEGMENT)
    if not rest or not rest[0]:
        return 0
    width = 9 - rest[0].bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(rest[:width]) & unknown
    return 0 if size == unknown else len(before) + len(_SEGMENT) + width + size


def _avi_end(reader: Reader) -> int:
    """A large AVI is a chain of RIFF chunks of about 1 GiB. A stream leaves the size open."""
    end = 0
    for _ in range(1 << 16):
        header = reader.read(end + end % 2, 8) if end + 9 <= reader.size else b""
        size = int.from_bytes(header[4:], "little")
        if header[:4] != b"RIFF" or size in (0, 2**32 - 1):
            break
        end += end % 2 + 8 + size
    return end
