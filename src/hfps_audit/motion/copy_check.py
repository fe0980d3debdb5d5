"""Whether a copy shows its original's pictures, frame for frame, in a sample of the clip.

Takes from one tripod share most pixels, so only those that change are compared. The copy follows
such a pixel if it crosses the midpoint of the original's two values, in the same interval and
direction. That survives a smaller size and coding noise. A repeated, shifted or other picture
follows no more pixels than it opposes.
"""

from collections.abc import Iterator
from contextlib import closing
from typing import Literal, NamedTuple

import numpy as np

from ..model.arrays import Image
from ..model.clip import Clip, Location
from ..video.frames import Frames

_RUNS, _RUN_FRAMES = 6, 20
_LONGEST_SIDE = 256
_LEAST_CHANGE = 6  # grey levels
_CLEAR_CHANGE = 4  # times the copy's coding error
_MASK_ERROR, _OTHER_SCENE_ERROR = 20, 6  # grey levels
_FEWEST_PIXELS, _FEWEST_INTERVALS = 16, 6
_LEAST_FOLLOWED = 0.1  # of the changing pixels, less those opposed
_LEAST_CONFIRMED = 0.6  # of the intervals; a coder drops the faintest changes
_MOST_LAG_FRAMES = 0.15

PictureMatch = tuple[Literal["same", "other", "unknown"], str]  # the outcome, and its reason


class _Interval(NamedTuple):
    frame: int
    is_followed: bool
    clarity: float  # the original's change over the copy's coding error
    lag_frames: float


def compare_pictures(
    source: Location, copy: Clip, location: Location, original: Clip
) -> PictureMatch:
    """The clips have equally many frames."""
    count = min(_RUNS, -(-copy.frames // _RUN_FRAMES))
    starts = np.linspace(0, max(copy.frames - _RUN_FRAMES, 0), count).astype(int).tolist()
    intervals: list[_Interval] = []
    errors, changes = [], np.zeros(2)
    for start in starts:
        run = range(start, min(start + _RUN_FRAMES, copy.frames))
        ours = _small_pictures(source, copy, run)
        if ours is None or (theirs := _turned_alike(location, original, run, ours)) is None:
            continue
        ours += _brightness_offset(ours, theirs)
        errors.append(np.quantile(np.abs(ours - theirs), 0.2))  # a mask may cover the rest
        changes += [
            np.sum(np.abs(np.diff(each, axis=0)) > _LEAST_CHANGE) for each in (ours, theirs)
        ]
        intervals += _changing_intervals(ours, theirs, start)
    if errors and np.median(errors) > _OTHER_SCENE_ERROR:
        return "other", "it shows another scene, or another part of it"
    return _conclude(intervals, has_own_motion=2 * changes[0] > changes[1])


def _changing_intervals(ours: Image, theirs: Image, start: int) -> Iterator[_Interval]:
    errors = np.abs(ours - theirs)
    is_shown = np.median(errors, axis=0) < _MASK_ERROR
    for at, change in enumerate(np.diff(theirs, axis=0)):
        is_moving = (np.abs(change) > _LEAST_CHANGE) & is_shown
        if is_moving.sum() < _FEWEST_PIXELS:
            continue
        middle = theirs[at : at + 2, is_moving].mean(axis=0)
        steps, (before, after) = change[is_moving], ours[at : at + 2, is_moving] - middle
        followed = steps @ (np.sign(after) - np.sign(before)) / 2 / np.abs(steps).sum()
        lag_frames = -float(np.median((before + after) / 2 / steps))
        # The better frames of the run show the error that coding alone leaves on these pixels.
        noise = max(float(np.quantile(errors[:, is_moving].mean(axis=1), 0.25)), 0.5)
        clarity = float(np.abs(steps).mean()) / noise
        yield _Interval(start + at, bool(followed >= _LEAST_FOLLOWED), clarity, lag_frames)


def _conclude(intervals: list[_Interval], has_own_motion: bool) -> PictureMatch:
    if len(intervals) < _FEWEST_INTERVALS:
        return "unknown", "too little moves to compare the pictures"
    followed = [each.clarity for each in intervals if each.is_followed]
    missed = [each for each in intervals if not each.is_followed]
    # A missed change counts if it is clear, or as clear as those that the copy does follow.
    is_confirmed = len(followed) >= _LEAST_CONFIRMED * len(intervals)
    bar = min(_CLEAR_CHANGE, float(np.median(followed))) if is_confirmed else 0
    clear = [each for each in missed if each.clarity >= bar]
    if not clear:
        if abs(np.median([each.lag_frames for each in intervals])) > _MOST_LAG_FRAMES:
            return "other", "its pictures are mixes of neighbouring frames"
        return "same", f"the same motion in {len(followed)} sampled intervals"
    is_other = has_own_motion and 3 * len(clear) > len(intervals)  # a mask may hide fewer
    where = f"{len(missed)} of {len(intervals)} sampled intervals, as after frame {clear[0].frame}"
    reason = f"its pictures do not change with the original's in {where}"
    return "other" if is_other else "unknown", reason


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


def _brightness_offset(ours: Image, theirs: Image) -> float:
    """Each band of grey counts once, so that a large, flat mask does not decide it."""
    bands, offsets = ours.ravel()[::7] // 16, (theirs - ours).ravel()[::7]
    return float(np.median([np.median(offsets[bands == band]) for band in np.unique(bands)]))
