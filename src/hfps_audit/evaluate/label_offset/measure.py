"""Measures from one pair's pixels how far its label lies from the middle of the blur."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from ...model.arrays import Image
from ...model.errors import SettingError
from ...video.flow import optical_flow
from .estimates import PairOffset, pair_offset
from .paths import Values, lengths, whole_path
from .streaks import PLACES, Field, fit_field, fit_field_from, grid, sample

PairOutcome = Literal[
    "measured",
    "unclear",  # too little moves, or not in a way that a streak explains
    "identical",  # the same pixels, although the neighbouring labels differ
    "swapped",
    "unrelated",
    "matches-previous",  # the blur is centred on the label of the pair before
    "matches-next",
]

SMALLEST_SIDE_PX = 32
_FEWEST_PLACES = PLACES // 8
_FLOW_SIDE_PX, _KERNEL_SIDE_PX, _THUMBNAIL_SIDE_PX = 480, 256, 96
_NOISE_LEVELS = 0.3  # of 255, left in a thumbnail
_UNRELATED_BELOW = 0.15  # correlation of detail


@dataclass(frozen=True)
class Measurement:
    kind: PairOutcome
    offset: PairOffset | None = None  # against the pair's own label, whatever the kind


def measure_pair(
    blur: Image, sharp: Image, before: Image | None = None, after: Image | None = None
) -> Measurement:
    """`before` and `after` are the labels of the neighbouring pairs. They give the offset a sign
    if they turn out to show the same scene, and are ignored if not.
    """
    if blur.shape[:2] != sharp.shape[:2]:
        sizes = ("{1}×{0}".format(*image.shape) for image in (blur, sharp))
        raise SettingError("the blurred image is {} and its label is {}".format(*sizes))
    if min(blur.shape[:2]) < SMALLEST_SIDE_PX:
        return Measurement("unclear")
    channel = _best_channel(sharp) if blur.ndim == sharp.ndim == 3 else None
    blur, sharp = _plane(blur, channel), _plane(sharp, channel)
    earlier, later = (
        None if image is None or image.shape[:2] != sharp.shape else _plane(image, channel)
        for image in (before, after)
    )
    if np.array_equal(blur, sharp):
        moves = any(one is not None and not np.array_equal(sharp, one) for one in (earlier, later))
        return Measurement("identical" if moves else "unclear")

    field = _field(blur, sharp)
    offset = None
    if len(field.places) >= _FEWEST_PLACES:
        steps = -_steps(sharp, earlier, field.places), _steps(sharp, later, field.places)
        offset = pair_offset(field.places, field.streaks, *steps)
    if field.reversed_places >= max(_FEWEST_PLACES, 2 * len(field.places)) and (
        len(_field(sharp, blur).places) >= max(_FEWEST_PLACES, 2 * len(field.places))
    ):
        return Measurement("swapped")
    if offset is None or offset.share > 0.02:
        if _is_label_of(blur, earlier, sharp, offset):
            return Measurement("matches-previous", offset)
        if _is_label_of(blur, later, sharp, offset):
            return Measurement("matches-next", offset)
    if offset is not None:
        return Measurement("measured", offset)
    return Measurement("unrelated" if _are_unrelated(blur, sharp) else "unclear")


def _best_channel(image: Image) -> int:
    """Green, unless it is nearly flat. A mix of channels would not follow their tone curve."""
    contrasts = image[::8, ::8].reshape(-1, 3).std(0)
    return int((contrasts * (1, 2, 1)).argmax())


def _plane(image: Image, channel: int | None) -> Image:
    if image.ndim == 2:
        return image
    if channel is None:
        return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return cv2.extractChannel(image, channel)


def _field(blur: Image, sharp: Image) -> Field:
    places = _changed_places(blur, sharp)
    field = fit_field(blur, sharp, places, np.zeros_like(places))
    for other_start in (_field_from_kernel, _field_from_flow):
        if len(field.places) >= len(places) / 2:
            break
        other = other_start(blur, sharp, places)
        if other and len(other.places) > 1.5 * len(field.places):
            field = replace(other, reversed_places=field.reversed_places)
    return field


def _field_from_kernel(blur: Image, sharp: Image, places: Values) -> Field | None:
    """For a long blur that is much the same everywhere."""
    small = [_reduced(image, _KERNEL_SIDE_PX) for image in (blur, sharp)]
    path = whole_path(*small)
    if lengths(path[1]) < 4:
        return None
    return fit_field_from(blur, sharp, places, path * max(blur.shape) / max(small[0].shape))


def _field_from_flow(blur: Image, sharp: Image, places: Values) -> Field | None:
    """For a label that lies outside the blur."""
    shifts = -np.nan_to_num(_steps(blur, sharp, places))
    return fit_field(blur, sharp, places, shifts) if np.median(lengths(shifts)) > 1 else None


def _changed_places(blur: Image, sharp: Image) -> Values:
    """Patches overlap, so without this a small object would count at every place around it."""
    places = grid(blur.shape)
    difference = _reduced(blur, _FLOW_SIDE_PX) - _reduced(sharp, _FLOW_SIDE_PX)
    change = np.square(cv2.GaussianBlur(difference, (0, 0), 1))
    change = cv2.resize(change, places.shape[1::-1], interpolation=cv2.INTER_AREA)
    changed: Values = places[change >= 0.02 * cv2.dilate(change, np.ones((5, 5), np.uint8))]
    return changed


def _steps(image: Image, other: Image | None, places: Values) -> Values:
    """How far each place moves from `image` to `other`; NaN where flow does not explain it."""
    if other is None:
        return np.full_like(places, np.nan)
    first, second = _reduced(image, _FLOW_SIDE_PX), _reduced(other, _FLOW_SIDE_PX)
    gain = 255 / max(float(first.max()), float(second.max()), 1e-3)  # 12 bits in a 16-bit file
    flow = optical_flow(*(cv2.convertScaleAbs(one, alpha=gain) for one in (first, second)))
    flow = np.ascontiguousarray(flow)
    first, second = (cv2.GaussianBlur(one, (0, 0), 1.5) for one in (first, second))
    rows, columns = np.indices(first.shape, np.float32)
    moved = sample(second, columns + flow[..., 0], rows + flow[..., 1])
    scales = np.array(image.shape[::-1], np.float32) / first.shape[::-1]
    x, y = (places / scales).astype(int).T

    def around(values: Image) -> Image:
        means: Image = cv2.blur(values, (25, 25))[y, x]
        return means

    left = around(np.square(moved - first))
    explained = (left < 0.5 * around(np.square(second - first))) & (
        left < 0.5 * (around(np.square(first)) - np.square(around(first)))
    )
    return np.where(explained[:, None], around(flow) * scales, np.nan).astype(np.float32)


def _is_label_of(blur: Image, other: Image | None, own: Image, offset: PairOffset | None) -> bool:
    """Whether `blur` is centred on `other` and not on its `own` label."""
    if other is None:
        return False
    nearness = _distance(blur, other) / max(_distance(blur, own), 1e-3)
    if nearness > (0.6 if offset is None else 0.9):
        return False
    field = _field(blur, other)
    if len(field.places) < _FEWEST_PLACES:
        return nearness < 0.35 and offset is None
    unknown = np.full_like(field.places, np.nan)
    share = pair_offset(field.places, field.streaks, unknown, unknown).share
    return share < (0.25 if offset is None else min(0.25, offset.share / 4))


def _reduced(image: Image, side_px: int) -> Image:
    """Levels from 0 to 255, with the longer side at most `side_px`."""
    factor = -(-max(image.shape) // side_px)
    size = [max(side // factor, 1) for side in image.shape[::-1]]
    if factor > 1 and min(image.shape) >= factor:  # a whole factor takes OpenCV's fast path
        image = image[: size[1] * factor, : size[0] * factor]
    small: Image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return small.astype(np.float32) * np.float32(255 / np.iinfo(image.dtype).max)


def _distance(first: Image, second: Image) -> float:
    difference = _reduced(first, _THUMBNAIL_SIDE_PX) - _reduced(second, _THUMBNAIL_SIDE_PX)
    return float(cv2.GaussianBlur(difference, (0, 0), 1).std())


def _are_unrelated(blur: Image, sharp: Image) -> bool:
    """By coarse detail: layout alone, such as a bright sky, is common to unrelated pictures."""
    blurred, clear = (
        cv2.GaussianBlur(small, (0, 0), 1) - cv2.GaussianBlur(small, (0, 0), 4)
        for small in (_reduced(image, _THUMBNAIL_SIDE_PX) for image in (blur, sharp))
    )
    # A blur can wipe out a regular pattern, or invert it.
    if blurred.std() < max(_NOISE_LEVELS, 0.2 * clear.std()):
        return False
    return bool(abs((blurred * clear).mean()) <= _UNRELATED_BELOW * blurred.std() * clear.std())
