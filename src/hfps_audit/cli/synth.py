"""`hfps-audit synth`."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import click

from . import options
from .console import EXIT_CODES, tell

_EPILOG = """\b
Examples:
  hfps-audit synth footage/ --out pairs --window 7 --split test=0.2
  hfps-audit synth footage/ --out pairs --window 1,5,13,29,61,125,249
  hfps-audit synth footage/ --out pairs --target-blur 30 --flow
"""


def _shares(_: click.Context, __: click.Parameter, lists: tuple[str, ...]) -> dict[str, float]:
    items = (item.partition("=") for items in lists for item in items.split(","))
    try:
        return {name.strip(): float(share) for name, _, share in items}
    except ValueError:
        raise click.BadParameter("expected NAME=SHARE, such as test=0.2") from None


@click.command("synth", epilog=_EPILOG, **options.COMMAND)
@click.option("--out", required=True, metavar="DIR", help="A new folder, or one to resume.")
@options.window
@click.option(
    "--target-blur",
    type=float,
    metavar="PIXELS",
    help="Choose N for each clip from its optical flow.",
)
@options.selection
@click.option(
    "--gamma", type=float, metavar="G", help="Average in linear light (2.2); 1 is plain averaging."
)
@click.option("--flow", is_flag=True, help="Also save left-to-right flow, a pseudo-label.")
@click.option(
    "--split",
    metavar="NAME=SHARE",
    multiple=True,
    callback=_shares,
    help="Set whole clips aside. Repeatable.",
)
@click.option("--seed", type=int, default=0, metavar="N", help="The seed of --split (0).")
@options.trust
@options.paths
@options.source
def command(
    out: str,
    target_blur: float | None,
    step: int | None,
    start: int | None,
    max_delta: float | None,
    gamma: float | None,
    flow: bool,
    split: dict[str, float],
    seed: int,
    **settings: Any,
) -> int:
    """Make blurred images with their sharp left, middle and right frames, from usable windows."""
    from ..dataset.plan import Recipe
    from ..dataset.synth import build_dataset
    from ..output import ClosedPipeError, write_output
    from ..report.phrases import NO_CLIPS, figure, problem_text
    from ..report.terminal import Page
    from .console import progress_bar
    from .job import prepare
    from .listing import make_selection

    recipe = Recipe(make_selection(step, start, max_delta), target_blur, gamma, flow, split, seed)
    if target_blur and not settings["window"]:
        settings["window"] = []  # the flag wins over a window in the config file
    job = prepare(outputs=[], **settings)
    if not job.inputs:
        tell(NO_CLIPS)
        return EXIT_CODES["error"]
    with progress_bar("pairs") as progress:
        dataset = build_dataset(job.inputs, out, job.policy, recipe, progress)

    for result in dataset.left_out:
        tell(f"left out {result.path}: {problem_text(result.problems[-1])}")
    for warning in dataset.warnings:
        tell(f"caution, {warning}")
    page = Page()
    rows = [
        [str(s.size), f"{s.pairs:,}", figure(s.blur_psnr_db, 2), figure(s.blend_psnr_db, 2)]
        for s in dataset.sizes
    ]
    page.table([["Window", "Pairs", "Blur PSNR, dB", "Left+right PSNR, dB"], *rows])
    with suppress(ClosedPipeError):
        write_output(None, page.render())
    return max((EXIT_CODES[result.verdict] for result in dataset.left_out), default=0)
