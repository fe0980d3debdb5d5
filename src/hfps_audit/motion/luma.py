"""Turns a picture in any pixel format into a small, evenly lit grey one for measuring."""

from __future__ import annotations

import av
import cv2
import numpy as np

from ..model.arrays import Image

_MOST_PIXELS = 640 * 400
_SHORTEST_SIDE = 32
_LIGHT_CELLS = (11, 11)
_BLACK, _DIMMEST, _MID_GREY = 12, 45, 110  # darker parts get no more gain, or noise would rule


def working_size(width: int, height: int) -> tuple[int, int]:
    """Halved until it is cheap to measure, or enlarged until a tracking window fits."""
    while width * height > _MOST_PIXELS and min(width, height) >= 2 * _SHORTEST_SIDE:
        width, height = width // 2, height // 2
    zoom = -(-_SHORTEST_SIDE // min(width, height))
    return width * zoom, height * zoom


def small_luma(picture: av.VideoFrame, size: tuple[int, int]) -> Image:
    """In 8 bits, at its `working_size`. The result may share memory with the picture."""
    image, bits = _brightness(picture)
    if size[0] > picture.width:
        image = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
    image = cell_means(image, image.shape[1] // size[0])
    return image if bits == 8 else cv2.convertScaleAbs(image, alpha=2.0 ** (8 - bits))


def cell_means(image: Image, side: int) -> Image:
    """The mean of each whole square of `side` pixels, a power of two."""
    while side > 1:  # OpenCV halves several times faster than it shrinks by any other factor
        height, width = image.shape[0] // 2, image.shape[1] // 2
        even = image[: 2 * height, : 2 * width]
        image, side = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA), side // 2
    return image


def evenly_lit(luma: Image, side: int) -> tuple[Image, Image]:
    """Contrast with the surroundings, about 128, which flicker and exposure hardly change.

    With it comes the gain that was applied, one for each cell of `side` pixels.
    """
    smooth = cv2.GaussianBlur(luma, (5, 5), 0.8)
    cells = cell_means(smooth, side).astype(np.float32)
    light = cv2.blur(cv2.blur(cells, _LIGHT_CELLS), _LIGHT_CELLS)
    gain = _MID_GREY / np.maximum(light - _BLACK, _DIMMEST)
    gains, lit = (cv2.resize(field, luma.shape[::-1]) for field in (gain, 128 - light * gain))
    cv2.accumulateProduct(smooth.astype(np.float32), gains, lit)
    cv2.threshold(lit, 0, 0, cv2.THRESH_TOZERO, lit)
    return cv2.convertScaleAbs(lit), gain


def _brightness(picture: av.VideoFrame) -> tuple[Image, int]:
    """The full-size grey picture and its bit depth."""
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
    if layout.name.startswith("p") or "msb" in layout.name:  # P010 and its kin fill from the top
        bits = 16
    return image.astype(sample.newbyteorder("="), copy=False), bits
