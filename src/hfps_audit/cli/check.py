"""`hfps-audit PATH...`, the audit."""

from typing import Any

import click

from .. import __version__
from . import options
from .console import EXIT_CODES

_SUMMARY = "Audit files, folders or URLs (the default)."
_EPILOG = """\b
Exit codes:
  0  all clips pass
  1  at least one fails or is unverified
  2  a mistake in the options or settings
  3  at least one is unreadable, or there are none
"""


@click.command("check", short_help=_SUMMARY, epilog=_EPILOG, **options.COMMAND)
@options.window
@options.stride
@options.value("--blur-px", "L", float, "Give offsets in pixels for this blur length.")
@options.value("--min-usable", "SHARE", float, "Pass if this share (0 to 1) of windows is usable.")
@click.option("--frames-dir", metavar="DIR", help="Fail unless DIR holds one image for each frame.")
@options.clips
@options.output_format("text", "json", "csv", "github", default="text")
@options.reports
@click.option("--quiet", "-q", is_flag=True, help="Print only the clips that do not pass.")
@click.version_option(__version__, message="hfps-audit %(version)s")
def command(**settings: Any) -> int:
    """Check that the frames of high-speed clips are evenly spaced, without decoding them.

    \b
      hfps-audit clip.mov --window 7                one clip or times file
      hfps-audit footage/ --window 7                a folder, before synthesis
      hfps-audit . --window 7 --report audit.xml    a CI gate
    """
    from .publish import audit_and_report

    return EXIT_CODES[audit_and_report(**settings).verdict]
