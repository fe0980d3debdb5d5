"""Decides from the pictures what each interval between two frames is.

An interval is cleared only when no fault could hide in it, and a fault is named only when nothing
else would look like it. The rest is unknown. `benchmarks/picture_faults.py` measures the result.
"""

from __future__ import annotations

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ..model.arrays import Bools, Floats
from .changes import Changes
from .interval_doubts import find_doubts, keeps_pace
from .interval_faults import (
    CUT_NOVELTY,
    FAINT_LEVELS,
    FOLLOWED,
    PAIRED,
    WELL_FOLLOWED,
    clear_step_px,
    find_blends,
    find_catch_ups,
    find_copies,
    find_losses,
    find_scene_cuts,
    find_unsure_copies,
    jump_spans,
    still_px,
)
from .pace import fused_speedup_octaves, mean_of_ends, per_slot
from .sliding import moved, near, shifted


class IntervalKind(IntEnum):
    EVEN = 0  # the motion matches the interval's length in the table
    STILL = 1  # so little moves that no fault could move a label
    COPY = 2  # the second frame repeats the first
    LOSS = 3  # the motion spans more time than the table says
    BLEND = 4  # one of the two frames is a mix of others
    SCENE_CUT = 5
    UNKNOWN = 6


_SPREAD_OCTAVES = 0.75  # beyond this, the points do not agree on a speedup
_ALL_FOLLOWED = 0.85
_VISIBLE_PX = 0.7  # a fault in a shorter step moves a label by less than that
_FEWEST_EVEN = 8
_FEWEST_HOLD_EDGES = 4


def judge_intervals(changes: Changes, slots: Floats) -> NDArray[np.uint8]:
    """The kind of each interval. `slots` are their lengths in the table, NaN across an edit."""
    slots = np.where(slots > 0, slots, np.nan)
    is_seen = ~np.isnan(slots + changes.step_px)
    is_cut = find_scene_cuts(changes, is_seen)
    is_open = is_seen & ~is_cut
    is_still = is_open & (changes.step_px < still_px(changes)) & _is_explained(changes)
    is_copy = find_copies(changes, is_open, is_still)
    is_open &= ~is_copy

    step_px = np.where(is_open, changes.step_px, np.nan)
    speedup = fused_speedup_octaves(
        changes, np.where(changes.followed >= _ALL_FOLLOWED, step_px, np.nan)
    )
    is_paired = is_open & moved(is_open, -1) & (changes.paired >= PAIRED)
    speedup = per_slot(np.where(is_paired, speedup, np.nan), slots)
    spans = jump_spans(speedup)
    is_loss = find_losses(changes, speedup, spans, slots, is_copy)
    # With the lost frames counted in, the intervals beside them can still be cleared.
    lost_spans = np.where(is_loss, np.maximum(spans, 2), 1)
    speedup = per_slot(speedup, lost_spans)
    is_loss |= find_catch_ups(is_copy, is_open, speedup)
    is_blend, may_be_blend = find_blends(changes, is_open & ~is_loss & (spans == 1) & (slots == 1))

    # Beyond 1080p, distances are scaled to what can be measured.
    pace_px = step_px / (slots * lost_spans * 4 * still_px(changes))
    is_doubt = find_doubts(changes, speedup, pace_px, slots, is_loss | is_copy)

    kinds = np.full(len(slots), IntervalKind.UNKNOWN, np.uint8)
    kinds[is_open & _is_measured(changes, speedup, pace_px) & ~is_doubt] = IntervalKind.EVEN
    # Beside a clear step, a still interval may be a copy.
    kinds[is_still & ~near(step_px > clear_step_px(changes), 1)] = IntervalKind.STILL
    kinds[may_be_blend] = IntervalKind.UNKNOWN
    kinds[is_blend] = IntervalKind.BLEND
    kinds[is_loss] = IntervalKind.LOSS
    kinds[is_copy] = IntervalKind.COPY
    kinds[find_unsure_copies(changes, is_copy, is_loss)] = IntervalKind.UNKNOWN
    kinds[is_cut] = IntervalKind.SCENE_CUT
    return kinds


def is_cleared(kinds: NDArray[np.uint8], changes: Changes) -> bool:
    """No fault, some even motion, and nothing unknown that could move a label.

    A cut is no fault: neither a scene cut, nor one unmeasured interval between two stretches.
    """
    is_seen = ~np.isnan(changes.step_px)
    is_edit = ~is_seen & moved(is_seen, -1) & moved(is_seen, 1)
    is_visible = changes.step_px > np.maximum(_VISIBLE_PX, still_px(changes))
    is_visible &= kinds != IntervalKind.SCENE_CUT
    # A copy has no step of its own, so its neighbours say what it would cost.
    is_slight = _is_explained(changes) & ~near(is_visible, 1)
    is_evidence = (kinds == IntervalKind.EVEN) & (changes.step_px > clear_step_px(changes))
    return bool(
        not np.isin(kinds, (IntervalKind.COPY, IntervalKind.LOSS, IntervalKind.BLEND)).any()
        and is_evidence.sum() >= _FEWEST_EVEN
        and (is_slight | is_edit)[kinds == IntervalKind.UNKNOWN].all()
    )


def hold_motion_ratio(changes: Changes, slots: Floats) -> float | None:
    """The motion across two-slot intervals over that beside them, if enough can be followed."""
    is_moving = np.fmin(changes.step_px, shifted(changes.step_px, -1)) > still_px(changes)
    is_sound = is_moving & (changes.paired >= PAIRED) & (changes.spread_octaves <= _SPREAD_OCTAVES)
    last_slots = shifted(slots, -1)
    octaves = np.append(
        changes.speedup_octaves[is_sound & (last_slots == 1) & (slots == 2)],
        -changes.speedup_octaves[is_sound & (last_slots == 2) & (slots == 1)],
    )
    return float(2 ** np.median(octaves)) if len(octaves) >= _FEWEST_HOLD_EDGES else None


def _is_explained(changes: Changes) -> Bools:
    """Whether `step_px` accounts for all that changes, but for noise."""
    is_noise = changes.change_levels < np.maximum(FAINT_LEVELS, 3 + 2.5 * changes.noise_levels)
    return (changes.followed >= WELL_FOLLOWED) | (is_noise & (changes.novelty < CUT_NOVELTY))


def _is_measured(changes: Changes, speedup_octaves: Floats, pace_px: Floats) -> Bools:
    """Whether each step is known well enough beside its neighbours for a fault to show."""
    is_open = ~np.isnan(pace_px)
    is_into, is_out = ~np.isnan(speedup_octaves), ~np.isnan(shifted(speedup_octaves, 1))
    # One side is enough only at an end, a cut or a copy, where there is no other.
    is_paired = (is_into | ~moved(is_open, -1)) & (is_out | ~moved(is_open, 1)) & (is_into | is_out)
    spread = mean_of_ends(np.where(is_into, changes.spread_octaves, np.nan))
    is_followed = is_paired & (changes.followed >= FOLLOWED)
    # Points scatter about a short step, which has no room for a lost frame.
    is_short = (is_followed & (pace_px < 1)) | (keeps_pace(pace_px, changes) & (pace_px < 1.5))
    return (is_followed & (spread <= _SPREAD_OCTAVES)) | (is_short & _is_explained(changes))
