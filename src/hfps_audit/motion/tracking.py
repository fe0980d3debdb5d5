"""Picks the points of a picture that change most, and follows them into a neighbouring picture."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ..model.arrays import Floats, Image, Ints

CELL = 8
# An encoder smears faint changes, and keeps the motion of any as strong as this.
STRONG_LEVELS = 25
_POINTS = 48
_CANDIDATES = 2 * _POINTS
_FAINTEST = 0.15  # of the busiest cell's change
_WINDOW = 13
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02)

Points = tuple[Ints, Ints]  # rows and columns


class Trackable(NamedTuple):
    texture: Image
    gain: Image
    speckled: Image  # with a faint, fixed texture, or the tracker would give up on a straight edge


class Difference(NamedTuple):
    pixels: Image
    cells: Image


class Tracks(NamedTuple):
    moves: Floats  # x and y, in pixels
    left_over: Floats  # the mean difference around each point once it is followed; inf if lost
    at_rest: Floats  # the same if it is not followed


def busiest_points(into: Difference, out: Difference) -> Points:
    """One point in each of an even sample of the cells that change most."""
    scores = _on_both_sides(into.cells, out.cells).ravel()
    rank = max(len(scores) - _CANDIDATES, 0)
    faintest = max(_FAINTEST * scores.max(), np.partition(scores, rank)[rank])
    cells = np.flatnonzero(scores >= min(faintest, STRONG_LEVELS))
    if len(cells) > _POINTS:
        cells = cells[np.arange(_POINTS) * len(cells) // _POINTS]
    tops, lefts = (index * CELL for index in np.divmod(cells, out.cells.shape[1]))
    inside = _on_both_sides(*(_squares(side.pixels, tops, lefts, CELL) for side in (into, out)))
    down, across = np.divmod(inside.reshape(len(cells), -1).argmax(axis=1), CELL)
    height, width = out.pixels.shape
    margin = _WINDOW // 2
    return (
        np.minimum(np.maximum(tops + down, margin), height - 1 - margin),
        np.minimum(np.maximum(lefts + across, margin), width - 1 - margin),
    )


def _on_both_sides(into: Image, out: Image) -> Image:
    """What changes both into and out of a frame is where the moving thing is in that frame."""
    scores: Image = np.minimum(into, out) + np.float32(0.25) * np.maximum(into, out)
    return scores


def patches(image: Image, points: Points) -> Image:
    rows, columns = points
    return _squares(image, rows - _WINDOW // 2, columns - _WINDOW // 2, _WINDOW).astype(np.float32)


def _squares(image: Image, tops: Ints, lefts: Ints, side: int) -> Image:
    shape = (image.shape[0] - side + 1, image.shape[1] - side + 1, side, side)
    squares: Image = np.ndarray(shape, image.dtype, image, strides=image.strides * 2)[tops, lefts]
    return squares


def trackable(texture: Image, gain: Image) -> Trackable:
    return Trackable(texture, gain, cv2.add(texture, _speckle(*texture.shape)))


@lru_cache(maxsize=2)
def _speckle(height: int, width: int) -> Image:
    return np.random.default_rng(0).integers(0, 2, (height, width), np.uint8)


def track(start: Trackable, end: Trackable, points: Points, around: Image) -> Tracks:
    """`around` are the patches of `start` at the points."""
    starts = np.column_stack(points[::-1]).astype(np.float32)
    ends, status, errors = cv2.calcOpticalFlowPyrLK(
        start.speckled,
        end.speckled,
        starts,
        starts.copy(),
        winSize=(_WINDOW, _WINDOW),
        maxLevel=4,
        criteria=_STOP,
        minEigThreshold=1e-7,
    )
    left_over = np.where(status.ravel() > 0, errors.ravel(), np.inf)
    moves = np.where(np.isfinite(left_over)[:, None], ends - starts, 0)
    there = patches(end.texture, points)
    at_rest = np.abs(there - around).mean(axis=(1, 2))
    if light_changes(start, end):
        # Where that explains more than motion does, the point has not moved.
        relit = _relit_difference(around, there)
        is_relit = relit < np.minimum(left_over, at_rest)
        moves[is_relit] = 0
        left_over[is_relit] = at_rest[is_relit] = relit[is_relit]
    return Tracks(moves, left_over, at_rest)


def light_changes(first: Trackable, second: Trackable) -> bool:
    """Whether most of the picture gets brighter or darker, by 2% or more."""
    ratios = first.gain[::4, ::4] / second.gain[::4, ::4]
    return bool(np.count_nonzero(np.abs(ratios - 1) > 0.02) > 0.6 * ratios.size)


def _relit_difference(first: Image, second: Image) -> Floats:
    """The mean difference between patches once their brightness and contrast are matched."""
    first, second = (p - p.mean(axis=(1, 2), keepdims=True) for p in (first, second))
    gain = np.sqrt(_dot(second, second) / (_dot(first, first) + 1)).clip(0.5, 2)
    difference: Floats = np.abs(second - gain[:, None, None] * first).mean(axis=(1, 2))
    return difference


def _dot(first: Image, second: Image) -> Floats:
    products: Floats = np.einsum("nij,nij->n", first, second)
    return products


def visible_parts(around: Image, moves: Floats) -> Floats:
    """Each move without its part along an edge, which cannot be seen. `around` are the patches."""
    across = around[:, 1:-1, 2:] - around[:, 1:-1, :-2]
    down = around[:, 2:, 1:-1] - around[:, :-2, 1:-1]
    xx, xy, yy = _dot(across, across), _dot(across, down), _dot(down, down)
    angle = np.arctan2(2 * xy, xx - yy) / 2
    edge = np.column_stack([-np.sin(angle), np.cos(angle)])
    gap = np.hypot(xx - yy, 2 * xy)  # between the structure tensor's eigenvalues
    hidden = np.maximum(1 - 5 * (xx + yy - gap) / (xx + yy + gap + 1e-6), 0)
    visible: Floats = moves - (hidden * (moves * edge).sum(axis=-1))[..., None] * edge
    return visible


def leap_px(into: Difference, out: Difference) -> float:
    """How far a thing goes that outruns the tracker: from where it is to where change is new."""
    _, present, _, start = cv2.minMaxLoc(np.minimum(into.cells, out.cells))
    _, arriving, _, end = cv2.minMaxLoc(out.cells - into.cells)
    if min(present, arriving) < 0.4 * out.cells.max():
        return 0.0
    return CELL * float(np.hypot(end[0] - start[0], end[1] - start[1]))
