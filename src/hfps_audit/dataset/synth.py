"""Builds a blur/sharp dataset from usable windows only (Ciubotariu et al., MIORe, section 4.3)."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from math import log10
from typing import TYPE_CHECKING, Unpack

from ..analysis.windows import longest_odd_window
from ..audit.batch import map_clips
from ..audit.judge import Examined, cautions, error_result, examine, judge
from ..audit.record import render_json
from ..audit.summary import summarise
from ..audit.usable import Selection, select_windows
from ..inputs.config import Setup
from ..inputs.discovery import Collection, Paths, discover, require_distinct_paths
from ..model.errors import ClipError, SettingError, require_extra
from ..model.policy import (
    Policy,
    SourceSettings,
    make_policy,
    number,
    require_odd_windows,
    whole_number,
)
from ..model.results import AuditResult
from ..output import make_folder, write_output

if TYPE_CHECKING:
    from .render import Pair

Progress = Callable[[str, int, int], None]  # a clip's path, its pairs done, and their total


@dataclass(frozen=True)
class Recipe:
    """What `synth` makes of the windows that a policy and a selection give it."""

    target_blur: float | None = None
    gamma: float | None = None
    flow: bool = False
    split: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0

    def __post_init__(self) -> None:
        whole_number("seed", self.seed, least=0, most=2**63)
        if self.target_blur is not None:
            number("target-blur", self.target_blur)
        if self.gamma is not None:
            number("gamma", self.gamma, least=1, most=4)
        for name, share in self.split.items():
            if not re.fullmatch(r"\w[\w-]*", name):
                raise SettingError(f"a split's name is letters, digits, - and _, not {name!r}")
            number(f"the share of split {name}", share, most=1)
        if sum(self.split.values()) > 1 + 1e-9:
            raise SettingError("the shares of the splits add up to more than 1")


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
    exclude: Sequence[str] = (),
    **settings: Unpack[SourceSettings],
) -> Dataset:
    """Write pairs to the folder `out`, or carry on with those that are there."""
    policy = make_policy({**settings, "window": window, "allow_even": allow_even})
    return build_dataset(
        discover(paths, exclude),
        os.fspath(out),
        Setup(policy, tuple(exclude), {}, None),
        Selection(step, start, max_delta=max_delta),
        Recipe(target_blur, gamma, flow, split or {}, seed),
    )


def build_dataset(
    clips: Collection,
    out: str,
    setup: Setup,
    selection: Selection,
    recipe: Recipe,
    progress: Progress = lambda *_: None,
) -> Dataset:
    policy = setup.policy
    if bool(policy.window) == bool(recipe.target_blur):
        raise SettingError("give either --window N or --target-blur PIXELS")
    if policy.window:
        require_odd_windows(policy)
    require_extra("video", "synth", "av", "cv2")
    require_distinct_paths(clips.inputs)
    from . import store as dataset

    results, fingerprints = [], {}
    for outcome in map_clips(partial(_survey, policy=policy), clips.inputs):
        result, mark = (outcome, "") if isinstance(outcome, AuditResult) else outcome
        results.append(result)
        if result.trusted:
            fingerprints[str(result.path)] = mark
    errors: defaultdict[int, list[Pair]] = defaultdict(list, {size: [] for size in policy.window})
    warnings: list[str] = []

    def manifest_rows(splits: dict[str, str]) -> Iterator[str]:
        for at, item in enumerate(clips.inputs):
            if results[at].trusted:
                try:
                    examined = examine(item.location, policy, motion=results[at].motion)
                    rows, pairs = _build_clip(
                        examined, item.location, out, splits[item.path], selection, recipe, progress
                    )
                except ClipError as error:
                    results[at] = error_result(item.path, error)
                    continue
                warnings.extend(f"{item.path}: {finding.message}" for finding in cautions(examined))
                for pair in pairs:
                    errors[pair.last - pair.first + 1].append(pair)
                yield rows

    splits: dict[str, str] = {}
    if fingerprints:
        splits = dataset.assign_splits(
            fingerprints, recipe.split, recipe.seed, dataset.earlier_splits(out)
        )
        shaping = ("window", "allow_even", "capture_fps", "track")
        settings = (
            {name: getattr(policy, name) for name in shaping} | vars(selection) | vars(recipe)
        )
        del settings["include_unusable"]
        entries = {
            path: {"fingerprint": mark, "folder": dataset.clip_folder(path, splits[path])}
            for path, mark in fingerprints.items()
        }
        dataset.claim(out, settings, entries)
        dataset.write_manifest(out, manifest_rows(splits))
        audit = render_json(summarise(results, setup, clips.other_videos))
        write_output(os.path.join(out, "audit.json"), audit)
    sizes = tuple(
        SizeSummary(
            size,
            len(pairs),
            _psnr(p.blur_error for p in pairs),
            _psnr(p.blend_error for p in pairs),
        )
        for size, pairs in sorted(errors.items())
    )
    warnings += [
        f"too few clips to fill the split {n}" for n in recipe.split if n not in splits.values()
    ]
    return Dataset(out, sizes, tuple(r for r in results if not r.trusted), tuple(warnings))


def _survey(location: str, policy: Policy) -> tuple[AuditResult, str]:
    from .store import fingerprint

    examined = examine(location, policy, evidence=True)
    return judge(examined), fingerprint(examined.clip)


def _build_clip(
    examined: Examined,
    location: str,
    out: str,
    split: str,
    selection: Selection,
    recipe: Recipe,
    progress: Progress,
) -> tuple[str, list[Pair]]:
    """Write the pairs that are still missing; return the manifest's rows and all the pairs."""
    from ..video.flow import SHORTEST_WINDOW, adaptive_window
    from . import store as dataset
    from .render import Rendering, Window, make_pairs

    clip, path = examined.clip, str(examined.clip.path)
    name = dataset.clip_folder(path, split)
    folder = os.path.join(out, name)
    done = dataset.finished_pairs(folder, recipe.flow)
    sizes = examined.policy.window or tuple({window.size for window in done})
    if recipe.target_blur and not sizes:
        size = adaptive_window(location, clip, examined.spacing, recipe.target_blur)
        sizes = (max(SHORTEST_WINDOW, min(size, longest_odd_window(examined.spacing))),)
    tables = [select_windows(examined, size, selection) for size in sizes]
    windows = [
        Window(*ends)
        for t in tables
        for ends in zip(t.first.tolist(), t.last.tolist(), strict=True)
    ]

    if missing := [window for window in windows if window not in done]:
        for kind in ("blur", "sharp", "flow")[: 2 + recipe.flow]:
            make_folder(os.path.join(folder, kind))
        rendering = Rendering(recipe.gamma, recipe.flow or bool(recipe.target_blur), recipe.flow)
        with closing(make_pairs(location, clip, missing, folder, rendering)) as pairs:
            for pair in pairs:
                dataset.record_pair(folder, pair)
                done[Window(pair.first, pair.last)] = pair
                progress(path, len(done), len(windows))
    rows = "".join(dataset.manifest_rows(clip, t, done, name, split, recipe.flow) for t in tables)
    return rows, [done[window] for window in windows]


def _psnr(mean_squares: Iterable[float]) -> float | None:
    decibels = [-10 * log10(error) for error in mean_squares if error]
    return sum(decibels) / len(decibels) if decibels else None
