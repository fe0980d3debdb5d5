"""The tables of `score`."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from ..evaluate.score import TASKS, Bucket, Scores
from .markdown import markdown_table

if TYPE_CHECKING:
    from .terminal import Page

_MEASURES = {  # the heading, and the format
    "psnr_db": ("PSNR, dB", ".2f"),
    "ssim": ("SSIM", ".4f"),
    "epe_px": ("EPE, px", ".3f"),
    "f1": ("F1", ".2%"),
}
_LABELS = {"total": "Total", "window": "Window {}", "stride": "Stride {}", "motion_px": "{} px"}


def write_scores(page: Page, scores: Scores) -> None:
    page.table(_rows(scores), labelled=True)
    page.line()
    page.wrapped(_caption(scores), "  ", style="dim")


def render_scores(scores: Scores, style: str) -> str:
    if style == "markdown":
        return "\n".join([*markdown_table(_rows(scores)), _caption(scores), ""])
    if style == "csv":
        names = [*scores.total.model, *(f"baseline_{name}" for name in scores.total.baseline)]
        lines = [["by", "name", "pairs", *names]] + [
            [
                b.by,
                b.name,
                str(b.pairs),
                *(f"{v:.6f}" for v in (*b.model.values(), *b.baseline.values())),
            ]
            for b in (scores.total, *scores.buckets)
        ]
        return "".join(",".join(cells) + "\n" for cells in lines)
    total = scores.total
    record = {
        "task": scores.task,
        "split": scores.split,
        "total": {"pairs": total.pairs, **total.model},
        "baseline": {"name": TASKS[scores.task][1], "pairs": total.pairs, **total.baseline},
        "buckets": [
            {"by": b.by, "name": b.name, "pairs": b.pairs, **b.model, "baseline": b.baseline}
            for b in scores.buckets
        ],
    }
    return json.dumps(record, indent=1) + "\n"


def _rows(scores: Scores) -> list[list[str]]:
    def cells(bucket: Bucket) -> list[str]:
        figures = (
            format(values[name], _MEASURES[name][1])
            for name in bucket.model
            for values in (bucket.model, bucket.baseline)
        )
        return [_LABELS[bucket.by].format(bucket.name), f"{bucket.pairs:,}", *figures]

    headings = (text for name in scores.total.model for text in (_MEASURES[name][0], "Baseline"))
    return [["", "Pairs", *headings], *map(cells, (scores.total, *scores.buckets))]


def _caption(scores: Scores) -> str:
    where = f"split {scores.split}" if scores.split else "every pair"
    return f"Task {scores.task}, on {where}. The baseline is {TASKS[scores.task][1]}."
