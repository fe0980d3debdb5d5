"""Checks a folder that `synth` made against its own manifest. It needs no footage."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ..analysis.windows import parity_offset
from ..model.errors import ClipError
from ..model.results import Finding
from ..parallel import map_in_order
from .reader import Dataset
from .records import AUDIT, MANIFEST, METADATA, README, SETTINGS, Pair, checksum_of, read_settings
from .store import LITTER, WORK, metadata_text

Located = tuple[str, Finding]  # a file of the dataset, or "" for all of it

_SECONDS_SLACK = 5e-9  # three figures, each rounded to nine decimals
# A usable label is within the clip's limit of the centre: 0.375 slots on the coarsest clock.
_LIMIT_SLOTS = 0.375
_ROUNDING_SLOTS = 0.55


def check_dataset(
    dataset: Dataset, jobs: int, progress: Callable[[int, int], object]
) -> Iterator[Located]:
    stored = read_settings(dataset.folder)
    expected = {f: p.checksum(kind) for p in dataset.records for kind, f in p.files.items()}
    found = {}
    inspected = map_in_order(partial(_inspect, dataset), expected.items(), jobs)
    for done, (file, (checksum, finding)) in enumerate(zip(expected, inspected, strict=True), 1):
        found[file] = checksum
        progress(done, len(expected))
        if finding:
            yield file, finding
    if not dataset.records:
        yield "", Finding("no-pairs", "error", "the manifest lists no pair")
    yield from _other_files(dataset, set(expected))
    yield from _rows(dataset, stored)
    yield from _leaks(dataset, stored, found)
    if dataset.format == 1:
        message = (
            "format 1 has no checksums and does not name recordings, so a replaced image and a "
            "trimmed copy in another split were not checked"
        )
        yield "", Finding("not-checked", "note", message)


def _inspect(dataset: Dataset, item: tuple[str, str | None]) -> tuple[str | None, Finding | None]:
    path, expected = dataset.locate(item[0]), item[1]
    checksum = checksum_of(path)
    if checksum is None:
        return None, Finding("missing-file", "fail", "it is missing, or cannot be read")
    if dataset.format == 1:
        from ..video.image_files import read_flo, read_image

        try:
            (read_flo if path.endswith(".flo") else read_image)(path)
        except ClipError as error:
            return checksum, Finding("changed-file", "fail", str(error))
    elif checksum != expected:
        return checksum, Finding("changed-file", "fail", "it does not match its checksum")
    return checksum, None


def _other_files(dataset: Dataset, listed: set[str]) -> Iterator[Located]:
    """Loaders take whatever they find, so any file counts but a README or a licence."""
    papers = {MANIFEST, SETTINGS, AUDIT}
    if dataset.format == 1:
        listed |= {f"{pair.sharp.rsplit('/', 2)[0]}/pairs.jsonl" for pair in dataset.records}
    else:
        papers |= {README, *(f"{split}/{METADATA}" for split in dataset.splits)}
    present = set()
    for folder, subfolders, names in os.walk(dataset.folder):
        below = os.path.relpath(folder, dataset.folder).replace(os.sep, "/")
        if below == ".":  # such as .git, or a hub's cache
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            names = [name for name in names if not name.startswith(".")]
        links = [name for name in subfolders if os.path.islink(os.path.join(folder, name))]
        present |= {f"{below}/{name}".removeprefix("./") for name in names + links}
    for file in sorted(papers - present):
        yield file, Finding("missing-file", "fail", "it is missing")
    linked = {file.rsplit("/", up)[0] for file in listed for up in (1, 2)}
    for file in sorted(present - listed - papers - linked):
        is_paper = "/" not in file and file.upper().startswith(("README", "LICEN", "CITATION"))
        if not is_paper and file not in LITTER:
            yield file, Finding("stray-file", "fail", "the manifest does not list it")
    if os.path.isdir(dataset.locate(WORK)):
        yield "", Finding("unfinished", "unverified", "a run of synth has not finished")
    for split in dataset.splits if dataset.format > 1 else ():
        if (file := f"{split}/{METADATA}") in present:
            due = metadata_text([pair for pair in dataset.records if pair.split == split])
            with open(dataset.locate(file), encoding="utf-8", errors="replace") as metadata:
                if metadata.read() != due:
                    yield file, Finding("changed-file", "fail", "it does not match the manifest")


def _rows(dataset: Dataset, stored: dict[str, Any]) -> Iterator[Located]:
    is_continuous = bool(stored["settings"].get("continuous"))
    names = Counter((pair.clip_name, pair.name) for pair in dataset.records)
    for number, pair in enumerate(dataset.records, 1):
        problem = _contradiction(pair, is_continuous, dataset.format)
        if names[pair.clip_name, pair.name] > 1:
            problem = "it is listed more than once"
        if problem:
            message = f"row {number} of the manifest: {problem}"
            yield pair.blur or pair.sharp, Finding("bad-row", "fail", message)


def _contradiction(pair: Pair, is_continuous: bool, version: int) -> str | None:
    first, label, last = pair.first, pair.label, pair.last
    size, steps = pair.window or 0, last - first
    if not (0 <= first <= label <= last and pair.usable and 0 <= pair.t_true <= 1):
        return "its frames are out of order, or it is not usable"
    if (pair.span_seconds > 0) != (steps > 0) or (pair.delta is None) != (pair.blur is None):
        return "its span or δ is missing"
    suffix = f"{label:06d}_{f'k{pair.stride}' if pair.stride else f'n{size}'}"
    if not pair.name.endswith(suffix):
        return "its frames are not those that its name gives"
    if version > 1:
        if any(
            f.rpartition(".")[0] != f"{pair.split}/{k}/{pair.name}" for k, f in pair.files.items()
        ):
            return "its files are not those of one pair in its split"
        before = pair.label_seconds - (pair.left_seconds or 0)
        after = (pair.right_seconds or 0) - pair.label_seconds
        if abs(before + after - pair.span_seconds) > _SECONDS_SLACK or min(before, after) < 0:
            return "its times do not add up to its span"
        if steps and abs(pair.t_true - before / pair.span_seconds) > _ROUNDING_SLOTS / steps:
            return (
                f"t_true is {pair.t_true:.3f}, and its times give {before / pair.span_seconds:.3f}"
            )
    if pair.delta is None:
        return None if label - first == last - label == pair.stride else "its stride is uneven"
    if is_continuous:
        return "a continuous exposure has no δ" if pair.delta else None
    if steps != size - 1 or label != first + size // 2:
        return f"frame {label} is not the middle of its window of {size}"
    if abs(pair.delta - parity_offset(size)) * max(steps, 1) > 2 * _LIMIT_SLOTS * bool(steps):
        return f"δ is {pair.delta:.4f}, which evenly spaced frames do not give"
    if steps and abs(pair.t_true - size // 2 / steps) * steps > 4 * _LIMIT_SLOTS:
        return f"t_true is {pair.t_true:.3f}, which evenly spaced frames do not give"
    return None


def _leaks(
    dataset: Dataset, stored: dict[str, Any], checksums: dict[str, str | None]
) -> Iterator[Located]:
    recordings: defaultdict[str, dict[str, str]] = defaultdict(dict)  # a clip in each split
    images: defaultdict[str, dict[str, str]] = defaultdict(dict)  # a file in each split
    marks = {
        str(clip.get("folder")).rpartition("/")[2]: clip.get("fingerprint")
        for clip in stored["clips"].values()
        if isinstance(clip, dict)
    }
    for pair in dataset.records:
        for mark in filter(None, (pair.recording, pair.clip_id, marks.get(pair.clip_name))):
            recordings[mark].setdefault(pair.split, pair.path)
        for kind, file in pair.files.items():
            if kind != "flow" and (checksum := checksums[file]):
                images[checksum].setdefault(pair.split, file)
    shared = (clips for clips in recordings.values() if len(clips) > 1)
    for places in sorted({" and ".join(f"{s} ({path})" for s, path in c.items()) for c in shared}):
        yield "", Finding("split-leak", "fail", f"one recording is in {places}")
    for files in images.values():
        original, *copies = files.values()
        for copy in copies:
            yield copy, Finding("split-leak", "fail", f"it is identical to {original}")
