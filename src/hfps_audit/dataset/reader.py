"""Opens a dataset of any layout, ours or published, for training code, `verify` and `score`."""

from __future__ import annotations

import os
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NotRequired, TypedDict, cast

import numpy as np

from ..model.arrays import Image
from ..model.errors import ClipError, DatasetError, SettingError, require_extra
from ..model.policy import whole_number
from ..model.results import Finding
from .published import Entry, read_folders, read_tree
from .records import Pair, header_of, read_manifest, read_settings

Folder = str | os.PathLike[str]


class Sample(TypedDict):
    """Images are RGB, height × width × 3, of 8 or 16 bits. Crops are float32, from 0 to 1.

    What a dataset lacks has no key.
    """

    name: str
    blur: NotRequired[Image]
    sharp: Image
    left: NotRequired[Image]
    right: NotRequired[Image]
    flow: NotRequired[Image]
    t_true: NotRequired[float]
    motion_px: NotRequired[float]


@dataclass(frozen=True, repr=False)
class Dataset:
    """A length and samples by index, which is all that PyTorch's `DataLoader` asks for."""

    folder: str
    format: int | None  # None unless `synth` made it
    entries: tuple[Entry, ...]
    findings: tuple[Finding, ...] = ()  # which blur was read, and what could not be paired
    crop: int | None = None

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: int) -> Sample:
        entry = self.entries[index]
        arrays = {kind: read_array(kind, path) for kind, path in entry.files.items()}
        arrays = _cropped(entry, arrays, self.crop) if self.crop else arrays
        sample: dict[str, object] = {"name": entry.name, **arrays}
        if pair := entry.pair:
            figures = {"t_true": pair.t_true, "motion_px": pair.motion_px}
            sample |= {name: value for name, value in figures.items() if value is not None}
        return cast("Sample", sample)

    def __iter__(self) -> Iterator[Sample]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        notes = "".join(f". {finding.message.rstrip('.')}" for finding in self.findings)
        return f"Dataset({self.folder!r}, {len(self)} {self.noun}s{notes})"

    @cached_property
    def records(self) -> tuple[Pair, ...]:
        """The manifest's rows. A published dataset has none."""
        return tuple(entry.pair for entry in self.entries if entry.pair)

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(sorted({entry.split for entry in self.entries} - {""}))

    @property
    def noun(self) -> str:
        return "triplet" if self.entries and "blur" not in self.entries[0].files else "pair"

    def locate(self, file: str) -> str:
        return os.path.join(self.folder, file)

    def only(self, split: str) -> Dataset:
        if split not in self.splits:
            others = f"only: {', '.join(self.splits)}" if self.splits else "nor any other"
            raise SettingError(f"{self.folder} has no split {split!r}, {others}")
        return replace(self, entries=tuple(each for each in self.entries if each.split == split))


def open_dataset(
    folder: Folder | None = None,
    split: str | None = None,
    *,
    crop: int | None = None,
    blur: Folder | None = None,
    sharp: Folder | None = None,
) -> Dataset:
    """A dataset, or one split of it. Nothing in it is changed.

    Without `folder`, `blur` and `sharp` are two folders of images. With it, they are the names of
    such folders inside it. `crop` is the side of a square that is cut anew at each reading.
    """
    named = (("blur", blur), ("sharp", sharp))
    given = {role: os.fspath(name) for role, name in named if name is not None}
    if folder is None and len(given) < 2:
        raise SettingError("name a dataset's folder, or both --blur DIR and --sharp DIR")
    top = given["blur"] if folder is None else os.fspath(folder)
    for each in given.values() if folder is None else [top]:
        if not os.path.isdir(each):
            raise DatasetError(f"there is no folder {each}")
    if folder is not None and _is_ours(top):
        if given:
            raise SettingError(f"{top} has a manifest, so it takes neither --blur nor --sharp")
        whole = Dataset(top, read_settings(top)["format"], tuple(_own_entries(top)))
    else:
        names = {role: os.path.basename(name.rstrip("/")) for role, name in given.items()}
        entries, findings = read_folders(**given) if folder is None else read_tree(top, names)
        whole = Dataset(top, None, tuple(entries), tuple(findings))
    whole = whole if crop is None else replace(whole, crop=whole_number("crop", crop))
    return whole if split is None else whole.only(split)


def _is_ours(folder: str) -> bool:
    """Either file shows it, so that the loss of the other is no way round the checks."""
    if header_of(folder)[:4] == ["path", "first", "label", "last"]:
        return True
    try:
        return "clips" in read_settings(folder)
    except DatasetError:
        return False


def _own_entries(folder: str) -> Iterator[Entry]:
    for pair in read_manifest(folder):
        files = {kind: os.path.join(folder, file) for kind, file in pair.files.items()}
        yield Entry(pair.name, files, pair.split, pair.clip_name, pair)


def read_array(kind: str, path: str) -> Image:
    """An image as RGB, or flow. An error names the file."""
    require_extra("video", "reading images", "cv2")
    from ..video.image_files import read_flo, read_image

    try:
        array = (read_flo if kind == "flow" else read_image)(path)
    except ClipError as error:
        raise DatasetError(f"{path}: {error}") from error
    return array if array.ndim == 3 else np.dstack([array] * 3)


def _cropped(entry: Entry, arrays: dict[str, Image], side: int) -> dict[str, Image]:
    height, width = arrays["sharp"].shape[:2]
    if any(array.shape[:2] != (height, width) for array in arrays.values()):
        raise DatasetError(f"the images of {entry.name} differ in size, so no crop fits them all")
    if min(height, width) < side:
        raise SettingError(f"{entry.files['sharp']} is {width}×{height}, too small for crop={side}")
    # PyTorch seeds `random` anew in each worker and epoch. A generator kept here would be copied.
    top, left = random.randint(0, height - side), random.randint(0, width - side)
    return {
        kind: array[top : top + side, left : left + side].astype(np.float32)
        / np.float32(1 if kind == "flow" else np.iinfo(array.dtype).max)
        for kind, array in arrays.items()
    }
