"""Turns a picture in any pixel format into a small, evenly lit grey one for measuring."""

from __future__ import annotations

from functools import lru_cache

import av
import cv2
import numpy as np

from ..model.arrays import Image

_MOST_PIXELS = 420 * 420
_SHORTEST_SIDE = 32
_LIGHT_CELLS = (13, 13)
_BLACK, _DIMMEST, _MID_GREY = 12, 45, 110  # darker parts get no more gain, or noise would rule


def small_luma(image: Image, bits: int) -> tuple[Image, int]:
    """In 8 bits, smoothed, and halved until it is cheap to measure; and how many times smaller."""
    shrink = 1
    while image.size > _MOST_PIXELS and min(image.shape) >= 2 * _SHORTEST_SIDE:
        image, shrink = cell_means(image, 2), 2 * shrink
    if min(image.shape) < _SHORTEST_SIDE:
        image = np.pad(image, [(0, max(_SHORTEST_SIDE - side, 0)) for side in image.shape], "edge")
    image = image if bits == 8 else cv2.convertScaleAbs(image, alpha=2.0 ** (8 - bits))
    return cv2.GaussianBlur(image, (3, 3), 0), shrink


def cell_means(image: Image, side: int) -> Image:
    """The mean of each whole square of `side` pixels, a power of two."""
    while side > 1:  # OpenCV halves several times faster than it shrinks by any other factor
        height, width = image.shape[0] // 2, image.shape[1] // 2
        even = image[: 2 * height, : 2 * width]
        image, side = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA), side // 2
    return image


def evenly_lit(luma: Image, cells: Image) -> Image:
    """Contrast with the surroundings, about 128, which flicker and exposure hardly change."""
    light = cv2.GaussianBlur(cells, _LIGHT_CELLS, 0, borderType=cv2.BORDER_REPLICATE)
    gain = _MID_GREY / np.maximum(light - _BLACK, _DIMMEST)
    gains, lit = (cv2.resize(field, luma.shape[::-1]) for field in (gain, 128 - light * gain))
    cv2.accumulateProduct(luma.astype(np.float32), gains, lit)
    cv2.threshold(lit, 0, 0, cv2.THRESH_TOZERO, lit)
    return cv2.add(cv2.convertScaleAbs(lit), _speckle(*luma.shape))


@lru_cache(maxsize=2)
def _speckle(height: int, width: int) -> Image:
    """A faint, fixed texture, or the tracker would give up on a straight edge."""
    return np.random.default_rng(0).integers(0, 2, (height, width), np.uint8)


def full_luma(picture: av.VideoFrame) -> tuple[Image, int]:
    """The full-size grey picture and its bit depth. It may share memory with the picture."""
    layout, plane = picture.format, picture.planes[0]
    bits = layout.components[0].bits
    has_luma_plane = (
        not (layout.is_rgb or layout.has_palette or layout.is_bayer)
        and sum(component.plane == 0 for component in layout.components) == 1
        and 8 <= bits <= 16
        and "f16" not in layout.name
    )
    if not has_luma_plane or plane.line_size < 0:
        # The matrix is named because swscale refuses some, and any will do for grey.
        grey = picture.reformat(format="gray", src_colorspace="ITU601", dst_colorspace="ITU601")
        return grey.to_ndarray(), 8
    sample = np.dtype(np.uint8 if bits == 8 else ">u2" if layout.is_big_endian else "<u2")
    shape, strides = (picture.height, picture.width), (plane.line_size, sample.itemsize)
    image = np.ndarray(shape, sample, memoryview(plane), strides=strides)
    if layout.name.startswith("p") or "msb" in layout.name:  # such as P010: the top bits are used
        bits = 16
    return image.astype(sample.newbyteorder("="), copy=False), bits
