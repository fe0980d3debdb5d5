"""Opens a dataset of any format for training code."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NotRequired, TypedDict, cast

from ..model.errors import SettingError, require_extra
from .records import Pair, read_manifest, read_settings

if TYPE_CHECKING:
    from ..model.arrays import Image


class Sample(TypedDict):
    """Images are RGB, height × width × 3, of 8 or 16 bits. What a dataset lacks has no key."""

    name: str
    blur: NotRequired[Image]
    sharp: Image
    left: Image
    right: Image
    flow: NotRequired[Image]
    t_true: float
    motion_px: NotRequired[float]


@dataclass(frozen=True)
class Dataset:
    """A length and samples by index, which is all that PyTorch's `DataLoader` asks for."""

    folder: str
    format: int
    records: tuple[Pair, ...]

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> Sample:
        require_extra("video", "reading images", "cv2")
        from ..video.image_files import read_flo, read_image

        pair = self.records[index]
        sample: dict[str, object] = {"name": pair.name, "t_true": pair.t_true}
        if pair.motion_px is not None:
            sample["motion_px"] = pair.motion_px
        for kind, file in pair.files.items():
            sample[kind] = (read_flo if kind == "flow" else read_image)(self.locate(file))
        return cast("Sample", sample)

    def __iter__(self) -> Iterator[Sample]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"Dataset({self.folder!r}, {len(self)} pairs)"

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(sorted({pair.split for pair in self.records}))

    def locate(self, file: str) -> str:
        return os.path.join(self.folder, file)


def open_dataset(folder: str | os.PathLike[str], split: str | None = None) -> Dataset:
    """A folder that `synth` made, or one split of it. Nothing in it is changed."""
    whole = Dataset(
        os.fspath(folder), read_settings(folder)["format"], tuple(read_manifest(folder))
    )
    if split is None:
        return whole
    if split not in whole.splits:
        raise SettingError(
            f"{whole.folder} has no split {split!r}, only: {', '.join(whole.splits)}"
        )
    return Dataset(whole.folder, whole.format, tuple(p for p in whole.records if p.split == split))
