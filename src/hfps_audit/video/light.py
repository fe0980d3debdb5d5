"""Between an image's codes and linear light."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type

from ..model.arrays import Image
from ..model.errors import UnsupportedError
from .colour import peak_of, strips

Curve = Callable[[Image], Image]

DEFAULT_GAMMA = 2.2
_PQ, _HLG, _LINEAR, _UNSPECIFIED, _BT2020 = 16, 18, 8, 2, 9  # ITU-T H.273 code points
_OTHER_WIDE_RANGE = (9, 10, 17)  # logarithmic curves, and SMPTE 428
_HLG_A, _HLG_B, _HLG_C = 0.17883277, 0.28466892, 0.55991073  # ITU-R BT.2100
_PQ_M1, _PQ_M2 = 2610 / 16384, 2523 / 32
_PQ_C1, _PQ_C2, _PQ_C3 = 3424 / 4096, 2413 / 128, 2392 / 128
# Light is kept to multiples of 2**-40, so that a running sum in float64 is exact.
_GRAIN = np.float32(2**-17)
_HAS_WIDE_LUT = tuple(map(int, cv2.__version__.split(".")[:2])) >= (4, 13)  # of 16-bit codes


@dataclass(frozen=True, eq=False)
class Transfer:
    name: str
    peak: int
    light_of_code: Image
    code_of_light: Curve  # both 0 to 1; it may overwrite its input

    def light(self, image: Image) -> Image:
        if not _HAS_WIDE_LUT and self.peak > 255:
            return self.light_of_code.take(image)
        if not _HAS_WIDE_LUT or self.peak > 255 or image.shape[1] % 2:
            return cv2.LUT(image, self.light_of_code)
        # Two codes a look-up take half the time.
        pairs = image.reshape(len(image), -1).view(np.uint16)
        return cv2.LUT(pairs, self._light_of_pair).view(np.float32).reshape(image.shape)

    @cached_property
    def _light_of_pair(self) -> Image:
        codes = np.arange(1 << 16, dtype=np.uint16).view(np.uint8)
        lights: Image = self.light_of_code[codes].view(np.float64)
        return lights

    def mean_image(self, light_sum: Image, weight: float) -> Image:
        """The only rounding on the way from frames to blur."""
        image = np.empty(light_sum.shape, np.uint8 if self.peak == 255 else np.uint16)
        depth = cv2.CV_8U if self.peak == 255 else cv2.CV_16U
        for rows in strips(image):
            codes = self.code_of_light(light_sum[rows] * np.float32(1 / weight))
            cv2.addWeighted(codes, self.peak, codes, 0, 0, image[rows], depth)
        return image


def transfer_of(
    picture: av.VideoFrame, gamma: float | None, maker_curve: str | None = None
) -> Transfer:
    """`maker_curve` is what the camera's own tags say, which outranks the stream's."""
    if gamma is None and maker_curve not in (None, "linear"):
        raise UnsupportedError(f"it is log video ({maker_curve}); choose a --gamma to average it")
    name, to_light, to_code = _curves(picture, gamma or (1 if maker_curve else None))
    peak = peak_of(picture)
    light = to_light(np.arange(peak + 1) / peak).astype(np.float32)
    return Transfer(name, peak, on_grain(light), to_code)


def on_grain(light: Image) -> Image:
    """Rounds float32 light in place, which changes only what is below any code."""
    light += _GRAIN
    light -= _GRAIN
    return light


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
    gamma = gamma or (1 if curve == _LINEAR else DEFAULT_GAMMA)
    return f"gamma {gamma:g}", partial(_power, exponent=gamma), partial(_power, exponent=1 / gamma)


def _power(values: Image, exponent: float) -> Image:
    """numpy has vector code for these two on more processors than for `power`."""
    with np.errstate(divide="ignore"):
        np.log(values, out=values)
    values *= exponent
    np.exp(values, out=values)
    return values


def _hlg_to_light(code: Image) -> Image:
    bright = (np.exp((code - _HLG_C) / _HLG_A) + _HLG_B) / 12
    return np.asarray(np.where(code <= 0.5, code**2 / 3, bright))


def _light_to_hlg(light: Image) -> Image:
    bright = _HLG_A * np.log(np.maximum(12 * light, 1) - _HLG_B) + _HLG_C
    return np.asarray(np.where(light <= 1 / 12, np.sqrt(3 * light), bright))


def _pq_to_light(code: Image) -> Image:
    root = code ** (1 / _PQ_M2)
    return _power(np.maximum(root - _PQ_C1, 0) / (_PQ_C2 - _PQ_C3 * root), 1 / _PQ_M1)


def _light_to_pq(light: Image) -> Image:
    root = light.astype(np.float64) ** _PQ_M1  # the last power magnifies errors 79 times
    return _power((_PQ_C1 + _PQ_C2 * root) / (1 + _PQ_C3 * root), _PQ_M2)
