"""Whether a copy shows its original's pictures, frame for frame, in a sample of the clip.

Takes from one tripod share most pixels, so only those that change are compared. The copy follows
such a pixel if it crosses the midpoint of the original's two values, in the same interval and
direction. That survives a smaller size and coding noise. A repeated, shifted or other picture
follows no more pixels than it opposes.
"""

from __future__ import annotations

from contextlib import closing
from typing import Literal, NamedTuple

import numpy as np

from ..model.arrays import Image
from ..model.clip import Clip, Location
from ..video.frames import Frames

_RUNS, _RUN_FRAMES = 6, 20
_LONGEST_SIDE = 256
_LEAST_CHANGE = 6  # grey levels
_CHANGE_OVER_NOISE = 4
_OTHER_SCENE_NOISE = 12  # grey levels, in the median pixel
_FEWEST_PIXELS, _FEWEST_INTERVALS = 16, 6
_LEAST_FOLLOWED = 0.1
_FEW_UNFOLLOWED = 0.2  # of the intervals; so few may be the work of a mask or a coder


class PictureMatch(NamedTuple):
    outcome: Literal["same", "other", "unknown"]
    reason: str


def compare_pictures(
    source: Location, copy: Clip, location: Location, original: Clip
) -> PictureMatch:
    """The clips have equally many frames."""
    count = min(_RUNS, -(-copy.frames // _RUN_FRAMES))
    starts = np.linspace(0, max(copy.frames - _RUN_FRAMES, 0), count).astype(int).tolist()
    scores: dict[int, float] = {}
    noises, changes = [], np.zeros(2)
    for start in starts:
        run = range(start, min(start + _RUN_FRAMES, copy.frames))
        ours = _small_pictures(source, copy, run)
        if ours is None or (theirs := _turned_alike(location, original, run, ours)) is None:
            continue
        ours = _in_tones_of(ours, theirs)
        errors = np.median(np.abs(ours - theirs), axis=0)
        noises.append(float(np.median(errors)))
        least = max(_LEAST_CHANGE, _CHANGE_OVER_NOISE * noises[-1])
        is_shown = errors < 3 * least  # elsewhere the copy is masked
        moves = [(np.abs(np.diff(each, axis=0)) > least) & is_shown for each in (ours, theirs)]
        changes += [each.sum() for each in moves]
        middle, direction = (theirs[1:] + theirs[:-1]) / 2, np.sign(np.diff(theirs, axis=0))
        followed = direction * (np.sign(ours[1:] - middle) - np.sign(ours[:-1] - middle)) / 2
        for frame, votes, is_moving in zip(run, followed, moves[1], strict=False):
            if is_moving.sum() >= _FEWEST_PIXELS:
                scores[frame] = float(votes[is_moving].mean())

    if noises and np.median(noises) > _OTHER_SCENE_NOISE:
        return PictureMatch("other", "it shows another scene, or another part of it")
    if len(scores) < _FEWEST_INTERVALS:
        return PictureMatch("unknown", "too little moves to compare the pictures")
    unfollowed = [frame for frame, score in scores.items() if score < _LEAST_FOLLOWED]
    if not unfollowed:
        return PictureMatch("same", f"the same pictures in the {len(scores)} intervals compared")
    is_other = len(unfollowed) > _FEW_UNFOLLOWED * len(scores) and 2 * changes[0] > changes[1]
    return PictureMatch(
        "other" if is_other else "unknown",
        f"its pictures do not change with the original's in {len(unfollowed)} of {len(scores)} "
        f"intervals compared, the first after frame {unfollowed[0]}",
    )


def _small_pictures(
    source: Location, clip: Clip, run: range, shape: tuple[int, ...] | None = None
) -> Image | None:
    """In grey, or None if any is damaged. `shape` is a height and a width, in either order."""
    pictures = []
    with closing(Frames(source, clip, run)) as frames:
        for _, picture in frames:
            sides = picture.height, picture.width
            scale = min(1, _LONGEST_SIDE / max(sides))
            short, long = sorted(shape or [max(1, round(side * scale)) for side in sides])
            height, width = (short, long) if sides[0] < sides[1] else (long, short)
            # The matrix is named because swscale refuses some, and any will do for grey.
            small = picture.reformat(width, height, "gray", "ITU601", "ITU601", "AREA")
            pictures.append(small.to_ndarray())
    is_whole = len(pictures) == len(run) and len({each.shape for each in pictures}) == 1
    return np.array(pictures, np.float32) if is_whole else None


def _turned_alike(location: Location, original: Clip, run: range, ours: Image) -> Image | None:
    """The original's pictures. A phone stores them on their side, and ffmpeg turns its copy."""
    theirs = _small_pictures(location, original, run, ours.shape[1:])
    if theirs is None:
        return None
    turns = (np.rot90(theirs, quarters, (1, 2)) for quarters in range(4))
    fitting = [each for each in turns if each.shape == ours.shape]
    return min(fitting, key=lambda each: np.abs(each[::4] - ours[::4]).mean())


def _in_tones_of(ours: Image, theirs: Image) -> Image:
    """A copy may have another range or curve. Medians leave out what is masked."""
    x, y = ours.ravel()[::7], theirs.ravel()[::7]
    bins = [x // 16 == level for level in np.unique(x // 16)]
    points, shifts = ([np.median(values[each]) for each in bins] for values in (x, y - x))
    toned: Image = ours + np.interp(ours, points, shifts).astype(np.float32)
    return toned
