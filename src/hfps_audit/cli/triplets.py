"""`hfps-audit triplets`."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from . import options


@options.command("triplets", "footage/ --stride 8 --output triplets.csv")
@options.stride
@options.value("--step", "S", click.IntRange(1), "Start one every S frames (1).", default=1)
@options.listing
def command(step: int, **settings: Any) -> int:
    """List interpolation triplets with their true t, from 0 to 1."""
    from ..checks.examine import Examined
    from ..checks.usable import Triplets, select_triplets
    from ..model.errors import SettingError
    from ..model.results import TripletStats
    from ..report.terminal import Page
    from ..report.text import write_triplets
    from ..timing.spread import Tally
    from .listing import Listing

    listing = Listing(**settings)
    errors = {stride: Tally() for stride in listing.policy.stride}
    if not errors:
        raise SettingError("a stride is needed: add --stride K")

    def tables(examined: Examined) -> Iterator[Triplets]:
        for stride, tally in errors.items():
            table = select_triplets(examined, stride, step)
            tally.add(table.t_true - 0.5)
            yield table

    if listing.write(Triplets, tables):
        page = Page(sys.stderr)
        write_triplets(page, tuple(TripletStats(k, t.count, t.spread()) for k, t in errors.items()))
        sys.stderr.buffer.write(page.render())
    return listing.exit_code
