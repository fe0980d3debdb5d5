"""What a dataset will hold: its recipe, each clip's split, and each clip's windows."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ..analysis.windows import longest_odd_window
from ..audit.examine import Examined
from ..audit.usable import Selection, Windows, select_windows
from ..model.errors import SettingError
from ..model.policy import number, whole_number
from ..output import utf8


@dataclass(frozen=True)
class Recipe:
    """Which usable windows `synth` takes, and what it makes of them."""

    selection: Selection
    target_blur: float | None = None
    gamma: float | None = None
    flow: bool = False
    split: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0

    def __post_init__(self) -> None:
        vars(self)["seed"] = whole_number("seed", self.seed, least=0, most=2**63)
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


def plan_windows(
    examined: Examined, location: str, recipe: Recipe, begun_sizes: Iterable[int]
) -> list[Windows]:
    sizes = examined.policy.window or tuple(set(begun_sizes))
    if recipe.target_blur and not sizes:
        from ..video.flow import SHORTEST_WINDOW, adaptive_window

        size = adaptive_window(location, examined.clip, examined.spacing, recipe.target_blur)
        sizes = (max(SHORTEST_WINDOW, min(size, longest_odd_window(examined.spacing))),)
    return [select_windows(examined, size, recipe.selection) for size in sizes]


def assign_splits(
    fingerprints: Mapping[str, str],
    shares: Mapping[str, float],
    seed: int,
    earlier: Mapping[str, str],
) -> dict[str, str]:
    """A split for each path; `train` gets what the shares leave.

    Copies of one recording stay together, and `earlier`, by fingerprint, stays as it is.
    """
    order = sorted(set(fingerprints.values()), key=lambda mark: digest(f"{seed} {mark}"))
    wanted = [
        name for name, share in shares.items() for _ in range(max(1, round(share * len(order))))
    ]
    rest = wanted[-1] if wanted else ""
    if wanted and sum(shares.values()) < 1 - 1e-9:
        wanted, rest = wanted[: len(order) - 1], "train"  # never an empty training set
    places = (Counter(wanted) - Counter(earlier.values())).elements()
    by_mark = {mark: earlier[mark] if mark in earlier else next(places, rest) for mark in order}
    return {path: by_mark[mark] for path, mark in fingerprints.items()}


def digest(text: str) -> str:
    return hashlib.sha256(utf8(text)).hexdigest()
