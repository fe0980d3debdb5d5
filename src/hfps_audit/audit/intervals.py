"""Decides from the pictures what each interval between two frames is.

An interval is cleared only when no fault could hide in it, and a fault is named only when nothing
else would look like it. The rest is unknown. `benchmarks/picture_faults.py` measures the result.
"""

from __future__ import annotations

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ..analysis.changes import Changes
from ..analysis.pace import mean_of_ends, neighbour_steps, per_slot, prominence_octaves
from ..analysis.sliding import moved, near, shifted
from ..model.arrays import Bools, Floats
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
    jump_spans,
)


class Kind(IntEnum):
    EVEN = 0  # the motion matches the interval's length in the table
    STILL = 1  # so little moves that no fault could move a label
    COPY = 2  # the second frame repeats the first
    LOSS = 3  # the motion spans more time than the table says
    BLEND = 4  # one of the two frames is a mix of others
    SCENE_CUT = 5
    UNKNOWN = 6


# A step over the mean of its neighbours. A lone loss gives 2, and the first of two gives 1.33.
_SHORTEST, _LONGEST_NEAR_ODD = 0.6, 1.25
_LONGEST = (1.3, 1.55)  # where all points agree, and where their spread is at its limit
_SPREAD_OCTAVES = 0.65
_BOLD_LEVELS = 100
_DIP = 0.65  # of the change on both sides
_VISIBLE_PX = 0.7  # a fault in a shorter step moves a label by less than that
_FEWEST_EVEN = 8
_FEWEST_HOLD_EDGES = 4


def judge_intervals(changes: Changes, slots: Floats) -> NDArray[np.uint8]:
    """One `Kind` for each interval. `slots` are their lengths in the table, NaN across an edit."""
    slots = np.where(slots > 0, slots, np.nan)
    is_seen = ~np.isnan(slots + changes.step_px)
    is_cut = find_scene_cuts(changes, is_seen)
    is_open = is_seen & ~is_cut
    is_still = is_open & (changes.step_px < _still_px(changes)) & _is_explained(changes)
    is_copy = find_copies(changes, is_open, is_still)
    is_open &= ~is_copy

    is_paired = is_open & moved(is_open, -1) & (changes.paired >= PAIRED)
    speedup = per_slot(np.where(is_paired, changes.speedup_octaves, np.nan), slots)
    spans = jump_spans(speedup)
    is_loss = find_losses(changes, speedup, spans, slots, is_copy)
    # With the lost frames counted in, the intervals beside them can still be cleared.
    speedup = per_slot(speedup, np.where(is_loss, spans, 1))
    is_loss |= find_catch_ups(is_copy, is_open, speedup)
    is_jump = is_loss | (spans > 1)
    is_blend, may_be_blend = find_blends(changes, is_open & ~is_jump & (slots == 1))

    kinds = np.full(len(slots), Kind.UNKNOWN, np.uint8)
    kinds[_is_even(changes, speedup, slots, is_open, is_jump)] = Kind.EVEN
    # Beside a clear step, a still interval may be a copy.
    kinds[is_still & ~near(is_open & (changes.step_px > clear_step_px(changes)), 1)] = Kind.STILL
    kinds[may_be_blend] = Kind.UNKNOWN
    kinds[is_blend] = Kind.BLEND
    kinds[is_loss] = Kind.LOSS
    kinds[is_copy] = Kind.COPY
    kinds[is_cut] = Kind.SCENE_CUT
    return kinds


def is_cleared(kinds: NDArray[np.uint8], changes: Changes) -> bool:
    """No fault, some even motion, and nothing unknown that could move a label.

    A cut is no fault: neither a scene cut, nor one unmeasured interval between two stretches.
    """
    is_seen = ~np.isnan(changes.step_px)
    is_edit = ~is_seen & moved(is_seen, -1) & moved(is_seen, 1)
    is_visible = changes.step_px > np.maximum(_VISIBLE_PX, _still_px(changes))
    is_visible &= kinds != Kind.SCENE_CUT
    # A copy has no step of its own, so its neighbours say what it would cost.
    is_slight = _is_explained(changes) & ~near(is_visible, 1)
    is_evidence = (kinds == Kind.EVEN) & (changes.step_px > clear_step_px(changes))
    return bool(
        not np.isin(kinds, (Kind.COPY, Kind.LOSS, Kind.BLEND)).any()
        and is_evidence.sum() >= _FEWEST_EVEN
        and (is_slight | is_edit)[kinds == Kind.UNKNOWN].all()
    )


def hold_motion_ratio(changes: Changes, slots: Floats) -> float | None:
    """The motion across two-slot intervals over that beside them, if enough can be followed."""
    is_moving = np.fmin(changes.step_px, shifted(changes.step_px, -1)) > _still_px(changes)
    is_sound = is_moving & (changes.paired >= PAIRED) & (changes.spread_octaves <= _SPREAD_OCTAVES)
    last_slots = shifted(slots, -1)
    octaves = np.append(
        changes.speedup_octaves[is_sound & (last_slots == 1) & (slots == 2)],
        -changes.speedup_octaves[is_sound & (last_slots == 2) & (slots == 1)],
    )
    return float(2 ** np.median(octaves)) if len(octaves) >= _FEWEST_HOLD_EDGES else None


def _still_px(changes: Changes) -> Floats:
    """A quarter of a pixel, or in a picture larger than 1080p the least that can be measured."""
    return np.maximum(0.25, 0.06 * changes.pixel_px)


def _is_explained(changes: Changes) -> Bools:
    """Whether `step_px` accounts for all that changes, but for noise."""
    is_noise = changes.change_levels < np.maximum(FAINT_LEVELS, 3 + 2.5 * changes.noise_levels)
    return (changes.followed >= WELL_FOLLOWED) | (is_noise & (changes.novelty < CUT_NOVELTY))


def _is_even(
    changes: Changes, speedup: Floats, slots: Floats, is_open: Bools, is_jump: Bools
) -> Bools:
    """Under a steady force each step is the mean of its neighbours, even through a turn."""
    before, after = neighbour_steps(speedup, changes.straightness)
    # One side is enough only at an end, a cut or a copy, where there is no other.
    before, after = (
        np.where(moved(is_open, -1), before, after),
        np.where(moved(is_open, 1), after, before),
    )
    expected = (before + after) / 2
    spread = mean_of_ends(np.where(np.isnan(speedup), np.nan, changes.spread_octaves))
    per_slot_change = changes.change_levels / slots
    around = np.minimum(shifted(per_slot_change, -1), shifted(per_slot_change, 1))
    is_dip: Bools = changes.change_levels < _DIP * around

    longest = np.interp(spread, (0, _SPREAD_OCTAVES), _LONGEST)
    is_ledge = (np.minimum(before, after) < _SHORTEST) & (expected < 0.87)  # the rate halves
    is_odd = is_jump | is_ledge | (expected * longest < 1) | (expected * _SHORTEST > 1)
    # Where contrast is low, an encoder can spread one lost frame over two or three intervals.
    is_hump = prominence_octaves(speedup, 2) > np.log2(longest)
    is_odd |= is_hump & (changes.change_levels < _BOLD_LEVELS)
    # Losses come in clusters, where one hides behind the next.
    is_odd |= near(is_odd, 3) & (expected * _LONGEST_NEAR_ODD < 1)
    is_steady = ~is_odd & ~np.isnan(expected) & (spread <= _SPREAD_OCTAVES)
    is_slight = np.abs(1 - expected) * changes.step_px < 0.8 * _still_px(changes)
    is_slight &= np.abs(expected) < 3  # a copy has no step to scale the error by
    is_followed = is_open & (changes.followed >= FOLLOWED)
    is_even: Bools = is_steady | (is_slight & _is_explained(changes))
    return is_even & is_followed & ~is_dip
