"""Delimited text. The first rows show the layout, and numpy then reads whole columns."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import compress, pairwise

import numpy as np
from charset_normalizer import from_bytes

from ...model.arrays import Ints
from ...model.file_names import IMAGE_SUFFIXES
from ...model.limits import MAX_FRAMES, MAX_TABLE_BYTES, check_limit
from .dates import DATE
from .numbers import NUMBER
from .table import OWN_HEADER, SAMPLE_ROWS, Cells, Table, bad_times, unclear_times

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_HEAD_LINES = 5000
_FILLER = ' \t,;|"'
_COMMA_NUMBER = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[1-9]\d{0,2},\d{3}")
_COMMENT = re.compile(r"\s*#(?!DIV/0|N/A|VALUE!|REF!|NUM!|NAME\?)")  # those are failed formulas
_NO_VALUE = re.compile(r"-?(nan|inf|infinity|n/?a|null|none)|#[A-Z/0]+[!?]?", re.IGNORECASE)
_UNIT_CELL = re.compile(r"[\[(].*[\])]|-*|[mun]?s")
_OWN_JSON = re.compile(rb'\{"frame": \d+, "ticks": \d+, "seconds": [\d.]+, "interval_ticks": ')
_JSON_NOISE = b'{}":_ abcdefghijklmnopqrstuvwxyz'


def read_text(data: bytes, is_column_given: bool) -> Table:
    decoded = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()
    text = b"\0" if decoded is None else str(decoded).encode().rstrip(b"\0\x1a")
    if b"\0" in text:
        raise bad_times("it is not plain text, or holds zero bytes; save it as UTF-8")
    first_line = 1
    if _OWN_JSON.match(text):  # its rows are flat and alike, so their numbers are a CSV
        text = ",".join(OWN_HEADER).encode() + b"\n" + text.translate(None, _JSON_NOISE)
        first_line = 0
    if len(text) > MAX_FRAMES:
        check_limit(max(text.count(b"\n"), text.count(b"\r")), MAX_FRAMES, "lines")
    if b'"' in text:  # numpy takes a quote only at the very start of a cell
        text = re.sub(rb'(?<=[,;|\t]) +"', b'"', text)
    all_lines = text.splitlines()
    lines = [line.decode() for line in all_lines[:_HEAD_LINES]]
    filled = [at for at, line in enumerate(lines) if line.strip(_FILLER)]
    rows = [at for at in filled if _is_filled(lines[at])][: 2 * SAMPLE_ROWS]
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

    load = partial(_load, all_lines[rows[0] :], first_line + rows[0], delimiter)
    return Table(_header(above, delimiter, sample), sample, load, "\n".join(above))


def _delimiter(lines: list[str]) -> str:
    """A space stands for any run of spaces and tabs."""
    bare = [re.sub(r'"[^"]*"', "x", line) for line in lines]
    for sign in ";\t|,":
        if 2 * sum(sign in line for line in bare) > len(bare):
            words = [word for line in bare for word in line.split()]
            is_decimal = sign == "," and len(words) >= 2 * len(bare)
            if not (is_decimal and all(_COMMA_NUMBER.fullmatch(w) for w in words if "," in w)):
                return sign
    is_single = all(len(line.split()) == 1 or DATE.fullmatch(line.strip()) for line in bare)
    return ";" if is_single else " "  # one column has no delimiter, so any rare one will do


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

    def is_bad_row(at: int) -> bool:
        cells = _split(lines[at], delimiter)
        has_value = numbers(at) & usual or any(map(_NO_VALUE.fullmatch, cells))
        return bool(has_value) or any(cell.lower().endswith(IMAGE_SUFFIXES) for cell in cells)

    usual = max(map(numbers, rows[len(rows) // 2 :]), key=len)
    if not usual:
        raise bad_times("it holds no rows of plain numbers, such as 1234.5")
    first = next(n for n, at in enumerate(rows) if usual <= numbers(at))
    while first and is_bad_row(rows[first - 1]):  # it must give an error, not pass for a header
        first -= 1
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
    raise unclear_times(
        f"{','.join(sample[-1])!r} may be two columns, or one number with a decimal comma: "
        "add a header line, or name a column with --time-column"
    )


def _refuse_grouped_digits(sample: list[list[str]]) -> None:
    for column in zip(*sample, strict=False):
        with_comma = [cell for cell in column if "," in cell]
        if with_comma and all(map(_GROUPED.fullmatch, with_comma)):
            problem = f"the comma in {with_comma[0]!r} may separate decimals or thousands"
            raise bad_times(f"{problem}; save plain numbers")


def _header(above: list[str], delimiter: str, sample: list[list[str]]) -> tuple[str, ...]:
    """The nearest line with a name for each column, joined to a row of units below it."""
    width = len(sample[0])
    units = [""] * width
    for line in reversed(above[-2:]):
        if delimiter == " ":
            line = re.sub(r"(?<=[^\s\])])\s+(?=[\[(])", "", line)  # "time [s]" is one name
        names = _split(line, delimiter)
        if len(names) < width or (delimiter == " " and len(names) != width):
            break
        names = names[:width]
        if any(units) or not all(map(_UNIT_CELL.fullmatch, names)):
            return tuple(f"{a} {b}".strip() for a, b in zip(names, units, strict=True))
        units = names
    return tuple(units)


def _load(
    lines: list[bytes], first_line: int, delimiter: str, wanted: Sequence[int]
) -> tuple[Ints, list[Cells]]:
    """The line number of each row, and the wanted columns as bytes."""
    is_row = np.char.isdigit(np.array(lines, "S1"))  # most rows are, at first sight
    is_row[~is_row] = [_is_filled(lines[at].decode()) for at in np.flatnonzero(~is_row).tolist()]
    rows = lines if is_row.all() else list(compress(lines, is_row.tolist()))
    numbers = np.flatnonzero(is_row) + first_line
    width = max(map(len, rows))
    check_limit(len(rows) * width, MAX_TABLE_BYTES, "bytes in a column")
    read = partial(np.loadtxt, comments=None, quotechar='"', ndmin=2, encoding="latin-1")
    with suppress(ValueError):
        cells = read(rows, f"S{width}", delimiter=delimiter.strip(" ") or None, usecols=wanted)
        if len(cells) == len(rows):  # an open quote swallows the rows after it
            columns = map(np.char.strip, cells.T)
            return numbers, [c.astype(f"S{np.char.str_len(c).max() or 1}") for c in columns]
    for number, row in zip(numbers.tolist(), rows, strict=True):
        if row.count(b'"') % 2:
            raise bad_times(f"line {number:,} has a quote that does not close")
        if len(_split(row.decode(), delimiter)) <= max(wanted):
            raise bad_times(f"line {number:,} has no column {max(wanted) + 1}")
    raise bad_times("its rows are not those of one table")


def _is_filled(line: str) -> bool:
    return bool(line.strip(_FILLER)) and not _COMMENT.match(line)
