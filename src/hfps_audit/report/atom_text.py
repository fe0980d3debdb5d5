"""The lines of the atom tree."""

import textwrap
from collections.abc import Iterator

from ..inputs.mp4.tree import list_atoms
from ..inputs.storage import open_reader
from ..model.errors import MalformedError
from ..model.safe_text import printable


def atom_lines(clip: str, width: int) -> Iterator[str]:
    """All that can be read, and only then an error if some atom was damaged."""
    damage = None
    with open_reader(clip) as reader:
        digits = max(6, len(str(reader.size)))
        for node in list_atoms(reader):
            atom, damage = node.atom, damage or (node.summary if node.is_damage else None)
            if node.depth == atom.start == 0:
                yield f"{'offset':>{digits}} {'size':>{digits}}  atom"
            size = atom.end - atom.start if atom.bad_size is None else atom.bad_size
            # The items of a keyed tag list have numbers for types.
            name = atom.kind.decode("latin-1") if atom.kind[0] else f"#{int.from_bytes(atom.kind)}"
            lead = f"{atom.start:>{digits}} {size:>{digits}}  {'  ' * node.depth}{printable(name)}"
            parts = textwrap.wrap(printable(node.summary), max(30, width - len(lead) - 2))
            for part in parts or [""]:
                yield f"{lead}  {part}" if part else lead
                lead = " " * len(lead)
    if damage:
        raise MalformedError(damage)
