"""The stored form of an audit, for JSON reports and datasets. `report/schema.json` describes it."""

import json
from collections.abc import Iterable
from typing import Any

from .. import __version__
from ..model.policy import shown_settings
from ..model.results import AuditResult, WindowStats
from ..model.safe_text import shell_line
from .totals import Run

_RESULT_FIELDS = (
    "track_id timescale frames stored_frames span_ticks span_seconds nominal_fps effective_fps "
    "capture_fps capture_fps_from"
)
_ORIGIN_FIELDS = (
    "make model codec width height encoder software_encoder software_muxer camera_trace timed_by"
)
_TIMING_HIDDEN = ("timing_class", "held_share_over_time", "durations")
Record = dict[str, Any]

_encode = json.JSONEncoder(allow_nan=False, check_circular=False).encode


def render_json(run: Run, clips: Iterable[Record] | None = None, **extra: Any) -> str:
    """One line for each clip, so that large reports stay quick to write, diff and grep."""
    head = {
        "schema": 1,
        "version": __version__,
        "verdict": run.verdict,
        "policy": shown_settings(run.policy),
        "summary": {
            "clips": len(run.results),
            "verdicts": run.verdicts,
            "other_videos": sum(f.id == "other-container" for r in run.results for f in r.findings),
            "classes": run.classes,
        },
        **extra,
    }
    lines = "".join(f" {_encode(key)}: {_encode(value)},\n" for key, value in head.items())
    records = ",\n  ".join(map(_encode, map(clip_record, run.results) if clips is None else clips))
    return f'{{\n{lines} "clips": [\n  {records}\n ]\n}}\n'


def clip_record(result: AuditResult) -> Record:
    command, timing = result.extract_command, result.timing
    return {
        "path": result.path,
        "verdict": result.verdict,
        "findings": [vars(finding) for finding in result.findings],
        **{name: getattr(result, name) for name in _RESULT_FIELDS.split()},
        "source": result.source
        and {"trusted": result.trusted, "trust_reason": result.trust_reason}
        | {name: getattr(result.source, name) for name in _ORIGIN_FIELDS.split()},
        "timing": timing and {"class": timing.timing_class, **_without(timing, *_TIMING_HIDDEN)},
        "windows": [window_record(window) for window in result.windows],
        "longest_window": result.longest_window,
        "triplets": [{**vars(t), "error": t.error and vars(t.error)} for t in result.triplets],
        "motion": result.motion and _without(result.motion, "kinds", "notes"),
        "extract_command": command and shell_line(command),
    }


def window_record(window: WindowStats) -> Record:
    predicted = window.predicted and window.predicted._asdict()
    return {**vars(window), "delta": window.delta and vars(window.delta), "predicted": predicted}


def _without(figures: object, *names: str) -> Record:
    return {name: value for name, value in vars(figures).items() if name not in names}
