"""Lays out styled lines for a terminal or a pipe. No text is ever read as markup."""

import os
import re
import sys
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TextIO

from ..model.safe_text import printable, shell_word

Piece = str | tuple[str, str]  # text, or text and a style such as "bold red"

STYLES = {"pass": "green", "unverified": "yellow", "fail": "red", "error": "magenta", "note": "dim"}
# Importing rich for these alone would add a fifth to the time of an audit.
_COLOURS = {"red": "31", "green": "32", "yellow": "33", "magenta": "35", "cyan": "36"}
_WEIGHTS = {"bold": "1", "dim": "2"}
_SYMBOLS = {"pass": "✓", "unverified": "?", "fail": "✗", "error": "✗", "note": "·"}
_BLOCKS = "▁▂▃▄▅▆▇█"
_ASCII = str.maketrans(
    dict(zip(_BLOCKS, "_.:-=+*#", strict=True))
    | {"✓": "+", "✗": "x", "·": "-", "×": "x", "–": "-", "δ": "d", "Δ": "D", "±": "+-", "■": "#"}
)
_UNIT_SPACE = re.compile(r"(?<=\d) (?=(s|ms|px|fps)\b)| (?==)|(?<==) ")
_WIDEST = 100


class Page:
    """Collects lines, to be rendered in one piece."""

    def __init__(self, stream: TextIO | None = None) -> None:
        """Fitted to `stream`, standard output by default, which is not written to."""
        stream = stream or sys.stdout
        self.is_terminal = stream.isatty()
        self._encoding = stream.encoding
        self.ascii_only = not self._encoding.lower().startswith("utf")
        self.columns = columns(stream)
        self.width = max(40, min(self.columns, _WIDEST))
        is_styled = self.is_terminal and os.environ.get("TERM") != "dumb"
        codes = _WEIGHTS if os.environ.get("NO_COLOR") else _WEIGHTS | _COLOURS
        self._codes = codes if is_styled or os.environ.get("FORCE_COLOR") else {}
        self._parts: list[str] = []

    def line(self, *pieces: Piece) -> None:
        for piece in pieces:
            text, style = (piece, "") if isinstance(piece, str) else piece
            code = ";".join(filter(None, map(self._codes.get, style.split())))
            self._parts.append(f"\x1b[{code}m{self._fit(text)}\x1b[0m" if code else self._fit(text))
        self._parts.append("\n")

    def wrapped(self, text: str, *lead: Piece, style: str = "") -> None:
        """`lead`, then `text`, folded to the width and indented under its own start."""
        indent = sum(len(self._fit(p if isinstance(p, str) else p[0])) for p in lead)
        for part in fold(self._fit(text), self.width - indent):
            self.line(*lead, (part, style))
            lead = (" " * indent,)

    def check(self, severity: str, name: str, *texts: str) -> None:
        for text in texts[:1]:
            self.wrapped(text, "  ", (_SYMBOLS[severity], STYLES[severity]), f" {name:<8} ")
        for text in texts[1:]:
            self.detail(text)

    def detail(self, text: str) -> None:
        """A further line under a check."""
        self.wrapped(text, " " * 13)

    def command(self, *words: str) -> None:
        """Ready to paste: continued with backslashes on a terminal, and one line in a pipe."""
        lines = ["   "]
        for word in (shell_word(word, self.ascii_only) for word in words):
            is_full = len(lines[-1]) + len(word) + 3 > self.width and lines[-1].strip()
            if is_full and self.is_terminal:
                lines[-1:] = [f"{lines[-1]} \\", "     "]
            lines[-1] += f" {word}"
        for line in lines:
            self.line((line, "cyan"))

    def table(self, rows: Sequence[Sequence[str]], labelled: int = 0) -> None:
        """A header row and figures, right-aligned except for the first `labelled` columns."""
        cells = [[*map(self._fit, row)] for row in rows]
        widths = [max(map(text_width, column)) for column in zip(*cells, strict=True)]
        gap = " " * min(3, max(1, (self.width - 2 - sum(widths)) // max(1, len(widths) - 1)))
        for number, row in enumerate(cells):
            for at, cell in enumerate(row):
                padding = " " * (widths[at] - text_width(cell))
                row[at] = cell + padding if at < labelled else padding + cell
            self.line("  ", (gap.join(row).rstrip(), "" if number else "bold"))

    def render(self) -> bytes:
        return "".join(self._parts).encode(self._encoding, "backslashreplace")

    def _fit(self, text: str) -> str:
        text = printable(text)
        return text.translate(_ASCII) if self.ascii_only else text


def columns(stream: TextIO) -> int:
    """The width of `stream`. A pipe has that of the terminal that it is likely to end in."""
    with suppress(ValueError):
        return int(os.environ.get("COLUMNS", "")) or 80
    for file in (stream, sys.stderr, sys.stdin):
        with suppress(OSError, ValueError):
            return os.get_terminal_size(file.fileno()).columns or 80
    return 80


def fold(text: str, width: int) -> list[str]:
    """Printable text, broken only between words and never between a number and its unit."""
    if len(text) <= width:
        return [text]
    glued = _UNIT_SPACE.sub("\0", text)
    lines = textwrap.wrap(glued, max(20, width), break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def text_width(text: str) -> int:
    """In terminal cells, of which a Chinese character takes two."""
    if max(text, default="") < "\u0300":
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def sparkline(shares: Iterable[float], top: float) -> str:
    """Only zero gets the lowest block, so that a single event shows."""
    return "".join(_BLOCKS[min(7, -int(-7 * share // top))] for share in shares)
