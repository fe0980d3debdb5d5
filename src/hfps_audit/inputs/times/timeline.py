"""From the bytes of a times file to a timeline."""

from typing import NamedTuple

import numpy as np

from ...model.arrays import NO_INDICES, Ints
from ...model.clip import Clip, Note, Origin
from ...model.errors import ClipError
from ...model.limits import MAX_SPAN_TICKS, MAX_TABLE_BYTES, check_limit
from ...model.policy import tick_seconds
from ...model.wording import counted
from ..byte_reader import Reader
from ..kinds import refuse_by_start
from .columns import choose_columns, label
from .delimited import read_text
from .npy import read_npy
from .numbers import to_counts, to_ticks
from .order import count_losses, time_order, unwrapped
from .table import OWN_HEADER, Cells, unclear_times

_FINEST_CLOCK_HZ = 10**9  # further decimals are a float's noise
_SLOWEST_CLOCK_HZ = 600
_CLEAR_GRID_TICKS = 50
_GRID_FRAMES = 4096


class Times(NamedTuple):
    clip: Clip  # with no pictures
    names: list[Cells]  # the columns that name image files, if they were asked for
    lines: Ints


def parse_times(
    reader: Reader, title: str, column: str | int | None, unit: str | None, with_names: bool = False
) -> Times:
    """`title` is what a report calls the file."""
    check_limit(reader.size, MAX_TABLE_BYTES, "bytes of times")
    data = reader.read(0, reader.size)
    refuse_by_start(data)
    table = read_npy(data) if data.startswith(b"\x93NUMPY") else read_text(data, column is not None)
    choice = choose_columns(table, column, unit)
    names = choice.names if with_names else []
    own = [OWN_HEADER.index(name) for name in ("ticks", "interval_ticks") if table.is_ours]
    wanted = [choice.clock, *choice.counters, *names, *own, *choice.others]
    lines, loaded = table.load(wanted)
    cells = dict(zip(wanted, loaded, strict=True))

    ticks, timescale = _read_clock(cells[choice.clock], lines, choice.unit)
    for index in choice.others:
        if _has_other_gaps(ticks, cells[index], lines):
            raise unclear_times(
                f"{label(table, choice.clock)} is even, but {label(table, index)} may be the real "
                "clock, and has gaps. Give --time-column"
            )
    counters = [to_counts(cells[index], lines) for index in choice.counters]
    notes: tuple[Note, ...] = ()
    if (is_back := ticks[1:] < ticks[:-1]).any():
        order = time_order(ticks, counters, cells[choice.clock], lines)
        late = lines[1:][is_back].tolist()
        listed = ", ".join(map(str, late[:6])) + ", ..." * (len(late) > 6)
        message = f"{counted(len(late), 'row')} out of order, and sorted by time: line {listed}"
        notes = (("rows-out-of-order", message),)
        ticks, lines = ticks[order] - ticks.min(), lines[order]
        counters = [counts[order] for counts in counters]
        cells = {index: each[order] for index, each in cells.items()}
    cuts, lost = NO_INDICES, None
    for counts in counters:
        skipped, restarts = count_losses(counts, ticks)
        cuts = np.union1d(cuts, restarts) if len(restarts) else cuts
        if skipped.any():
            lost = skipped if lost is None else np.maximum(lost, skipped)
    first_clock = None
    if own:
        cuts = np.union1d(cuts, np.flatnonzero(cells[own[1]][:-1] == b""))
        own_span = to_ticks(cells[own[0]], lines, 0)[0].item(-1)
        first_clock = round(own_span * timescale / ticks.item(-1)) if ticks[-1] else None
    first_clock = first_clock or _hidden_clock(ticks, timescale)
    if first_clock and (exact := _on_clock(ticks, timescale, first_clock)) is not None:
        ticks, timescale = exact, first_clock
    place = f", {label(table, choice.clock)}" if len(table.header) > 1 else ""
    origin = Origin(timed_by=f"{title}{place} in {choice.unit}")
    clip = Clip(ticks, timescale, cuts, origin, notes=notes, lost=lost)
    return Times(clip, [cells[index] for index in names], lines)


def _read_clock(cells: Cells, lines: Ints, unit: str) -> tuple[Ints, int]:
    """Ticks from the first row, in the order of the rows, and how many make a second."""
    seconds = tick_seconds(unit)
    ticks, decimals = to_ticks(cells, lines, len(str(int(seconds * _FINEST_CLOCK_HZ))) - 1)
    tick = seconds / 10**decimals
    ticks = unwrapped(ticks, 10**decimals, float(1 / tick))
    check_limit(int(np.ptp(ticks)) * tick.numerator, MAX_SPAN_TICKS, "ticks of duration")
    return ticks * tick.numerator, tick.denominator


def _has_other_gaps(ticks: Ints, cells: Cells, lines: Ints) -> bool:
    """Whether another column is as steady as a clock, and has long intervals that `ticks` lacks."""
    try:
        other, _ = _read_clock(cells, lines, "ms")  # any unit will do
    except ClipError:
        return False
    ours, theirs = (np.diff(each) / (np.median(np.diff(each)) or 1) for each in (ticks, other))
    is_steady = np.mean(np.abs(theirs - np.rint(theirs)) < 0.1) > 0.9 and theirs.min() > 0.5
    return bool(is_steady and theirs.max() > 1.5 >= ours.max())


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
