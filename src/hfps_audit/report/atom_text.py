"""The lines of the atom tree."""

import textwrap
from collections.abc import Iterator

from ..inputs.mp4.tree import Node
from ..model.safe_text import printable


def atom_lines(node: Node, file_size: int, width: int) -> Iterator[str]:
    atom, digits = node.atom, max(6, len(str(file_size)))
    if node.depth == atom.start == 0:
        yield f"{'offset':>{digits}} {'size':>{digits}}  atom"
    size = atom.end - atom.start if atom.bad_size is None else atom.bad_size
    is_item = not atom.kind[0]  # those of a keyed tag list have numbers for types
    name = f"#{int.from_bytes(atom.kind)}" if is_item else printable(atom.kind.decode("latin-1"))
    lead = f"{atom.start:>{digits}} {size:>{digits}}  {'  ' * node.depth}{name}"
    parts = textwrap.wrap(printable(node.summary), max(30, width - len(lead) - 2))
    for part in parts or [""]:
        yield f"{lead}  {part}" if part else lead
        lead = " " * len(lead)
