"""`hfps-audit explain`."""

from __future__ import annotations

from typing import Any

import click

from . import options
from .console import EXIT_CODES

_EPILOG = """\b
Examples:
  hfps-audit explain clip.mov
  hfps-audit explain footage/ --report audit.html
"""


@click.command(
    "explain",
    short_help="Show how frames are lost, and which takes lose them.",
    epilog=_EPILOG,
    **options.COMMAND,
)
@options.window
@options.trust
@options.paths
@options.source
@options.output_format("text", "json", default="text")
@options.reports
def command(
    style: str, reports: tuple[str, ...], plots: str | None, jobs: int | None, **settings: Any
) -> int:
    """Show how a clip's held intervals fall, and what the rest of the file says about them.

    Several clips are compared: which device, codec, size, rate or day do the uneven ones share?
    """
    from .publish import audit_and_report, print_run

    run, explained = audit_and_report(settings, reports, plots, jobs, explaining=True)
    print_run(run, style, explained=explained)
    return EXIT_CODES["error"] if run.verdict == "error" else 0
