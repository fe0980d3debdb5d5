"""Known faults, as the time in the source that each frame of a faulty clip shows."""

import numpy as np

from hfps_audit.motion.intervals import IntervalKind
from training.faults import FOREIGN, Edit, edited

FAULTS = (
    "none",
    "lone copy",
    "lone loss",
    "holds padded",
    "holds closed up",
    "resampled",
    "blends",
    "cut and stray",
    "invented",
)
_APART = 30


def shown_times(fault, frames, held, rng):
    """A time between two source frames is a mix of them. `held` marks a camera's holds."""
    times = np.arange(frames, dtype=float)
    places = np.arange(rng.integers(6, 20), frames - 3, _APART)
    kept = np.cumsum([0, *(1 + held)])
    kept = kept[kept < frames]
    match fault:
        case "lone copy":  # in turn in place of a frame, and as an extra one
            times[places[::2]] -= 1
            return np.insert(times, places[1::2], times[places[1::2]])
        case "lone loss":
            return np.delete(times, places)
        case "holds padded":
            return times[kept[kept.searchsorted(times, "right") - 1]]
        case "holds closed up":
            return times[kept]
        case "resampled":  # 240 fps to 200
            return np.floor(np.arange(0, frames - 1, 1.2) + 0.1)
        case "blends" | "invented":  # half the rate, with two or four frames made out of each
            return np.arange(0, frames // 2 - 1, rng.choice([0.25, 0.5]))[:frames] * 2
        case "cut and stray":
            times[frames // 4] += FOREIGN
            times[frames * 2 // 3 :] += FOREIGN
    return times


def pictures_at(fault, times, source):
    made_from = np.arange(0, len(source), 2) if fault in ("blends", "invented") else None
    return edited(source, Edit(times, made_from=made_from, by_flow=fault == "invented"))


def true_kinds(fault, times):
    spans = np.diff(times)
    if fault in ("blends", "invented"):
        return np.full(len(spans), IntervalKind.BLEND)
    return np.select(
        [np.abs(spans) > FOREIGN / 2, spans == 0, spans > 1],
        [IntervalKind.SCENE_CUT, IntervalKind.COPY, IntervalKind.LOSS],
        IntervalKind.EVEN,
    )
