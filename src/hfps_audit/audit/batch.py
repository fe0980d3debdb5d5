"""Runs one function over many clips, in path order, many at a time where that pays."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, TypeVar, Unpack

from ..inputs.discovery import Input, Paths, discover
from ..model.errors import ClipError, Error
from ..model.policy import Settings, make_policy, whole_number
from ..model.results import AuditResult
from ..model.urls import is_url
from .judge import audit_source, error_result

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

T = TypeVar("T")
Work = Callable[[str], T]

_REMOTE_THREADS = 16
_CAN_FORK = sys.platform == "linux"
# Work left at which more processes repay their start: a fork is cheap, a new interpreter is not.
_WORTH_PROCESSES_SECONDS = 0.08 if _CAN_FORK else 2.0
_SAMPLE_SECONDS = 0.004
_CHUNK_SECONDS = 0.01


def audit_many(
    paths: Paths,
    *,
    exclude: Sequence[str] = (),
    jobs: int | None = 1,
    **settings: Unpack[Settings],
) -> list[AuditResult]:
    """Audit files, folders and URLs: one result for each clip, in path order.

    `jobs=None` uses every core when the batch is large enough to gain from it.
    """
    work = partial(audit_source, policy=make_policy(settings))
    jobs = None if jobs is None else whole_number("jobs", jobs)
    return list(map_clips(work, discover(paths, exclude).inputs, jobs))


def map_clips(
    work: Work[T], inputs: list[Input], jobs: int | None = 1
) -> Iterator[T | AuditResult]:
    """`work(location)` for each input, or an `error` result where the clip cannot be read."""
    for remote, group in groupby(inputs, key=lambda item: is_url(item.location)):
        items = list(group)
        if remote and len(items) > 1:
            yield from _in_threads(work, items)
        else:
            yield from _in_turn_then_processes(work, items, jobs or _cores())


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _attempt(work: Work[T], items: list[Input]) -> list[T | AuditResult]:
    outcomes: list[T | AuditResult] = []
    for item in items:
        try:
            outcomes.append(
                error_result(item.path, item.error) if item.error else work(item.location)
            )
        except ClipError as error:
            outcomes.append(error_result(item.path, error))
    return outcomes


def _in_turn_then_processes(
    work: Work[T], items: list[Input], jobs: int
) -> Iterator[T | AuditResult]:
    yield from _attempt(work, items[:1])  # the first pays for imports, so it is not timed
    started = time.perf_counter()
    for done, item in enumerate(items[1:], 1):
        yield from _attempt(work, [item])
        elapsed, left = time.perf_counter() - started, len(items) - done - 1
        seconds_each = elapsed / done
        is_worth_it = elapsed > _SAMPLE_SECONDS and left * seconds_each > _WORTH_PROCESSES_SECONDS
        if jobs > 1 and left > 1 and is_worth_it:
            chunk = max(1, int(_CHUNK_SECONDS / seconds_each))
            yield from _in_processes(work, items[done + 1 :], min(jobs, left), chunk)
            return


def _in_threads(work: Work[T], items: list[Input]) -> Iterator[T | AuditResult]:
    from concurrent.futures import ThreadPoolExecutor

    return _in_order(ThreadPoolExecutor(_REMOTE_THREADS), work, items, 1, 2 * _REMOTE_THREADS)


def _in_processes(
    work: Work[T], items: list[Input], jobs: int, chunk: int
) -> Iterator[T | AuditResult]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    # A fork copies no threads, so libraries that have started some need fresh interpreters.
    has_threads = any(name in sys.modules for name in ("av", "cv2", "fsspec"))
    context = multiprocessing.get_context("fork" if _CAN_FORK and not has_threads else "spawn")
    bystanders = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(jobs, context, initializer=_die_quietly_on_signals)
    try:
        yield from _in_order(pool, work, items, chunk, 4 * jobs)
    except BrokenProcessPool as error:
        raise Error("a worker was killed, perhaps for lack of memory; try --jobs 1") from error
    finally:
        for worker in set(multiprocessing.active_children()) - bystanders:
            worker.terminate()


def _die_quietly_on_signals() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _in_order(
    executor: Executor, work: Work[T], items: list[Input], chunk: int, ahead: int
) -> Iterator[T | AuditResult]:
    """Keeps at most `ahead` chunks in flight, and waits for none if the caller stops early."""
    pending: deque[Future[list[T | AuditResult]]] = deque()
    try:
        for first in range(0, len(items), chunk):
            pending.append(executor.submit(_attempt, work, items[first : first + chunk]))
            if len(pending) > ahead:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        executor.shutdown(wait=False)
