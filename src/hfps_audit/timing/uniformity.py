"""Whether frames are evenly spaced, and where they are not (Al Shafi and Suma, section 4.1)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..model.arrays import NO_INDICES, Bools, Floats, Ints
from ..model.results import TimingClass
from .late_stamps import find_late_stamps
from .lines import drift_explains, residuals, rounding_explains
from .slots import SLOT_RATIO, Counts, brief_histogram, clock_step, histogram, nominal_interval

ResidualCause = Literal["rounding", "drift"]

_LIMIT_STEPS = 0.75
_LIMIT_SLOTS = 0.075
_ODD_LIMITS = 3  # an interval this far off is too much even for a window of three frames
_ROUNDING_STEPS = 1.1
_SHORT_SHARE = 0.01
_WINDOWS_TICK_SECONDS = (0.01555, 0.01565)  # the step of its ordinary clock
_WINDOWS_LONG_SHARE, _WINDOWS_STEPS = 0.03, 0.8
_SLACK_TICKS = 1e-9  # a value exactly at the limit must not fall past it by float error
END_FRAMES = 32  # a stream copy disturbs at most a reordering group at each end


@dataclass(frozen=True, eq=False)
class Spacing:
    """Interval `i` lies between frames `i` and `i + 1`; the arrays of faults list such i."""

    ticks: Ints
    timescale: int
    cuts: Ints
    held: Ints
    short: Ints
    odd: Ints  # within a factor of 1.5 of the slot, and still far from it
    faults: Ints  # all four, in order
    durations: Counts  # ticks, and how many intervals have that length
    interval_count: int  # cuts are left out of this, and of every figure below
    duration_ticks: int
    slot_ticks: float  # Δ; 0 where all frames share one time
    step_ticks: int  # q
    missing_frames: int
    residual_ticks: float
    limit_ticks: float
    timing_class: TimingClass
    explained_by: ResidualCause | None  # why a clip past the limit is uniform all the same
    lost: Ints | None = None  # frames in each interval, where its length does not say
    is_rough: bool = False  # the stamps vary too much to show how the frames were spaced

    @property
    def nominal_fps(self) -> float | None:
        return self.timescale / self.slot_ticks if self.slot_ticks else None

    @property
    def effective_fps(self) -> float | None:
        if not self.duration_ticks:
            return None
        return self.interval_count * self.timescale / self.duration_ticks

    @property
    def held_fraction(self) -> float:
        return len(self.held) / max(self.interval_count, 1)

    @property
    def is_ambiguous(self) -> bool:
        """At under two clock steps a frame, rounding and a lost frame look alike."""
        return len(self.faults) > len(self.cuts) and 0 < self.slot_ticks < 2 * self.step_ticks

    @property
    def tolerance_ticks(self) -> float:
        """The limit, for comparisons."""
        return self.limit_ticks + _SLACK_TICKS


def measure_spacing(
    ticks: Ints, timescale: int, cuts: Ints = NO_INDICES, lost: Ints | None = None
) -> Spacing:
    """`ticks` is sorted and has at least two frames. `lost` is what a frame counter says."""
    intervals = ticks[1:] - ticks[:-1]
    kept = np.delete(intervals, cuts) if len(cuts) else intervals
    values, counts = histogram(kept)
    step = clock_step(values, timescale)
    slot = nominal_interval(kept, values, counts, step)
    is_rough = False
    if slot and values[-1] > slot * SLOT_RATIO:
        on_slots = _are_whole_slots(values, counts, slot, step)
        if not on_slots or values[0] < slot / SLOT_RATIO:
            counted = None if lost is None else np.delete(lost, cuts)
            late = find_late_stamps(kept, slot, on_slots, counted)
            # On a coarse clock any interval is near a whole slot, but a sensor gives no short ones.
            has_short = counts @ (values < slot / SLOT_RATIO) > _SHORT_SHARE * len(kept)
            if on_slots and has_short and slot < 8 * step and not (late and late.is_rough):
                rough = find_late_stamps(kept, slot, False, counted)
                late = rough if rough and rough.is_rough else late
            if late:
                is_rough = late.is_rough
                slot = slot if on_slots and not is_rough else late.slot_ticks
                lost = np.insert(late.lost, cuts - np.arange(len(cuts)), 0)
        if lost is None and _is_windows_clock(kept, slot, timescale):
            slot, lost, is_rough = float(kept.mean()), np.zeros_like(intervals), True

    held = short = NO_INDICES
    missing_frames = 0
    # Whole-tick bounds keep the comparisons on the full array in integers.
    longest, shortest = int(slot * SLOT_RATIO), max(1, -int(-slot // SLOT_RATIO))
    if len(cuts):
        intervals[cuts] = shortest if slot else 1
    if slot and values[-1] > longest:
        held = (intervals > longest).nonzero()[0]
        missing_frames = int((np.rint(values / slot) - 1) @ (counts * (values > longest)))
    if len(values) and values[0] < shortest:
        short = (intervals < shortest).nonzero()[0]
    limit = max(_LIMIT_STEPS * step, _LIMIT_SLOTS * slot)
    odd, single = NO_INDICES, values[(values >= shortest) & (values <= longest)]
    if (np.abs(single - slot) > _ODD_LIMITS * limit).any():
        odd = stand_out(ticks, cuts, slot, _ODD_LIMITS * limit)
    if lost is not None:  # then a long interval where nothing was lost is only odd
        is_held = lost > 0
        is_held[cuts] = False
        odd = np.union1d(odd, held)
        odd, short = odd[~is_held[odd]], short[~is_held[short]]
        held, missing_frames = is_held.nonzero()[0], int(lost[is_held].sum())
    others = len(short) + len(cuts) + len(odd)
    faults = np.sort(np.concatenate([held, short, odd, cuts]), kind="stable") if others else held
    del intervals, kept

    errors = timing_errors(ticks, cuts, slot)
    residual = float(max(errors.max(), -errors.min()))
    timing_class: TimingClass = "non-uniform"
    explained_by: ResidualCause | None = None
    if not len(faults):
        timing_class, explained_by = _classify(ticks, errors, residual, limit + _SLACK_TICKS, step)
    return Spacing(
        ticks=ticks,
        timescale=timescale,
        cuts=cuts,
        held=held,
        short=short,
        odd=odd,
        faults=faults,
        durations=brief_histogram(values, counts, slot),
        interval_count=len(ticks) - 1 - len(cuts),
        duration_ticks=int(values @ counts),
        slot_ticks=slot,
        step_ticks=step,
        missing_frames=missing_frames,
        residual_ticks=residual,
        limit_ticks=limit,
        timing_class=timing_class,
        explained_by=explained_by,
        lost=lost,
        is_rough=is_rough,
    )


def stand_out(ticks: Ints, cuts: Ints, slot: float, margin: float) -> Ints:
    """The one-slot intervals that are over `margin` from the slot, and from a neighbour too.

    A steady stretch at another rate is evenly spaced, so only its ends stand out.
    """
    lengths = np.diff(ticks).astype(float)
    lengths[cuts] = np.nan
    lengths[(lengths > slot * SLOT_RATIO) | (lengths < slot / SLOT_RATIO)] = np.nan
    is_like_next = np.abs(np.diff(lengths)) <= margin
    is_steady = np.append(True, is_like_next) & np.append(is_like_next, True)
    return np.flatnonzero((np.abs(lengths - slot) > margin) & ~is_steady)


def slot_lengths(spacing: Spacing) -> Floats:
    """Each interval in slots, with the clock's rounding taken out."""
    if spacing.timing_class == "uniform":
        return np.ones(len(spacing.ticks) - 1)
    slot = spacing.slot_ticks or 1
    lengths = np.diff(spacing.ticks) / slot
    if spacing.lost is not None:
        lengths[spacing.held] = 1 + spacing.lost[spacing.held]
    whole = np.rint(lengths)
    is_rounded = np.abs(lengths - whole) <= _ROUNDING_STEPS * spacing.step_ticks / slot
    return np.where(is_rounded & (whole > 0), whole, lengths)


def slot_times(spacing: Spacing) -> Floats:
    """Each frame's time in slots. Rounding is not timing, so an even clip gives whole numbers."""
    return np.append(0.0, slot_lengths(spacing).cumsum())


def timing_errors(ticks: Ints, cuts: Ints, slot_ticks: float) -> Floats:
    """Each frame's distance from the least-squares line. A cut counts as exactly one slot."""
    if not len(cuts):
        return residuals(ticks)
    excess = np.zeros(len(ticks))
    excess[cuts + 1] = ticks[cuts + 1] - ticks[cuts] - slot_ticks
    return residuals(ticks - excess.cumsum())


def fault_free_runs(spacing: Spacing) -> tuple[Ints, Ints]:
    """The first frame and the length of each stretch between faults."""
    firsts = np.concatenate([[0], spacing.faults + 1, [len(spacing.ticks)]])
    return firsts[:-1], firsts[1:] - firsts[:-1]


def clean_middle(spacing: Spacing) -> tuple[int, int] | None:
    """The first and last frame of the uniform part, if all the faults are at the clip's ends."""
    frames = len(spacing.ticks)
    if not 0 < len(spacing.faults) <= 2 * END_FRAMES:
        return None
    firsts, lengths = fault_free_runs(spacing)
    first, length = int(firsts[lengths.argmax()]), int(lengths.max())
    margin = min(END_FRAMES, frames // 5)
    if length < 3 or first > margin or frames - first - length > margin:
        return None
    middle = measure_spacing(spacing.ticks[first : first + length], spacing.timescale)
    return (first, first + length - 1) if middle.timing_class == "uniform" else None


def held_share_over_time(spacing: Spacing, bins: int) -> Floats:
    """The held fraction in each of `bins` equal parts of the clip, or in each interval."""
    intervals = len(spacing.ticks) - 1
    bins = min(bins, intervals)
    edges = np.arange(bins + 1) * intervals // bins
    held_before = spacing.held.searchsorted(edges)
    return (held_before[1:] - held_before[:-1]) / (edges[1:] - edges[:-1])


def avoids(barred: Ints, frames: int, span: int) -> Bools:
    """For each start, whether none of the `span` intervals that follow it is in `barred`."""
    if not span:
        return np.ones(frames, bool)
    is_free = np.ones(frames - 1, bool)
    is_free[barred] = False
    covered = 1
    while covered < span:  # doubling: a few passes over bytes beat one prefix sum of int64
        shift = min(covered, span - covered)
        is_free = is_free[:-shift] & is_free[shift:]
        covered += shift
    return is_free


def _are_whole_slots(values: Ints, counts: Ints, slot: float, step: int) -> bool:
    """Whether nearly all the intervals are, as they are when a sensor's clock timed them."""
    slots = np.rint(values / slot)
    is_whole = np.abs(values - slots * slot) <= max(_ROUNDING_STEPS * step, 0.25 * slot)
    total = int(counts.sum())
    return bool(counts @ is_whole >= 0.8 * total and counts @ slots < 4 * total)


def _is_windows_clock(intervals: Ints, slot: float, timescale: int) -> bool:
    """A steady rate under 64 fps, stamped in steps of 15.6 ms, has long intervals all along.

    A camera at 64 fps has the same slot, but its losses are few, or bend the line of its times.
    """
    if not _WINDOWS_TICK_SECONDS[0] < slot / timescale < _WINDOWS_TICK_SECONDS[1]:
        return False
    long = np.count_nonzero(intervals > SLOT_RATIO * slot)
    is_common = long > max(2, _WINDOWS_LONG_SHARE * len(intervals))
    return bool(is_common and np.abs(residuals(intervals.cumsum())).max() <= _WINDOWS_STEPS * slot)


def _classify(
    ticks: Ints, errors: Floats, residual: float, limit: float, step: int
) -> tuple[TimingClass, ResidualCause | None]:
    if residual <= limit:
        return "uniform", None
    if rounding_explains(errors[None], step):
        return "uniform", "rounding"
    if drift_explains(ticks, limit, step):
        return "uniform", "drift"
    return "borderline" if residual <= 2 * limit else "non-uniform", None
