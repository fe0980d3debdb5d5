"""What `synth` is asked to make."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...checks.usable import Selection
from ...model.errors import SettingError
from ...model.policy import Policy, number, require_odd_windows, whole_number

_SHAPING = ("window", "stride", "allow_even", "capture_fps", "track")


@dataclass(frozen=True)
class Recipe:
    policy: Policy
    selection: Selection
    target_blur: float | None = None
    continuous: bool = False
    gamma: float | None = None
    flow: bool = False
    split: Mapping[str, float | str] = field(default_factory=dict)  # a share, or a pattern
    seed: int = 0

    def __post_init__(self) -> None:
        checked = vars(self)  # as plain numbers, whatever numpy type a caller gave
        checked["seed"] = whole_number("seed", self.seed, least=0, most=2**63)
        if self.target_blur is not None:
            checked["target_blur"] = number("target-blur", self.target_blur)
        if self.gamma is not None:
            checked["gamma"] = number("gamma", self.gamma, least=1, most=4)
        checked["split"] = {name: _checked_split(name, way) for name, way in self.split.items()}
        if sum(self.shares.values()) > 1 + 1e-9:
            raise SettingError("the shares of the splits add up to more than 1")
        if sum(map(bool, (self.policy.window, self.policy.stride, self.target_blur))) != 1:
            raise SettingError("give one of --window N, --target-blur PIXELS and --stride K")
        if self.policy.stride and (self.continuous or self.selection.max_delta is not None):
            raise SettingError("--stride makes no blur, so it takes no --continuous or --max-delta")
        if self.policy.window and not self.continuous:
            require_odd_windows(self.policy)

    @property
    def shares(self) -> dict[str, float]:
        return {name: way for name, way in self.split.items() if not isinstance(way, str)}

    @property
    def patterns(self) -> dict[str, str]:
        return {name: way for name, way in self.split.items() if isinstance(way, str)}

    def settings(self) -> dict[str, Any]:
        """What must stay the same while a dataset grows, as JSON holds it."""
        settings = {name: getattr(self.policy, name) for name in _SHAPING}
        settings |= vars(self.selection) | vars(self)
        del settings["policy"], settings["selection"], settings["include_unusable"]
        return dict(json.loads(json.dumps(settings)))


def _checked_split(name: str, way: float | str) -> float | str:
    if not re.fullmatch(r"\w[\w-]*", name):
        raise SettingError(f"a split's name is letters, digits, - and _, not {name!r}")
    if isinstance(way, str) and re.fullmatch(r"[\d.]+ ?%", way):
        raise SettingError(f"the share of split {name} is from 0 to 1: 0.2 is 20%")
    return way if isinstance(way, str) else number(f"the share of split {name}", way, most=1)
