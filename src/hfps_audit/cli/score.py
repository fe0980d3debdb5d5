"""`hfps-audit score`."""

from __future__ import annotations

import click

from . import options
from .console import progress_bar, show

_EPILOG = """\b
Examples:
  hfps-audit score pairs outputs/nafnet
  hfps-audit score pairs outputs/rife --task interpolate --format markdown
"""


@click.command("score", epilog=_EPILOG, **options.COMMAND)
@click.argument("folder", metavar="DIR")
@click.argument("predictions")
@click.option("--split", metavar="NAME", help="Default: test, or every pair where there is none.")
@click.option(
    "--task",
    type=click.Choice(["deblur", "interpolate", "flow"]),
    help="Default: flow for .flo files, interpolate for triplets, else deblur.",
)
@options.output_format("text", "json", "csv", "markdown", default="text")
@options.threads
def command(
    folder: str, predictions: str, split: str | None, task: str | None, style: str, jobs: int | None
) -> int:
    """Score a model's outputs beside the baselines (video extra).

    Each prediction has the file name of its pair's blur image, or of sharp where there is no blur.
    """
    from ..evaluate.score import score
    from ..report.scores import render_scores, write_scores

    with progress_bar("pairs") as progress:
        scores = score(folder, predictions, split=split, task=task, jobs=jobs, progress=progress)
    show(
        (lambda page: write_scores(page, scores))
        if style == "text"
        else render_scores(scores, style)
    )
    return 0
