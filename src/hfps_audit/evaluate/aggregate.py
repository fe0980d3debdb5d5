"""From each pair's figures to the rows of a table, and to intervals for models' differences."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..dataset.card import motion_band
from ..dataset.published import Entry
from ..model.arrays import Floats
from ..model.file_names import natural_key

_ROW_ORDER = ("total", "equal", "window", "stride", "motion_px", "sequence")


class Bucket(NamedTuple):
    by: str  # one of _ROW_ORDER. Pairs that are "equal" to their label are in no other bucket.
    name: str
    pairs: int
    model: dict[str, float | None]  # None without a pair
    baseline: dict[str, float | None]


class Difference(NamedTuple):
    """The total of `model` less that of `other`, with its 95% interval if there can be one."""

    model: str
    other: str
    measure: str
    mean: float
    interval: tuple[float, float] | None


def buckets(
    entries: Sequence[Entry], is_equal: Sequence[bool], values: Floats, measures: Sequence[str]
) -> Iterator[Bucket]:
    """The total first. `values` are pairs × (model, baseline) × measures."""
    rows: defaultdict[tuple[str, str], list[int]] = defaultdict(list, {("total", "all"): []})
    has_sequences = len({entry.sequence for entry in entries}) > 1
    for at, entry in enumerate(entries):
        names: dict[str, object] = {"total": "all", "sequence": has_sequences and entry.sequence}
        if pair := entry.pair:
            motion_px = pair.flow_px if pair.motion_px is None else pair.motion_px
            band = None if motion_px is None else motion_band(motion_px)
            names |= {"window": pair.window, "stride": pair.stride, "motion_px": band}
        for by, name in ({"equal": "label"} if is_equal[at] else names).items():
            if name:
                rows[by, str(name)].append(at)
    for by, name in sorted(rows, key=lambda key: (_ROW_ORDER.index(key[0]), natural_key(key[1]))):
        members = rows[by, name]
        means = values[members].mean(0).tolist() if members else [[None] * len(measures)] * 2
        yield Bucket(by, name, len(members), *(dict(zip(measures, m, strict=True)) for m in means))


def differences(
    values: Floats, names: Sequence[str], measures: Sequence[str], recordings: Sequence[str]
) -> Iterator[Difference]:
    for a, b in combinations(range(len(names)) if recordings else (), 2):
        for measure, gaps in zip(measures, (values[:, a] - values[:, b]).T, strict=True):
            interval = paired_interval(gaps, recordings)
            yield Difference(names[a], names[b], measure, float(gaps.mean()), interval)


def recording_of(entry: Entry) -> str:
    """Empty if unknown. GoPro and HIDE cut several sequences from one recording, and name it."""
    if entry.pair:
        return entry.pair.recording or entry.sequence
    named = re.search(r"GOPR\d{4}", entry.name)
    return named[0] if named else entry.sequence and f"{entry.split}/{entry.sequence}"


def paired_interval(gaps: Floats, recordings: Sequence[str]) -> tuple[float, float] | None:
    """The mean's 95% interval, by a jackknife over recordings, since a recording's pairs agree."""
    _, index, sizes = np.unique(recordings, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return None
    means_without = (gaps.sum() - np.bincount(index, gaps)) / (len(index) - sizes)
    margin = _student_975(len(sizes) - 1) * math.sqrt((len(sizes) - 1) * means_without.var())
    return float(gaps.mean() - margin), float(gaps.mean() + margin)


def _student_975(degrees: int) -> float:
    """From 3 degrees on, Fisher's series (Abramowitz and Stegun, 26.7.5)."""
    series = float(np.polyval((1.5895, 2.5558, 2.8225, 2.3723, 1.96), 1 / degrees))
    return {1: 12.706, 2: 4.303}.get(degrees, series)
