"""Whether a clip's times can be believed, and why. Nothing else decides that.

Software that resamples video writes a perfect table, and no list of such programs is complete. So a
clip is trusted on evidence of its camera, never for the lack of a known name.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..inputs.discovery import matches
from ..model.arrays import Ints
from ..model.clip import Clip, Origin
from ..model.findings import apple_advice
from ..model.motion_result import Motion
from ..model.policy import Policy
from ..model.results import Finding, Severity
from ..model.urls import is_url
from ..model.wording import counted
from ..timing.clock import has_squeezed_frames, sensor_evidence
from ..timing.uniformity import Spacing, measure_spacing

# Sound and video differ by up to 0.3 s in originals, and 0.75 s after a trim between keyframes.
_SOUND_SECONDS, _TRIMMED_SOUND_SECONDS, _SOUND_DRIFT = 0.5, 1.0, 0.002
_REPEAT_STEPS = 1.1
# Neither vouching nor even motion shows that no frame was invented.
_NEVER_WAIVED = ("speed-change",)


@dataclass(frozen=True, eq=False)
class Trust:
    reason: str  # what trust rests on, or what is missing
    findings: tuple[Finding, ...] = ()
    objection: Finding | None = None  # set where the source as a whole is not trusted
    # With the pictures: the intervals that are unfit. The others serve despite an objection.
    unfit: Ints | None = None

    @property
    def objections(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity != "note")


def weigh_trust(
    clip: Clip, spacing: Spacing, policy: Policy, motion: Motion | None, original: Trust | None
) -> Trust:
    """`original` is what a comparison with the camera original gave."""
    trust = original or _from_times(clip, spacing, policy)
    lasting = [f for f in trust.objections if f.severity == "fail" or f.id in _NEVER_WAIVED]
    if others := [f for f in trust.objections if f not in lasting]:
        trust = refused(*others)
        if _is_vouched_for(clip.path, policy):
            trust = noted("trust-granted", f"trusted on request, though {trust.reason}")
    if motion:
        trust = _with_pictures(trust, motion)
    if not motion or motion.damaged_frames:  # or else every picture came at its time
        lasting += _uncertain_numbers(clip, spacing)
    return refused(*dict.fromkeys([*lasting, *trust.objections])) if lasting else trust


def _is_vouched_for(path: str | None, policy: Policy) -> bool:
    if policy.trust_encoded or not policy.trust or not path:
        return policy.trust_encoded
    # The folders above the working one are no part of what a user means by a name.
    return matches(path, path if is_url(path) else os.path.relpath(path), policy.trust)


def noted(finding_id: str, reason: str) -> Trust:
    return Trust(reason, (Finding(finding_id, "note", reason),))


def refused(*objections: Finding) -> Trust:
    gravest = min(objections, key=lambda finding: finding.severity != "fail")
    return Trust("; ".join(finding.message for finding in objections), objections, gravest)


def _unproven(finding_id: str, reason: str, advice: str | None = None) -> Trust:
    return refused(Finding(finding_id, "unverified", reason, advice))


def _uncertain_numbers(clip: Clip, spacing: Spacing) -> Iterator[Finding]:
    if clip.media and clip.media.starts_before_keyframe:
        message = "frames come before the first keyframe; if a decoder skips them, numbers shift"
        yield Finding("late-keyframe", "unverified", message)
    if clip.media and not clip.source.timed_by and has_squeezed_frames(spacing):
        message = (
            "frames are squeezed together, as at a join; decoders drop some, and numbers shift"
        )
        yield Finding("squeezed-frames", "unverified", message)


def _from_times(clip: Clip, spacing: Spacing, policy: Policy) -> Trust:
    """Times from elsewhere vouch, unless they repeat the clip's own table or erase its losses."""
    timed_by, own = clip.source.timed_by, clip.own
    if not timed_by:
        return _from_file(clip, spacing, policy)
    trust = Trust(f"times from {timed_by}")
    if own is None:
        return trust
    table = measure_spacing(own.ticks, own.timescale, own.cuts, own.lost)
    own_trust = _from_times(own, table, policy)
    objections = [finding for finding in own_trust.objections if finding.id in _NEVER_WAIVED]
    erased = np.setdiff1d(table.held, spacing.faults)
    if len(erased) and not table.is_rough and not table.is_ambiguous:
        message = (
            f"its own table has {counted(len(erased), 'held interval')} that the times from "
            f"{timed_by} erase, the first after frame {erased[0]}"
        )
        severity: Severity = "unverified" if own_trust.objection else "fail"
        objections.append(Finding("times-conflict", severity, message))
    elif own_trust.objection and _repeats(spacing, table, own, policy):
        first, *rest = own_trust.objections
        message = f"{first.message}; the times file only repeats its table"
        objections = [replace(first, message=message), *rest]
    return refused(*objections) if objections else trust


def _repeats(times: Spacing, table: Spacing, own: Clip, policy: Policy) -> bool:
    """Whether `times` are those of `table`, to within their own rounding."""
    # The log of a steady camera, in whole milliseconds, is just like the rate that an AVI stores.
    if own.source.untimed and times.timescale == 1000:
        return False
    is_kept = np.isin(np.arange(own.frames - 1), times.cuts, invert=True)
    ours, theirs = (np.append(0, np.diff(each.ticks)[is_kept].cumsum()) for each in (times, table))
    scales = [times.timescale / table.timescale]
    if table.slot_ticks and (capture_fps := policy.capture_fps or own.capture_fps):
        scales.append(times.timescale / capture_fps / table.slot_ticks)  # as `timestamps` writes it
    if table.timing_class != "uniform" and theirs[-1]:
        scales.append(ours[-1] / theirs[-1])
    rounding = _REPEAT_STEPS * max(times.step_ticks, times.timescale / 10**6)
    rounding = min(rounding, times.slot_ticks / 2)
    return any(np.ptp(ours - theirs * scale) <= rounding for scale in scales)


def _from_file(clip: Clip, spacing: Spacing, policy: Policy) -> Trust:
    """Every objection is kept, since vouching answers some and not others."""
    trust = _from_writer(clip.source, spacing)
    objections = list(trust.objections)
    if mode := clip.source.speed_change:
        reason = f"{mode} slows only part of the clip, and may invent frames"
        objections.insert(0, Finding("speed-change", "unverified", reason))
    if disagreement := _sound_disagrees(clip, spacing, policy):
        objections.append(Finding("clocks-disagree", "unverified", disagreement))
    return refused(*objections) if objections else trust


def _from_writer(origin: Origin, spacing: Spacing) -> Trust:
    if origin.untimed:
        rate = f"{spacing.nominal_fps or 0:.5g} fps"
        reason = f"{origin.untimed} stores no times, so an even {rate} is only assumed"
        return _unproven("assumed-times", reason)
    if origin.software_encoder:
        is_even = spacing.timing_class == "uniform"
        risk = "an even table may hide copies" if is_even else "its times may not be the camera's"
        return _unproven("re-encoded", f"encoded by {origin.software_encoder}, so {risk}")
    if origin.camera and not origin.rewritten:
        article = "an" if origin.camera[0] in "AEIOU" else "a"
        return Trust(f"written by {origin.model or f'{article} {origin.camera} camera'}")
    if not origin.camera_trace:
        muxer = f"written by {origin.software_muxer}, and " if origin.software_muxer else ""
        return _unproven("no-camera-trace", f"{muxer}nothing in it names a camera")

    evidence = sensor_evidence(spacing)
    if evidence and not origin.rewritten:
        return Trust("a camera's recorder wrote it, and it keeps the sensor's clock")
    if evidence and evidence != "off-standard":
        what = "a stream copy" if origin.is_remuxed else "a copy"
        return noted("stream-copy", f"{what} that keeps the sensor's clock")
    gap = origin.rewritten or "it does not say which camera made it"
    reason = f"{gap}, and its table shows no sign of a sensor's clock"
    is_export = origin.is_apple and not origin.is_remuxed
    finding_id = "rewritten" if origin.rewritten else "no-camera-trace"
    return _unproven(finding_id, reason, apple_advice(spacing.nominal_fps) if is_export else None)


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
        judged = refused(Finding(finding_id, "fail", motion.reason))
    if damaged := motion.damaged_frames:
        message = f"{counted(len(damaged), 'damaged frame')}, from {damaged[0]} to {damaged[-1]}"
        judged = replace(
            judged, findings=(Finding("damaged-frames", "fail", message), *judged.findings)
        )
    if trust.objection and not motion.moving_share:  # stillness alone proves nothing
        return judged
    is_unfit = np.any([*spoiled_intervals(motion, not trust.objection).values()], axis=0)
    return judged if is_unfit.all() else replace(judged, unfit=np.flatnonzero(is_unfit))
