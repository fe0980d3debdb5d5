"""What every command does first: settle the settings, find the clips, and check the outputs."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from ..config import Setup, read_file_list, resolve_settings
from ..discovery import Input, discover
from ..errors import SettingError
from ..output import check_destination

T = TypeVar("T")
_PROGRESS_AFTER_SECONDS = 0.3


class Job(NamedTuple):
    setup: Setup
    inputs: list[Input]
    other_videos: int


def prepare(
    paths: Iterable[str],
    outputs: Iterable[str | None],
    files_from: str | None = None,
    config: str | None = None,
    **flags: Any,
) -> Job:
    setup = resolve_settings(flags, config)
    named = list(paths)
    if not named and not files_from:
        raise SettingError("name a clip or a folder; --help has examples")
    found = discover(named + (read_file_list(files_from) if files_from else []), setup.exclude)
    sources = [*(item.location for item in found.inputs), files_from, setup.config_path]
    for output in outputs:
        if output is not None:
            check_destination(output, filter(None, sources))
    return Job(setup, found.inputs, found.other_videos)


def with_progress(items: Iterable[T], total: int, unit: str = "clips") -> Iterator[T]:
    """`items`, with a bar on standard error if that is a terminal and the wait is noticeable."""
    remaining, done, started = iter(items), 0, time.monotonic()
    for item in remaining:
        yield item
        done += 1
        if time.monotonic() - started > _PROGRESS_AFTER_SECONDS and sys.stderr.isatty():
            break
    else:
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        unit,
        progress.TimeRemainingColumn(),
    )
    # No refresh thread: worker processes may still be forked while the bar is up.
    with progress.Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    ) as bar:
        task, drawn = bar.add_task("", total=total, completed=done), 0.0
        for item in remaining:
            yield item
            bar.advance(task)
            if time.monotonic() - drawn > 0.1:
                bar.refresh()
                drawn = time.monotonic()
