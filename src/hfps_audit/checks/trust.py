"""Whether a clip's times can be believed, and why. Nothing else decides that.

Software that resamples video writes a perfect table, and no list of such programs is complete. So a
clip is trusted on evidence of its camera, never for the lack of a known name.
"""

from __future__ import annotations

import os
from dataclasses import dataclass, replace

import numpy as np

from ..inputs.discovery import matches
from ..model.arrays import Ints
from ..model.clip import Clip
from ..model.findings import APPLE_REWRITTEN
from ..model.motion_result import Motion
from ..model.policy import Policy
from ..model.results import Finding
from ..model.urls import is_url
from ..model.wording import counted
from ..timing.clock import has_squeezed_frames, sensor_mark
from ..timing.uniformity import Spacing

# Sound and video differ by up to 0.3 s in originals, and 0.75 s after a trim between keyframes.
_SOUND_SECONDS, _TRIMMED_SOUND_SECONDS, _SOUND_DRIFT = 0.5, 1.0, 0.002


@dataclass(frozen=True, eq=False)
class Trust:
    reason: str  # what trust rests on, or what is missing
    findings: tuple[Finding, ...] = ()
    objection: Finding | None = None  # set where the source as a whole is not trusted
    # With the pictures: the intervals that are unfit. The others serve despite an objection.
    unfit: Ints | None = None


def weigh_trust(
    clip: Clip, spacing: Spacing, policy: Policy, motion: Motion | None, original: Trust | None
) -> Trust:
    """`original` is what a comparison with the camera original gave."""
    if original and original.objection and original.objection.severity == "fail":
        return original
    is_matched = motion and not motion.damaged_frames  # every picture came at its time
    if not is_matched and (doubt := _numbers_in_doubt(clip, spacing)):
        return _refused(doubt)
    trust = original or _from_evidence(clip, spacing, policy)
    if trust.objection and _is_vouched_for(clip.path, policy):
        trust = noted("trust-granted", f"trusted on request, though {trust.reason}")
    return _with_pictures(trust, motion) if motion else trust


def _is_vouched_for(path: str | None, policy: Policy) -> bool:
    if policy.trust_encoded or not policy.trust or not path:
        return policy.trust_encoded
    # The folders above the working one are no part of what a user means by a name.
    return matches(path, path if is_url(path) else os.path.relpath(path), policy.trust)


def noted(finding_id: str, reason: str) -> Trust:
    return Trust(reason, (Finding(finding_id, "note", reason),))


def _refused(objection: Finding) -> Trust:
    return Trust(objection.message, (objection,), objection)


def _unproven(finding_id: str, reason: str, advice: str | None = None) -> Trust:
    return _refused(Finding(finding_id, "unverified", reason, advice))


def _numbers_in_doubt(clip: Clip, spacing: Spacing) -> Finding | None:
    if clip.media and clip.media.starts_before_keyframe:
        message = "frames come before the first keyframe; if a decoder skips them, numbers shift"
        return Finding("late-keyframe", "unverified", message)
    if clip.media and not clip.source.timed_by and has_squeezed_frames(spacing):
        message = (
            "frames are squeezed together, as at a join; decoders drop some, and numbers shift"
        )
        return Finding("squeezed-frames", "unverified", message)
    return None


def _from_evidence(clip: Clip, spacing: Spacing, policy: Policy) -> Trust:
    origin = clip.source
    if origin.timed_by:
        return Trust(f"times from {origin.timed_by}")
    if origin.untimed:
        rate = f"{spacing.nominal_fps or 0:.5g} fps"
        reason = f"{origin.untimed} stores no times, so an even {rate} is only assumed"
        return _unproven("assumed-times", reason)
    if origin.software_encoder:
        is_even = spacing.timing_class == "uniform"
        risk = "an even table may hide copies" if is_even else "its times may not be the camera's"
        return _unproven("re-encoded", f"encoded by {origin.software_encoder}, so {risk}")
    if origin.speed_change:
        reason = f"{origin.speed_change} slows only part of the clip, and may invent frames"
        return _unproven("speed-change", reason)
    if disagreement := _sound_disagrees(clip, spacing, policy):
        return _unproven("clocks-disagree", disagreement)
    if origin.camera and not origin.rewritten:
        return Trust(f"written by {origin.model or f'a {origin.camera} camera'}")
    if not origin.camera_trace:
        muxer = f"written by {origin.software_muxer}, and " if origin.software_muxer else ""
        return _unproven("no-camera-trace", f"{muxer}nothing in it names a camera")

    mark = sensor_mark(spacing)
    if mark and not origin.rewritten:
        return Trust("a camera's recorder wrote it, and it keeps the sensor's clock")
    if mark and mark != "off-standard":
        what = "a stream copy" if origin.is_remuxed else "a copy"
        return noted("stream-copy", f"{what} that keeps the sensor's clock")
    gap = origin.rewritten or "it does not say which camera made it"
    reason = f"{gap}, and its table shows no sign of a sensor's clock"
    is_export = origin.is_apple and not origin.is_remuxed
    finding_id = "rewritten" if origin.rewritten else "no-camera-trace"
    return _unproven(finding_id, reason, APPLE_REWRITTEN if is_export else None)


def _sound_disagrees(clip: Clip, spacing: Spacing, policy: Policy) -> str | None:
    """Frames that were lost and closed up, or slowed down, leave the sound at its true length."""
    origin = clip.source
    sounds = [track for track in origin.other_tracks if track.handler == "soun"]
    if not sounds or origin.video_seconds is None:
        return None
    shown = (clip.ticks.item(-1) + spacing.slot_ticks) / clip.timescale + clip.delay_seconds
    capture_fps = policy.capture_fps or clip.capture_fps
    real = shown * (spacing.nominal_fps or 0) / capture_fps if capture_fps else shown
    is_original = origin.camera and not origin.rewritten
    slack = (_SOUND_SECONDS if is_original else _TRIMMED_SOUND_SECONDS) + _SOUND_DRIFT * shown
    for sound in sounds:
        differences = (
            sound.stored_seconds - origin.video_seconds,
            sound.shown_seconds - shown,
            sound.shown_seconds - real,  # slow motion whose sound was not stretched
        )
        if min(map(abs, differences)) <= slack:
            return None
    return f"the clocks disagree: {shown:.2f} s of video, {sounds[0].shown_seconds:.2f} s of sound"


def _with_pictures(trust: Trust, motion: Motion) -> Trust:
    """Pictures outrank tags, but motion that is only hard to follow takes nothing away."""
    from ..motion.pictures import spoiled_intervals

    reason = f"{trust.reason}; {motion.reason}"
    if motion.outcome == "even":
        judged = noted("trust-earned", motion.reason if trust.objection else reason)
    elif motion.outcome == "unknown":
        judged = (_unproven if trust.objection else noted)("motion-unknown", reason)
    else:
        finding_id = "copied-frames" if motion.outcome == "padded" else "uneven-motion"
        judged = _refused(Finding(finding_id, "fail", motion.reason))
    if damaged := motion.damaged_frames:
        message = f"{counted(len(damaged), 'damaged frame')}, from {damaged[0]} to {damaged[-1]}"
        judged = replace(
            judged, findings=(Finding("damaged-frames", "fail", message), *judged.findings)
        )
    if trust.objection and not motion.moving_share:  # stillness alone proves nothing
        return judged
    is_unfit = np.any([*spoiled_intervals(motion, not trust.objection).values()], axis=0)
    return judged if is_unfit.all() else replace(judged, unfit=np.flatnonzero(is_unfit))
