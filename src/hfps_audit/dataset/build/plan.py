"""Which pairs a clip will give, before any picture is made."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...checks.examine import Examined
from ...checks.usable import list_timestamps, select_triplets, select_windows
from ...model.arrays import Floats
from ...timing.exposures import centred_exposures, unseen_shares
from ...timing.uniformity import slot_times
from .recipe import Recipe

_SHORTEST_WINDOW, _LONGEST_WINDOW = 3, 31  # for --target-blur, as in MIORe


class Shot(NamedTuple):
    """One pair to be. `first`, `label` and `last` are its left, sharp and right frames."""

    first: int
    label: int
    last: int
    size: int  # the window, or a triplet's stride
    reach: range  # every frame that it draws on
    delta: float | None = None
    interpolated_share: float | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    shots: list[Shot]  # by size, then in order
    slots: Floats  # each frame's time
    seconds: Floats
    is_packed: bool  # there is a shot at every label, and disjoint ones are to be chosen

    def exposure_slots(self, shot: Shot) -> Floats:
        """When a continuous exposure opens and closes."""
        centre = self.slots.item(shot.label)
        return np.array([centre - shot.size / 2, centre + shot.size / 2])


def plan_clip(examined: Examined, location: str, recipe: Recipe) -> Plan:
    slots = slot_times(examined.spacing)
    sizes = recipe.policy.window
    if recipe.target_blur:
        sizes = (_size_for_blur(examined, location, recipe.target_blur, recipe.continuous),)
    shots = [
        shot for stride in recipe.policy.stride for shot in _triplets(examined, stride, recipe)
    ]
    for size in sizes:
        if recipe.continuous:
            shots += _exposures(examined, size, recipe, slots)
        else:
            table = select_windows(examined, size, recipe.selection)
            shots += [
                Shot(
                    first,
                    first + size // 2,
                    first + size - 1,
                    size,
                    range(first, first + size),
                    d,
                    0.0,
                )
                for first, d in zip(table.first.tolist(), table.delta.tolist(), strict=True)
            ]
    is_packed = recipe.continuous and not recipe.selection.step
    return Plan(shots, slots, list_timestamps(examined).seconds, is_packed)


def _size_for_blur(examined: Examined, location: str, target_px: float, is_continuous: bool) -> int:
    """A continuous exposure is N slots long, and a mean of N frames one fewer."""
    from ...video.flow import typical_step_px

    steps = target_px / max(typical_step_px(location, examined.clip, examined.spacing), 1e-3)
    if is_continuous:
        return min(max(round(steps), 1), _LONGEST_WINDOW, examined.clip.frames - 2)
    # Ties go to the shorter window: MIORe averages 3 frames at 10 px a frame.
    size = min(2 * int(steps / 2 + 0.4) + 1, _LONGEST_WINDOW, examined.longest_window)
    return max(size, _SHORTEST_WINDOW)


def _triplets(examined: Examined, stride: int, recipe: Recipe) -> list[Shot]:
    """Without a step they share no frame, like windows."""
    start, step = recipe.selection.start, recipe.selection.step
    shots, free = [], start
    for left in select_triplets(examined, stride, 1).left.tolist():
        if left >= free and (left - start) % (step or 1) == 0:
            reach = range(left, left + 2 * stride + 1)
            shots.append(Shot(left, left + stride, reach[-1], stride, reach))
            free = free if step else reach.stop
    return shots


def _exposures(examined: Examined, size: int, recipe: Recipe, slots: Floats) -> list[Shot]:
    selection = recipe.selection
    found = centred_exposures(slots, examined.barred, size, selection.start, selection.step or 1)
    shares = unseen_shares(slots, found.label, size)
    return [
        Shot(first, label, last, size, range(low, high + 1), 0.0, share)
        for low, first, label, last, high, share in zip(
            *(np.asarray(column).tolist() for column in (*found, shares)), strict=True
        )
    ]
