"""Scores models' outputs and the baseline (Ciubotariu et al., MIORe, section 5)."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from ..dataset.export import check_unchanged
from ..dataset.published import Entry
from ..dataset.reader import Dataset, Folder, open_dataset, read_array
from ..dataset.records import AUDIT, MANIFEST, README, SETTINGS
from ..model.arrays import Image
from ..model.errors import DatasetError, SettingError, require_extra
from ..model.file_names import IMAGE_SUFFIXES
from ..model.policy import whole_number
from ..output import check_destination, csv_text, write_output
from ..parallel import cores, map_in_order
from .aggregate import Bucket, Difference, buckets, differences, recording_of
from .predictions import list_predictions, match_predictions


class Task(NamedTuple):
    baseline: str  # what is scored without any model
    kinds: tuple[str, ...]  # the label, and the baseline's inputs
    measures: tuple[str, str] = ("psnr_db", "ssim")


TASKS = {
    "deblur": Task("the blurred input", ("sharp", "blur")),
    "interpolate": Task("the mean of left and right", ("sharp", "left", "right")),
    "flow": Task("no motion", ("flow",), ("epe_px", "f1")),
}
_PERFECT_DB = 100.0  # a model's exact match has no finite PSNR, and must still count


class Model(NamedTuple):
    name: str
    rule: str  # how its files were matched
    total: Bucket
    buckets: tuple[Bucket, ...]


@dataclass(frozen=True)
class Scores:
    task: str
    split: str | None
    ssim: str
    align: bool
    models: tuple[Model, ...]
    differences: tuple[Difference, ...]
    recordings: int | None  # None if the dataset names none, so that each pair counts as one
    notes: tuple[str, ...]

    @property
    def total(self) -> Bucket:
        return self.models[0].total

    @property
    def buckets(self) -> tuple[Bucket, ...]:
        return self.models[0].buckets


def score(
    folder: Folder | None = None,
    predictions: Folder | Sequence[Folder] = (),
    *,
    blur: Folder | None = None,
    sharp: Folder | None = None,
    split: str | None = None,
    task: str | None = None,
    ssim: str = "wang",
    align: bool = False,
    per_pair: Folder | None = None,
    jobs: int | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Scores:
    """`predictions` are a folder or a pattern for each model, with a file for every pair."""
    require_extra("video", "score", "cv2")
    given = [predictions] if isinstance(predictions, str | os.PathLike) else predictions
    if not (places := list(dict.fromkeys(map(os.path.normpath, given)))):
        raise SettingError("name at least one folder of predictions")
    if ssim not in ("wang", "matlab"):
        raise SettingError(f"ssim must be wang or matlab, not {ssim!r}")
    whole = open_dataset(folder, blur=blur, sharp=sharp)
    split, entries = _chosen(whole, split)
    task = _checked_task(task, entries, places[0])
    suffixes = (".flo",) if task == "flow" else IMAGE_SUFFIXES
    others = [name for name in whole.splits if split not in (None, name)]
    matches = [match_predictions(entries, place, suffixes, others) for place in places]
    if per_pair is not None:
        inputs = [*map(whole.locate, (AUDIT, MANIFEST, README, SETTINGS))]
        inputs += [file for entry in whole.entries for file in entry.files.values()]
        check_destination(os.fspath(per_pair), inputs + [f for m in matches for f in m.files])

    items = zip(entries, zip(*(match.files for match in matches), strict=True), strict=True)
    workers = cores() if jobs is None else whole_number("jobs", jobs)
    values = np.empty((len(entries), len(places) + 1, 2))  # the baseline is the last model
    is_equal = [False] * len(entries)
    for at, row in enumerate(map_in_order(partial(_measure, task, ssim, align), items, workers)):
        is_equal[at], values[at] = row
        progress(at + 1, len(entries))

    measures, names = TASKS[task].measures, [*_model_names(places), "baseline"]
    models = []
    for at, match in enumerate(matches):
        total, *rest = buckets(entries, is_equal, values[:, [at, -1]], measures)
        models.append(Model(names[at], match.rule, total, tuple(rest)))
    in_total = ~np.array(is_equal)
    recordings = [recording_of(entry) or entry.name for entry in compress(entries, in_total)]
    gaps = tuple(differences(values[in_total], names, measures, recordings))
    if per_pair is not None:
        heads = ("name", "split", "sequence", "recording", "equals_label", "model", "file")
        rows: list[Sequence[object]] = [(*heads, *measures, *(f"baseline_{m}" for m in measures))]
        for (at, entry), (n, match) in product(enumerate(entries), enumerate(matches)):
            words = (entry.name, entry.split, entry.sequence, recording_of(entry), is_equal[at])
            rows.append((*words, names[n], match.files[at], *values[at, [n, -1]].flat))
        write_output(os.fspath(per_pair), csv_text(rows))
    notes = tuple(finding.message for finding in whole.findings if finding.id != "ignored-files")
    count = len(set(recordings)) if any(map(recording_of, entries)) else None
    return Scores(task, split, ssim, align, tuple(models), gaps, count, notes)


def _chosen(dataset: Dataset, split: str | None) -> tuple[str | None, Sequence[Entry]]:
    """REDS publishes no labels for its test set, so its validation set is the benchmark."""
    for finding in dataset.findings:
        if finding.id in ("unpaired-files", "ambiguous-order"):
            raise DatasetError(finding.message)
    if not dataset.entries:
        raise DatasetError(f"{dataset.folder} holds no pair")
    wanted = ("test",) if dataset.format else ("test", "testing", "val", "valid", "validation")
    split = split or next((name for name in wanted if name in dataset.splits), None)
    return split, (dataset.only(split) if split else dataset).entries


def _checked_task(task: str | None, entries: Sequence[Entry], place: str) -> str:
    if task is None:
        suffixes = {os.path.splitext(name)[1] for name in list_predictions(place)}
        is_flow = ".flo" in suffixes and ".png" not in suffixes
        task = "flow" if is_flow else "deblur" if "blur" in entries[0].files else "interpolate"
    if task not in TASKS:
        raise SettingError(f"the task must be one of {', '.join(TASKS)}, not {task!r}")
    if absent := [kind for kind in TASKS[task].kinds if any(kind not in e.files for e in entries)]:
        raise SettingError(f"task {task} needs {' and '.join(absent)} files; the dataset has none")
    return task


def _model_names(places: Sequence[str]) -> list[str]:
    """The part of each path that tells it from the others, and from our own baseline."""
    paths = [os.path.abspath(place) for place in places]
    above = os.path.commonpath([os.path.dirname(path) for path in paths])
    names = (os.path.relpath(path, above) for path in paths)
    return [name + os.sep * (name.lower() == "baseline") for name in names]


def _measure(
    task: str, ssim: str, align: bool, item: tuple[Entry, Sequence[str]]
) -> tuple[bool, list[tuple[float, float]]]:
    """Whether the baseline equals the label, and the figures of each model and the baseline."""
    from ..dataset.baselines import blend
    from .metrics import compare, compare_aligned, flow_errors

    (entry, predicted), kinds = item, TASKS[task].kinds
    if entry.pair:
        for kind in kinds:
            check_unchanged(entry.pair, kind, entry.files[kind])
    paths = [*(entry.files[kind] for kind in kinds), *predicted]
    arrays = [read_array(kinds[0], path) for path in paths]
    for path, array in zip(paths, arrays, strict=True):
        if array.shape != arrays[0].shape:
            sizes = (f"{each.shape[1]}×{each.shape[0]}" for each in (array, arrays[0]))
            raise DatasetError("{} is {}, and its label is {}".format(path, *sizes))
    (label, *inputs), outputs = arrays[: len(kinds)], arrays[len(kinds) :]
    try:
        if task == "flow":
            return False, [flow_errors(flow, label) for flow in (*outputs, np.zeros_like(label))]
        baseline = inputs[0] if task == "deblur" else blend(*_in_one_depth(inputs))
        label, *outputs = _in_one_depth([label, *outputs, baseline])
        figures = (compare_aligned if align else compare)(label, outputs, ssim)
    except SettingError as error:
        raise DatasetError(f"{' or '.join(predicted)}: {error}") from error
    return np.array_equal(label, outputs[-1]), [(min(db, _PERFECT_DB), s) for db, s in figures]


def _in_one_depth(images: Sequence[Image]) -> Sequence[Image]:
    size = max(image.itemsize for image in images)
    return [image.astype(np.uint16) * 257 if image.itemsize < size else image for image in images]
