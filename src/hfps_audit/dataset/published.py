"""Finds the blurred images and their labels in a dataset that any script made."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..model.errors import SettingError, UnreadableError
from ..model.file_names import IMAGE_SUFFIXES, natural_key
from ..model.results import Finding

_HIDDEN = ("__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini")
# A role is a whole word of a folder's name, as in train_blur or blur_gamma.
_BLUR, _SHARP = (
    re.compile(rf"(.*?)(?<![a-z])(?:{words})(?![a-z])(.*)", re.DOTALL)
    for words in ("blur|blurry|blurred|inputs?|lq", "sharp|targets?|gt|ground[_-]?truth|hq")
)
_LAST_NUMBER = re.compile(r"[0-9]+(?=[^0-9]*$)")
_NAMED_IN_A_MESSAGE = 5


@dataclass(frozen=True)
class ImagePair:
    name: str  # the blurred file, from the folder that was searched
    blur: str
    sharp: str
    sequence: str = ""  # pairs of one sequence are listed together, in the order of time


@dataclass(frozen=True)
class Pairing:
    pairs: tuple[ImagePair, ...]
    unpaired: tuple[str, ...]  # the path of every image that has no partner
    findings: tuple[Finding, ...]


@dataclass
class _Folder:
    path: str
    images: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    folders: dict[str, _Folder] = field(default_factory=dict)

    def walk(self, name: str = "") -> Iterator[tuple[str, _Folder]]:
        yield name, self
        for child, folder in self.folders.items():
            yield from folder.walk(f"{name}{child}/")

    def paths(self, names: Sequence[str]) -> list[str]:
        start = os.path.join(self.path, "")
        return [start + name for name in names]


@dataclass
class _Found:
    pairs: list[ImagePair] = field(default_factory=list)
    unpaired: list[str] = field(default_factory=list)
    by_order: list[ImagePair] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)
    one_sided: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


def pairs_in_folders(
    blur_dir: str | os.PathLike[str], sharp_dir: str | os.PathLike[str]
) -> Pairing:
    """Match the images below two folders by their relative names, whatever the extensions.

    Where two folders hold equally many images and share no name, they are matched in order.
    """
    blur, sharp = _scan(os.fspath(blur_dir)), _scan(os.fspath(sharp_dir))
    for top in (blur, sharp):
        if not any(folder.images for _, folder in top.walk()):
            raise SettingError(f"no images in {top.path}")
    found = _Found()
    _match_trees(blur, sharp, "", found)
    return _pairing(found)


def pairs_in_tree(top: str | os.PathLike[str]) -> Pairing:
    """Match every folder named like `blur` with the one named like `sharp` beside it."""
    found = _Found()
    _search(_scan(os.fspath(top)), "", found)
    if not found.pairs and not found.unpaired:
        raise SettingError(
            f"no pairs in {os.fspath(top)}: expected images in folders such as blur/ and sharp/, "
            "side by side"
        )
    return _pairing(found)


def some_of(names: Sequence[str]) -> str:
    more = len(names) - _NAMED_IN_A_MESSAGE
    return ", ".join(names[:_NAMED_IN_A_MESSAGE]) + (f" and {more:,} more" if more > 0 else "")


def _scan(path: str, above: tuple[str, ...] = ()) -> _Folder:
    folder = _Folder(path)
    try:
        real = os.path.realpath(path)
        if real in above:  # a link back up the tree
            return folder
        if len(above) > 100:
            raise SettingError(f"folders are nested more than 100 deep at {path}")
        with os.scandir(path) as listing:
            entries = [(entry.name, entry.is_dir()) for entry in listing]
    except OSError as error:
        raise UnreadableError(f"cannot list {path}: {error.strerror}") from error
    for name, is_folder in sorted(entries, key=lambda entry: natural_key(entry[0])):
        if name.startswith(".") or name in _HIDDEN:
            continue
        if is_folder:
            folder.folders[name] = _scan(os.path.join(path, name), (*above, real))
        else:
            (folder.images if name.lower().endswith(IMAGE_SUFFIXES) else folder.others).append(name)
    return folder


def _search(folder: _Folder, name: str, found: _Found, has_role: bool = False) -> None:
    (found.one_sided if has_role else found.ignored).extend(folder.paths(folder.images))
    labels = {
        match.groups(): child for child in folder.folders if (match := _SHARP.match(child.lower()))
    }
    partners = {}
    for child in folder.folders:
        if match := _BLUR.match(child.lower()):
            partner = labels.get(match.groups()) or labels.get((match[1], ""))
            if partner and partner != child:
                partners[child] = partner
    for child, below in folder.folders.items():
        if child in partners:
            _match_trees(below, folder.folders[partners[child]], f"{name}{child}/", found)
        elif child not in partners.values():
            named = any(role.match(child.lower()) for role in (_BLUR, _SHARP))
            _search(below, f"{name}{child}/", found, has_role or named)


def _match_trees(blur: _Folder, sharp: _Folder, name: str, found: _Found) -> None:
    labels = dict(sharp.walk(name))
    for below, folder in blur.walk(name):
        _match(folder, labels.pop(below, _Folder("")), below, found)
    for below, folder in labels.items():
        _match(_Folder(""), folder, below, found)


def _match(blur: _Folder, sharp: _Folder, name: str, found: _Found) -> None:
    partners = _partners_by_name(blur.images, sharp.images)
    by_order = not partners and len(blur.images) == len(sharp.images)
    if by_order:
        partners = dict(zip(blur.images, sharp.images, strict=True))
        if partners != dict(zip(sorted(blur.images), sorted(sharp.images), strict=True)):
            found.ambiguous.append(blur.path)
    names, labels = list(partners), list(partners.values())
    columns = names, blur.paths(names), sharp.paths(labels), _sequences(names)
    pairs = [
        ImagePair(name + file, blur_path, sharp_path, (name + sequence).removesuffix("/"))
        for file, blur_path, sharp_path, sequence in zip(*columns, strict=True)
    ]
    found.pairs += pairs
    if by_order:
        found.by_order += pairs
    for folder, taken in ((blur, set(names)), (sharp, set(labels))):
        found.unpaired += folder.paths([file for file in folder.images if file not in taken])
        found.ignored += folder.paths(folder.others)


def _partners_by_name(blurred: list[str], labels: list[str]) -> dict[str, str]:
    """The same name if there is one, or else the same but for the extension."""
    same = set(blurred) & set(labels)
    spare = defaultdict(list)
    for label in labels:
        if label not in same:
            spare[_stem(label)].append(label)
    return {
        name: name if name in same else spare[_stem(name)].pop(0)
        for name in blurred
        if name in same or spare[_stem(name)]
    }


def _stem(name: str) -> str:
    return name.rpartition(".")[0]


def _sequences(names: list[str]) -> list[str]:
    """One folder may hold several sequences, as in GOPR0372-000047.png and GOPR0374-000001.png."""
    patterns = [_LAST_NUMBER.sub("*", _stem(name)) for name in names]
    return patterns if 1 < len(set(patterns)) <= len(names) / 4 else [""] * len(names)


def _pairing(found: _Found) -> Pairing:
    # blur/ and blur_gamma/ share their labels, so one file may have been listed twice.
    unpaired, ignored = (list(dict.fromkeys(paths)) for paths in (found.unpaired, found.ignored))
    findings = []
    if unpaired:
        message = (
            f"Images without a partner: {some_of(unpaired)}. A loader that zips the sorted lists "
            "pairs the images after them wrongly."
        )
        findings.append(Finding("unpaired-files", "fail", message))
    if found.one_sided:
        message = f"Images with no folder of partners beside theirs: {some_of(found.one_sided)}."
        findings.append(Finding("unpaired-folder", "unverified", message))
    if found.ambiguous:
        message = (
            f"The names in {some_of(found.ambiguous)} differ from their labels', and sorting them "
            "as text gives other pairs than sorting them by number, as was done here."
        )
        findings.append(Finding("ambiguous-order", "unverified", message))
    if found.by_order:
        first = found.by_order[0]
        message = (
            "The names differ but the counts agree, so the images were paired in order, as most "
            f"loaders do: {first.name} with {os.path.basename(first.sharp)}, and so on."
        )
        findings.append(Finding("paired-by-order", "note", message))
    if ignored:
        findings.append(Finding("ignored-files", "note", f"Not in any pair: {some_of(ignored)}."))
    return Pairing(tuple(found.pairs), (*unpaired, *found.one_sided), tuple(findings))
