"""The pictures of a folder of images."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import av

from ..inputs.storage import open_binary
from ..model.errors import ClipError
from ..parallel import stop_if_abandoned
from .decoder import Pictures

_DECODERS = {
    b"\x89P": "png",
    b"\xff\xd8": "mjpeg",
    b"II": "tiff",
    b"MM": "tiff",
    b"BM": "bmp",
    b"P5": "pgm",
    b"P6": "ppm",
}


def decode_images(files: Sequence[str], damaged: set[int]) -> Pictures:
    """Each picture with its number. One that cannot be decoded is added to `damaged`."""
    for number, path in enumerate(files):
        stop_if_abandoned()
        try:
            with open_binary(path) as file:
                picture = _decode(file.read())
        except ClipError as error:
            raise ClipError(f"{path}: {error}", error.finding_id) from error
        if picture is None:
            damaged.add(number)
        else:
            yield number, picture


def _decode(data: bytes) -> av.VideoFrame | None:
    name = _DECODERS.get(data[:2])
    if name is None or (name == "mjpeg" and data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda")):
        return None  # FFmpeg fills in the rest of a JPEG that is cut short
    codec: Any = av.CodecContext.create(name, "r")
    codec.thread_count = 1
    if name != "tiff":  # there, any tag that FFmpeg does not know would count as damage
        codec.options = {"err_detect": "explode+crccheck"}
    try:
        pictures: list[av.VideoFrame] = codec.decode(av.Packet(data)) + codec.decode(None)
    except av.FFmpegError:
        return None
    return pictures[0] if pictures and not pictures[0].is_corrupt else None
