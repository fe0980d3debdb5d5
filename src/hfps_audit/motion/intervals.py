"""Decides from the pictures what each interval between two frames is.

The model gives the probability of each kind, and two cut-offs turn that into cleared, named or
unknown. `benchmarks/picture_faults.py` measures the result.
"""

from __future__ import annotations

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ..model.arrays import NO_INDICES, Bools, Floats, Image, Ints, true_runs
from .changes import Changes
from .network import probabilities
from .sliding import near, running_median, shifted
from .steps import steps_px


class IntervalKind(IntEnum):
    """In the order of the model's outputs."""

    EVEN = 0  # the motion matches the interval's length in the table
    UNKNOWN = 1  # the model is trained to give this where the speed jumps
    COPY = 2  # the second frame repeats the first
    LOSS = 3  # the motion spans more time than the table says
    BLEND = 4  # one of the two frames is made out of others
    SCENE_CUT = 5
    STILL = 6  # even, and so little moves that no fault could move a label


Kinds = NDArray[np.uint8]
FAULTS = (IntervalKind.COPY, IntervalKind.LOSS, IntervalKind.BLEND)  # a cut is none
UNCLEAR = "unclear motion near a fault"
_CAUSES = {  # each completes "left out for ..."
    IntervalKind.SCENE_CUT: "a scene cut or stray frame",
    IntervalKind.COPY: "a copied frame",
    IntervalKind.LOSS: "a lost frame",
    IntervalKind.BLEND: "a blended frame",
    IntervalKind.UNKNOWN: UNCLEAR,
}

CLEARED_ABOVE = 0.85  # the probability that an interval is even
NAMED_ABOVE = 0.92  # the probability that it has a fault

_CUT_NAMED_ABOVE, _LIKELY_CUT, _PLAIN_BLEND = 0.98, 0.2, 0.4  # probabilities
_SHORT_PX = 1.3  # encoders distort shorter steps
_HARMLESS_BLEND_ODDS = 0.05
_EXACT_MIX_BEND, _CLEAR_BEND = 0.03, 0.4
_SAME_SPEED_LOG2, _JERK_LOG2 = 0.15, 0.5
_STILL_PX, _VISIBLE_PX = 0.25, 0.7  # a fault in a step under the second hardly moves a label
_LEAST_FOLLOWED, _WELL_FOLLOWED = 0.15, 0.7
_FAST_PIXELS = 8  # of the picture that was measured
_NOISE_LEVELS, _NOISE_NOVELTY = 8, 0.2  # a keyframe can change a still picture this much
_LONGEST_PAUSE, _CLUSTER_INTERVALS = 11, 8
_FEWEST_EVEN, _FEWEST_HOLD_EDGES = 8, 4


def judge_intervals(changes: Changes, slots: Floats) -> Kinds:
    """The kind of each interval. `slots` are their lengths in the table, NaN across an edit."""
    slots = np.where(slots > 0, slots, np.nan)
    shares = probabilities(changes, slots)
    shares[~_would_show_blends(changes), IntervalKind.BLEND] *= _HARMLESS_BLEND_ODDS
    shares /= shares.sum(axis=1, keepdims=True)
    is_even = _is_even(shares, changes)
    even = np.where(steps_px(changes) < _STILL_PX, IntervalKind.STILL, IntervalKind.EVEN)
    kinds = np.where(is_even & _is_followed(changes), even, _named(shares, changes)).astype("u1")
    kinds[np.isnan(slots + changes.step_px)] = IntervalKind.UNKNOWN

    # A long run of one picture is beyond the model's reach. It is a freeze if it ends in a jump.
    is_repeat = (changes.change_levels < _NOISE_LEVELS) & (changes.step_px < _VISIBLE_PX)
    for first, end in zip(*true_runs(is_repeat & ~np.isnan(slots)), strict=True):
        run = kinds[first:end]
        if len(run) > _LONGEST_PAUSE and IntervalKind.COPY in run:
            run[run == IntervalKind.COPY] = IntervalKind.UNKNOWN
            if end < len(kinds) and not is_even[end]:
                run[:] = IntervalKind.COPY
    return kinds


def _would_show_blends(changes: Changes) -> Bools:
    """In a short step, or a very smooth picture, a mix is nearly the true picture."""
    is_sharp = near(changes.fine_bend > _CLEAR_BEND, _CLUSTER_INTERVALS)
    return is_sharp & (changes.step_px > _SHORT_PX)


def _is_even(shares: Image, changes: Changes) -> Bools:
    """An encoder's frames look blended now and then, and a converter's all along."""
    blend = shares[:, IntervalKind.BLEND]
    lasting = np.where(blend > _PLAIN_BLEND, blend, running_median(blend, _CLUSTER_INTERVALS))
    bend = np.fmin(changes.fine_bend, shifted(changes.fine_bend, 1))
    is_mixed = running_median(bend, _CLUSTER_INTERVALS) < _EXACT_MIX_BEND
    is_likely: Bools = shares[:, IntervalKind.EVEN] + blend - lasting > CLEARED_ABOVE
    return is_likely & ~(is_mixed & _would_show_blends(changes))


def _named(shares: Image, changes: Changes) -> Ints:
    copy, loss, blend, cut = shares[:, IntervalKind.COPY :].T
    is_long, is_shown = changes.step_px > _SHORT_PX, _would_show_blends(changes)
    # A lost frame speeds everything up, where a limb that jerks leaves the rest as it was.
    is_partial = (changes.low_speedup_log2 < _SAME_SPEED_LOG2) & (changes.speedup_log2 > _JERK_LOG2)
    faults = np.array([copy, loss * (is_long & ~is_partial), blend * is_shown, cut])
    # Some points of unrelated pictures match by chance, which looks like a long step.
    kinds = IntervalKind.COPY + np.vstack([faults[:-1], cut > _LIKELY_CUT]).argmax(axis=0)
    # A lone thing that leaves at one edge and enters at the other is nearly a cut.
    least = np.where(cut > _LIKELY_CUT, _CUT_NAMED_ABOVE, NAMED_ABOVE)
    return np.where(faults.sum(axis=0) > least, kinds, IntervalKind.UNKNOWN)


def _is_followed(changes: Changes) -> Bools:
    # A fast pattern that is matched one period out seems to go backwards for one step.
    is_backwards = np.maximum(changes.straightness, shifted(changes.straightness, 1)) < 0
    is_mismatched = near(is_backwards & (changes.step_px > _FAST_PIXELS * changes.pixel_px), 1)
    return ((changes.followed >= _LEAST_FOLLOWED) | _is_noise(changes)) & ~is_mismatched


def is_cleared(kinds: Kinds, changes: Changes, edits: Ints = NO_INDICES) -> bool:
    """No fault, some even motion, and nothing unknown that could move a label, but at an edit."""
    is_visible = (changes.step_px > _VISIBLE_PX) & (kinds != IntervalKind.SCENE_CUT)
    # A copy has no step of its own, so its neighbours say what it would cost.
    is_slight = (_is_noise(changes) | (changes.followed > _WELL_FOLLOWED)) & ~near(is_visible, 1)
    is_slight[edits] = True
    return bool(
        not np.isin(kinds, FAULTS).any()
        and np.count_nonzero(is_visible & (kinds == IntervalKind.EVEN)) >= _FEWEST_EVEN
        and is_slight[kinds == IntervalKind.UNKNOWN].all()
    )


def by_cause(kinds: Kinds) -> dict[str, Bools]:
    """The named intervals, and the unknown ones near a fault, since faults come in clusters."""
    flags = {cause: kinds == kind for kind, cause in _CAUSES.items()}
    flags[UNCLEAR] &= near(np.isin(kinds, FAULTS), _CLUSTER_INTERVALS)
    return flags


def hold_motion_ratio(changes: Changes, slots: Floats) -> float | None:
    """The motion across two-slot intervals over that next to them, if enough can be followed."""
    is_moving = steps_px(changes) > _STILL_PX
    is_paired = is_moving & shifted(is_moving, -1) & (changes.paired >= _LEAST_FOLLOWED)
    speedups, last_slots = np.where(is_paired, changes.speedup_log2, np.nan), shifted(slots, -1)
    ratios_log2 = np.append(
        speedups[(last_slots == 1) & (slots == 2)], -speedups[(last_slots == 2) & (slots == 1)]
    )
    is_enough = np.isfinite(ratios_log2).sum() >= _FEWEST_HOLD_EDGES
    return float(2 ** np.nanmedian(ratios_log2)) if is_enough else None


def _is_noise(changes: Changes) -> Bools:
    is_faint = changes.change_levels < np.maximum(_NOISE_LEVELS, 3 + 2.5 * changes.noise_levels)
    return is_faint & (changes.novelty < _NOISE_NOVELTY) & (changes.step_px < changes.pixel_px)
