"""Runs one function over many items at a time, and hands over the results in order."""

from __future__ import annotations

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from .model.errors import Error

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

T = TypeVar("T")
R = TypeVar("R")

_MOST_WORKERS = 61  # Windows can wait for no more processes
_thread = threading.local()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool(NamedTuple):
    """The steps of a pipeline share one, so that no more run at a time than it has workers."""

    workers: int
    executor: Executor | None = None

    def map(self, work: Callable[[T], R], items: Iterable[T], ahead: int = 0) -> Iterator[R]:
        """Few items are taken ahead of the caller, so memory does not grow with their number."""
        if not self.executor:
            yield from map(work, items)
            return
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(self.executor.submit(work, item))
            if len(pending) > (ahead or 2 * self.workers):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def open_pool(workers: int, in_processes: bool = False) -> Iterator[Pool]:
    if workers < 2:
        yield Pool(1)
        return
    from concurrent import futures

    workers, abandoned = min(workers, _MOST_WORKERS), threading.Event()
    executor = (
        futures.ProcessPoolExecutor(workers, initializer=_die_with_parent)
        if in_processes
        else futures.ThreadPoolExecutor(workers, initializer=_watch, initargs=(abandoned,))
    )
    try:
        yield Pool(workers, executor)
    except futures.BrokenExecutor as error:
        raise Error(_why_workers_ended()) from error
    finally:
        abandoned.set()
        executor.shutdown(cancel_futures=True)


def map_in_order(
    work: Callable[[T], R],
    items: Iterable[T],
    workers: int,
    in_processes: bool = False,
    ahead: int = 0,
) -> Generator[R, None, None]:
    with open_pool(workers, in_processes) as pool:
        yield from pool.map(work, items, ahead)


@contextmanager
def opencv_in_one_thread() -> Iterator[None]:
    """Where our workers already fill the cores, OpenCV's threads only spin next to them."""
    import cv2

    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        if threads > 1:  # else another of our threads got here first, and puts them back
            cv2.setNumThreads(threads)


def stop_if_abandoned() -> None:
    """For long work in a thread, which Ctrl-C does not reach."""
    if hasattr(_thread, "abandoned") and _thread.abandoned.is_set():
        raise KeyboardInterrupt


def _why_workers_ended() -> str:
    from multiprocessing import get_start_method

    if get_start_method() == "fork":
        return "a worker was killed, perhaps for lack of memory; try --jobs 1"
    return (
        "a worker ended early. Each imports the calling script again, so put the call under "
        '`if __name__ == "__main__":`, or use one job'
    )


def _watch(abandoned: threading.Event) -> None:
    _thread.abandoned = abandoned


def _die_with_parent() -> None:
    """Quietly on Ctrl-C, and also if the parent is killed and can tell no one."""
    from multiprocessing import parent_process

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=wait, daemon=True).start()
