"""Reads still images and Middlebury flow files. It needs only OpenCV, of any version."""

import os
import stat
import struct
from contextlib import suppress

import cv2
import numpy as np

from ..model.arrays import Image
from ..model.errors import UnreadableError

_MAX_PIXELS = 1 << 27  # 16K by 8K
_MAX_FILE_BYTES = 8 * _MAX_PIXELS + (1 << 20)
_PNG, _JPEG, _FLO, _LFS = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"PIEH", b"version https://git-lfs"
_PNG_GREY_WITH_ALPHA = b"\x04"
_CUT_SHORT = "the file is cut short"

with suppress(AttributeError):  # before OpenCV 4.12
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_image(path: str | os.PathLike[str]) -> Image:
    """RGB or grey, in 8 or 16 bits, as stored: without alpha, and not turned by any EXIF tag.

    An error's message leaves it to the caller to name the file.
    """
    data = _read(path)
    if data.startswith(_PNG):
        if b"IEND" not in data[-1 << 16 :]:
            raise UnreadableError(_CUT_SHORT)
        _check_size(int.from_bytes(data[16:20]), int.from_bytes(data[20:24]))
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
    if min(width, height) < 1 or max(width, height) > 1 << 16 or width * height > _MAX_PIXELS:
        raise UnreadableError(f"it claims to be {width:,}×{height:,} pixels")


def _check_jpeg(data: bytes) -> None:
    """libjpeg makes up what is missing or damaged. FFmpeg can be made to stop there."""
    if data.rfind(b"\xff\xd9") < data.find(b"\xff\xda"):  # no end after the first scan
        raise UnreadableError(_CUT_SHORT)
    try:
        import av
    except ImportError:  # as in a training environment
        return
    decoder = av.CodecContext.create("mjpeg", "r")
    decoder.options = {"err_detect": "explode", "lowres": "3", "threads": "1"}
    try:
        decoder.decode(av.Packet(data))
    except av.InvalidDataError as error:
        raise UnreadableError("the JPEG is damaged or cut short") from error
    except av.FFmpegError:
        pass  # a layout that only libjpeg reads
