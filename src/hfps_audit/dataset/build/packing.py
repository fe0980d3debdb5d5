"""Picks disjoint exposures from a packed plan, which offers one at every label."""

from __future__ import annotations

from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

from ...timing.exposures import are_apart
from .plan import Plan, Shot


class Packing:
    """The time that shots have taken, at each size. In any other plan all of them have room."""

    def __init__(self, plan: Plan, taken: Iterable[Shot] = ()) -> None:
        self._plan = plan
        self._centres: defaultdict[int, list[float]] = defaultdict(list)
        for shot in taken:
            self.take(shot)

    def take(self, shot: Shot) -> None:
        if self._plan.is_packed:
            insort(self._centres[shot.size], self._plan.slots.item(shot.label))

    def has_room(self, shot: Shot) -> bool:
        centres, centre = self._centres[shot.size], self._plan.slots.item(shot.label)
        at = bisect(centres, centre)
        return all(
            are_apart(centre, other, shot.size) for other in centres[max(at - 1, 0) : at + 1]
        )


def tried(plan: Plan, made: Container[Shot]) -> Iterator[Shot]:
    """The shots that were made, and one for each place where another was due."""
    packing = Packing(plan)
    for shot in plan.shots:
        if shot in made or packing.has_room(shot):
            packing.take(shot)
            yield shot
