"""Which pairs a dataset gets, given what is known so far, and what must be decoded next.

The choice is replayed from the start after each round of work. It depends only on the footage and
the seed, so not on the number of workers or on interruptions, and asking for more only adds.
"""

import heapq
import random
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from statistics import median
from typing import NamedTuple

import numpy as np

from ...model.errors import ClipError
from ..records import Pair, pair_name
from .plan import Place, Plan
from .screening import STILL
from .stretch import Aim, Outcome
from .survey import Footage

REJECTED, SOFT, OFF_TARGET = "being rejected", "a soft label", "missing the target blur"
UNFOLLOWED = "motion that cannot be followed, in a clip with faults"

_FAULTS = ("a copied frame", "a lost frame", "a blended frame")
_SOFTEST_SHARE = 0.6  # of the clip's usual sharpness
_TARGET_SLACK = 0.25
_FAULTS_THAT_DISPROVE = 3  # with as many, a camera's word no longer covers what cannot be seen
_FEWEST_USUAL, _MOST_USUAL = 3, 31  # with --pairs, the places that say what is usual in a clip
_LEAD_FRAMES = 30  # decoding as many fewer is worth moving a pair by the gap between pairs
_STILL_DELAY = 8  # how much later a place between two still ones gets its turn


@dataclass(eq=False)
class Work:
    """One clip's part of a run."""

    footage: Footage
    plan: Plan
    rejected: Collection[str]
    is_complete: bool  # an earlier run made every pair
    weight: float = 1  # its share of --pairs, for its length: less for one of several copies
    kept: dict[str, Pair] = field(default_factory=dict)  # the dataset's own, by name
    broken: set[Place] = field(default_factory=set)  # those of its own whose files are not intact
    outcomes: dict[Place, Outcome] = field(default_factory=dict)
    orders: dict[int, list[Place]] = field(default_factory=dict)
    error: ClipError | None = None
    # The latest choice: the new pairs, those left out by reason, and the places to decode.
    pairs: list[Pair] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    due: dict[Place, Aim] = field(default_factory=dict)


class _Usual(NamedTuple):
    """What a pair is compared with in its clip."""

    sharpness: float
    has_faults: bool
    reaches_target: bool


def choose(works: Sequence[Work], wanted: int | None) -> None:
    """Every pair, or `wanted` of them with those that the works already have."""
    for work in works:
        work.pairs, work.left_out, work.due = [], Counter(), {}
    sound = [work for work in works if not work.error]
    open_works = [work for work in sound if not work.is_complete]
    if wanted is None:
        for work in open_works:
            _choose_all(work)
    else:
        _choose_some(open_works, wanted - sum(len(w.kept) + len(w.broken) for w in sound))
    for work in sound:
        work.due |= dict.fromkeys(work.broken, "restore")


def _choose_all(work: Work) -> None:
    outcomes = []
    for place in chain(*work.plan.places.values()):
        if (outcome := _known(work, place)) and outcome.is_written:
            outcomes.append(outcome)
        else:
            work.due[place] = "make"
    usual = _usual(work, outcomes)
    pairs = (pair for outcome in outcomes for pair in _sift(work, outcome, usual))
    work.pairs = [pair for pair in pairs if pair.name not in work.kept]


def _choose_some(works: Sequence[Work], count: int) -> None:
    """`count` new pairs. Each clip and size gets one turn, and then turns by its length."""
    queues = [(work, size) for work in works for size in work.plan.places]
    # Ties go to the clips that are no copies, and then by the seed.
    queues.sort(key=lambda queue: (-queue[0].weight, _chance(*queue).random()))
    turns = [_turns(*queue) for queue in queues]
    heap = [(0.0, at) for at in range(len(queues))]
    while count > 0 and heap:
        time, at = heapq.heappop(heap)
        if (is_new := next(turns[at], None)) is not None:
            work, count = queues[at][0], count - is_new
            heapq.heappush(heap, (time + 1 / (work.weight * len(work.plan.slots)), at))
    for work in works:
        for place in list(_worth_judging(work)):
            work.due.setdefault(place, "judge")


def _turns(work: Work, size: int) -> Iterator[bool]:
    """Adds one pair at each turn, and says if it is new. An undecoded place is taken to pass."""
    places, opening, passed = _in_turn(work, size), [], 0
    for place in places:
        opening.append(place)
        if not (outcome := _known(work, place)):
            work.due[place] = "judge"
        if (passed := passed + (not outcome or bool(outcome.pairs))) == _FEWEST_USUAL:
            break
    seen = [outcome for place in opening if (outcome := _known(work, place))]
    usual = _usual(work, seen)
    for at, place in enumerate(chain(opening, places)):
        outcome = _known(work, place)
        if outcome and at >= len(opening) and passed < _MOST_USUAL:
            seen.append(outcome)
            passed += bool(outcome.pairs)
            usual = _usual(work, seen)
        pairs = _sift(work, outcome, usual) if outcome else []
        if outcome and not pairs:
            continue
        if not outcome or not outcome.is_written:
            work.due[place] = "make"
        is_new = not pairs or pairs[0].name not in work.kept
        work.pairs += pairs * is_new
        yield is_new


def _in_turn(work: Work, size: int) -> Iterator[Place]:
    """The seeded order, in passes that reach twice as far each time. A place between two still
    ones waits for a later pass, so that a long rest is searched only coarsely."""
    if size not in work.orders:
        work.orders[size] = _seeded_order(work, size)
    order, reach = work.orders[size], 1
    visited: list[tuple[Place, bool]] = []  # in the order of time, and whether each is still
    while len(visited) < len(order):
        reach *= 2
        for rank, place in enumerate(order[:reach]):
            at = bisect(visited, (place, True))
            near = visited[max(at - 1, 0) : at + 1]
            waits = near and all(still for _, still in near) and rank * _STILL_DELAY >= reach
            if not waits and place not in dict(near):
                outcome = _known(work, place)
                visited.insert(at, (place, bool(outcome and STILL in outcome.left_out)))
                yield place


def _seeded_order(work: Work, size: int) -> list[Place]:
    """Any start of it is spread evenly: the clip's time is halved again and again, and each part
    that has no place yet gets one. That is near the part's middle, or soon after a keyframe."""
    plan, places, chance = work.plan, work.plan.places[size], _chance(work, size)
    labels = np.array([place.first_label for place in places], np.int64)
    times = (plan.slots[labels] / (plan.slots[-1] + 1) + chance.random()) % 1
    leads = plan.leads[[plan.decoded(place).start for place in places]] / _LEAD_FRAMES
    order = np.empty(0, np.int64)
    for level in range(2 + len(plan.slots).bit_length()):
        parts, within = np.divmod(times * 2**level, 1)
        free = np.flatnonzero(~np.isin(parts, parts[order]))
        free = free[np.lexsort(((leads + np.abs(within - 0.5))[free], parts[free]))]
        numbers, firsts = np.unique(parts[free].astype(np.int64), return_index=True)
        # With their bits reversed, any first few of the parts are far apart.
        turns = sum((numbers >> bit & 1) << level - bit for bit in range(level + 1))
        order = np.append(order, free[firsts][np.argsort(turns ^ chance.getrandbits(level + 1))])
    return [places[at] for at in chain(order, np.setdiff1d(np.arange(len(places)), order))]


def _chance(work: Work, salt: int) -> random.Random:
    return random.Random(f"{work.plan.recipe.seed} {work.footage.stored.name} {salt}")


def _worth_judging(work: Work) -> Iterator[Place]:
    """Where several places after one keyframe have failed, the next visit judges all the others."""
    plan = work.plan
    failures = Counter(plan.keyframe(place) for place, o in work.outcomes.items() if not o.pairs)
    keyframes = {keyframe for keyframe in map(plan.keyframe, work.due) if failures[keyframe] > 1}
    places = chain(*plan.places.values()) if keyframes else ()
    return (p for p in places if plan.keyframe(p) in keyframes and not _known(work, p))


def _known(work: Work, place: Place) -> Outcome | None:
    if place not in work.outcomes and place.is_single and work.kept:
        name, has_blur = work.footage.stored.name, not work.plan.recipe.policy.stride
        for size in (place.size,) if place.size else work.plan.sizes:
            if pair := work.kept.get(pair_name(name, place.first_label, size, has_blur)):
                return Outcome(place, [pair], [], [], [], True)
    return work.outcomes.get(place)


def _usual(work: Work, outcomes: Sequence[Outcome]) -> _Usual:
    pairs = [pair for outcome in outcomes for pair in outcome.pairs]
    faults = sum(reason in _FAULTS for outcome in outcomes for reason in outcome.left_out)
    return _Usual(
        median([pair.sharpness for pair in pairs if pair.sharpness] or [0]),
        faults >= _FAULTS_THAT_DISPROVE,
        any(is_on_target(pair, work.plan.recipe.target_blur) for pair in pairs),
    )


def is_on_target(pair: Pair, target_px: float | None) -> bool:
    return not target_px or abs((pair.motion_px or 0) / target_px - 1) <= _TARGET_SLACK


def _sift(work: Work, outcome: Outcome, usual: _Usual) -> list[Pair]:
    """Its pairs that also pass against the rest of the clip. The others are counted."""
    work.left_out.update(outcome.left_out)
    pairs, target_px = [], work.plan.recipe.target_blur
    for pair in outcome.pairs:
        faults = {
            REJECTED: pair.name in work.rejected,
            UNFOLLOWED: usual.has_faults and pair.label in outcome.unfollowed,
            SOFT: (pair.sharpness or 0) < _SOFTEST_SHARE * usual.sharpness,
            OFF_TARGET: usual.reaches_target and not is_on_target(pair, target_px),
        }
        if any(faults.values()) and pair.name not in work.kept:
            work.left_out[next(reason for reason, holds in faults.items() if holds)] += 1
        else:
            pairs.append(pair)
    return pairs
