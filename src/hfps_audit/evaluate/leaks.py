"""Finds images with a copy in another split, even a resized or recompressed one."""

from itertools import combinations, compress

import cv2
import numpy as np

from ..dataset.integrity import Located
from ..dataset.published import Entry
from ..dataset.reader import Dataset
from ..model.arrays import Image
from ..model.results import Finding
from ..parallel import map_in_order
from .displacement import change, grey_levels
from .sampled_entries import Progress, read_alike

_THUMBNAIL, _COMPARED_PX = (16, 16), 320
_ENTRIES_READ_WHOLE = 2000  # of the others, only the label is read
_BLANK_LEVELS, _DETAIL_LEVELS, _MOST_DIFFERENCE_LEVELS = 1, 5, 30  # of 255
_LEAST_CORRELATION = 0.6
_LEAST_AGREEMENT = 0.75  # two takes reach 0.5: they agree where an object has just left

_Item = tuple[Entry, str]  # and one kind of its images


def find_leaks(dataset: Dataset, jobs: int, progress: Progress) -> list[Located]:
    """Each image's nearest thumbnail in a larger split is its only candidate."""
    every = -(-len(dataset) // _ENTRIES_READ_WHOLE)
    items = [
        (entry, kind)
        for at, entry in enumerate(dataset.entries)
        for kind in sorted(entry.files.keys() - ({"flow", "blur"} if entry.pair else set()))
        if entry.split and (kind == "sharp" or at % every == 0)
    ]
    thumbnails = np.zeros((len(items), np.prod(_THUMBNAIL)), np.float32)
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
    copies = {}  # one for each entry
    is_copy = map_in_order(_is_copy, candidates, jobs)
    for (entry, kind), (other, its_kind) in compress(candidates, is_copy):
        message = f"it is in {entry.split}, and a copy is in {other.split}: {other.files[its_kind]}"
        copies[entry.files["sharp"]] = entry.files[kind], Finding("split-leak", "fail", message)
    return list(copies.values())


def _thumbnail(item: _Item) -> Image | int:
    """Its detail, of length 1 and limited so that a blacked-out box weighs little.

    It is 0 for a blank image, which any recording may hold.
    """
    if isinstance(images := read_alike([item[0].files[item[1]]]), tuple):
        return 0
    small = grey_levels(cv2.resize(images[0], _THUMBNAIL, interpolation=cv2.INTER_AREA))
    detail = np.tanh((small - cv2.blur(small, (3, 3))) / _DETAIL_LEVELS).ravel()
    return detail / np.linalg.norm(detail) if small.std() > _BLANK_LEVELS else 0


def _is_copy(items: tuple[_Item, _Item]) -> bool:
    """Two takes from one tripod agree too, but not where anything moves.

    Where that is shows in how each image differs from another image of its own entry.
    """
    images: list[Image] = []
    for entry, kind in items:
        other = "sharp" if kind != "sharp" else "left" if "left" in entry.files else "blur"
        if isinstance(own := read_alike([entry.files[kind], entry.files[other]]), tuple):
            return False
        images += map(grey_levels, own)
    # A blur has less noise than its label, which would pass for motion.
    if (is_same := np.array_equal(images[0], images[2])) or "blur" in (items[0][1], items[1][1]):
        return is_same
    size = grey_levels(min(images, key=np.size), _COMPARED_PX).shape[::-1]
    small = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images]
    difference, *motions = (abs(change(small[a], small[b])) for a, b in ((0, 2), (0, 1), (2, 3)))
    motion = np.maximum(*motions)
    agrees = (motion**3)[difference < motion / 2].sum() > _LEAST_AGREEMENT * (motion**3).sum()
    # A part may be redacted, but only in our own pairs is a blur known to come from motion.
    return bool(agrees and (items[0][0].pair or difference.max() < _MOST_DIFFERENCE_LEVELS))
