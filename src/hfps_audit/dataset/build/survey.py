"""Audits the inputs of `synth`, and knows each by its contents, whatever it is called."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...checks.examine import Examined, examine
from ...checks.verdict import error_result, judge
from ...inputs.discovery import Input, discover
from ...inputs.readers import read_clip
from ...inputs.storage import open_binary
from ...model.arrays import NO_INDICES, Ints
from ...model.clip import Clip
from ...model.errors import ClipError, SettingError
from ...model.results import AuditResult
from ...model.safe_text import file_stem
from ...model.urls import is_url, redact
from ...video.frames import media_of
from ..fingerprint import as_text, packet_hashes, stored_hashes
from ..records import StoredClip
from .recipe import Recipe

_CHUNK_BYTES = 4 << 20
_FEWEST_SIZES = 6  # uncompressed takes of one length all have the same table


@dataclass(frozen=True, eq=False)
class Footage:
    """A clip that can supply frames."""

    location: str
    examined: Examined
    stored: StoredClip
    replaces: StoredClip | None = None  # the earlier clip at its path


@dataclass(frozen=True)
class Surveyed:
    path: str  # as the dataset knows it
    audit: AuditResult
    footage: Footage | None = None


def survey(recipe: Recipe, place: tuple[Input, str]) -> Surveyed:
    item, path = place
    # A continuous exposure is centred on its label at any size.
    policy = replace(recipe.policy, allow_even=True) if recipe.continuous else recipe.policy
    try:
        if item.error:
            raise item.error
        examined = examine(item.location, policy, evidence=True)
        audit = judge(examined)
        if not audit.supplies_frames:
            return Surveyed(path, audit)
        stored = _identify(item.location, examined, path, audit.verdict)
        return Surveyed(path, audit, Footage(item.location, examined, stored))
    except ClipError as error:
        return Surveyed(path, error_result(item.path, error))


def _identify(location: str, examined: Examined, path: str, verdict: str) -> StoredClip:
    clip, sizes = examined.clip, _frame_bytes(examined.clip)
    table = hashlib.sha256(clip.ticks.astype("<i8").tobytes() + sizes.astype("<i8").tobytes())
    contents = table.copy()
    for part in media_of(clip).files or [location]:
        with open_binary(part) as file:
            while chunk := file.read(_CHUNK_BYTES):
                contents.update(chunk)
    clip_id = contents.hexdigest()[:16]
    name = f"{file_stem(path).lstrip('-') or 'clip'}_{clip_id[:8]}"
    is_telling = len(set(sizes[:1000].tolist())) >= _FEWEST_SIZES
    hashes = packet_hashes(sizes)
    if examined.original:  # which may join the dataset later
        original = read_clip(examined.original, evidence=True)
        hashes = np.union1d(hashes, packet_hashes(_frame_bytes(original)))
    digest = table.hexdigest()[:16] if is_telling else None
    return StoredClip(name, clip_id, path, digest, verdict, packets=as_text(hashes.astype("<i8")))


def _frame_bytes(clip: Clip) -> Ints:
    return (
        NO_INDICES if not clip.media or clip.media.frame_bytes is None else clip.media.frame_bytes
    )


def portable_paths(inputs: Sequence[Input], named: Sequence[str]) -> list[str]:
    """Each clip's path from just above what was named, so that it holds after a move."""
    here = os.getcwd()
    folders = {os.path.abspath(each) for each in named if os.path.isdir(each)}
    local = [os.path.abspath(item.location) for item in inputs if not is_url(item.location)]
    tops = [folder if folder == here else os.path.dirname(folder) for folder in folders]
    try:
        root = os.path.commonpath([*tops, *map(os.path.dirname, local)] or [here])
    except ValueError:  # on several drives
        return [os.path.basename(item.path) for item in inputs]
    return [
        redact(item.location).rpartition("/")[2]
        if is_url(item.location)
        else os.path.relpath(item.location, root).replace(os.sep, "/")
        for item in inputs
    ]


def require_footage(inputs: Sequence[Input], named: Sequence[str], recipe: Recipe) -> None:
    """To --prune, a mistyped path or an unmounted disk would look like footage given up."""
    absent = [item.path for item in inputs if item.error] + [
        redact(path)
        for path in named
        if not (is_url(path) or os.path.exists(path)) or not discover(path, (), recipe.policy.times)
    ]
    if absent or not inputs:
        where = f"at {absent[0]}" if absent else "among the inputs"
        raise SettingError(f"no clip can be found {where}, so --prune has changed nothing")


def match_earlier(
    clips: list[Surveyed], earlier: Mapping[str, StoredClip], prune: bool
) -> list[Surveyed]:
    """A clip that was moved or renamed keeps its pairs. A repaired one takes its own place."""
    names = {clip.footage.stored.name for clip in clips if clip.footage}
    unclaimed = {stored.id: stored for name, stored in earlier.items() if name not in names}
    ids = {clip.footage.stored.id for clip in clips if clip.footage}
    gone = {stored.path: stored for stored in unclaimed.values() if stored.id not in ids}

    def matched(footage: Footage) -> Footage:
        new = footage.stored
        if old := earlier.get(new.name) or unclaimed.pop(new.id, None):
            stored = replace(old, verdict=new.verdict, packets=old.packets or new.packets)
            return replace(footage, stored=stored)
        if (old := gone.get(new.path)) and _shares_packets(old, new):
            new = replace(new, split=old.split, recording=old.recording)
        elif old and old.pairs and not prune:
            raise would_remove("another recording called", old)
        return replace(footage, stored=new, replaces=old)

    found = (clip.footage and matched(clip.footage) for clip in clips)
    return [
        Surveyed(footage.stored.path, clip.audit, footage) if footage else clip
        for clip, footage in zip(clips, found, strict=True)
    ]


def would_remove(what: str, old: StoredClip) -> SettingError:
    return SettingError(
        f"the dataset holds the pairs of {what} {old.path}; it is left as it is. "
        "Rename the new clip, or add --prune to remove the pairs of clips not named"
    )


def _shares_packets(one: StoredClip, other: StoredClip) -> bool:
    is_shared = np.isin(stored_hashes(one.packets), stored_hashes(other.packets)).any()
    return bool(is_shared or (one.table and one.table == other.table))
