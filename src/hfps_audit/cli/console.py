"""What a command says apart from its results: diagnostics, progress and its exit code."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

from ..model.safe_text import printable

if TYPE_CHECKING:
    from ..report.terminal import Page

T = TypeVar("T")
EXIT_CODES = {"pass": 0, "unverified": 1, "fail": 1, "error": 3}


def tell(message: str) -> None:
    """A diagnostic, on standard error: wrapped for a terminal, and one line for a log."""
    text = printable(message)
    with suppress(OSError):
        if sys.stderr.isatty():
            from ..report.terminal import columns, fold

            text = "\n  ".join(fold(text, columns(sys.stderr) - 2))
        print(text, file=sys.stderr)


def show(content: str | bytes | Callable[["Page"], object]) -> None:
    """Text, or a page that `content` writes, on standard output. A reader may leave early."""
    from ..output import ClosedPipeError, write_output

    if callable(content):
        from ..report.terminal import Page

        content(page := Page())
        content = page.render()
    with suppress(ClosedPipeError):
        write_output(None, content)


@contextmanager
def progress_bar(unit: str, is_wanted: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of the count done and the total. Only a terminal shows the bar."""
    if not is_wanted or not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    counts = progress.BarColumn(), progress.MofNCompleteColumn()
    columns = (*counts, unit, progress.TimeRemainingColumn())
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def with_progress(clips: Iterable[T], total: int) -> Iterator[T]:
    with progress_bar("clips", total > 1) as update:
        for done, clip in enumerate(clips, 1):
            yield clip
            update(done, total)
