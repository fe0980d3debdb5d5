"""The sensor's slot Δ and the clock's step q, from the intervals between frames."""

import numpy as np

from ..model.arrays import Ints, true_runs

Counts = tuple[tuple[int, int], ...]  # values in rising order, and how often each occurs

SLOT_RATIO = 1.5  # an interval within this factor of Δ is one slot long
_SLOWEST_CLOCK_HZ = 600  # a common divisor that is coarser than this is the frame rate itself
_LONG_RUN = 100
_COUNTABLE_SLOTS = 8  # the slots in a longer gap cannot be counted for certain
_SNAP_FACTORS = 1.0025 ** np.array(sorted(range(-120, 121), key=abs))  # nearest to 1 first


def histogram(intervals: Ints) -> tuple[Ints, Ints]:
    """The distinct intervals in rising order, and how often each occurs."""
    if not len(intervals) or intervals.max() > 4096 + 2 * len(intervals):
        return np.unique(intervals, return_counts=True)
    counts = np.bincount(intervals)
    values = counts.nonzero()[0]
    return values, counts[values]


def as_counts(values: Ints, counts: Ints) -> Counts:
    return tuple(zip(values.tolist(), counts.tolist(), strict=True))


def brief_histogram(values: Ints, counts: Ints, slot: float) -> Counts:
    """The histogram as pairs. Over 64 distinct intervals are grouped by tenths of a slot."""
    if len(values) > 64:
        width = max(1, round(slot / 10))
        values, starts = np.unique((values + width // 2) // width * width, return_index=True)
        counts = np.add.reduceat(counts, starts)
    return as_counts(values, counts)


def clock_step(values: Ints, timescale: int) -> int:
    """The resolution of the clock that first timed the frames; a remux multiplies timescales."""
    step = int(np.gcd.reduce(values))
    return step if step and timescale >= _SLOWEST_CLOCK_HZ * step else 1


def nominal_interval(intervals: Ints, values: Ints, counts: Ints, step: int) -> float:
    """Δ in ticks, given the histogram of `intervals`; 0 where no interval is positive."""
    if len(values) and values[0] == 0:
        values, counts = values[1:], counts[1:]
    if not len(values):
        return 0.0
    if values[0] == 1 and _are_squeezed(values, counts):
        values, counts = values[1:], counts[1:]
    if values[-1] <= SLOT_RATIO * values[0]:
        return int(values @ counts) / int(counts.sum())

    running = counts.cumsum()
    tenth, median = values[running.searchsorted([running[-1] / 10, running[-1] / 2])].tolist()
    # The median is two slots long when most intervals are held, so shorter candidates go first.
    near_tenth = tenth if median <= (_COUNTABLE_SLOTS + 0.5) * tenth else 0
    for seed in (_long_run_seed(intervals, values, counts, tenth), near_tenth):
        if seed:
            slot = _settle(values, counts, seed, step)
            if abs(median - round(median / slot) * slot) <= step + 0.2 * slot:
                break
    else:
        slot = _settle(values, counts, median, step)
    if 2 * step <= values[0] and slot < _COUNTABLE_SLOTS * step:
        slot = _snap(values, counts, slot, step)
    return _refine(values, counts, slot, step)


def _are_squeezed(values: Ints, counts: Ints) -> bool:
    """Whether the one-tick intervals are a muxer's way to keep overlapping frames in order."""
    running = counts[1:].cumsum()
    if not len(running) or 10 * running[-1] < counts[0]:
        return False
    return bool(values[1 + running.searchsorted(running[-1] / 2)] > _COUNTABLE_SLOTS)


def _long_run_seed(intervals: Ints, values: Ints, counts: Ints, tenth: int) -> int:
    """A typical interval of the longest run of markedly shorter ones, if it is long enough."""
    ceiling = 0.75 * tenth
    if counts[values <= ceiling].sum() < _LONG_RUN:
        return 0
    starts, ends = true_runs((intervals <= ceiling) & (intervals >= values[0]))
    longest = (ends - starts).argmax()
    run = np.sort(intervals[starts[longest] : ends[longest]])
    return int(run[len(run) // 10]) if len(run) >= _LONG_RUN else 0


def _settle(values: Ints, counts: Ints, seed: int, step: int) -> float:
    """Average the intervals that are one slot long, until that set stops changing."""
    # On a coarse clock 2, 3 and 4 steps all lie near 3, but 2 and 4 cannot both be one slot.
    is_coarse = seed <= 3 * step and 2 * step in values
    slot, bounds = float(seed), (0, 0)
    for _ in range(16):
        longest = min(slot * SLOT_RATIO, 3 * step) if is_coarse else slot * SLOT_RATIO
        low, high = values.searchsorted(slot / SLOT_RATIO), values.searchsorted(longest, "right")
        if (int(low), int(high)) == bounds:
            break
        bounds = int(low), int(high)
        slot = int(values[low:high] @ counts[low:high]) / int(counts[low:high].sum())
    return slot


def _snap(values: Ints, counts: Ints, slot: float, step: int) -> float:
    """The nearest slot of which the most intervals are rounded multiples.

    On a coarse clock the mean of the one-slot intervals can be too far off to count slots with.
    """
    near = values <= _COUNTABLE_SLOTS * slot
    values, counts = values[near, None], counts[near]
    candidates = np.maximum(slot * _SNAP_FACTORS, 2.001 * step)  # under 2, anything fits
    slots = np.maximum(np.rint(values / candidates), 1)
    fitting = counts @ (np.abs(values - slots * candidates) < step)
    return float(candidates[fitting.argmax()])


def _refine(values: Ints, counts: Ints, slot: float, step: int) -> float:
    """Count in the held intervals that are whole slots, so that rounding errors cancel."""
    slots = np.rint(values / slot)
    is_whole = np.abs(values - slots * slot) <= step * (1 + 0.15 * slots)
    is_one = (values >= slot / SLOT_RATIO) & (values <= slot * SLOT_RATIO)
    slots[is_one] = 1
    weights = counts * (is_one | (is_whole & (slots >= 2) & (slots <= _COUNTABLE_SLOTS)))
    return int(values @ weights) / float(slots @ weights) if weights.any() else slot
