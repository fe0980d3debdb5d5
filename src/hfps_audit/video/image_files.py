"""Reads still images and Middlebury flow files."""

from __future__ import annotations

import os
import re
import stat
import struct
import zlib

import av
import cv2
import numpy as np

from ..model.arrays import Image
from ..model.errors import UnreadableError

MAX_PIXELS = 1 << 27  # 16K by 8K
_MAX_FILE_BYTES = 8 * MAX_PIXELS + (1 << 20)
_PNG, _JPEG, _FLO, _LFS = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"PIEH", b"version https://git-lfs"
_PNG_PICTURE_CHUNKS = (b"IHDR", b"PLTE", b"IDAT", b"IEND")
_PNG_GREY_WITH_ALPHA = b"\x04"
_JPEG_MARKER = re.compile(rb"\xff([^\x00\xd0-\xd7\xff])")  # not stuffing, a restart or padding
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_HUFFMAN_FRAMES = (0xC0, 0xC1, 0xC2)
_JPEG_END = 0xD9
_CUT_SHORT = "the file is cut short"

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_image(path: str | os.PathLike[str]) -> Image:
    """RGB or grey, in 8 or 16 bits, as stored: without alpha, and not turned by any EXIF tag.

    An error's message leaves it to the caller to name the file.
    """
    data = _read(path)
    # libpng and libjpeg print their complaints, and libjpeg makes up the end of a cut file.
    if data.startswith(_PNG):
        data = _checked_png(data)
    elif data.startswith(_JPEG):
        _check_jpeg(data)
    try:
        image: Image | None = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        image = None
    if image is None:
        raise UnreadableError("not an image, or a damaged one")
    if image.dtype not in (np.uint8, np.uint16):
        raise UnreadableError(f"its samples are {image.dtype}, not 8 or 16 bits without a sign")
    _check_size(*image.shape[1::-1])
    if image.ndim == 2:
        return image
    if image.shape[2] < 3 or (data.startswith(_PNG) and data[25:26] == _PNG_GREY_WITH_ALPHA):
        return cv2.extractChannel(image, 0)
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB if image.shape[2] == 3 else cv2.COLOR_BGRA2RGB)


def read_flo(path: str | os.PathLike[str]) -> Image:
    """Flow as (height, width, 2): x and y in pixels."""
    data = _read(path)
    if not data.startswith(_FLO):
        raise UnreadableError("not a Middlebury .flo file")
    if len(data) < 12:
        raise UnreadableError(_CUT_SHORT)
    width, height = struct.unpack_from("<ii", data, 4)
    _check_size(width, height)
    expected_bytes = 12 + 8 * width * height
    if len(data) != expected_bytes:
        raise UnreadableError(
            f"flow of {width}×{height} takes {expected_bytes:,} bytes, not {len(data):,}"
        )
    return np.frombuffer(data, "<f4", offset=12).reshape(height, width, 2).astype(np.float32)


def _read(path: str | os.PathLike[str]) -> bytes:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            raise UnreadableError("not a regular file")
        if status.st_size > _MAX_FILE_BYTES:
            raise UnreadableError(f"{status.st_size:,} bytes is too large for an image")
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        raise UnreadableError((error.strerror or "cannot be read").lower()) from error
    except ValueError as error:
        raise UnreadableError("not a valid file name") from error
    if not data:
        raise UnreadableError("the file is empty")
    if data.startswith(_LFS):
        raise UnreadableError("a Git LFS pointer; run `git lfs pull`")
    return data


def _check_size(width: int, height: int) -> None:
    if min(width, height) < 1 or max(width, height) > 1 << 16 or width * height > MAX_PIXELS:
        raise UnreadableError(f"it claims to be {width:,}×{height:,} pixels")


def _checked_png(data: bytes) -> bytes:
    """Only the chunks that hold the picture, each whole and with the right checksum."""
    view = memoryview(data)
    kept, at, kind = [view[: len(_PNG)]], len(_PNG), b""
    while kind != b"IEND":
        end = at + 12 + int.from_bytes(view[at : at + 4])
        if end > len(data):
            raise UnreadableError(_CUT_SHORT)
        kind = data[at + 4 : at + 8]
        if kind == b"IHDR" and end - at >= 20:
            _check_size(*struct.unpack_from(">II", data, at + 8))
        if kind in _PNG_PICTURE_CHUNKS or kind[:1].isupper():
            if zlib.crc32(view[at + 4 : end - 4]) != int.from_bytes(view[end - 4 : end]):
                raise UnreadableError(f"the PNG is damaged: a wrong checksum at byte {end - 4:,}")
            kept.append(view[at:end])
        at = end
    return b"".join(kept)


def _check_jpeg(data: bytes) -> None:
    at, coding = 2, 0
    while marker := _JPEG_MARKER.search(data, at):
        kind, at = marker[1][0], marker.end()
        if kind == _JPEG_END:
            if coding in _JPEG_HUFFMAN_FRAMES:
                _check_jpeg_scans(data[:at])
            return
        if kind in _JPEG_FRAMES and at + 7 <= len(data):
            height, width = struct.unpack_from(">HH", data, at + 3)
            _check_size(width, height)
            coding = kind
        at += int.from_bytes(data[at : at + 2])
    raise UnreadableError(_CUT_SHORT)


def _check_jpeg_scans(data: bytes) -> None:
    """A JPEG has no checksum, but FFmpeg can be made to stop at most damage, and in silence."""
    decoder = av.CodecContext.create("mjpeg", "r")
    decoder.options = {"err_detect": "explode", "lowres": "3", "threads": "1"}
    try:
        decoder.decode(av.Packet(data))
    except av.InvalidDataError as error:
        raise UnreadableError("the JPEG is damaged") from error
    except av.FFmpegError:
        pass  # a layout that only libjpeg reads
