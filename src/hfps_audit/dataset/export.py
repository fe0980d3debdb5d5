"""Arranges a dataset as other people's loaders expect it, without encoding anything again."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ..model.errors import DatasetError, SettingError
from ..output import link_or_copy, whole_folder, write_output
from ..parallel import cores, map_in_order
from .reader import open_dataset
from .records import TRAIN, Pair, checksum_of, write_manifest

LAYOUTS = ("gopro", "vimeo90k")
MOST_T_ERROR = 0.05  # RIFE and other Vimeo90K loaders take every t as 0.5
_LISTING = "pairs.csv"  # a manifest.csv would mark the folder as one that synth made
_Places = dict[str, str]  # the kind of image that goes to each new file of a pair


def export(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str],
    layout: str,
    progress: Callable[[int, int], object] = lambda done, total: None,
    *,
    link: bool = False,
) -> int:
    """Returns the number of pairs. `out` must be new or empty, and appears whole or not at all."""
    if layout not in LAYOUTS:
        raise SettingError(f"the layout must be one of {', '.join(LAYOUTS)}, not {layout!r}")
    if not (pairs := open_dataset(folder).records):
        raise DatasetError(f"{os.fspath(folder)} holds no pair that synth made")
    if Path(out).resolve().is_relative_to(Path(folder).resolve()):
        raise SettingError(f"{os.fspath(out)} lies inside the dataset; choose another --out")
    places, texts = _gopro(pairs) if layout == "gopro" else _vimeo(pairs)
    with whole_folder(os.fspath(out)) as draft:

        def place(item: tuple[Pair, _Places]) -> Pair:
            pair, kinds = item
            files = {kind: file for file, kind in kinds.items()}
            for file, kind in kinds.items():
                source, target = os.path.join(folder, pair.files[kind]), os.path.join(draft, file)
                check_unchanged(pair, kind, source)
                os.makedirs(os.path.dirname(target), exist_ok=True)
                link_or_copy(source, target) if link else shutil.copyfile(source, target)
            return replace(pair, **(dict.fromkeys(pair.files, "") | files))  # type: ignore[arg-type]

        placed = []
        for pair in map_in_order(place, zip(pairs, places, strict=True), cores()):
            placed.append(pair)
            progress(len(placed), len(pairs))
        write_manifest(os.path.join(draft, _LISTING), placed)
        for name, text in texts.items():
            write_output(os.path.join(draft, name), text)
    return len(pairs)


def check_unchanged(pair: Pair, kind: str, path: str) -> None:
    """Format 1 has no checksums, so there any file that can be read passes."""
    found = checksum_of(path)
    if found is None or found != (pair.checksum(kind) or found):
        raise DatasetError(f"{path} is missing or does not match its checksum; run verify")


def is_off_centre(pair: Pair) -> bool:
    return round(abs(pair.t_true - 0.5), 9) > MOST_T_ERROR


def _gopro(pairs: Sequence[Pair]) -> tuple[list[_Places], dict[str, str]]:
    """The GoPro authors' loader reads `blur_gamma`, and most others `blur`."""
    if not all(pair.blur for pair in pairs):
        raise SettingError("triplets have no blur, so they take --layout vimeo90k")
    kinds = {"blur_gamma": "blur", "blur": "blur", "sharp": "sharp"}
    return [
        {f"{p.split}/{p.clip_name}/{folder}/{p.name}.png": kind for folder, kind in kinds.items()}
        for p in pairs
    ], {}


def _vimeo(pairs: Sequence[Pair]) -> tuple[list[_Places], dict[str, str]]:
    """RIFE opens both lists and `sequences` to train, and `target` in its benchmark."""
    if not all(pair.left and pair.right for pair in pairs):
        raise SettingError("vimeo90k needs left and right images, which synth --images left out")
    lists: dict[str, list[tuple[str, Pair]]] = {TRAIN: [], "test": []}
    clips: dict[str, int] = {}
    counts: Counter[int] = Counter()
    places = []
    for pair in pairs:
        clip = clips.setdefault(pair.clip_name, len(clips) + 1)
        counts[clip] += 1
        name = f"{clip:05d}/{counts[clip]:04d}"
        lists.setdefault(pair.split, []).append((name, pair))
        tops = ["target"] * (pair.split == "test" and not is_off_centre(pair)) + ["sequences"]
        kinds = {"im1": "left", "im2": "sharp", "im3": "right"}
        places.append({f"{top}/{name}/{im}.png": kinds[im] for top in tops for im in kinds})
    texts = {}
    for split, rows in lists.items():
        rows.sort(key=lambda row: is_off_centre(row[1]))  # so the two lists agree line for line
        texts[f"tri_{split}list.txt"] = "".join(f"{n}\n" for n, p in rows if not is_off_centre(p))
        texts[f"tri_{split}list_t_true.txt"] = "".join(f"{n} {p.t_true:.9f}\n" for n, p in rows)
    return places, texts
