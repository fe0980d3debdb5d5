"""`hfps-audit synth`."""

import re
from typing import Any

import click

from . import options
from .console import EXIT_CODES, progress_bar, show, tell

_EPILOG = """\b
Examples:
  hfps-audit synth footage/ --out pairs --window 7 --pairs 3000 --split test=0.2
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
    help="Choose N for each pair, from the motion there.",
)
@options.stride
@click.option("--pairs", type=int, metavar="N", help="Take about N in all, and decode only those.")
@click.option("--dry-run", is_flag=True, help="Say the pairs, gigabytes and time; write nothing.")
@click.option("--min-motion", type=float, metavar="PX", help="Leave out pairs that move less (1).")
@click.option("--reject", metavar="FILE", help="Leave out the pairs that FILE names, from now on.")
@click.option("--scale", type=float, metavar="S", help="Shrink in linear light, as by 0.5.")
@click.option("--images", metavar="blur,sharp", help="Write no left and right frames.")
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
@click.option(
    "--seed", type=int, default=0, metavar="N", help="The seed of --split and --pairs (0)."
)
@click.option(
    "--prune", is_flag=True, help="Set aside the pairs of clips that this run does not use."
)
@options.threads
@options.trust
@options.paths
@options.source
def command(out: str, jobs: int | None, **settings: Any) -> int:
    """Make blurred and sharp pairs, or interpolation triplets (video extra)."""
    from dataclasses import replace

    from ..dataset.synth import split_settings

    own, settings = split_settings(settings)

    from ..dataset.build.builder import build_dataset
    from ..dataset.build.cost import Cost
    from ..dataset.build.recipe import Recipe
    from ..dataset.build.tasks import Workers
    from ..inputs.config import read_file_list
    from ..report.dataset_text import cost_line, write_summary
    from ..report.phrases import NO_CLIPS, problem_text
    from .job import prepare

    listed = settings.pop("files_from")
    named = [*settings.pop("paths"), *(read_file_list(listed) if listed else ())]
    job = prepare(paths=named, outputs=[], **settings)
    # A config file may hold sizes of both kinds for the audit. A flag wins, and then the window.
    is_given = bool("target_blur" in own or settings["window"] or settings["stride"])
    window = job.policy.window if settings["window"] or not is_given else ()
    stride = job.policy.stride if settings["stride"] or not (is_given or window) else ()
    recipe = Recipe(replace(job.policy, window=window, stride=stride), **own)
    if not job.inputs:
        tell(NO_CLIPS)
        return EXIT_CODES["error"]

    def announce(cost: Cost) -> None:
        show(cost_line(cost, bool(stride)))

    workers = Workers(jobs, may_be_processes=True, progress=progress_bar("windows"))
    summary = build_dataset(job.inputs, named, out, recipe, workers, announce)
    for result in summary.left_out:
        tell(f"left out {result.path}: {problem_text(result.problems[-1])}")
    for warning in summary.warnings:
        tell(f"caution, {warning}")
    is_empty = not (summary.cost if recipe.dry_run else summary.pairs)
    if is_empty:
        tell("hfps-audit synth: no pair was made, for the reasons above")
    elif not recipe.dry_run:
        show(lambda page: write_summary(page, summary, bool(stride)))
    return max([int(is_empty), *(EXIT_CODES[r.verdict] for r in summary.left_out)])
