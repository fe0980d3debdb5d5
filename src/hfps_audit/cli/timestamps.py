"""`hfps-audit timestamps`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

from . import options

_EPILOG = """\b
Examples:
  hfps-audit timestamps clip.mov --output times.csv
  hfps-audit timestamps clip.mov --format mkv --output times.txt
"""


@click.command(
    "timestamps", short_help="List every frame's time.", epilog=_EPILOG, **options.COMMAND
)
@click.argument("clip")
@options.source
@options.output_format("csv", "jsonl", "seconds", "mkv")
@options.rows
def command(
    clip: str, style: str | None, output: str | None, index_base: int, **settings: Any
) -> int:
    """List the time of every frame, counted from the first one shown.

    The format "seconds" is one time a line, and "mkv" is Matroska timestamps v2, with a line for
    every stored frame.
    """
    from ..checks.usable import Timestamps, list_timestamps, stored_seconds
    from ..model.errors import SettingError
    from ..report.rows import csv_header, render_rows, render_times
    from .job import prepare
    from .listing import UsableClips, row_style, write_rows

    job = prepare([clip], [output], decode=False, exclude=[], **settings)
    if len(job.inputs) > 1:
        raise SettingError(f"{clip} holds {len(job.inputs):,} clips; name one")
    style, supply = row_style(style, output), UsableClips(job, needs_trust=False)

    def chunks() -> Iterator[str]:
        for examined in supply:
            if style == "mkv":
                yield from render_times(stored_seconds(examined), style)
            elif style == "seconds":
                yield from render_times(list_timestamps(examined).seconds, style)
            else:
                yield from render_rows(list_timestamps(examined), None, style, index_base)

    header = csv_header(Timestamps, with_path=False) if style == "csv" else ""
    write_rows(output, header, chunks(), supply)
    return supply.exit_code
