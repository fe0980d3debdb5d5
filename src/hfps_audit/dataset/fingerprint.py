"""Tells that two clips hold the same footage: from their packets, or else from their pictures."""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..model.arrays import Image, Ints
from ..model.clip import Clip
from ..model.errors import ClipError
from ..parallel import opencv_in_one_thread
from ..video.frames import Frames, lead_frames
from ..video.framing import framing_of
from .appearance import thumbnail

_RUN_FRAMES = 12
_LEAST_RUN_BITS = 40  # runs of sizes with less variety can agree by chance

_GAP_FRAMES = 6  # a change is between pictures this far apart
_SAMPLED_KEYFRAMES, _PROBES, _CELLS = 6, 12, 256
_DARK_LEVELS = 8  # or noise would rule in a dark row
_LEAST_CHANGE = 0.01  # of a row's brightness; compression changes a cell by less
_SAME_CHANGE, _SAME_SCENE = 0.8, 0.8  # correlations
_FEWEST_PROBES, _AGREEING_SHARE = 3, 0.75
_WIDE_CELLS = 40  # a change spread over fewer, as of one small object, recurs in other takes
_PROBE = np.dtype([("frame", "<i4"), ("scene", "i1", _CELLS), ("change", "i1", _CELLS)])


class Thumbnails(NamedTuple):
    frames: Ints
    cells: Image  # upright, and each row relative to its own mean, which takes out flicker


def packet_hashes(frame_bytes: Ints) -> Ints:
    """A trim or a remux keeps the differences between its packets' sizes, in any container.

    The least hash of each run is kept, so two clips that share two runs' worth of frames share one,
    wherever each begins (Schleimer et al.'s winnowing).
    """
    if len(frame_bytes) <= _RUN_FRAMES:
        return np.empty(0, np.int64)
    steps = np.diff(frame_bytes)
    factors = np.int64(0x9E3779B97F4A7C15 - (1 << 64)) ** np.arange(1, _RUN_FRAMES + 1)
    bits = sliding_window_view(np.log2(np.abs(steps) + 1), _RUN_FRAMES).sum(axis=1)
    hashes = (sliding_window_view(steps, _RUN_FRAMES) @ factors)[bits >= _LEAST_RUN_BITS]
    if len(hashes) > 2 * _RUN_FRAMES:
        hashes = sliding_window_view(hashes, _RUN_FRAMES).min(axis=1)
    return np.unique(hashes)


def as_text(array: Image) -> str:
    return b64encode(array.tobytes()).decode()


def stored_hashes(text: str) -> Ints:
    return np.frombuffer(b64decode(text), "<i8")


def read_thumbnails(request: tuple[str, Clip, bool]) -> Thumbnails:
    """Of every frame, or of a few after some keyframes. Rendering reports what cannot be read."""
    location, clip, is_whole = request
    numbers, cells = [], []
    with suppress(ClipError), opencv_in_one_thread():
        keyframes = np.union1d(0, np.flatnonzero(lead_frames(clip) == 0))
        firsts = keyframes[:: -(-len(keyframes) // _SAMPLED_KEYFRAMES)].tolist()
        whole = range(clip.frames)
        for wanted in [whole] if is_whole else [whole[at : at + _GAP_FRAMES + 1] for at in firsts]:
            with closing(Frames(location, clip, wanted)) as frames:
                for number, picture in frames:
                    luma = framing_of(picture, frames.notes).upright(thumbnail(picture))[..., 0]
                    numbers.append(number)
                    means = luma.mean(axis=1, keepdims=True)
                    cells.append(((luma - means) / (means + _DARK_LEVELS)).astype(np.float16))
    frames_seen, rows = np.unique(np.array(numbers, np.int64), return_index=True)
    return Thumbnails(frames_seen, np.reshape(cells, (-1, _CELLS))[rows])


def probes_of(thumbnails: Thumbnails) -> str:
    """The scene and its strongest change in each part of a clip, to look for in other clips."""
    rows, changes = _changes(thumbnails)
    strength = np.abs(changes).max(axis=1, initial=0)
    parts = np.array_split(np.arange(len(rows)), _PROBES)
    best = [part[strength[part].argmax()] for part in parts if len(part)]
    probes = np.zeros(len(best), _PROBE)
    probes["frame"] = thumbnails.frames[rows[best]]
    probes["scene"] = _as_bytes(thumbnails.cells[rows[best]].astype(np.float32))
    probes["change"] = _as_bytes(changes[best]) * (strength[best, None] > _LEAST_CHANGE)
    return as_text(probes)


class Probes:
    """Those of many clips, by their names."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        each = [np.frombuffer(b64decode(text), _PROBE) for text in texts.values()]
        probes = np.concatenate([np.empty(0, _PROBE), *each])
        self._owners = np.array(list(texts)).repeat([len(part) for part in each])
        self._frames = probes["frame"]
        self._scenes, self._changes = _unit(probes["scene"]), _unit(probes["change"])

    def resembling(self, thumbnails: Thumbnails) -> set[str]:
        """The clips that show the same scene, as a copy does and another take may."""
        likeness = self._scenes @ _unit(thumbnails.cells).T
        return set(self._owners[likeness.max(axis=1, initial=0) > _SAME_SCENE].tolist())

    def found_in(self, thumbnails: Thumbnails) -> Iterator[str]:
        """The clips whose changes recur here. The background, which takes share, is no change."""
        rows, changes = _changes(thumbnails)
        frames = thumbnails.frames[rows]
        is_alike = self._changes @ _unit(changes).T > _SAME_CHANGE
        for probe in np.flatnonzero(is_alike.any(axis=1)):
            own = np.flatnonzero((self._owners == self._owners[probe]) & self._changes.any(axis=1))
            shifts = frames[is_alike[probe]] - self._frames[probe]
            is_wide = 1 / (self._changes[probe] ** 4).sum() > _WIDE_CELLS
            due = self._frames[own] + int(np.median(shifts))
            # Otherwise nearly all the probes that fall inside this clip must match at that shift.
            inside = is_alike[own][due[:, None] == frames]
            if is_wide or inside.sum() >= max(_FEWEST_PROBES, _AGREEING_SHARE * len(inside)):
                yield str(self._owners[probe])


def _changes(thumbnails: Thumbnails) -> tuple[Ints, Image]:
    """The rows that have a thumbnail the gap later, and the change to it."""
    frames, cells = thumbnails
    rows = np.flatnonzero(np.isin(frames + _GAP_FRAMES, frames))
    later = cells[frames.searchsorted(frames[rows] + _GAP_FRAMES)]
    return rows, np.subtract(later, cells[rows], dtype=np.float32)


def _unit(vectors: Image) -> Image:
    vectors = vectors.astype(np.float32)
    units: Image = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
    return units


def _as_bytes(vectors: Image) -> Image:
    scaled: Image = np.rint(127 * vectors / (np.abs(vectors).max(axis=1, keepdims=True) + 1e-9))
    return scaled
