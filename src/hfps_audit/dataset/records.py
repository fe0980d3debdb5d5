"""A dataset as a list of typed records, and the manifest that stores them."""

from __future__ import annotations

import csv
import hashlib
import io
import json
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from ..model.errors import DatasetError
from ..model.safe_text import inert_path
from ..output import open_output, utf8

FORMAT = 3
MANIFEST, SETTINGS, AUDIT, README = "manifest.csv", "settings.json", "audit.json", "README.md"
METADATA = "metadata.jsonl"
KINDS = ("blur", "sharp", "left", "right", "flow")
TRAIN = "train"
WORK, LOCK, REMOVED = ".work", ".lock", ".removed"
LITTER = (LOCK, ".DS_Store", "Thumbs.db", "desktop.ini")
_METADATA_COLUMNS = ("clip_id", "label", "window", "stride", "t_true", "motion_px")

_FILE = re.compile(r"([\w-]+/){2,3}[\w-]+\.\w+")
_STAND_IN = "\ue000"  # a private character, for a carriage return that format 1 left unquoted


@dataclass(frozen=True, slots=True)
class Pair:
    """One row of the manifest. Files are relative to the folder; format 1 ends at `transfer`."""

    path: str
    first: int
    label: int
    last: int
    label_seconds: float
    span_seconds: float
    delta: float | None  # None in a triplet, which has no blur
    usable: bool
    blur: str | None
    sharp: str
    left: str | None
    right: str | None
    t_true: float
    flow_px: float | None
    flow: str | None
    split: str
    transfer: str
    clip_id: str | None = None
    window: int | None = None
    stride: int | None = None
    motion_px: float | None = None
    interpolated_share: float | None = None
    left_seconds: float | None = None
    right_seconds: float | None = None
    recording: str | None = None
    blur_psnr_db: float | None = None  # None where the image equals the label
    blend_psnr_db: float | None = None
    blur_sha256: str | None = None
    sharp_sha256: str | None = None
    left_sha256: str | None = None
    right_sha256: str | None = None
    flow_sha256: str | None = None
    width: int | None = None
    height: int | None = None
    bits: int | None = None
    capture_fps: float | None = None
    sharpness: float | None = None  # of the label; it compares only within one clip

    @property
    def files(self) -> dict[str, str]:
        return {kind: file for kind in KINDS if (file := getattr(self, kind))}

    @property
    def name(self) -> str:
        return (self.blur or self.sharp).rpartition("/")[2].rpartition(".")[0]

    @property
    def clip_name(self) -> str:
        """The clip's own name and a digest, which no other clip of the dataset has."""
        return self.name.rsplit("_", 2)[0] if self.clip_id else self.sharp.split("/")[-3]

    def checksum(self, kind: str) -> str | None:
        checksum: str | None = getattr(self, f"{kind}_sha256")
        return checksum


@dataclass(frozen=True)
class StoredClip:
    """What a dataset remembers of a clip, so that the footage need not be at hand."""

    name: str  # it opens the name of each of its pairs
    id: str  # a digest of its bytes and times
    path: str
    table: str | None  # a digest of its times and frame sizes, where those tell takes apart
    verdict: str
    pairs: int | None = None  # None until it has been rendered
    is_complete: bool = True  # all its pairs were made, not a number of them
    left_out: Mapping[str, int] = field(default_factory=dict)  # pairs, by the reason
    split: str | None = None
    recording: str | None = None
    blank_images: Sequence[str] = ()  # checksums of those of one colour, which any clip may have
    packets: str = ""  # these two are its fingerprints, in Base64
    probes: str = ""


_NAMES = [each.name for each in fields(Pair)]
cells_of = attrgetter(*_NAMES)


def pair_name(clip_name: str, label: int, size: int, has_blur: bool) -> str:
    return f"{clip_name}_{label:06d}_{'n' if has_blur else 'k'}{size}"


def parse_pair_name(name: str) -> tuple[str, int, int] | None:
    """The clip's name, the label and the size."""
    match = re.fullmatch(r"(.+)_([0-9]{6,9})_[nk]([0-9]{1,9})", name)
    return (match[1], int(match[2]), int(match[3])) if match else None


def checksum_of(path: str | os.PathLike[str]) -> str | None:
    """None for a file that cannot be read."""
    try:
        if not os.path.isfile(path):
            return None
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def write_manifest(path: str, pairs: Iterable[Pair]) -> None:
    with open_output(path) as file:
        file.write(utf8(_line(_NAMES)))
        for pair in pairs:
            file.write(utf8(_line([*map(_cell, _NAMES, cells_of(pair))])))


def metadata_text(pairs: list[Pair]) -> str:
    """For Hugging Face's `imagefolder`, which loads each `*_file_name` as an image."""
    lines = []
    for pair in sorted(pairs, key=lambda pair: pair.name):
        row: dict[str, object] = {
            "flow" if kind == "flow" else f"{kind}_file_name": file.partition("/")[2]
            for kind, file in pair.files.items()
        }
        for name in _METADATA_COLUMNS:
            if (value := getattr(pair, name)) is not None:
                row["label_frame" if name == "label" else name] = value
        lines.append(json.dumps(row) + "\n")
    return "".join(lines)


def read_settings(folder: str | os.PathLike[str]) -> dict[str, Any]:
    path = Path(folder, SETTINGS)
    try:
        stored = dict(json.loads(path.read_bytes()))
        if stored["format"] not in range(1, FORMAT + 1):
            raise DatasetError(f"{folder} has format {stored['format']}; a later release made it")
        return stored | {"settings": dict(stored["settings"]), "clips": dict(stored["clips"])}
    except OSError as error:
        raise DatasetError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise DatasetError(f"{path} was not written by synth") from error


def header_of(folder: str | os.PathLike[str]) -> list[str]:
    """The columns of the folder's manifest, if it has one."""
    try:
        with open(Path(folder, MANIFEST), encoding="utf-8-sig", errors="replace") as file:
            return [name.strip('"') for name in re.split("[,;]", file.readline(4096).strip())]
    except OSError:
        return []


def added_columns(folder: str | os.PathLike[str]) -> list[str]:
    return [name for name in header_of(folder) if name and name not in Pair.__annotations__]


def read_manifest(folder: str | os.PathLike[str]) -> list[Pair]:
    path = Path(folder, MANIFEST)
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape", newline="\n") as file:
            rows = csv.DictReader(re.sub(r"\r(?!\n)", _STAND_IN, line) for line in file)
            for each in fields(Pair):
                if each.default is MISSING and each.name not in (rows.fieldnames or ()):
                    raise ValueError(f"there is no column {each.name} between commas")
            return [_parse(row) for row in rows if any(row.values())]
    except OSError as error:
        raise DatasetError(f"cannot read {path}: {error.strerror}; has synth finished?") from error
    except (ValueError, csv.Error) as error:
        raise DatasetError(f"{path}, line {rows.line_num}: {error}") from error


def _line(cells: list[str]) -> str:
    # The writer quotes only the line breaks that it ends its own lines with.
    text = io.StringIO()
    csv.writer(text, lineterminator="\r\n").writerow(cells)
    return f"{text.getvalue()[:-2]}\n"


def _cell(name: str, value: object) -> str:
    if isinstance(value, float):
        return f"{value:z.{9 if name.endswith(('seconds', 'delta', 't_true')) else 6}f}"
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else inert_path(str(value))


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError
    return value


_READERS: dict[str, Callable[[str], object]] = {
    "int": int,
    "float": _finite,
    "bool": lambda text: text.lower() == "true",
    "str": lambda text: text.replace(_STAND_IN, "\r"),
}
_COLUMNS = [
    (each.name, _READERS[str(each.type).split()[0]], "None" in str(each.type))
    for each in fields(Pair)
]


def _parse(row: dict[str, str | None]) -> Pair:
    if None in row or None in row.values():
        raise ValueError("it has more or fewer cells than the header")
    values: dict[str, Any] = {}
    for name, read, may_be_empty in _COLUMNS:
        text = row.get(name) or ""
        try:
            values[name] = None if may_be_empty and not text else read(text)
        except ValueError:
            raise ValueError(f"{name} is {text!r}, not a number") from None
    # Other people's datasets are opened too, so no cell may lead out of the folder.
    values["split"] = values["split"] or TRAIN
    if not re.fullmatch(r"\w[\w-]*", values["split"]):
        raise ValueError(f"{values['split']!r} is not the name of a split")
    for kind in KINDS:
        if values[kind] is not None and not _FILE.fullmatch(values[kind]):
            raise ValueError(f"{values[kind]!r} is not a file of the dataset")
    if not values["clip_id"]:
        values["window"] = values["last"] - values["first"] + 1
    return Pair(**values)
