"""The folder that `synth` fills: its settings, its record of finished pairs, and its manifest."""

from __future__ import annotations

import csv
import hashlib
import io
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..audit.usable import Windows
from ..model.clip import Clip
from ..model.errors import OutputError, SettingError
from ..model.safe_text import file_stem, inert_path
from ..output import PARTIAL_PATTERN, make_folder, open_output, utf8, write_output
from .render import Pair, Window

FORMAT_VERSION = 1
_SETTINGS, _JOURNAL = "settings.json", "pairs.jsonl"
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, AttributeError)
_MORE_COLUMNS = ["blur", "sharp", "left", "right", "t_true", "flow_px", "flow", "split", "transfer"]


def fingerprint(clip: Clip) -> str:
    """Tells one recording from another without reading its media: times, sizes, then headers."""
    sizes = b"" if clip.frame_bytes is None else clip.frame_bytes.astype("<i8").tobytes()
    times = clip.ticks.astype("<i8").tobytes()
    return hashlib.sha256(times + sizes + clip.picture_header).hexdigest()[:16]


def assign_splits(
    fingerprints: Mapping[str, str],
    shares: Mapping[str, float],
    seed: int,
    earlier: Mapping[str, str],
) -> dict[str, str]:
    """A split for each path; `train` gets what the shares leave.

    Copies of one recording stay together, and `earlier`, by fingerprint, stays as it is.
    """
    order = sorted(set(fingerprints.values()), key=lambda mark: _digest(f"{seed} {mark}"))
    wanted = [
        name for name, share in shares.items() for _ in range(max(1, round(share * len(order))))
    ]
    rest = wanted[-1] if wanted else ""
    if wanted and sum(shares.values()) < 1 - 1e-9:
        wanted, rest = wanted[: len(order) - 1], "train"  # never an empty training set
    places = (Counter(wanted) - Counter(earlier.values())).elements()
    by_mark = {mark: earlier[mark] if mark in earlier else next(places, rest) for mark in order}
    return {path: by_mark[mark] for path, mark in fingerprints.items()}


def earlier_splits(out: str) -> dict[str, str]:
    """The split of each fingerprint in the folder. `claim` deals with one that cannot be read."""
    with suppress(*_UNREADABLE):
        clips = json.loads(Path(out, _SETTINGS).read_bytes())["clips"].values()
        # A split names a folder, so nothing but a plain name is taken from the file.
        return {c["fingerprint"]: m[1] for c in clips if (m := re.match(r"([\w-]+)/", c["folder"]))}
    return {}


def clip_folder(path: str, split: str) -> str:
    """The digest keeps clips with one name apart."""
    name = f"{file_stem(path).lstrip('-')}_{_digest(path)[:8]}"
    return f"{split}/{name}" if split else name


def claim(out: str, settings: dict[str, Any], clips: dict[str, dict[str, str]]) -> None:
    """Make `out` ours. It must be new, empty, or begun with these settings and these clips."""
    record = json.loads(
        json.dumps({"format": FORMAT_VERSION, "settings": settings, "clips": clips})
    )
    make_folder(out)
    path = Path(out, _SETTINGS)
    if path.exists():
        problem = _difference(path, record)
    else:
        is_used = any(
            not entry.match(PARTIAL_PATTERN) and entry.name != ".DS_Store"
            for entry in Path(out).iterdir()
        )
        problem = "holds other files" if is_used else None
    if problem:
        raise SettingError(f"{out} {problem}; it is left as it is, so choose another --out")
    for leftover in Path(out).rglob(PARTIAL_PATTERN):
        leftover.unlink()
    write_output(str(path), json.dumps(record, indent=1) + "\n")


def finished_pairs(folder: str, with_flow: bool) -> dict[Window, Pair]:
    """The pairs that the journal lists and whose files are all there."""
    pairs = {}
    with suppress(FileNotFoundError), open(os.path.join(folder, _JOURNAL), "rb") as journal:
        for line in journal:
            with suppress(ValueError, TypeError):  # a line that an interruption tore
                pair = Pair(**json.loads(line))
                window = Window(pair.first, pair.last)
                if all(
                    os.path.exists(os.path.join(folder, f))
                    for f in window.files(with_flow).values()
                ):
                    pairs[window] = pair
    return pairs


def record_pair(folder: str, pair: Pair) -> None:
    path = os.path.join(folder, _JOURNAL)
    try:
        with open(path, "a", encoding="ascii") as journal:
            journal.write(f"\n{json.dumps(pair._asdict())}")  # the newline closes a torn line
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error


def manifest_rows(
    clip: Clip,
    table: Windows,
    pairs: Mapping[Window, Pair],
    folder: str,
    split: str,
    with_flow: bool,
) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for first, label, last, *times, _ in zip(
        *(c.tolist() for c in vars(table).values()), strict=True
    ):
        window = Window(first, last)
        pair, start_ticks = pairs[window], clip.ticks.item(first)
        span_ticks = clip.ticks.item(last) - start_ticks
        t_true = (clip.ticks.item(label) - start_ticks) / span_ticks if span_ticks else 0.5
        files = {name: f"{folder}/{file}" for name, file in window.files(with_flow).items()}
        more = files | {
            "t_true": f"{t_true:.9f}",
            "flow_px": "" if pair.flow_px is None else f"{pair.flow_px:.6f}",
            "split": split,
            "transfer": pair.transfer,
        }
        row = [
            inert_path(clip.path or ""),
            first,
            label,
            last,
            *(f"{t:.9f}" for t in times),
            "true",
        ]
        writer.writerow(row + [more.get(name, "") for name in _MORE_COLUMNS])
    return text.getvalue()


def write_manifest(out: str, rows: Iterable[str]) -> None:
    with open_output(os.path.join(out, "manifest.csv")) as file:
        file.write(utf8(",".join(["path", *Windows.__dataclass_fields__, *_MORE_COLUMNS]) + "\n"))
        file.writelines(map(utf8, rows))


def _digest(text: str) -> str:
    return hashlib.sha256(utf8(text)).hexdigest()


def _difference(path: Path, record: dict[str, Any]) -> str | None:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT_VERSION:
            return "was made by another release"
        for name, value in record["settings"].items():
            if (earlier := stored["settings"][name]) != value:
                return f"was made with {name.replace('_', '-')} {earlier}, not {value}"
        for clip, entry in stored["clips"].items():
            if record["clips"].get(clip) != entry:
                return f"was made from {clip}, which is now missing or changed"
    except _UNREADABLE:
        return f"holds a {_SETTINGS} that synth did not write"
    return None
