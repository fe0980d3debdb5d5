"""`--decode`: measures a whole clip."""

from __future__ import annotations

from contextlib import closing

from ..model.clip import Clip, Location
from ..model.motion_result import Motion
from ..timing.uniformity import Spacing
from .pictures import assess


def inspect_pictures(source: Location, clip: Clip, spacing: Spacing) -> Motion:
    from ..video.frames import Frames
    from ..video.threads import opencv_in_one_thread
    from .meter import ChangeMeter

    meter = ChangeMeter(clip.frames)
    with opencv_in_one_thread(), closing(Frames(source, clip)) as frames:
        for number, picture in frames:
            meter.add(number, picture)
        return assess(meter.result(), spacing, frames.damaged())
