"""From a decoded picture to upright RGB, and between that and linear light."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from ..model.errors import UnsupportedError

Image = NDArray[Any]
Curve = Callable[[Image], Image]

DEFAULT_GAMMA = 2.2
_PQ, _HLG, _UNSPECIFIED, _BT2020 = 16, 18, 2, 9  # ITU-T H.273 code points
_OTHER_WIDE_RANGE = (9, 10, 17)  # logarithmic curves, and SMPTE 428
_HLG_A, _HLG_B, _HLG_C = 0.17883277, 0.28466892, 0.55991073  # ITU-R BT.2100
_PQ_M1, _PQ_M2 = 2610 / 16384, 2523 / 32
_PQ_C1, _PQ_C2, _PQ_C3 = 3424 / 4096, 2413 / 128, 2392 / 128


@dataclass(frozen=True, eq=False)
class Developer:
    """Turns one clip's pictures into images, all the way its first picture says."""

    transfer: str
    peak: int  # 255, or 65535 for sources of over 8 bits
    light_of_code: Image
    to_code: Curve  # from light, both 0 to 1; it may overwrite its input
    size: tuple[int, int]
    matrix: tuple[int, ...]  # a, b, c, d of the display matrix
    reformatter: VideoReformatter

    def bgr(self, picture: av.VideoFrame) -> Image:
        """By the picture's own colour matrix and range; still as stored, not upright."""
        if (picture.width, picture.height) != self.size:
            raise UnsupportedError("the picture size changes within the clip")
        layout = "bgr24" if self.peak == 255 else "bgr48le"
        converted = self.reformatter.reformat(
            picture, format=layout, dst_color_range=ColorRange.JPEG
        )
        return converted.to_ndarray()

    def light(self, image: Image, out: Image | None = None) -> Image:
        if self.peak == 255:
            return cv2.LUT(image, self.light_of_code, out)
        return np.take(self.light_of_code, image, out=out, mode="clip")

    def mean_image(self, light_sum: Image, count: int) -> Image:
        """The only rounding on the way from frames to blur. It overwrites `light_sum`."""
        light_sum *= np.float32(1 / count)
        codes = self.to_code(light_sum)
        depth = cv2.CV_8U if self.peak == 255 else cv2.CV_16U
        return cv2.addWeighted(codes, self.peak, codes, 0, 0, dtype=depth)

    def upright(self, image: Image) -> Image:
        a, b, c, d = self.matrix
        if abs(b) > abs(a):
            image, a, d = cv2.transpose(image), c, b
        if a < 0 or d < 0:
            image = cv2.flip(image, -1 if a < 0 and d < 0 else int(a < 0))
        return image


def make_developer(picture: av.VideoFrame, gamma: float | None) -> Developer:
    transfer, to_light, to_code = _curves(picture, gamma)
    peak = 255 if picture.format.components[0].bits <= 8 else 65535
    matrix: tuple[int, ...] = (1, 0, 0, 1)
    if display := picture.side_data.get(Type.DISPLAYMATRIX):
        matrix = tuple(np.frombuffer(bytes(display), np.int32)[[0, 1, 3, 4]].tolist())
    light_of_code = to_light(np.arange(peak + 1) / peak).astype(np.float32)
    size = picture.width, picture.height
    return Developer(transfer, peak, light_of_code, to_code, size, matrix, VideoReformatter())


def _curves(picture: av.VideoFrame, gamma: float | None) -> tuple[str, Curve, Curve]:
    curve = int(picture.color_trc)
    if gamma != 1 and curve == _HLG:
        return "hlg", _hlg_to_light, _light_to_hlg
    if gamma != 1 and curve == _PQ:
        return "pq", _pq_to_light, _light_to_pq
    is_wide = int(picture.color_primaries) == _BT2020 or Type.DOVI_RPU_BUFFER in picture.side_data
    if gamma is None and (curve in _OTHER_WIDE_RANGE or (curve == _UNSPECIFIED and is_wide)):
        raise UnsupportedError(
            "it looks like log or HDR video whose curve is unknown; choose a --gamma to average it"
        )
    gamma = gamma or DEFAULT_GAMMA
    return f"gamma {gamma:g}", partial(_power, exponent=gamma), partial(_power, exponent=1 / gamma)


def _power(values: Image, exponent: float) -> Image:
    np.power(values, values.dtype.type(exponent), out=values)
    return values


def _hlg_to_light(code: Image) -> Image:
    bright = (np.exp((code - _HLG_C) / _HLG_A) + _HLG_B) / 12
    return np.asarray(np.where(code <= 0.5, code**2 / 3, bright))


def _light_to_hlg(light: Image) -> Image:
    for row in light:
        bright = _HLG_A * np.log(np.maximum(12 * row, 1) - _HLG_B) + _HLG_C
        row[:] = np.where(row <= 1 / 12, np.sqrt(3 * row), bright)
    return light


def _pq_to_light(code: Image) -> Image:
    root = code ** (1 / _PQ_M2)
    return _power(np.maximum(root - _PQ_C1, 0) / (_PQ_C2 - _PQ_C3 * root), 1 / _PQ_M1)


def _light_to_pq(light: Image) -> Image:
    for row in light:  # in float64, as the last power magnifies errors 79 times; by row, for memory
        root = row.astype(np.float64) ** _PQ_M1
        row[:] = ((_PQ_C1 + _PQ_C2 * root) / (1 + _PQ_C3 * root)) ** _PQ_M2
    return light
