"""Builds a dataset (Ciubotariu et al., MIORe, section 4.3): survey, render, split, deliver."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...checks.verdict import error_result
from ...inputs.config import read_file_list
from ...inputs.discovery import Input
from ...model.errors import SettingError
from ...model.results import Finding
from ..card import card_text
from ..records import AUDIT, README, Pair, StoredClip, parse_pair_name
from ..stored_audit import audit_json
from . import store
from .choose import REJECTED, Choice
from .cost import Cost, estimate, require_room
from .recipe import Recipe
from .split import group_clips, named_by_patterns, picture_links, split_clips, table_links
from .summary import Summary, cautions, changes, size_summaries
from .survey import (
    Surveyed,
    portable_paths,
    predecessors,
    require_footage,
    shares_packets,
    survey,
    under_earlier_names,
)
from .tasks import Filling, Workers


def build_dataset(
    inputs: list[Input],
    named: Sequence[str],
    out: str,
    recipe: Recipe,
    workers: Workers,
    announce: Callable[[Cost], object] = lambda cost: None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Summary:
    contents = store.read_contents(out, recipe)
    if recipe.min_motion is None:
        recipe = replace(recipe, min_motion=contents.min_motion)
    if recipe.prune:
        require_footage(inputs, named, recipe)
    with workers.pool() as pool:
        places = zip(inputs, portable_paths(inputs, named), strict=True)
        clips = under_earlier_names(
            list(pool.map(partial(survey, recipe), places, len(inputs))), contents.clips
        )
    footage = {clip.footage.stored.name: clip.footage for clip in reversed(clips) if clip.footage}
    if not footage and not contents.clips:
        return Summary(out, (), tuple(clip.audit for clip in clips), ())
    chosen = named_by_patterns(clips, {clip.split for clip in contents.clips.values()}, recipe)
    replaced = predecessors([*footage.values()], contents.clips)
    for name, old in replaced.items():
        if shares_packets(old, new := footage[name].stored):  # as after a repair
            footage[name] = replace(
                footage[name], stored=replace(new, split=old.split, recording=old.recording)
            )
        elif old.pairs and not recipe.prune:
            raise _would_remove(out, "another recording called", old)
    rejected = {*contents.rejected, *_read_rejected(recipe, contents, footage)}
    filling = Filling(list(footage.values()), contents, rejected, recipe, workers)

    def earlier_clips() -> dict[str, StoredClip]:
        """Those that stay though this run makes nothing of them. Not even --prune takes the pairs
        of a clip that merely cannot be read just now."""
        unread = {c.path for c in clips if c.audit.verdict == "error"}
        unread |= {footage[name].stored.path for name in filling.errors}
        made = footage.keys() - filling.errors.keys()
        gone = made | {old.name for name, old in replaced.items() if name in made}
        rest = (clip for name, clip in contents.clips.items() if name not in gone)
        return {clip.name: clip for clip in rest if not recipe.prune or clip.path in unread}

    known = earlier_clips() | {name: each.stored for name, each in footage.items()}
    links = table_links(list(known.values()), footage.values())
    for copies in group_clips(footage, links):
        for name in copies:
            filling.works[name].weight = 1 / len(copies)
    held = sum(clip.pairs or 0 for clip in earlier_clips().values())
    choices = filling.choose(held)
    announce(cost := estimate(filling.groups(choices), choices, workers.count))
    require_room(cost, out)
    if recipe.dry_run:
        return Summary(out, (), tuple(c.audit for c in clips if not c.footage), (), cost)
    with store.claimed(contents, recipe):
        with workers.pool(list(footage.values())) as pool:
            probes: dict[str, str] = {}
            if recipe.split and footage.keys() - contents.clips.keys():
                more, probes = picture_links([*footage.values()], known, bool(recipe.pairs), pool)
                links |= more
            choices = filling.fill(held, pool, progress)
        stored, pairs = _gather(contents, earlier_clips(), filling, choices, probes, recipe)
        for name, old in replaced.items():
            if (
                name in choices
                and not recipe.prune
                and not recipe.pairs
                and len(pairs[name]) < (old.pairs or 0)
            ):
                store.clear_work(out)
                raise _would_remove(out, "a fuller copy of", old)
        kept = earlier_clips()
        placed = split_clips(stored, pairs, footage, links, chosen, recipe)
        clips = [_with_outcome(clip, filling, {each.name for each in placed}) for clip in clips]
        rows = [store.placed(pair, clip) for clip in placed for pair in pairs[clip.name]]
        settings = store.settings_record(recipe, placed, rejected)
        aside = store.deliver(
            contents, settings, rows, _texts(out, clips, kept.values(), rows, settings, recipe)
        )
    warnings = (
        *changes(contents.clips, placed, kept, replaced.values(), chosen, aside),
        *cautions(placed, rows, [clip.audit for clip in clips], filling.works, recipe),
    )
    left_out = tuple(clip.audit for clip in clips if not clip.audit.supplies_frames)
    return Summary(out, size_summaries(rows, recipe), left_out, warnings, cost)


def _would_remove(out: str, what: str, old: StoredClip) -> SettingError:
    return SettingError(
        f"{out} holds the pairs of {what} {old.path}; it is left as it is. "
        "Rename the new clip, or add --prune to remove the pairs of clips not named"
    )


def _read_rejected(recipe: Recipe, contents: store.Contents, new: Collection[str]) -> Iterable[str]:
    """A mistyped name would leave in the very pair that the user has seen to be bad."""
    known = {*contents.rejected, *(pair.name for rows in contents.pairs.values() for pair in rows)}
    for line in read_file_list(os.fspath(recipe.reject)) if recipe.reject else ():
        name = line.replace("\\", "/").rpartition("/")[2].partition(".")[0].strip()
        clip, *_ = parse_pair_name(name) or (None,)
        if name not in known and (clip not in new or clip in contents.clips):
            raise SettingError(
                f"--reject {os.fspath(recipe.reject or '')}: {contents.out} has no pair {line}"
            )
        yield name


def _gather(
    contents: store.Contents,
    earlier: Mapping[str, StoredClip],
    filling: Filling,
    choices: Mapping[str, Choice],
    probes: Mapping[str, str],
    recipe: Recipe,
) -> tuple[dict[str, StoredClip], dict[str, list[Pair]]]:
    """Every clip of the dataset, and its pairs by size and then in order."""
    clips, pairs, sizes = {}, {}, recipe.policy.window or recipe.policy.stride
    for name in (*earlier, *choices):
        clip, before = (
            earlier.get(name) or filling.works[name].footage.stored,
            contents.pairs.get(name, []),
        )
        rows = [pair for pair in before if pair.name not in filling.rejected]
        left_out = Counter(clip.left_out) + Counter({REJECTED: len(before) - len(rows)})
        if choice := choices.get(name):
            work = filling.works[name]
            rows = [*work.kept.values(), *choice.pairs]
            # A replayed choice counts afresh.
            left_out = choice.left_out if choice.pairs or choice.left_out else left_out
            blank = {
                *clip.blank_images,
                *(c for o in work.outcomes.values() for c in o.blank_images),
            }
            is_complete = work.is_complete or not recipe.pairs
            clip = replace(clip, blank_images=sorted(blank), is_complete=is_complete)
        clips[name] = replace(
            clip,
            pairs=len(rows),
            left_out=dict(sorted(left_out.items())),
            probes=probes.get(name, clip.probes),
        )
        order = {size: at for at, size in enumerate(sizes)}
        pairs[name] = sorted(rows, key=lambda p: (order.get(p.window or p.stride or 0, 0), p.label))
    return clips, pairs


def _with_outcome(clip: Surveyed, filling: Filling, placed: Collection[str]) -> Surveyed:
    if not clip.footage:
        return clip
    if error := filling.errors.get(clip.footage.stored.name):
        return replace(clip, audit=error_result(clip.audit.path, error))
    if clip.footage.stored.name in placed:
        return clip
    finding = Finding("joins-splits", "fail", "it shares footage with clips in two splits")
    findings = (*clip.audit.findings, finding)
    return replace(
        clip, audit=replace(clip.audit, verdict="fail", findings=findings, supplies_frames=False)
    )


def _texts(
    out: str,
    clips: Sequence[Surveyed],
    kept: Iterable[StoredClip],
    pairs: Sequence[Pair],
    settings: dict[str, object],
    recipe: Recipe,
) -> dict[str, str]:
    audits = [replace(clip.audit, path=clip.path) for clip in sorted(clips, key=lambda c: c.path)]
    audit = audit_json(out, audits, recipe.policy, recipe.portable_policy, {c.path for c in kept})
    readme = Path(out, README)
    earlier = readme.read_text("utf-8", "surrogateescape") if readme.exists() else ""
    return {README: card_text(earlier, settings, pairs, json.loads(audit)), AUDIT: audit}
