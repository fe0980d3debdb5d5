"""Finds the pairs or triplets of a dataset that any script made, from its folders' names."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from posixpath import dirname, join, splitext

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
_TRIPLETS = (("im1", "im2", "im3"), ("frame_00", "frame_01_gt", "frame_02"))  # Vimeo90K, UCF101
_FINDINGS: dict[str, tuple[Severity, str]] = {
    "unpaired-files": ("fail", "Images without a partner, which misalign sorted lists: {}."),
    "unpaired-folder": ("unverified", "Folders with no partner: {}."),
    "ambiguous-order": ("unverified", "Sorting as text gives other pairs than by number in {}."),
    "paired-by-order": ("note", "The names differ, so the images were paired in order: {}."),
    "two-blurs": ("note", "There is more than one blur for each label. Read {}."),
    "ignored-files": ("note", "Not read: {}."),
}

_Tree = dict[str, list[str]]  # each folder that has images, by its path from the top, and those
_Folder = tuple[str, list[str]]  # a path, and the images there
_Notes = defaultdict[str, list[str]]  # what each finding names


@dataclass(frozen=True)
class Entry:
    """One pair or triplet, in any layout. A sequence's entries are together, in order of time."""

    name: str  # ours, or else the path from the top of the blurred image or the triplet's folder
    files: dict[str, str]  # the path of each of blur, sharp, left, right and flow that it has
    split: str = ""
    sequence: str = ""
    pair: Pair | None = None  # its row, in a folder that `synth` made


def read_folders(blur: str, sharp: str) -> tuple[list[Entry], list[Finding]]:
    """Match the images below two folders by their relative names, whatever the extensions."""
    blurs, labels = _images_below(blur), _images_below(sharp)
    notes: _Notes = defaultdict(list)
    if "" not in blurs and list(labels) == [""]:
        entries = list(_match_shared(blur, blurs, (sharp, labels[""]), notes))
        if entries:
            return entries, _findings(notes)
    entries = []
    for folder in blurs | labels:
        blurred = join(blur, folder), blurs.get(folder, [])
        entries += _match(folder, blurred, (join(sharp, folder), labels.get(folder, [])), notes)
    return entries, _findings(notes)


def read_tree(top: str, names: dict[str, str]) -> tuple[list[Entry], list[Finding]]:
    """`names` may give the name of the folders that have the role "blur" or "sharp"."""
    tree = _images_below(top)
    roles = _ROLES | {role: re.compile(f"^{re.escape(name)}$") for role, name in names.items()}
    notes: _Notes = defaultdict(list)
    for search in (_triplets(top, tree, notes), _pairs(top, tree, roles, notes), _metadata(top)):
        notes.clear()
        if (entries := list(search)) or notes["unpaired-files"]:
            return _split_by_lists(top, entries, notes), _findings(notes)
    folders = some_of([f"{folder or '.'}/ ({len(files):,})" for folder, files in tree.items()])
    raise DatasetError(
        f"cannot tell which images of {top} are blurred and which are sharp. It has images in "
        f"{folders}. Give --blur DIR --sharp DIR, or {top} --blur NAME --sharp NAME where each "
        "sequence has folders of those names"
    )


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if names[5:] else "")


def _images_below(top: str) -> _Tree:
    if not (tree := dict(_scan(top, "", ()))):
        raise DatasetError(f"there is no image in {top}")
    return tree


def _scan(top: str, folder: str, above: tuple[str, ...]) -> Iterator[_Folder]:
    path = join(top, folder)
    if (real := os.path.realpath(path)) in above or len(above) > 100:  # a link back up the tree
        return
    try:
        is_folder = {entry.name: entry.is_dir() for entry in os.scandir(path)}
    except OSError as error:
        raise DatasetError(f"cannot list {path}: {error.strerror}") from error
    names = [n for n in sorted(is_folder, key=natural_key) if not n.startswith((".", "@eaDir"))]
    if images := [n for n in names if not is_folder[n] and n.lower().endswith(IMAGE_SUFFIXES)]:
        yield folder, images
    for name in names:
        # BSD keeps the sensor's data in RAW, next to the same pictures in RGB.
        if is_folder[name] and not (name == "RAW" and "RGB" in is_folder):
            yield from _scan(top, join(folder, name), (*above, real))


def _role(folder: str, roles: dict[str, re.Pattern[str]] = _ROLES) -> tuple[str, str]:
    """The role of the last part of a path that has one, and that part."""
    # A and B count only where no word does, since they also name sequences.
    parts = sorted(folder.split("/"), key=lambda part: len(part) > 1)[::-1]
    return next(((role, p) for p in parts for role in roles if roles[role].search(p)), ("", ""))


def _split(folder: str) -> str:
    return match[1] if (match := _SPLIT.search(folder.lower())) else ""


def _pairs(
    top: str, tree: _Tree, roles: dict[str, re.Pattern[str]], notes: _Notes
) -> Iterator[Entry]:
    """Two folders are partners if their paths differ only in the part that has a role."""
    groups: defaultdict[tuple[str, ...], dict[str, dict[str, str]]] = defaultdict(dict)
    for folder in tree:
        role, name = _role(folder, roles)
        key = ("*" if part == name else part for part in folder.split("/"))
        groups[_split(folder), *key].setdefault(role, {})[name] = folder
    plain = {folder: files for folder, files in tree.items() if not _role(folder, roles)[0]}
    has_partners = any(len(group) > 1 for group in groups.values())
    for group in groups.values():
        blurs, labels = group.get("blur", {}), group.get("sharp", {})
        taken: dict[str, str] = {}
        for name in sorted(blurs, key=len) if labels else ():
            rest = roles["blur"].sub("", name)
            label = min(labels, key=lambda each: (roles["sharp"].sub("", each) != rest, len(each)))
            if taken.setdefault(label, name) != name:
                notes["two-blurs"].append(f"{taken[label]}/, not {name}/ (--blur {name})")
                continue
            blur, sharp = ((join(top, each), tree[each]) for each in (blurs[name], labels[label]))
            yield from _match(blurs[name], blur, sharp, notes, name)
        for folder in () if taken else (*blurs.values(), *labels.values()):
            own = join(top, folder), tree[folder]
            if (
                labels
                and not has_partners
                and (shared := list(_match_shared(top, plain, own, notes)))
            ):
                yield from shared
                plain = {}
            else:
                notes["unpaired-folder"].append(own[0])
    notes["ignored-files"] += (join(top, folder, "*") for folder in plain)


def _match_shared(top: str, blurs: _Tree, sharp: _Folder, notes: _Notes) -> Iterator[Entry]:
    """HIDE has its blurs in several folders of any name, and all labels in one."""
    labels = set(sharp[1])
    blurs = {folder: files for folder, files in blurs.items() if not labels.isdisjoint(files)}
    claims = [(_split(folder), file) for folder, files in blurs.items() for file in files]
    for folder, files in blurs.items() if len(set(claims)) == len(claims) else ():
        own = sharp[0], [file for file in files if file in labels]
        yield from _match(folder, (join(top, folder), files), own, notes)


def _match(
    folder: str, blur: _Folder, sharp: _Folder, notes: _Notes, role: str = ""
) -> Iterator[Entry]:
    """By name, then by name without extension, or else in order if the counts agree."""
    (blur_path, blurred), (sharp_path, labels) = blur, sharp
    same = set(blurred) & set(labels)
    spare = {splitext(label)[0]: label for label in labels if label not in same}
    options = {f: f if f in same else spare.pop(splitext(f)[0], "") for f in blurred}
    partners = {file: label for file, label in options.items() if label}
    if not partners and len(blurred) == len(labels):
        partners = dict(zip(blurred, labels, strict=True))
        notes["paired-by-order"].append(f"{blurred[0]} with {labels[0]}")
        if partners != dict(zip(sorted(blurred), sorted(labels), strict=True)):
            notes["ambiguous-order"].append(blur_path)
    for (path, listed), used in ((blur, set(partners)), (sharp, set(partners.values()))):
        notes["unpaired-files"] += (join(path, file) for file in listed if file not in used)
    split, sequence = _split(folder), _sequence(folder, role)
    # One folder may hold several sequences, as in GOPR0372-000047.png and GOPR0374-000001.png.
    starts = [re.sub(r"[-_]?[0-9]+\.\w+$", "", file) for file in partners]
    by_name = not sequence and 1 < len(set(starts)) <= len(starts) / 4
    for (file, label), start in zip(partners.items(), starts, strict=True):
        files = {"blur": join(blur_path, file), "sharp": join(sharp_path, label)}
        yield Entry(join(folder, file), files, split, start if by_name else sequence)


def _sequence(folder: str, role: str = "") -> str:
    """The path, less the folders that only name the role or a split."""
    general = (role.lower(), "rgb", "", *_SPLITS.split("|"))
    return "/".join(part for part in folder.split("/") if part.lower() not in general)


def _triplets(top: str, tree: _Tree, notes: _Notes) -> Iterator[Entry]:
    """Vimeo90K's test set has its triplets again in target/, and their ends in input/."""
    whole: dict[str, Entry] = {}
    partial = {}
    for folder, files in tree.items():
        stems = {splitext(file)[0]: join(top, folder, file) for file in files}
        key = re.sub(r"(^|/)(sequences|target|input)/", r"\1", folder)
        for names in _TRIPLETS if "im4" not in stems else ():
            kinds = zip(("left", "sharp", "right"), names, strict=True)
            if len(own := {kind: stems[stem] for kind, stem in kinds if stem in stems}) < 3:
                partial.update(dict.fromkeys(own.values(), key))
            elif _role(folder)[0] == "blur":
                return  # three pairs that happen to have such names
            else:
                whole.setdefault(key, Entry(folder, own, _split(key), _sequence(dirname(key))))
    notes["unpaired-files"] += (file for file, key in partial.items() if whole and key not in whole)
    yield from whole.values()


def _metadata(top: str) -> Iterator[Entry]:
    """Hugging Face's imagefolder names each row's images in columns such as blur_file_name."""
    for path in sorted([*Path(top).glob(METADATA), *Path(top).glob(f"*/{METADATA}")]):
        split = _split(str(path.relative_to(top)))
        try:
            for row in map(json.loads, _lines(path)):
                own = {
                    _role(column)[0] or column.removesuffix("_file_name"): str(path.parent / file)
                    for column, file in row.items()
                    if column.endswith("_file_name") and not re.search(r"^/|\.\./", file)
                }
                if own.keys() >= {"blur", "sharp"} or own.keys() >= {"left", "sharp", "right"}:
                    name = os.path.relpath(own.get("blur", own["sharp"]), top)
                    yield Entry(name, {kind: own[kind] for kind in KINDS if kind in own}, split)
        except (ValueError, AttributeError, TypeError) as error:
            raise DatasetError(f"{path} has a line that is not a row of file names") from error


def _split_by_lists(top: str, entries: list[Entry], notes: _Notes) -> list[Entry]:
    """Vimeo90K and RealBlur list each split in a file. Loaders take only what is listed."""
    listed = defaultdict(list)
    for path in sorted(Path(top).glob("[!.]*list.txt")):
        for name in set(" ".join(_lines(path)).split()) if _split(path.name) else ():
            listed[name.replace("\\", "/")].append(_split(path.name))
    splits = [(e, listed.get(e.name) or listed.get(e.name.partition("/")[2], [])) for e in entries]
    if kept := [replace(entry, split=split) for entry, own in splits for split in own]:
        notes["ignored-files"] += (f"{entry.name} (in no list)" for entry, own in splits if not own)
    return kept or entries


def _lines(path: Path) -> list[str]:
    try:
        return list(filter(str.strip, path.read_text("utf-8-sig", "replace").split("\n")))
    except OSError as error:
        raise DatasetError(f"cannot read {path}: {error.strerror}") from error


def _findings(notes: _Notes) -> list[Finding]:
    return [
        Finding(name, severity, message.format(some_of(list(dict.fromkeys(notes[name])))))
        for name, (severity, message) in _FINDINGS.items()
        if notes[name]
    ]
