"""From a clip's images to the sum of light in each blur: whole frames, or a continuous exposure."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from ..parallel import map_in_order
from ..video.colour import Image, to_gray
from ..video.doubt import Doubt, is_sound
from ..video.interpolate import follow, integrate
from ..video.light import Curve, Transfer, on_grain
from .plan import Plan, Shot
from .sums import Shelf, SlidingSum, Span

Numbered = tuple[int, Image]
_DECIMALS = 6  # of a slot: nearer than this, two moments are one


class Step(NamedTuple):
    """A frame, and the sums that it completes. A sum is None where the flow is in doubt."""

    number: int
    image: Image
    sums: Sequence[tuple[Shot, Image | None]]


def average_frames(
    images: Iterable[Numbered], plan: Plan, shots: list[Shot], transfer: Transfer, shelf: Shelf
) -> Iterator[Step]:
    lanes = _lanes(plan, shots, lambda shot: Span(shot.first, shot.last), transfer.light)
    shelf.uses.update(number for lane in lanes for number in lane.recalled)
    for number, image in images:
        shelf.put(number, image)
        sums = [done for lane in lanes for done in lane.add(number, image, shelf.take)]
        yield Step(number, image, sums)


def expose_continuously(
    images: Iterable[Numbered],
    plan: Plan,
    shots: list[Shot],
    transfer: Transfer,
    shelf: Shelf,
    workers: int,
) -> Iterator[Step]:
    """Time is cut at every frame and at both ends of every exposure, so all share the pieces."""
    times = plan.slots.round(_DECIMALS)

    def ends(shot: Shot) -> Image:
        return plan.exposure_slots(shot).round(_DECIMALS)

    bounds = np.unique(np.concatenate([times, *map(ends, plan.shots)]))

    def span_of(shot: Shot) -> Span:
        first, stop = bounds.searchsorted(ends(shot)).tolist()
        return Span(first, stop - 1)

    lanes = _lanes(plan, shots, span_of, np.copy)
    shelf.uses.update(("piece", piece) for lane in lanes for piece in lane.recalled)
    is_wanted = np.zeros(len(bounds), bool)
    for first, last in map(span_of, shots):
        is_wanted[first : last + 1] = True

    def intervals() -> Iterator[tuple[Numbered, Image | None, dict[int, Image]]]:
        before: Numbered | None = None
        for number, image in images:
            cuts = {}
            if before and before[0] == number - 1:
                start, end = times[number - 1 : number + 1]
                pieces = range(*bounds.searchsorted((start, end)))
                cuts = {
                    p: (bounds[p : p + 2] - start) / (end - start) for p in pieces if is_wanted[p]
                }
            yield (number, image), before[1] if before else None, cuts
            before = number, image

    doubts: dict[int, Doubt] = {}  # by the frame that ends the interval
    work = partial(_integrate, transfer=transfer, plan=plan)
    with closing(map_in_order(work, intervals(), workers, ahead=workers)) as integrated:
        for (number, image), doubt, lights in integrated:
            shelf.put(number, image)
            sums: list[tuple[Shot, Image | None]] = []
            if doubt:
                doubts[number] = doubt
            for piece, light in lights.items():
                shelf.put(("piece", piece), light)
                for lane in lanes:
                    for shot, total in lane.add(piece, light, lambda p: shelf.take(("piece", p))):
                        lengths = np.diff(plan.slots[shot.reach.start : shot.reach.stop]).tolist()
                        is_good = is_sound([doubts[n] for n in shot.reach[1:]], lengths)
                        sums.append((shot, total if is_good else None))
            yield Step(number, image, sums)


def _integrate(
    interval: tuple[Numbered, Image | None, dict[int, Image]], transfer: Transfer, plan: Plan
) -> tuple[Numbered, Doubt | None, dict[int, Image]]:
    """The light of each piece of one interval, weighted by its length in slots."""
    (number, image), before, cuts = interval
    if before is None or not cuts:
        return (number, image), None, {}
    flow = follow(to_gray(before), to_gray(image))
    first, second = transfer.light(before), transfer.light(image)
    lights = {}
    for piece, (start, end) in cuts.items():
        light = integrate(flow, first, second, start, end)
        light *= np.float32((end - start) * (plan.slots[number] - plan.slots[number - 1]))
        lights[piece] = on_grain(light)
    return (number, image), flow.doubt, lights


def _lanes(
    plan: Plan, shots: Sequence[Shot], span_of: Callable[[Shot], Span], to_light: Curve
) -> list[SlidingSum[Shot]]:
    """One for each size. The whole plan sets the precision, so that resuming changes no byte."""
    overlapping = {
        one.size
        for one, other in pairwise(plan.shots)
        if one.size == other.size and span_of(other).first <= span_of(one).last
    }
    blurred = (shot for shot in shots if shot.delta is not None)
    return [
        SlidingSum([(span_of(shot), shot) for shot in same], size in overlapping, to_light)
        for size, same in groupby(blurred, lambda shot: shot.size)
    ]
