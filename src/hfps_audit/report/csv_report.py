"""The CSV report: one row for each clip, with a group of columns for each size and stride."""

from ..checks.record import clip_record
from ..checks.totals import Run
from ..model.safe_text import inert_path
from ..output import csv_text
from .phrases import policy_text

_COLUMNS = (
    "path verdict track_id timescale frames stored_frames span_ticks span_seconds nominal_fps "
    "effective_fps capture_fps class residual_ticks limit_ticks held_intervals held_fraction "
    "onset_seconds short_intervals missing_frames trusted make model codec width height encoder"
)
_SPREAD = ("sd", "abs_p95")


def render_csv(run: Run) -> str:
    names, policy = _COLUMNS.split(), policy_text(run.policy)
    for n in run.policy.window:
        names += [f"count_{n}", f"usable_{n}", *(f"delta_{name}_{n}" for name in _SPREAD)]
    names += [f"t_error_{name}_{k}" for k in run.policy.stride for name in _SPREAD]
    names += ["findings", "messages", "policy"]
    rows = []
    for result in run.results:
        row = clip_record(result)
        row |= (row["timing"] or {}) | (row["source"] or {})
        for w in result.windows:
            row |= {f"count_{w.size}": w.count, f"usable_{w.size}": w.usable}
            row |= {f"delta_{name}_{w.size}": getattr(w.delta, name, None) for name in _SPREAD}
        for t in result.triplets:
            row |= {f"t_error_{name}_{t.stride}": getattr(t.error, name, None) for name in _SPREAD}
        row["path"], row["policy"] = inert_path(result.path or ""), policy
        row["findings"] = " ".join(finding.id for finding in result.findings)
        row["messages"] = "; ".join(finding.message for finding in result.problems)
        rows.append([*map(row.get, names)])
    return csv_text([names, *rows])
