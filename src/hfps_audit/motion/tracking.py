"""Picks the points of a picture that change most, and follows them into the pictures next to it."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..model.arrays import Bools, Floats, Image

CELL = 8  # the side of a cell, and of the patch around a point
_POINTS = 40
_FAINTEST_SHARE, _CLEAR_LEVELS = 0.15, 4  # a cell is a candidate above either
_UNEXPLAINED = 0.7  # of a point's change, which may be left once it is followed
_MISMATCH = 0.6  # of its contrast, likewise
_PARALLEL = 0.97
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02)
_OFFSETS = (np.arange(CELL) + 1j * np.arange(CELL)[:, None]).ravel().astype("c8") - (4 + 4j)

Points = NDArray[np.complex64]  # x + iy, in pixels


class Difference(NamedTuple):
    pixels: Image
    cells: Image


class Tracks(NamedTuple):
    """Points followed one frame back and one on. That is the first axis of all but `contrast`."""

    moves: Points
    visible: Points  # without the part along an edge, which cannot be seen
    is_matched: Bools  # the patch is found again
    is_followed: Bools  # and that explains why it changed
    contrast: Floats
    change_levels: Floats  # if the point stays in place, apart from a change of light
    differences: Image  # of its patch, in place
    residuals: Image  # the same once it is followed


def busiest_points(into: Difference, out: Difference) -> Points:
    """One point in each of an even sample of the cells that change most."""
    scores = _on_both_sides(into.cells, out.cells).ravel()
    rank = max(len(scores) - 3 * _POINTS, 0)
    faintest = min(_FAINTEST_SHARE * scores.max(), _CLEAR_LEVELS)
    cells = np.flatnonzero(scores >= max(faintest, np.partition(scores, rank)[rank]))
    if len(cells) > _POINTS:
        cells = cells[np.arange(_POINTS) * len(cells) // _POINTS]
    rows, columns = np.divmod(cells, out.cells.shape[1])
    centres = (CELL * (columns + 1j * rows + (0.5 + 0.5j))).astype("c8")
    inside = _on_both_sides(_patches(into.pixels, centres), _patches(out.pixels, centres))
    points: Points = centres + _OFFSETS[inside.argmax(axis=1)]
    return points


def _on_both_sides(into: Image, out: Image) -> Image:
    """What changes both into and out of a frame is where the moving thing is in that frame."""
    return cv2.scaleAdd(cv2.max(into, out), 0.25, cv2.min(into, out))


def _patches(image: Image, points: Points) -> Image:
    places = (points[:, None] + _OFFSETS)[..., None].view(np.float32)
    levels = cv2.remap(image, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return levels.astype(np.float32)


def centred_patches(image: Image, points: Points) -> Image:
    """A row of levels for each point, less its mean."""
    rows = _patches(image, points)
    rows -= rows.sum(axis=1, keepdims=True) / CELL**2
    return rows


def follow(before: Image, now: Image, after: Image, points: Points) -> Tracks:
    around = centred_patches(now, points)
    contrast, edges = _rms(around), _edges(around)
    edge = complex(edges @ contrast**2 / (contrast @ contrast + 1e-6))
    is_parallel = abs(edge) > _PARALLEL
    start, *ends = (_pinned(im, edge) if is_parallel else im for im in (now, before, after))
    moves = np.array([_moves(start, end, points) for end in ends])
    back, onward = np.concatenate([[points, points], points + moves], axis=1)
    there = np.array([centred_patches(before, back), centred_patches(after, onward)])
    there = there.reshape(2, 2, *around.shape)  # on each side: in place, and followed
    # Matching the contrast too leaves nothing of a change of light.
    errors = there * ((contrast + 1) / (_rms(there) + 1)).clip(0.7, 1.4)[..., None] - around
    in_place, left_over = _rms(errors).swapaxes(0, 1)
    hidden = np.maximum(1 - 5 * (1 - abs(edges)) / (1 + abs(edges)), 0)
    visible = moves - hidden * (moves - edges / (abs(edges) + 1e-6) * moves.conj()) / 2
    # What looks the same where it is has not gone far: the tracker has found its like elsewhere.
    is_lookalike = (abs(visible) > CELL / 2) & (in_place < _MISMATCH * contrast)
    is_matched = (left_over < _MISMATCH * contrast) & ~is_lookalike
    # Motion on either side sets the scale, so that a point is also followed into a copy.
    explained = (in_place * (is_matched & (left_over < _UNEXPLAINED * in_place))).max(axis=0)
    is_followed = is_matched & (left_over < _UNEXPLAINED * explained)
    patches = there[:, 0] - around, errors[:, 1]
    moves = visible if is_parallel else moves
    return Tracks(moves, visible, is_matched, is_followed, contrast, in_place, *patches)


def _moves(start: Image, end: Image, points: Points) -> Points:
    """By Lucas and Kanade's method, and 0 for a point that is lost."""
    starts = points[:, None].view(np.float32) - np.float32(0.5)
    ends, is_found, _ = cv2.calcOpticalFlowPyrLK(
        start, end, starts, starts.copy(), None, None, (CELL, CELL), 4, _STOP, 0, 1e-7
    )
    moves: Points = ((ends - starts) * is_found).view("c8").ravel()
    return moves


def _rms(rows: Image) -> Floats:
    rms: Floats = np.sqrt(np.einsum("...i,...i", rows, rows) / CELL**2)
    return rms


def _edges(around: Image) -> Points:
    """Each patch's mean squared slope: twice its angle, and of length 1 at a straight edge."""
    square = around.reshape(-1, CELL, CELL)
    diagonals = square[:, 1:, 1:] - square[:, :-1, :-1], square[:, 1:, :-1] - square[:, :-1, 1:]
    slopes = (diagonals[0] + 1j * diagonals[1]).reshape(len(around), -1)
    edges: Points = 1j * (slopes * slopes).sum(-1) / (np.square(np.abs(slopes)).sum(-1) + 1e-6)
    return edges


def _pinned(image: Image, edge: complex) -> Image:
    """If all edges run one way, the tracker would slide off along them. Fixed stripes hold it."""
    y, x = np.indices(image.shape)
    along = ((x + 1j * y) / edge**0.5).imag
    stripes = sum(10 + 10 * np.sin(along / scale) for scale in (1.5, 4, 11))
    return cv2.convertScaleAbs(0.75 * image + stripes)


def leap_px(into: Difference, out: Difference) -> float:
    """How far a small thing goes that outruns the tracker, or 0 if nothing seems to.

    It was where change stops, is where change goes on, and will be where change starts.
    """
    _, present, _, now = cv2.minMaxLoc(cv2.min(into.cells, out.cells))
    leaving, arriving, before, after = cv2.minMaxLoc(out.cells - into.cells)
    back, onward = complex(*now) - complex(*before), complex(*after) - complex(*now)
    is_distinct = min(present, arriving, -leaving) > 0.3 * out.cells.max() > 2 * out.cells.mean()
    return CELL * abs(onward) if is_distinct and abs(onward - back) < 0.6 * abs(onward) else 0.0
