"""The JSON report of `explain`: the audit's, with holds and evidence for each clip."""

from ..checks.explanation import Explanation
from ..checks.record import Record, clip_record, render_json, window_record
from ..checks.take_evidence import weigh_takes
from ..checks.takes import compare_takes
from ..checks.totals import Run
from ..timing.holds import pool


def render_explain_json(run: Run) -> str:
    holds, pooled = [item.holds for item in run.explained if item.holds], None
    if len(holds) > 1:
        takes = compare_takes(run.results)
        pooled = pool(holds) | {
            "groups": takes.groups,
            "separated_by": takes.separated_by,
            "evidence": [vars(line) for line in weigh_takes(takes, run.explained)],
        }
    return render_json(run, map(_record, run.explained), pooled=pooled)


def _record(item: Explanation) -> Record:
    windows = [window_record(window) for window in item.windows]
    return {
        **clip_record(item.result),
        "holds": item.holds and {"sentence": item.sentence, **vars(item.holds), "windows": windows},
        "evidence": [vars(line) for line in item.evidence],
    }
