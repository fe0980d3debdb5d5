"""Finds the pairs or triplets of a dataset that any script made, from its folders' names."""

from __future__ import annotations

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from posixpath import basename, dirname, join, splitext

from ..model.errors import DatasetError
from ..model.file_names import IMAGE_SUFFIXES, natural_key
from ..model.results import Finding, Severity
from .records import KINDS, METADATA, Pair

_SPLITS = "train|training|test|testing|val|valid|validation"
# A role is a whole word of a folder's name, as in train_blur or blur_gamma, or as in trainA.
_ROLES = {
    role: re.compile(rf"(?<![a-z])(?:{words})(?![a-z])|^(?:(?:{_SPLITS})_?)?{letter}$", re.I)
    for role, words, letter in (
        ("sharp", "sharp|targets?|gt|ground[_-]?truth|hq|labels?", "b"),
        ("blur", "blur|blurry|blurred|inputs?|lq", "a"),
    )
}
_SPLIT = re.compile(rf"(?<![a-z])({_SPLITS})(?:[ab]|_?list|_?set)?(?![a-z])")
_TRIPLETS = (  # Vimeo90K, UCF101, ATD-12K
    ("im1", "im2", "im3"),
    ("frame_00", "frame_01_gt", "frame_02"),
    ("frame1", "frame2", "frame3"),
)
_NAMED_IN_A_MESSAGE = 5

_Tree = dict[str, list[str]]  # each folder, by its path from the top, and the names of its files


@dataclass(frozen=True)
class Entry:
    """One pair or triplet, in any layout. A sequence's entries are together, in order of time."""

    name: str  # ours, or else the path from the top of the blurred image or the triplet's folder
    files: dict[str, str]  # the path of each of blur, sharp, left, right and flow that it has
    split: str = ""
    sequence: str = ""
    pair: Pair | None = None  # its row, in a folder that `synth` made


@dataclass
class _Found:
    entries: list[Entry] = field(default_factory=list)
    named: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


_FINDINGS: dict[str, tuple[Severity, str]] = {
    "unpaired-files": (
        "fail",
        "Images without a partner: {}. A loader that zips the sorted lists pairs the images "
        "after them wrongly.",
    ),
    "unpaired-folder": ("unverified", "Images with no folder of partners: {}."),
    "ambiguous-order": (
        "unverified",
        "The names in {} differ from their labels', and sorting them as text gives other pairs "
        "than sorting them by number, as was done here.",
    ),
    "paired-by-order": ("note", "The names differ, so the images were paired in order: {}."),
    "two-blurs": ("note", "There is more than one blur for each label. Read {}."),
    "ignored-files": ("note", "Not read: {}."),
}


def read_folders(blur: str, sharp: str) -> tuple[list[Entry], list[Finding]]:
    """Match the images below two folders by their relative names, whatever the extensions."""
    found, trees = _Found(), [_only_images(_scan(top)) for top in (blur, sharp)]
    for top, tree in zip((blur, sharp), trees, strict=True):
        if not tree:
            raise DatasetError(f"there is no image in {top}")
    if len(trees[0]) > 1 and list(trees[1]) == [""] and _match_shared(blur, trees[0], sharp, found):
        return found.entries, _findings(found)
    for folder in {**trees[0], **trees[1]}:
        sides = (
            (join(top, folder), tree.get(folder, []))
            for top, tree in zip((blur, sharp), trees, strict=True)
        )
        _match(folder, *sides, found)
    return found.entries, _findings(found)


def read_tree(top: str, names: dict[str, str]) -> tuple[list[Entry], list[Finding]]:
    """`names` may give the name of the folders that have the role "blur" or "sharp"."""
    tree, found = _scan(top), _Found()
    images = _only_images(tree)
    if not names:
        _find_triplets(top, images, found)
    if not found.entries:
        found = _Found()
        _find_pairs(top, images, names, found)
    if not found.entries and not names:
        _read_metadata(top, tree, found)
    if not found.entries and not found.named["unpaired-files"]:
        folders = some_of(
            [f"{folder or '.'}/ ({len(files):,})" for folder, files in images.items()]
        )
        raise DatasetError(
            f"cannot tell which images of {top} are blurred and which are sharp. It has images in "
            f"{folders}. Give --blur DIR --sharp DIR, or {top} --blur NAME --sharp NAME where each "
            "sequence has folders of those names"
            if images
            else f"there is no image in {top}"
        )
    _split_by_lists(top, tree[""], found)
    return found.entries, _findings(found)


def some_of(names: Sequence[str]) -> str:
    more = len(names) - _NAMED_IN_A_MESSAGE
    return ", ".join(names[:_NAMED_IN_A_MESSAGE]) + (f" and {more:,} more" if more > 0 else "")


def _scan(top: str, folder: str = "", above: tuple[int, ...] = ()) -> _Tree:
    path = join(top, folder)
    try:
        if (inode := os.stat(path).st_ino) in above or len(above) > 100:  # a link back up the tree
            return {}
        with os.scandir(path) as listing:
            entries = {entry.name: entry.is_dir() for entry in listing}
    except OSError as error:
        raise DatasetError(f"cannot list {path}: {error.strerror}") from error
    tree: _Tree = {folder: []}
    for name in sorted(entries, key=natural_key):
        # BSD keeps the sensor's data in RAW, next to the same pictures in RGB.
        if name.startswith((".", "__MACOSX", "@eaDir")) or (name == "RAW" and "RGB" in entries):
            continue
        if entries[name]:
            tree |= _scan(top, join(folder, name), (*above, inode))
        else:
            tree[folder].append(name)
    return tree


def _only_images(tree: _Tree) -> _Tree:
    kept = (
        (k, [f for f in files if f.lower().endswith(IMAGE_SUFFIXES)]) for k, files in tree.items()
    )
    return {folder: files for folder, files in kept if files}


def _role(name: str, names: dict[str, str] | None = None) -> str | None:
    given = names or {}
    by_word = (role for role, words in _ROLES.items() if role not in given and words.search(name))
    return next((role for role in given if given[role] == name), None) or next(by_word, None)


def _split(folder: str) -> str:
    return match[1] if (match := _SPLIT.search(folder.lower())) else ""


def _find_pairs(top: str, images: _Tree, names: dict[str, str], found: _Found) -> None:
    """Two folders are partners if their paths differ only in the last folder that has a role."""
    groups: defaultdict[tuple[str, ...], dict[str, dict[str, str]]] = defaultdict(dict)
    plain = {}
    for folder, files in images.items():
        parts = folder.split("/")
        roles = [_role(part, names) for part in parts]
        # A and B are roles only where no word is, since they also name sequences.
        at = max(range(len(parts)), key=lambda n: (bool(roles[n]), len(parts[n]) > 1, n))
        if role := roles[at]:
            key = ("*" if part == parts[at] else part for part in parts)
            groups[_split(folder), *key].setdefault(role, {})[parts[at]] = folder
        else:
            plain[folder] = files
    alone = []
    for group in groups.values():
        blurs, labels = group.get("blur", {}), group.get("sharp", {})
        partners: dict[str, str] = {}
        for name in sorted(blurs, key=len) if labels else ():
            rest = _ROLES["blur"].sub("", name)
            label = min(labels, key=lambda each: (_ROLES["sharp"].sub("", each) != rest, len(each)))
            if partners.setdefault(label, name) != name:
                found.named["two-blurs"].append(f"{partners[label]}/, not {name}/ (--blur {name})")
        for label, name in partners.items():
            sides = ((join(top, each), images[each]) for each in (blurs[name], labels[label]))
            _match(blurs[name], *sides, found, names)
        alone += [] if partners else [*blurs.values(), *labels.values()]
    for folder in alone:
        is_label = any(_role(part, names) == "sharp" for part in folder.split("/"))
        if not (
            is_label and not found.entries and _match_shared(top, plain, join(top, folder), found)
        ):
            found.named["unpaired-folder"] += (join(top, folder, file) for file in images[folder])
    used = {dirname(entry.name) for entry in found.entries}
    found.named["ignored-files"] += (f"{join(top, f)}/*" for f in plain if f not in used)


def _match_shared(top: str, blurs: _Tree, sharp: str, found: _Found) -> bool:
    """HIDE has its blurs in several folders of any name, and all labels in one."""
    labels = _only_images(_scan(sharp))[""]
    known = set(labels)
    blurs = {folder: files for folder, files in blurs.items() if not known.isdisjoint(files)}
    claims = Counter((_split(folder), file) for folder, files in blurs.items() for file in files)
    if not claims or max(claims.values()) > 1:
        return False
    for folder, files in blurs.items():
        own = [file for file in files if file in known]
        _match(folder, (join(top, folder), files), (sharp, own), found)
    taken = {file for _, file in claims}
    found.named["ignored-files"] += (join(sharp, file) for file in labels if file not in taken)
    return True


def _match(
    folder: str,
    blur: tuple[str, list[str]],
    sharp: tuple[str, list[str]],
    found: _Found,
    names: dict[str, str] | None = None,
) -> None:
    """By name, then by name without extension, or else in order if the counts agree."""
    (blur_path, blurred), (sharp_path, labels) = blur, sharp
    same = set(blurred) & set(labels)
    spare = {splitext(label)[0]: label for label in labels if label not in same}
    options = {f: f if f in same else spare.pop(splitext(f)[0], "") for f in blurred}
    partners = {file: label for file, label in options.items() if label}
    if not partners and len(blurred) == len(labels):
        partners = dict(zip(blurred, labels, strict=True))
        found.named["paired-by-order"].append(f"{blurred[0]} with {labels[0]}")
        if partners != dict(zip(sorted(blurred), sorted(labels), strict=True)):
            found.named["ambiguous-order"].append(blur_path)
    split, sequence = _split(folder), _sequence(folder, names)
    # One folder may hold several sequences, as in GOPR0372-000047.png and GOPR0374-000001.png.
    starts = [re.sub(r"[-_]?[0-9]+\.\w+$", "", file) for file in partners]
    by_name = not sequence and 1 < len(set(starts)) <= len(starts) / 4
    for (file, label), start in zip(partners.items(), starts, strict=True):
        files = {"blur": join(blur_path, file), "sharp": join(sharp_path, label)}
        found.entries.append(
            Entry(join(folder, file), files, split, start if by_name else sequence)
        )
    for (path, listed), taken in ((blur, set(partners)), (sharp, set(partners.values()))):
        found.named["unpaired-files"] += (join(path, file) for file in listed if file not in taken)


def _sequence(folder: str, names: dict[str, str] | None = None) -> str:
    """The path, less the folders that only name a role or a split."""
    general = re.compile(rf"{_SPLITS}|rgb|sequences|", re.I)
    parts = folder.split("/")
    has_word = any(len(part) > 1 and _role(part, names) for part in parts)
    own = (p for p in parts if not _role(p, names) or (has_word and len(p) == 1))
    return "/".join(part for part in own if not general.fullmatch(part))


def _find_triplets(top: str, images: _Tree, found: _Found) -> None:
    """Vimeo90K's test set has its triplets again in target/, and their ends in input/."""
    triplets: dict[str, tuple[str, dict[str, str]]] = {}
    for folder, files in images.items():
        stems = {splitext(file)[0]: join(top, folder, file) for file in files}
        for triplet in _TRIPLETS if len(files) < 7 else ():
            kinds = zip(("left", "sharp", "right"), triplet, strict=True)
            if here := {kind: stems[stem] for kind, stem in kinds if stem in stems}:
                key = re.sub(r"(^|/)(sequences|target|input)/", r"\1", folder)
                if "left" in here or key in triplets or len(files) < 3:
                    name, known = triplets.get(key, (folder, {}))
                    triplets[key] = (name, known) if len(known) == 3 else (folder, known | here)
    if any(
        _role(part) == "blur"
        for folder, known in triplets.values()
        if len(known) == 3
        for part in folder.split("/")
    ):
        return  # three pairs that happen to have such names
    for key, (folder, known) in triplets.items():
        if len(known) == 3:
            found.entries.append(Entry(folder or ".", known, _split(key), _sequence(dirname(key))))
        else:
            found.named["unpaired-files"] += known.values()


def _read_metadata(top: str, tree: _Tree, found: _Found) -> None:
    """Hugging Face's imagefolder names each row's images in columns that end in file_name."""
    for folder in (folder for folder, files in tree.items() if METADATA in files):
        for line in _lines(join(top, folder, METADATA)):
            try:
                row = {
                    key: value for key, value in json.loads(line).items() if isinstance(value, str)
                }
            except (ValueError, AttributeError) as error:
                raise DatasetError(
                    f"{join(top, folder, METADATA)} has a line that is not JSON"
                ) from error
            own = {
                _role(key) or key.removesuffix("file_name").strip("_") or "blur": join(folder, file)
                for key, file in row.items()
                if key.endswith("file_name")
                and basename(file) in tree.get(dirname(join(folder, file)), ())
            }
            if "sharp" in own and ("blur" in own or {"left", "right"} <= own.keys()):
                files = {kind: join(top, own[kind]) for kind in KINDS if kind in own}
                found.entries.append(Entry(own.get("blur", own["sharp"]), files, _split(folder)))
                found.named.clear()


def _split_by_lists(top: str, files: Iterable[str], found: _Found) -> None:
    """Vimeo90K and RealBlur list each split in a file. Loaders take only what is listed."""
    listed = defaultdict(list)
    for file in files:
        if file.lower().endswith("list.txt") and (split := _split(file)):
            for word in {word for line in _lines(join(top, file)) for word in line.split()}:
                listed[word.replace("\\", "/")].append(split)
    splits = [
        listed.get(entry.name) or listed.get(entry.name.partition("/")[2], [])
        for entry in found.entries
    ]
    if any(splits):
        both = list(zip(found.entries, splits, strict=True))
        found.named["ignored-files"] += (f"{e.name} (in no list)" for e, own in both if not own)
        found.entries = [replace(entry, split=split) for entry, own in both for split in own]


def _lines(path: str) -> list[str]:
    try:
        return list(filter(str.strip, Path(path).read_text("utf-8-sig", "replace").split("\n")))
    except OSError as error:
        raise DatasetError(f"cannot read {path}: {error.strerror}") from error


def _findings(found: _Found) -> list[Finding]:
    return [
        Finding(name, severity, message.format(some_of(list(dict.fromkeys(found.named[name])))))
        for name, (severity, message) in _FINDINGS.items()
        if found.named[name]
    ]
