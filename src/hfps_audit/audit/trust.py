"""Whether a clip's times can be believed, and why. Nothing else decides that."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..model.clip import Clip
from ..model.policy import Policy
from ..model.results import Finding, Motion, Severity


@dataclass(frozen=True)
class Trust:
    objection: Finding | None  # why the clip supplies no frames
    findings: tuple[Finding, ...]


def weigh_trust(clip: Clip, policy: Policy, motion: Motion | None) -> Trust:
    findings = tuple(_source_findings(clip, policy, motion))
    return Trust(next((f for f in findings if f.severity != "note"), None), findings)


def _source_findings(clip: Clip, policy: Policy, motion: Motion | None) -> Iterator[Finding]:
    if (
        clip.media and clip.media.starts_before_keyframe and not motion
    ):  # decoding has matched every picture
        message = "frames come before the first keyframe; if a decoder skips them, numbers shift"
        yield Finding("late-keyframe", "unverified", message)
    source = clip.source
    doubt = None
    if source.software_encoder:
        doubt = "re-encoded", f"encoded by {source.software_encoder}"
    elif source.may_be_re_encoded:
        doubt = "no-camera-trace", f"written by {source.software_muxer}, with no trace of a camera"
    elif source.software_muxer:
        message = f"a stream copy by {source.software_muxer}; the camera's trace is intact"
        yield Finding("stream-copy", "note", message)

    if motion and motion.outcome == "padded":
        yield Finding("copied-frames", "fail", motion.reason)
    elif motion and motion.outcome != "even":
        finding_id = "uneven-motion" if motion.outcome == "uneven" else "motion-unknown"
        severity: Severity = "unverified" if doubt and not policy.trust_encoded else "note"
        yield Finding(
            finding_id, severity, f"{doubt[1]}; {motion.reason}" if doubt else motion.reason
        )
    elif motion:
        yield Finding(
            "trust-earned", "note", f"{doubt[1]}; {motion.reason}" if doubt else motion.reason
        )
    elif doubt and policy.trust_encoded:
        yield Finding("trust-granted", "note", f"{doubt[1]}; trusted on request")
    elif doubt:
        message = f"{doubt[1]}: an even table may hide copies where frames were lost"
        yield Finding(doubt[0], "unverified", message)
