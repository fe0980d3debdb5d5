"""Measures from one pair's pixels how far its label lies from the middle of the blur."""

from functools import partial
from typing import Literal, NamedTuple

import cv2
import numpy as np

from ...model.arrays import Image
from ..displacement import change, grey_levels, matched_flow
from .pair_offset import FEWEST_PATCHES, PairOffset, Shift, pair_offset, pair_shift
from .paths import Streaks, Values, lengths
from .streaks import fit_streaks

PairOutcome = Literal[
    "measured",
    "unclear",  # too little moves, or not in a way that a streak explains
    "identical",  # the same pixels, although the neighbouring labels differ
    "swapped",
    "unrelated",
    "matches-previous",  # the blur is centred on the label of the pair before
    "matches-next",
]

_SHORTEST_BLUR_PX = 1.5
_SMALLEST_SIDE_PX, _THUMBNAIL_SIDE_PX = 32, 96
_NOISE_LEVELS = 0.3  # of 255, left in a thumbnail
_UNRELATED_BELOW = 0.15  # correlation of detail
_NEARER = 0.5  # a neighbour's label differs from the blur by this share of what its own does


class Measurement(NamedTuple):
    kind: PairOutcome
    offset: PairOffset | None = None  # against the pair's own label, whatever the kind
    shift: Shift | None = None


def measure_pair(
    blur: Image, sharp: Image, before: Image | None = None, after: Image | None = None
) -> Measurement:
    """`before` and `after` are the labels of the neighbouring pairs. They give the offset a sign
    if they turn out to show the same scene, and are ignored if not.
    """
    if min(blur.shape[:2]) < _SMALLEST_SIDE_PX:
        return Measurement("unclear")
    # Green, since a mix of channels would not follow their tone curve.
    plane = partial(_plane, is_green=blur.ndim == sharp.ndim)
    earlier, later = (
        plane(i) if i is not None and i.shape == sharp.shape else None for i in (before, after)
    )
    blur, sharp = plane(blur), plane(sharp)
    if np.array_equal(blur, sharp):
        moves = any(one is not None and not np.array_equal(sharp, one) for one in (earlier, later))
        return Measurement("identical" if moves else "unclear")

    fitted = fit_streaks(blur, sharp)
    streaks, offset = _steady(fitted, blur.shape), None
    if len(streaks) >= FEWEST_PATCHES:
        steps = (_steps(sharp, other, streaks.places) for other in (earlier, later))
        offset = pair_offset(streaks, -next(steps), next(steps))
    shift = pair_shift(fitted, offset) if len(fitted) >= FEWEST_PATCHES else None
    if offset is None or offset.share > 0.1:
        own = _distance(blur, sharp)
        if earlier is not None and _distance(blur, earlier) < _NEARER * own:
            return Measurement("matches-previous", offset)
        if later is not None and _distance(blur, later) < _NEARER * own:
            return Measurement("matches-next", offset)
    if len(fitted) < 3 * FEWEST_PATCHES:
        backwards = _steady(fit_streaks(sharp, blur), blur.shape)
        if len(backwards) >= 3 * max(FEWEST_PATCHES, len(fitted)):
            return Measurement("swapped")
        if _are_unrelated(blur, sharp):
            return Measurement("unrelated")
    return Measurement("measured" if offset else "unclear", offset, shift)


def _plane(image: Image, is_green: bool) -> Image:
    if image.ndim == 2:
        return image
    return cv2.extractChannel(image, 1) if is_green else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def _steady(fit: Streaks, shape: tuple[int, ...]) -> Streaks:
    """The patches whose streak can be seen, does not turn back, and fits in the picture."""
    return fit[
        (fit.seen_px > np.maximum(_SHORTEST_BLUR_PX, 0.3 * lengths(fit.paths[:, 1])))
        & (abs(fit.along(fit.paths[:, 2])) < 1)
        & (abs(fit.paths[:, 1]) < np.divide(shape[::-1], 2)).all(1)
    ]


def _steps(image: Image, other: Image | None, places: Values) -> Values:
    """How far each place moves from `image` to `other`; NaN where that is not known."""
    if other is None:
        return np.full_like(places, np.nan)
    flow = matched_flow(image, other)
    x, y = (places * flow.shape[1::-1] / image.shape[::-1]).astype(int).T
    return flow[y, x]


def _distance(first: Image, second: Image) -> float:
    return float(
        np.std(change(*(grey_levels(image, _THUMBNAIL_SIDE_PX) for image in (first, second))))
    )


def _are_unrelated(blur: Image, sharp: Image) -> bool:
    """By coarse detail: layout alone, such as a bright sky, is common to unrelated pictures."""
    blurred, clear = (
        cv2.GaussianBlur(small, (0, 0), 1) - cv2.GaussianBlur(small, (0, 0), 4)
        for small in (grey_levels(image, _THUMBNAIL_SIDE_PX) for image in (blur, sharp))
    )
    # A blur can wipe out a regular pattern, or invert it.
    if blurred.std() < max(_NOISE_LEVELS, 0.2 * clear.std()):
        return False
    return bool(abs((blurred * clear).mean()) <= _UNRELATED_BELOW * blurred.std() * clear.std())
