"""From a clip's images to the light of each continuous exposure: follow, choose, integrate, sum."""

from __future__ import annotations

import pickle
from bisect import bisect, bisect_left, insort
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...model.arrays import Image
from ...parallel import Pool
from ...video.colour import to_gray
from ...video.light import Transfer, on_grain
from ..continuous.interpolate import Flow, follow, integrate
from ..continuous.mismatch import Mismatch, is_sound
from .blur import Numbered, Step, lanes_of
from .packing import Packing
from .plan import Plan, Shot
from .sums import Shelf, Span

_DECIMALS = 6  # of a slot: nearer than this, two moments are one


class _Frame(NamedTuple):
    number: int
    image: Image
    flow: Flow | None  # from the frame before
    chosen: Sequence[Shot] = ()


class _Piece(NamedTuple):
    """Part of one interval, in slots. Its light is weighted by its length."""

    start: float
    end: float
    light: Image


def expose_continuously(
    images: Iterable[Numbered],
    plan: Plan,
    shots: list[Shot],
    finished: Sequence[Shot],
    transfer: Transfer,
    shelf: Shelf,
    pool: Pool,
) -> Iterator[Step]:
    """Time is cut at every frame and at both ends of every exposure, so all share the pieces."""
    times = plan.slots.round(_DECIMALS).tolist()
    # Finished exposures cut it too, so that resuming changes no byte.
    cuts = sorted(
        t for shot in (finished if plan.is_packed else plan.shots) for t in _ends(plan, shot)
    )
    is_wanted = _intervals_of(plan, () if plan.is_packed else shots)
    sums = _SeparateSums(plan) if plan.is_packed else _SlidingSums(plan, shots, times, cuts, shelf)

    def intervals(frames: Iterable[_Frame]) -> Iterator[tuple[_Frame, Image | None, list[float]]]:
        before = None
        for frame in frames:
            for shot in frame.chosen if plan.is_packed else ():
                is_wanted[shot.reach[1] : shot.reach.stop] = True
                for end in _ends(plan, shot):
                    insort(cuts, end)
            bounds = []
            if frame.flow and is_wanted[frame.number]:
                start, end = times[frame.number - 1 : frame.number + 1]
                bounds = sorted({start, *cuts[bisect(cuts, start) : bisect_left(cuts, end)], end})
            yield frame, before, bounds
            before = frame.image

    flows = pool.map(_follow, _neighbours(images, plan, shots), pool.workers)
    frames = _choose(flows, plan, shots, Packing(plan, finished), shelf)
    work = partial(_integrate, transfer=transfer)
    for frame, pieces in pool.map(work, intervals(frames), pool.workers):
        shelf.uses.update(number for shot in frame.chosen for number in shot[:3])
        shelf.put(frame.number, frame.image)
        sums.open(frame.chosen)
        totals = [total for piece in pieces for total in sums.add(piece)]
        yield Step(frame.number, frame.image, frame.chosen, totals)


def _ends(plan: Plan, shot: Shot) -> list[float]:
    """Never past the frames that enclose it, not even by a rounding."""
    ends = plan.exposure_slots(shot).clip(*plan.slots[[shot.reach[0], shot.reach[-1]]])
    return [*ends.round(_DECIMALS).tolist()]


def _intervals_of(plan: Plan, shots: Iterable[Shot]) -> Image:
    """Those that the shots touch, each by the frame that ends it."""
    is_touched = np.zeros(len(plan.slots), bool)
    for shot in shots:
        is_touched[shot.reach[1] : shot.reach.stop] = True
    return is_touched


def _neighbours(
    images: Iterable[Numbered], plan: Plan, shots: list[Shot]
) -> Iterator[tuple[int, Image, Image | None]]:
    is_touched, due, before = _intervals_of(plan, shots), None, None
    for number, image in images:
        yield number, image, before if number == due and is_touched[number] else None
        due, before = number + 1, image


def _follow(neighbours: tuple[int, Image, Image | None]) -> _Frame:
    number, image, before = neighbours
    return _Frame(number, image, None if before is None else follow(*map(to_gray, (before, image))))


def _choose(
    frames: Iterable[_Frame], plan: Plan, shots: list[Shot], packing: Packing, shelf: Shelf
) -> Iterator[_Frame]:
    """Takes each shot that has room and sound flow, so a mismatch costs only the labels near it.

    Frames wait on the shelf meanwhile, so that a shot is announced no later than its first frame.
    """
    ending = defaultdict(list)
    for shot in shots:
        ending[shot.reach[-1]].append(shot)
    delay = max((len(shot.reach) for shot in shots), default=0)
    mismatches: dict[int, Mismatch] = {}
    waiting: deque[tuple[str, int]] = deque()
    chosen: list[Shot] = []

    def oldest() -> _Frame:
        frame: _Frame = pickle.loads(shelf.take(waiting.popleft()).data)
        announced, chosen[:] = chosen.copy(), []
        return frame._replace(chosen=announced)

    for frame in frames:
        if frame.flow:
            mismatches[frame.number] = frame.flow.mismatch
        for shot in ending.pop(frame.number, ()):
            if packing.has_room(shot) and _is_followed(plan, shot, mismatches):
                packing.take(shot)
                chosen.append(shot)
        waiting.append(key := ("waiting", frame.number))
        shelf.uses[key] = 1
        shelf.put(key, np.frombuffer(pickle.dumps(frame, pickle.HIGHEST_PROTOCOL), np.uint8))
        if len(waiting) >= delay:
            yield oldest()
    while waiting:
        yield oldest()


def _is_followed(plan: Plan, shot: Shot, mismatches: dict[int, Mismatch]) -> bool:
    known = [mismatches[number] for number in shot.reach[1:] if number in mismatches]
    lengths = np.diff(plan.slots[shot.reach.start : shot.reach.stop]).tolist()
    return len(known) == len(lengths) and is_sound(known, lengths)


def _integrate(
    interval: tuple[_Frame, Image | None, list[float]], transfer: Transfer
) -> tuple[_Frame, list[_Piece]]:
    frame, before, bounds = interval
    pieces = []
    if bounds and frame.flow and before is not None:
        first, second = transfer.light(before), transfer.light(frame.image)
        for start, end in pairwise(bounds):
            shares = ((time - bounds[0]) / (bounds[-1] - bounds[0]) for time in (start, end))
            light = integrate(frame.flow, first, second, *shares)
            light *= np.float32(end - start)
            pieces.append(_Piece(start, end, on_grain(light)))
    return frame._replace(flow=None), pieces


class _SeparateSums:
    """For exposures that are disjoint at each size."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._ends: dict[Shot, list[float]] = {}
        self._totals: dict[Shot, Image] = {}

    def open(self, shots: Iterable[Shot]) -> None:
        self._ends |= {shot: _ends(self._plan, shot) for shot in shots}

    def add(self, piece: _Piece) -> Iterator[tuple[Shot, Image]]:
        for shot, (opens, closes) in list(self._ends.items()):
            if piece.start == opens:
                self._totals[shot] = piece.light.copy()
            elif shot in self._totals:
                self._totals[shot] += piece.light
            if piece.end == closes:
                del self._ends[shot]
                yield shot, self._totals.pop(shot)


class _SlidingSums:
    """For exposures that may overlap. All are summed, and the opened ones handed over."""

    def __init__(
        self, plan: Plan, shots: list[Shot], times: list[float], cuts: list[float], shelf: Shelf
    ) -> None:
        self._bounds, self._shelf = np.unique([*times, *cuts]), shelf
        self._opened: set[Shot] = set()

        def span_of(shot: Shot) -> Span:
            first, stop = self._bounds.searchsorted(_ends(plan, shot)).tolist()
            return Span(first, stop - 1)

        self._lanes = lanes_of(plan, shots, span_of, np.copy)
        shelf.uses.update(("piece", piece) for lane in self._lanes for piece in lane.recalled)

    def open(self, shots: Iterable[Shot]) -> None:
        self._opened.update(shots)

    def add(self, piece: _Piece) -> Iterator[tuple[Shot, Image]]:
        number = int(self._bounds.searchsorted(piece.start))
        self._shelf.put(("piece", number), piece.light)
        for lane in self._lanes:
            totals = lane.add(number, piece.light, lambda at: self._shelf.take(("piece", at)))
            yield from (total for total in totals if total[0] in self._opened)
