"""Fits the blur's path at a grid of places in a pair, each at the scale that suits its blur."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...model.arrays import Bools, Image, Ints
from .paths import PATCH_PX, Streaks, Values, fit_paths, guess_paths, lengths

PLACES = 80
SHORTEST_BLUR_PX = 1.5
_GAMMAS = (1.6, 1.0, 2.2, 2.8)  # the first is near enough to all the others to start from
_GUESSED_PX = (1.5, 6.0)  # the streaks that a guess is good for, in pixels of its level
_FITTED_PX = 10  # the longest streak at the level where it is fitted
_SMOOTHING_PX = 1.0  # merges the separate ghosts of a short window
# A step that is not whole lets interpolation soften the blurred and the sharp patch alike.
_SAMPLES, _SAMPLE_STEP_PX = 18, 2.13
_CELL_PX = 64  # the samples, and room to move them
_MOST_UNEXPLAINED_GUESS, _MOST_UNEXPLAINED_FIT = 0.5, 0.15


@dataclass(frozen=True)
class Field:
    """The places where a steady streak explains the pair. Lengths are in the image's pixels."""

    places: Values
    streaks: Streaks
    reversed_places: int = 0  # where the blurred image looks the sharper


def grid(shape: tuple[int, ...]) -> Values:
    """About `PLACES` evenly spread positions, as (rows, columns, 2)."""
    height, width = shape
    columns = min(max(round((PLACES * width / height) ** 0.5), 1), PLACES)
    x, y = (
        (np.arange(count) + 0.5) * size / count
        for count, size in ((columns, width), (round(PLACES / columns), height))
    )
    return np.stack(np.meshgrid(x, y), -1).astype(np.float32)


def fit_field(blur: Image, sharp: Image, places: Values, shifts: Values) -> Field:
    """`shifts` say roughly how far each place of `sharp` has moved in `blur`."""
    pyramids = _pyramid(blur, _GAMMAS[0]), _pyramid(sharp, _GAMMAS[0])
    paths, found, backwards = _guess(*pyramids, places, shifts)
    places, paths = places[found & ~backwards], paths[found & ~backwards]
    field = _refine(blur, sharp, pyramids, places, paths)
    return replace(field, reversed_places=int((found & backwards).sum()))


def fit_field_from(blur: Image, sharp: Image, places: Values, path: Values) -> Field:
    """The same, starting every place from one path."""
    pyramids = _pyramid(blur, _GAMMAS[0]), _pyramid(sharp, _GAMMAS[0])
    paths = np.tile(path.astype(np.float32), (len(places), 1, 1))
    return _refine(blur, sharp, pyramids, places, paths)


def _refine(
    blur: Image,
    sharp: Image,
    pyramids: tuple[list[Image], list[Image]],
    places: Values,
    paths: Values,
) -> Field:
    """Fit under each tone curve, and keep the one that explains most."""
    if len(paths):
        rough = _fit(*pyramids, places, paths, steps=3)
        hopeful = rough.unexplained < _MOST_UNEXPLAINED_GUESS
        places, paths = places[hopeful], rough.paths[hopeful]
    if not len(paths):
        return Field(places, Streaks(paths, np.empty((0, 2, 2)), np.empty(0)))
    fits = [_fit(*pyramids, places, paths, steps=2)] + [
        _fit(_pyramid(blur, gamma), _pyramid(sharp, gamma), places, paths, steps=2)
        for gamma in _GAMMAS[1:]
    ]
    fit = min(fits, key=lambda fit: float(np.log(fit.unexplained).mean()))
    kept = (
        (fit.unexplained < _MOST_UNEXPLAINED_FIT)
        & (fit.seen_px > np.maximum(SHORTEST_BLUR_PX, 0.3 * lengths(fit.paths[:, 1])))
        & (abs(fit.along(fit.paths[:, 2])) < 1)  # past 1, the motion turns back
        & (abs(fit.paths[:, 1]) < np.divide(blur.shape[::-1], 2)).all(1)
    )
    return Field(places[kept], fit[kept])


def sample(image: Image, x: Values, y: Values) -> Values:
    """`image` between its pixels."""
    across, down = (axis.reshape(-1, axis.shape[-1]) for axis in (x, y))
    values: Image = cv2.remap(
        image, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return values.reshape(x.shape + image.shape[2:])


def _pyramid(image: Image, gamma: float) -> list[Image]:
    """Linear light at full size, then halved again and again."""
    light = np.linspace(0, 1, np.iinfo(image.dtype).max + 1, dtype=np.float32) ** gamma
    levels = [cv2.LUT(image, light) if image.dtype == np.uint8 else light[image]]
    while min(levels[-1].shape) >= 30:
        levels.append(cv2.pyrDown(levels[-1]))
    return levels


def _guess(
    blur: list[Image], sharp: list[Image], places: Values, shifts: Values
) -> tuple[Values, Bools, Bools]:
    """Each place's path from its best level, whether it has one, and whether it is reversed."""
    paths = np.zeros((len(places), 3, 2), np.float32)
    best = np.full(len(places), _MOST_UNEXPLAINED_GUESS)
    backwards = np.zeros(len(places), bool)
    for level, (blurred, clear) in enumerate(zip(blur, sharp, strict=True)):
        scale = 2**level
        whole = np.rint(shifts / scale)
        centres = _inside(places / scale, whole, PATCH_PX / 2, np.array(blurred.shape[::-1]))
        guess = guess_paths(
            np.stack([_cut(blurred, centre, PATCH_PX) for centre in centres]),
            np.stack([_cut(clear, centre, PATCH_PX) for centre in centres - whole]),
        )
        streak_px = lengths(guess.streaks)
        better = (
            (streak_px > _GUESSED_PX[0])
            & (streak_px + lengths(guess.centres) < _GUESSED_PX[1])
            & (guess.unexplained < best)
        )
        best[better], backwards[better] = guess.unexplained[better], guess.reversed[better]
        paths[better, :2] = scale * np.stack([guess.centres + whole, guess.streaks], 1)[better]
    return paths, best < _MOST_UNEXPLAINED_GUESS, backwards


def _fit(
    blur: list[Image], sharp: list[Image], places: Values, paths: Values, steps: int
) -> Streaks:
    """The patches are cut out and stacked, so that the work does not grow with the image."""
    wanted = np.ceil(np.log2(np.maximum(lengths(paths[:, 1]) / _FITTED_PX, 1)))
    levels = wanted.clip(0, len(blur) - 1).astype(int)
    scales = (2.0**levels).astype(np.float32)[:, None, None]
    sizes = np.array([blur[level].shape[::-1] for level in levels])
    paths = paths / scales
    # Only a label outside the streak is moved beforehand, since that changes what is to explain.
    outside = lengths(paths[:, 0]) > 0.7 * lengths(paths[:, 1])
    whole = np.rint(paths[:, 0]) * outside[:, None]
    paths[:, 0] -= whole
    reach = abs(paths[:, 0]) + abs(paths[:, 1]) / 2 + 2
    half = ((sizes - 1 - abs(whole)) / 2 - reach).clip(2, (_SAMPLES - 1) * _SAMPLE_STEP_PX / 2)
    centres = _inside(places / scales[:, 0], whole, half + reach, sizes)
    blurred, clear = _stack(blur, levels, centres), _stack(sharp, levels, centres - whole)
    slopes = (cv2.Sobel(clear, -1, x, 1 - x, ksize=1, scale=0.5) for x in (1, 0))
    clear = cv2.merge([clear, *slopes])

    line = np.linspace(-1, 1, _SAMPLES)
    across, down = (axis.ravel() for axis in np.meshgrid(line, line))
    tops = _CELL_PX * np.arange(len(paths))[:, None]
    x = (_CELL_PX // 2 + half[:, :1] * across).astype(np.float32)
    y = (_CELL_PX // 2 + half[:, 1:] * down + tops).astype(np.float32)

    def shifted(shifts: Values) -> Values:
        return sample(clear, x[:, None] - shifts[..., :1], y[:, None] - shifts[..., 1:])

    fit = fit_paths(sample(blurred, x, y), shifted, paths, steps)
    fit.paths[:, 0] += whole
    return replace(fit, paths=fit.paths * scales)


def _inside(centres: Values, shifts: Values, margin: Values | float, sizes: Ints) -> Values:
    """Whole positions near `centres` that, shifted back or not, are `margin` from the borders."""
    low, high = margin + np.maximum(shifts, 0), sizes - 1 - margin + np.minimum(shifts, 0)
    moved: Values = np.rint(np.where(low < high, centres.clip(low, high), (low + high) / 2))
    return moved


def _cut(image: Image, centre: Values, size_px: int) -> Image:
    x, y = (centre - 0.5).clip(0, np.array(image.shape[::-1]) - 1).tolist()
    return cv2.getRectSubPix(image, (size_px, size_px), (x, y))


def _stack(pyramid: list[Image], levels: Ints, centres: Values) -> Image:
    cells = [_cut(pyramid[n], centre, _CELL_PX) for n, centre in zip(levels, centres, strict=True)]
    return cv2.GaussianBlur(np.concatenate(cells), (7, 7), _SMOOTHING_PX)
