"""PNG with one filter an image and ISA-L's deflate: several times as fast as libpng."""

import struct

import numpy as np
from isal import igzip_lib, isal_zlib

from ..model.arrays import Image

_SUB, _UP, _TRUE_COLOUR = 1, 2, 2
_SAMPLED_ROWS = 16
# How far back deflate looks. Sub wins on noise, where only runs pay: other matches are chance.
_HISTORY_BITS = {_UP: 15, _SUB: 1}


def encode_png(rgb: Image, cicp: bytes = b"") -> bytes:
    height, width, _ = rgb.shape
    rows = np.ascontiguousarray(rgb, rgb.dtype.newbyteorder(">")).view(np.uint8).reshape(height, -1)
    kind = _best_filter(rows, 3 * rgb.itemsize)
    pixels = _deflated(_filtered(rows, kind, 3 * rgb.itemsize), kind)
    header = struct.pack(">IIBB3x", width, height, 8 * rgb.itemsize, _TRUE_COLOUR)
    parts = [b"\x89PNG\r\n\x1a\n"]
    colours = [(b"cICP", cicp)] if cicp else []
    for name, body in (b"IHDR", header), *colours, (b"IDAT", pixels), (b"IEND", b""):
        checksum = isal_zlib.crc32(body, isal_zlib.crc32(name))
        parts += [len(body).to_bytes(4), name, body, checksum.to_bytes(4)]
    return b"".join(parts)


def _deflated(filtered: Image, kind: int) -> bytes:
    return igzip_lib.compress(filtered.data, 1, igzip_lib.COMP_ZLIB, hist_bits=_HISTORY_BITS[kind])


def _filtered(rows: Image, kind: int, pixel_bytes: int) -> Image:
    """Each byte less the one above it, or to its left, behind the filter's number."""
    down, across = (1, 0) if kind == _UP else (0, pixel_bytes)
    height, width = rows.shape
    filtered = np.empty((height, 1 + width), np.uint8)
    filtered[:, 0], body = kind, filtered[:, 1:]
    body[:down], body[:, :across] = rows[:down], rows[:, :across]
    np.subtract(
        rows[down:, across:], rows[: height - down, : width - across], out=body[down:, across:]
    )
    return filtered


def _best_filter(rows: Image, pixel_bytes: int) -> int:
    """Whichever leaves less in a few rows of the picture."""
    step = max(1, len(rows) // _SAMPLED_ROWS)
    sample = rows[1::step]
    left_over = {
        _UP: sample - rows[:-1:step],
        _SUB: sample[:, pixel_bytes:] - sample[:, :-pixel_bytes],
    }
    return min(left_over, key=lambda kind: len(_deflated(left_over[kind], kind)))
