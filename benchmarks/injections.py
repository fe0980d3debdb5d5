"""Known faults, as the time in the source that each frame of a faulty clip shows."""

import numpy as np

FOREIGN = -1000.0  # added to the time of a frame that comes from another scene
FAULTS = (
    "none",
    "lone copy",
    "lone loss",
    "holds padded",
    "holds closed up",
    "resampled",
    "blends",
    "cut and stray",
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
        case "blends":  # half the rate, with two or four frames made out of each
            return np.arange(0, frames // 2 - 1, rng.choice([0.25, 0.5]))[:frames] * 2
        case "cut and stray":
            times[frames // 4] += FOREIGN
            times[frames * 2 // 3 :] += FOREIGN
    return times


def pictures_at(fault, times, source):
    for time in times:
        if time < 0:
            picture = source[round(time - FOREIGN)]
            yield np.roll(picture[::-1, ::-1], picture.shape[1] // 3, axis=1)
        elif fault == "blends":
            first, share = int(time // 2 * 2), time % 2 / 2
            mix = (1 - share) * source[first] + share * source[first + 2]
            yield mix.round().astype(np.uint8)
        else:
            yield source[int(time)]


def bad_intervals(fault, times):
    return np.full(len(times) - 1, True) if fault == "blends" else np.diff(times) != 1
