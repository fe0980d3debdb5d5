"""Lays out styled lines for a terminal or a pipe. No text is ever read as markup."""

from __future__ import annotations

import io
import re
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import TextIO

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from ..model.safe_text import printable, shell_word

Piece = str | tuple[str, str]  # text, or text and a rich style

STYLES = {"pass": "green", "unverified": "yellow", "fail": "red", "error": "magenta", "note": "dim"}
_MARKS = {"pass": "✓", "unverified": "?", "fail": "✗", "error": "✗", "note": "·"}
_BLOCKS = "▁▂▃▄▅▆▇█"
_ASCII = str.maketrans(
    dict(zip(_BLOCKS, "_.:-=+*#", strict=True))
    | {"✓": "+", "✗": "x", "·": "-", "×": "x", "–": "-", "δ": "d", "Δ": "D", "±": "+-", "■": "#"}
)
_UNIT_SPACE = re.compile(r"(?<=\d) (?=(s|ms|px|fps)\b)")
_WIDEST = 100


class Page:
    """Collects lines, to be rendered in one piece."""

    def __init__(self, stream: TextIO | None = None) -> None:
        """Fitted to `stream`, standard output by default, which is not written to."""
        stream = stream or sys.stdout
        self.console = Console(file=io.StringIO(), force_terminal=stream.isatty() or None)
        self._encoding = stream.encoding
        self.ascii_only = not self._encoding.lower().startswith("utf")
        self.width = max(40, min(self.console.width, _WIDEST))
        self._segments: list[Segment] = []

    def line(self, *pieces: Piece) -> None:
        for piece in pieces:
            text, style = (piece, None) if isinstance(piece, str) else piece
            self._segments.append(Segment(self._fit(text), Style.parse(style) if style else None))
        self._segments.append(Segment("\n"))

    def wrapped(self, text: str, *lead: Piece, style: str = "") -> None:
        """`lead`, then `text`, folded to the width and indented under its own start."""
        indent = sum(len(self._fit(p if isinstance(p, str) else p[0])) for p in lead)
        text, room = self._fit(text), max(20, self.width - indent)
        parts = [text]
        if len(text) > room:
            glued = _UNIT_SPACE.sub("\0", text)  # `_fit` has left no zero in the text
            folded = textwrap.wrap(glued, room, break_long_words=False, break_on_hyphens=False)
            parts = [part.replace("\0", " ") for part in folded]
        for part in parts:
            self.line(*lead, (part, style))
            lead = (" " * indent,)

    def check(self, severity: str, name: str, text: str) -> None:
        self.wrapped(text, "  ", (_MARKS[severity], STYLES[severity]), f" {name:<8} ")

    def detail(self, text: str, style: str = "") -> None:
        """A further line under a check."""
        self.wrapped(text, " " * 13, style=style)

    def command(self, *words: str) -> None:
        """Ready to paste: continued with backslashes on a terminal, and one line in a pipe."""
        lines = ["   "]
        for word in (shell_word(word, self.ascii_only) for word in words):
            is_full = len(lines[-1]) + len(word) + 3 > self.width and lines[-1].strip()
            if is_full and self.console.is_terminal:
                lines[-1:] = [f"{lines[-1]} \\", "     "]
            lines[-1] += f" {word}"
        for line in lines:
            self.line((line, "cyan"))

    def table(self, rows: Sequence[Sequence[str]], labelled: bool = False) -> None:
        """A header row and figures, right-aligned except for a first column of labels."""
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        gap = "   " if sum(widths) + 3 * len(widths) <= self.width else "  "
        for number, row in enumerate(rows):
            cells = [cell.rjust(width) for cell, width in zip(row, widths, strict=True)]
            if labelled:
                cells[0] = row[0].ljust(widths[0])
            self.line("  ", (gap.join(cells).rstrip(), "" if number else "bold"))

    def render(self) -> bytes:
        with self.console.capture() as capture:
            self.console.print(Segments(self._segments), crop=False, end="")
        self._segments = []
        return capture.get().encode(self._encoding, "backslashreplace")

    def _fit(self, text: str) -> str:
        text = printable(text)
        return text.translate(_ASCII) if self.ascii_only else text


def sparkline(shares: Iterable[float], top: float = 1.0) -> str:
    """Only zero gets the lowest block, so that a single event shows."""
    return "".join(_BLOCKS[min(7, -int(-7 * share // top))] for share in shares)
