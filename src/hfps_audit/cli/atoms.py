"""`hfps-audit atoms`."""

import sys
from collections.abc import Iterator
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
    from ..inputs.mp4.tree import list_atoms
    from ..inputs.storage import display_name, open_reader
    from ..model.errors import ClipError
    from ..output import ClosedPipeError, open_output
    from ..report.atom_text import atom_lines
    from ..report.terminal import columns

    width, damage = columns(sys.stdout), None

    def lines() -> Iterator[str]:
        nonlocal damage
        with open_reader(clip) as reader:
            for node in list_atoms(reader):
                yield from atom_lines(node, reader.size, width)
                damage = damage or (node.summary if node.is_damage else None)

    try:
        with suppress(ClosedPipeError), open_output(None) as file:
            for line in lines():
                file.write(f"{line}\n".encode(sys.stdout.encoding, "backslashreplace"))
    except ClipError as error:
        damage = str(error)
    if damage:
        tell(f"{display_name(clip)}: {damage}")
    return EXIT_CODES["error"] if damage else 0
