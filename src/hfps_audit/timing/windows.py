"""Averaging windows: the label's offset δ, and which are evenly spaced (the paper's section 3)."""

from math import sqrt

import numpy as np

from ..model.arrays import Bools, Floats, Ints, prefix_sums, ranges, true_runs
from ..model.results import Prediction
from .uniformity import Spacing, avoids, fault_free_runs

_EXACT_SEARCH_WINDOWS = 2_000_000


def parity_offset(size: int) -> float:
    """δ under perfect timing."""
    return 0.0 if size % 2 else 1 / (2 * (size - 1))


def predict(held_fraction: float, size: int) -> Prediction:
    """δ at an odd size if holds fell independently (the paper's P3), taken as Gaussian."""
    p, m = held_fraction, size // 2
    weights = m * (m + 1) * (2 * m + 1) / (3 * size**2)
    sd = sqrt(p * (1 - p) * weights) / (max(size - 1, 1) * (1 + p))
    return Prediction(sd, 0.674 * sd, 1.96 * sd)


def measure_windows(spacing: Spacing, size: int) -> tuple[Floats, Bools]:
    """For each first frame: δ, and whether the window's frames are evenly spaced."""
    ticks = spacing.ticks
    count = len(ticks) - size + 1
    if count <= 0:
        return np.empty(0), np.empty(0, bool)
    offsets: Ints | Floats
    frames = slice(count), slice(size // 2, size // 2 + count), slice(size, None)
    if size * int(ticks[-1]) < 1 << 63:
        offsets = _label_offsets(prefix_sums(ticks), ticks, size, *frames)
    else:  # only Python's integers are wide enough
        wide = ticks.astype(object)
        offsets = _label_offsets(np.append(0, wide.cumsum()), wide, size, *frames).astype(float)
    if spacing.timing_class == "uniform":
        is_even = np.ones(count, bool)
    else:
        is_even = _within_limit(spacing, size, offsets)
        if len(spacing.faults):
            is_even &= avoids(spacing.faults, len(ticks), size - 1)
    spans = ticks[size - 1 :] - ticks[:count]
    if size == 1 or len(spacing.short) or len(spacing.cuts) or spacing.lost is not None:
        np.maximum(spans, 1, out=spans)  # a window of no duration has no offset either
    deltas = spans * float(size)
    return np.divide(offsets, deltas, out=deltas), is_even


def within_stretches(spacing: Spacing, values: Floats, span: int) -> Floats:
    """Those of `values`, one for each start, whose next `span` intervals hold no cut."""
    if not len(spacing.cuts) or not len(values):
        return values
    return values.compress(avoids(spacing.cuts, len(spacing.ticks), span))


def pack(usable: Bools, size: int) -> Ints:
    """The earliest usable window, then the earliest that starts after it ends, and so on."""
    firsts: list[int] = []
    for start, end in zip(*(edges.tolist() for edges in true_runs(usable)), strict=True):
        firsts += range(max(start, firsts[-1] + size) if firsts else start, end, size)
    return np.array(firsts, np.int64)


def disjoint_runs(usable: Bools, size: int) -> tuple[Ints, Ints]:
    """The first and last frame of ranges in which every window is usable, each frame in one."""
    runs, free = [], 0
    for start, end in zip(*(edges.tolist() for edges in true_runs(usable)), strict=True):
        if max(start, free) < end:
            runs.append((max(start, free), end + size - 2))
            free = end + size - 1
    first, last = np.array(runs, np.int64).reshape(-1, 2).T
    return first, last


def longest_odd_window(spacing: Spacing) -> int:
    """The largest odd size at which some window is evenly spaced."""
    firsts, lengths = fault_free_runs(spacing)
    size = int(lengths.max() - 1) | 1
    if spacing.timing_class == "uniform":
        return size
    sums = prefix_sums(spacing.ticks)

    def search(size: int) -> tuple[bool, int]:
        fits = lengths >= size
        starts = ranges(firsts[fits], lengths[fits] - size + 1)
        offsets = _label_offsets(
            sums, spacing.ticks, size, starts, starts + size // 2, starts + size
        )
        return bool(_within_limit(spacing, size, offsets).any()), len(starts)

    budget = _EXACT_SEARCH_WINDOWS
    while budget > 0:
        found, tried = search(size)
        if found:
            return size
        size, budget = size - 2, budget - tried - len(lengths)
    # Trying every size is quadratic on a long, uneven stretch. Bisection ends on one that exists.
    good, bad = 1, size + 2
    while bad - good > 2:
        middle = (good + bad) // 2 | 1
        good, bad = (middle, bad) if search(middle)[0] else (good, middle)
    return good


def _label_offsets(
    sums: Ints, ticks: Ints, size: int, first: slice | Ints, label: slice | Ints, stop: slice | Ints
) -> Ints:
    """N times the distance from the windows' mean time to their label's.

    The sums may wrap around 64 bits: the result is exact as long as it fits itself.
    """
    offsets = ticks[label] * size
    offsets -= sums[stop]
    offsets += sums[first]
    return offsets


def _within_limit(spacing: Spacing, size: int, offsets: Ints | Floats) -> Bools:
    """Whether the timing term, the offset less the parity term, is within the clip's limit."""
    parity = 0 if size % 2 else spacing.slot_ticks / 2
    low, high = parity - spacing.tolerance_ticks, parity + spacing.tolerance_ticks
    return (offsets >= -int(-low * size // 1)) & (offsets <= int(high * size // 1))
