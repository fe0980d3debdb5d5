"""The unit of work: one clip, from a keyframe on. Stretches are independent of each other."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..records import Pair
from .plan import Place, Plan
from .recipe import Recipe
from .survey import Footage

# To judge writes nothing. To restore makes an earlier pair again, whatever the checks say now.
Aim = Literal["make", "judge", "restore"]

_SHORTEST_FRAMES, _SHORTEST_WINDOWS = 96, 2  # a stretch decodes a window into the next one


class Outcome(NamedTuple):
    """What became of one place."""

    place: Place
    pairs: list[Pair]  # those that passed the checks on their own frames
    left_out: list[str]  # a reason for each of the others
    unfollowed: list[int]  # the labels of pairs whose motion could not all be followed
    blank_images: list[str]  # checksums
    is_written: bool
    explained: float = 1.0  # the share of the pictures' change that motion explains


@dataclass(frozen=True, eq=False)
class Stretch:
    """All that a worker needs, on this machine or another that shares the storage."""

    footage: Footage
    recipe: Recipe
    out: str
    aims: dict[Place, Aim]

    def plan(self) -> Plan:
        """Made anew, as it is quicker to make than to send."""
        return Plan(self.footage.examined, self.recipe)


def group_places(plan: Plan, places: Iterable[Place]) -> Iterator[list[Place]]:
    """A place opens a stretch if it has a later keyframe, and is far enough on to be worth it."""
    group: list[Place] = []
    keyframe = start = stop = longest = 0
    for place in sorted(places, key=lambda place: place.low):
        frames, its_keyframe = plan.decoded(place), plan.keyframe(place)
        is_long = frames.start - start >= max(_SHORTEST_FRAMES, _SHORTEST_WINDOWS * longest)
        if group and its_keyframe > keyframe and (is_long or its_keyframe >= stop):
            yield group
            group = []
        if not group:
            start, stop, longest = frames.start, 0, 0
        group.append(place)
        keyframe, stop = its_keyframe, max(stop, frames.stop)
        longest = max(longest, (place.high - place.low) * place.is_single)
    if group:
        yield group
