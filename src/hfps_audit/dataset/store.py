"""The folder that `synth` fills: its settings, its record of finished pairs, and its manifest."""

from __future__ import annotations

import csv
import hashlib
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..audit.usable import Windows
from ..model.clip import Clip
from ..model.errors import OutputError, SettingError
from ..model.policy import Policy
from ..model.safe_text import file_stem, inert_path
from ..output import PARTIAL_PATTERN, make_folder, write_output
from .plan import Recipe, digest
from .render import Pair, Window

FORMAT_VERSION = 1
_SETTINGS, _JOURNAL = "settings.json", "pairs.jsonl"
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, AttributeError)


class Row(NamedTuple):
    path: str
    first: int
    label: int
    last: int
    label_seconds: float
    span_seconds: float
    delta: float
    usable: str
    blur: str
    sharp: str
    left: str
    right: str
    t_true: float
    flow_px: float | None
    flow: str | None
    split: str
    transfer: str


def fingerprint(clip: Clip) -> str:
    """Tells one recording from another without reading its media: times, sizes, then headers."""
    assert clip.media
    assert clip.media.frame_bytes is not None
    sizes = clip.media.frame_bytes.astype("<i8").tobytes()
    times = clip.ticks.astype("<i8").tobytes()
    return hashlib.sha256(times + sizes + clip.media.picture_header).hexdigest()[:16]


def earlier_splits(out: str) -> dict[str, str]:
    """The split of each fingerprint in the folder. `claim` deals with one that cannot be read."""
    with suppress(*_UNREADABLE):
        clips = json.loads(Path(out, _SETTINGS).read_bytes())["clips"].values()
        # A split names a folder, so nothing but a plain name is taken from the file.
        return {c["fingerprint"]: m[1] for c in clips if (m := re.match(r"([\w-]+)/", c["folder"]))}
    return {}


def clip_folder(path: str, split: str) -> str:
    """The digest keeps clips with one name apart."""
    name = f"{file_stem(path).lstrip('-')}_{digest(path)[:8]}"
    return f"{split}/{name}" if split else name


def claim(
    out: str, policy: Policy, recipe: Recipe, marks: dict[str, str], splits: dict[str, str]
) -> None:
    """Make `out` ours. It must be new, empty, or begun with these settings and these clips."""
    settings = {n: getattr(policy, n) for n in ("window", "allow_even", "capture_fps", "track")}
    settings |= vars(recipe.selection) | vars(recipe)
    del settings["include_unusable"], settings["selection"]
    clips = {p: {"fingerprint": m, "folder": clip_folder(p, splits[p])} for p, m in marks.items()}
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
    clip: Clip, table: Windows, pairs: Mapping[Window, Pair], folder: str, split: str, flow: bool
) -> Iterator[Row]:
    for first, label, last, seconds, span_seconds, delta, _ in zip(
        *(column.tolist() for column in vars(table).values()), strict=True
    ):
        pair, (start, middle, end) = pairs[Window(first, last)], clip.ticks[[first, label, last]]
        files = {k: f"{folder}/{file}" for k, file in Window(first, last).files(flow).items()}
        yield Row(
            *(
                inert_path(clip.path or ""),
                first,
                label,
                last,
                seconds,
                span_seconds,
                delta,
                "true",
            ),
            *(files["blur"], files["sharp"], files["left"], files["right"]),
            t_true=(middle - start) / (end - start) if end > start else 0.5,
            flow_px=pair.flow_px,
            flow=files.get("flow"),
            split=split,
            transfer=pair.transfer,
        )


def write_manifest(out: str, rows: Iterable[Row]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(Row._fields)
    for row in rows:
        writer.writerow(
            f"{cell:.{6 if name == 'flow_px' else 9}f}" if isinstance(cell, float) else cell
            for name, cell in row._asdict().items()
        )
    write_output(os.path.join(out, "manifest.csv"), text.getvalue())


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
