"""`hfps-audit score`."""

import os
from functools import partial
from typing import Any

import click

from . import options
from .console import progress_bar, show, tell

_TASK_HELP = "Default: flow for .flo files, interpolate for triplets, else deblur."
_SSIM_HELP = "Default: wang, as in scikit-image. The GoPro tables use matlab."


@options.command(
    "score",
    "pairs outputs/nafnet",
    "GOPRO_Large nafnet restormer --ssim matlab",
    "--blur test/input --sharp test/target outputs",
)
@click.argument("places", nargs=-1, metavar="[DIR] PREDICTIONS...")
@click.option("--blur", metavar="DIR", help="The blurred images, or their folders' name in DIR.")
@click.option("--sharp", metavar="DIR", help="Their labels, likewise.")
@click.option("--split", metavar="NAME", help="Default: test, or every pair where there is none.")
@click.option("--task", type=click.Choice(["deblur", "interpolate", "flow"]), help=_TASK_HELP)
@click.option("--ssim", type=click.Choice(["wang", "matlab"]), default="wang", help=_SSIM_HELP)
@click.option("--align", is_flag=True, help="Align outputs to their labels, as RealBlur does.")
@click.option("--per-pair", metavar="FILE", help="Also write each pair's figures to FILE, as CSV.")
@options.output_format("text", "json", "csv", "markdown", default="text")
@options.threads
def command(places: tuple[str, ...], style: str, **settings: Any) -> int:
    """Score models' outputs against the labels (video extra).

    Give a folder, or a quoted pattern, for each model. A prediction is named after its input: with
    the same name, a prefix or suffix, the sequence in front, or the same numbers.
    """
    from ..evaluate.score import score
    from ..report.scores import notes, render_scores, write_scores

    sides = settings["blur"], settings["sharp"]
    has_dir = not all(sides) or (len(places) > 1 and not any(map(os.path.isdir, sides)))
    with progress_bar("pairs") as progress:
        folder = places[0] if has_dir and places else None
        scores = score(folder, places[has_dir:], progress=progress, **settings)
    show(partial(write_scores, scores=scores) if style == "text" else render_scores(scores, style))
    for note in notes(scores) if style == "csv" else ():
        tell(note)
    return 0
