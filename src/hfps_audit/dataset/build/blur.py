"""From a clip's images to the sum of light in each window of whole frames."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ...model.arrays import Image
from ...video.light import Curve, Transfer
from .plan import Plan, Shot
from .sums import Shelf, SlidingSum, Span

Numbered = tuple[int, Image]


class Step(NamedTuple):
    """A frame, the shots that will now be made, none of them begun, and the sums it completes."""

    number: int
    image: Image
    chosen: Sequence[Shot]
    sums: Sequence[tuple[Shot, Image]]


def average_frames(
    images: Iterable[Numbered], plan: Plan, shots: list[Shot], transfer: Transfer, shelf: Shelf
) -> Iterator[Step]:
    lanes = lanes_of(plan, shots, lambda shot: Span(shot.first, shot.last), transfer.light)
    shelf.uses.update(number for lane in lanes for number in lane.recalled)
    shelf.uses.update(number for shot in shots for number in shot[:3])
    for number, image in images:
        shelf.put(number, image)
        sums = [done for lane in lanes for done in lane.add(number, image, shelf.take)]
        yield Step(number, image, shots, sums)
        shots = []


def lanes_of(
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
