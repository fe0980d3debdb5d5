"""Arranges a dataset as other people's loaders expect it, without encoding anything again."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..model.errors import DatasetError, SettingError
from ..output import link_or_copy, whole_folder, write_output
from ..parallel import cores, map_in_order
from .reader import Dataset, open_dataset
from .records import TRAIN, Pair, checksum_of, manifest_text

LAYOUTS = ("gopro", "vimeo90k")
_LISTING = "pairs.csv"  # a manifest.csv would mark the folder as one that synth made
_Places = list[dict[str, str]]  # for each pair, where each kind of image goes


def export(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str],
    layout: str,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> int:
    """Returns the number of pairs. `out` must be new or empty, and appears whole or not at all."""
    if layout not in LAYOUTS:
        raise SettingError(f"the layout must be one of {', '.join(LAYOUTS)}, not {layout!r}")
    dataset = open_dataset(folder)
    if not dataset.records:
        raise DatasetError(f"{dataset.folder} holds no pair")
    if Path(out).resolve().is_relative_to(Path(folder).resolve()):
        raise SettingError(f"{os.fspath(out)} lies inside the dataset; choose another --out")
    places, texts = _gopro(dataset) if layout == "gopro" else _vimeo(dataset)
    with whole_folder(os.fspath(out)) as draft:

        def place(item: tuple[Pair, dict[str, str]]) -> Pair:
            pair, targets = item
            for kind, target in targets.items():
                source = dataset.locate(pair.files[kind])
                found = checksum_of(source)
                if found is None or found != (pair.checksum(kind) or found):
                    raise DatasetError(f"{source} is missing or has changed; run verify")
                os.makedirs(os.path.dirname(os.path.join(draft, target)), exist_ok=True)
                link_or_copy(source, os.path.join(draft, target))
            return replace(pair, **(dict.fromkeys(pair.files, "") | targets))  # type: ignore[arg-type]

        placed = []
        for pair in map_in_order(place, zip(dataset.records, places, strict=True), cores()):
            placed.append(pair)
            progress(len(placed), len(dataset))
        for name, text in {**texts, _LISTING: manifest_text(placed)}.items():
            write_output(os.path.join(draft, name), text)
    return len(dataset)


def _gopro(dataset: Dataset) -> tuple[_Places, dict[str, str]]:
    if not all(pair.blur for pair in dataset.records):
        raise SettingError("triplets have no blur, so they take --layout vimeo90k")
    return [
        {kind: f"{p.split}/{p.clip_name}/{kind}/{p.name}.png" for kind in ("blur", "sharp")}
        for p in dataset.records
    ], {}


def _vimeo(dataset: Dataset) -> tuple[_Places, dict[str, str]]:
    """Its loaders open both lists, so both are there. Each has its true times beside it."""
    lists: dict[str, list[tuple[str, float]]] = {TRAIN: [], "test": []}
    clips: dict[str, int] = {}
    counts: Counter[str] = Counter()
    places = []
    for pair in dataset.records:
        counts[pair.clip_name] += 1
        name = (
            f"{clips.setdefault(pair.clip_name, len(clips) + 1):05d}/{counts[pair.clip_name]:04d}"
        )
        lists.setdefault(pair.split, []).append((name, pair.t_true))
        kinds = enumerate(("left", "sharp", "right"), 1)
        places.append({kind: f"sequences/{name}/im{at}.png" for at, kind in kinds})
    texts = {}
    for split, rows in lists.items():
        texts[f"tri_{split}list.txt"] = "".join(f"{name}\n" for name, _ in rows)
        texts[f"tri_{split}list_t_true.txt"] = "".join(f"{name} {t:.9f}\n" for name, t in rows)
    return places, texts
