"""From a decoded picture to RGB, as its tags say.

FFmpeg's quick conversion is a level dark, and its accurate one takes twice as long as decoding and
stops short of 16-bit white. So YUV is converted here, with OpenCV.
"""

import re
from typing import cast

import av
import cv2
import numpy as np

from ..model.arrays import Image
from ..model.errors import UnsupportedError

# ITU-T H.273 code points, and the shares of red and blue in luma that go with them.
_BT709, _UNSPECIFIED, _BT601 = 1, 2, 6
_LUMA_SHARES = {
    _BT709: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    _BT601: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
}
_LIMITED, _FULL = 1, 2
_CENTRED_ACROSS, _SITED_HIGH, _SITED_LOW = (2, 4, 6), (3, 4), (5, 6)  # FFmpeg's chroma locations
_STRIP_VALUES = 1 << 20
_PLANAR = re.compile(r"(yuv[aj]?4\d\dp|gray)(\d+le)?")
# Filters that, followed by a linear doubling, interpolate as a cubic does. OpenCV's own cubic
# bends a straight ramp, which costs 5 dB.
_CENTRED = np.array([-3, 38, -3]) / 32
_QUARTER_ON = np.array([1, -12, 66, 12, -3]) / 64  # for samples on their cells' leading edges


def small_planes(picture: av.VideoFrame, luma_pixels: int, chroma_pixels: int = 0) -> list[Image]:
    """Luma and, if asked for, chroma in 8-bit levels, each halved until it has no more pixels."""
    if not _PLANAR.fullmatch(picture.format.name):
        # The matrix is named because swscale refuses some, and any will do for measuring.
        picture = picture.reformat(format="yuv444p", src_colorspace="ITU601")
    bits, planes = picture.format.components[0].bits, []
    limits = filter(None, (luma_pixels, chroma_pixels, chroma_pixels))
    for plane, most_pixels in zip(picture.planes, limits, strict=False):
        image = _samples(plane, bits)
        while image.size > most_pixels and min(image.shape) > 1:
            height, width = image.shape[0] // 2, image.shape[1] // 2  # OpenCV's fast path
            image = cv2.resize(
                image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA
            )
        planes.append(image if bits == 8 else image * np.float32(2.0 ** (8 - bits)))
    return planes


def peak_of(picture: av.VideoFrame) -> int:
    return 255 if picture.format.components[0].bits <= 8 else 65535


def to_gray(image: Image) -> Image:
    """At 8 bits, for optical flow."""
    gray = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return gray if gray.itemsize == 1 else cv2.convertScaleAbs(gray, alpha=1 / 257)


def to_rgb(picture: av.VideoFrame) -> Image:
    """At 8 bits, or at 16 for a source of over 8."""
    layout, peak = picture.format, peak_of(picture)
    if layout.name.startswith("bayer"):
        raise UnsupportedError("its pictures are a sensor's colour mosaic; develop them first")
    try:
        if layout.is_rgb or layout.has_palette or len(layout.components) == 2:
            return picture.to_ndarray(format="rgb24" if peak == 255 else "rgb48le")
        if not _PLANAR.fullmatch(layout.name):
            planar = "gray" if len(layout.components) == 1 else "yuv444p"
            picture = picture.reformat(format=planar if peak == 255 else f"{planar}16le")
    except av.FFmpegError as error:
        raise UnsupportedError(f"its pixel format {layout.name} cannot be converted") from error

    bits = picture.format.components[0].bits
    luma, *chroma = (_samples(plane, bits) for plane in picture.planes[:3])
    matrix, location = peak * _matrix(picture, bits), int(picture.chroma_location)
    down, across = (round(a / b) for a, b in zip(luma.shape, (*chroma, luma)[0].shape, strict=True))
    centred = [_centred(plane, down, across, bits, location) for plane in chroma]
    rgb = np.empty((*luma.shape, 3), np.uint8 if peak == 255 else np.uint16)
    for rows in strips(rgb):
        planes = [luma[rows].astype(np.uint16, copy=False)]
        planes += [_enlarged(plane, down, across, rows, luma.shape[1]) for plane in centred]
        merged = cv2.merge(planes if chroma else planes * 3)
        if peak == 255:
            cv2.convertScaleAbs(cv2.transform(merged, matrix), rgb[rows])
        else:
            cv2.transform(merged, matrix, rgb[rows])
    return rgb


def strips(image: Image) -> list[slice]:
    """Bands of rows that stay in the processor's cache through several steps."""
    rows = max(1, _STRIP_VALUES // image[0].size // 4) * 4
    return [slice(top, min(top + rows, len(image))) for top in range(0, len(image), rows)]


def _samples(plane: av.video.plane.VideoPlane, bits: int) -> Image:
    values = np.frombuffer(cast("bytes", plane), np.uint8 if bits <= 8 else np.uint16)
    return values.reshape(plane.height, -1)[:, : plane.width]


def _centred(chroma: Image, down: int, across: int, bits: int, location: int) -> Image:
    """Scaled to 16 bits, and moved to the centres of its cells, where `resize` expects it."""
    kernel_x = _CENTRED if location in _CENTRED_ACROSS else _QUARTER_ON
    kernel_y = _QUARTER_ON if location in _SITED_HIGH else _CENTRED
    kernel_y = _QUARTER_ON[::-1] if location in _SITED_LOW else kernel_y
    kernels = (
        k if times > 1 else np.ones(1) for k, times in ((kernel_x, across), (kernel_y, down))
    )
    horizontal, vertical = (np.array(kernel, np.float32) for kernel in kernels)
    return cv2.sepFilter2D(
        chroma, cv2.CV_16U, horizontal * (1 << 16 - bits), vertical, borderType=cv2.BORDER_REPLICATE
    )


def _enlarged(chroma: Image, down: int, across: int, rows: slice, width: int) -> Image:
    top = max(rows.start // down - 1, 0)  # with a row to each side, for the interpolation
    full = cv2.resize(chroma[top : rows.stop // down + 2], None, fx=across, fy=down)
    return full[rows.start - top * down : rows.stop - top * down, :width]


def _matrix(picture: av.VideoFrame, bits: int) -> Image:
    """From luma as stored, 16-bit chroma and a constant to red, green and blue from 0 to 1."""
    name, tag, unit = picture.format.name, int(picture.color_range), 1 << bits - 8
    is_gray = name.startswith("gray")
    is_full = tag == _FULL or name.startswith("yuvj") or (is_gray and tag != _LIMITED)
    black, span = (0, (1 << bits) - 1) if is_full else (16 * unit, 219 * unit)
    chroma_span = (span if is_full else 224 * unit) << 16 - bits

    space = _BT601 if is_gray else int(picture.colorspace)
    if space in (0, _UNSPECIFIED):  # as players take it
        sides = sorted((picture.width, picture.height))
        space = _BT709 if sides[1] >= 1280 or sides[0] > 576 else _BT601
    if space not in _LUMA_SHARES:
        raise UnsupportedError(f"its colour matrix, number {space} in H.273, is not converted")
    red, blue = _LUMA_SHARES[space]
    from_chroma = 2 * np.array([[0, 1 - red], [0, 0], [1 - blue, 0]]) * (not is_gray)
    from_chroma[1] = -(red * from_chroma[0] + blue * from_chroma[2]) / (1 - red - blue)
    gains = np.column_stack([np.full(3, 1 / span), from_chroma / chroma_span])
    return np.column_stack([gains, -gains @ (black, 1 << 15, 1 << 15)])
