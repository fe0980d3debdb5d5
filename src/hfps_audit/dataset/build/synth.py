"""Builds a dataset (Ciubotariu et al., MIORe, section 4.3): survey, render, split, deliver."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Unpack

from ...checks.usable import Selection
from ...checks.verdict import error_result
from ...inputs.discovery import Input, Paths, discover
from ...model.errors import ClipError, SettingError, require_extra
from ...model.policy import SourceSettings, make_policy, whole_number
from ...model.results import Finding
from ...model.urls import is_url, redact
from ..card import audit_json, readme
from ..records import AUDIT, README, Pair
from . import store
from .identity import portable_paths
from .recipe import Recipe
from .split import split_clips
from .store import Contents, Entry, Made
from .summary import Summary, cautions, changes, misplaced, size_summaries
from .survey import (
    Supply,
    Surveyed,
    check_patterns,
    is_same_recording,
    named_by_patterns,
    predecessors,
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
    earlier = store.check(out, recipe.settings()) or {}
    if running.prune:
        _require_footage(inputs, named, recipe)
    places = list(zip(inputs, portable_paths(inputs, named), strict=True))
    clips = list(running.map(partial(survey, recipe), places, running.threads))
    entries: list[Entry] = []
    pairs: list[Pair] = []
    warnings: list[str] = []
    if _supplies(clips) or earlier:
        check_patterns(_supplies(clips), {entry.split for entry in earlier.values()}, recipe)
        with store.claimed(out, recipe.settings()) as contents:
            clips = under_earlier_names(clips, contents.delivered)
            clips, entries, pairs, warnings = _update(clips, contents, out, recipe, running)
    audits = [clip.audit for clip in clips]
    warnings += cautions(entries, pairs, audits, recipe)
    left_out = tuple(audit for audit in audits if not audit.supplies_frames)
    return Summary(out, size_summaries(pairs, recipe), left_out, tuple(warnings))


def _require_footage(inputs: list[Input], named: Sequence[str], recipe: Recipe) -> None:
    """A mistyped path or an unmounted disk looks like footage that the user has given up."""
    absent = [item.path for item in inputs if item.error] + [
        redact(path)
        for path in named
        if not (is_url(path) or os.path.exists(path)) or not discover(path, (), recipe.policy.times)
    ]
    if absent or not inputs:
        where = f"at {absent[0]}" if absent else "among the inputs"
        raise SettingError(f"no clip can be found {where}, so --prune has changed nothing")


def _supplies(clips: list[Surveyed]) -> list[Supply]:
    return [clip.supply for clip in clips if clip.supply]


def _update(
    clips: list[Surveyed], contents: Contents, out: str, recipe: Recipe, running: Running
) -> tuple[list[Surveyed], list[Entry], list[Pair], list[str]]:
    supplies, delivered = _supplies(clips), contents.delivered
    render = partial(render_all, contents=contents, out=out, recipe=recipe, running=running)
    # Clips that stand where earlier ones stood go first, as they may end the run.
    before = predecessors(supplies, delivered)
    made, errors = render([supply for supply in supplies if supply.entry.name in before])
    replaced = {name: before[name] for name in made}
    if not running.prune:
        _refuse_losses(made, replaced, out)
    selves = delivered | {n: e for n, e in replaced.items() if is_same_recording(e, made[n].entry)}
    more, more_errors = render([supply for supply in supplies if supply.entry.name not in before])
    made, errors = made | more, errors | more_errors
    clips = [_with_error(clip, errors) for clip in clips]

    # Not even --prune takes the pairs of a clip that merely cannot be read just now.
    unread = {clip.path for clip in clips if clip.audit.verdict == "error"}
    gone = {entry.name for entry in replaced.values()}
    absent = [entry for name, entry in delivered.items() if name not in {*made, *gone}]
    kept = [entry for entry in absent if not running.prune or entry.path in unread]
    made |= {entry.name: Made(entry, list(contents.pairs[entry.name].values())) for entry in kept}
    chosen = named_by_patterns(supplies, recipe)
    entries, pairs = split_clips(made, selves, recipe, chosen)
    bridges = made.keys() - {entry.name for entry in entries}
    clips = [_as_bridge(c) if c.supply and c.supply.entry.name in bridges else c for c in clips]

    audits = [replace(clip.audit, path=clip.path) for clip in sorted(clips, key=lambda c: c.path)]
    texts = {
        README: readme(recipe, entries, pairs),
        AUDIT: audit_json(out, audits, recipe.policy, {entry.path for entry in kept}),
    }
    pairs, aside = store.deliver(out, recipe.settings(), entries, pairs, texts)
    pruned = [entry for entry in absent if entry not in kept]
    return (
        clips,
        entries,
        pairs,
        [*changes(kept, [*replaced.values()], pruned, aside), *misplaced(entries, chosen)],
    )


def _refuse_losses(made: Mapping[str, Made], replaced: Mapping[str, Entry], out: str) -> None:
    """A repaired clip takes its own place. Anything else would delete finished pairs unasked."""
    for name, old in replaced.items():
        new = made[name].entry
        is_repair = is_same_recording(old, new) and (new.pairs or 0) >= (old.pairs or 0)
        if old.pairs and not is_repair:
            for each in made:
                store.discard(out, each)
            what = "a fuller copy of" if is_same_recording(old, new) else "another recording called"
            raise SettingError(
                f"{out} holds the pairs of {what} {old.path}; it is left as it is. "
                "Rename the new clip, or add --prune to remove the pairs of clips not named"
            )


def _with_error(clip: Surveyed, errors: Mapping[str, ClipError]) -> Surveyed:
    error = errors.get(clip.supply.entry.name) if clip.supply else None
    return replace(clip, audit=error_result(clip.audit.path, error)) if error else clip


def _as_bridge(clip: Surveyed) -> Surveyed:
    finding = Finding("joins-splits", "fail", "it shares footage with clips in two splits")
    findings = (*clip.audit.findings, finding)
    audit = replace(clip.audit, verdict="fail", findings=findings, supplies_frames=False)
    return replace(clip, audit=audit)
