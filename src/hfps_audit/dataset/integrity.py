"""Checks a folder that `synth` made against its own manifest. It needs no footage."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..model.errors import DatasetError
from ..model.results import Finding
from ..parallel import map_in_order
from .reader import Dataset, read_array
from .records import (
    AUDIT,
    LITTER,
    MANIFEST,
    METADATA,
    README,
    SETTINGS,
    WORK,
    checksum_of,
    metadata_text,
    read_settings,
)
from .row_checks import contradiction

Located = tuple[str, Finding]  # a file of the dataset, or "" for all of it


def check_dataset(
    dataset: Dataset, jobs: int, progress: Callable[[int, int], object]
) -> Iterator[Located]:
    stored = read_settings(dataset.folder)
    expected = {f: p.checksum(kind) for p in dataset.records for kind, f in p.files.items()}
    found, rejected = {}, set(map(str, stored.get("rejected") or ()))
    inspected = map_in_order(partial(_inspect, dataset), expected.items(), jobs)
    for done, (file, (checksum, finding)) in enumerate(zip(expected, inspected, strict=True), 1):
        found[file] = checksum
        progress(done, len(expected))
        if finding and Path(file).stem not in rejected:
            yield file, finding
    if not dataset.records:
        yield "", Finding("no-pairs", "error", "the manifest lists no pair")
    others = _other_files(dataset, set(expected))
    yield from (each for each in others if Path(each[0]).stem not in rejected)
    yield from _rows(dataset, stored, rejected)
    yield from _leaks(dataset, stored, found)
    if dataset.format == 1:
        message = "format 1 has no checksums, so replaced images were not checked"
        yield "", Finding("not-checked", "note", message)


def _inspect(dataset: Dataset, item: tuple[str, str | None]) -> tuple[str | None, Finding | None]:
    path, expected = dataset.locate(item[0]), item[1]
    checksum = checksum_of(path)
    if checksum is None:
        return None, Finding("missing-file", "fail", "it is missing, or cannot be read")
    if dataset.format == 1:
        try:
            read_array("flow" if path.endswith(".flo") else "sharp", path)
        except DatasetError as error:
            return checksum, Finding("changed-file", "fail", str(error.__cause__))
    elif checksum != expected:
        return checksum, Finding("changed-file", "fail", "it does not match its checksum")
    return checksum, None


def _other_files(dataset: Dataset, listed: set[str]) -> Iterator[Located]:
    """Loaders take whatever they find, so any file counts but a README or a licence."""
    own_files = {MANIFEST, SETTINGS, AUDIT}
    if dataset.format == 1:
        listed |= {f"{pair.sharp.rsplit('/', 2)[0]}/pairs.jsonl" for pair in dataset.records}
    else:
        own_files |= {README, *(f"{split}/{METADATA}" for split in dataset.splits)}
    present = set()
    for folder, subfolders, names in os.walk(dataset.folder):
        below = os.path.relpath(folder, dataset.folder).replace(os.sep, "/")
        if below == ".":  # such as .git, or a hub's cache
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            names = [name for name in names if not name.startswith(".")]
        links = [name for name in subfolders if os.path.islink(os.path.join(folder, name))]
        present |= {f"{below}/{name}".removeprefix("./") for name in names + links}
    for file in sorted(own_files - present):
        yield file, Finding("missing-file", "fail", "it is missing")
    linked = {file.rsplit("/", up)[0] for file in listed for up in (1, 2)}
    for file in sorted(present - listed - own_files - linked):
        is_text = "/" not in file and file.upper().startswith(("README", "LICEN", "CITATION"))
        if not is_text and file.rpartition("/")[2] not in LITTER:
            yield file, Finding("stray-file", "fail", "the manifest does not list it")
    try:
        json.loads(Path(dataset.locate(AUDIT)).read_bytes() if AUDIT in present else "{}")
    except (OSError, ValueError):
        yield AUDIT, Finding("changed-file", "fail", "it is not JSON")
    if os.path.isdir(dataset.locate(WORK)):
        yield "", Finding("unfinished", "unverified", "a run of synth has not finished")
    for split in dataset.splits if dataset.format != 1 else ():
        if (file := f"{split}/{METADATA}") in present:
            due = metadata_text([pair for pair in dataset.records if pair.split == split])
            with open(dataset.locate(file), encoding="utf-8", errors="replace") as metadata:
                if metadata.read() != due:
                    yield file, Finding("changed-file", "fail", "it does not match the manifest")


def _rows(dataset: Dataset, stored: dict[str, Any], rejected: set[str]) -> Iterator[Located]:
    is_continuous = bool(stored["settings"].get("continuous"))
    counts = Counter(pair.clip_name for pair in dataset.records)
    with_rejected = counts + Counter(name.rsplit("_", 2)[0] for name in rejected)
    for name, clip in _clips(stored).items():
        if (due := clip.get("pairs", counts[name])) not in (counts[name], with_rejected[name]):
            message = f"it lists {counts[name]:,} of the {due} pairs of {clip.get('path')}"
            yield MANIFEST, Finding("changed-file", "fail", message)
    names = Counter((pair.clip_name, pair.name) for pair in dataset.records)
    for number, pair in enumerate(dataset.records, 1):
        problem = contradiction(pair, is_continuous, stored["format"])
        if names[pair.clip_name, pair.name] > 1:
            problem = "it is listed more than once"
        if problem:
            message = f"row {number} of the manifest: {problem}"
            yield pair.blur or pair.sharp, Finding("bad-row", "fail", message)


def _clips(stored: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {name: clip for name, clip in stored["clips"].items() if isinstance(clip, dict)}


def _leaks(
    dataset: Dataset, stored: dict[str, Any], checksums: dict[str, str | None]
) -> Iterator[Located]:
    recordings: defaultdict[str, dict[str, str]] = defaultdict(dict)  # a clip in each split
    images: defaultdict[str, dict[str, str]] = defaultdict(dict)  # a file in each split
    fingerprints = {
        str(clip.get("folder")).rpartition("/")[2]: clip.get("fingerprint")
        for clip in _clips(stored).values()
    }
    blanks = {c for clip in _clips(stored).values() for c in clip.get("blank_images", ())}
    for pair in dataset.records:
        for key in filter(None, (pair.recording, pair.clip_id, fingerprints.get(pair.clip_name))):
            recordings[key].setdefault(pair.split, pair.path)
        for kind, file in pair.files.items():
            if kind != "flow" and (checksum := checksums[file]) and checksum not in blanks:
                images[checksum].setdefault(pair.split, file)
    shared = (clips for clips in recordings.values() if len(clips) > 1)
    for places in sorted({" and ".join(f"{s} ({path})" for s, path in c.items()) for c in shared}):
        yield "", Finding("split-leak", "fail", f"one recording is in {places}")
    for files in images.values():
        original, *copies = files.values()
        for copy in copies:
            yield copy, Finding("split-leak", "fail", f"it is identical to {original}")
