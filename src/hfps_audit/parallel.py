"""Runs one function over many items at a time, and hands over the results in order."""

from __future__ import annotations

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import TYPE_CHECKING, TypeVar

from .model.errors import Error

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")
R = TypeVar("R")

_MOST_WORKERS = 61  # Windows can wait for no more processes
_thread = threading.local()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_order(
    work: Callable[[T], R],
    items: Iterable[T],
    workers: int,
    in_processes: bool = False,
    ahead: int = 0,
) -> Generator[R, None, None]:
    """Few items are taken ahead of the caller, so that memory does not grow with their number."""
    if workers < 2:
        yield from map(work, items)
        return
    from concurrent import futures

    workers, abandoned = min(workers, _MOST_WORKERS), threading.Event()
    executor = (
        futures.ProcessPoolExecutor(workers, initializer=_die_with_parent)
        if in_processes
        else futures.ThreadPoolExecutor(workers, initializer=_watch, initargs=(abandoned,))
    )
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(work, item))
            if len(pending) > (ahead or 2 * workers):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except futures.BrokenExecutor as error:
        raise Error("a worker was killed, perhaps for lack of memory; try --jobs 1") from error
    finally:
        abandoned.set()
        executor.shutdown(cancel_futures=True)


def stop_if_abandoned() -> None:
    """For long work in a thread, which Ctrl-C does not reach."""
    if hasattr(_thread, "abandoned") and _thread.abandoned.is_set():
        raise KeyboardInterrupt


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
