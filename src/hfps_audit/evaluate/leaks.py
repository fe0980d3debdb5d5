"""Finds images with a copy in another split, even a resized or recompressed one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations

import cv2
import numpy as np

from ..dataset.published import Entry
from ..dataset.reader import Dataset, read_array
from ..model.arrays import Image
from ..model.errors import DatasetError
from ..model.results import Finding
from ..parallel import map_in_order
from .displacement import grey_levels

_THUMBNAIL_PX, _COMPARED_PX = 16, 320
_ENTRIES_READ_WHOLE = 2000  # of the others, only the label is read
_BLANK_LEVELS = 1.0  # of 255: the standard deviation of a thumbnail
_LEAST_CORRELATION = 0.98
_MOST_DIFFERENCE_LEVELS, _MOST_SHARE_OF_MOTION = 30, 0.6

_Item = tuple[Entry, str]  # and one kind of its images


def find_leaks(
    dataset: Dataset, jobs: int, progress: Callable[[int, int], object]
) -> Iterator[tuple[str, Finding]]:
    """Each image's nearest thumbnail in a larger split is its only candidate."""
    every = -(-len(dataset) // _ENTRIES_READ_WHOLE)
    items = [
        (entry, kind)
        for at, entry in enumerate(dataset.entries)
        for kind in sorted(entry.files.keys() - {"flow"}, reverse=True)
        if entry.split and (kind == "sharp" or at % every == 0)
    ]
    thumbnails = np.zeros((len(items), _THUMBNAIL_PX**2), np.float32)
    for at, thumbnail in enumerate(map_in_order(_thumbnail, items, jobs)):
        thumbnails[at] = thumbnail
        progress(at + 1, len(items))
    splits = np.array([entry.split for entry, _ in items])
    members = sorted((np.flatnonzero(splits == split) for split in dataset.splits), key=len)
    candidates = []
    for fewer, more in combinations(members, 2):
        others = thumbnails[more].T
        for block in np.array_split(fewer, len(fewer) // 256 + 1):
            correlations = thumbnails[block] @ others
            alike = correlations.max(1) > _LEAST_CORRELATION
            both = zip(block[alike], more[correlations.argmax(1)[alike]], strict=True)
            candidates += [(items[own], items[other]) for own, other in both]
    named = set()
    for ((entry, kind), (other, its_kind)), is_copy in zip(
        candidates, map_in_order(_is_copy, candidates, jobs), strict=True
    ):
        if is_copy and entry.files["sharp"] not in named:
            named.add(entry.files["sharp"])
            message = (
                f"it is in {entry.split}, and a copy is in {other.split}: {other.files[its_kind]}"
            )
            yield entry.files[kind], Finding("split-leak", "fail", message)


def _thumbnail(item: _Item) -> Image:
    """Of length 1 and mean 0. It is all 0 for a blank image, which any recording may hold."""
    try:
        grey = grey_levels(read_array("sharp", item[0].files[item[1]]), 1 << 16)
    except DatasetError:
        return np.zeros(1, np.float32)
    small = cv2.resize(grey, (_THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA).ravel()
    small -= small.mean()
    return small / np.linalg.norm(small) if small.std() > _BLANK_LEVELS else 0 * small


def _is_copy(items: tuple[_Item, _Item]) -> bool:
    """Two takes from one tripod agree too, but not where anything moves.

    Where that is shows in how each image differs from another image of its own entry.
    """
    paths = [entry.files[kind] for entry, kind in items]
    paths += [
        entry.files["sharp" if kind != "sharp" else "left" if "left" in entry.files else "blur"]
        for entry, kind in items
    ]
    try:
        images = [grey_levels(read_array("sharp", path), 1 << 16) for path in paths]
    except DatasetError:
        return False
    if np.array_equal(images[0], images[1]):
        return True
    height, width = min(image.shape for image in images)
    scale = min(1, _COMPARED_PX / max(height, width))
    size = round(scale * width) or 1, round(scale * height) or 1
    first, second, *others = (
        cv2.GaussianBlur(cv2.resize(image, size, interpolation=cv2.INTER_AREA), (0, 0), 1.5)
        for image in images
    )
    difference = abs(first - first.mean() - (second - second.mean()) * (first.std() / second.std()))
    motion = np.maximum(abs(first - others[0]), abs(second - others[1]))
    weights = np.square(motion, dtype=np.float64) ** 2
    agrees = (weights * difference).sum() < _MOST_SHARE_OF_MOTION * (weights * motion).sum()
    return bool(agrees and difference.max() < _MOST_DIFFERENCE_LEVELS)
