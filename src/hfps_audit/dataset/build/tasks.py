"""Shares the clips that still need rendering among threads, processes or a cluster's workers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, count
from statistics import median
from typing import TYPE_CHECKING, TypeVar

from ...model.errors import ClipError
from ...model.urls import is_url
from ...parallel import cores, map_in_order
from ..records import FORMAT, Pair
from ..row_checks import contradiction
from .recipe import Recipe
from .store import WORK, Contents, Made, is_intact
from .survey import Supply

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from .render import Task

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[int, int], object]  # frames done, and their total

_CORES_A_CLIP = 4  # more would wait for the one thread that sums it
_CLIPS_FOR_PROCESSES = 16
_SMALL_CLIP_PIXELS = 100_000_000  # in all its frames; such a clip ends before its threads fill


@dataclass(frozen=True)
class Running:
    """How the work is done, which changes nothing in the result."""

    jobs: int | None = None
    executor: Executor | None = None
    prune: bool = False
    progress: Progress = lambda done, total: None
    may_start_processes: bool = False  # a new one may import the caller's script again

    @property
    def threads(self) -> int:
        return self.jobs or cores()

    def map(
        self, work: Callable[[T], R], items: Sequence[T], workers: int, in_processes: bool = False
    ) -> Iterator[R]:
        if self.executor:
            return self.executor.map(work, items)
        return map_in_order(work, items, min(workers, len(items)), in_processes)


def render_all(
    supplies: list[Supply], contents: Contents, out: str, recipe: Recipe, running: Running
) -> tuple[dict[str, Made], dict[str, ClipError]]:
    """Both by the clip's name. Copies of one file under one name are rendered once."""
    from .render import Task

    made: dict[str, Made] = {}
    tasks: dict[str, Task] = {}
    for supply in supplies:
        name = supply.entry.name
        if name not in made and name not in tasks:
            finished = _intact_pairs(name, contents, out, running.threads, recipe.continuous)
            earlier = contents.rendered.get(name)
            if earlier and earlier.pairs == len(finished) == len(contents.pairs[name]):
                made[name] = Made(replace(earlier, path=supply.entry.path), list(finished.values()))
            else:
                place, folder = supply.item.location, os.path.abspath(out)
                tasks[name] = Task(place, supply.examined, recipe, folder, supply.entry, finished)

    outcomes, errors = _run(list(tasks.values()), running), {}
    for name, outcome in zip(tasks, outcomes, strict=True):
        if isinstance(outcome, ClipError):
            errors[name] = outcome
        else:
            made[name] = outcome
    return made, errors


def _run(tasks: list[Task], running: Running) -> list[Made | ClipError]:
    from ...parallel import opencv_in_one_thread

    clips, threads = [task.examined.clip for task in tasks], running.threads
    pixels = [c.frames * (c.source.width or 1920) * (c.source.height or 1080) for c in clips]
    are_small = median(pixels or [0]) < _SMALL_CLIP_PIXELS
    at_once = max(1, min(threads if are_small else -(-threads // _CORES_A_CLIP), len(tasks)))
    # Small pictures are mostly Python's own work, which threads cannot share.
    in_processes = running.may_start_processes and are_small and len(tasks) >= _CLIPS_FOR_PROCESSES
    in_processes &= not any(is_url(task.location) for task in tasks)
    total = sum(clip.frames for clip in clips)
    with opencv_in_one_thread():
        if running.executor or in_processes:
            outcomes = []
            for outcome, done in zip(
                running.map(_attempt, tasks, at_once, in_processes),
                accumulate(clip.frames for clip in clips),
                strict=True,
            ):
                outcomes.append(outcome)
                running.progress(done, total)
            return outcomes
        frames = count(1)
        work = partial(_attempt, on_frame=lambda: running.progress(next(frames), total))
        shared = [
            replace(task, workers=_workers(task.recipe, -(-threads // at_once))) for task in tasks
        ]
        return list(running.map(work, shared, at_once))


def _workers(recipe: Recipe, threads: int) -> int:
    """Each holds pictures in memory, and only optical flow can keep many of them busy."""
    follows_motion = recipe.continuous or recipe.flow or recipe.target_blur
    return threads if follows_motion else min(threads, _CORES_A_CLIP + 1)


def _intact_pairs(
    name: str, contents: Contents, out: str, threads: int, is_continuous: bool
) -> dict[str, Pair]:
    known = [
        p
        for p in contents.pairs[name].values()
        if p.split == WORK or not contradiction(p, is_continuous, FORMAT)
    ]
    split = contents.delivered[name].split if name in contents.delivered else None
    checks = map_in_order(partial(is_intact, out, split=split), known, min(threads, len(known)))
    return {pair.name: pair for pair, is_whole in zip(known, checks, strict=True) if is_whole}


def _attempt(task: Task, on_frame: Callable[[], object] = lambda: None) -> Made | ClipError:
    from .render import render_clip

    try:
        return render_clip(task, on_frame)
    except ClipError as error:
        return error
