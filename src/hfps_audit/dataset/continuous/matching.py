"""Where each point of one frame is in the other, with the edges of moving objects kept sharp.

DIS (Kroeger et al. 2016) gives a smooth flow, which drags the background along with an object
and loses one that moves further than its own width. So each cell is also offered other steps, and
takes the one that matches best. Everything here is in cells of the grey images that it is given.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ...model.arrays import Image

SMALLEST_SIDE = 16
_DIS_SIDE = 32  # it needs room for its patches
_HOPS = ((8, 0), (-8, 0), (0, 8), (0, -8), (3, 3), (-3, -3), (3, -3), (-3, 3))
_SAME_CELLS = 1.5  # steps that differ by less are one motion
_SEARCHES, _SEARCH_RADIUS, _PATCH_RADII = 16, 56, (8, 3)
_LOST_CODES = 6  # a mismatch that noise and compression do not reach


@dataclass(frozen=True, eq=False)
class CellMotion:
    """The cells of one frame, on their way to the other frame."""

    steps: Image  # x and y for each cell
    nearness: Image  # 8 bits; of two cells that meet, the nearer hides the other
    is_one_way: Image  # the other frame's flow does not lead back
    background: Image  # the steps of the motion that most of the picture shares


def match(first: Image, second: Image, is_coarse: bool) -> tuple[CellMotion, CellMotion]:
    """Both ways between 8-bit grey images. `is_coarse` lets DIS work at half their size."""
    cells = positions(*first.shape)
    flows = _dis(first, second, cells, is_coarse), _dis(second, first, cells, is_coarse)
    # Unsmoothed, noise would favour any step that falls between cells.
    early, late = (cv2.GaussianBlur(g.astype(np.float32), (3, 3), 0.6) for g in (first, second))
    sides = _Search(early, late, cells, flows[0]), _Search(late, early, cells, flows[1])
    for side in sides:
        side.improve()
    turned = [side.turned_round() for side in sides]
    for side, steps in zip(sides, turned[::-1], strict=True):
        side.offer(steps)
    misses = [
        lengths(side.steps + sample(other.steps, cells + side.steps, cv2.INTER_NEAREST))
        for side, other in (sides, sides[::-1])
    ]
    return sides[0].motion(*misses), sides[1].motion(*misses[::-1])


def positions(height: int, width: int, top: int = 0, left: int = 0) -> Image:
    places = np.empty((height, width, 2), np.float32)
    places[..., 0] = np.arange(left, left + width)
    places[..., 1] = np.arange(top, top + height)[:, None]
    return places


def sample(image: Image, places: Image, method: int = cv2.INTER_LINEAR) -> Image:
    no_second_map: Any = None  # an empty array would be read as one
    return cv2.remap(image, places, no_second_map, method, borderMode=cv2.BORDER_REPLICATE)


def is_inside(places: Image) -> Image:
    """Which of a whole picture's places are still in it."""
    far_corner = np.array(places.shape[1::-1]) - 0.5
    return cv2.inRange(places, np.full(2, -0.5), far_corner) > 0


def lengths(steps: Image) -> Image:
    result: Image = np.abs(steps.view(np.complex64)[..., 0])
    return result


def landing(places: Image, height: int, width: int) -> Image:
    """For each cell, the index of the last of `places` (a row of x, a row of y) on it, or -1."""
    x, y = np.rint(places, order="C").astype(np.int32)
    is_on = (x.view(np.uint32) < width) & (y.view(np.uint32) < height)  # negatives turn huge
    targets = (y * width + x + 1) * is_on
    last = np.full(1 + height * width, -1, np.float32)  # the first takes all that miss
    last[targets] = np.arange(len(targets), dtype=np.float32)
    # Rounding and stretching leave cracks, through which what lies behind must not show.
    closed = cv2.morphologyEx(
        last[1:].reshape(height, width), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)
    )
    return closed.astype(np.intp)


class _Search:
    """The best step so far for each cell of `source`, and its mismatch in codes."""

    def __init__(self, source: Image, target: Image, cells: Image, steps: Image) -> None:
        self.source, self.target, self.cells, self.steps = source, target, cells, steps
        self.background = _dominant(steps, cells)
        self.is_leaving = ~is_inside(cells + self.background)
        self.mismatch = self._mismatch(steps)

    def improve(self) -> None:
        # A step that is all but the background's is noise. Any other may be a plain object's.
        is_near = lengths(self.steps - self.background) < _SAME_CELLS
        self.offer(self.background, margin=np.where(is_near, -1, 0.3).astype(np.float32))
        self._find_lost()
        for x, y in _HOPS:
            padded = cv2.copyMakeBorder(self.steps, 8, 8, 8, 8, cv2.BORDER_REPLICATE)
            self.offer(padded[8 + y :, 8 + x :][: len(self.steps), : self.steps.shape[1]])
        self.steps = _median(self.steps)
        self.mismatch = self._mismatch(self.steps)

    def offer(self, steps: Image, margin: float | Image = 0.3) -> None:
        mismatch = self._mismatch(steps)
        better = (mismatch * 1.1 + margin < self.mismatch).view(np.uint8)
        cv2.copyTo(steps, better, self.steps)
        cv2.copyTo(mismatch, better, self.mismatch)

    def turned_round(self) -> Image:
        """These steps as the other frame's cells would take them."""
        order = np.argsort(255 - cv2.convertScaleAbs(self.mismatch, alpha=4), None, "stable")
        steps = self.steps.reshape(-1, 2).take(order, axis=0)
        places = self.cells.reshape(-1, 2).take(order, axis=0) + steps
        turned: Image = -steps.take(landing(places.T, *self.source.shape), axis=0)
        return turned

    def motion(self, miss: Image, other_miss: Image) -> CellMotion:
        """`miss` is how far from its start a cell ends, by way of the other frame and back.

        A cell that does not come back is hidden, if it has left the picture or lies under one that
        does. Two frames cannot tell how it moved, so it is taken for background.
        """
        is_covered = (
            sample(other_miss, self.cells + self.background, cv2.INTER_NEAREST) < _SAME_CELLS
        )
        is_one_way = miss > _SAME_CELLS + 0.15 * lengths(self.steps)
        is_hidden = is_one_way & (is_covered | self.is_leaving)
        cv2.copyTo(self.background, cv2.medianBlur(is_hidden.view(np.uint8), 5), self.steps)
        steps = _median(self.steps)
        # In front is what both frames show, and then what moves against the background.
        apart = np.minimum(lengths(steps - self.background), 8)
        nearness = 160 + 8 * (apart - np.minimum(miss, 10)) - 2 * self.mismatch
        return CellMotion(
            steps, nearness.clip(0, 255).astype(np.uint8), is_one_way, self.background
        )

    def _mismatch(self, steps: Image, area: tuple[slice, slice] = np.s_[:, :]) -> Image:
        found = sample(self.target, self.cells[area] + steps)
        return cv2.blur(cv2.absdiff(self.source[area], found), (3, 3))

    def _find_lost(self) -> None:
        """Looks far and wide for the patches that match worst."""
        worst = cv2.blur(self.mismatch * ~self.is_leaving, (7, 7))
        for _ in range(_SEARCHES):
            _, codes, _, (x, y) = cv2.minMaxLoc(worst)
            if codes < _LOST_CODES:
                return
            worst[_around(x, y, 16)] = 0
            field, area = _around(x, y, _SEARCH_RADIUS), _around(x, y, 32)
            for radius in _PATCH_RADII:
                patch = _around(x, y, radius)
                costs = cv2.matchTemplate(self.target[field], self.source[patch], cv2.TM_SQDIFF)
                corner = field[1].start - patch[1].start, field[0].start - patch[0].start
                step = np.add(cv2.minMaxLoc(costs)[2], corner).astype(np.float32)
                mismatch = self._mismatch(step, area)
                better = 1.5 * mismatch + 2 < self.mismatch[area]
                self.steps[area][better] = step
                self.mismatch[area][better] = mismatch[better]


def _around(x: int, y: int, radius: int) -> tuple[slice, slice]:
    return np.s_[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]


def _median(steps: Image) -> Image:
    return cv2.merge([cv2.medianBlur(part, 5) for part in cv2.split(steps)])


def _dis(source: Image, target: Image, cells: Image, is_coarse: bool) -> Image:
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    estimator.setFinestScale(int(is_coarse))
    estimator.setPatchStride(4)
    estimator.setGradientDescentIterations(16)

    def calculate(other: Image) -> Image:
        size = source.shape[::-1]
        if min(size) >= _DIS_SIDE:
            return estimator.calc(source, other, np.empty(0))
        early, late = (cv2.resize(gray, None, fx=2, fy=2) for gray in (source, other))
        return cv2.resize(estimator.calc(early, late, np.empty(0)), size) / 2

    def codes_off(steps: Image) -> float:
        """The median, so that what leaves the picture does not count."""
        found = sample(target, cells[::4, ::4] + steps[::4, ::4])
        return float(np.median(cv2.absdiff(source[::4, ::4], found)))

    steps = calculate(target)
    if (codes := codes_off(steps)) > 2:  # perhaps a pan too fast for the pyramid
        shift = np.broadcast_to(_overall_shift(source, target), cells.shape)
        if codes_off(shift) < 0.7 * codes:
            steps = calculate(sample(target, cells + shift)) + shift
    return steps


def _overall_shift(source: Image, target: Image) -> Image:
    size = min(source.shape[1], 256), min(source.shape[0], 256)
    small = [cv2.resize(gray, size, interpolation=cv2.INTER_AREA) for gray in (source, target)]
    found, _ = cv2.phaseCorrelate(*(gray - gray.mean() for gray in small))
    shift: Image = np.nan_to_num(found) * source.shape[::-1] / size
    return shift.astype(np.float32)


def _dominant(steps: Image, cells: Image) -> Image:
    """The affine motion that most of the picture shares, by reweighted least squares."""
    stride = min(steps.shape[:2]) // 16
    places, seen = (
        field[stride // 2 :: stride, stride // 2 :: stride].reshape(-1, 2).astype(np.float64)
        for field in (cells, steps)
    )
    terms = np.column_stack([places, np.ones(len(places))])
    errors = seen - np.median(seen, axis=0)
    for _ in range(5):
        weighted = terms.T / (0.01 + (errors**2).sum(axis=1)) ** 1.5
        affine = np.linalg.lstsq(weighted @ terms, weighted @ seen, rcond=None)[0]
        errors = seen - terms @ affine
    return cv2.transform(cells, affine.T)
