"""Audits the inputs of `synth`, and matches them to the clips that the dataset already holds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...checks.examine import Examined, examine
from ...checks.verdict import error_result, judge
from ...inputs.discovery import Input, matches
from ...model.errors import ClipError, SettingError
from ...model.results import AuditResult
from .identity import identify
from .recipe import Recipe
from .store import Entry


@dataclass(frozen=True, eq=False)
class Supply:
    """A clip that can supply frames."""

    item: Input
    examined: Examined
    entry: Entry


@dataclass(frozen=True)
class Surveyed:
    path: str  # as the dataset knows it
    audit: AuditResult
    supply: Supply | None = None


def survey(recipe: Recipe, place: tuple[Input, str]) -> Surveyed:
    item, path = place
    # A continuous exposure is centred on its label at any size.
    policy = replace(recipe.policy, allow_even=True) if recipe.continuous else recipe.policy
    try:
        if item.error:
            raise item.error
        examined = examine(item.location, policy, evidence=True)
        audit = judge(examined)
        if not audit.supplies_frames:
            return Surveyed(path, audit)
        entry = identify(item.location, examined.clip, path, audit.verdict)
        return Surveyed(path, audit, Supply(item, examined, entry))
    except ClipError as error:
        return Surveyed(path, error_result(item.path, error))


def under_earlier_names(clips: list[Surveyed], delivered: Mapping[str, Entry]) -> list[Surveyed]:
    """A clip that was moved or renamed keeps its pairs."""
    names = {clip.supply.entry.name for clip in clips if clip.supply}
    unclaimed = {entry.id: entry for name, entry in delivered.items() if name not in names}

    def renamed(clip: Surveyed, supply: Supply) -> Surveyed:
        earlier = delivered.get(supply.entry.name) or unclaimed.pop(supply.entry.id, None)
        if not earlier:
            return clip
        entry = replace(supply.entry, name=earlier.name, path=earlier.path)
        return Surveyed(earlier.path, clip.audit, replace(supply, entry=entry))

    return [renamed(clip, clip.supply) if clip.supply else clip for clip in clips]


def predecessors(supplies: list[Supply], delivered: Mapping[str, Entry]) -> dict[str, Entry]:
    """For each new clip, by its name: the earlier one at its path, unless that is an input too."""
    names = {supply.entry.name for supply in supplies}
    gone = {entry.path: entry for name, entry in delivered.items() if name not in names}
    entries = (supply.entry for supply in supplies)
    return {e.name: gone[e.path] for e in entries if e.name not in delivered and e.path in gone}


def is_same_recording(one: Entry, other: Entry) -> bool:
    return bool((one.table and one.table == other.table) or np.isin(one.marks, other.marks).any())


def check_patterns(supplies: list[Supply], filled: set[str | None], recipe: Recipe) -> None:
    """A mistyped pattern would put the test clips into training. `filled` splits have theirs."""
    found = filled | set(named_by_patterns(supplies, recipe).values())
    for split, pattern in recipe.patterns.items():
        if split not in found:
            raise SettingError(f"--split {split}={pattern} matches no clip that can supply frames")


def named_by_patterns(supplies: list[Supply], recipe: Recipe) -> dict[str, str]:
    """The split of each clip that a pattern matches, by the clip's name. The first pattern wins."""
    return {
        supply.entry.name: split
        for split, pattern in reversed(recipe.patterns.items())
        for supply in supplies
        if matches(supply.item.path, supply.entry.path, [pattern, *pattern.split(",")])
    }
