"""The loop that `windows`, `triplets` and `timestamps` share, and the writing of their rows."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import fields
from functools import partial
from itertools import chain
from typing import Any

from ..checks.batch import map_clips
from ..checks.examine import Examined, examine
from ..checks.usable import Timestamps
from ..inputs.discovery import require_distinct_paths
from ..model.results import AuditResult, Finding
from ..model.safe_text import printable
from ..output import ClosedPipeError, open_output, reaches_terminal, utf8
from ..report.phrases import NO_CLIPS, problem_text
from ..report.rows import render_rows
from .console import EXIT_CODES, tell, with_progress
from .job import prepare

Tables = Callable[[Examined], Iterable[Any]]


class Listing:
    def __init__(self, style: str | None, output: str | None, index_base: int, **settings: Any):
        self.policy, self.inputs = prepare(outputs=[output], **settings)
        is_json = os.path.splitext(output or "")[1].lower() in (".jsonl", ".ndjson")
        self.style = style or ("jsonl" if is_json else "csv")
        self.output, self.index_base = output, index_base
        self.exit_code = self._clips_read = 0

    def write(self, table_type: type, tables: Tables) -> bool:
        """Whether every row was written. Clips that supply no frames are named."""
        require_distinct_paths(self.inputs)
        if not self.inputs:
            tell(NO_CLIPS)
            self.exit_code = EXIT_CODES["error"]
        is_times = table_type is Timestamps
        names = ["path"] * (not is_times) + [field.name for field in fields(table_type)]
        header = f"{','.join(names)}\n" if self.style == "csv" else ""
        remaining = self._chunks(tables, is_times)
        first = next(remaining, "")
        if self._clips_read:  # else an existing file is kept
            with suppress(ClosedPipeError):
                with open_output(self.output) as file:
                    file.writelines(map(utf8, chain([header, first], remaining)))
                return True
        return False

    def _chunks(self, tables: Tables, is_times: bool) -> Iterator[str]:
        is_shown = reaches_terminal(self.output)
        outcomes = map_clips(partial(examine, policy=self.policy), self.inputs)
        for outcome in outcomes if is_shown else with_progress(outcomes, len(self.inputs)):
            if isinstance(outcome, AuditResult):
                self._leave_out(outcome.path, outcome.findings[0])
                continue
            self._clips_read, path = self._clips_read + 1, outcome.clip.path or ""
            if not is_times and outcome.objection:
                self._leave_out(path, outcome.objection)
                continue
            if outcome.bars:
                tell(f"caution, {path}: {outcome.bars[0].message}")
            if not is_times and outcome.trust.objection:
                tell(f"caution, {path}: only what its pictures clear is listed")
            # Off a terminal the path is exact, so that it loads.
            cell = None if is_times else printable(path) if is_shown else path
            for table in tables(outcome):
                yield from render_rows(table, cell, self.style, self.index_base)

    def _leave_out(self, path: str | None, finding: Finding) -> None:
        self.exit_code = max(self.exit_code, EXIT_CODES[finding.severity])
        tell(f"left out {path}: {problem_text(finding)}")
