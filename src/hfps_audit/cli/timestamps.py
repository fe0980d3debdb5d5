"""`hfps-audit timestamps`."""

from typing import Any

import click

from . import options

_EPILOG = """\b
Examples:
  hfps-audit timestamps clip.mov --output times.csv
  hfps-audit timestamps clip.mov --format mkv --output times.txt
"""


@click.command("timestamps", epilog=_EPILOG, **options.COMMAND)
@click.argument("clip")
@options.source
@options.output_format("csv", "jsonl", "seconds", "mkv")
@options.rows
def command(
    clip: str, style: str | None, output: str | None, index_base: int, **settings: Any
) -> int:
    """List every frame's time, from the first one shown.

    The format "seconds" is one time a line, and "mkv" is Matroska timestamps v2, with a line for
    every stored frame.
    """
    from ..checks.examine import Examined
    from ..checks.usable import Timestamps, list_timestamps, stored_seconds
    from ..model.errors import SettingError
    from .job import prepare
    from .listing import write_listing

    job = prepare([clip], [output], decode=False, exclude=[], **settings)
    if len(job.inputs) > 1:
        raise SettingError(f"{clip} holds {len(job.inputs):,} clips; name one")

    def tables(examined: Examined) -> list[Any]:
        if style == "mkv":
            return [stored_seconds(examined)]
        table = list_timestamps(examined)
        return [table.seconds if style == "seconds" else table]

    return write_listing(job, Timestamps, tables, style, output, index_base)[0]
