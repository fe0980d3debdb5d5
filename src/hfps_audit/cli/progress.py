"""A progress bar on standard error, when that is a terminal and the wait is noticeable."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from ..model.safe_text import printable

T = TypeVar("T")
_QUIET_SECONDS, _REDRAW_SECONDS = 0.3, 0.1


@contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function of a label, the count done and the total."""
    due = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")
    draw = None
    with ExitStack() as stack:

        def update(label: str, done: int, total: int) -> None:
            nonlocal due, draw
            if time.monotonic() >= due:
                draw = draw or _open_bar(stack, unit)
                draw(printable(label[-30:]), done, total)
                due = time.monotonic() + _REDRAW_SECONDS

        yield update


def with_progress(clips: Iterable[T], total: int) -> Iterator[T]:
    with progress_bar("clips") as update:
        for done, clip in enumerate(clips, 1):
            yield clip
            update("", done, total)


def _open_bar(stack: ExitStack, unit: str) -> Callable[[str, int, int], None]:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        unit,
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,  # no thread, as worker processes may yet be forked
        redirect_stdout=False,
    )
    task = stack.enter_context(bar).add_task("")
    return lambda label, done, total: bar.update(
        task, description=label, completed=done, total=total, refresh=True
    )
