"""Gapless exposures of N slots, each centred on a real frame. Times are in slots."""

from typing import NamedTuple

import numpy as np

from ..model.arrays import Floats, Ints, prefix_sums

LONGEST_GAP_SLOTS = 3
_SLACK_SLOTS = 1e-6
_JITTER_SLOTS = 0.25  # jitter must not rule a gap out


class Exposures(NamedTuple):
    """Frame numbers. `low` and `high` enclose the exposure; `first` and `last` are its outermost
    frames, or the label's neighbours where it holds no other."""

    low: Ints
    first: Ints
    label: Ints
    last: Ints
    high: Ints


def centred_exposures(
    times: Floats, barred: Ints, size: int, start: int = 0, step: int = 1
) -> Exposures:
    """Those that cross no `barred` interval or long gap, one every `step` labels."""
    opens, closes = times - size / 2, times + size / 2
    low = times.searchsorted(opens + _SLACK_SLOTS, "right") - 1
    high = times.searchsorted(closes - _SLACK_SLOTS)
    lengths = np.diff(times)
    is_bad = (lengths > LONGEST_GAP_SLOTS + _JITTER_SLOTS) | (lengths <= 0)
    is_bad[barred] = True
    bad_before = prefix_sums(is_bad)
    label = np.flatnonzero((low >= start) & (high < len(times)))
    label = label[bad_before[high[label]] == bad_before[low[label]]]
    label = label[(label - label[:1]) % step == 0]
    first = np.minimum(times.searchsorted(opens[label] - _SLACK_SLOTS), label - 1)
    last = np.maximum(times.searchsorted(closes[label] + _SLACK_SLOTS, "right") - 1, label + 1)
    return Exposures(low[label], first, label, last, high[label])


def unseen_shares(times: Floats, labels: Ints, size: int) -> Floats:
    """The share of each exposure that has no frame within half a slot."""
    margins = np.minimum(np.diff(times) / 2, 0.5)
    edges = np.column_stack([times[:-1] + margins, times[1:] - margins])
    unseen = np.append(0, np.diff(edges).cumsum()).repeat(2)[1:-1]
    opens, closes = (
        np.interp(times[labels] + s * size / 2, edges.ravel(), unseen) for s in (-1, 1)
    )
    return np.asarray((closes - opens) / size)
