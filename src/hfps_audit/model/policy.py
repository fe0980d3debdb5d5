"""The settings that a clip is judged by. Flags, config keys and keywords share these names."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypedDict

from .errors import SettingError, require_extra
from .limits import MAX_FRAMES
from .urls import is_url, redact

if TYPE_CHECKING:
    from fractions import Fraction


class SourceSettings(TypedDict, total=False):
    """The keywords of every function that reads a clip."""

    track: int | None
    trust_encoded: bool
    trust: str | Iterable[str]
    decode: bool
    capture_fps: float | None
    expect_fps: float | None
    original: str | os.PathLike[str] | None
    times: str | os.PathLike[str] | None
    time_column: str | int | None
    time_unit: str | None


class Settings(SourceSettings, total=False):
    """The keywords of `audit`."""

    window: int | Iterable[int]
    stride: int | Iterable[int]
    allow_even: bool
    min_usable: float | None
    blur_px: float | None


@dataclass(frozen=True)
class Policy:
    window: tuple[int, ...] = ()
    stride: tuple[int, ...] = ()
    allow_even: bool = False
    trust_encoded: bool = False
    trust: tuple[str, ...] = ()  # globs: vouch for the matching clips only
    decode: bool = False
    expect_fps: float | None = None
    capture_fps: float | None = None
    min_usable: float | None = None
    blur_px: float | None = None
    track: int | None = None
    original: str | None = None
    times: str | None = None
    time_column: str | int | None = None
    time_unit: str | None = None
    exclude: tuple[str, ...] = ()
    origins: Mapping[str, str] = field(default_factory=dict)  # where each setting was given


PATH_SETTINGS = ("original", "times")
UNIT_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_TICK = r"(?i)(\d{0,12}\.?\d{1,12}|1/[1-9]\d{0,11}|) ?([mnuµμ]?s|)"
SETTING_NAMES = tuple(each.name for each in fields(Policy) if each.name != "origins")


def make_policy(settings: Mapping[str, Any], origins: Mapping[str, str] | None = None) -> Policy:
    checked = {name: check_setting(name, value) for name, value in settings.items()}
    policy = Policy(**checked, origins=origins or {})
    if policy.min_usable and not policy.window:
        raise SettingError("min-usable needs a window size: add --window N")
    if policy.original and not is_url(policy.original) and not os.path.exists(policy.original):
        raise SettingError(f"original {policy.original}: there is no such file or folder")
    times = policy.times or ""
    is_plain = times and not is_url(times) and "{stem}" not in times and "{dir}" not in times
    if is_plain and not os.path.exists(times):
        raise SettingError(f"times {times}: there is no such file")
    if policy.decode:
        require_extra("video", "--decode", "av", "cv2")
    return policy


def check_setting(name: str, value: Any) -> Any:
    """`value` in the form that `Policy` holds, or a `SettingError`."""
    label = name.replace("_", "-")
    if name not in SETTING_NAMES:
        raise SettingError(f"unknown setting {name!r}; known: {', '.join(SETTING_NAMES)}")
    is_list = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    items = tuple(value) if is_list else (value,)
    if name in ("window", "stride"):
        return tuple(dict.fromkeys(whole_number(label, item) for item in items))
    if name in ("exclude", "trust"):
        if not all(isinstance(item, str) for item in items):
            raise SettingError(f"{name} must be a list of patterns, not {value!r}")
        return items
    if name in ("allow_even", "trust_encoded", "decode"):
        if not isinstance(value, bool):
            raise SettingError(f"{label} must be true or false, not {value!r}")
        return value
    if value is None:
        return None
    if name in PATH_SETTINGS:
        if not isinstance(value, str | os.PathLike) or not os.fspath(value):
            raise SettingError(f"{label} must be a path, not {value!r}")
        return os.fspath(value)
    if name == "time_unit":
        tick_seconds(value)
        return value
    if name == "time_column":
        if isinstance(value, str) and value.isdecimal() and len(value) < 9:
            value = int(value)
        is_name = isinstance(value, str) and value
        return value if is_name else whole_number(f"{label} (unless it is a name)", value)
    if name == "track":
        return whole_number(label, value, least=0, most=2**32 - 1)
    if name == "min_usable":
        return number(f"{label} (a share: 0.25 is 25%)", value, most=1)
    return number(label, value)


def tick_seconds(unit: Any) -> Fraction:
    """The length of a clock's tick, from a unit such as "ms", "8ns" or "1/90000"."""
    from fractions import Fraction

    match = re.fullmatch(_TICK, unit) if isinstance(unit, str) else None
    if match and (match[2] or "/" in match[1]):
        name = re.sub("[µμ]", "u", match[2].lower()) or "s"
        seconds: Fraction = Fraction(match[1] or 1) / 10 ** UNIT_DIGITS.get(name, 0)
        if 0 < seconds <= 86400 and seconds.numerator < 10**6:
            return seconds
    raise SettingError(
        f"time-unit must be s, ms, us, ns, or a tick's length such as 8ns or 1/90000, not {unit!r}"
    )


def whole_number(label: str, value: Any, least: int = 1, most: int = MAX_FRAMES) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise SettingError(
            f"{label} must be a whole number from {least} to {most:,}, not {value!r}"
        )
    return int(value)


def number(label: str, value: Any, least: float = 1e-9, most: float = 1e9) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < least or not value <= most:
        bounds = "above 0" if 0 < least < 1e-6 else f"at least {least:g}"
        raise SettingError(f"{label} must be a number {bounds}, up to {most:,.0f}, not {value!r}")
    return float(value)


def require_odd_windows(policy: Policy) -> None:
    """For commands that hand over frames, where an even window is a mistake in the request."""
    if not policy.window:
        raise SettingError("a window size is needed: add --window N")
    for size in policy.window:
        if size % 2 == 0 and not policy.allow_even:
            raise SettingError(
                f"window {size} is even, so it has no middle frame: "
                f"use {size - 1} or {size + 1}, or add --allow-even"
            )


def shown_settings(policy: Policy) -> dict[str, Any]:
    """The policy as reports state it, with no secret of a URL."""
    settings = vars(policy)
    return settings | {name: redact(settings[name]) for name in PATH_SETTINGS if settings[name]}
