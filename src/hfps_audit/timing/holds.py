"""How held intervals fall (the paper's section 4.4), and what kind of trouble that makes."""

from collections import Counter
from dataclasses import dataclass
from math import sqrt
from typing import Any, Literal

import numpy as np

from ..model.arrays import Bools, Ints, true_runs
from .lines import sharpest_bend
from .rhythm import MOST_INTERVALS, NULL_DRAWS, find_rhythm
from .slots import Counts, as_counts, histogram
from .uniformity import Spacing, clean_middle, held_share_over_time, measure_spacing

Pattern = Literal[
    "rounding", "cuts", "ends", "periodic", "isolated", "rate-change", "scattered", "jitter"
]


@dataclass(frozen=True)
class Holds:
    pattern: Pattern
    durations: Counts  # in ticks
    slots: Counts
    onset_frame: int | None
    onset_seconds: float | None
    gaps: Counts  # intervals from one hold to the next
    gap_sd: float | None
    run_lengths: Counts  # of consecutive holds
    held_share_by_decile: tuple[float, ...]
    tested_first_frame: int  # the stretch that the figures below describe
    tested_intervals: int
    autocorrelation: tuple[float, ...]
    null_draws: int
    null_band: float | None
    p_value: float | None
    period_frames: float | None
    period_ms: float | None
    period_hz: float | None


def describe_holds(spacing: Spacing, slowdown: float = 1.0) -> Holds:
    """`slowdown` turns the period's playback time into capture time."""
    ticks, held = spacing.ticks, spacing.held
    is_held = np.zeros(len(ticks) - 1, bool)
    is_held[held] = True
    intervals = np.delete(np.diff(ticks), spacing.cuts)
    slots = np.rint(intervals / (spacing.slot_ticks or 1)).astype(np.int64)
    gaps = as_counts(*histogram(np.diff(held)[np.diff(spacing.cuts.searchsorted(held)) == 0]))
    starts, ends = true_runs(is_held)

    first, stop = _tested_stretch(spacing)
    rhythm = find_rhythm(is_held[first:stop])
    period_ms = None
    if rhythm.period_frames:
        frame_seconds = int(ticks[stop] - ticks[first]) / (stop - first) / spacing.timescale
        period_ms = 1000 * rhythm.period_frames * frame_seconds / slowdown
    return Holds(
        pattern=_pattern(spacing, intervals, slots, is_held, bool(rhythm.period_frames)),
        durations=spacing.durations,
        slots=as_counts(*histogram(slots)),
        onset_frame=int(held[0]) if len(held) else None,
        onset_seconds=int(ticks[held[0]]) / spacing.timescale if len(held) else None,
        gaps=gaps,
        gap_sd=_counts_sd(gaps),
        run_lengths=as_counts(*histogram(ends - starts)),
        held_share_by_decile=tuple(held_share_over_time(spacing, 10).tolist()),
        tested_first_frame=first,
        tested_intervals=stop - first,
        null_draws=NULL_DRAWS,
        period_ms=period_ms,
        period_hz=period_ms and 1000 / period_ms,
        **rhythm._asdict(),
    )


def pool(clips: list[Holds]) -> dict[str, Any]:
    """Over the clips that have holds, except for `patterns`, which counts every clip."""
    held = [holds for holds in clips if holds.onset_frame is not None]
    slots, gaps, runs = (_merged(held, name) for name in ("slots", "gaps", "run_lengths"))
    lags = zip(*(holds.autocorrelation for holds in held if holds.autocorrelation), strict=False)
    periods = [holds.period_frames for holds in held if holds.period_frames]
    return {
        "clips": len(held),
        "patterns": dict(Counter(holds.pattern for holds in clips)),
        "held_fraction": sum(size * n for size, n in runs) / max(sum(n for _, n in slots), 1),
        "slots": slots,
        "gaps": gaps,
        "gap_sd": _counts_sd(gaps),
        "run_lengths": runs,
        "autocorrelation": [float(np.median(values)) for values in lags],
        "period_frames": float(np.median(periods)) if periods else None,
    }


def _counts_sd(pairs: Counts) -> float | None:
    if not pairs:
        return None
    values, counts = np.array(pairs, float).T
    return sqrt(np.average((values - np.average(values, weights=counts)) ** 2, weights=counts))


def _merged(clips: list[Holds], name: str) -> Counts:
    total = sum((Counter(dict(vars(holds)[name])) for holds in clips), Counter[int]())
    return tuple(sorted(total.items()))


def _tested_stretch(spacing: Spacing) -> tuple[int, int]:
    """Intervals around the median hold: from the onset on, between cuts, and capped in length."""
    if not len(spacing.held):
        return 0, 0
    middle = int(spacing.held[len(spacing.held) // 2])
    bounds = np.concatenate([[-1], spacing.cuts, [len(spacing.ticks) - 1]])
    after = bounds.searchsorted(middle)
    low, high = max(int(bounds[after - 1]) + 1, int(spacing.held[0])), int(bounds[after])
    first = max(low, min(middle - MOST_INTERVALS // 2, high - MOST_INTERVALS))
    return first, min(high, first + MOST_INTERVALS)


def _pattern(
    spacing: Spacing, intervals: Ints, slots: Ints, is_held: Bools, has_period: bool
) -> Pattern:
    odd_count = len(spacing.faults) - len(spacing.cuts)
    if spacing.timing_class == "uniform":
        return "rounding"
    if len(spacing.cuts) and not odd_count and spacing.residual_ticks <= 2 * spacing.limit_ticks:
        return "cuts"
    if clean_middle(spacing):
        return "ends"
    if has_period:
        return "periodic"
    tolerance = max(1.1 * spacing.step_ticks, 0.1 * spacing.slot_ticks)
    is_whole = (np.abs(intervals - slots * spacing.slot_ticks) <= tolerance) & (slots > 0)
    on_slots = odd_count > 0 and is_whole.sum() >= 0.9 * len(intervals) - 1
    starts, ends = true_runs(is_held)
    is_few = on_slots and odd_count <= max(5, len(intervals) // 100)
    if is_few and (ends - starts <= 5).all():
        return "isolated"
    if _changes_rate(spacing, intervals):
        return "rate-change"
    return "scattered" if on_slots and 2 * len(spacing.held) > odd_count else "jitter"


def _changes_rate(spacing: Spacing, intervals: Ints) -> bool:
    """Each interval is much like the last, or the clip is two steady halves."""
    changes, centred = np.diff(intervals).astype(float), intervals - intervals.mean()
    if changes @ changes < 0.5 * (centred @ centred):
        return True
    bend = sharpest_bend(spacing.ticks)
    halves = spacing.ticks[: bend + 1], spacing.ticks[bend:]
    return all(
        len(half) >= 8 and measure_spacing(half, spacing.timescale).timing_class != "non-uniform"
        for half in halves
    )
