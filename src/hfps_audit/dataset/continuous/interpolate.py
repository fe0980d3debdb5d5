"""The scene between two frames: at one moment, or as the mean light over a span of time.

Each frame is carried along its own flow to the moment, nearer cells over farther ones (Baker et
al. 2011), and the two are mixed by how close they are in time. What only one frame shows comes
from that frame alone. Times run from 0 at the first frame to 1 at the second.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from ...model.arrays import Image
from .matching import SMALLEST_SIDE, is_inside, landing, lengths, match, positions, sample
from .mismatch import Mismatch, measure_mismatch

MOST_MOMENTS = 128  # an interval
_STILL_PX = 0.5  # up to here, a cross-fade is sharper than resampling
_STRAY_CELLS = 16  # fewer wild steps than this do not set the number of moments
_TILE_CELLS = 96
_MOST_CELLS = 600_000  # 1080p is followed in cells of 2 px
_UNSEEN_WEIGHT = 1e-4  # above zero, for the places that neither frame shows

Area = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Moves:
    """The part of a `CellMotion` that carries a frame along. Many flows are kept at a time."""

    steps: Image
    nearness: Image


@dataclass(frozen=True, eq=False)
class Flow:
    """What happens in one interval, on a grid of square cells."""

    forward: Moves
    backward: Moves
    cell_px: int
    longest_px: float  # the longest step, but for a few strays
    mismatch: Mismatch

    @property
    def nbytes(self) -> int:
        return 2 * (self.forward.steps.nbytes + self.forward.nearness.nbytes)


def follow(first_gray: Image, second_gray: Image) -> Flow:
    """From two 8-bit grey images of one size."""
    cell_px = math.ceil(math.sqrt(first_gray.size / _MOST_CELLS))
    first, second = _in_cells(first_gray, cell_px), _in_cells(second_gray, cell_px)
    motions = match(first, second, is_coarse=cell_px == 1 and min(first.shape) >= 128)
    forward, backward = (Moves(motion.steps, motion.nearness) for motion in motions)
    grays, moves = (first, second), (forward, backward)
    mismatch = measure_mismatch(grays, motions, _halfway_difference(grays, moves))
    return Flow(forward, backward, cell_px, _longest(_speeds(*moves)) * cell_px, mismatch)


def integrate(
    flow: Flow, first_light: Image, second_light: Image, start: float, end: float
) -> Image:
    """The mean light from `start` to `end`. Light is float32 from 0 to 1, H×W or H×W×3."""
    start, end = float(start), float(end)
    middle = (start + end) / 2
    mean = cv2.addWeighted(first_light, 1 - middle, second_light, middle, 0)
    if flow.longest_px <= _STILL_PX or middle in (0, 1):
        return mean
    speeds = _speeds(flow.forward, flow.backward)
    farthest = math.ceil(speeds.max())
    for tile in _tiles(*(math.ceil(side / flow.cell_px) for side in mean.shape[:2])):
        reach = _reach(speeds, tile, farthest)
        step_px = _longest(speeds[_grown(tile, reach, speeds.shape)]) * flow.cell_px
        if step_px > _STILL_PX:
            count = max(math.ceil(min(step_px - 0.1, MOST_MOMENTS) * (end - start)), 1)
            times = [start + (k + 0.5) * (end - start) / count for k in range(count)]
            # The cell around the tile gives its own edge pixels their neighbours.
            area = _grown(tile, 1, speeds.shape)
            light = _expose(flow, (first_light, second_light), area, reach, times)
            top, left = (
                (t.start - a.start) * flow.cell_px for t, a in zip(tile, area, strict=True)
            )
            part = mean[tuple(slice(s.start * flow.cell_px, s.stop * flow.cell_px) for s in tile)]
            part[:] = light[top : top + part.shape[0], left : left + part.shape[1]]
    return mean


def _in_cells(gray: Image, cell_px: int) -> Image:
    rows, columns = (max(math.ceil(side / cell_px), SMALLEST_SIDE) for side in gray.shape)
    padding = (0, rows * cell_px - gray.shape[0]), (0, columns * cell_px - gray.shape[1])
    return cv2.resize(np.pad(gray, padding, "edge"), (columns, rows), interpolation=cv2.INTER_AREA)


def _halfway_difference(grays: tuple[Image, Image], motions: tuple[Moves, Moves]) -> Image:
    """Between the frames carried to t = 0.5; zero where only one of them gives the light."""
    rows, columns = grays[0].shape
    views, seen, inside = [], [], []
    for gray, motion in zip(grays, motions, strict=True):
        offsets, is_seen = _carrier(motion, np.s_[0:rows, 0:columns], 0)(0.5)
        places = positions(rows, columns) + offsets
        views.append(sample(gray, places).astype(np.float32))
        seen.append(is_seen)
        inside.append(is_inside(places))
    difference: Image = (views[0] - views[1]) * ((seen[0] == seen[1]) & inside[0] & inside[1])
    return difference


def _speeds(forward: Moves, backward: Moves) -> Image:
    speeds: Image = np.maximum(lengths(forward.steps), lengths(backward.steps))
    return speeds


def _longest(speeds: Image) -> float:
    return float(np.partition(speeds.ravel(), -_STRAY_CELLS)[-_STRAY_CELLS])


def _tiles(rows: int, columns: int) -> Iterator[Area]:
    def spans(size: int) -> list[slice]:
        count = math.ceil(size / _TILE_CELLS)
        return [slice(k * size // count, (k + 1) * size // count) for k in range(count)]

    return product(spans(rows), spans(columns))


def _grown(area: Area, cells: int, shape: tuple[int, ...]) -> Area:
    rows, columns = (
        slice(max(span.start - cells, 0), min(span.stop + cells, size))
        for span, size in zip(area, shape, strict=False)
    )
    return rows, columns


def _reach(speeds: Image, tile: Area, farthest: int) -> int:
    """From how many cells away something can enter the tile."""
    reach = farthest
    for _ in range(3):
        reach = math.ceil(speeds[_grown(tile, reach + 1, speeds.shape)].max())
    return reach + 3


def _carrier(motion: Moves, area: Area, reach: int) -> Callable[[float], tuple[Image, Image]]:
    """A function of the share of the way gone. For each cell of `area` it gives the offset to
    where that light was in the frame, and whether the frame shows it at all."""
    rows, columns = area
    source = _grown(area, reach, motion.nearness.shape)
    nearness = motion.nearness[source]
    own = motion.steps[area]
    height, width = nearness.shape
    starts = positions(
        height, width, source[0].start - rows.start, source[1].start - columns.start
    ).reshape(-1, 2)
    steps = motion.steps[source].reshape(-1, 2)
    # One long step nearby widens the reach, and most of the cells in it never come this way.
    ends, far_corner = starts + steps, np.array(own.shape[1::-1], np.float32)
    passes = (np.maximum(starts, ends) > -1) & (np.minimum(starts, ends) < far_corner)
    order = np.flatnonzero(passes[:, 0] & passes[:, 1])
    if not len(order):
        return lambda share: (own * -share, np.zeros(own.shape[:2], bool))
    order = order[np.argsort(nearness.ravel()[order], kind="stable")]
    steps = steps.take(order, axis=0)
    start_rows, step_rows = (np.ascontiguousarray(f.T) for f in (starts.take(order, axis=0), steps))

    def carry(share: float) -> tuple[Image, Image]:
        arrived = landing(start_rows + share * step_rows, *own.shape[:2])
        offsets = steps.take(arrived, axis=0)
        cv2.copyTo(own, (arrived < 0).view(np.uint8), offsets)
        return offsets * -share, arrived >= 0

    return carry


def _expose(
    flow: Flow, lights: tuple[Image, Image], area: Area, reach: int, times: list[float]
) -> Image:
    """The mean of the moments at `times`, in one area."""
    top, left = (span.start * flow.cell_px for span in area)
    rows, columns = (span.stop - span.start for span in area)
    pixels = positions(rows * flow.cell_px, columns * flow.cell_px, top, left)

    def enlarged(field: Image) -> Image:
        if flow.cell_px == 1:
            return field
        return cv2.resize(field, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST)

    carriers = [_carrier(motion, area, reach) for motion in (flow.forward, flow.backward)]
    total = np.zeros(pixels.shape[:2] + lights[0].shape[2:], np.float32)
    softening = np.zeros((rows, columns, 2), np.float32)
    for t in times:
        views, weights = [], []
        for light, carry, share in zip(lights, carriers, (t, 1 - t), strict=True):
            offsets, is_seen = carry(share)
            offsets *= flow.cell_px
            views.append(sample(light, pixels + enlarged(offsets)))
            weights.append((is_seen + np.float32(_UNSEEN_WEIGHT)) * (1 - share))
            between = offsets - np.floor(offsets)
            softening += between * (1 - between) * (1 - share)
        late = enlarged(weights[1] / (weights[0] + weights[1]))
        if total.ndim == 3:
            late = cv2.cvtColor(late, cv2.COLOR_GRAY2BGR)
        total += views[0]
        cv2.accumulateProduct(cv2.subtract(views[1], views[0], views[1]), late, total)
    total /= len(times)
    return _sharpened(total, enlarged(softening / len(times)))


def _sharpened(light: Image, variance_px2: Image) -> Image:
    """Undoes bilinear sampling, which at a fraction f of a pixel blurs by a variance of f(1 - f).

    Bicubic sampling takes three times as long, and in linear light draws a black line beside
    every bright edge.
    """
    floor = cv2.erode(light, np.ones((3, 3), np.uint8)) * np.float32(0.9)
    curvature = np.array([[-0.6, 1.2, -0.6]], np.float32)  # over a half, for the finest detail
    for kernel, variance in zip((curvature, curvature.T), cv2.split(variance_px2), strict=True):
        if light.ndim == 3:
            variance = cv2.cvtColor(variance, cv2.COLOR_GRAY2BGR)
        cv2.accumulateProduct(cv2.filter2D(light, -1, kernel), variance, light)
    clipped: Image = np.minimum(np.maximum(light, floor, out=light), 1, out=light)
    return clipped
