"""Whether the flow explains a window's frames well enough to make a blur from them.

Differences are in 8-bit codes. The limits lie between rendered scenes that come within 48 dB of
their exact exposure and those that do not, and leave room for the limbs of a running mouse.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from ...model.arrays import Image
from .matching import CellMotion, lengths, positions, sample

_NOISE_CODES = 3  # of a difference over 5×5 cells
_MOST_FLICKER_CODES = 1.3  # the light swinging by 3%
_MOST_UNEXPLAINED_CODES = 3
_MOST_SHARE_OF_MOVING = 0.25
_VISIBLE_PATCH_CODES = 4
_HALFWAY_SHARE = 0.4  # the soft rim of a well-followed object differs halfway too, and harmlessly


@dataclass(frozen=True)
class Mismatch:
    """Of one interval. The codes are root mean squares, with noise taken off the first three."""

    unexplained_codes: float  # what the flow leaves different, over the whole picture
    worst_patch_codes: float  # the same over the worst 11×11 cells
    moving_codes: float  # what the background's motion alone would leave different
    flicker_codes: float  # the change of brightness, as the median of 8×8 regions
    pan_cells: complex | None  # the middle's step, if most of the picture moves as one
    is_changing: bool  # much of the picture changes; a plain one could have moved any way


def is_sound(mismatches: Sequence[Mismatch], slots: Sequence[float]) -> bool:
    """For the intervals that a window touches, in order, and the whole length of each in slots."""
    shares = np.divide(slots, sum(slots))

    def in_blur(codes: list[float]) -> float:
        """Errors of different intervals fall in different places, so their squares add."""
        return math.hypot(*shares * codes)

    unexplained = in_blur([mismatch.unexplained_codes for mismatch in mismatches])
    is_lost = (
        unexplained
        > _MOST_SHARE_OF_MOVING * in_blur([mismatch.moving_codes for mismatch in mismatches])
        and in_blur([mismatch.worst_patch_codes for mismatch in mismatches]) > _VISIBLE_PATCH_CODES
    )
    flicker = math.hypot(*(mismatch.flicker_codes for mismatch in mismatches)) / math.sqrt(
        len(mismatches)
    )
    return (
        unexplained <= _MOST_UNEXPLAINED_CODES
        and flicker <= _MOST_FLICKER_CODES
        and not is_lost
        and not any(_has_slipped(*a, *b) for a, b in pairwise(zip(mismatches, slots, strict=True)))
    )


def measure_mismatch(
    grays: tuple[Image, Image], motions: tuple[CellMotion, CellMotion], halfway_difference: Image
) -> Mismatch:
    """`halfway_difference` is between the two frames, each carried to the interval's middle."""
    first, second = (gray.astype(np.float32) for gray in grays)
    cells = positions(*first.shape)
    moving, unmatched = [], []
    for source, target, motion in ((first, second, motions[0]), (second, first, motions[1])):
        moving.append(_difference(source, target, cells + motion.background))
        own = _difference(source, target, cells + motion.steps)
        # A match that holds only one way is chance, however good it looks.
        unmatched.append(np.maximum(own, moving[-1] * motion.is_one_way))
    # A cell without a match is merely hidden if what lies on it in the other frame has one.
    lost = [
        np.minimum(own, sample(other, cells + motion.steps, cv2.INTER_NEAREST))
        for own, other, motion in zip(unmatched, unmatched[::-1], motions, strict=True)
    ]
    errors = _energy(np.maximum(*lost)), _energy(np.abs(cv2.blur(halfway_difference, (5, 5))))
    lost_patch, halfway_patch = (math.sqrt(cv2.blur(e, (11, 11)).max()) for e in errors)
    regions = cv2.resize(halfway_difference, (8, 8), interpolation=cv2.INTER_AREA)
    forward = motions[0]
    is_one_motion = np.mean(lengths(forward.steps - forward.background) < 1) > 0.75
    pan = complex(*forward.background[len(first) // 2, first.shape[1] // 2])
    return Mismatch(
        unexplained_codes=math.sqrt(max(error.mean() for error in errors)),
        worst_patch_codes=max(lost_patch, _HALFWAY_SHARE * halfway_patch),
        moving_codes=math.sqrt(_energy(np.maximum(*moving)).mean()),
        flicker_codes=float(np.median(np.abs(regions))),
        pan_cells=pan if is_one_motion else None,
        is_changing=bool(np.mean(cv2.absdiff(*grays) > _NOISE_CODES) > 0.25),
    )


def _has_slipped(one: Mismatch, one_slots: float, other: Mismatch, other_slots: float) -> bool:
    """Over a hold, a repeating pattern can match its next repeat perfectly, and both ways.

    Only the speed shows it, by a change as large as the speed itself.
    """
    if one.pan_cells is None or other.pan_cells is None:
        return False
    if abs(one_slots - other_slots) < 0.5 or not (one.is_changing or other.is_changing):
        return False
    before, after = one.pan_cells / one_slots, other.pan_cells / other_slots
    return abs(after - before) > 1 + 0.75 * max(abs(before), abs(after))


def _difference(source: Image, target: Image, places: Image) -> Image:
    """Zero for what leaves the picture."""
    x, y = cv2.split(places)
    found = cv2.remap(target, x, y, cv2.INTER_LINEAR, source.copy(), cv2.BORDER_TRANSPARENT)
    difference: Image = np.abs(cv2.blur(source - found, (5, 5)))
    return difference


def _energy(codes: Image) -> Image:
    energy: Image = np.maximum(codes[4:-4, 4:-4] - _NOISE_CODES, 0) ** 2
    return energy
