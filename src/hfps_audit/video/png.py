"""PNG with the Up filter and ISA-L's deflate: several times as fast as libpng, and no larger."""

import struct

import numpy as np
from isal import isal_zlib

from .colour import Image

_UP, _TRUE_COLOUR = 2, 2


def encode_png(rgb: Image) -> bytes:
    height, width, _ = rgb.shape
    rows = np.ascontiguousarray(rgb, rgb.dtype.newbyteorder(">")).view(np.uint8).reshape(height, -1)
    filtered = np.empty((height, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _UP, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    header = struct.pack(">IIBB3x", width, height, 8 * rgb.itemsize, _TRUE_COLOUR)
    parts = [b"\x89PNG\r\n\x1a\n"]
    chunks = (b"IHDR", header), (b"IDAT", isal_zlib.compress(filtered.data, 1)), (b"IEND", b"")
    for kind, body in chunks:
        checksum = isal_zlib.crc32(body, isal_zlib.crc32(kind))
        parts += [len(body).to_bytes(4), kind, body, checksum.to_bytes(4)]
    return b"".join(parts)
