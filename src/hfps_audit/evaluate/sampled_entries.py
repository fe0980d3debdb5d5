"""Chooses the entries of a dataset to measure, and reads their images."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np

from ..dataset.published import Entry
from ..model.arrays import Image
from ..model.errors import ClipError
from ..model.results import Finding
from ..video.image_files import read_image

Progress = Callable[[int, int], object]


def sequence_of(entry: Entry) -> str:
    return "/".join(filter(None, (entry.split, entry.sequence)))


def spread_sample(entries: Sequence[Entry], count: int, seed: int) -> list[int]:
    """At even steps: half by each sequence's length, and half alike for every sequence."""
    if len(entries) <= count:
        return list(range(len(entries)))
    sizes = Counter(map(sequence_of, entries))
    ends = np.cumsum([1 / len(entries) + 1 / len(sizes) / sizes[sequence_of(e)] for e in entries])
    steps = (np.arange(count) + random.Random(seed).random()) * ends[-1] / count
    return sorted(set(np.searchsorted(ends, steps).tolist()))


def sample_findings(entries: Sequence[Entry], sampled: Collection[int], seed: int) -> list[Finding]:
    message = f"{len(sampled):,} of {len(entries):,} were sampled, with seed {seed}"
    if (sequences := len(set(map(sequence_of, entries)))) > 1:
        reached = {sequence_of(entries[at]) for at in sampled}
        message += f", from {len(reached):,} of {sequences:,} sequences"
    return [Finding("sampled", "note", f"{message}.")] if len(sampled) < len(entries) else []


def read_alike(paths: Sequence[str]) -> list[Image] | tuple[str, Finding]:
    """Images that must have one size, or else the file at fault."""
    images: list[Image] = []
    for path in paths:
        try:
            images.append(read_image(path))
        except ClipError as error:
            return path, Finding("unreadable-image", "error", str(error))
        if images[-1].shape[:2] != images[0].shape[:2]:
            own, due = ("{1}×{0}".format(*images[at].shape) for at in (-1, 0))
            return path, Finding("size-mismatch", "fail", f"it is {own}, and {paths[0]} is {due}")
    return images
