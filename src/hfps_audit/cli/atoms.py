"""`hfps-audit atoms`."""

import sys
from contextlib import suppress

import click

from . import options
from .console import EXIT_CODES, tell


@options.command("atoms", "clip.mov")
@click.argument("clip")
@options.timeout
def command(clip: str) -> int:
    """Print the atom tree, with offsets and sizes in bytes.

    A damaged file is shown as far as it can be read, and exits with 3.
    """
    from ..inputs.storage import display_name
    from ..model.errors import ClipError
    from ..output import ClosedPipeError, open_output
    from ..report.atom_text import atom_lines
    from ..report.terminal import columns

    try:
        with suppress(ClosedPipeError), open_output(None) as file:
            for line in atom_lines(clip, columns(sys.stdout)):
                file.write(f"{line}\n".encode(sys.stdout.encoding, "backslashreplace"))
    except ClipError as error:
        tell(f"{display_name(clip)}: {error}")
        return EXIT_CODES["error"]
    return 0
