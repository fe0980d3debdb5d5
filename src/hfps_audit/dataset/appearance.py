"""How a picture looks: its light in coarse cells, and its sharpness."""

import av
import cv2
import numpy as np

from ..model.arrays import Image
from ..video.colour import small_planes

_CELLS = 16
_LEVELS_OF_CHROMA = 1.8  # of red or blue
_VISIBLE_LEVELS = 3.5
_MOVED_LEVELS = 100  # what motion alone changes, for a path as long as the picture
_DARKEST, _BRIGHTEST = 30, 230  # cells beyond these do not follow the light
_SHARPNESS_PIXELS = 1280 * 720
_FLAT_LEVELS = 0.5


def thumbnail(picture: av.VideoFrame) -> Image:
    """Luma and both chroma in 16 × 16 cells, in about the levels of 8-bit RGB."""
    luma, *chroma = (
        cv2.resize(plane.astype(np.float32), (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
        for plane in small_planes(picture, 160 * 90, 64 * 36)
    )
    return np.dstack([luma, *(_LEVELS_OF_CHROMA * plane for plane in chroma)])


def has_flicker(thumbnails: Image, label: int, path_share: float) -> bool:
    """Whether the label's brightness or colour is visibly not the mean's, overall or in a band.

    A rolling shutter makes bands along the sensor's rows, which may be stored as columns. Motion
    changes a band's cells both ways, so nearly all must agree. `path_share` is of the picture.
    """
    mean = thumbnails.mean(axis=0)
    difference = thumbnails[label] - mean
    is_lit = (mean[..., 0] > _DARKEST) & (mean[..., 0] < _BRIGHTEST)
    overall = np.abs(np.median(difference[is_lit], axis=0)).max() if is_lit.any() else 0
    rows = np.array([difference, difference.swapaxes(0, 1)])
    bands = np.sort(rows[:, 1:] + rows[:, :-1], axis=2) / 2
    low, high = bands[:, :, _CELLS // 8], bands[:, :, -1 - _CELLS // 8]
    banded = (np.maximum(low, -high) - (high - low) / 4).max()
    return bool(max(overall, banded) > _VISIBLE_LEVELS + _MOVED_LEVELS * path_share**2)


def sharpness(picture: av.VideoFrame) -> float:
    """Fine detail over the square root of coarse detail, in RMS levels of a Laplacian pyramid.

    Defocus takes away fine detail alone, where a plainer or darker scene lowers both.
    """
    image: Image = small_planes(picture, _SHARPNESS_PIXELS)[0].astype(np.float32)
    details = []
    for _ in range(4):
        coarser = cv2.pyrDown(image)
        smooth = cv2.pyrUp(coarser, dstsize=image.shape[::-1])
        details.append(cv2.norm(image, smooth, cv2.NORM_L2) / image.size**0.5)
        image = coarser
    return round(float((details[0] * details[1] / (details[3] + _FLAT_LEVELS)) ** 0.5), 4)
