"""`hfps-audit synth`."""

from __future__ import annotations

import re
from typing import Any

import click

from . import options
from .console import EXIT_CODES, progress_bar, show, tell

_EPILOG = """\b
Examples:
  hfps-audit synth footage/ --out pairs --window 7 --split test=0.2
  hfps-audit synth footage/ --out pairs --target-blur 30 --continuous
  hfps-audit synth footage/ --out triplets --stride 8 --split 'test=day3/*'
"""


def _splits(
    _: click.Context, __: click.Parameter, lists: tuple[str, ...]
) -> dict[str, float | str]:
    splits: dict[str, float | str] = {}
    for item in (item for items in lists for item in re.split(r",(?=[^,]*=)", items)):
        name, _equals, way = (part.strip() for part in item.partition("="))
        if not way or name in splits:
            raise click.BadParameter(
                "expected each NAME once, as in test=0.2 or 'test=a.mov,day3/*'"
            )
        splits[name] = float(way) if re.fullmatch(r"-?(\d*\.\d+|[01]\.?)", way) else way
    return splits


@click.command(
    "synth",
    short_help="Make blurred and sharp pairs, or triplets (video extra).",
    epilog=_EPILOG,
    **options.COMMAND,
)
@click.option("--out", required=True, metavar="DIR", help="A new folder, or one to resume.")
@options.window
@click.option(
    "--target-blur",
    type=float,
    metavar="PIXELS",
    help="Choose N for each clip from its optical flow.",
)
@options.stride
@click.option(
    "--continuous",
    is_flag=True,
    help="Fill the time between frames from optical flow: no ghosts, and holds cost nothing.",
)
@options.selection
@click.option(
    "--gamma", type=float, metavar="G", help="Average in linear light (2.2); 1 is plain averaging."
)
@click.option("--flow", is_flag=True, help="Also save left-to-right flow, a pseudo-label.")
@click.option(
    "--split",
    metavar="NAME=SHARE|GLOB",
    multiple=True,
    callback=_splits,
    help="Set whole recordings aside. Repeatable.",
)
@click.option("--seed", type=int, default=0, metavar="N", help="The seed of --split (0).")
@click.option(
    "--prune", is_flag=True, help="Set aside the pairs of clips that this run does not use."
)
@options.threads
@options.trust
@options.paths
@options.source
def command(
    out: str,
    target_blur: float | None,
    continuous: bool,
    step: int | None,
    start: int | None,
    max_delta: float | None,
    gamma: float | None,
    flow: bool,
    split: dict[str, float | str],
    seed: int,
    prune: bool,
    jobs: int | None,
    **settings: Any,
) -> int:
    """Make blurred and sharp pairs, or interpolation triplets (video extra)."""
    from dataclasses import replace

    from ..dataset.build.recipe import Recipe
    from ..dataset.build.synth import build_dataset
    from ..dataset.build.tasks import Running
    from ..report.dataset_text import write_summary
    from ..report.phrases import NO_CLIPS, problem_text
    from .job import prepare
    from .listing import make_selection

    job = prepare(outputs=[], **settings)
    # A config file may hold sizes of both kinds for the audit. A flag wins, and then the window.
    policy, is_given = job.policy, bool(target_blur or settings["window"] or settings["stride"])
    window = policy.window if settings["window"] or not is_given else ()
    stride = policy.stride if settings["stride"] or not (is_given or window) else ()
    policy, selection = (
        replace(policy, window=window, stride=stride),
        make_selection(step, start, max_delta),
    )
    recipe = Recipe(policy, selection, target_blur, continuous, gamma, flow, split, seed)
    if not job.inputs:
        tell(NO_CLIPS)
        return EXIT_CODES["error"]
    with progress_bar("frames") as progress:
        running = Running(jobs, None, prune, progress, may_start_processes=True)
        summary = build_dataset(job.inputs, settings["paths"], out, recipe, running)

    for result in summary.left_out:
        tell(f"left out {result.path}: {problem_text(result.problems[-1])}")
    for warning in summary.warnings:
        tell(f"caution, {warning}")
    if summary.pairs:
        show(lambda page: write_summary(page, summary, bool(stride)))
    else:
        tell("hfps-audit synth: no pair was made, for the reasons above")
    return max([int(not summary.pairs), *(EXIT_CODES[r.verdict] for r in summary.left_out)])
