"""`hfps-audit triplets`."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from . import options

_EPILOG = "Example: hfps-audit triplets footage/ --stride 8 --output triplets.csv"


@click.command("triplets", epilog=_EPILOG, **options.COMMAND)
@options.stride
@options.value("--step", "S", click.IntRange(1), "Start one every S frames (1).", default=1)
@options.trust
@options.paths
@options.source
@options.output_format("csv", "jsonl")
@options.rows
def command(
    step: int, style: str | None, output: str | None, index_base: int, **settings: Any
) -> int:
    """List interpolation triplets with their true t, from 0 to 1."""
    from ..checks.examine import Examined
    from ..checks.usable import Triplets, select_triplets
    from ..model.errors import SettingError
    from ..model.results import TripletStats
    from ..report.clip_text import write_triplets
    from ..report.terminal import Page
    from ..timing.spread import Tally
    from .job import prepare
    from .listing import write_listing

    job = prepare(outputs=[output], **settings)
    errors = {stride: Tally() for stride in job.policy.stride}
    if not errors:
        raise SettingError("a stride is needed: add --stride K")

    def tables(examined: Examined) -> Iterator[Triplets]:
        for stride, tally in errors.items():
            table = select_triplets(examined, stride, step)
            tally.add(table.t_true - 0.5)
            yield table

    exit_code, is_whole = write_listing(job, Triplets, tables, style, output, index_base)
    if is_whole:
        page = Page(sys.stderr)
        write_triplets(page, tuple(TripletStats(k, t.count, t.spread()) for k, t in errors.items()))
        sys.stderr.buffer.write(page.render())
    return exit_code
