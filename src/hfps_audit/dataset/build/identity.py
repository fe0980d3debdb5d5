"""Tells a clip by its contents, wherever it lies and whatever it is called."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence

from ...inputs.discovery import Input
from ...inputs.storage import open_binary
from ...model.arrays import NO_INDICES
from ...model.clip import Clip
from ...model.safe_text import file_stem
from ...model.urls import is_url, redact
from .store import Entry

_CHUNK_BYTES = 4 << 20
_FEWEST_SIZES = 6  # uncompressed takes of one length all have the same table


def identify(location: str, clip: Clip, path: str, verdict: str) -> Entry:
    """`clip` was read with its evidence."""
    media = clip.media
    sizes = NO_INDICES if not media or media.frame_bytes is None else media.frame_bytes
    table = hashlib.sha256(clip.ticks.astype("<i8").tobytes() + sizes.astype("<i8").tobytes())
    contents = table.copy()
    for part in (media and media.files) or [location]:
        with open_binary(part) as file:
            while chunk := file.read(_CHUNK_BYTES):
                contents.update(chunk)
    clip_id = contents.hexdigest()[:16]
    name = f"{file_stem(path).lstrip('-') or 'clip'}_{clip_id[:8]}"
    is_telling = len(set(sizes[:1000].tolist())) >= _FEWEST_SIZES
    return Entry(name, clip_id, path, table.hexdigest()[:16] if is_telling else None, verdict)


def portable_paths(inputs: Sequence[Input], named: Sequence[str]) -> list[str]:
    """Each clip's path from just above what was named, so that it holds after a move."""
    here = os.getcwd()
    folders = {os.path.abspath(each) for each in named if os.path.isdir(each)}
    local = [os.path.abspath(item.location) for item in inputs if not is_url(item.location)]
    tops = [f if f == here else os.path.dirname(f) for f in folders] + [
        *map(os.path.dirname, local)
    ]
    try:
        root = os.path.commonpath(tops or [here])
    except ValueError:  # on several drives
        return [os.path.basename(item.path) for item in inputs]
    return [
        redact(item.location).rpartition("/")[2]
        if is_url(item.location)
        else os.path.relpath(item.location, root).replace(os.sep, "/")
        for item in inputs
    ]
