"""Where a clip can give pairs, from its table alone."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...checks.examine import Examined
from ...checks.usable import Selection, list_timestamps, select_triplets, select_windows
from ...model.arrays import Floats, Ints, true_runs
from ...motion.window_check import CONTEXT_FRAMES
from ...timing.exposures import centred_exposures, unseen_shares
from ...timing.uniformity import slot_times
from ...timing.windows import pack
from ...video.frames import lead_frames
from .recipe import Recipe

BY_MOTION = 0  # the size of a place, with --target-blur
LONGEST_WINDOW = 31  # with --target-blur, as in MIORe
_PLACE_FRAMES = 8 * LONGEST_WINDOW  # of a place with several pairs; each costs up to one window


class Shot(NamedTuple):
    """One pair to be. `first`, `label` and `last` are its left, sharp and right frames."""

    first: int
    label: int
    last: int
    size: int  # the window, or a triplet's stride
    reach: range  # every frame that it draws on
    delta: float | None  # None in a triplet
    interpolated_share: float | None


class Place(NamedTuple):
    """Gives one pair, or as many disjoint ones as fit where the pictures decide on their labels."""

    size: int
    first_label: int
    last_label: int
    low: int  # the first and last frame that its pairs may draw on
    high: int

    @property
    def is_single(self) -> bool:
        return self.first_label == self.last_label


class _Shots(NamedTuple):
    """At every label that can have one, for one size."""

    low: Ints
    first: Ints
    label: Ints
    last: Ints
    high: Ints
    delta: Floats | None


@dataclass(frozen=True, eq=False)
class Plan:
    examined: Examined
    recipe: Recipe
    tables: dict[int, _Shots] = field(default_factory=dict)  # by size

    @cached_property
    def slots(self) -> Floats:
        """Each frame's time."""
        return slot_times(self.examined.spacing)

    @cached_property
    def seconds(self) -> Floats:
        return list_timestamps(self.examined).seconds

    @cached_property
    def leads(self) -> Ints:
        return lead_frames(self.examined.clip)

    @property
    def sizes(self) -> tuple[int, ...] | range:
        first, step = (1, 1) if self.recipe.continuous else (3, 2)
        policy = self.recipe.policy
        return policy.window or policy.stride or range(first, LONGEST_WINDOW + 1, step)

    @cached_property
    def places(self) -> dict[int, list[Place]]:
        """For each size, in order."""
        if self.recipe.target_blur:
            return {BY_MOTION: _places_by_motion(self)}
        return {size: _places(self, size) for size in self.sizes}

    def table(self, size: int) -> _Shots:
        if size not in self.tables:
            self.tables[size] = _every_shot(self, size)
        return self.tables[size]

    def shots(self, place: Place) -> list[Shot]:
        shots = []
        for size in (place.size,) if place.size else self.sizes:
            table = self.table(size)
            rows = np.arange(*table.label.searchsorted([place.first_label, place.last_label + 1]))
            rows = rows[(table.low[rows] >= place.low) & (table.high[rows] <= place.high)]
            deltas = shares = np.full(len(rows), None).tolist()
            if table.delta is not None:
                deltas, shares = table.delta[rows].tolist(), np.zeros(len(rows)).tolist()
            if self.recipe.continuous:
                near = self.slots[place.low : place.high + 1]
                shares = unseen_shares(near, table.label[rows] - place.low, size).tolist()
            frames = zip(*(column[rows].tolist() for column in table[:5]), strict=True)
            for (low, first, label, last, high), *rest in zip(frames, deltas, shares, strict=True):
                shots.append(Shot(first, label, last, size, range(low, high + 1), *rest))
        return shots

    def place_of(self, label: int, size: int) -> Place | None:
        """Of a pair that was made before."""
        table = self.table(size)
        rows = np.flatnonzero(table.label == label)
        return _single(table, size, rows)[0] if len(rows) else None

    def decoded(self, *places: Place) -> range:
        """The frames whose motion the checks need. An interval is measured with the one before."""
        first = min(place.low for place in places) - CONTEXT_FRAMES - 1
        stop = max(place.high for place in places) + CONTEXT_FRAMES + 1
        return range(max(first, 0), min(stop, len(self.slots)))

    def keyframe(self, place: Place) -> int:
        """The frame that its decoding starts at."""
        first = self.decoded(place).start
        return first - self.leads.item(first)


def _every_shot(plan: Plan, size: int) -> _Shots:
    examined, recipe = plan.examined, plan.recipe
    if recipe.continuous:
        found = centred_exposures(plan.slots, examined.barred, size, recipe.start)
        return _Shots(*found, np.zeros(len(found.label)))
    if recipe.policy.stride:
        left = select_triplets(examined, size, 1).left
        left = left[left >= recipe.start]
        return _Shots(left, left, left + size, left + 2 * size, left + 2 * size, None)
    rows = select_windows(examined, size, Selection(1, recipe.start, False, recipe.max_delta))
    return _Shots(rows.first, rows.first, rows.label, rows.last, rows.last, rows.delta)


def _places(plan: Plan, size: int) -> list[Place]:
    recipe, table = plan.recipe, plan.table(size)
    if recipe.step or not len(table.label):
        after = table.label - table.label[:1] if recipe.continuous else table.first - recipe.start
        return _single(table, size, np.flatnonzero(after % (recipe.step or 1) == 0))
    # An exposure takes N slots, a window N frames, and a triplet both its strides.
    times = np.rint(plan.slots[table.label]).astype(np.int64) if recipe.continuous else table.label
    length = 2 * size + 1 if recipe.policy.stride else size
    rows = times.searchsorted(pack(np.bincount(times) > 0, length))
    if not recipe.continuous or recipe.pairs:
        return _single(table, size, rows)
    # Where an exposure's flow is unsure, a later label of the same place takes over.
    firsts = rows[:: max(_PLACE_FRAMES // size, 1)]
    lasts = [*(times.searchsorted(times[firsts[1:]] - size, "right") - 1), -1]
    columns = table.label[firsts], table.label[lasts], table.low[firsts], table.high[lasts]
    return [Place(size, *row) for row in np.column_stack(columns).tolist()]


def _single(table: _Shots, size: int, rows: Ints) -> list[Place]:
    columns = np.column_stack([table.label[rows], table.low[rows], table.high[rows]])
    return [Place(size, label, label, low, high) for label, low, high in columns.tolist()]


def _places_by_motion(plan: Plan) -> list[Place]:
    """Each run of usable frames is cut into equal parts."""
    recipe, places = plan.recipe, []
    has_shot = np.bincount(plan.table(plan.sizes[0]).label) > 0
    for start, stop in np.column_stack(true_runs(has_shot)).tolist():
        if recipe.step:
            reach = LONGEST_WINDOW // 2 + 1
            for label in range(start + (recipe.start - start) % recipe.step, stop, recipe.step):
                low, high = max(label - reach, start - 1), min(label + reach, stop)
                places.append(Place(BY_MOTION, label, label, low, high))
            continue
        parts = max((stop - start + 2) // (LONGEST_WINDOW if recipe.pairs else _PLACE_FRAMES), 1)
        for low, end in pairwise(np.linspace(start - 1, stop + 1, parts + 1).astype(int).tolist()):
            labels = [(low + end - 1) // 2] * 2 if recipe.pairs else [low + 1, end - 2]
            places.append(Place(BY_MOTION, labels[0], labels[1], low, end - 1))
    return places
