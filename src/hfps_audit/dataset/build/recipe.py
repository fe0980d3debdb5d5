"""What `synth` is asked to do. Flags, keywords and settings.json share these names."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...checks.usable import Selection
from ...model.errors import SettingError
from ...model.policy import (
    PATH_SETTINGS,
    Policy,
    SourceSettings,
    number,
    require_odd_windows,
    shown_settings,
    whole_number,
)

DEFAULT_MIN_MOTION_PX = 1.0
_ALL_IMAGES = ("blur", "sharp", "left", "right")
_OF_THE_POLICY = ("window", "stride", "allow_even", "capture_fps", "track")
_OF_ONE_RUN = ("policy", "pairs", "reject", "prune", "dry_run")
_RANGES = {"target_blur": (1e-9, 1e9), "gamma": (1, 4), "min_motion": (0, 1e9), "scale": (0.01, 1)}


@dataclass(frozen=True)
class Recipe:
    policy: Policy
    step: int | None = None
    start: int = 0
    max_delta: float | None = None
    target_blur: float | None = None
    continuous: bool = False
    gamma: float | None = None
    flow: bool = False
    split: Mapping[str, float | str] = field(default_factory=dict)  # a share, or patterns
    seed: int = 0
    min_motion: float | None = None  # by default the folder's own, or one pixel
    scale: float | None = None
    images: str | Sequence[str] | None = None
    pairs: int | None = None
    reject: str | os.PathLike[str] | None = None
    prune: bool = False
    dry_run: bool = False

    def __post_init__(self) -> None:
        checked = vars(self)  # as plain numbers, whatever numpy type a caller gave
        checked |= {name: getattr(self.selection, name) for name in ("step", "start", "max_delta")}
        checked["seed"] = whole_number("seed", self.seed, least=0, most=2**63)
        checked["pairs"] = None if self.pairs is None else whole_number("pairs", self.pairs)
        for name, (least, most) in _RANGES.items():
            if checked[name] is not None:
                checked[name] = number(name.replace("_", "-"), checked[name], least, most)
        checked["scale"] = None if self.scale == 1 else self.scale
        checked["images"] = _checked_images(self.images)
        checked["split"] = {name: _checked_split(name, way) for name, way in self.split.items()}
        if sum(self.shares.values()) > 1 + 1e-9:
            raise SettingError("the shares of the splits add up to more than 1")
        if sum(map(bool, (self.policy.window, self.policy.stride, self.target_blur))) != 1:
            raise SettingError("give one of --window N, --target-blur PIXELS and --stride K")
        if self.policy.stride and (self.continuous or self.images or self.max_delta is not None):
            raise SettingError(
                "--stride makes no blur, so it takes no --continuous, --images or --max-delta"
            )
        if self.policy.window and not self.continuous:
            require_odd_windows(self.policy)

    @property
    def selection(self) -> Selection:
        return Selection(self.step, self.start, False, self.max_delta)

    @property
    def kinds(self) -> tuple[str, ...]:
        """The files of one pair."""
        images = _ALL_IMAGES[1:] if self.policy.stride else self.images or _ALL_IMAGES
        return (*images, "flow") if self.flow else tuple(images)

    @property
    def shares(self) -> dict[str, float]:
        return {name: way for name, way in self.split.items() if not isinstance(way, str)}

    @property
    def portable_policy(self) -> Policy:
        """With names in place of paths, as a dataset may be published."""
        shown = shown_settings(self.policy)
        names: dict[str, Any] = {name: shown[name] and _name(shown[name]) for name in PATH_SETTINGS}
        for name in ("trust", "exclude"):
            names[name] = tuple(
                _name(each) if os.path.isabs(each) else each for each in shown[name]
            )
        return replace(self.policy, origins={}, **names)

    def settings(self) -> dict[str, Any]:
        """What must stay the same while a dataset grows, as JSON holds it."""
        settings = {name: getattr(self.policy, name) for name in _OF_THE_POLICY}
        settings |= {name: value for name, value in vars(self).items() if name not in _OF_ONE_RUN}
        return dict(json.loads(json.dumps(settings | {"split": portable_split(self.split)})))

    def options(self) -> dict[str, Any]:
        """The rest of the command that makes the dataset again."""
        names = (name for name in SourceSettings.__annotations__ if name not in _OF_THE_POLICY)
        return {"pairs": self.pairs} | {name: getattr(self.portable_policy, name) for name in names}


def portable_split(split: Mapping[str, float | str]) -> dict[str, float | str]:
    """An absolute pattern is cut to its last folder and name."""
    above = re.compile(r"(?<![^,\s])/(?:[^,]*/)?(?=[^,/]+/[^,/]+)")
    return {
        name: above.sub("", way) if isinstance(way, str) else way for name, way in split.items()
    }


def _name(path: str) -> str:
    return os.path.basename(os.path.normpath(path))


def _checked_images(images: str | Sequence[str] | None) -> tuple[str, ...] | None:
    """None stands for all four."""
    names = {*(re.split(r"\s*,\s*", images.strip()) if isinstance(images, str) else images or ())}
    if names not in (set(), {*_ALL_IMAGES[:2]}, {*_ALL_IMAGES}):
        raise SettingError(f"images must be blur,sharp or {','.join(_ALL_IMAGES)}, not {images!r}")
    return _ALL_IMAGES[:2] if len(names) == 2 else None


def _checked_split(name: str, way: float | str) -> float | str:
    if not re.fullmatch(r"\w[\w-]*", name):
        raise SettingError(f"a split's name is letters, digits, - and _, not {name!r}")
    if isinstance(way, str) and re.fullmatch(r"[\d.]+ ?%", way):
        raise SettingError(f"the share of split {name} is from 0 to 1: 0.2 is 20%")
    return way if isinstance(way, str) else number(f"the share of split {name}", way, most=1)
