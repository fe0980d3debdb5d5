"""The lines of the atom tree."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..model.safe_text import printable

if TYPE_CHECKING:
    from ..inputs.mp4.tree import Node


def atom_lines(node: Node, file_size: int, width: int) -> Iterator[str]:
    atom, digits = node.atom, max(6, len(str(file_size)))
    if node.depth == atom.start == 0:
        yield f"{'offset':>{digits}} {'size':>{digits}}  atom"
    size = atom.end - atom.start if atom.bad_size is None else atom.bad_size
    # The items of a keyed tag list have numbers for types.
    name = (
        printable(atom.kind.decode("latin-1")) if atom.kind[0] else f"#{int.from_bytes(atom.kind)}"
    )
    lead = f"{atom.start:>{digits}} {size:>{digits}}  {'  ' * node.depth}{name}"
    if not node.summary:
        yield lead
        return
    for part in textwrap.wrap(printable(node.summary), max(30, width - len(lead) - 2)):
        yield f"{lead}  {part}"
        lead = " " * len(lead)
