"""What `--decode` finds in a clip."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from .clip import Note

MotionOutcome = Literal["even", "padded", "uneven", "unknown"]


@dataclass(frozen=True)
class Motion:
    """What the pictures show. An interval has the number of the frame before it."""

    outcome: MotionOutcome
    reason: str
    copied_frames: tuple[int, ...]
    moving_share: float  # of intervals, whose motion was followed
    hold_motion_ratio: float | None  # motion across a two-slot interval over that next to it
    scene_cuts: tuple[int, ...]
    losses: tuple[int, ...]  # intervals
    blends: tuple[int, ...]
    damaged_frames: tuple[int, ...]
    unknown_share: float
    brightness: float  # the mean level of the pictures, from 0 to 255
    step_px: float  # the median motion from one frame to the next
    kinds: bytes = field(repr=False)  # the `IntervalKind` of each interval
    notes: tuple[Note, ...] = ()  # for the findings
