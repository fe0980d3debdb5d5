"""Shares stretches among threads, processes or a cluster's workers, until no pair is missing."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from ...model.errors import ClipError
from ...model.urls import is_url
from ...parallel import Pool, cores, map_in_order, open_pool, opencv_in_one_thread
from ...video.framing import shape_change
from ..records import FORMAT, parse_pair_name
from ..row_checks import contradiction
from . import store
from .choose import Choice, Work, choose_all, choose_some
from .plan import Place, Plan
from .recipe import Recipe
from .render import render_stretch
from .screening import DAMAGE
from .stretch import Aim, Job, Outcome, Stretch, group_places
from .survey import Footage

if TYPE_CHECKING:
    from concurrent.futures import Executor

_CLUSTER_STRETCHES = 4096  # submitted at a time
_MOST_THREADS = 5  # of one stretch; more would wait for the one that decodes and sums
_FRAMES_FOR_PROCESSES = 300  # fewer are done before processes would pay


@dataclass(frozen=True)
class Workers:
    """Who does the work, which changes nothing in the result."""

    jobs: int | None = None
    executor: Executor | None = None
    may_be_processes: bool = False  # a new one may import the caller's script again

    @property
    def count(self) -> int:
        return self.jobs or cores()

    @contextmanager
    def pool(self, footage: Sequence[Footage] = ()) -> Iterator[Pool]:
        """Processes, since Python's own share of the work would keep threads off many cores."""
        in_processes = (
            self.may_be_processes
            and sum(each.examined.clip.frames for each in footage) >= _FRAMES_FOR_PROCESSES
            and not any(is_url(each.item.location) for each in footage)
        )
        with (
            opencv_in_one_thread(),
            open_pool(1 if self.executor else self.count, in_processes) as own,
        ):
            yield Pool(_CLUSTER_STRETCHES // 8, self.executor) if self.executor else own


class Filling:
    """The clips of a run, with what the folder and its journals already hold of them."""

    def __init__(
        self,
        footage: Sequence[Footage],
        contents: store.Contents,
        rejected: Collection[str],
        recipe: Recipe,
        workers: Workers,
    ) -> None:
        self._recipe, self._workers, self._contents = recipe, workers, contents
        self.rejected = rejected
        self.errors: dict[str, ClipError] = {}
        self.works: dict[str, Work] = {}
        self._broken: dict[str, dict[Place, Aim]] = {}
        for each in sorted(footage, key=lambda each: each.stored.name):
            self._take_up(each)

    def _take_up(self, footage: Footage) -> None:
        name, contents, plan = (
            footage.stored.name,
            self._contents,
            Plan(footage.examined, self._recipe),
        )
        rows, outcomes = contents.pairs.get(name, []), store.read_journal(contents.out, name)
        is_complete = footage.stored.is_complete and footage.stored.pairs == len(rows)
        rows = [pair for pair in rows if pair.name not in self.rejected]
        made = [pair for outcome in outcomes if outcome.is_written for pair in outcome.pairs]
        is_intact = partial(store.is_intact, contents.out, split=footage.stored.split)
        threads = min(self._workers.count, len(rows) + len(made))
        checks = map_in_order(is_intact, [*rows, *made], threads)
        kept = {
            pair.name: pair
            for pair in rows
            if next(checks) and not contradiction(pair, self._recipe.continuous, FORMAT)
        }
        lost = {pair.name for pair in made if not next(checks)}
        known = {o.place: o for o in outcomes if lost.isdisjoint(pair.name for pair in o.pairs)}
        self.works[name] = Work(footage, plan, kept, known, is_complete)
        broken = (parse_pair_name(pair.name) for pair in rows if pair.name not in kept)
        places = (plan.place_of(*parts[1:]) for parts in broken if parts)
        self._broken[name] = {place: "restore" for place in places if place}

    def choose(self, held: int) -> dict[str, Choice]:
        """`held` is the number of pairs that stay of the clips which are no part of this run."""
        works = {name: work for name, work in self.works.items() if name not in self.errors}
        if self._recipe.pairs:
            held += sum(len(work.kept) + len(self._broken[name]) for name, work in works.items())
            choices = choose_some(list(works.values()), self._recipe.pairs - held, self.rejected)
        else:
            choices = [choose_all(work, self.rejected) for work in works.values()]
        for name, choice in zip(works, choices, strict=True):
            choice.due |= self._broken[name]
        return dict(zip(works, choices, strict=True))

    def groups(self, choices: dict[str, Choice]) -> list[tuple[Work, list[Place]]]:
        """The places of each stretch that is due."""
        works = ((self.works[name], choice.due) for name, choice in choices.items())
        return [(work, group) for work, due in works for group in group_places(work.plan, due)]

    def fill(
        self, held: int, pool: Pool, progress: Callable[[int, int], object]
    ) -> dict[str, Choice]:
        done = 0
        while groups := self.groups(choices := self.choose(held)):
            total = done + sum(len(group) for _, group in groups)
            stretches = self._stretches(groups, choices)
            for (work, group), result in zip(
                groups, pool.map(_attempt, stretches, 8 * pool.workers), strict=True
            ):
                name = work.footage.stored.name
                if isinstance(result, ClipError):
                    self.errors.setdefault(name, result)
                else:
                    self._record(work, result)
                progress(done := done + len(group), total)
        for name, choice in choices.items():
            pairs = [*self.works[name].kept.values(), *choice.pairs]
            if len({(pair.width, pair.height, pair.bits) for pair in pairs if pair.width}) > 1:
                self.errors[name] = shape_change()
            elif not pairs and [*choice.left_out] == [DAMAGE]:
                self.errors[name] = ClipError(
                    "FFmpeg cannot decode any window of it", "undecodable"
                )
        return {name: choice for name, choice in choices.items() if name not in self.errors}

    def _stretches(
        self, groups: list[tuple[Work, list[Place]]], choices: dict[str, Choice]
    ) -> Iterator[Stretch | None]:
        out, count = os.path.abspath(self._contents.out), self._workers.count
        for at, (work, places) in enumerate(groups):
            (item, examined, stored), plan = vars(work.footage).values(), work.plan
            due = choices[stored.name].due
            jobs = [
                Job(place, due[place], plan.decoded(place), plan.shots(place)) for place in places
            ]
            # The last stretches take over the cores that the others leave.
            threads = 1 if self._workers.executor else -(-count // (len(groups) - at))
            yield (
                None
                if stored.name in self.errors
                else Stretch(
                    item.location,
                    examined.clip,
                    replace(stored, packets="", probes=""),
                    plan.slots,
                    plan.seconds,
                    round(examined.capture_fps or examined.spacing.nominal_fps or 0, 3) or None,
                    self._recipe,
                    out,
                    jobs,
                    threads if self._recipe.continuous else min(threads, _MOST_THREADS),
                )
            )

    def _record(self, work: Work, outcomes: list[Outcome]) -> None:
        name = work.footage.stored.name
        new = [each for each in outcomes if each.place not in self._broken[name]]
        for outcome in outcomes:
            if self._broken[name].pop(outcome.place, None):
                work.kept |= {pair.name: pair for pair in outcome.pairs}
        work.outcomes |= {outcome.place: outcome for outcome in new}
        store.write_journal(self._contents.out, name, new)


def _attempt(stretch: Stretch | None) -> list[Outcome] | ClipError:
    """There is none for a clip that has already failed."""
    return render_stretch(stretch) if stretch else []
