"""Builds a dataset (Ciubotariu et al., MIORe, section 4.3): survey, render, split, deliver."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Unpack

from ..audit.judge import error_result
from ..audit.usable import Selection
from ..inputs.discovery import Input, Paths, discover
from ..model.errors import ClipError, require_extra
from ..model.policy import SourceSettings, make_policy, whole_number
from ..model.results import Finding
from ..model.wording import counted
from . import papers, store
from .identity import portable_paths
from .recipe import Recipe
from .records import AUDIT, README, Pair
from .split import split_clips
from .store import Entry, Made
from .summary import Summary, cautions, size_summaries
from .survey import (
    Surveyed,
    absent_entries,
    check_patterns,
    named_by_patterns,
    survey,
    under_earlier_names,
)
from .tasks import Running, render_all

if TYPE_CHECKING:
    from concurrent.futures import Executor


def synth(
    paths: Paths,
    out: str | os.PathLike[str],
    *,
    window: int | Iterable[int] = (),
    stride: int | Iterable[int] = (),
    target_blur: float | None = None,
    continuous: bool = False,
    gamma: float | None = None,
    flow: bool = False,
    split: Mapping[str, float | str] | None = None,
    seed: int = 0,
    step: int | None = None,
    start: int = 0,
    max_delta: float | None = None,
    allow_even: bool = False,
    exclude: str | Sequence[str] = (),
    prune: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    **settings: Unpack[SourceSettings],
) -> Summary:
    """Write pairs to the folder `out`, or carry on with those that are there.

    With an `executor`, such as a Dask client's, each clip is a task of its own there.
    """
    given = {"window": window, "stride": stride, "allow_even": allow_even, "exclude": exclude}
    policy, selection = make_policy({**settings, **given}), Selection(step, start, False, max_delta)
    recipe = Recipe(policy, selection, target_blur, continuous, gamma, flow, split or {}, seed)
    named = [
        os.fspath(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]
    running = Running(None if jobs is None else whole_number("jobs", jobs), executor, prune)
    return build_dataset(
        discover(named, policy.exclude, policy.times), named, os.fspath(out), recipe, running
    )


def build_dataset(
    inputs: list[Input], named: Sequence[str], out: str, recipe: Recipe, running: Running
) -> Summary:
    require_extra("video", "synth", "av", "cv2", "isal", "filelock")
    filled = {entry.split for entry in (store.check(out, recipe.settings()) or {}).values()}
    places = list(zip(inputs, portable_paths(inputs, named), strict=True))
    clips = list(running.map(partial(survey, recipe), places, running.threads))
    entries: list[Entry] = []
    pairs: list[Pair] = []
    warnings = []
    if any(clip.supply for clip in clips):
        check_patterns([clip.supply for clip in clips if clip.supply], filled, recipe)
        with store.claimed(out, recipe.settings()) as contents:
            clips = under_earlier_names(clips, contents.delivered)
            supplies = [clip.supply for clip in clips if clip.supply]
            absent = [] if running.prune else absent_entries(supplies, contents.delivered, out)
            chosen = named_by_patterns(supplies, recipe)
            made, errors = render_all(supplies, contents, out, recipe, running)
            # A clip that fails now takes nothing away from what it gave before.
            earlier = [*absent, *(contents.delivered[n] for n in errors if n in contents.delivered)]
            made |= {e.name: Made(e, list(contents.pairs[e.name].values())) for e in earlier}
            runs = {supply.entry.name: supply.runs for supply in supplies}
            entries, pairs = split_clips(made, runs, contents.delivered, recipe, chosen)
            placed = {entry.name for entry in entries}
            clips = [_after_rendering(clip, errors, placed) for clip in clips]
            audits = [
                replace(clip.audit, path=clip.path) for clip in sorted(clips, key=lambda c: c.path)
            ]
            texts = {
                README: papers.readme(recipe, entries, pairs),
                AUDIT: papers.audit_json(out, audits, recipe.policy, {e.path for e in absent}),
            }
            pairs = store.deliver(out, recipe.settings(), entries, pairs, texts)
        if kept := [entry for entry in absent if entry.pairs]:
            what = f"{counted(len(kept), 'earlier clip')}, such as {kept[0].path}"
            warnings.append(f"the pairs of {what}, stay until --prune deletes them")
    audits = [clip.audit for clip in clips]
    warnings += cautions(entries, pairs, audits, recipe)
    left_out = tuple(audit for audit in audits if not audit.supplies_frames)
    return Summary(out, size_summaries(pairs, recipe), left_out, tuple(warnings))


def _after_rendering(clip: Surveyed, errors: Mapping[str, ClipError], placed: set[str]) -> Surveyed:
    if not clip.supply:
        return clip
    if error := errors.get(clip.supply.entry.name):
        return replace(clip, audit=error_result(clip.audit.path, error))
    if clip.supply.entry.name in placed:
        return clip
    finding = Finding("joins-splits", "fail", "it shares footage with clips in two splits")
    findings = (*clip.audit.findings, finding)
    return replace(
        clip, audit=replace(clip.audit, verdict="fail", findings=findings, supplies_frames=False)
    )
