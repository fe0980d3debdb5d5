"""A clip with its spacing measured and its source judged: what every command starts from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..inputs.readers import read_clip
from ..model.arrays import Bools, Floats, Ints
from ..model.clip import Clip, Location
from ..model.errors import ClipError, SettingError
from ..model.findings import apple_advice
from ..model.motion_result import Motion
from ..model.policy import Policy
from ..model.results import Finding
from ..model.urls import redact
from ..model.wording import counted
from ..timing.uniformity import Spacing, avoids, measure_spacing
from ..timing.windows import longest_odd_window, measure_windows
from .trust import Trust, weigh_trust

BARRING = ("missing-fragments",)  # among the reader's notes
_RATE_TOLERANCE = 0.01
_SLOW_MOTION_RATIO = 1.5  # nearer than this, a declared rate is only the camera's setting


@dataclass(frozen=True, eq=False)
class Examined:
    clip: Clip
    policy: Policy
    spacing: Spacing
    trust: Trust
    motion: Motion | None
    original: str | None = None  # the location of the clip that `--original` matched

    @property
    def trusted(self) -> bool:
        return self.trust.objection is None

    @cached_property
    def bars(self) -> tuple[Finding, ...]:
        """What keeps a clip out of a dataset, however well it is timed."""
        found = [Finding(name, "fail", text) for name, text in self.clip.notes if name in BARRING]
        expected, rate = self.policy.expect_fps, self.capture_fps or self.spacing.nominal_fps or 0
        if expected and abs(rate - expected) > _RATE_TOLERANCE * expected:
            kind = f"capture rate ({self.capture_fps_from})" if self.capture_fps else "nominal rate"
            message = f"the {kind} is {rate:.5g} fps, not the expected {expected:g}"
            advice = apple_advice(rate) if self.clip.source.is_apple and rate < expected else None
            found.append(Finding("unexpected-rate", "fail", message, advice))
        if self.spacing.is_rough:
            message = "the stamps are too rough to judge: they come late by varying amounts"
            none = "" if self.spacing.missing_frames else ", and no frame is seen to be missing"
            found.append(Finding("rough-stamps", "unverified", message + none))
        return tuple(found)

    @property
    def objection(self) -> Finding | None:
        """Why the clip supplies no frames."""
        distrust = self.trust.objection if self.trust.unfit is None else None
        return distrust or next(iter(self.bars), None)

    @cached_property
    def barred(self) -> Ints:
        """The intervals that no window, triplet or exposure may cross, whatever their length."""
        if self.objection:
            return np.arange(self.clip.frames - 1)
        unfit = self.trust.unfit
        return self.spacing.cuts if unfit is None else np.union1d(self.spacing.cuts, unfit)

    @property
    def longest_window(self) -> int:
        spacing = self.spacing
        if len(self.barred) > len(spacing.cuts):
            faults = np.union1d(spacing.faults, self.barred)
            spacing = replace(spacing, faults=faults, timing_class="non-uniform")
        return longest_odd_window(spacing)

    @property
    def capture_fps(self) -> float | None:
        return self.policy.capture_fps or self.clip.capture_fps

    @property
    def capture_fps_from(self) -> str | None:
        return "--capture-fps" if self.policy.capture_fps else self.clip.source.capture_fps_from

    @property
    def slowdown(self) -> float:
        """Seconds of the file for each real second of capture."""
        capture_fps, nominal_fps = self.capture_fps, self.spacing.nominal_fps
        if not capture_fps or not nominal_fps:
            return 1.0
        ratio = capture_fps / nominal_fps
        same_within = 1 + _RATE_TOLERANCE if self.policy.capture_fps else _SLOW_MOTION_RATIO
        return 1.0 if 1 / same_within < ratio < same_within else ratio


def examine(
    source: Location | Clip, policy: Policy, evidence: bool = False, motion: Motion | None = None
) -> Examined:
    """`motion` is what an earlier look at the same clip found, and saves decoding it again."""
    clip = _as_clip(source, policy, evidence or policy.decode or bool(policy.original))
    if clip.frames < 3:
        stored = f" of {clip.stored_frames:,} stored" if clip.stored_frames else ""
        raise ClipError(
            f"{counted(clip.frames, 'frame')} shown{stored}; an audit needs 3", "too-few-frames"
        )
    spacing = measure_spacing(clip.ticks, clip.timescale, clip.cuts, clip.lost)
    location = None if isinstance(source, Clip) else source
    inherited = original = None
    if policy.original:
        clip, spacing, inherited, original = _with_original(location, clip, spacing, policy)
    if policy.decode and motion is None:
        if location is None:
            raise SettingError("decode needs the file itself, not a Clip")
        from ..motion.scan import inspect_pictures

        motion = inspect_pictures(location, clip, spacing, policy.capture_fps or clip.capture_fps)
    if motion and motion.scene_cuts:
        clip = replace(clip, cuts=np.union1d(clip.cuts, motion.scene_cuts))
        spacing = measure_spacing(clip.ticks, clip.timescale, clip.cuts, clip.lost)
    trust = weigh_trust(clip, spacing, policy, motion, inherited)
    return Examined(clip, policy, spacing, trust, motion, original)


def usable_windows(examined: Examined, size: int) -> tuple[Floats, Bools]:
    """For each first frame: δ, and whether the window may be used."""
    deltas, usable = measure_windows(examined.spacing, size)
    if examined.objection or (size % 2 == 0 and not examined.policy.allow_even):
        usable[:] = False
    elif examined.trust.unfit is not None and len(usable):
        usable &= avoids(examined.barred, examined.clip.frames, size - 1)
        if size == 1 and examined.motion:
            usable[list(examined.motion.damaged_frames)] = False
    return deltas, usable


def _as_clip(source: Location | Clip, policy: Policy, evidence: bool) -> Clip:
    if not isinstance(source, Clip):
        return read_clip(
            source,
            policy.track,
            evidence,
            times=policy.times,
            time_column=policy.time_column,
            time_unit=policy.time_unit,
        )
    if policy.times:
        raise SettingError("times needs the file itself, not a Clip; give it to read_clip")
    return source


def _with_original(
    source: Location | None, clip: Clip, spacing: Spacing, policy: Policy
) -> tuple[Clip, Spacing, Trust | None, str | None]:
    """The clip on its original's clock, the trust that it inherits, and where the original is."""
    from .original import Located, compare, find_original, timed_as

    is_trusted = not weigh_trust(clip, spacing, Policy(), None, None).objection
    location = find_original(clip.path, policy.original or "", is_trusted)
    if location is None:
        return clip, spacing, None, None
    try:
        original = examine(location, Policy(capture_fps=policy.capture_fps), evidence=True)
    except ClipError as error:
        raise ClipError(f"the original {redact(location)}: {error}", "no-original") from error
    trust = compare(
        Located(source, clip, spacing),
        Located(location, original.clip, original.spacing),
        original.trust,
    )
    if trust.objection and trust.objection.severity == "fail":
        return clip, spacing, trust, None
    return timed_as(clip, original.clip), original.spacing, trust, location
