"""A clip with its spacing measured and its source judged: what every command starts from."""

from __future__ import annotations

from dataclasses import dataclass

from ..analysis.uniformity import Spacing, measure_spacing
from ..analysis.windows import measure_windows
from ..inputs.storage import read_clip
from ..model.arrays import Bools, Floats
from ..model.clip import Clip, Location
from ..model.errors import ClipError, SettingError
from ..model.policy import Policy
from ..model.results import Motion
from ..model.wording import counted
from .trust import Trust, weigh_trust

RATE_TOLERANCE = 0.01
_SLOW_MOTION_RATIO = 1.5  # nearer than this, a declared rate is only the camera's setting


@dataclass(frozen=True, eq=False)
class Examined:
    clip: Clip
    policy: Policy
    spacing: Spacing
    trust: Trust
    motion: Motion | None

    @property
    def trusted(self) -> bool:
        return self.trust.objection is None

    @property
    def capture_fps(self) -> float | None:
        return self.policy.capture_fps or self.clip.capture_fps

    @property
    def slowdown(self) -> float:
        """Seconds of the file for each real second of capture."""
        capture_fps, nominal_fps = self.capture_fps, self.spacing.nominal_fps
        if not capture_fps or not nominal_fps:
            return 1.0
        ratio = capture_fps / nominal_fps
        same_within = 1 + RATE_TOLERANCE if self.policy.capture_fps else _SLOW_MOTION_RATIO
        return 1.0 if 1 / same_within < ratio < same_within else ratio


def examine(
    source: Location | Clip, policy: Policy, evidence: bool = False, motion: Motion | None = None
) -> Examined:
    """`motion` is what an earlier look at the same clip found, and saves decoding it again."""
    clip = source if isinstance(source, Clip) else read_clip(source, policy.track, evidence)
    if clip.frames < 3:
        stored = f" of {clip.stored_frames:,} stored" if clip.stored_frames else ""
        raise ClipError(
            f"{counted(clip.frames, 'frame')} shown{stored}; an audit needs 3", "too-few-frames"
        )
    spacing = measure_spacing(clip.ticks, clip.timescale, clip.cuts)
    if policy.decode and motion is None:
        if isinstance(source, Clip):
            raise SettingError("decode needs the file itself, not a Clip")
        from ..video.differences import measure_changes
        from .motion import assess_motion

        motion = assess_motion(measure_changes(source, clip), spacing)
    return Examined(clip, policy, spacing, weigh_trust(clip, policy, motion), motion)


def usable_windows(examined: Examined, size: int) -> tuple[Floats, Bools]:
    """For each first frame: δ, and whether the window may be used."""
    deltas, usable = measure_windows(examined.spacing, size)
    if not examined.trusted or (size % 2 == 0 and not examined.policy.allow_even):
        usable[:] = False
    return deltas, usable
