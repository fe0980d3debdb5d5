"""`synth` for Python. It imports the builder only once the [video] extra is known to be there."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Unpack

from ..inputs.discovery import Paths, discover
from ..model.errors import require_extra
from ..model.policy import SourceSettings, make_policy, whole_number
from .build.recipe import Recipe

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from .build.summary import Summary


class SynthSettings(SourceSettings, total=False):
    window: int | Iterable[int]
    stride: int | Iterable[int]
    allow_even: bool
    exclude: str | Sequence[str]
    step: int | None
    start: int
    max_delta: float | None
    target_blur: float | None
    continuous: bool
    gamma: float | None
    flow: bool
    split: Mapping[str, float | str] | None
    seed: int
    min_motion: float | None
    scale: float | None
    images: str | Sequence[str] | None
    pairs: int | None
    reject: str | os.PathLike[str] | None
    prune: bool
    dry_run: bool


def synth(
    paths: Paths,
    out: str | os.PathLike[str],
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
    **settings: Unpack[SynthSettings],
) -> Summary:
    """Write pairs to the folder `out`, or carry on with those that are there.

    With an `executor`, such as a Dask client's, each stretch of a clip is a task of its own there.
    """
    own, policy = split_settings(settings)
    recipe = Recipe(make_policy(policy), **own)
    from .build.builder import build_dataset
    from .build.tasks import Workers

    named = [
        os.fspath(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]
    inputs = discover(named, recipe.policy.exclude, recipe.policy.times)
    workers = Workers(None if jobs is None else whole_number("jobs", jobs), executor)
    return build_dataset(inputs, named, os.fspath(out), recipe, workers)


def split_settings(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The recipe's own that are given, and the others."""
    require_extra("video", "synth", "av", "cv2", "isal", "filelock", "jinja2")
    names = {each.name for each in fields(Recipe)}
    own = {name: value for name, value in settings.items() if name in names and value is not None}
    return own, {name: value for name, value in settings.items() if name not in names}
