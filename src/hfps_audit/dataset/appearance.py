"""How a picture looks: its light in coarse cells, and its sharpness."""

from __future__ import annotations

import av
import cv2
import numpy as np

from ..model.arrays import Image
from ..video.colour import small_planes

_CELLS = 16
_LEVELS_OF_CHROMA = 1.8  # of red or blue
_VISIBLE_LEVELS = 2.5
_MOVED_LEVELS = 60  # what motion alone changes in a band, for a path as long as the picture
_SHARPNESS_PIXELS = 1280 * 720
_FLAT_LEVELS = 0.5


def thumbnail(picture: av.VideoFrame) -> Image:
    """Luma and both chroma in 16 × 16 cells, in about the levels of 8-bit RGB."""
    luma, *chroma = (
        cv2.resize(plane.astype(np.float32), (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
        for plane in small_planes(picture, 160 * 90)
    )
    return np.dstack([luma, *(_LEVELS_OF_CHROMA * plane for plane in chroma)])


def has_flicker(thumbnails: Image, label: int, path_share: float) -> bool:
    """Whether the label's brightness or colour is visibly not the mean's, in any band.

    A rolling shutter makes bands along the sensor's rows, which may be stored as columns. Motion
    changes a band's cells both ways, so most of them must agree.
    """
    difference = thumbnails[label] - thumbnails.mean(axis=0)
    cells = np.sort(np.concatenate([difference, difference.swapaxes(0, 1)]), axis=1)
    agreed = np.maximum(cells[:, _CELLS // 4], -cells[:, -1 - _CELLS // 4])
    return bool(agreed.max() > _VISIBLE_LEVELS + _MOVED_LEVELS * path_share)


def sharpness(picture: av.VideoFrame) -> float:
    """Fine detail over coarse, as RMS levels of a Laplacian pyramid, whatever the contrast."""
    image: Image = small_planes(picture, _SHARPNESS_PIXELS)[0].astype(np.float32)
    details = []
    for _ in range(3):
        coarser = cv2.pyrDown(image)
        smooth = cv2.pyrUp(coarser, dstsize=image.shape[::-1])
        details.append(cv2.norm(image, smooth, cv2.NORM_L2) / image.size**0.5)
        image = coarser
    return round(float((details[0] + _FLAT_LEVELS) / (details[-1] + _FLAT_LEVELS)), 4)
