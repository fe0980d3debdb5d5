"""Which column is the clock, and in what unit. What the file does not say is asked for."""

import re
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from ...model.file_names import IMAGE_SUFFIXES
from ...model.policy import UNIT_DIGITS
from .dates import DATE, minute_start
from .numbers import NUMBER
from .table import OWN_HEADER, Table, bad_times, cell_text, unclear_times

_MATROSKA = re.compile(r"time(?:code|stamp) format v(\d)", re.IGNORECASE)
_FLIR_CLOCK = "chunkdatatimestamp"  # Spinnaker's name for the camera's clock, in nanoseconds
_SECONDS = "(s|secs?|seconds?)"
_UNIT_WORDS = {
    "ns": rf"(n|nano) ?{_SECONDS}|nano",
    "us": rf"(u|µ|μ|micro) ?{_SECONDS}|micro",
    "ms": rf"(m|milli) ?{_SECONDS}|milli",
    "s": _SECONDS,
}
_CLOCK_WORDS = re.compile(r"time|stamp|clock|\b(t|ts|pts)\b")
_COUNTER_WORDS = re.compile(r"frame|count|\b(id|idx|index|seq|sequence|number|no|nr)\b")
_LISTED_CLOCKS = 6


class Choice(NamedTuple):
    clock: int  # columns, from 0
    unit: str
    counters: list[int]
    names: list[int]  # of image files
    others: list[int]  # they rise too, and were passed over only for their names


def choose_columns(table: Table, column: str | int | None, unit: str | None) -> Choice:
    steps = [_steps(table.column(index)) for index in range(len(table.header))]
    rising = [index for index, each in enumerate(steps) if _rises(each, table.header[index])]
    dates = [index for index in rising if DATE.fullmatch(table.sample[0][index])]
    counters = [n for n in rising if n not in dates and _is_counter(table.header[n], steps[n])]
    names = [
        index for index, cell in enumerate(table.sample[0]) if cell.lower().endswith(IMAGE_SUFFIXES)
    ]
    known, known_unit = _known_format(table, steps, names)
    others = []
    if column is not None:
        clock = _named_column(table, column)
    elif known is not None:
        clock = known
    else:
        clock = _only_clock(table, steps, rising, counters, dates)
        others = [index for index in rising if index != clock and index not in counters]
    if not steps[clock] and len(table.sample) > 1:
        cell = next(cell for cell in table.column(clock) if _value(cell) is None)
        raise bad_times(f"{label(table, clock)} holds {cell_text(cell)}, not a plain number")
    if DATE.fullmatch(table.sample[0][clock]):
        unit = "s"
    unit = unit or (known_unit if clock == known else None) or _unit_in(table.header[clock])
    if unit is None:
        raise unclear_times(
            f"nothing says the unit of {label(table, clock)}: "
            f"{_rates(table, clock, steps[clock])}. Give --time-unit"
        )
    return Choice(clock, unit, [index for index in counters if index != clock], names, others)


def label(table: Table, index: int) -> str:
    name = table.header[index]
    return f"column {index + 1}" + (f" ({name[:40]!r})" if name else "")


def _value(cell: str) -> Decimal | None:
    if NUMBER.fullmatch(cell):
        return Decimal(cell)
    match = DATE.fullmatch(cell)  # midnight is one step back, which still counts as rising
    return minute_start(match) + Decimal(match["seconds"].replace(",", ".")) if match else None


def _steps(cells: list[str]) -> list[Decimal]:
    values = [value for value in map(_value, cells) if value is not None]
    return [b - a for a, b in pairwise(values)] if 2 * len(values) > len(cells) else []


def _rises(steps: list[Decimal], name: str) -> bool:
    """A few steps back are let through, and more in a named clock, which may wrap often."""
    down, up = sum(step < 0 for step in steps), sum(step > 0 for step in steps)
    most_down = max(up // (3 if _is_clock_name(name) else 10), up > 2)
    return up > 0 and up >= len(steps) // 10 and down <= most_down


def _words(name: str) -> str:
    """In lower case, with single spaces. Only ASCII separates: a garbled µ must stay a letter."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[a-z])(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[a-z0-9?\x80-\U0010ffff]+", spaced.lower()))


def _unit_in(name: str) -> str | None:
    words = _words(name)
    if re.search(r"(^| )10+ \D|pico|centi|deci| per ", words):  # as in "100 ns"
        return None
    found = (unit for unit, word in _UNIT_WORDS.items() if re.search(f"(^| )({word})( |$)", words))
    unit = next(found, None)
    others = re.sub(f"(^| )({_UNIT_WORDS[unit]})(?= |$)", "", words) if unit else ""
    return None if others and _unit_in(others) else unit


def _is_clock_name(name: str) -> bool:
    return bool(_CLOCK_WORDS.search(_words(name)) or _unit_in(name))


def _is_counter(name: str, steps: list[Decimal]) -> bool:
    words = _words(name)
    if _is_clock_name(name) or "buffer" in words or any(s != s.to_integral() for s in steps):
        return False
    if _COUNTER_WORDS.search(words):  # unlike a wheel's count, it keeps to one stride
        stride = min(step for step in steps if step > 0)
        is_rising = 10 * sum(step > 0 for step in steps) >= 9 * len(steps) - 10
        return is_rising and 3 * steps.count(stride) > len(steps)
    return 2 * steps.count(Decimal(1)) > len(steps)


def _known_format(
    table: Table, steps: list[list[Decimal]], names: list[int]
) -> tuple[int, str] | tuple[None, None]:
    header, first = table.header, table.sample[0]
    if version := _MATROSKA.search(table.preamble):
        if version[1] != "2":
            raise unclear_times(f"Matroska timestamps v{version[1]} are not read, only v2")
        return 0, "ms"
    if table.is_ours:
        return OWN_HEADER.index("seconds"), "s"
    joined = [_words(name).replace(" ", "") for name in header]
    flir = [index for index, name in enumerate(joined) if name.endswith(_FLIR_CLOCK)]
    if len(flir) == 1:
        return flir[0], "ns"
    is_raspiraw = len(first) == 3 and not first[0] and not _unit_in(header[2])
    if is_raspiraw and list(map(_value, table.column(0)[1:4])) == steps[2][:3]:
        return 2, "us"
    # TUM's lists of images, which event cameras share, and our own `--format seconds`.
    is_listing = names == [1] and len(first) == 2 and re.fullmatch(r"\d+\.\d{6,9}", first[0])
    is_ours = first == ["0.000000000"]
    if (is_listing or is_ours) and not _unit_in(header[0]) and 0 < _typical(steps[0]) < 0.5:
        return 0, "s"
    return None, None


def _named_column(table: Table, column: str | int) -> int:
    width = len(table.header)
    if isinstance(column, int):
        found = [column - 1] if column <= width else []
    else:
        found = [n for n, name in enumerate(table.header) if name == column] or [
            n for n, name in enumerate(table.header) if _words(name) == _words(column)
        ]
    if len(found) != 1:
        listed = ", ".join(label(table, index) for index in range(min(width, 12)))
        raise unclear_times(f"--time-column {column} names no one column; there are {listed}")
    return found[0]


def _only_clock(
    table: Table,
    steps: list[list[Decimal]],
    rising: list[int],
    counters: list[int],
    dates: list[int],
) -> int:
    if len(table.header) == 1 and not (counters and table.header[0]):
        return 0
    clocks = [index for index in rising if index not in counters]
    named = [index for index in clocks if index in dates or _is_clock_name(table.header[index])]
    # An even column may only be computed, so a clock that cannot be read is not passed over.
    unread = [n for n in range(len(steps)) if not steps[n] and _looks_like_clock(table, n)]
    if unread and clocks:
        cell, readable = cell_text(table.sample[-1][unread[0]]), label(table, (named or clocks)[0])
        raise unclear_times(
            f"{label(table, unread[0])} looks like a clock, but {cell} is not read. "
            f"If {readable} was measured too, give --time-column"
        )
    unsteady = [n for n, name in enumerate(table.header) if _is_clock_name(name)]
    for candidates in (named, clocks, [] if clocks else unsteady):
        if len(candidates) == 1:
            return candidates[0]
    listed = [
        f"{label(table, index)}: {_rates(table, index, steps[index])}"
        for index in (clocks or rising)[:_LISTED_CLOCKS]
    ]
    if not listed:
        raise bad_times("no column rises as a clock does")
    raise unclear_times(f"the clock may be {'; or '.join(listed)}. Give --time-column")


def _looks_like_clock(table: Table, index: int) -> bool:
    """Text whose numbers rise from row to row, and not by one as in a name or a timecode."""
    numbers = [tuple(map(int, re.findall(r"[0-9]{1,30}", cell))) for cell in table.column(index)]
    pairs = [(a, b) for a, b in pairwise(numbers) if a and b]
    is_count = 2 * sum(b[-1] - a[-1] == 1 for a, b in pairs) > len(pairs)
    is_rising = 10 * sum(b > a for a, b in pairs) >= 7 * len(numbers)
    is_file = re.search(r"\.[A-Za-z]\w{1,4}$", table.sample[0][index])
    is_clock = _is_clock_name(table.header[index]) and 2 * len({*numbers}) > len(numbers)
    return bool(pairs) and (is_clock or is_rising) and not is_count and not is_file


def _typical(steps: list[Decimal]) -> Decimal:
    return sorted(steps)[len(steps) // 2] if steps else Decimal(0)


def _rates(table: Table, index: int, steps: list[Decimal]) -> str:
    step = float(_typical(steps) or sum(steps) / Decimal(len(steps) or 1))
    if step <= 0:
        return "it gives no rate"
    unit = "s" if DATE.fullmatch(table.sample[0][index]) else _unit_in(table.header[index])
    rates = {name: 10 ** UNIT_DIGITS[name] / step for name in ([unit] if unit else UNIT_DIGITS)}
    return ", ".join(
        f"{format(rate, ',.0f' if rate >= 1000 else '.4g')} fps in {name}"
        for name, rate in rates.items()
    )
