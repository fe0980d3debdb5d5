"""`hfps-audit explain`."""

from typing import Any

from . import options
from .console import EXIT_CODES


@options.command("explain", "clip.mov", "footage/ --report audit.html")
@options.window
@options.clips
@options.output_format("text", "json", default="text")
@options.reports
def command(**settings: Any) -> int:
    """Show how frames are lost, and which takes lose them.

    Several clips are compared: which device, codec, size, rate or day do the uneven ones share?
    """
    from .publish import audit_and_report

    run = audit_and_report(explaining=True, **settings)
    return EXIT_CODES["error"] if run.verdict == "error" else 0
