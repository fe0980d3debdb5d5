"""Looks along an array from each of its places at once."""

from __future__ import annotations

import numpy as np

from ..model.arrays import Bools, Floats, Image, prefix_sums


def shifted(values: Image, by: int) -> Image:
    """`result[i]` is `values[i + by]`. Beyond the ends it is NaN, or False."""
    result = np.full_like(values, False if values.dtype == bool else np.nan)
    count = max(len(values) - abs(by), 0)
    result[max(-by, 0) :][:count] = values[max(by, 0) :][:count]
    return result


def near(flags: Bools, reach: int) -> Bools:
    """The places at most `reach` from a flag."""
    sums, places = prefix_sums(flags), np.arange(len(flags))
    return sums.take(places + reach + 1, mode="clip") > sums.take(places - reach, mode="clip")


def running_median(values: Floats, reach: int) -> Floats:
    """Of the values at most `reach` from each place that are not NaN; of two, the larger."""
    nearby = np.sort([shifted(values, by) for by in range(-reach, reach + 1)], axis=0)
    medians: Floats = nearby[(~np.isnan(nearby)).sum(axis=0) // 2, np.arange(len(values))]
    return medians
