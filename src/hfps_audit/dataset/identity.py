"""Tells a clip by its contents, wherever it lies and whatever it is called."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..inputs.discovery import Input
from ..inputs.storage import open_binary
from ..model.clip import Clip
from ..model.safe_text import file_stem
from ..model.urls import is_url, redact
from .store import Entry

Runs = NDArray[np.uint64]

_RUN_FRAMES, _FEWEST_DISTINCT = 12, 6  # a still scene repeats a few sizes in any recording
_STORED_RUNS = 256
_CHUNK_BYTES = 4 << 20
_WEIGHTS = np.cumprod(np.full(_RUN_FRAMES, 0x9E3779B97F4A7C15, np.uint64))


def identify(location: str, clip: Clip, path: str, verdict: str) -> tuple[Entry, Runs]:
    """`clip` was read with its evidence."""
    media = clip.media
    sizes = np.empty(0) if not media or media.frame_bytes is None else media.frame_bytes
    table = hashlib.sha256(clip.ticks.astype("<i8").tobytes() + sizes.astype("<i8").tobytes())
    contents = table.copy()
    for part in (media and media.files) or [location]:
        with open_binary(part) as file:
            while chunk := file.read(_CHUNK_BYTES):
                contents.update(chunk)
    clip_id, runs = contents.hexdigest()[:16], _size_runs(sizes)
    sample = runs[:: -(-len(runs) // _STORED_RUNS) or 1].astype(">u8").tobytes().hex()
    name = f"{file_stem(path).lstrip('-') or 'clip'}_{clip_id[:8]}"
    return Entry(name, clip_id, path, table.hexdigest()[:16], sample, verdict), runs


def stored_runs(entry: Entry) -> Runs:
    return np.frombuffer(bytes.fromhex(entry.size_runs), ">u8").astype(np.uint64)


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


def _size_runs(sizes: NDArray[np.generic]) -> Runs:
    """A hash of every telling run of frame sizes. A stream copy keeps them, trimmed or not."""
    if len(sizes) < _RUN_FRAMES:
        return np.empty(0, np.uint64)
    runs = sliding_window_view(sizes.astype(np.uint64), _RUN_FRAMES)
    distinct = 1 + np.count_nonzero(np.diff(np.sort(runs.astype(np.uint32)), axis=1), axis=1)
    hashes: Runs = (runs @ _WEIGHTS)[distinct >= _FEWEST_DISTINCT]
    return hashes
