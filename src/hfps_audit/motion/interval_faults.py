"""Names the intervals whose pictures show a fault. Each test fires only when it is sure."""

from __future__ import annotations

import numpy as np

from ..model.arrays import Bools, Floats, true_runs
from .changes import Changes
from .pace import (
    bridging_px,
    heading_agreement,
    mean_of_ends,
    nearby_rms,
    neighbour_steps,
    per_slot,
    prominence_octaves,
)
from .sliding import covered, moved, near, run_maxima, shifted

FAINT_LEVELS = 8  # a keyframe can change a still picture this much
BOLD_LEVELS = 100  # an encoder keeps the true motion of what changes this much
FOLLOWED, WELL_FOLLOWED, PAIRED = 0.2, 0.7, 0.15
CUT_NOVELTY = 0.35  # a running mouse reaches 0.31, and unrelated pictures start at 0.59

_JOLT_OCTAVES = 0.65  # a lost frame gives 1
_LONGEST_CUT = 3  # intervals, around two stray frames
_LONGEST_PAUSE = 8  # 30 fps padded to 240 has seven copies in a row; more may be a real rest
_LONGEST_LOSS = 5
_LONGEST_BLEND = 7
_LONE_WOBBLES = 4.5  # how far a lost frame must stand out, in RMS errors of the steps around it
_KIN_INTERVALS, _KIN_FAULTS = 16, 3

# How much the speed may vary, as an RMS over the frames around a fault.
_METRONOME_OCTAVES, _CALM_OCTAVES, _STEADY_OCTAVES, _SHAKY_OCTAVES = 0.1, 0.2, 0.3, 0.55


def still_px(changes: Changes) -> Floats:
    """A quarter of a pixel, or in a picture larger than 1080p the least that can be measured."""
    return np.maximum(0.25, 0.06 * changes.pixel_px)


def clear_step_px(changes: Changes) -> Floats:
    """Encoders distort smaller steps until even ones look uneven."""
    return np.maximum(0.7, 0.25 * changes.pixel_px)


def find_scene_cuts(changes: Changes, is_seen: Bools) -> Bools:
    """Unrelated pictures, next to pictures that resemble each other."""
    novelty = np.where(is_seen, changes.novelty, np.nan)
    is_cut = np.zeros(len(novelty), bool)
    for length, negated in run_maxima(-novelty, _LONGEST_CUT):
        around = np.fmax(shifted(novelty, -1), shifted(novelty, length))
        is_cut |= covered(-negated > np.maximum(CUT_NOVELTY, 2 * around), length)
    # Some points match by chance, but the more do, the likelier is fast motion over a lost frame.
    is_cut &= (novelty > CUT_NOVELTY + 0.25 * changes.followed) & (changes.followed < 0.8)
    # A thing that leaves at one edge and enters at the other leaves most of the picture as it was.
    is_cut &= (changes.noise_levels > 0.5) | (novelty > 0.5)
    is_mix = np.fmin(changes.bend, shifted(changes.bend, 1)) < 0.25
    return is_cut & ~is_mix


def find_copies(changes: Changes, is_open: Bools, is_still: Bools) -> Bools:
    """Real motion slows before it stops, or turns back. Copies interrupt it at full speed."""
    change = np.where(is_open, changes.change_levels, np.nan)
    is_clear = is_open & (changes.step_px > clear_step_px(changes))
    step = np.where(is_clear & (changes.followed >= FOLLOWED), changes.step_px, np.nan)
    speedup = np.where(changes.paired >= PAIRED, changes.speedup_octaves, np.nan)
    # Motion that cannot be followed must go on for longer, or it might be a blinking light.
    is_busy = is_clear & moved(is_clear, 1) & moved(is_clear, 2)
    is_stall, is_frozen, is_exact = np.zeros((3, len(step)), bool)
    for (length, most_step), (_, most_change) in zip(
        run_maxima(changes.step_px, _LONGEST_PAUSE), run_maxima(change, _LONGEST_PAUSE), strict=True
    ):
        step_around = np.minimum(shifted(step, -1), shifted(step, length))
        around = np.minimum(shifted(change, -1), shifted(change, length))
        moves = (step_around > 0) | (moved(is_busy, -3) & moved(is_busy, length))
        goes_on = moves & (heading_agreement(changes, length) > -0.15)
        share = np.where(goes_on, most_change / (around + 1e-6), np.nan)
        # Compression can make a copy look changed, at a keyframe above all, but not make it move.
        is_abrupt = np.minimum(-speedup, shifted(speedup, length)) > 1.4
        stalls = (most_step < 0.3 * step_around) & (share < np.where(is_abrupt, 0.8, 0.35))
        stalls |= is_abrupt & (most_step < 0.6 * step_around) & (share < 0.5)
        is_stall |= covered(stalls, length)
        # A hand that leaves the picture and comes back also makes a pause, but not an exact one.
        may_freeze = (step_around > 0) | (length == 1)
        is_frozen |= covered(may_freeze & (share < 0.12) & (around > FAINT_LEVELS), length)
        is_exact |= covered((share < 0.02) & (around > FAINT_LEVELS), length)

    # Jitter also stalls now and then, so the rougher the rest, the more alike the frames must be.
    is_pause = is_stall | is_frozen
    is_apart = ~(is_pause | moved(is_pause, -1) | moved(is_pause, -2))
    roughness = nearby_rms(np.where(is_apart, speedup, np.nan))
    is_sure = is_exact | (is_frozen & ~(roughness > _SHAKY_OCTAVES))
    is_sure |= is_stall & (roughness < _STEADY_OCTAVES)

    # An encoder can hide much of a copy, but not the double step that makes up for it.
    is_smeared = moved(is_clear, 1) & (shifted(speedup, 1) > 1.5) & (shifted(speedup, 2) < -0.6)
    is_smeared &= change < 0.55 * shifted(change, 1)
    is_smeared &= (heading_agreement(changes, 1) > -0.15) & (change < shifted(change, -1))
    is_apart &= ~near(is_smeared, 2)
    is_calm = nearby_rms(np.where(is_apart, speedup, np.nan)) < _CALM_OCTAVES
    is_dip = (change < 0.7 * shifted(change, -1)) & (changes.step_px < 0.75 * shifted(step, -1))
    is_sure |= is_smeared & is_calm & is_dip & (shifted(step, 2) > 1.3 * clear_step_px(changes))
    is_copy: Bools = (is_pause | is_smeared) & _is_among(is_sure)
    # The first and the last interval have one side to go by.
    for at, beside, frame in ((0, 1, 2), (-1, -2, -2)) if len(step) > 2 else ():
        is_steady = (
            step[beside] > 1.3 * clear_step_px(changes)[beside]
            and abs(speedup[frame]) < _STEADY_OCTAVES
        )
        is_copy[at] |= is_steady and change[at] < 0.12 * change[beside]
    return is_copy | _long_freezes(changes, is_open, step, is_still)


def _long_freezes(changes: Changes, is_open: Bools, step: Floats, is_still: Bools) -> Bools:
    """A rest ends at the speed of the motion that follows, and a freeze ends with a leap."""
    change = changes.change_levels
    is_repeat = is_still | (is_open & (change < FAINT_LEVELS) & ~(step > 0))
    step_after = shifted(np.where(changes.followed >= WELL_FOLLOWED, step, np.nan), 1)
    # A knock is also a leap, but the motion after it dies away.
    goes_on = (step_after > 0) & (np.abs(shifted(changes.speedup_octaves, 2)) < _JOLT_OCTAVES)
    is_bold = change > 2 * FAINT_LEVELS  # an encoder can hold back fainter motion for a keyframe
    may_be_leap = goes_on & is_bold & (change > 1.2 * shifted(change, 1))
    is_leap = may_be_leap & (step > 4 * step_after) & (changes.followed >= 0.5)
    may_be_leap &= ~(changes.step_px < 2 * step_after) | (changes.followed < WELL_FOLLOWED)
    is_lone_step = (step > 0) & is_bold & moved(is_repeat, -1) & moved(is_repeat, 1)
    headings = np.column_stack([changes.heading_x, changes.heading_y])
    is_frozen = np.zeros(len(step), bool)
    for first, end in zip(*true_runs(is_repeat), strict=True):
        if end - first > _LONGEST_PAUSE and end < len(step):
            was_moving = first > 0 and step[first - 1] > 0
            is_staircase = was_moving and is_lone_step[first - 1] and is_lone_step[end]
            is_staircase = is_staircase and headings[first - 1] @ headings[end] > 0.3
            # A still take and a cut look the same as a leap too long to follow.
            is_frozen[first:end] = is_leap[end] or is_staircase or (was_moving and may_be_leap[end])
    return is_frozen


def find_unsure_copies(changes: Changes, is_copy: Bools, is_loss: Bools) -> Bools:
    """An encoder can spread one step over a copy and its neighbour, so that both look like copies.

    The last before a jump is one in either case.
    """
    creeps = (changes.step_px > still_px(changes)) & (changes.followed >= WELL_FOLLOWED)
    creeps = is_copy & (creeps | (changes.change_levels > 3 * FAINT_LEVELS))
    return creeps & (moved(is_copy, 1) | (moved(creeps, -1) & ~moved(is_loss, 1)))


def find_catch_ups(is_copy: Bools, is_open: Bools, speedup_octaves: Floats) -> Bools:
    """The interval after copies, unless it is plainly one step, as it is after an extra frame."""
    return is_open & moved(is_copy, -1) & ~(shifted(speedup_octaves, 1) > -0.5)


def jump_spans(speedup_octaves: Floats) -> Floats:
    """How many steps long each interval is, in short runs that start and end with a jolt."""
    rise = speedup_octaves
    spans, inside = np.ones(len(rise)), np.zeros(len(rise))
    for length in range(1, _LONGEST_LOSS + 1):
        fall = -shifted(rise, length)
        is_run = (np.minimum(rise, fall) > _JOLT_OCTAVES) & (inside < _JOLT_OCTAVES)
        span = np.where(is_run, np.rint(2 ** ((rise + fall) / 2)), 1)
        for by in range(length):
            spans = np.fmax(spans, shifted(span, -by))
        inside = np.maximum(inside, np.abs(fall))
    return spans


def find_losses(
    changes: Changes, speedup_octaves: Floats, spans: Floats, slots: Floats, is_copy: Bools
) -> Bools:
    """Jumps that whole lost frames would turn into steady motion, as they would not a shake."""
    one_step_px = changes.step_px / spans
    is_likely = (spans > 1) & (one_step_px > clear_step_px(changes))
    # Even motion between holds that only the table has is faster for each slot, but no jump.
    is_likely &= jump_spans(per_slot(speedup_octaves, 1 / slots)) > 1

    rest = per_slot(speedup_octaves, spans)
    overall = nearby_rms(rest)
    between = nearby_rms(np.where((spans == 1) & (shifted(spans, -1) == 1), rest, np.nan))
    is_calm = (between < _CALM_OCTAVES) & (overall < _STEADY_OCTAVES)
    # Steps of one and two pixels in turn may be a drawing rounded to whole pixels.
    is_calm |= (overall < _METRONOME_OCTAVES) & (one_step_px > 1.3)
    is_sure = is_likely & is_calm & ~near(slots > 1, 1)
    is_sure &= ~(prominence_octaves(rest, 2) < -0.28)  # a step that borrows from its neighbours
    # The less the points agree, the more a jump that falls short may be one body's twitch.
    is_sure &= ~(prominence_octaves(rest, 1) < 0.25 * _discord(changes) - 0.39)
    is_sure &= changes.change_levels > 1.25 * FAINT_LEVELS
    is_sure |= _stands_alone(changes, speedup_octaves) & ~near(slots > 1, 2)

    is_sure &= np.fmin(changes.straightness, shifted(changes.straightness, 1)) > 0.85
    # An encoder that has fallen a pixel behind catches up with a step that is not quite double.
    is_partial = changes.step_px < 1.8 * bridging_px(changes.step_px, changes, 2)
    is_sure &= ~(is_partial & (changes.step_px < 5 * clear_step_px(changes)))
    is_possible = ~has_steady_part(changes)
    is_sure &= is_possible
    is_loss: Bools = is_sure | (is_likely & is_possible & _is_among(is_sure | is_copy))
    return is_loss


def _discord(changes: Changes) -> Floats:
    """How far the points are from jumping as one, at the worse of each interval's frames."""
    discord = changes.spread_octaves + changes.unchanged
    return np.fmax(discord, shifted(discord, 1))


def has_steady_part(changes: Changes) -> Bools:
    """A lost frame speeds everything up, where a limb that swings leaves the rest as it was.

    In a faint picture, an encoder may also carry some parts on at their old speed.
    """
    keeps_speed = np.minimum(changes.unchanged, shifted(changes.unchanged, 1)) > 0.2
    has_parts = mean_of_ends(changes.spread_octaves) > 0.2
    return keeps_speed & has_parts & (changes.change_levels > BOLD_LEVELS)


def _stands_alone(changes: Changes, speedup_octaves: Floats) -> Bools:
    """A step far above a smooth curve through the others, however that curve rises or falls."""
    sides = neighbour_steps(speedup_octaves, changes.straightness, 2)
    means = sides.mean(axis=0)
    is_peak = (means.max(axis=0) < 0.645) & (sides[:, 0].max(axis=0) < 0.85)
    # At the ends of the clip, the one side must be level and the step double.
    for at, side in ((0, 1), (-1, 0)) if len(is_peak) else ():
        means[:, at] = sides[side, :, at]
        is_peak[at] = (np.abs(means[:, at] - 0.5) < 0.08).all()
    excess_px = (1 - means) * changes.step_px
    wobble_px = nearby_rms(np.where(near(is_peak, 1), np.nan, excess_px[0]))
    wobbles = _LONE_WOBBLES * (1 + 1.5 * _discord(changes) ** 2)
    least_px = np.maximum(wobbles * wobble_px, 1.4 * clear_step_px(changes))
    is_bold = changes.change_levels > 2 * FAINT_LEVELS
    is_alone: Bools = is_peak & is_bold & (excess_px.min(axis=0) > least_px)
    return is_alone


def _is_among(is_sure: Bools) -> Bools:
    """Where a likely fault is taken for a real one: near a sure one, or in a clip with several."""
    return near(is_sure, _KIN_INTERVALS) | (len(true_runs(is_sure)[0]) >= _KIN_FAULTS)


def find_blends(changes: Changes, is_plain: Bools) -> tuple[Bools, Bools]:
    """The intervals around frames that are mixes of their neighbours, and those that may be.

    A mix changes the same way twice, and a moving picture does not.
    """
    bend = np.where(is_plain & moved(is_plain, -1), changes.bend, np.nan)
    change, step = changes.change_levels, changes.step_px / changes.pixel_px
    is_sure, is_likely = np.zeros((2, len(bend)), bool)
    span = shifted(step, -1)  # between the real frames; under two pixels, a mix is the true picture
    for (length, most), (_, not_all_b) in zip(
        run_maxima(bend, _LONGEST_BLEND),
        run_maxima(1 - changes.is_b_frame, _LONGEST_BLEND),
        strict=True,
    ):
        span = span + shifted(step, length - 1)
        around = np.minimum(shifted(bend, -1), shifted(bend, length))
        goes_on = np.minimum(shifted(change, -2), shifted(change, length)) > 0.4 * change
        is_dip = goes_on & (span > 1.3) & (most < 0.25 * around)
        is_mix = is_dip & (most < 0.1) & (most < 0.15 * around)
        # A second encoding keeps the first one's mixes, in frames of any type.
        is_wide = span > (3 if length == 1 else 1.8)
        is_exact = is_mix & is_wide & (most < 0.07) & (most < 0.1 * around)
        repeats = moved(is_mix, -length - 1) | moved(is_mix, length + 1)
        # Where the change is faint, an encoder makes a B-frame out of a mix by itself.
        is_strong = (not_all_b == 1) | (change * (length + 1) > 50)
        is_not_encoder = is_strong & ((length > 1) | (not_all_b == 1) | (change > 45))
        sure = is_exact & is_not_encoder & (repeats | (span > 4))
        is_bold = (length > 1) | ((change > 12) & (span > 2.2) & (most < 0.02))
        # An encoder's own mixes come and go, where a converter's keep time.
        is_bold &= is_mix
        keeps_time = is_bold & moved(is_bold, -length - 1) & moved(is_bold, length + 1)
        likely = (is_dip & near(keeps_time, _KIN_INTERVALS)) | (is_dip & is_strong & (span > 3))
        likely |= is_mix & repeats & (length > 1)
        is_sure |= covered(moved(sure, 1), length + 1)
        is_likely |= covered(moved(likely, 1), length + 1)
    return is_sure, is_likely
