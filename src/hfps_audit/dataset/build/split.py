"""Which clips are one recording, and which split each recording goes to."""

import hashlib
import os
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ...inputs.discovery import matches
from ...model.chapters import gopro_recording
from ...model.errors import SettingError
from ...parallel import Pool
from ..fingerprint import Probes, Thumbnails, probes_of, read_thumbnails, stored_hashes
from ..records import TRAIN, Pair, StoredClip
from .choose import Work
from .recipe import Recipe
from .survey import Footage, Surveyed

Link = tuple[str, Hashable]  # a clip's name, and something that only one recording has

_CHEAP_PIXELS = 50_000_000  # in all a clip's frames
# Recordings are dealt out by the longest window that they hold, so that each split has some that
# give pairs, while the splits do not depend on what is being made.
_WINDOW_CLASSES = (7, 15, 31)


def named_by_patterns(
    clips: Sequence[Surveyed], filled: Iterable[str | None], recipe: Recipe
) -> dict[str, str]:
    """The split of each clip that a pattern matches, by the clip's name. The first pattern wins.

    A mistyped name would put a test clip into training. Those of `filled` splits have matched.
    """
    named: dict[str, str] = {}

    def matching(pattern: str) -> list[Surveyed]:
        return [clip for clip in clips if matches(clip.audit.path or "", clip.path, [pattern])]

    for split, way in recipe.split.items():
        if not isinstance(way, str):
            continue
        patterns = [way] if matching(way) else [*filter(None, map(str.strip, way.split(",")))]
        found = {pattern: matching(pattern) for pattern in patterns}
        names = {c.footage.stored.name for same in found.values() for c in same if c.footage}
        unmatched = [pattern for pattern, same in found.items() if not same]
        if split not in filled and (unmatched or not names - named.keys()):
            what = (
                f"{unmatched[0]} matches no clip"
                if unmatched
                else "no clip of it can supply frames"
            )
            raise SettingError(f"--split {split}={way}: {what}")
        named = dict.fromkeys(names, split) | named
    return named


def table_links(clips: Sequence[StoredClip], footage: Iterable[Footage]) -> set[Link]:
    """Trims, remuxes and named originals, which hold the very same footage."""
    links: set[Link] = {(clip.name, clip.id) for clip in clips}
    for each in footage:
        places = filter(None, (each.location, each.examined.original))
        links |= {(each.stored.name, os.path.realpath(place)) for place in places}
    hashes = [stored_hashes(clip.packets) for clip in clips]
    owners = np.arange(len(clips)).repeat([len(each) for each in hashes])
    joined = np.concatenate([np.empty(0, np.int64), *hashes])
    _, firsts, groups = np.unique(joined, return_index=True, return_inverse=True)
    for one, other in np.unique(np.column_stack([owners, owners[firsts[groups]]]), axis=0).tolist():
        links.add((clips[one].name, clips[other].id))
    return links


def picture_links(
    works: Sequence[Work], clips: Sequence[StoredClip], is_sparse: bool, pool: Pool
) -> set[Link]:
    """Re-encoded copies. Each work's clip gets its probes, for the clips that come later.

    With `is_sparse`, a long clip is decoded whole only where a few of its pictures resemble those
    of another, and one of the two is not a camera's own.
    """
    thumbnails: dict[str, Thumbnails] = {}

    def read(chosen: Sequence[Work], is_whole: bool) -> Probes:
        footage = (work.footage for work in chosen)
        requests = ((f.location, f.examined.clip, is_whole or _is_cheap(f)) for f in footage)
        for work, found in zip(chosen, pool.map(read_thumbnails, requests), strict=True):
            stored = replace(work.footage.stored, probes=probes_of(found))
            work.footage = replace(work.footage, stored=stored)
            thumbnails[stored.name], texts[stored.name] = found, stored.probes
        return Probes(texts)

    texts = {clip.name: clip.probes for clip in clips}
    suspects = {work.footage.stored.name for work in works if not _is_cameras_own(work.footage)}
    probes = read(works, bool(suspects) and not is_sparse and len(clips) > 1)
    if is_sparse:
        alike = [
            {name, other} for name in thumbnails for other in probes.resembling(thumbnails[name])
        ]
        names = set().union(*(pair for pair in alike if len(pair) > 1 and pair & suspects))
        again = (work for work in works if work.footage.stored.name in names)
        probes = read([work for work in again if not _is_cheap(work.footage)], True)
    ids = {clip.name: clip.id for clip in clips}
    return {
        (name, ids[other]) for name in thumbnails for other in probes.found_in(thumbnails[name])
    }


def _is_cameras_own(footage: Footage) -> bool:
    source = footage.examined.clip.source
    return bool(source.camera) and not source.software_encoder and not source.rewritten


def _is_cheap(footage: Footage) -> bool:
    clip = footage.examined.clip
    return clip.frames * (clip.source.width or 1920) * (clip.source.height or 1080) < _CHEAP_PIXELS


def group_clips(names: Iterable[str], links: Iterable[Link]) -> list[list[str]]:
    leaders = {name: name for name in names}

    def leader(name: str) -> str:
        while leaders[name] != name:
            leaders[name] = name = leaders[leaders[name]]
        return name

    holders: dict[Hashable, str] = {}
    for name, sign in links:
        if name in leaders:
            leaders[leader(name)] = leader(holders.setdefault(sign, name))
    groups = defaultdict(list)
    for name in leaders:
        groups[leader(name)].append(name)
    return list(groups.values())


def split_clips(
    made: Sequence[tuple[StoredClip, list[Pair]]],
    footage: Sequence[Footage],
    links: set[Link],
    named: Mapping[str, str],
    recipe: Recipe,
) -> list[StoredClip]:
    """The clips with their splits and recordings, less any new one that would join two splits.

    No clip moves once it has a split.
    """
    clips = {clip.name: clip for clip, _ in made}
    examined = {each.stored.name: each.examined for each in footage}
    series = [(name, each.clip.series) for name, each in examined.items() if each.clip.series]
    signs = ((clip.name, sign) for clip, pairs in made for sign in _signs(clip, pairs))
    names = group_clips(sorted(clips), chain(links, series, signs))
    groups = [[clips[name] for name in group] for group in names]
    fixed = [
        {clip.split for clip in group if clip.split}
        or set(sorted(named[clip.name] for clip in group if clip.name in named)[:1])
        for group in groups
    ]

    def turn(at: int) -> tuple[int, bytes]:
        window = max((examined[n].longest_window for n in names[at] if n in examined), default=0)
        keys = (f"{recipe.seed} {clip.table or clip.id}".encode() for clip in groups[at])
        return -bisect(_WINDOW_CLASSES, window), min(hashlib.sha256(key).digest() for key in keys)

    rest = 1 - sum(recipe.shares.values())
    shares = ({TRAIN: rest} if rest > 1e-9 else {}) | recipe.shares
    shares = dict(sorted(shares.items(), key=lambda item: item[0] != TRAIN))
    taken = Counter(min(splits) for splits in fixed if splits)
    for at in sorted((at for at, splits in enumerate(fixed) if not splits), key=turn):
        # Every split gets one recording before any gets a second, and training comes first.
        split = min(shares, key=lambda name: taken[name] and (taken[name] + 0.5) / shares[name])
        fixed[at] = {split}
        taken[split] += 1
    placed = []
    for group, splits in zip(groups, fixed, strict=True):
        # A leak that a new clip has shown stays on record, for `verify`.
        members = [clip for clip in group if clip.split or len(splits) == 1]
        recording = min(clip.id for clip in members)
        placed += [replace(c, split=c.split or min(splits), recording=recording) for c in members]
    return sorted(placed, key=lambda clip: (clip.path, clip.name))


def _signs(clip: StoredClip, pairs: Sequence[Pair]) -> Iterator[Hashable]:
    yield from filter(None, (clip.id, clip.recording, gopro_recording(clip.path)))
    images = {pair.checksum(kind) for pair in pairs for kind in pair.files if kind != "flow"}
    yield from images - {*clip.blank_images}
