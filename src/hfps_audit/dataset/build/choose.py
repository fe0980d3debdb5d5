"""Which pairs a dataset gets, given what is known so far, and what must be decoded next.

The choice is replayed from the start after each round of work. It depends only on the footage and
the seed, so not on the number of workers or on interruptions, and asking for more only adds.
"""

from __future__ import annotations

import heapq
import random
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from statistics import median
from typing import NamedTuple

import numpy as np

from ..records import Pair, pair_name
from .plan import Place, Plan
from .screening import STILL, TIMING_FAULTS
from .stretch import Aim, Outcome
from .survey import Footage

REJECTED, SOFT, OFF_TARGET = "being rejected", "a soft label", "missing the target blur"
UNFOLLOWED = "motion that cannot be followed, in a clip with faults"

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
    kept: dict[str, Pair]  # by name: the dataset's own, whose files are intact
    outcomes: dict[Place, Outcome]
    is_complete: bool  # an earlier run made every pair
    weight: float = 1  # its share of --pairs, for its length: less for one of several copies
    orders: dict[int, list[Place]] = field(default_factory=dict)


@dataclass
class Choice:
    pairs: list[Pair] = field(default_factory=list)  # new ones
    left_out: Counter[str] = field(default_factory=Counter)
    due: dict[Place, Aim] = field(default_factory=dict)


class _Usual(NamedTuple):
    """What a pair is compared with in its clip."""

    sharpness: float
    has_faults: bool
    reaches_target: bool


def choose_all(work: Work, rejected: Collection[str]) -> Choice:
    choice, outcomes = Choice(), []
    for place in () if work.is_complete else chain(*work.plan.places.values()):
        if (outcome := _known(work, place)) and outcome.is_written:
            outcomes.append(outcome)
        else:
            choice.due[place] = "make"
    usual = _usual(work, outcomes)
    for outcome in outcomes:
        choice.pairs += (
            p for p in _sift(work, outcome, usual, rejected, choice) if p.name not in work.kept
        )
    return choice


def choose_some(works: Sequence[Work], count: int, rejected: Collection[str]) -> list[Choice]:
    """`count` new pairs. Each clip and size gets one turn, and then turns by its length."""
    choices = [Choice() for _ in works]
    queues = [
        (_turns(work, size, rejected, choice), work, choice)
        for work, choice in zip(works, choices, strict=True)
        for size in (() if work.is_complete else work.plan.places)
    ]
    # Ties go to the clips that are no copies, and then by the seed.
    heap = [
        (0.0, -work.weight, _chance(work, at).random(), at)
        for at, (_, work, _) in enumerate(queues)
    ]
    heapq.heapify(heap)
    while count > 0 and heap:
        time, *rest, at = heapq.heappop(heap)
        turns, work, _ = queues[at]
        if (is_new := next(turns, None)) is not None:
            count -= is_new
            heapq.heappush(
                heap, (time + 1 / (work.weight * len(work.plan.slots)), rest[0], rest[1], at)
            )
    for work, choice in zip(works, choices, strict=True):
        choice.due = _judged_with(work, choice.due) | choice.due
    return choices


def _turns(work: Work, size: int, rejected: Collection[str], choice: Choice) -> Iterator[bool]:
    """Adds one pair at each turn, and says if it is new. An undecoded place is taken to pass."""
    places, opening, passed = _in_turn(work, size), [], 0
    for place in places:
        opening.append(place)
        if not (outcome := _known(work, place)):
            choice.due[place] = "judge"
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
        pairs = _sift(work, outcome, usual, rejected, choice) if outcome else []
        if outcome and not pairs:
            continue
        if not outcome or not outcome.is_written:
            choice.due[place] = "make"
        is_new = not pairs or pairs[0].name not in work.kept
        choice.pairs += pairs * is_new
        yield is_new


def _in_turn(work: Work, size: int) -> Iterator[Place]:
    """The seeded order, except that a long rest is not searched until all else has been."""
    if size not in work.orders:
        work.orders[size] = _seeded_order(work, size)
    order = work.orders[size]
    delayed: list[tuple[int, Place]] = []
    lows: list[int] = []
    are_still: list[bool] = []

    def visit(place: Place) -> Place:
        at, outcome = bisect(lows, place.low), _known(work, place)
        lows.insert(at, place.low)
        are_still.insert(at, bool(outcome and STILL in outcome.left_out))
        return place

    for rank, place in enumerate(order):
        while delayed and delayed[0][0] <= rank:
            yield visit(heapq.heappop(delayed)[1])
        at = bisect(lows, place.low)
        if lows and all(are_still[max(at - 1, 0) : at + 1]):
            heapq.heappush(delayed, (_STILL_DELAY * rank, place))
        else:
            yield visit(place)
    yield from (visit(place) for _, place in sorted(delayed))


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


def _judged_with(work: Work, due: Mapping[Place, Aim]) -> dict[Place, Aim]:
    """Where several places after one keyframe have failed, the next visit judges all the others."""
    plan = work.plan
    failures = Counter(plan.keyframe(place) for place, o in work.outcomes.items() if not o.pairs)
    keyframes = {keyframe for keyframe in map(plan.keyframe, due) if failures[keyframe] > 1}
    unknown: defaultdict[int, list[Place]] = defaultdict(list)
    for place in chain(*plan.places.values()) if keyframes else ():
        if not _known(work, place):
            unknown[plan.keyframe(place)].append(place)
    return {place: "judge" for keyframe in keyframes for place in unknown[keyframe]}


def _known(work: Work, place: Place) -> Outcome | None:
    if place not in work.outcomes and place.is_single and work.kept:
        name, has_blur = work.footage.stored.name, not work.plan.recipe.policy.stride
        for size in (place.size,) if place.size else work.plan.sizes:
            if pair := work.kept.get(pair_name(name, place.first_label, size, has_blur)):
                return Outcome(place, [pair], [], [], [], True)
    return work.outcomes.get(place)


def _usual(work: Work, outcomes: Sequence[Outcome]) -> _Usual:
    pairs = [pair for outcome in outcomes for pair in outcome.pairs]
    faults = sum(reason in TIMING_FAULTS for outcome in outcomes for reason in outcome.left_out)
    return _Usual(
        median([pair.sharpness for pair in pairs if pair.sharpness] or [0]),
        faults >= _FAULTS_THAT_DISPROVE,
        any(is_on_target(pair, work.plan.recipe.target_blur) for pair in pairs),
    )


def is_on_target(pair: Pair, target_px: float | None) -> bool:
    return not target_px or abs((pair.motion_px or 0) / target_px - 1) <= _TARGET_SLACK


def _sift(
    work: Work, outcome: Outcome, usual: _Usual, rejected: Collection[str], choice: Choice
) -> list[Pair]:
    """Its pairs that also pass against the rest of the clip. The others are counted."""
    choice.left_out.update(outcome.left_out)
    pairs = []
    for pair in outcome.pairs:
        faults = {
            REJECTED: pair.name in rejected,
            UNFOLLOWED: usual.has_faults and pair.label in outcome.unfollowed,
            SOFT: (pair.sharpness or 0) < _SOFTEST_SHARE * usual.sharpness,
            OFF_TARGET: usual.reaches_target
            and not is_on_target(pair, work.plan.recipe.target_blur),
        }
        if any(faults.values()) and pair.name not in work.kept:
            choice.left_out[next(reason for reason, holds in faults.items() if holds)] += 1
        else:
            pairs.append(pair)
    return pairs
