"""Digests of decoded pictures. A trim, a remux or a lossless copy has those of its recording."""

from __future__ import annotations

import hashlib
from typing import cast

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Marks = NDArray[np.uint64]

BLANK = 0  # the mark of a picture of one colour, which any recording may hold
_ROWS = 16
_RUN_FRAMES = 12


def mark_of(picture: av.VideoFrame) -> int:
    """From a few rows of its first plane."""
    plane, layout = picture.planes[0], picture.format
    channels = sum(component.plane == 0 for component in layout.components)
    pixel_bytes = channels * -(-layout.components[0].bits // 8)
    rows = np.frombuffer(cast("bytes", plane), np.uint8).reshape(plane.height, -1)
    rows = rows[:: max(1, plane.height // _ROWS), : plane.width * pixel_bytes]
    if not (rows != np.tile(rows[0, :pixel_bytes], plane.width)[: rows.shape[1]]).any():
        return BLANK
    return int.from_bytes(hashlib.sha256(rows.tobytes()).digest()[:8])


def telling_marks(marks: Marks) -> Marks:
    """The least of each run, so two clips that share a whole run share one of these, wherever
    each begins (Schleimer et al.'s winnowing). They are a sixth of all."""
    marks = marks[marks != BLANK]
    if len(marks) > 2 * _RUN_FRAMES:
        marks = sliding_window_view(marks, _RUN_FRAMES).min(axis=1)
    return np.unique(marks)
