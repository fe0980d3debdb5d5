"""Which clips are one recording, and which split each recording goes to."""

from __future__ import annotations

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..records import TRAIN, Pair
from .recipe import Recipe
from .store import Entry, Made

# GOPR0042 goes on as GP010042, and GX010042 as GX020042.
_GOPRO_CHAPTER = re.compile(r"(?:GOPR|G([PHXLS])\d\d)(\d{4})(?!\d)", re.IGNORECASE)


def split_clips(
    made: Mapping[str, Made], earlier: Mapping[str, Entry], recipe: Recipe, named: Mapping[str, str]
) -> tuple[list[Entry], list[Pair]]:
    """The clips and their pairs in their splits, less any new clip that would join two splits.

    By a clip's name, `earlier` is its delivered self and `named` the split that a pattern gives it.
    """
    clips = []
    for name, (entry, _) in sorted(made.items()):
        split, recording = (
            (earlier[name].split, earlier[name].recording) if name in earlier else (None, None)
        )
        clips.append(replace(entry, split=split, recording=recording))
    groups = _group_recordings(clips, made)
    recordings = [kept for group in groups if (kept := [entry for entry in group if entry.pairs])]
    entries = [entry for entry in clips if not entry.pairs]
    for group, split in zip(recordings, _assign_splits(recordings, recipe, named), strict=True):
        # A leak that a new clip has shown stays on record, for `verify`.
        placed = [replace(e, split=split or e.split) for e in group if split or e.split]
        entries += [replace(e, recording=min(each.id for each in placed)) for e in placed]
    entries.sort(key=lambda entry: (entry.path, entry.name))
    sizes = recipe.policy.window or recipe.policy.stride or (0,)

    def place(pair: Pair) -> tuple[int, int]:
        size = pair.window or pair.stride
        return sizes.index(size) if size in sizes else 0, pair.label

    return entries, [
        replace(pair, path=entry.path, split=str(entry.split), recording=entry.recording)
        for entry in entries
        for pair in sorted(made[entry.name].pairs, key=place)
    ]


def _group_recordings(entries: Sequence[Entry], made: Mapping[str, Made]) -> list[list[Entry]]:
    """Clips belong together if they share a picture, or a GoPro's number."""
    leaders = list(range(len(entries)))

    def leader(at: int) -> int:
        while leaders[at] != at:
            leaders[at] = at = leaders[leaders[at]]
        return at

    holders: dict[Hashable, int] = {}
    links = {
        (holders.setdefault(mark, at), at)
        for at, entry in enumerate(entries)
        for mark in _signs(entry, made[entry.name].pairs)
    }
    for one, other in links | _sharing([entry.marks for entry in entries]):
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
        key=lambda at: min(_digest(f"{recipe.seed} {e.table or e.id}") for e in recordings[at]),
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


def _signs(entry: Entry, pairs: list[Pair]) -> Iterator[Hashable]:
    yield from filter(None, (entry.id, entry.recording))
    if match := _GOPRO_CHAPTER.match(os.path.basename(entry.path)):
        yield (match[1] or "P").upper(), match[2]
    images = {pair.checksum(kind) for pair in pairs for kind in pair.files if kind != "flow"}
    yield from images - {*entry.blank_images}


def _sharing(marks: list[NDArray[np.uint64]]) -> set[tuple[int, int]]:
    hashes = np.concatenate([np.empty(0, np.uint64), *marks])
    order = hashes.argsort(kind="stable")
    owners = np.arange(len(marks)).repeat([len(each) for each in marks])[order]
    at = np.flatnonzero((np.diff(hashes[order]) == 0) & (np.diff(owners) != 0))
    return set(zip(owners[at].tolist(), owners[at + 1].tolist(), strict=True))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
