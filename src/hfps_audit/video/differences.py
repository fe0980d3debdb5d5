"""Measures how each picture differs from its neighbours, in the part of it that moves."""

from __future__ import annotations

from collections import deque
from functools import cache
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from ..model.arrays import Floats
from ..model.clip import Clip, Location
from .frames import Frames

_LONGEST_SIDE = 640
_BLOCK = 8
_MOVING_ENERGY = 0.1  # of the busiest pixel's
_POINTS = 100
_TRACKING_WINDOW = (13, 13)
_SMALLEST_STEP_PX = 0.25  # at the working size
_UNEXPLAINED = 0.8
_AGREEMENT_OCTAVES = 0.35

_Image = NDArray[Any]


class _Frame(NamedTuple):
    gray: _Image
    smooth: _Image
    energy: _Image  # the squared change since the frame before


class Changes(NamedTuple):
    """One entry for each frame; NaN where a neighbour is missing or across a cut."""

    strength: Floats  # RMS change to the next frame in the busiest block, in grey levels
    likeness: Floats  # the cosine between the changes into and out of the frame
    step_px: Floats  # the longer of the steps into and out of the frame
    step_ratio: Floats  # the step out over the step in
    agreement: Floats  # the share of tracked points that give that ratio
    heading_in: Floats  # the directions of the two steps, in radians
    heading_out: Floats


def measure_changes(source: Location, clip: Clip) -> Changes:
    changes = Changes(*(np.full(clip.frames, np.nan) for _ in Changes._fields))
    firsts = {0, *(clip.cuts + 1).tolist()}
    size = None
    recent: deque[_Frame] = deque(maxlen=3)
    for number, picture in Frames(source, clip):
        size = size or _working_size(picture)
        if number in firsts:
            recent.clear()
        recent.append(_prepare(picture, size, recent[-1] if recent else None))
        if len(recent) > 1:
            changes.strength[number - 1] = np.sqrt(_blocks(recent[-1].energy).max())
        if len(recent) > 2:
            at = number - 1
            changes.likeness[at] = _likeness(*recent)
            for column, value in zip(changes[2:], _steps(*recent), strict=True):
                column[at] = value
            changes.step_px[at] *= picture.width / size[0]
    return changes


def _working_size(picture: av.VideoFrame) -> tuple[int, int]:
    shrink = -(-max(picture.width, picture.height) // _LONGEST_SIDE)
    return max(_BLOCK, picture.width // shrink), max(_BLOCK, picture.height // shrink)


def _prepare(picture: av.VideoFrame, size: tuple[int, int], last: _Frame | None) -> _Frame:
    gray = picture.reformat(*size, "gray", interpolation="AREA").to_ndarray()
    smooth = cv2.GaussianBlur(gray.astype(np.float32), (0, 0), 1.5)
    change = smooth - (last.smooth if last else smooth)
    return _Frame(cv2.add(gray, _speckle(size)), smooth, change * change)


@cache
def _speckle(size: tuple[int, int]) -> _Image:
    """One faint, fixed texture. Without it the tracker gives up on a straight edge."""
    return np.asarray(np.random.default_rng(0).integers(0, 2, size[::-1]), np.uint8)


def _blocks(image: _Image) -> _Image:
    height, width = image.shape
    return cv2.resize(image, (width // _BLOCK, height // _BLOCK), interpolation=cv2.INTER_AREA)


def _likeness(before: _Frame, now: _Frame, after: _Frame) -> float:
    into, out, across = (
        cv2.norm(a.gray, b.gray, cv2.NORM_L2SQR)
        for a, b in ((before, now), (now, after), (before, after))
    )
    return float((across - into - out) / (2 * (into * out) ** 0.5 + 1))  # the law of cosines


def _steps(before: _Frame, now: _Frame, after: _Frame) -> tuple[float, ...]:
    """Follow the same moving points one frame back and one on, for the last fields of `Changes`."""
    # What changes on both sides of a frame is where the moving thing is in that frame.
    rows, columns = _moving_pixels(
        np.sqrt(now.energy * after.energy) + 0.05 * (now.energy + after.energy)
    )
    smooth = now.smooth
    slopes = np.column_stack(
        [
            smooth[rows, columns + 1] - smooth[rows, columns - 1],
            smooth[rows + 1, columns] - smooth[rows - 1, columns],
        ]
    )
    steepness = np.hypot(*slopes.T) + 1e-6
    points = np.column_stack([columns, rows]).astype(np.float32)
    moves, found = [], np.ones(len(points), bool)
    left_over, at_rest = np.zeros(len(points)), np.zeros(len(points))
    for other in (before, after):
        ends, status, errors = _track(now.gray, other.gray, points)
        # Only motion across an edge can be seen, so only that part is measured.
        moves.append(((ends - points) * slopes).sum(axis=1) / steepness)
        found &= status.ravel() > 0
        left_over += np.where(found, errors.ravel(), 0)
        at_rest += cv2.boxFilter(cv2.absdiff(now.gray, other.gray), cv2.CV_32F, _TRACKING_WINDOW)[
            rows, columns
        ]
    # An object that outruns the tracker leaves it on the background, with the change unexplained.
    found &= left_over < _UNEXPLAINED * at_rest
    if found.mean() < 0.1:
        return 0.0, 1.0, 0.0, np.nan, np.nan
    back, on = (np.abs(move[found]) + 0.01 for move in moves)
    # A step of nothing is noise; the floor makes all such steps agree.
    back, on = np.maximum(back, on / 6), np.maximum(on, back / 6)
    octaves = np.log2(on / back)
    weights = steepness[found] * np.minimum(back + on, np.quantile(back + on, 0.75))
    typical = np.quantile(octaves, 0.5, weights=weights, method="inverted_cdf")
    weights_agreeing = weights * (np.abs(octaves - typical) <= _AGREEMENT_OCTAVES)
    back_px, on_px = (float(np.average(step, weights=weights_agreeing)) for step in (back, on))
    if max(back_px, on_px) < _SMALLEST_STEP_PX:
        weights_agreeing[:] = 0
    heading_in, heading_out = (
        np.arctan2(*(move[found] @ slopes[found])[::-1]) for move in (-moves[0], moves[1])
    )
    agreement = weights_agreeing.sum() / weights.sum()
    return max(back_px, on_px), on_px / back_px, agreement, heading_in, heading_out


def _track(start: _Image, end: _Image, points: _Image) -> tuple[_Image, _Image, _Image]:
    return cv2.calcOpticalFlowPyrLK(
        start,
        end,
        points,
        points.copy(),
        winSize=_TRACKING_WINDOW,
        maxLevel=4,
        minEigThreshold=1e-7,
    )


def _moving_pixels(energy: _Image) -> tuple[_Image, _Image]:
    """An even sample of the inner pixels that change most."""
    inner = energy[1:-1, 1:-1]
    places = np.flatnonzero(inner >= _MOVING_ENERGY * inner.max())
    sample = places[np.linspace(0, len(places) - 1, min(len(places), _POINTS)).astype(int)]
    rows, columns = np.divmod(sample, inner.shape[1])
    return rows + 1, columns + 1
