"""`hfps-audit timestamps`."""

from typing import Any

import click

from . import options


@options.command(
    "timestamps", "clip.mov --output times.csv", "clip.mov --format mkv --output times.txt"
)
@click.argument("clip")
@options.source
@options.output_format("csv", "jsonl", "seconds", "mkv")
@options.rows
def command(clip: str, **settings: Any) -> int:
    """List every frame's time, from the first one shown.

    The format "seconds" is one time a line, and "mkv" is Matroska timestamps v2, with a line for
    every stored frame.
    """
    from ..checks.examine import Examined
    from ..checks.usable import Timestamps, list_timestamps, stored_seconds
    from ..model.errors import SettingError
    from .listing import Listing

    listing = Listing(paths=[clip], decode=False, exclude=[], **settings)
    if len(listing.inputs) > 1:
        raise SettingError(f"{clip} holds {len(listing.inputs):,} clips; name one")

    def tables(examined: Examined) -> list[Any]:
        if listing.style == "mkv":
            return [stored_seconds(examined)]
        table = list_timestamps(examined)
        return [table.seconds if listing.style == "seconds" else table]

    listing.write(Timestamps, tables)
    return listing.exit_code
