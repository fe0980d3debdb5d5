"""Which clips are one recording, and which split each recording goes to."""

from __future__ import annotations

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from .identity import Runs, stored_runs
from .recipe import Recipe
from .records import TRAIN, Pair
from .store import Entry, Made

# GOPR0042 goes on as GP010042, and GX010042 as GX020042.
_GOPRO_CHAPTER = re.compile(r"(?:GOPR|G([PHXLS])\d\d)(\d{4})(?!\d)", re.IGNORECASE)


def split_clips(
    made: Mapping[str, Made],
    runs: Mapping[str, Runs],
    delivered: Mapping[str, Entry],
    recipe: Recipe,
    named: Mapping[str, str],
) -> tuple[list[Entry], list[Pair]]:
    """The clips and their pairs in their splits, less any new clip that would join two splits.

    `runs` are those of the clips at hand, and `named` is the split that a pattern gives a clip.
    """
    clips = [
        replace(entry, split=delivered[name].split if name in delivered else None)
        for name, (entry, _) in sorted(made.items())
    ]
    runs = {entry.name: stored_runs(entry) for entry in clips} | dict(runs)
    groups = _group_recordings(clips, runs, made)
    recordings = [kept for group in groups if (kept := [entry for entry in group if entry.pairs])]
    entries = [entry for entry in clips if not entry.pairs]
    recording_ids = {}
    for group, split in zip(recordings, _assign_splits(recordings, recipe, named), strict=True):
        first_id = min(entry.id for entry in group)
        for entry in group:
            if split or entry.split:
                entries.append(replace(entry, split=split or entry.split))
                recording_ids[entry.name] = first_id if split else entry.id
    entries.sort(key=lambda entry: (entry.path, entry.name))
    return entries, [
        replace(pair, path=entry.path, split=str(entry.split), recording=recording_ids[entry.name])
        for entry in entries
        for pair in made[entry.name].pairs
    ]


def _group_recordings(
    entries: Sequence[Entry], runs: Mapping[str, Runs], made: Mapping[str, Made]
) -> list[list[Entry]]:
    """Clips belong together if they share a run of frame sizes, an image, or a GoPro's number."""
    leaders = list(range(len(entries)))

    def leader(at: int) -> int:
        while leaders[at] != at:
            leaders[at] = at = leaders[leaders[at]]
        return at

    holders: dict[Hashable, int] = {}
    links = {
        (holders.setdefault(mark, at), at)
        for at, entry in enumerate(entries)
        for mark in _marks(entry, made[entry.name].pairs)
    }
    for one, other in links | _sharing_runs([runs[entry.name] for entry in entries]):
        leaders[leader(one)] = leader(other)
    groups: defaultdict[int, list[Entry]] = defaultdict(list)
    for at, entry in enumerate(entries):
        groups[leader(at)].append(entry)
    return list(groups.values())


def _assign_splits(
    recordings: Sequence[list[Entry]], recipe: Recipe, named: Mapping[str, str]
) -> list[str | None]:
    """One for each recording, or None for one whose delivered clips already lie in two.

    Nothing moves once it is delivered.
    """
    fixed = [
        {entry.split for entry in clips if entry.split}
        or set(sorted(named[entry.name] for entry in clips if entry.name in named)[:1])
        for clips in recordings
    ]
    free = sorted(
        (at for at, splits in enumerate(fixed) if not splits),
        key=lambda at: min(_digest(f"{recipe.seed} {e.table} {e.id}") for e in recordings[at]),
    )
    shares, taken = recipe.shares, Counter(min(splits) for splits in fixed if splits)
    counts = {name: max(1, round(share * len(recordings))) for name, share in shares.items()}
    rest = TRAIN if sum(shares.values()) < 1 - 1e-9 else list(shares)[-1]
    # Every split gets one recording before any gets a second, and training comes first.
    order = sorted({rest: 1, **counts}.items(), key=lambda item: item[0] != TRAIN)
    turns = sorted((turn, at, name) for at, (name, n) in enumerate(order) for turn in range(n))
    places = (name for turn, _, name in turns if turn >= taken[name])
    drawn = {at: next(places, rest) for at in free}
    return [drawn.get(at) or (min(s) if len(s) == 1 else None) for at, s in enumerate(fixed)]


def _marks(entry: Entry, pairs: list[Pair]) -> Iterator[Hashable]:
    yield entry.id
    if match := _GOPRO_CHAPTER.match(os.path.basename(entry.path)):
        yield (match[1] or "P").upper(), match[2]
    for pair in pairs:
        yield from (pair.checksum(kind) for kind in pair.files if kind != "flow")


def _sharing_runs(runs: list[Runs]) -> set[tuple[int, int]]:
    hashes = np.concatenate([np.empty(0, np.uint64), *runs])
    order = hashes.argsort(kind="stable")
    owners = np.arange(len(runs)).repeat([len(each) for each in runs])[order]
    at = np.flatnonzero((np.diff(hashes[order]) == 0) & (np.diff(owners) != 0))
    return set(zip(owners[at].tolist(), owners[at + 1].tolist(), strict=True))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
