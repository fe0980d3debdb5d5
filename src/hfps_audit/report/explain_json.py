"""The JSON report of `explain`: the audit's, with holds and evidence for each clip."""

from __future__ import annotations

from ..checks.explanation import Explanation
from ..checks.record import Record, clip_record, render_json, window_record
from ..checks.totals import Run


def render_explain_json(run: Run, explained: list[Explanation]) -> str:
    return render_json(run, map(_record, explained), pooled=run.pooled and vars(run.pooled))


def _record(item: Explanation) -> Record:
    windows = [window_record(window) for window in item.windows]
    return {
        **clip_record(item.result),
        "holds": item.holds and {"sentence": item.sentence, **vars(item.holds), "windows": windows},
        "evidence": [vars(line) for line in item.evidence],
    }
