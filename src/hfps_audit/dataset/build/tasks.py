"""Shares stretches among threads, processes or a cluster's workers, until no pair is missing."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from ...model.errors import ClipError
from ...model.urls import is_url
from ...parallel import Pool, cores, map_in_order, open_pool, opencv_in_one_thread
from ...video.framing import shape_change
from ..records import FORMAT, parse_pair_name
from ..row_checks import contradiction
from . import store
from .choose import Work, choose
from .plan import Plan
from .recipe import Recipe
from .render import render_stretch
from .screening import DAMAGE
from .stretch import Stretch, group_places
from .survey import Footage

if TYPE_CHECKING:
    from concurrent.futures import Executor

Progress = Callable[[int, int], object]  # places done, and their total

_NO_PROGRESS = nullcontext(lambda done, total: None)
_CLUSTER_WORKERS = 512  # as many are kept busy
_STRETCHES_AHEAD = 8  # of each worker, so that a slow one holds up no other
_ROWS_FOR_PROCESSES = 14_000  # of pixels, in all frames; fewer are done before processes pay


@dataclass(frozen=True)
class Workers:
    """Who does the work, which changes nothing in the result."""

    jobs: int | None = None
    executor: Executor | None = None
    may_be_processes: bool = False  # a new one may import the caller's script again
    progress: AbstractContextManager[Progress] = _NO_PROGRESS

    @property
    def count(self) -> int:
        return self.jobs or cores()

    @contextmanager
    def pool(self, footage: Sequence[Footage] = ()) -> Iterator[Pool]:
        """Processes, since Python's own share of the work would keep threads off many cores."""
        clips = [each.examined.clip for each in footage]
        rows = sum(clip.frames * (clip.source.height or 1080) for clip in clips)
        in_processes = self.may_be_processes and rows >= _ROWS_FOR_PROCESSES
        in_processes &= not any(is_url(each.location) for each in footage)
        with opencv_in_one_thread(), open_pool(self.count, in_processes) as own:
            yield Pool(_CLUSTER_WORKERS, self.executor) if self.executor else own


def resume(
    footage: Footage, contents: store.Contents, rejected: Collection[str], recipe: Recipe, jobs: int
) -> Work:
    """A clip's work, with what the folder and its journal already hold of it."""
    stored, plan = footage.stored, Plan(footage.examined, recipe)
    rows = contents.pairs.get(stored.name, [])
    work = Work(footage, plan, rejected, stored.is_complete and stored.pairs == len(rows))
    rows = [pair for pair in rows if pair.name not in rejected]
    outcomes = store.read_journal(contents.out, stored.name)
    made = [pair for outcome in outcomes if outcome.is_written for pair in outcome.pairs]
    is_intact = partial(store.is_intact, contents.out, split=stored.split)
    checks = map_in_order(is_intact, [*rows, *made], min(jobs, len(rows) + len(made)))
    for pair in rows:
        if next(checks) and not contradiction(pair, recipe.continuous, FORMAT):
            work.kept[pair.name] = pair
        elif (parts := parse_pair_name(pair.name)) and (place := plan.place_of(*parts[1:])):
            work.broken.add(place)
    lost = {pair.name for pair in made if not next(checks)}
    work.outcomes = {o.place: o for o in outcomes if lost.isdisjoint(p.name for p in o.pairs)}
    return work


def due_stretches(works: Sequence[Work], out: str) -> list[Stretch]:
    return [
        Stretch(work.footage, work.plan.recipe, out, {place: work.due[place] for place in group})
        for work in works
        for group in group_places(work.plan, work.due)
    ]


def fill(
    works: Sequence[Work],
    wanted: int | None,
    out: str,
    workers: Workers,
    pool: Pool,
    progress: Progress,
) -> None:
    """Until every pair of the works' latest choice is made. `wanted` is as for `choose`."""
    done, by_name = 0, {work.footage.stored.name: work for work in works}
    while stretches := due_stretches(works, os.path.abspath(out)):
        total = done + sum(len(stretch.aims) for stretch in stretches)
        # Of few stretches, the last take over the cores that the others leave.
        is_few = not workers.executor and len(stretches) < _STRETCHES_AHEAD // 2 * workers.count
        spare = workers.count if is_few else 1
        tasks = ((each, -(-spare // (len(stretches) - at))) for at, each in enumerate(stretches))
        results = pool.map(render_stretch, tasks, _STRETCHES_AHEAD * pool.workers)
        for stretch, result in zip(stretches, results, strict=True):
            work = by_name[stretch.footage.stored.name]
            progress(done := done + len(stretch.aims), total)
            if isinstance(result, ClipError):
                work.error = work.error or result
                continue
            for outcome in result:
                if outcome.place in work.broken:
                    work.kept |= {pair.name: pair for pair in outcome.pairs}
            new = {each.place: each for each in result if each.place not in work.broken}
            work.outcomes |= new
            work.broken -= stretch.aims.keys()
            store.write_journal(out, stretch.footage.stored.name, new.values())
        choose(works, wanted)
    for work in works:
        pairs = [*work.kept.values(), *work.pairs]
        if len({(pair.width, pair.height, pair.bits) for pair in pairs if pair.width}) > 1:
            work.error = shape_change()
        elif not pairs and [*work.left_out] == [DAMAGE]:
            work.error = ClipError("FFmpeg cannot decode any window of it", "undecodable")
