"""Delimited text. The first rows show the layout, and numpy then cuts out whole columns."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...model.arrays import Ints, true_runs
from ...model.errors import ClipError
from ...model.file_names import IMAGE_SUFFIXES
from ...model.limits import MAX_FRAMES, MAX_TABLE_BYTES, check_limit
from .numbers import DATE, NUMBER
from .table import OWN_HEADER, SAMPLE_ROWS, Cells, Table, bad_times

_HEAD_BYTES = 1 << 18
_BLOCK_BYTES = 1 << 19  # small enough to stay in the processor's cache
_LONGEST_LINE_BYTES = 1 << 16
_LONGEST_CELL_BYTES = 1024
_FILLER = ' \t,;|"'
_COMMA_NUMBER = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[1-9]\d{0,2},\d{3}")
_COMMENT = re.compile(r"\s*#(?!DIV/0|N/A|VALUE!|REF!|NUM!|NAME\?)")  # those are failed formulas
_NO_VALUE = re.compile(r"-?(nan|inf|infinity|n/?a|null|none)|#[A-Z/0]+[!?]?", re.IGNORECASE)
_UNIT_CELL = re.compile(r"[\[(].*[\])]|-*|[mun]?s")
_OWN_JSON = re.compile(rb'\{"frame": \d+, "ticks": \d+, "seconds": [\d.]+, "interval_ticks": ')
_JSON_NOISE = b'{}":_ abcdefghijklmnopqrstuvwxyz'
_NEWLINE, _SPACE, _HASH, _QUOTE = b'\n #"'

_Bytes = NDArray[np.uint8]


def read_text(data: bytes, is_column_given: bool) -> Table:
    data = data.removeprefix(codecs.BOM_UTF8).rstrip(b"\0\x1a")
    if b"\0" in data[:64]:
        raise bad_times("it is not UTF-8 text (it holds zero bytes); save it as UTF-8")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    first_line = 1
    if _OWN_JSON.match(data):  # its rows are flat and alike, so their numbers are a CSV
        data, first_line = (
            ",".join(OWN_HEADER).encode() + b"\n" + data.translate(None, _JSON_NOISE),
            0,
        )
    lines = data[:_HEAD_BYTES].decode(errors="surrogateescape").split("\n")
    lines = lines[: -1 if len(data) > _HEAD_BYTES else None]
    filled = [at for at, line in enumerate(lines) if line.strip(_FILLER)]
    rows = [at for at in filled if not _COMMENT.match(lines[at])][: 2 * SAMPLE_ROWS]
    if not rows:
        raise bad_times("it holds no rows of numbers")

    delimiter = _delimiter([lines[at] for at in rows[len(rows) // 2 :]])
    rows = _from_first_row(rows, lines, delimiter)[:SAMPLE_ROWS]
    above = [lines[at].strip().lstrip("#%").strip() for at in filled if at < rows[0]]
    sample = [_split(lines[at], delimiter) for at in rows]
    if delimiter == "," and _is_one_column(sample, above, is_column_given):
        delimiter, sample = ";", [[",".join(row)] for row in sample]
    if delimiter != ";":
        _refuse_grouped_digits(sample)
    width = max((n + 1 for row in sample for n, cell in enumerate(row) if cell), default=1)
    sample = [([_with_point(cell) for cell in row] + [""] * width)[:width] for row in sample]

    start = sum(len(line.encode(errors="surrogateescape")) + 1 for line in lines[: rows[0]])
    load = partial(_load, data, start, first_line + rows[0], delimiter)
    return Table(_header(above, delimiter, sample), sample, load, "\n".join(above))


def _delimiter(lines: list[str]) -> str:
    """A space stands for any run of spaces and tabs."""
    bare = [re.sub(r'"[^"]*"', "x", line) for line in lines]
    for mark in ";\t|,":
        if 2 * sum(mark in line for line in bare) > len(bare):
            words = [word for line in bare for word in line.split()]
            is_decimal = mark == "," and len(words) >= 2 * len(bare)
            if not (is_decimal and all(_COMMA_NUMBER.fullmatch(w) for w in words if "," in w)):
                return mark
    is_single = all(len(line.split()) == 1 or DATE.fullmatch(line.strip()) for line in bare)
    return ";" if is_single else " "  # one column has no delimiter, so any rare mark will do


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = line.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error as error:
        raise bad_times(f"it is not a table: {error}") from error
    return [cell.strip() for cell in cells]


def _with_point(cell: str) -> str:
    return cell.replace(",", ".") if _COMMA_NUMBER.fullmatch(cell) else cell


def _from_first_row(rows: list[int], lines: list[str], delimiter: str) -> list[int]:
    """Titles and headers lack numbers in the places where the rows have them."""

    def numbers(at: int) -> set[int]:
        cells = map(_with_point, _split(lines[at], delimiter))
        return {n for n, cell in enumerate(cells) if NUMBER.fullmatch(cell) or DATE.fullmatch(cell)}

    def is_row(at: int) -> bool:
        cells, found = _split(lines[at], delimiter), numbers(at)
        spoilt = {n for n, cell in enumerate(cells) if _NO_VALUE.fullmatch(cell)}
        # A first row with a bad cell must give an error, not pass for a header.
        if usual <= found | spoilt or any(cell.lower().endswith(IMAGE_SUFFIXES) for cell in cells):
            return len(cells) > max(usual)
        is_label = min(usual) not in found and "".join(cells[min(usual) :][:1])[:1].isalpha()
        return len(found & usual) > is_label

    usual = max(map(numbers, rows[len(rows) // 2 :]), key=len)
    first = next((n for n, at in enumerate(rows) if usual and is_row(at)), None)
    if first is None:
        raise bad_times("it holds no rows of plain numbers, such as 1234.5")
    return rows[first:]


def _is_one_column(sample: list[list[str]], above: list[str], is_column_given: bool) -> bool:
    """Whether "4,839" is one number with a decimal comma."""
    if not all(re.fullmatch(r"-?\d{1,30}(,\d{1,30})?", ",".join(row)) for row in sample):
        return False
    if above and len(_split(above[-1], ",")) == 2:
        return False
    pairs = [(int(row[0]), int(row[1])) for row in sample if len(row) == 2]
    is_padded = any(re.match(r"0\d", row[1]) for row in sample if len(row) == 2)
    steps = [(c - a, d - b) for (a, b), (c, d) in pairwise(pairs)]
    do_both_rise = 10 * sum(min(step) > 0 for step in steps) >= 9 * len(steps)
    if do_both_rise and 2 * sum(1 in step for step in steps) >= len(steps):  # one is a counter
        return False
    if is_padded or (above and not do_both_rise):
        return True
    if is_column_given:
        return False
    raise ClipError(
        f"{','.join(sample[-1])!r} may be two columns, or one number with a decimal comma: "
        "add a header line, or name a column with --time-column",
        "unclear-times",
    )


def _refuse_grouped_digits(sample: list[list[str]]) -> None:
    for column in zip(*sample, strict=False):
        marked = [cell for cell in column if "," in cell]
        if marked and all(map(_GROUPED.fullmatch, marked)):
            raise bad_times(
                f"the comma in {marked[0]!r} may mark decimals or thousands; save plain numbers"
            )


def _header(above: list[str], delimiter: str, sample: list[list[str]]) -> tuple[str, ...]:
    """The nearest line with a name for each column, joined to a row of units below it."""
    width = len(sample[0])
    units = [""] * width
    for line in reversed(above[-2:]):
        if delimiter == " ":
            line = re.sub(r"(?<=[^\s\])])\s+(?=[\[(])", "", line)  # "time [s]" is one name
        names = _split(line, delimiter)
        if len(names) >= width and (delimiter != " " or len(names) == width):
            names = names[:width]
            if any(units) or not all(map(_UNIT_CELL.fullmatch, names)):
                return tuple(f"{a} {b}".strip() for a, b in zip(names, units, strict=True))
            units = names
        else:
            break
    return tuple(units)


def _load(
    data: bytes, start: int, line: int, delimiter: str, wanted: Sequence[int]
) -> tuple[Ints, list[Cells]]:
    numbers, parts, rows, widest = [], [], 0, 0
    for block in _blocks(data, start):
        mark = delimiter
        if b'"' in block:
            block, mark = _unquoted(block, delimiter, line)
        kept, cells, line_count = _cut(block, mark, wanted)
        numbers.append(kept + line)
        parts.append(cells)
        line, rows = line + line_count, rows + len(kept)
        widest = max(widest, *(column.itemsize for column in cells))
        check_limit(rows, MAX_FRAMES, "rows")
        check_limit(rows * widest, MAX_TABLE_BYTES, "bytes in a column")
    return np.concatenate(numbers), [np.concatenate(part) for part in zip(*parts, strict=True)]


def _blocks(data: bytes, start: int) -> Iterator[bytes]:
    """Whole lines, each with its line end."""
    while start < len(data):
        end = data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(data)
        if end - start > _BLOCK_BYTES + _LONGEST_LINE_BYTES:
            raise bad_times(f"a line is over {_LONGEST_LINE_BYTES:,} bytes long")
        yield data[start:end].removesuffix(b"\n") + b"\n"
        start = end


def _unquoted(block: bytes, delimiter: str, line: int) -> tuple[bytes, str]:
    """The block without quotes, and a delimiter that is in none of its cells."""
    text = np.frombuffer(block, np.uint8)
    is_quoted = np.logical_xor.accumulate(text == _QUOTE)
    is_break = (text == ord(delimiter)) | (text == _NEWLINE)
    if delimiter != " " and not (is_quoted & is_break).any():
        return block.translate(None, b'"'), delimiter
    lines = io.StringIO(block.decode(errors="surrogateescape"))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = list(map("\x1f".join, reader))
    except csv.Error:
        rows = []
    if len(rows) != block.count(b"\n"):  # an open quote swallows the rows after it
        at = next((n for n, row in enumerate(block.split(b"\n")) if row.count(b'"') % 2), 0)
        raise bad_times(f"line {line + at:,} has a quote that does not close")
    return ("\n".join(rows) + "\n").encode(errors="surrogateescape"), "\x1f"


def _cut(block: bytes, delimiter: str, wanted: Sequence[int]) -> tuple[Ints, list[Cells], int]:
    """Which of the block's lines are rows, their cells, and the number of lines."""
    padded = np.frombuffer(block + bytes(_LONGEST_CELL_BYTES), np.uint8)
    text = padded[: len(block)]
    if delimiter == " ":
        starts, ends = true_runs(text > _SPACE)
        line_ends = np.flatnonzero(text == _NEWLINE)
        stops = starts.searchsorted(line_ends)
        starts, ends = np.append(starts, 0), np.append(ends, 0)
    else:
        ends = np.flatnonzero((text == ord(delimiter)) | (text == _NEWLINE))
        starts = np.append(0, ends[:-1] + 1)
        stops = np.flatnonzero(text[ends] == _NEWLINE) + 1
        line_ends = ends[stops - 1]
    firsts, line_starts = np.append(0, stops[:-1]), np.append(0, line_ends[:-1] + 1)

    columns = []
    for index in wanted:
        at = np.minimum(firsts + index, len(starts) - 1)
        lengths = (ends[at] - starts[at]) * (firsts + index < stops)
        cells = _gather(padded, starts[at], np.minimum(lengths, _LONGEST_CELL_BYTES))
        columns.append(np.strings.strip(cells) if delimiter != " " and b" " in block else cells)
    is_row = line_ends > line_starts
    filler = _FILLER.encode() + b"\x1f"
    is_doubtful = (columns[0] == b"") | (padded[starts[firsts]] == _HASH)
    for row in np.flatnonzero(is_row & is_doubtful).tolist():
        line = block[line_starts[row] : line_ends[row]].strip(filler)
        is_row[row] = bool(line) and not _COMMENT.match(line.decode("latin-1"))
    if not is_row.all():
        columns = [cells[is_row] for cells in columns]
    return np.flatnonzero(is_row), columns, len(line_ends)


def _gather(padded: _Bytes, starts: Ints, lengths: Ints) -> Cells:
    width = max(int(lengths.max()), 1)
    matrix = sliding_window_view(padded, width)[starts]
    for place in range(int(lengths.min()), width):
        matrix[:, place] *= lengths > place
    return matrix.view(f"S{width}")[:, 0]
