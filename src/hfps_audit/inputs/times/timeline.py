"""From the bytes of a times file to a timeline."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...model.arrays import NO_INDICES, Ints
from ...model.errors import ClipError
from ...model.policy import UNIT_DIGITS
from .columns import choose_columns, label
from .delimited import read_text
from .npy import read_npy
from .numbers import to_ticks
from .table import OWN_HEADER, Cells, Table, bad_times, cell_text

_FINEST_DIGITS = 9  # nanoseconds; further decimals are a float's noise
_SLOWEST_CLOCK_HZ = 600
_CLEAR_GRID_TICKS = 50
_GRID_FRAMES = 4096


@dataclass(frozen=True, eq=False)
class Times:
    ticks: Ints
    timescale: int
    cuts: Ints
    lost: Ints | None  # for each interval, by a frame counter that skips
    names: list[Cells]  # the columns that name image files, if they were asked for
    lines: Ints
    reading: str  # the column and the unit, to follow the file's name


def parse_times(
    data: bytes, column: str | int | None, unit: str | None, with_names: bool = False
) -> Times:
    table = read_npy(data) if data.startswith(b"\x93NUMPY") else read_text(data, column is not None)
    choice = choose_columns(table, column, unit)
    names = choice.names if with_names else []
    own = _own_columns(table)
    wanted = [choice.clock, *choice.counters, *names, *own]
    lines, loaded = table.load(wanted)
    if not len(lines):
        raise bad_times("it holds no rows of numbers")
    cells = dict(zip(wanted, loaded, strict=True))

    digits = UNIT_DIGITS[choice.unit]
    ticks, decimals = to_ticks(cells[choice.clock], lines, _FINEST_DIGITS - digits)
    timescale = 10 ** (digits + decimals)
    _check_order(ticks, cells[choice.clock], lines)
    cuts, lost = NO_INDICES, None
    for index in choice.counters:
        skipped, restarts = _count_losses(cells[index], lines)
        cuts = np.union1d(cuts, restarts) if len(restarts) else cuts
        if skipped.any():
            lost = skipped if lost is None else np.maximum(lost, skipped)
    first_clock = None
    if own:
        cuts = np.union1d(cuts, np.flatnonzero(cells[own[1]][:-1] == b""))
        first_clock = _stated_clock(to_ticks(cells[own[0]], lines, 0)[0], ticks, timescale)
    first_clock = first_clock or _hidden_clock(ticks, timescale)
    if first_clock and (exact := _on_clock(ticks, timescale, first_clock)) is not None:
        ticks, timescale = exact, first_clock
    place = f", {label(table, choice.clock)}" if len(table.header) > 1 else ""
    named = [cells[index] for index in names]
    return Times(ticks, timescale, cuts, lost, named, lines, f"{place} in {choice.unit}")


def _own_columns(table: Table) -> list[int]:
    is_ours = table.header[: len(OWN_HEADER)] == OWN_HEADER
    return [OWN_HEADER.index("ticks"), OWN_HEADER.index("interval_ticks")] if is_ours else []


def _check_order(ticks: Ints, cells: Cells, lines: Ints) -> None:
    is_back = ticks[1:] < ticks[:-1]
    if is_back.any():
        at = int(is_back.argmax()) + 1
        raise ClipError(
            f"time runs backwards at line {lines[at]:,}: "
            f"{cell_text(cells[at])} after {cell_text(cells[at - 1])}",
            "time-runs-backwards",
        )


def _count_losses(cells: Cells, lines: Ints) -> tuple[Ints, Ints]:
    """The frames that a counter skips in each interval, and where it stalls or starts again."""
    steps = np.diff(to_ticks(cells, lines, 0)[0])
    if (steps == 1).all():
        return steps - 1, NO_INDICES
    # Counters of 8 to 32 bits wrap to 0, and GigE Vision's 16 bits to 1.
    steps[np.isin(-steps, (2**8 - 1, 2**16 - 2, 2**16 - 1, 2**24 - 1, 2**32 - 1))] = 1
    stride = int(np.gcd.reduce(steps[steps > 0])) or 1  # every other frame may be kept on purpose
    return np.maximum(steps // stride - 1, 0), np.flatnonzero(steps <= 0)


def _stated_clock(own_ticks: Ints, ticks: Ints, timescale: int) -> int | None:
    return round(own_ticks.item(-1) * timescale / ticks.item(-1)) if ticks[-1] else None


def _hidden_clock(ticks: Ints, timescale: int) -> int | None:
    """The rate of a coarser clock whose ticks were written as decimals, such as 1/600 s.

    Its rounding would otherwise count as jitter. Intervals differ by one of its ticks.
    """
    lengths = np.sort(np.diff(ticks[:_GRID_FRAMES]))
    gaps = np.diff(lengths)
    gaps = gaps[gaps > 2]
    if not len(gaps) or gaps.min() < _CLEAR_GRID_TICKS or lengths[0] < 1.9 * gaps.min():
        return None
    span = ticks[:_GRID_FRAMES].item(-1)
    steps = int(np.rint(lengths / gaps.min()).sum())
    rate = round(steps * timescale / span)
    return rate if rate >= _SLOWEST_CLOCK_HZ and timescale % rate else None


def _on_clock(ticks: Ints, timescale: int, rate: int) -> Ints | None:
    """The times in ticks of `rate`, if each is one to within the last decimal."""
    if not 0 < rate <= timescale:
        return None
    exact = ticks * (rate / timescale)
    whole = np.rint(exact)
    return whole.astype(np.int64) if np.abs(exact - whole).max() <= 1.1 * rate / timescale else None
