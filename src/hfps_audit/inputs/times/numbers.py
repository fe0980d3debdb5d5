"""From a column of cells to whole ticks. Seconds since 1970 with nine decimals fit no float."""

import re
from decimal import Decimal

import numpy as np

from ...model.arrays import Ints
from ...model.errors import ClipError
from ...model.limits import MAX_SPAN_TICKS, check_limit
from .dates import DATE, split_dates
from .table import Cells, bad_times, cell_text

NUMBER = re.compile(r"[-+]?(\d{1,30}(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)

_Parts = tuple[Ints, Ints, int]  # whole numbers, fractions, and the decimals of the fractions


def to_ticks(cells: Cells, lines: Ints, most_decimals: int) -> tuple[Ints, int]:
    """Each value less the first, in units of the last decimal written, and the decimals."""
    if cells.dtype.kind == "M":
        cells = cells.astype("M8[ns]").astype("S")
    if cells.dtype.kind == "f":
        whole, fraction, decimals = _from_floats(cells, lines, most_decimals)
    elif cells.dtype.kind != "S":
        whole, fraction, decimals = cells.astype(np.int64), np.zeros(1, np.int64), 0
    elif DATE.fullmatch(cells[0].decode(errors="replace")):
        minute_starts, seconds = split_dates(cells, lines)
        whole, fraction, decimals = _from_text(seconds, lines, most_decimals)
        whole += minute_starts
    else:
        whole, fraction, decimals = _from_text(cells, lines, most_decimals)
    span = (int(whole.max()) - int(whole.min())) * 10**decimals
    if span > MAX_SPAN_TICKS:
        at = int(np.abs(np.diff(whole.astype(float))).argmax()) + 1
        check_limit(span, MAX_SPAN_TICKS, f"ticks of duration (see line {lines[at]:,})")
    return (whole - whole[0]) * 10**decimals + fraction - fraction[0], decimals


def to_counts(cells: Cells, lines: Ints) -> Ints:
    """A counter's own values, which show where it wraps."""
    counts: Ints = to_ticks(cells, lines, 0)[0]
    first = cells[0].replace(b",", b".") if cells.dtype.kind == "S" else cells[0]
    return counts + int(min(float(first), 2**53))


def _no_number(cells: Cells, lines: Ints, at: int) -> ClipError:
    found = f"{cell_text(cells[at])}, not a plain number" if cells[at] else "an empty cell"
    return bad_times(f"line {lines[at]:,} has {found}")


def _from_text(written: Cells, lines: Ints, most_decimals: int) -> _Parts:
    text = written.tobytes()
    cells = np.frombuffer(text.replace(b",", b"."), written.dtype)
    try:
        if b"e" in text or b"E" in text:  # only floats are written so, and a float loses nothing
            return _from_floats(cells.astype(np.float64), lines, most_decimals)
        if b"." not in text and b"," not in text:
            return _integers(cells), np.zeros(1, np.int64), 0
        return _from_decimals(cells, most_decimals)
    except (ValueError, OverflowError):
        texts = (cell.decode("latin-1") for cell in cells)
        is_bad = (not NUMBER.fullmatch(each) or abs(Decimal(each)) >= 2**63 for each in texts)
        raise _no_number(written, lines, next((n for n, b in enumerate(is_bad) if b), 0)) from None


def _from_decimals(cells: Cells, most_decimals: int) -> _Parts:
    """The digits on each side of the point are read as two whole numbers."""
    before, _, after = np.char.partition(cells, b".").T
    is_whole = after == b""
    if not (np.char.isdigit(after) | is_whole).all():
        raise ValueError("not digits")
    is_bare = ((before == b"") | (before == b"-") | (before == b"+")) & ~is_whole  # as in ".5"
    whole = _integers(np.where(is_bare, b"0", before))
    decimals = min(int(np.char.str_len(after).max()), most_decimals)
    with_next_digit = np.char.ljust(after, decimals + 1, b"0").astype(f"S{decimals + 1}")
    fraction = (_integers(with_next_digit) + 5) // 10
    return whole, np.where(np.char.startswith(before, b"-"), -fraction, fraction), decimals


def _integers(cells: Cells) -> Ints:
    """`fromstring` is three times as fast, but says nothing of bad digits or an overflow."""
    if cells.itemsize > 18 or not np.char.isdigit(cells).all():
        return cells.astype(np.int64)
    return np.fromstring(np.char.ljust(cells, cells.itemsize + 1).tobytes(), np.int64, sep=" ")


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
