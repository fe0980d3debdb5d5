"""Scores a model's outputs beside the baselines (Ciubotariu et al., MIORe, section 5)."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..dataset.reader import Dataset, open_dataset
from ..dataset.records import Pair
from ..model.errors import ClipError, DatasetError, SettingError, require_extra
from ..model.policy import whole_number
from ..model.wording import counted
from ..parallel import cores, map_in_order

if TYPE_CHECKING:
    from ..model.arrays import Image

# For each task: its two measures, and what is scored without any model.
TASKS = {
    "deblur": (("psnr_db", "ssim"), "the blurred input"),
    "interpolate": (("psnr_db", "ssim"), "the mean of left and right"),
    "flow": (("epe_px", "f1"), "no motion"),
}
_PERFECT_DB = 100.0  # an exact match has no finite PSNR, and must still count
_MOTION_EDGES_PX = (0, 4, 8, 16, 32, 64)


class Bucket(NamedTuple):
    by: str  # "total", "window", "stride" or "motion_px"
    name: str
    pairs: int
    model: dict[str, float]
    baseline: dict[str, float]


@dataclass(frozen=True)
class Scores:
    task: str
    split: str | None
    total: Bucket
    buckets: tuple[Bucket, ...]


def score(
    folder: str | os.PathLike[str],
    predictions: str | os.PathLike[str],
    *,
    split: str | None = None,
    task: str | None = None,
    jobs: int | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Scores:
    """Every pair of the split needs a prediction: by default `test`, or all where there is none."""
    require_extra("video", "score", "cv2")
    dataset = open_dataset(folder, split)
    if split is None and "test" in dataset.splits:
        split, dataset = "test", open_dataset(folder, "test")
    pairs, place = dataset.records, os.fspath(predictions)
    if not pairs or not os.path.isdir(place):
        raise DatasetError(f"there is no folder {place}" if pairs else f"{folder} holds no pair")
    task = _checked_task(task, pairs, place)
    files = _find_predictions(pairs, place, "flow" if task == "flow" else None)
    work = partial(_score_flow if task == "flow" else partial(_score_image, task=task), dataset)
    workers = cores() if jobs is None else whole_number("jobs", jobs)
    values = np.empty((len(pairs), 2, 2))
    for at, measured in enumerate(map_in_order(work, zip(pairs, files, strict=True), workers)):
        values[at] = measured
        progress(at + 1, len(pairs))

    def bucket(by: str, name: str, members: list[int]) -> Bucket:
        means = (
            dict(zip(TASKS[task][0], row, strict=True)) for row in values[members].mean(0).tolist()
        )
        return Bucket(by, name, len(members), *means)

    groups: dict[tuple[int, float, str, str], list[int]] = {}
    for at, pair in enumerate(pairs):
        size = pair.window or pair.stride or 0
        groups.setdefault((0, size, "window" if pair.window else "stride", str(size)), []).append(
            at
        )
        if (motion_px := pair.flow_px if pair.motion_px is None else pair.motion_px) is not None:
            edge = max(bisect_right(_MOTION_EDGES_PX, motion_px), 1)
            low, *high = _MOTION_EDGES_PX[edge - 1 : edge + 1]
            name = f"{low} to {high[0]}" if high else f"{low} or more"
            groups.setdefault((1, low, "motion_px", name), []).append(at)
    buckets = tuple(bucket(by, name, members) for (*_, by, name), members in sorted(groups.items()))
    return Scores(task, split, bucket("total", "all", list(range(len(pairs)))), buckets)


def _checked_task(task: str | None, pairs: Sequence[Pair], place: str) -> str:
    if task is None:
        suffixes = {os.path.splitext(name)[1] for *_, names in os.walk(place) for name in names}
        is_flow = ".flo" in suffixes and ".png" not in suffixes
        task = "flow" if is_flow else "deblur" if pairs[0].blur else "interpolate"
    if task not in TASKS:
        raise SettingError(f"the task must be one of {', '.join(TASKS)}, not {task!r}")
    if task == "deblur" and not pairs[0].blur:
        raise SettingError("triplets have no blur, so the task is interpolate")
    if task == "flow" and not pairs[0].flow:
        raise SettingError("the dataset has no flow; make it with synth --flow")
    return task


def _find_predictions(pairs: Sequence[Pair], place: str, kind: str | None) -> list[str]:
    """By the name of the pair's own file. Format 1 repeats names, so folders tell them apart."""
    owns = [pair.files[kind] if kind else pair.blur or pair.sharp for pair in pairs]
    names = Counter(map(os.path.basename, owns))
    files, missing = [], []
    for pair, own in zip(pairs, owns, strict=True):
        name = os.path.basename(own)
        ways = [name, f"{pair.split}/{name}"] * (names[name] == 1) + [
            f"{pair.clip_name}/{name}",
            own,
        ]
        paths = [os.path.join(place, way) for way in ways]
        if found := next(filter(os.path.isfile, paths), None):
            files.append(found)
        else:
            missing.append(paths[0])
    if missing:
        listed = ", ".join(missing[:5]) + ", ..." * (len(missing) > 5)
        raise DatasetError(
            f"{len(missing):,} of {counted(len(pairs), 'prediction')} missing: {listed}"
        )
    return files


def _read(reader: Callable[[str], Image], path: str, like: Image | None = None) -> Image:
    try:
        array = reader(path)
    except ClipError as error:
        raise DatasetError(f"{path}: {error}") from error
    if like is not None and array.shape[:2] != like.shape[:2]:
        sizes = (f"{each.shape[1]}×{each.shape[0]}" for each in (array, like))
        raise DatasetError("{} is {}, and its label is {}".format(path, *sizes))
    return array if array.ndim == 3 else np.dstack([array] * 3)


def _score_image(dataset: Dataset, item: tuple[Pair, str], task: str) -> list[tuple[float, float]]:
    from ..dataset.baselines import blend
    from ..video.image_files import read_image
    from .metrics import compare

    pair, path = item
    label = _read(read_image, dataset.locate(pair.sharp))
    kinds = ("blur",) if task == "deblur" else ("left", "right")
    inputs = [_read(read_image, dataset.locate(pair.files[kind]), label) for kind in kinds]
    images = [
        label,
        _read(read_image, path, label),
        inputs[0] if task == "deblur" else blend(*inputs),
    ]
    if len({image.dtype for image in images}) > 1:
        images = [image * np.uint16(257 if image.itemsize == 1 else 1) for image in images]
    return [(min(psnr, _PERFECT_DB), ssim) for psnr, ssim in compare(images[0], images[1:])]


def _score_flow(dataset: Dataset, item: tuple[Pair, str]) -> list[tuple[float, float]]:
    from ..video.image_files import read_flo
    from .metrics import flow_errors

    pair, path = item
    label = _read(read_flo, dataset.locate(pair.files["flow"]))
    estimate = _read(read_flo, path, label)
    try:
        return [flow_errors(estimate, label), flow_errors(np.zeros_like(label), label)]
    except SettingError as error:
        raise DatasetError(f"{path}: {error}") from error
