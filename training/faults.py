"""The injections. Each turns a shot's frame numbers into those that a faulty clip shows.

To teach the model a new fault, write one more and list it in `INJECTIONS`.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from fixtures.timing import clustered_holds

FOREIGN = 1000  # added to the number of a frame from another scene


@dataclass(frozen=True)
class Edit:
    shown: np.ndarray  # for each frame, its number in the shot; a fraction lies between two
    slots: np.ndarray | float = 1.0  # each interval's length in the table
    made_from: np.ndarray | None = None  # the shot's frames that the others are made out of
    by_flow: bool = False  # they are interpolated along optical flow, and not merely mixed
    is_uneven: bool = False  # no interval is sound, but none need stand out


def untouched(rng, frames):
    return Edit(np.arange(frames))


def lone_faults(rng, frames):
    """Copies and losses, alone or in short runs, the ends of the clip included."""
    shown = np.arange(frames)
    kinds = rng.choice([[0, 0], [1, 2], [0, 2], [0, 1]], p=[0.5, 0.2, 0.15, 0.15])
    places = rng.choice([1, frames - 2, frames - 1, *range(1, frames)], rng.integers(1, 7))
    for at in np.unique(places)[::-1]:
        length = rng.choice([1, 2, 3, 5], p=[0.8, 0.11, 0.06, 0.03])
        match rng.choice(kinds) if at < len(shown) else None:
            case 0:
                shown = np.delete(shown, np.arange(at, min(at + length, len(shown) - 1)))
            case 1:
                shown[at : at + length] = shown[at - 1]
            case 2:
                shown = np.insert(shown, at, [shown[at - 1]] * length)
    return Edit(shown)


def _kept_by_holds(rng, frames):
    if rng.random() < 0.6:
        held = clustered_holds(frames + 30, rng.integers(1 << 30), rng.integers(45))[30:]
    else:
        held = rng.random(frames) < rng.uniform(0.03, 0.35)
    kept = np.cumsum([0, *(1 + held + (held & (rng.random(frames) < 0.05)))])
    return kept[kept < frames]


def holds_closed_up(rng, frames):
    return Edit(_kept_by_holds(rng, frames))


def holds_padded(rng, frames):
    kept = _kept_by_holds(rng, frames)
    return Edit(kept[kept.searchsorted(np.arange(frames), "right") - 1])


def holds_in_table(rng, frames):
    """The table is true, except now and then for one more lost frame."""
    kept = _kept_by_holds(rng, frames)
    slots = np.diff(kept).astype(float)
    if rng.random() < 0.3:
        slots[rng.integers(len(slots), size=3)] = 1
    return Edit(kept, slots)


def holds_only_in_table(rng, frames):
    """Timestamps that are late or rough, over pictures that are even."""
    if rng.random() < 0.5:
        slots = np.diff(np.arange(frames) + rng.exponential(rng.uniform(0.03, 0.4), frames))
        return Edit(np.arange(frames), slots.clip(min=0.05))
    slots = np.diff(_kept_by_holds(rng, frames)).astype(float)
    return Edit(np.arange(len(slots) + 1), slots)


def resampled(rng, frames):
    """To another rate, by dropping or repeating frames."""
    ratio = rng.choice([rng.uniform(1.03, 1.6), 1.2, 1.25, rng.uniform(0.4, 0.97), 2.2, 2.5])
    shown = np.arange(rng.random(), frames - 1, ratio).astype(int)[:frames]
    return Edit(shown, is_uneven=ratio > 2)


def low_rate_padded(rng, frames):
    repeats = rng.choice([2, 2, 3, 4, 8, 12])
    stride = rng.integers(1, repeats + 1)
    shown = (np.arange(frames) + rng.integers(repeats)) // repeats * stride
    return Edit(shown[shown < frames])


def frozen(rng, frames):
    shown = np.arange(frames)
    first = rng.choice([0, *rng.integers(frames // 2, size=5)])
    shown[first : first + rng.integers(6, frames // 2)] = first
    return Edit(shown)


def slowed(rng, frames):
    """Slow motion, with frames made up between the real ones."""
    factor, stride = rng.choice([2, 2, 3, 4, 4, 8]), rng.choice([1, 2, 2, 4, 4])
    shown = np.arange(rng.integers(factor), frames) * stride / factor
    real = np.arange(0, frames, stride)
    return Edit(shown[shown <= real[-1]], made_from=real, by_flow=rng.random() < 0.5)


def gaps_filled(rng, frames):
    """Lost frames that were made again from their neighbours."""
    lost = rng.choice(np.arange(1, frames - 1), rng.integers(1, 12), replace=False)
    return Edit(np.arange(frames), made_from=np.delete(np.arange(frames), lost))


def cut(rng, frames):
    """Scene cuts, and stray frames."""
    shown = np.arange(frames)
    for at in rng.choice([0, 1, frames - 1, *rng.integers(frames, size=12)], rng.integers(1, 6)):
        part = np.s_[at : at + rng.choice([1, 1, 2, frames, frames])]
        shown[part] = (shown[part] + FOREIGN) % (2 * FOREIGN)
    return Edit(shown)


# With how often each is drawn.
INJECTIONS = {
    untouched: 18,
    lone_faults: 34,
    holds_closed_up: 6,
    holds_padded: 6,
    holds_in_table: 5,
    holds_only_in_table: 2,
    resampled: 5,
    low_rate_padded: 2.5,
    frozen: 2,
    slowed: 9,
    gaps_filled: 4,
    cut: 6.5,
}


def edited(pictures, edit):
    real = np.arange(len(pictures)) if edit.made_from is None else edit.made_from
    flows = {}
    for number in edit.shown:
        if number >= FOREIGN:
            picture = pictures[int(number) - FOREIGN]
            yield np.roll(picture[::-1, ::-1], picture.shape[1] // 3, axis=1)
        elif number in real:
            yield pictures[int(number)]
        else:
            first, last = real[real.searchsorted(number) - 1 :][:2]
            ends, share = (pictures[first], pictures[last]), (number - first) / (last - first)
            if edit.by_flow:
                flows = flows if first in flows else {first: _flow(*ends)}
                ends = map(_warped, ends, (-share * flows[first], (1 - share) * flows[first]))
            before, after = ends
            yield cv2.addWeighted(before, 1 - share, after, share, 0)


def _flow(before, after):
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    return flow.calc(before.copy(), after.copy(), None)


def _warped(picture, flow):
    flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    return cv2.remap(picture, flow.astype(np.float32), None, flags, None, cv2.BORDER_REPLICATE)
