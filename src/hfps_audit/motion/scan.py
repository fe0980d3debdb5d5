"""`--decode`: measures a whole clip, in stretches that start at keyframes."""

import os
from contextlib import closing
from functools import partial
from itertools import pairwise
from threading import BoundedSemaphore

import numpy as np

from ..model.arrays import Ints
from ..model.clip import Clip, Location
from ..model.motion_result import Motion
from ..parallel import cores, map_in_order, opencv_in_one_thread
from ..timing.uniformity import Spacing
from ..video.frames import Frames, lead_frames, no_pictures
from .changes import Changes
from .meter import ChangeMeter
from .pictures import assess

_SHORTEST_STRETCH_FRAMES = 40  # each opens the file again, and decodes into the next
_decoders = BoundedSemaphore(cores())  # several clips may be scanned at a time


def inspect_pictures(
    source: Location, clip: Clip, spacing: Spacing, capture_fps: float | None = None
) -> Motion:
    bounds = [0]
    for keyframe in np.flatnonzero(lead_frames(clip) == 0).tolist():
        if bounds[-1] + _SHORTEST_STRETCH_FRAMES <= keyframe < clip.frames - 2:
            bounds.append(keyframe)
    # An interval is measured with the frame before it, so stretches overlap by two frames.
    stretches = [range(a, min(b + 2, clip.frames)) for a, b in pairwise([*bounds, clip.frames])]
    workers = cores() if isinstance(source, str | os.PathLike) else 1  # a file has one position
    changes, damaged = Changes.unmeasured(clip.frames), set()
    with opencv_in_one_thread():
        measured = map_in_order(partial(_measure, source, clip), stretches, workers, ahead=64)
        for stretch, (part, missing) in zip(stretches, measured, strict=True):
            skipped = int(stretch.start > 0)
            for name, values in vars(part).items():
                getattr(changes, name)[stretch.start + skipped : stretch[-1]] = values[skipped:]
            damaged.update(missing.tolist())
    if len(damaged) == clip.frames:
        raise no_pictures()
    return assess(changes, spacing, np.array(sorted(damaged), np.int64), capture_fps)


def _measure(source: Location, clip: Clip, stretch: range) -> tuple[Changes, Ints]:
    meter = ChangeMeter(len(stretch))
    with _decoders, closing(Frames(source, clip, stretch)) as frames:
        for number, picture in frames:
            meter.add(number - stretch.start, picture)
        return meter.result(), frames.damaged()
