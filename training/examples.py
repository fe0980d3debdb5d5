"""Renders scenes, puts faults into them, and keeps only their measurements and the truth.

A set of examples is a dict of arrays with one entry for each interval, and a gap of unmeasured
intervals after each clip. It has the fields of `Changes`, and:

    slots      the interval's length in the table
    kind       its true `IntervalKind`
    true_px    how far the fastest thing in view goes in one slot
    injection  the place of the clip's injection in `INJECTIONS`, or -1 in a gap
"""

import cv2
import numpy as np

from hfps_audit.motion.changes import Changes
from hfps_audit.motion.intervals import IntervalKind
from hfps_audit.motion.meter import ChangeMeter

from .coding import compress, decompress
from .faults import FOREIGN, INJECTIONS, edited
from .shots import render, with_counter
from .trajectories import log_uniform

_FRAMES = 64
_CLIPS_PER_SCENE = 2


def clips(seed):
    """The compressed clips of one scene, each with its truth."""
    rng = np.random.default_rng(seed)
    lengths, is_jump = np.ones(_FRAMES - 1), np.zeros(_FRAMES - 1, bool)
    if rng.random() < 0.08:  # the playback speed changes, as where slow motion starts
        at = rng.integers(3, _FRAMES - 4)
        lengths[:at] = rng.choice([2, 4, 8, log_uniform(rng, 1.8, 8)]) ** rng.choice([-1.0, 1])
        lengths /= np.sqrt(lengths[0])
        is_jump[at - 1 : at + 1] = True
    shot = render(rng, np.append(0, lengths.cumsum()))
    pictures, counter_place = shot.pictures, rng.choice(3, p=[0.88, 0.08, 0.04])
    if counter_place == 1:
        pictures = with_counter(rng, pictures)
    if rng.random() < 0.35:  # faults often come after a first encoding
        frames = decompress(*compress(rng, pictures))
        pictures = [frame.to_ndarray()[: frame.height] for frame in frames]
    odds = np.array([*INJECTIONS.values()])
    for injection in rng.choice(len(odds), _CLIPS_PER_SCENE, replace=False, p=odds / odds.sum()):
        edit = [*INJECTIONS][injection](rng, _FRAMES)
        shown = list(edited(pictures, edit))
        shown = with_counter(rng, shown) if counter_place == 2 else shown
        yield compress(rng, shown), _truth(edit, shot.steps_px, is_jump, injection)


def _truth(edit, steps_px, is_jump, injection):
    numbers = edit.shown % FOREIGN
    spans = np.diff(numbers)
    slots = np.broadcast_to(edit.slots, spans.shape)
    starts = np.minimum(numbers[:-1], len(steps_px) - 1).astype(int)
    ends = np.clip(np.ceil(numbers[1:]), starts + 1, len(steps_px)).astype(int)
    is_made = np.zeros(len(numbers), bool)
    if edit.made_from is not None:
        is_made = ~np.isin(numbers, edit.made_from)
    jumps, path_px = (np.append(0, values.cumsum()) for values in (is_jump, steps_px))
    # The first that holds is the kind.
    tests = {
        IntervalKind.SCENE_CUT: np.diff(edit.shown // FOREIGN) != 0,
        IntervalKind.BLEND: is_made[:-1] | is_made[1:],
        IntervalKind.COPY: spans == 0,
        IntervalKind.UNKNOWN: np.full(len(spans), edit.is_uneven),
        IntervalKind.LOSS: np.abs(spans) > np.maximum(slots, 1) + 0.5,
    }
    is_odd = (jumps[ends] > jumps[starts]) | (np.abs(spans - slots) > 0.5)
    otherwise = np.where(is_odd, IntervalKind.UNKNOWN, IntervalKind.EVEN)
    true_px = (path_px[ends] - path_px[starts]) / (ends - starts)
    return {
        "slots": slots,
        "kind": np.select([*tests.values()], [*tests], otherwise),
        "true_px": true_px * (1 if edit.made_from is None else spans),
        "injection": np.full(len(spans), injection),
    }


def measured(video, truth):
    meter = ChangeMeter(len(truth["slots"]) + 1)
    for number, picture in enumerate(decompress(*video)):
        meter.add(number, picture)
    gap = dict.fromkeys(vars(Changes.unmeasured(0)) | truth, np.nan) | {"injection": -1}
    return {
        name: np.append(values, gap[name]).astype(np.float16)
        for name, values in (vars(meter.result()) | truth).items()
    }


def scene_examples(seed):
    cv2.setNumThreads(0)
    return joined([measured(*clip) for clip in clips(seed)])


def joined(sets):
    return {name: np.concatenate([examples[name] for examples in sets]) for name in sets[0]}
