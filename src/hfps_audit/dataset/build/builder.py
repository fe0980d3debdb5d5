"""Builds a dataset (Ciubotariu et al., MIORe, section 4.3): survey, render, split, deliver."""

import json
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...checks.verdict import error_result
from ...inputs.config import read_file_list
from ...inputs.discovery import Input
from ...model.errors import SettingError
from ...model.results import AuditResult, Finding
from ..card import card_text
from ..records import AUDIT, README, Pair, StoredClip, parse_pair_name
from ..stored_audit import audit_json
from . import store
from .choose import REJECTED, Work, choose
from .cost import Cost, estimate, require_room
from .recipe import Recipe
from .split import Link, group_clips, named_by_patterns, picture_links, split_clips, table_links
from .summary import Summary, cautions, changes, size_summaries
from .survey import Surveyed, match_earlier, portable_paths, require_footage, survey, would_remove
from .tasks import Workers, due_stretches, fill, resume

Made = tuple[StoredClip, list[Pair]]


def build_dataset(
    inputs: list[Input],
    named: Sequence[str],
    out: str,
    recipe: Recipe,
    workers: Workers,
    announce: Callable[[Cost], object] = lambda cost: None,
) -> Summary:
    contents = store.read_contents(out, recipe)
    if recipe.min_motion is None:
        recipe = replace(recipe, min_motion=contents.min_motion)
    if recipe.prune:
        require_footage(inputs, named, recipe)
    with workers.pool() as pool:
        places = zip(inputs, portable_paths(inputs, named), strict=True)
        clips = list(pool.map(partial(survey, recipe), places, len(inputs)))
    clips = match_earlier(clips, contents.clips, recipe.prune)
    footage = {clip.footage.stored.name: clip.footage for clip in reversed(clips) if clip.footage}
    left_out = tuple(clip.audit for clip in clips if not clip.footage)
    if not footage and not contents.clips:
        return Summary(out, (), left_out, ())
    chosen = named_by_patterns(clips, {clip.split for clip in contents.clips.values()}, recipe)
    rejected = {*contents.rejected, *_read_rejected(recipe, contents, footage)}
    works = [resume(footage[n], contents, rejected, recipe, workers.count) for n in sorted(footage)]
    staying = list(_staying(contents, clips, works, rejected, recipe.prune))
    known = [clip for clip, _ in staying] + [each.stored for each in footage.values()]
    links = table_links(known, footage.values())
    copies = {name: len(group) for group in group_clips(footage, links) for name in group}
    for work in works:
        work.weight = 1 / copies[work.footage.stored.name]
    wanted = recipe.pairs and recipe.pairs - sum(len(pairs) for _, pairs in staying)
    choose(works, wanted)
    announce(cost := estimate(due_stretches(works, out), workers.count))
    require_room(cost, out)
    if recipe.dry_run:
        return Summary(out, (), left_out, (), cost)
    with store.claimed(contents, recipe):
        with workers.pool(list(footage.values())) as pool, workers.progress as progress:
            if recipe.split and footage.keys() - contents.clips.keys():
                links |= picture_links(works, known, bool(recipe.pairs), pool)
            fill(works, wanted, out, workers, pool, progress)
        summary = _deliver(contents, clips, works, links, chosen, rejected, recipe)
    return replace(summary, cost=cost)


def _deliver(
    contents: store.Contents,
    clips: list[Surveyed],
    works: list[Work],
    links: set[Link],
    chosen: dict[str, str],
    rejected: Collection[str],
    recipe: Recipe,
) -> Summary:
    out, staying = contents.out, list(_staying(contents, clips, works, rejected, recipe.prune))
    made = [*staying, *(_made(work, contents) for work in works if not work.error)]
    pairs = {clip.name: rows for clip, rows in made}
    for work in works:
        old, rows = work.footage.replaces, pairs.get(work.footage.stored.name, [])
        if (
            old
            and len(rows) < (old.pairs or 0)
            and not (work.error or recipe.prune or recipe.pairs)
        ):
            store.clear_work(out)
            raise would_remove("a fuller copy of", old)
    placed = split_clips(made, [work.footage for work in works], links, chosen, recipe)
    rows = [store.placed(pair, clip) for clip in placed for pair in pairs[clip.name]]
    audits = list(_audits(clips, works, {clip.name for clip in placed}))
    portable = [replace(audit, path=clip.path) for clip, audit in zip(clips, audits, strict=True)]
    audit = audit_json(out, portable, recipe, {clip.path for clip, _ in staying})
    settings, readme = store.settings_record(recipe, placed, rejected), Path(out, README)
    earlier = readme.read_text("utf-8", "surrogateescape") if readme.exists() else ""
    card = card_text(earlier, settings, rows, json.loads(audit))
    aside = store.deliver(contents, settings, rows, {README: card, AUDIT: audit})
    warnings = (
        *changes(contents.clips, placed, [clip for clip, _ in staying], chosen, aside),
        *cautions(placed, rows, audits, works, recipe),
    )
    left_out = tuple(audit for audit in audits if not audit.supplies_frames)
    return Summary(out, size_summaries(rows, recipe), left_out, warnings)


def _read_rejected(recipe: Recipe, contents: store.Contents, new: Collection[str]) -> Iterator[str]:
    """A mistyped name would leave in the very pair that the user has seen to be bad."""
    known = {*contents.rejected, *(pair.name for rows in contents.pairs.values() for pair in rows)}
    for line in read_file_list(os.fspath(recipe.reject)) if recipe.reject else ():
        name = line.replace("\\", "/").rpartition("/")[2].partition(".")[0].strip()
        clip, *_ = parse_pair_name(name) or (None,)
        if name not in known and (clip not in new or clip in contents.clips):
            raise SettingError(f"--reject: {contents.out} has no pair {line}")
        yield name


def _staying(
    contents: store.Contents,
    clips: list[Surveyed],
    works: list[Work],
    rejected: Collection[str],
    prune: bool,
) -> Iterator[Made]:
    """The earlier clips that this run makes nothing of.

    Not even --prune takes the pairs of one that merely cannot be read just now.
    """
    unread = {clip.path for clip in clips if clip.audit.verdict == "error"}
    unread |= {work.footage.stored.path for work in works if work.error}
    renewed = [work.footage for work in works if not work.error]
    gone = {clip.name for each in renewed for clip in (each.stored, each.replaces) if clip}
    for name, clip in contents.clips.items():
        if name not in gone and (not prune or clip.path in unread):
            rows = [pair for pair in contents.pairs.get(name, []) if pair.name not in rejected]
            yield replace(_counting_rejected(clip, contents, rejected), pairs=len(rows)), rows


def _made(work: Work, contents: store.Contents) -> Made:
    """Its pairs are by size, and then in order."""
    clip, sizes = _counting_rejected(work.footage.stored, contents, work.rejected), work.plan.sizes
    order = {size: at for at, size in enumerate(sizes) if not work.plan.recipe.target_blur}
    rows = [*work.kept.values(), *work.pairs]
    rows.sort(key=lambda pair: (order.get(pair.window or pair.stride or 0, 0), pair.label))
    if work.pairs or work.left_out:  # a choice that was replayed has counted afresh
        clip = replace(clip, left_out=dict(sorted(work.left_out.items())))
    blank = {*clip.blank_images}.union(*(each.blank_images for each in work.outcomes.values()))
    is_complete = work.is_complete or not work.plan.recipe.pairs
    return replace(clip, pairs=len(rows), is_complete=is_complete, blank_images=sorted(blank)), rows


def _counting_rejected(
    clip: StoredClip, contents: store.Contents, names: Collection[str]
) -> StoredClip:
    count = sum(pair.name in names for pair in contents.pairs.get(clip.name, ()))
    return replace(clip, left_out=dict(Counter(clip.left_out) + Counter({REJECTED: count})))


def _audits(clips: list[Surveyed], works: list[Work], placed: set[str]) -> Iterator[AuditResult]:
    """With what rendering and splitting have found."""
    errors = {work.footage.stored.name: work.error for work in works}
    joins = Finding("joins-splits", "fail", "it shares footage with clips in two splits")
    for clip in clips:
        if clip.footage and (error := errors[clip.footage.stored.name]):
            yield error_result(clip.audit.path, error)
        elif clip.footage and clip.footage.stored.name not in placed:
            findings = (*clip.audit.findings, joins)
            yield replace(clip.audit, verdict="fail", findings=findings, supplies_frames=False)
        else:
            yield clip.audit
