"""Fits the blur's path where a pair differs, each patch at the scale that suits its blur."""

import cv2
import numpy as np

from ...model.arrays import Image, Ints
from .paths import Shifted, Streaks, Values, fit_paths, lengths, search_paths

_CANDIDATES = 1280
# So many patches lie where the change is at least this share of the greatest. The second kind
# reaches a still background, which shows a shift best.
_PLACES = ((64, 0.05), (20, 0.002))
_GAMMAS = (1.6, 1.0, 2.2, 2.8)  # the first is near enough to all the others to start from
_SMOOTHING_PX = 1.0  # merges the separate ghosts of a short window
# A step that is not whole lets interpolation soften the blurred and the sharp patch alike.
_SAMPLES, _SAMPLE_STEP_PX = 12, 1.87
_FITTED_PX = 10  # the longest streak at the level where it is fitted
_CELL_PX = 56  # the samples, and room to move them
_MOST_UNEXPLAINED_SEARCH, _MOST_UNEXPLAINED_FIT = 0.6, 0.15


def fit_streaks(blur: Image, sharp: Image) -> Streaks:
    """The patches that a path explains. Lengths are in the image's pixels."""
    pyramids = _pyramid(blur, _GAMMAS[0]), _pyramid(sharp, _GAMMAS[0])
    places = _changed_places(blur, sharp)
    found = []
    for level in range(len(pyramids[0])):
        blurred, shifted = _patches(*pyramids, places, np.full(len(places), level), None)
        found.append(search_paths(blurred, shifted))
    starts, unexplained = (np.stack(column) for column in zip(*found, strict=True))
    hopeful = np.flatnonzero(unexplained.min(0) < _MOST_UNEXPLAINED_SEARCH)
    levels = unexplained.argmin(0)[hopeful]
    places, paths = places[hopeful], starts[levels, hopeful]
    paths *= 2.0 ** levels[:, None, None]
    if not len(places):
        return Streaks(places, paths, paths[:, :2], places[:, 0])
    paths = _fit(*pyramids, places, paths, levels, steps=3).paths
    size_px = lengths(paths[:, :2]).max(1)
    levels = np.minimum(levels, np.log2(np.maximum(2 * size_px / _FITTED_PX, 1)).astype(int))
    paths = _fit(*pyramids, places, paths, levels, steps=2).paths
    fits = (
        _fit(_pyramid(blur, gamma), _pyramid(sharp, gamma), places, paths, levels, steps=2)
        for gamma in _GAMMAS
    )
    fit = min(fits, key=lambda fit: float(np.log(fit.unexplained).mean()))
    return fit[fit.unexplained < _MOST_UNEXPLAINED_FIT]


def _sample(image: Image, x: Values, y: Values) -> Values:
    across, down = (axis.reshape(len(axis), -1) for axis in (x, y))
    values: Image = cv2.remap(image, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return values.reshape(x.shape + image.shape[2:])


def _changed_places(blur: Image, sharp: Image) -> Values:
    """Places spread evenly over where the images differ, which may be one small object."""
    height, width = blur.shape
    side_px = max((height * width / _CANDIDATES) ** 0.5, 6)
    size = round(width / side_px) or 1, round(height / side_px) or 1
    first, second = (image * np.float32(1 / np.iinfo(image.dtype).max) for image in (blur, sharp))
    change = np.square(cv2.GaussianBlur(first - second, (0, 0), 1.5))
    change = cv2.resize(change, size, interpolation=cv2.INTER_AREA)
    chosen = []
    for count, share in _PLACES:
        cells = np.argwhere(change >= share * np.sort(change, None)[-10:][0])[:, ::-1]
        chosen.append(cells[np.linspace(0, len(cells) - 1, count).astype(int)])
    centres: Values = (np.unique(np.concatenate(chosen), axis=0) + 0.5) * (width, height) / size
    return centres.astype(np.float32)


def _pyramid(image: Image, gamma: float) -> list[Image]:
    """Linear light at full size, then halved again and again."""
    light = np.linspace(0, 1, np.iinfo(image.dtype).max + 1, dtype=np.float32) ** gamma
    levels = [cv2.LUT(image, light) if image.dtype == np.uint8 else light[image]]
    while min(levels[-1].shape) >= 64:
        levels.append(cv2.pyrDown(levels[-1]))
    return levels


def _fit(
    blur: list[Image], sharp: list[Image], places: Values, paths: Values, levels: Ints, steps: int
) -> Streaks:
    scales = (2.0**levels).astype(np.float32)[:, None, None]
    blurred, shifted = _patches(blur, sharp, places, levels, paths / scales)
    unmoved = shifted(np.zeros((1, 1, 2), np.float32))[:, 0, :, 0]
    paths, edges, unexplained = fit_paths(blurred, shifted, paths / scales, unmoved, steps)
    return Streaks(places, paths * scales, edges, unexplained)


def _patches(
    blur: list[Image], sharp: list[Image], places: Values, levels: Ints, paths: Values | None
) -> tuple[Values, Shifted]:
    """The patches are cut out and stacked, so that the work does not grow with the image.

    With `paths`, they move and shrink to keep those inside the image, and have gradients.
    """
    sizes = np.array([blur[level].shape[::-1] for level in levels])
    reach = 4 if paths is None else abs(paths[:, 0]) + abs(paths[:, 1]) / 2 + 2
    half = ((sizes - 1) / 2 - reach).clip(2, (_SAMPLES - 1) * _SAMPLE_STEP_PX / 2)
    margin = np.minimum(half + reach, (sizes - 1) / 2)
    centres = np.rint((places / 2.0 ** levels[:, None]).clip(margin, sizes - 1 - margin)) - 0.5
    blurred, clear = (_stack(pyramid, levels, centres) for pyramid in (blur, sharp))
    if paths is not None:
        slopes = (cv2.Sobel(clear, -1, x, 1 - x, ksize=1, scale=0.5) for x in (1, 0))
        clear = cv2.merge([clear, *slopes])
    line = np.linspace(-1, 1, _SAMPLES)
    across, down = (axis.ravel() for axis in np.meshgrid(line, line))
    tops = _CELL_PX * np.arange(len(places))[:, None]
    x = (_CELL_PX // 2 + half[:, :1] * across).astype(np.float32)
    y = (_CELL_PX // 2 + half[:, 1:] * down + tops).astype(np.float32)

    def shifted(shifts: Values) -> Values:
        return _sample(clear, x[:, None] - shifts[..., :1], y[:, None] - shifts[..., 1:])

    return _sample(blurred, x, y), shifted


def _stack(pyramid: list[Image], levels: Ints, centres: Values) -> Image:
    cells = [
        cv2.getRectSubPix(pyramid[level], (_CELL_PX, _CELL_PX), centre)
        for level, centre in zip(levels, centres.tolist(), strict=True)
    ]
    return cv2.GaussianBlur(np.concatenate(cells), (7, 7), _SMOOTHING_PX)
