"""Array types, and index arithmetic."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Image = NDArray[Any]

NO_INDICES: Ints = np.empty(0, np.int64)


def prefix_sums(values: Ints | Bools) -> Ints:
    """`result[i]` is the sum of the first `i` values, so there is one more than `values`."""
    sums = np.empty(len(values) + 1, np.int64)
    sums[0] = 0
    values.cumsum(out=sums[1:])
    return sums


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`range(start, start + length)` for each pair, laid end to end."""
    before = prefix_sums(lengths)
    indices: Ints = (starts - before[:-1]).repeat(lengths) + np.arange(before[-1])
    return indices


def true_runs(mask: Bools) -> tuple[Ints, Ints]:
    """The start and the exclusive end of each maximal run of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]
