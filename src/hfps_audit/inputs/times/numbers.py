"""From a column of cells to whole ticks. Seconds since 1970 with nine decimals fit no float."""

from __future__ import annotations

import re
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Ints
from ...model.errors import ClipError
from ...model.limits import MAX_SPAN_TICKS, check_limit
from .table import Cells, bad_times, cell_text

NUMBER = re.compile(r"[-+]?(\d{1,30}(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)
DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[-+]\d\d:?\d\d)?", re.ASCII)

_WIDEST = 48
_WHOLE_DIGITS = 19
_ROWS_AT_ONCE = 1 << 15
_ZERO, _MINUS, _PLUS, _POINT, _COMMA = b"0-+.,"

_Parts = tuple[Ints, Ints, int]  # whole numbers, fractions, and the decimals of the fractions


def to_ticks(cells: Cells, lines: Ints, most_decimals: int) -> tuple[Ints, int]:
    """Each value less the first, in units of the last decimal written, and the decimals."""
    if cells.dtype.kind == "M" or (cells.dtype.kind == "S" and _is(DATE, cells[0])):
        whole, fraction, decimals = _from_dates(cells, lines)
    elif cells.dtype.kind == "S":
        whole, fraction, decimals = _from_text(cells, lines, most_decimals)
    elif cells.dtype.kind == "f":
        whole, fraction, decimals = _from_floats(cells, lines, most_decimals)
    else:
        whole, fraction, decimals = cells.astype(np.int64), np.zeros(1, np.int64), 0
    span = (int(whole.max()) - int(whole.min())) * 10**decimals
    if span > MAX_SPAN_TICKS:
        at = int(np.abs(np.diff(whole.astype(float))).argmax()) + 1
        check_limit(span, MAX_SPAN_TICKS, f"ticks of duration (see line {lines[at]:,})")
    whole -= whole[0]
    whole *= 10**decimals
    whole += fraction
    whole -= fraction[0]
    return whole, decimals


def _is(pattern: re.Pattern[str], cell: bytes) -> bool:
    return bool(pattern.fullmatch(cell.decode("latin-1").replace(",", ".")))


def _no_number(cells: Cells, lines: Ints, at: int) -> ClipError:
    found = f"{cell_text(cells[at])}, not a plain number" if cells[at] else "an empty cell"
    return bad_times(f"line {lines[at]:,} has {found}")


def _from_text(cells: Cells, lines: Ints, most_decimals: int) -> _Parts:
    lengths = np.strings.str_len(cells)
    if lengths.max() > _WIDEST or not lengths.all():
        raise _no_number(cells, lines, int(((lengths > _WIDEST) | (lengths == 0)).argmax()))
    matrix = np.ascontiguousarray(cells).view(np.uint8).reshape(len(cells), -1)
    if (matrix == _COMMA).any():
        matrix = np.where(matrix == _COMMA, np.uint8(_POINT), matrix)
        cells = matrix.view(cells.dtype)[:, 0]
    if matrix.max() > ord("9"):
        values = _in_one_layout(matrix, cells[0]) if lengths.min() == lengths.max() else None
        values = _with_exponents(cells, lines) if values is None else values
        return _from_floats(values, lines, most_decimals)
    points = np.strings.find(cells, b".")
    points = np.where(points < 0, lengths, points)
    decimals = min(max(int((lengths - points).max()) - 1, 0), most_decimals)

    whole, fraction = np.empty(len(cells), np.int64), np.empty(len(cells), np.int64)
    shapes = lengths * (_WIDEST + 1) + points
    for first in range(0, len(cells), _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        # Cells of one length with the point in one place have their digits in the same columns.
        found = np.bincount(shapes[part]).nonzero()[0].tolist()
        for shape in found:
            rows = part if len(found) == 1 else first + np.flatnonzero(shapes[part] == shape)
            length, point = divmod(shape, _WIDEST + 1)
            whole[rows], fraction[rows], is_bad = _digits(matrix[rows, :length], point, decimals)
            if is_bad.any():
                raise _no_number(cells, lines, np.arange(len(cells))[rows][is_bad.argmax()])
    return whole, fraction, decimals


def _digits(matrix: NDArray[np.uint8], point: int, decimals: int) -> tuple[Ints, Ints, Any]:
    places = np.ascontiguousarray(matrix.T) - np.uint8(_ZERO)
    is_negative = matrix[:, 0] == _MINUS
    is_signed = is_negative | (matrix[:, 0] == _PLUS)
    places[0] *= ~is_signed
    places[point : point + 1] = 0
    whole = _value(places[:point])
    kept, rest = places[point + 1 :][:decimals], places[point + 1 + decimals :]
    fraction = _value(kept) * 10 ** (decimals - len(kept))
    if len(rest):
        fraction += rest[0] >= 5
    is_bad = (places.max(axis=0) > 9) | (whole < 0) | places[:point][:-_WHOLE_DIGITS].any(axis=0)
    is_bad |= len(places) - (point < len(places)) <= is_signed
    if is_negative.any():
        whole, fraction = (np.where(is_negative, -part, part) for part in (whole, fraction))
    return whole, fraction, is_bad


def _value(places: NDArray[np.uint8]) -> Ints:
    total = np.zeros(places.shape[1], np.int64)
    for digits in places:
        total *= 10
        total += digits
    return total


def _in_one_layout(matrix: NDArray[np.uint8], first: bytes) -> Cells | None:
    """`np.savetxt`'s default, as in 6.250000000000000000e+03. Parsing each one is slow."""
    mark = len(first) - 4
    if not re.fullmatch(rb"\d\.\d{1,18}e[-+]\d\d", first) or (matrix[:, mark] != ord("e")).any():
        return None
    values, decimals = np.empty(len(matrix)), mark - 2
    powers = np.longdouble(10) ** np.arange(-99 - decimals, 100 - decimals)
    for at in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = matrix[at : at + _ROWS_AT_ONCE]
        whole, fraction, is_bad = _digits(rows[:, :mark], 1, decimals)
        exponent, _, is_bad_too = _digits(rows[:, mark + 1 : mark + 4], 3, 0)
        if (is_bad | is_bad_too | (rows[:, 1] != _POINT) | (np.abs(exponent) > 99)).any():
            return None
        digits = whole.astype(np.longdouble) * 10**decimals + fraction
        values[at : at + _ROWS_AT_ONCE] = digits * powers[exponent + 99]
    return values


def _with_exponents(cells: Cells, lines: Ints) -> Cells:
    """Only floats are written with an exponent, so a float loses nothing."""
    try:
        return cells.astype(np.float64)
    except ValueError:
        at = next((n for n, cell in enumerate(cells) if not _is(NUMBER, cell)), 0)
        raise _no_number(cells, lines, at) from None


def _from_floats(values: Cells, lines: Ints, most_decimals: int) -> _Parts:
    """With the fewest decimals that give every value back."""
    with np.errstate(all="ignore"):
        wide = values.astype(np.float64)
        slack = np.abs(np.spacing(values)).astype(np.float64)
        is_bad = ~(np.abs(wide) < 2.0**63) | ~np.isfinite(slack)
    if is_bad.any():
        raise _no_number(values, lines, int(is_bad.argmax()))
    whole = np.floor(wide)
    rest = wide - whole

    def fits(decimals: int, rows: slice) -> bool:
        return bool((np.abs(rest[rows] - rest[rows].round(decimals)) <= slack[rows]).all())

    fitting = (n for n in range(most_decimals) if fits(n, slice(64)) and fits(n, slice(None)))
    decimals = next(fitting, most_decimals)
    return whole.astype(np.int64), np.rint(rest * 10**decimals).astype(np.int64), decimals


def _from_dates(cells: Cells, lines: Ints) -> _Parts:
    try:
        with warnings.catch_warnings(action="ignore"):  # numpy applies a time zone, and warns
            moments = cells.astype(str).astype("M8[ns]")
    except (ValueError, OverflowError):
        moments = None
    if moments is None or np.isnat(moments).any():
        at = next((n for n, cell in enumerate(cells.astype("S")) if not _is(DATE, cell)), None)
        where = "a line" if at is None else f"line {lines[at]:,}"
        raise bad_times(f"{where} has no valid date and time")
    whole, nanoseconds = np.divmod(moments.view(np.int64), 10**9)
    decimals = next(n for n in range(10) if not (nanoseconds % 10 ** (9 - n)).any())
    return whole, nanoseconds // 10 ** (9 - decimals), decimals
