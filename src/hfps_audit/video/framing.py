"""The part of a clip's pictures that is shown: which way up, how large, and in what colours."""

from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type

from ..model.arrays import Image
from ..model.errors import UnsupportedError
from .colour import peak_of, to_rgb
from .decoder import Crop, StreamNotes

# ITU-T H.273 code points. A viewer takes any other PNG for sRGB, which is near enough.
_WIDE_PRIMARIES, _HDR_CURVES = (9, 11, 12), (16, 18)
_BT709, _UNSPECIFIED, _BT2020 = 1, 2, 9
_SQUARE_WITHIN = 0.005


@dataclass(frozen=True)
class Framing:
    shape: tuple[int, int, int]  # width, height, and the peak code
    crop: Crop
    matrix: tuple[int, ...]  # a, b, c, d of the display matrix
    size: tuple[int, int] | None  # the width and height before turning, where they are to change
    cicp: bytes  # the body of PNG's chunk of that name, if one is needed

    @property
    def is_turned(self) -> bool:
        return abs(self.matrix[1]) > abs(self.matrix[0])

    def rgb(self, picture: av.VideoFrame) -> Image:
        """Cropped, but still as stored: only what gets written is worth turning."""
        if (picture.width, picture.height, peak_of(picture)) != self.shape:
            raise shape_change()
        top, bottom, left, right = self.crop
        return to_rgb(picture)[top : picture.height - bottom, left : picture.width - right]

    def resized(self, light: Image) -> Image:
        return cv2.resize(light, self.size, interpolation=cv2.INTER_AREA) if self.size else light

    def upright(self, image: Image) -> Image:
        a, b, c, d = self.matrix
        if self.is_turned:
            image, a, d = cv2.transpose(image), c, b
        if a < 0 or d < 0:
            image = cv2.flip(image, -1 if a < 0 and d < 0 else int(a < 0))
        return image


def framing_of(picture: av.VideoFrame, notes: StreamNotes, scale: float = 1) -> Framing:
    """Pixels that are not square are made so by changing the width, as players do."""
    matrix: tuple[int, ...] = (1, 0, 0, 1)
    if display := picture.side_data.get(Type.DISPLAYMATRIX):
        matrix = tuple(np.frombuffer(bytes(display), np.int32)[[0, 1, 3, 4]].tolist())
    is_sound = sum(notes.crop[:2]) < picture.height and sum(notes.crop[2:]) < picture.width
    crop = notes.crop if is_sound else (0, 0, 0, 0)
    height, width = picture.height - sum(crop[:2]), picture.width - sum(crop[2:])
    aspect = notes.pixel_aspect if _SQUARE_WITHIN < abs(notes.pixel_aspect - 1) < 3 else 1
    size = max(round(width * aspect * scale), 1), max(round(height * scale), 1)
    shape = picture.width, picture.height, peak_of(picture)
    return Framing(shape, crop, matrix, None if size == (width, height) else size, _cicp(picture))


def shape_change() -> UnsupportedError:
    return UnsupportedError("the pictures' size or bit depth changes within the clip")


def _cicp(picture: av.VideoFrame) -> bytes:
    primaries, curve = int(picture.color_primaries), int(picture.color_trc)
    if primaries not in _WIDE_PRIMARIES and curve not in _HDR_CURVES:
        return b""
    primaries = _BT2020 if primaries == _UNSPECIFIED else primaries
    return bytes([primaries, _BT709 if curve == _UNSPECIFIED else curve, 0, 1])  # RGB, full range
