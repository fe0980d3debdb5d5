"""The folder that `synth` fills: its lock, what is finished in it, and the delivery of new pairs.

Pairs are made in a hidden work area, and move into a split only once their whole clip is checked.
Every step can be repeated, so a run that is killed at any moment can be resumed.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...model.errors import DatasetError, OutputError, SettingError
from ...output import PARTIAL_PATTERN, link_or_copy, make_folder, whole_folder, write_output
from ..records import (
    FORMAT,
    KINDS,
    LOCK,
    MANIFEST,
    METADATA,
    REMOVED,
    SETTINGS,
    Pair,
    added_columns,
    checksum_of,
    manifest_text,
    read_manifest,
    read_settings,
)
from ..records import LITTER as LITTER
from ..records import WORK as WORK
from ..records import metadata_text as metadata_text


@dataclass(frozen=True)
class Entry:
    """What a dataset remembers of a clip, so that the footage need not be at hand."""

    name: str  # it opens the name of each of its pairs
    id: str  # a digest of its bytes and times
    path: str
    table: str | None  # a digest of its times and frame sizes, where those tell takes apart
    verdict: str
    pairs: int | None = None  # None until it has been rendered
    left_out: Mapping[str, int] = field(default_factory=dict)  # pairs, by their fault
    split: str | None = None
    recording: str | None = None
    blank_images: Sequence[str] = ()  # checksums of those of one colour, which prove no kinship
    pictures: str = ""  # digests of a sample of its frames, in Base64

    @property
    def marks(self) -> NDArray[np.uint64]:
        return np.frombuffer(b64decode(self.pictures), ">u8").astype(np.uint64)


class Made(NamedTuple):
    entry: Entry
    pairs: list[Pair]


@dataclass(frozen=True)
class Contents:
    delivered: dict[str, Entry]  # by name
    rendered: dict[str, Entry]  # those and the clips that wait in the work area
    pairs: Mapping[str, dict[str, Pair]]  # by the clip's name, then the pair's


@contextmanager
def claimed(out: str, settings: dict[str, Any]) -> Iterator[Contents]:
    """Make `out` ours. It must be new, empty, or begun with these settings, and not in use."""
    from filelock import FileLock, Timeout

    check(out, settings)  # before even a lock is put into a stranger's folder
    make_folder(out)
    lock = FileLock(os.path.join(out, LOCK), blocking=False)
    try:
        with lock:
            try:
                yield _open(out, settings)
            finally:
                with suppress(OSError):
                    os.unlink(lock.lock_file)
    except Timeout:
        raise SettingError(f"another run is writing to {out}; wait for it to end") from None
    except OSError as error:
        raise OutputError(f"cannot write in {out}: {error.strerror}") from error


def is_intact(out: str, pair: Pair, split: str | None) -> bool:
    """Contents count, not names. A file may be in the work area or, already, in its split."""
    for kind, file in pair.files.items():
        places = (Path(out, _moved(file, folder)) for folder in (WORK, split or WORK))
        found = next((place for place in places if place.exists()), None)
        if found is None or checksum_of(found) != pair.checksum(kind):
            return False
    return True


def open_work_area(out: str) -> None:
    for kind in KINDS:
        make_folder(os.path.join(out, WORK, kind))


def discard(out: str, name: str) -> None:
    """Takes a clip out of the work area, and the area itself if nothing else is in it."""
    for path in (*Path(out, WORK).glob(f"*/{name}_*"), Path(out, WORK, f"{name}.jsonl")):
        path.unlink(missing_ok=True)
    if not _journals(out):
        shutil.rmtree(Path(out, WORK), ignore_errors=True)


def journal_pair(out: str, pair: Pair) -> None:
    with open(Path(out, WORK, f"{pair.clip_name}.jsonl"), "a", encoding="ascii") as journal:
        journal.write(f"\n{json.dumps(vars(pair))}")  # the newline closes a torn line


def journal_entry(out: str, entry: Entry, pairs: list[Pair]) -> None:
    """Replaces the clip's journal with the pairs that passed the checks."""
    lines = [{"entry": asdict(entry)}, *map(vars, pairs)]
    write_output(str(Path(out, WORK, f"{entry.name}.jsonl")), "\n".join(map(json.dumps, lines)))


def deliver(
    out: str,
    settings: dict[str, Any],
    entries: Iterable[Entry],
    pairs: Iterable[Pair],
    texts: Mapping[str, str],
) -> tuple[list[Pair], str | None]:
    """Move `pairs` into their splits, and write the manifest last. Pairs that the earlier manifest
    lists and `pairs` does not are set aside, in the folder that is returned."""
    placed = [replace(p, **{k: _moved(f, p.split) for k, f in p.files.items()}) for p in pairs]  # type: ignore[arg-type]
    earlier = _listed(out)
    files = {file for pair in placed for file in pair.files.values()}
    aside = _set_aside(out, [pair for pair in earlier if pair.sharp not in files])
    _write_settings(out, settings, entries)
    for folder in {os.path.dirname(file) for file in files}:
        make_folder(os.path.join(out, folder))
    for file in files:
        with suppress(FileNotFoundError):
            os.replace(Path(out, _moved(file, WORK)), Path(out, file))
    for file in {file for pair in earlier for file in pair.files.values()} - files:
        Path(out, file).unlink(missing_ok=True)
    for split in {pair.split for pair in (*earlier, *placed)}:
        _write_metadata(Path(out, split), [pair for pair in placed if pair.split == split])
    for name, text in {**texts, MANIFEST: manifest_text(placed)}.items():
        write_output(os.path.join(out, name), text)
    if Path(out, WORK).exists():
        shutil.rmtree(Path(out, WORK))
    return placed, aside


def _set_aside(out: str, pairs: list[Pair]) -> str | None:
    """As a dataset of its own, which is whole before the first of its files leaves `out`."""
    if not pairs:
        return None
    manifest = manifest_text(pairs)
    folder = os.path.join(
        out, REMOVED, hashlib.sha256(manifest.encode(errors="replace")).hexdigest()[:8]
    )
    if not os.path.exists(folder):
        with whole_folder(folder) as draft:
            shutil.copy(Path(out, SETTINGS), draft)
            write_output(os.path.join(draft, MANIFEST), manifest)
            for file in {file for pair in pairs for file in pair.files.values()}:
                make_folder(os.path.dirname(os.path.join(draft, file)))
                with suppress(FileNotFoundError):
                    link_or_copy(os.path.join(out, file), os.path.join(draft, file))
    return folder


def check(out: str, settings: dict[str, Any]) -> dict[str, Entry] | None:
    """The folder's clips, or None where it holds nothing to keep."""
    problem = None
    if os.path.isfile(out):
        problem = "is a file"
    elif not os.path.exists(os.path.join(out, SETTINGS)):
        names = [path for path in Path(out).glob("*") if not path.match(PARTIAL_PATTERN)]
        problem = "holds other files" if any(p.name not in LITTER for p in names) else None
        if not problem:
            return None
    else:
        try:
            stored = read_settings(out)
            if stored["format"] == FORMAT:
                entries = {name: Entry(name, **rest) for name, rest in stored["clips"].items()}
                changed = [n for n, value in settings.items() if stored["settings"][n] != value]
                if added := added_columns(out):
                    raise SettingError(
                        f"{out}/{MANIFEST} has a column {added[0]} that would be lost; "
                        "keep your own columns in a copy"
                    )
                if not changed:
                    return entries
                if not any(e.pairs for e in entries.values()) and not _journals(out):
                    return None
                name = changed[0]
                earlier, now = (json.dumps(each[name]) for each in (stored["settings"], settings))
                problem = f"was made with {name.replace('_', '-')} {earlier}, not {now}"
            else:
                problem = "is a dataset of format 1, whose colours differ from those of new pairs"
        except (DatasetError, KeyError, TypeError):
            problem = f"holds a {SETTINGS} that this release of synth did not write"
    raise SettingError(f"{out} {problem}; it is left as it is, so choose another --out")


def _open(out: str, settings: dict[str, Any]) -> Contents:
    delivered = check(out, settings)
    if delivered is None:
        delivered = {}
        _write_settings(out, settings, ())
    for leftover in (*Path(out).glob(PARTIAL_PATTERN), *Path(out).glob(f"*/{PARTIAL_PATTERN}")):
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
    rendered = dict(delivered)
    pairs: defaultdict[str, dict[str, Pair]] = defaultdict(dict)
    for pair in _listed(out):
        pairs[pair.clip_name][pair.name] = pair
    for journal in _journals(out):
        for line in journal.read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # a line that an interruption tore
                record = json.loads(line)
                if "entry" in record:
                    rendered[journal.stem], pairs[journal.stem] = Entry(**record["entry"]), {}
                else:
                    pair = Pair(**record)
                    pairs[pair.clip_name][pair.name] = pair
    return Contents(delivered, rendered, pairs)


def _listed(out: str) -> list[Pair]:
    return read_manifest(out) if os.path.exists(os.path.join(out, MANIFEST)) else []


def _journals(out: str) -> list[Path]:
    return list(Path(out, WORK).glob("*.jsonl"))


def _moved(file: str, folder: str) -> str:
    return f"{folder}/{file.partition('/')[2]}"


def _write_settings(out: str, settings: dict[str, Any], entries: Iterable[Entry]) -> None:
    clips = {e.name: {k: v for k, v in asdict(e).items() if k != "name"} for e in entries}
    record = {"format": FORMAT, "settings": settings, "clips": clips}
    write_output(os.path.join(out, SETTINGS), json.dumps(record, indent=1) + "\n")


def _write_metadata(split: Path, pairs: list[Pair]) -> None:
    if not pairs:
        (split / METADATA).unlink(missing_ok=True)
        for folder in (*(split / kind for kind in KINDS), split):
            with suppress(OSError):
                folder.rmdir()
        return
    write_output(str(split / METADATA), metadata_text(pairs))
