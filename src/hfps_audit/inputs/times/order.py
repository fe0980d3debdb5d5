"""Why a clock or a frame counter steps back: it wraps, rows are out of order, or it restarts."""

import numpy as np

from ...model.arrays import Ints, prefix_sums
from ...model.errors import ClipError
from .table import Cells, cell_text

_CLOCK_PERIODS = tuple(2**bits for bits in (16, 20, 24, 31, 32, 40, 48))
_PERIODS_SECONDS = (60, 128, 3600, 43200, 86400)  # 128 is FireWire's, in older FLIR cameras
_COUNTER_PERIODS = (*(2**bits for bits in range(7, 33)), *(10**n for n in range(2, 10)))
_LONGEST_WRAP_FRAMES = 100  # a longer gap at a wrap cannot be told from a restart
_SURE_WRAP_FRAMES = 8  # so few are believed without the clock
_FIRST_ROWS = 4  # a time before the first row's, later than this, is a restart


def unwrapped(ticks: Ints, per_unit: int, per_second: float) -> Ints:
    """A wrap is a step back that one period of a known kind of clock makes an ordinary step."""
    steps = np.diff(ticks)
    if not len(steps) or steps.min() >= 0:
        return ticks
    longest = _LONGEST_WRAP_FRAMES * np.median(np.abs(steps))
    periods = {period * scale for period in _CLOCK_PERIODS for scale in (1, per_unit)}
    periods |= {round(period * per_second) for period in _PERIODS_SECONDS}
    span = int(np.ptp(ticks))
    period = min((each for each in periods if span < each <= 2 * span), default=0)
    is_wrap = np.abs(np.abs(steps) - period) <= min(longest, period / 4)
    return prefix_sums(steps - period * np.sign(steps) * is_wrap)


def time_order(ticks: Ints, counters: list[Ints], cells: Cells, lines: Ints) -> Ints:
    """The rows in time order. Sorting must not shuffle together the runs of a clock that resets."""
    order = ticks.argsort(kind="stable")
    is_back = ticks[1:] < ticks[:-1]
    # A row or a block that is out of place breaks the sequence in three places at most.
    is_shuffle = np.count_nonzero(np.diff(order) != 1) > 3 * np.count_nonzero(is_back)
    # A counter that goes on rising says that the rows are in order, and the clock is not.
    is_in_order = any((np.diff(counts)[is_back] > 0).any() for counts in counters)
    if is_shuffle or is_in_order or (ticks[_FIRST_ROWS:] < ticks[0]).any():
        at = int(is_back.argmax()) + 1
        step = f"{cell_text(cells[at])} after {cell_text(cells[at - 1])}"
        raise ClipError(f"time runs backwards at line {lines[at]:,}: {step}", "time-runs-backwards")
    return order


def count_losses(counts: Ints, ticks: Ints) -> tuple[Ints, Ints]:
    """The frames that a counter skips in each interval, and where it stalls or starts again."""
    steps = np.diff(counts)
    stride = int(np.gcd.reduce(steps[steps > 0])) or 1  # every other frame may be kept on purpose
    if len(back := np.flatnonzero(steps < 0)):
        intervals = np.diff(ticks)
        by_clock = intervals[back] / max(np.median(intervals), 1)
        span = int(counts.max()) - min(int(counts.min()), 0)
        period = min((each for each in _COUNTER_PERIODS if each > span), default=0)
        frames = (steps[back] + period) // stride
        # GigE Vision's 16 bits leave out 0. Only the clock tells that from a lost frame.
        is_gige = period == 2**16 and stride == 1 and counts.min() == 1
        frames -= is_gige & (frames > 1) & (by_clock < frames - 0.5)
        is_wrap = (frames > 0) & ((frames <= _SURE_WRAP_FRAMES) | (np.abs(frames - by_clock) < 1))
        steps[back[is_wrap]] = frames[is_wrap] * stride
    return np.maximum(steps // stride - 1, 0), np.flatnonzero(steps <= 0)
