"""The loop that `windows`, `triplets` and `timestamps` share, and the writing of their rows."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

from ..checks.batch import map_clips
from ..checks.examine import Examined, examine
from ..checks.usable import Selection, Timestamps
from ..inputs.discovery import require_distinct_paths
from ..model.errors import SettingError
from ..model.results import AuditResult, Finding
from ..model.safe_text import printable
from ..output import ClosedPipeError, open_output, reaches_terminal, utf8
from ..report.phrases import NO_CLIPS, problem_text
from ..report.rows import csv_header, render_rows
from .console import EXIT_CODES, tell, with_progress
from .job import Job


def write_listing(
    job: Job,
    table_type: type,
    tables: Callable[[Examined], Iterable[Any]],
    style: str | None,
    output: str | None,
    index_base: int,
) -> tuple[int, bool]:
    """The exit code, and whether every row was written. Clips that supply no frames are named."""
    require_distinct_paths(job.inputs)
    is_json = os.path.splitext(output or "")[1].lower() in (".jsonl", ".ndjson")
    style = style or ("jsonl" if is_json else "csv")
    is_times, is_shown = table_type is Timestamps, reaches_terminal(output)
    exit_code = clips_read = 0

    def leave_out(path: str | None, finding: Finding) -> None:
        nonlocal exit_code
        exit_code = max(exit_code, EXIT_CODES[finding.severity])
        tell(f"left out {path}: {problem_text(finding)}")

    def chunks() -> Iterator[str]:
        nonlocal clips_read
        outcomes = map_clips(partial(examine, policy=job.policy), job.inputs)
        for outcome in outcomes if is_shown else with_progress(outcomes, len(job.inputs)):
            if isinstance(outcome, AuditResult):
                leave_out(outcome.path, outcome.findings[0])
                continue
            clips_read, path = clips_read + 1, outcome.clip.path or ""
            if not is_times and outcome.objection:
                leave_out(path, outcome.objection)
                continue
            if outcome.bars:
                tell(f"caution, {path}: {outcome.bars[0].message}")
            if not is_times and outcome.trust.objection:
                tell(f"caution, {path}: only what its pictures clear is listed")
            path = printable(path) if is_shown else path  # elsewhere it is exact, so that it loads
            for table in tables(outcome):
                yield from render_rows(table, None if is_times else path, style, index_base)

    if not job.inputs:
        tell(NO_CLIPS)
        return EXIT_CODES["error"], False
    header, remaining = csv_header(table_type, not is_times) if style == "csv" else "", chunks()
    first = next(remaining, "")
    if clips_read:  # else an existing file is kept
        with suppress(ClosedPipeError):
            with open_output(output) as file:
                for chunk in chain([header, first], remaining):
                    file.write(utf8(chunk))
            return exit_code, True
    return exit_code, False


def make_selection(
    step: int | None,
    start: int | None,
    max_delta: float | None,
    index_base: int = 0,
    include_unusable: bool = False,
) -> Selection:
    if start is not None and start < index_base:
        raise SettingError(f"--start {start} is before the first frame, which is {index_base}")
    return Selection(step, 0 if start is None else start - index_base, include_unusable, max_delta)
