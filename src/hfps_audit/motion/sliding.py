"""Looks along an array from each of its places at once."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..model.arrays import Bools, Floats, prefix_sums


def shifted(values: Floats, by: int) -> Floats:
    """`result[i]` is `values[i + by]`, or NaN beyond the ends."""
    padding = np.full(abs(by), np.nan)
    return np.concatenate([padding, values, padding])[abs(by) + by :][: len(values)]


def moved(flags: Bools, by: int) -> Bools:
    """`result[i]` is `flags[i + by]`, or False beyond the ends."""
    is_set: Bools = shifted(flags.astype(float), by) == 1
    return is_set


def near(flags: Bools, reach: int) -> Bools:
    """The places at most `reach` from a flag."""
    sums, places = prefix_sums(flags), np.arange(len(flags))
    return sums.take(places + reach + 1, mode="clip") > sums.take(places - reach, mode="clip")


def run_maxima(values: Floats, longest: int) -> Iterator[tuple[int, Floats]]:
    """Each length up to `longest`, with the largest value in the run that starts at each place."""
    largest = values
    for length in range(1, longest + 1):
        yield length, largest
        largest = np.maximum(largest, shifted(values, length))


def covered(is_start: Bools, length: int) -> Bools:
    """The places in the runs of `length` that start where `is_start`."""
    is_covered: Bools = np.any([moved(is_start, -by) for by in range(length)], axis=0)
    return is_covered
