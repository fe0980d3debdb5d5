"""`hfps-audit windows`."""

from collections.abc import Iterator
from typing import Any

import click

from . import options
from .console import tell


@options.command(
    "windows",
    "footage/ --window 7 --output windows.csv",
    "clip.mov --window 7 --step 8 --start 13 --all",
    "clip.mov --window 7 --runs",
)
@options.window
@options.selection
@click.option("--all", "every", is_flag=True, help="Include unusable windows, with usable false.")
@click.option("--runs", is_flag=True, help="List the maximal clean frame ranges instead.")
@options.listing
def command(step: int | None, max_delta: float | None, every: bool, runs: bool, **rest: Any) -> int:
    """List the averaging windows that are safe to use.

    By default they are disjoint, packed from the start of each clip.
    """
    from ..checks.examine import Examined
    from ..checks.usable import Runs, Selection, Windows, select_runs, select_windows
    from ..model.errors import SettingError
    from ..model.policy import require_odd_windows
    from ..model.wording import counted, percent
    from .listing import Listing

    if runs and (step is not None or every):
        raise SettingError("--runs does not go with --step or --all")
    start, base = rest.pop("start"), rest["index_base"]
    if start is not None and start < base:
        raise SettingError(f"--start {start} is before the first frame, which is {base}")
    selection = Selection(step, (start or base) - base, every, max_delta)
    listing = Listing(**rest)
    if (sizes := listing.policy.window) or not runs:
        require_odd_windows(listing.policy)
    totals = {size: [0, 0] for size in sizes or (3,)}  # rows, and the frames that they cover
    frames = clips = uneven_clips = 0

    def tables(examined: Examined) -> Iterator[Runs | Windows]:
        nonlocal frames, clips, uneven_clips
        frames, clips = frames + examined.clip.frames, clips + 1
        uneven_clips += examined.spacing.timing_class != "uniform"
        for size, total in totals.items():
            table = (select_runs if runs else select_windows)(examined, size, selection)
            total[:] = (a + b for a, b in zip(total, table.coverage(), strict=True))
            yield table

    if listing.write(Runs if runs else Windows, tables) and clips:
        for size, (rows, covered) in totals.items():
            what = counted(rows, "clean run" if runs else "usable window")
            share = f"{percent(covered / frames)} of {frames:,} frames"
            tell(f"N={size}: {what} from {counted(clips, 'clip')}, covering {share}")
        if uneven_clips:
            tell("Windows kept from a held clip are not a random sample of it.")
    return listing.exit_code
