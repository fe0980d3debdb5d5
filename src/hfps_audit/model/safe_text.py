"""File names and tags come from strangers. These functions keep them inert wherever they go."""

import os
import re
import shlex
import unicodedata

_JOINERS = "\u200c\u200d"  # ordinary spelling in Persian and Indic scripts
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")


def printable(text: str) -> str:
    """`text` with control characters, direction overrides and undecodable bytes spelled out."""
    if text.isprintable():
        return text
    return "".join(c if _is_visible(c) else c.encode("unicode_escape").decode() for c in text)


def shell_word(text: str, ascii_only: bool = False) -> str:
    """`text` as one word for a shell. What cannot be shown uses the $'...' form."""
    if printable(text) == text and (text.isascii() or not ascii_only):
        return shlex.quote(text)
    raw = text.encode(errors="surrogateescape")
    escaped = (chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\{b:03o}" for b in raw)
    return f"$'{''.join(escaped)}'"


def shell_line(words: tuple[str, ...]) -> str:
    return " ".join(map(shell_word, words))


def inert_path(path: str) -> str:
    """The same file, spelled so that it cannot be taken for a formula or a flag."""
    return f"./{path}" if _FORMULA.match(path) else path


def file_stem(path: str) -> str:
    """A clip's name without its extension, reduced to what is safe in any file name or pattern."""
    return re.sub(r"[^\w-]+", "_", os.path.splitext(os.path.basename(path))[0])[:48]


def inert_cell(text: str) -> str:
    """Free text for a spreadsheet cell."""
    text = printable(text)
    return f"'{text}" if _FORMULA.match(text) else text


def _is_visible(char: str) -> bool:
    return char.isprintable() or char in _JOINERS or unicodedata.category(char) == "Zs"
