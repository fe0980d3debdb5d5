"""The loop that `windows`, `triplets` and `timestamps` share, and the writing of their rows."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain

from ..checks.batch import map_clips
from ..checks.examine import Examined, examine
from ..checks.usable import Selection
from ..inputs.discovery import require_distinct_paths
from ..model.errors import SettingError
from ..model.results import AuditResult, Finding
from ..model.safe_text import printable
from ..output import ClosedPipeError, open_output, reaches_terminal, utf8
from ..report.phrases import NO_CLIPS, problem_text
from .console import EXIT_CODES, tell, with_progress
from .job import Job


class UsableClips:
    """The clips of a job that can supply frames. The others are named on standard error."""

    def __init__(self, job: Job, needs_trust: bool = True) -> None:
        self._job, self._needs_trust = job, needs_trust
        require_distinct_paths(job.inputs)
        self.exit_code = 0
        self.clips_read = 0

    def __iter__(self) -> Iterator[Examined]:
        inputs = self._job.inputs
        if not inputs:
            self.exit_code = EXIT_CODES["error"]
            tell(NO_CLIPS)
        for outcome in map_clips(partial(examine, policy=self._job.policy), inputs):
            if isinstance(outcome, AuditResult):
                self._leave_out(outcome.path, outcome.findings[0])
                continue
            self.clips_read += 1
            if self._needs_trust and outcome.objection:
                self._leave_out(outcome.clip.path, outcome.objection)
                continue
            if outcome.bars:
                tell(f"caution, {outcome.clip.path}: {outcome.bars[0].message}")
            if self._needs_trust and outcome.trust.objection:
                tell(f"caution, {outcome.clip.path}: only what its pictures clear is listed")
            yield outcome

    def _leave_out(self, path: str | None, finding: Finding) -> None:
        self.exit_code = max(self.exit_code, EXIT_CODES[finding.severity])
        tell(f"left out {path}: {problem_text(finding)}")

    def shown(self, output: str | None) -> Iterator[Examined]:
        """With a progress bar, unless the rows themselves are going to the terminal."""
        return (
            iter(self) if reaches_terminal(output) else with_progress(self, len(self._job.inputs))
        )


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


def row_style(style: str | None, output: str | None) -> str:
    is_json = os.path.splitext(output or "")[1].lower() in (".jsonl", ".ndjson")
    return style or ("jsonl" if is_json else "csv")


def shown_path(examined: Examined, output: str | None) -> str:
    """The exact path for a file or a pipe, so that it loads; an inert one for a terminal."""
    path = examined.clip.path or ""
    return printable(path) if reaches_terminal(output) else path


def write_rows(output: str | None, header: str, chunks: Iterable[str], supply: UsableClips) -> bool:
    """Whether every row was written. An existing file is kept if no clip could be read."""
    remaining = iter(chunks)
    first = next(remaining, "")
    if supply.clips_read:
        with suppress(ClosedPipeError):
            with open_output(output) as file:
                for chunk in chain([header, first], remaining):
                    file.write(utf8(chunk))
            return True
    return False
