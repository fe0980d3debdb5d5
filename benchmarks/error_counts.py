"""Counts the errors of `--decode` and of `synth`'s check in one clip whose faults are known."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hfps_audit.model.arrays import NO_INDICES
from hfps_audit.motion.intervals import IntervalKind
from hfps_audit.motion.pictures import assess, spoiled_intervals
from hfps_audit.motion.window_check import CONTEXT_FRAMES, check_window
from hfps_audit.timing.uniformity import measure_spacing

WINDOW = 7
COLUMNS = {
    "bad": "Bad windows listed",
    "clean": "Clean windows listed",
    "lone": "Lone losses named",
    "found": "Faulty clips with a fault named",
    "passed": "Faulty clips cleared",
    "failed": "Clean clips with a fault named",
    "cleared": "Clean clips cleared",
    "bad pairs": "Bad pairs kept",
    "clean pairs": "Clean pairs kept",
}


def count_errors(changes, true_kinds, is_visible, slots=None):
    """For each of `COLUMNS` that applies, a count and what it is out of.

    Windows are those that an untrusted clip lists. Pairs are those that `synth` keeps of a trusted
    one, from the window and its context alone.
    """
    slots = np.ones(len(true_kinds)) if slots is None else slots
    ticks = np.append(0, np.rint(1000 * slots)).cumsum().astype(np.int64)
    motion = assess(changes, measure_spacing(ticks, 240_000), NO_INDICES)
    is_listed = ~_in_window(np.any([*spoiled_intervals(motion, False).values()], axis=0))
    is_fault = true_kinds != IntervalKind.EVEN
    is_clean, is_bad = ~_in_window(is_fault), _in_window(is_fault & is_visible)
    is_alone = np.convolve(is_fault, np.ones(2 * WINDOW + 1))[WINDOW:-WINDOW] == 1
    lone = np.flatnonzero((true_kinds == IntervalKind.LOSS) & is_alone & is_visible)
    firsts = np.arange(0, len(is_clean), WINDOW)
    is_kept = np.array([_is_kept(changes, slots, first) for first in firsts])
    flags = {
        "bad": is_listed[is_bad],
        "clean": is_listed[is_clean],
        "lone": np.isin(lone, motion.losses),
        "bad pairs": is_kept[is_bad[firsts]],
        "clean pairs": is_kept[is_clean[firsts]],
    }
    is_named = motion.outcome in ("padded", "uneven") or bool(motion.scene_cuts)
    if not is_fault.any():
        flags |= {"failed": [is_named], "cleared": [motion.outcome == "even"]}
    elif is_bad.any() and IntervalKind.SCENE_CUT not in true_kinds:
        flags |= {"found": [is_named], "passed": [motion.outcome == "even"]}
    return {name: np.array([np.sum(values), len(values)], int) for name, values in flags.items()}


def _in_window(flags):
    return sliding_window_view(flags, WINDOW - 1).any(axis=1)


def _is_kept(changes, slots, first):
    before = min(first, CONTEXT_FRAMES)
    seen = np.s_[first - before : first + WINDOW - 1 + CONTEXT_FRAMES]
    frames = before, before + WINDOW // 2, before + WINDOW - 1
    return not check_window(changes[seen], slots[seen], *frames, is_mean=True).fault
