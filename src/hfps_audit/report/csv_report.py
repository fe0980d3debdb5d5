"""The CSV report: one row for each clip, with a group of columns for each size and stride."""

from __future__ import annotations

import csv
import io
from typing import Any

from ..checks.record import Record, clip_record
from ..checks.totals import Run
from ..model.safe_text import inert_cell, inert_path
from .phrases import policy_text

_COLUMNS = {
    "": "track_id timescale frames stored_frames span_ticks span_seconds nominal_fps effective_fps "
    "capture_fps",
    "timing": "class residual_ticks limit_ticks held_intervals held_fraction onset_seconds "
    "short_intervals missing_frames",
    "source": "trusted make model codec width height encoder",
}


def render_csv(run: Run) -> str:
    policy = run.policy
    paths: dict[str, tuple[str | int, ...]] = {
        name: (group, name) if group else (name,)
        for group, names in _COLUMNS.items()
        for name in names.split()
    }
    for at, size in enumerate(policy.window):
        paths |= {f"{name}_{size}": ("windows", at, name) for name in ("count", "usable")}
        paths |= {f"delta_{n}_{size}": ("windows", at, "delta", n) for n in ("sd", "abs_p95")}
    for at, stride in enumerate(policy.stride):
        paths |= {f"t_error_{n}_{stride}": ("triplets", at, "error", n) for n in ("sd", "abs_p95")}

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["path", "verdict", *paths, "findings", "messages", "policy"])
    applied = policy_text(run.policy)
    for result in run.results:
        record = clip_record(result)
        row = [inert_path(result.path or ""), result.verdict]
        row += [_look_up(record, path) for path in paths.values()]
        row += [
            " ".join(f.id for f in result.findings),
            "; ".join(f.message for f in result.problems),
        ]
        writer.writerow(map(_cell, [*row, applied]))
    return text.getvalue()


def _look_up(record: Record, path: tuple[str | int, ...]) -> Any:
    value: Any = record
    for key in path:
        value = value[key] if value else None
    return value


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.6f}"
    return inert_cell(value) if isinstance(value, str) else value
