"""Builds a blur/sharp dataset from usable windows only (Ciubotariu et al., MIORe, section 4.3)."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from math import log10
from typing import TYPE_CHECKING, Unpack

from ..audit.batch import map_clips
from ..audit.examine import Examined, examine
from ..audit.judge import error_result, judge
from ..audit.record import render_json
from ..audit.summary import summarise
from ..audit.usable import Selection
from ..inputs.discovery import Input, Paths, discover, require_distinct_paths
from ..model.errors import ClipError, SettingError, require_extra
from ..model.policy import (
    Policy,
    SourceSettings,
    make_policy,
    require_odd_windows,
)
from ..model.results import AuditResult
from ..output import make_folder, write_output
from .plan import Recipe, assign_splits, plan_windows

if TYPE_CHECKING:
    from .render import Pair
    from .store import Row

Progress = Callable[[int, int], None]  # a clip's pairs done, and their total


@dataclass(frozen=True)
class SizeSummary:
    """Mean PSNR against the label, over the pairs that differ from it at all."""

    size: int
    pairs: int
    blur_psnr_db: float | None
    blend_psnr_db: float | None  # of the mean of left and right


@dataclass(frozen=True)
class Dataset:
    folder: str
    sizes: tuple[SizeSummary, ...]
    left_out: tuple[AuditResult, ...]  # unreadable, undecodable or not trusted
    warnings: tuple[str, ...]


def synth(
    paths: Paths,
    out: str | os.PathLike[str],
    *,
    window: int | Iterable[int] = (),
    target_blur: float | None = None,
    gamma: float | None = None,
    flow: bool = False,
    split: Mapping[str, float] | None = None,
    seed: int = 0,
    step: int | None = None,
    start: int = 0,
    max_delta: float | None = None,
    allow_even: bool = False,
    exclude: str | Sequence[str] = (),
    **settings: Unpack[SourceSettings],
) -> Dataset:
    """Write pairs to the folder `out`, or carry on with those that are there."""
    given = {"window": window, "allow_even": allow_even, "exclude": exclude}
    policy = make_policy({**settings, **given})
    selection = Selection(step, start, max_delta=max_delta)
    recipe = Recipe(selection, target_blur, gamma, flow, split or {}, seed)
    return build_dataset(discover(paths, policy.exclude), os.fspath(out), policy, recipe)


def build_dataset(
    clips: list[Input],
    out: str,
    policy: Policy,
    recipe: Recipe,
    progress: Progress = lambda *_: None,
) -> Dataset:
    if bool(policy.window) == bool(recipe.target_blur):
        raise SettingError("give either --window N or --target-blur PIXELS")
    if policy.window:
        require_odd_windows(policy)
    require_extra("video", "synth", "av", "cv2")
    require_distinct_paths(clips)
    from . import store

    results, marks = [], {}
    for outcome in map_clips(partial(_survey, policy=policy), clips):
        result, mark = (outcome, "") if isinstance(outcome, AuditResult) else outcome
        results.append(result)
        if result.supplies_frames:
            marks[str(result.path)] = mark
    splits = assign_splits(marks, recipe.split, recipe.seed, store.earlier_splits(out))
    if marks:
        store.claim(out, policy, recipe, marks, splits)

    by_size: defaultdict[int, list[Pair]] = defaultdict(list, {size: [] for size in policy.window})
    rows = []
    for at, item in enumerate(clips):
        if results[at].supplies_frames:
            try:
                examined = examine(item.location, policy, motion=results[at].motion)
                built = _build_clip(
                    examined, item.location, out, splits[item.path], recipe, progress
                )
            except ClipError as error:
                results[at] = error_result(item.path, error)
                continue
            for row, pair in built:
                rows.append(row)
                by_size[pair.last - pair.first + 1].append(pair)
    if marks:
        store.write_manifest(out, rows)
        audit = render_json(summarise(results, policy))
        write_output(os.path.join(out, "audit.json"), audit)
    sizes = tuple(
        SizeSummary(
            size,
            len(pairs),
            _psnr(p.blur_error for p in pairs),
            _psnr(p.blend_error for p in pairs),
        )
        for size, pairs in sorted(by_size.items())
    )
    warnings = [
        f"too few clips to fill the split {n}" for n in recipe.split if n not in splits.values()
    ]
    return Dataset(out, sizes, tuple(r for r in results if not r.supplies_frames), tuple(warnings))


def _survey(location: str, policy: Policy) -> tuple[AuditResult, str]:
    from .store import fingerprint

    examined = examine(location, policy, evidence=True)
    return judge(examined), fingerprint(examined.clip)


def _build_clip(
    examined: Examined, location: str, out: str, split: str, recipe: Recipe, progress: Progress
) -> list[tuple[Row, Pair]]:
    """Write the pairs that are still missing, and return them all."""
    from . import store
    from .render import Window, make_pairs

    clip = examined.clip
    name = store.clip_folder(str(clip.path), split)
    folder = os.path.join(out, name)
    done = store.finished_pairs(folder, recipe.flow)
    tables = plan_windows(examined, location, recipe, (window.size for window in done))
    windows = [w for t in tables for w in map(Window, t.first.tolist(), t.last.tolist())]
    if missing := [window for window in windows if window not in done]:
        for kind in ("blur", "sharp", "flow")[: 2 + recipe.flow]:
            make_folder(os.path.join(folder, kind))
        with closing(make_pairs(location, clip, missing, folder, recipe)) as pairs:
            for pair in pairs:
                store.record_pair(folder, pair)
                done[Window(pair.first, pair.last)] = pair
                progress(len(done), len(windows))
    rows = (r for t in tables for r in store.manifest_rows(clip, t, done, name, split, recipe.flow))
    return [(row, done[Window(row.first, row.last)]) for row in rows]


def _psnr(mean_squares: Iterable[float]) -> float | None:
    decibels = [-10 * log10(error) for error in mean_squares if error]
    return sum(decibels) / len(decibels) if decibels else None
