"""The folder that `synth` fills: its lock, what is finished in it, and the delivery of new pairs.

Pairs are made in a hidden work area, and move into a split only once the run has chosen them.
Every step can be repeated, so a run that is killed at any moment can be resumed.
"""

import hashlib
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ...model.errors import DatasetError, OutputError, SettingError
from ...output import PARTIAL_PATTERN, link_or_copy, make_folder, whole_folder, write_output
from ..records import (
    FORMAT,
    KINDS,
    LITTER,
    LOCK,
    MANIFEST,
    METADATA,
    REMOVED,
    SETTINGS,
    WORK,
    Pair,
    StoredClip,
    added_columns,
    cells_of,
    checksum_of,
    metadata_text,
    read_manifest,
    read_settings,
    write_manifest,
)
from .plan import Place
from .recipe import DEFAULT_MIN_MOTION_PX, Recipe, portable_split
from .stretch import Outcome


@dataclass(frozen=True)
class Contents:
    out: str
    min_motion: float = DEFAULT_MIN_MOTION_PX
    clips: Mapping[str, StoredClip] = field(default_factory=dict)  # by name
    pairs: Mapping[str, list[Pair]] = field(default_factory=dict)  # by their clip's name
    rejected: Sequence[str] = ()
    checksum: str | None = None  # of its settings, which change with every delivery


def read_contents(out: str, recipe: Recipe) -> Contents:
    """The folder must be new, empty, or begun with this recipe. Nothing in it is changed."""
    contents = Contents(out, checksum=checksum_of(Path(out, SETTINGS)))
    if os.path.isfile(out):
        raise _refusal(out, "is a file")
    if not contents.checksum:
        if any(p.name not in LITTER and not p.match(PARTIAL_PATTERN) for p in Path(out).glob("*")):
            raise _refusal(out, "holds other files")
        return contents
    try:
        stored = read_settings(out)
        if stored["format"] == 1:
            raise _refusal(
                out, "is a dataset of format 1, whose colours differ from those of new pairs"
            )
        clips = {
            name: StoredClip(name, **{k: v for k, v in rest.items() if k != "pictures"})
            for name, rest in stored["clips"].items()
        }
        earlier = {"min_motion": 0.0} | stored["settings"]  # format 2 kept still pairs
        earlier["split"] = portable_split(earlier["split"])
    except (DatasetError, KeyError, TypeError, AttributeError):
        raise _refusal(
            out, f"holds a {SETTINGS} that this release of synth did not write"
        ) from None
    if added := added_columns(out):
        raise SettingError(
            f"{out}/{MANIFEST} has a column {added[0]} that would be lost; "
            "keep your own columns in a copy"
        )
    for name, value in recipe.settings().items():
        if earlier.get(name) != value and (name, value) != ("min_motion", None):
            if not any(clip.pairs for clip in clips.values()) and not _journals(out):
                return contents
            then, now = (json.dumps(each) for each in (earlier.get(name), value))
            raise _refusal(out, f"was made with {name.replace('_', '-')} {then}, not {now}")
    pairs = defaultdict(list)
    for pair in read_manifest(out) if Path(out, MANIFEST).exists() else ():
        pairs[pair.clip_name].append(pair)
    rejected = stored.get("rejected", ())
    return Contents(out, earlier["min_motion"], clips, dict(pairs), rejected, contents.checksum)


def _refusal(out: str, problem: str) -> SettingError:
    return SettingError(f"{out} {problem}; it is left as it is, so choose another --out")


@contextmanager
def claimed(contents: Contents, recipe: Recipe) -> Iterator[None]:
    from filelock import FileLock, Timeout

    out = contents.out
    make_folder(out)
    lock = FileLock(os.path.join(out, LOCK), blocking=False)
    try:
        with lock:
            try:
                if checksum_of(Path(out, SETTINGS)) != contents.checksum:
                    raise Timeout(lock.lock_file)
                if not contents.clips:
                    _write_settings(out, settings_record(recipe, (), ()))
                for leftover in (
                    *Path(out).glob(PARTIAL_PATTERN),
                    *Path(out).glob(f"*/{PARTIAL_PATTERN}"),
                ):
                    leftover.unlink()
                for kind in recipe.kinds:
                    make_folder(os.path.join(out, WORK, kind))
                yield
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


def write_journal(out: str, name: str, outcomes: Iterable[Outcome]) -> None:
    rows = [(place, [*map(cells_of, pairs)], *rest) for place, pairs, *rest in outcomes]
    with open(Path(out, WORK, f"{name}.jsonl"), "a", encoding="ascii") as journal:
        journal.write(f"\n{json.dumps(rows)}")  # the newline closes a torn line


def read_journal(out: str, name: str) -> list[Outcome]:
    outcomes, path = [], Path(out, WORK, f"{name}.jsonl")
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError, TypeError):  # a line that an interruption tore
            for place, pairs, *rest in json.loads(line):
                outcomes.append(Outcome(Place(*place), [Pair(*cells) for cells in pairs], *rest))
    return outcomes


def clear_work(out: str) -> None:
    if Path(out, WORK).exists():
        shutil.rmtree(Path(out, WORK))


def settings_record(
    recipe: Recipe, clips: Iterable[StoredClip], rejected: Iterable[str]
) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "settings": recipe.settings(),
        "options": recipe.options(),
        "rejected": sorted(rejected),
        "clips": {c.name: {k: v for k, v in asdict(c).items() if k != "name"} for c in clips},
    }


def placed(pair: Pair, clip: StoredClip) -> Pair:
    """With its files in its clip's split."""
    values: dict[str, Any] = {
        kind: _moved(file, str(clip.split)) for kind, file in pair.files.items()
    }
    values |= {"path": clip.path, "split": clip.split, "recording": clip.recording}
    is_same = all(getattr(pair, name) == value for name, value in values.items())
    return pair if is_same else replace(pair, **values)


def deliver(
    contents: Contents, settings: dict[str, Any], pairs: Sequence[Pair], texts: Mapping[str, str]
) -> str | None:
    """Move `pairs` into their splits, and write the manifest last. Earlier pairs that are not
    among them are set aside, in the folder that is returned."""
    out, labels = contents.out, {pair.sharp for pair in pairs}
    removed = [
        pair for rows in contents.pairs.values() for pair in rows if pair.sharp not in labels
    ]
    aside = _set_aside(out, removed)
    _write_settings(out, settings)
    waiting = {(path.parent.name, path.name) for path in Path(out, WORK).glob("*/*")}
    for file in (file for pair in pairs for file in pair.files.values()):
        if tuple(file.split("/")[1:]) in waiting:
            make_folder(os.path.join(out, os.path.dirname(file)))
            os.replace(Path(out, _moved(file, WORK)), Path(out, file))
    for file in {file for pair in removed for file in pair.files.values()}:
        Path(out, file).unlink(missing_ok=True)
    for split in {pair.split for pair in (*removed, *pairs)}:
        _write_metadata(Path(out, split), [pair for pair in pairs if pair.split == split])
    for name, text in texts.items():
        write_output(os.path.join(out, name), text)
    write_manifest(os.path.join(out, MANIFEST), pairs)
    clear_work(out)
    return aside


def _set_aside(out: str, pairs: list[Pair]) -> str | None:
    """As a dataset of its own, which is whole before the first of its files leaves `out`."""
    if not pairs:
        return None
    digest = hashlib.sha256(" ".join(f"{p.name} {p.sharp_sha256}" for p in pairs).encode())
    folder = os.path.join(out, REMOVED, digest.hexdigest()[:8])
    if not os.path.exists(folder):
        with whole_folder(folder) as draft:
            shutil.copy(Path(out, SETTINGS), draft)
            write_manifest(os.path.join(draft, MANIFEST), pairs)
            for file in {file for pair in pairs for file in pair.files.values()}:
                make_folder(os.path.dirname(os.path.join(draft, file)))
                with suppress(FileNotFoundError):
                    link_or_copy(os.path.join(out, file), os.path.join(draft, file))
    return folder


def _journals(out: str) -> list[Path]:
    return list(Path(out, WORK).glob("*.jsonl"))


def _moved(file: str, folder: str) -> str:
    return f"{folder}/{file.partition('/')[2]}"


def _write_settings(out: str, record: dict[str, Any]) -> None:
    write_output(os.path.join(out, SETTINGS), json.dumps(record, indent=1) + "\n")


def _write_metadata(split: Path, pairs: list[Pair]) -> None:
    if not pairs:
        (split / METADATA).unlink(missing_ok=True)
        for folder in (*(split / kind for kind in KINDS), split):
            with suppress(OSError):
                folder.rmdir()
        return
    write_output(str(split / METADATA), metadata_text(pairs))
