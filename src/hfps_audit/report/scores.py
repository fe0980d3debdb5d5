"""The tables of `score`."""

import json
from typing import Any

from ..evaluate.aggregate import Bucket
from ..evaluate.score import TASKS, Model, Scores
from ..output import csv_text
from .markdown import markdown_table, plain
from .terminal import Page

_MEASURES = {  # the heading, and the format
    "psnr_db": ("PSNR, dB", ".2f"),
    "ssim": ("SSIM", ".4f"),
    "epe_px": ("EPE, px", ".3f"),
    "f1": ("F1", ".2%"),
}
_LABELS = {"total": "Total", "equal": "Equal to label", "motion_px": "{} px", "sequence": "{}"}
_SSIMS = {
    "wang": "SSIM is Wang's, as in scikit-image. The GoPro tables use --ssim matlab.",
    "matlab": "SSIM is MATLAB's, across the channels, as in the GoPro tables.",
}


def write_scores(page: Page, scores: Scores) -> None:
    for rows in _tables(scores):
        page.table(rows, labelled=1)
        page.line()
    for note in notes(scores):
        page.wrapped(note, "  ", style="dim")


def render_scores(scores: Scores, style: str) -> str:
    if style == "markdown":
        tables = (line for rows in _tables(scores) for line in markdown_table(rows))
        return "\n".join([*tables, *(f"- {plain(note)}" for note in notes(scores)), ""])
    task = TASKS[scores.task]
    if style == "csv":
        baselines = (f"baseline_{name}" for name in task.measures)
        rows = (
            (b.by, b.name, b.pairs, *b.model.values(), *b.baseline.values(), model.name)
            for model in scores.models
            for b in (model.total, *model.buckets)
        )
        return csv_text([("by", "name", "pairs", *task.measures, *baselines, "model"), *rows])
    record = {
        "task": scores.task,
        "split": scores.split,
        "ssim_convention": None if scores.task == "flow" else scores.ssim,
        "align": scores.align,
        **_record(scores.models[0]),
        "baseline": {"name": task.baseline, "pairs": scores.total.pairs, **scores.total.baseline},
        "models": [{"name": m.name, "rule": m.rule, **_record(m)} for m in scores.models],
        "recordings": scores.recordings,
        "differences": [difference._asdict() for difference in scores.differences],
        "notes": scores.notes,
    }
    return json.dumps(record, indent=1) + "\n"


def notes(scores: Scores) -> list[str]:
    where = f"split {scores.split}" if scores.split else "every pair"
    lines = [f"Task {scores.task}, on {where}. The baseline is {TASKS[scores.task].baseline}."]
    if scores.task != "flow":
        lines += [_SSIMS[scores.ssim] + " Images were aligned as in RealBlur." * scores.align]
    if any(bucket.by == "equal" for bucket in scores.buckets):
        lines += ["Pairs whose baseline equals their label are in no other row."]
    if scores.recordings is None:
        lines += ["No recordings are named, so intervals take the pairs as independent."]
    elif scores.recordings:
        paired = f"Intervals are paired, over {scores.recordings:,} recordings."
        lines += [paired if scores.recordings > 1 else "One recording gives no interval."]
    return [*lines, *(f"{m.name} was matched by {m.rule}." for m in scores.models), *scores.notes]


def _record(model: Model) -> dict[str, Any]:
    return {
        "total": {"pairs": model.total.pairs, **model.total.model},
        "buckets": [
            {"by": b.by, "name": b.name, "pairs": b.pairs, **b.model, "baseline": b.baseline}
            for b in model.buckets
        ],
    }


def _tables(scores: Scores) -> list[list[list[str]]]:
    def row(buckets: tuple[Bucket, ...]) -> list[str]:
        first, slash = buckets[0], "/" if buckets[2:] else " / "  # three models fit 80 columns
        cells = (
            slash.join("-" if v is None else format(v, _MEASURES[k][1]) for k, v in values.items())
            for values in (*(bucket.model for bucket in buckets), first.baseline)
        )
        label = _LABELS.get(first.by, first.by.title() + " {}")
        return [label.format(first.name), f"{first.pairs:,}", *cells]

    headings = [_MEASURES[name][0] for name in TASKS[scores.task].measures]
    rows = map(row, zip(*((m.total, *m.buckets) for m in scores.models), strict=True))
    tables = [
        [[" / ".join(headings), "Pairs", *(m.name for m in scores.models), "Baseline"], *rows]
    ]
    gaps: dict[str, list[str]] = {"Difference, 95% interval": headings}
    for gap in scores.differences:
        form = _MEASURES[gap.measure][1]
        margin = f" ± {gap.interval[1] - gap.mean:{form}}" if gap.interval else ""
        cells = gaps.setdefault(f"{gap.model} - {gap.other}", [])
        cells.append(f"{gap.mean:+z{form}}{margin}")
    return tables + [[[label, *cells] for label, cells in gaps.items()]] * bool(scores.differences)
