"""What else the file says about an uneven table (the paper's Table 3), claiming no more."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..model.wording import percent
from .examine import Examined

Support = Literal["supported", "not supported", "excluded", "cannot tell"]

_TRACK_SLACK_SECONDS = 0.1  # audio starts and stops on its own packets, after a priming delay
_TINY_FRAME = 0.02
# In other codecs a copy may cost as much as any other frame.
_INTER_CODECS = ("H.263", "H.264", "HEVC", "AV1", "VP8", "VP9", "MPEG-2", "MPEG-4")


@dataclass(frozen=True)
class Evidence:
    id: str
    hypothesis: str
    outcome: Support
    message: str
    figures: dict[str, float | None] = field(default_factory=dict)


Line = tuple[Support, str, dict[str, float | None]]


def weigh_evidence(examined: Examined) -> tuple[Evidence, ...]:
    lines = [
        ("frames-due", "Frames are missing", _frames_due(examined)),
        ("second-clock", "The durations are wrong", _second_clock(examined)),
        ("tiny-frames", "Copies pad the stream", _tiny_frames(examined)),
        ("size-after-hold", "Frames after holds are repeats", _size_after_hold(examined)),
        ("tags", "Desktop software re-encoded it", _tags(examined)),
    ]
    if examined.motion:
        lines.append(("motion", "The scene moves further across holds", _motion(examined)))
    return tuple(Evidence(name, hypothesis, *line) for name, hypothesis, line in lines)


def _frames_due(examined: Examined) -> Line:
    spacing, present = examined.spacing, examined.clip.frames
    if not spacing.slot_ticks:
        return "cannot tell", "the frames all have one time", {}
    due = round(spacing.duration_ticks / spacing.slot_ticks) + len(spacing.cuts) + 1
    figures: dict[str, float | None] = {"present": present, "due": due}
    text = f"{present:,} frames where {spacing.nominal_fps:.1f} fps would give {due:,}"
    if spacing.is_rough and not spacing.missing_frames:
        return "cannot tell", f"{text}, but the stamps are too rough to show a loss", figures
    if spacing.is_ambiguous:
        return "cannot tell", f"{text}, but rounding looks the same on this clock", figures
    if spacing.missing_frames:
        return "supported" if due > present else "cannot tell", text, figures
    if examined.motion and examined.motion.outcome in ("padded", "uneven"):
        return "supported", f"{text}, but the pictures show lost or invented frames", figures
    if not examined.motion or examined.motion.outcome != "even":
        return "cannot tell", f"{text}, but only the pictures can confirm the table", figures
    return "excluded", f"{text}, and the pictures agree", figures


def _second_clock(examined: Examined) -> Line:
    clip, spacing = examined.clip, examined.spacing
    clocks = {track.handler: track.stored_seconds for track in reversed(clip.source.other_tracks)}
    other, video = clocks.get("soun") or clocks.get("meta"), clip.source.video_seconds
    if other is None or video is None:
        return "cannot tell", "there is no other track's duration to compare", {}
    figures: dict[str, float | None] = {"video_seconds": video, "other_seconds": other}
    kind = "audio" if "soun" in clocks else "metadata"
    text = f"the video lasts {video:.3f} s and the {kind} track {other:.3f} s"
    # If the holds were only mislabelled, the recording was shorter by the time that they add.
    added = spacing.missing_frames * spacing.slot_ticks / clip.timescale
    if 0 < added < 4 * _TRACK_SLACK_SECONDS:
        return "cannot tell", f"{text}; the holds add too little time to show", figures
    slack = max(_TRACK_SLACK_SECONDS, added / 4)
    if abs(other - video) <= slack:
        return "excluded", text, figures
    if added and abs(other - (video - added)) <= slack:
        return "supported", f"{text}, which is the video without its holds", figures
    return "cannot tell", f"{text}; the tracks may simply differ in length", figures


def _by_sizes(examined: Examined, text: str, figures: dict[str, float | None]) -> Line:
    """Sizes that show no copies exclude them only in a camera's own inter-frame stream."""
    if not examined.trusted or examined.clip.source.software_encoder:
        return "cannot tell", f"{text}; sizes cannot exclude padding in a re-encode", figures
    if examined.clip.source.codec not in _INTER_CODECS:
        return "cannot tell", f"{text}; in this codec a copy is no smaller", figures
    return "excluded", text, figures


def _tiny_frames(examined: Examined) -> Line:
    sizes = examined.clip.media.frame_bytes if examined.clip.media else None
    if sizes is None:
        return "cannot tell", "frame sizes are not known", {}
    share = float((sizes < _TINY_FRAME * np.median(sizes)).mean())
    figures: dict[str, float | None] = {"tiny_share": share}
    text = f"{percent(share)} of frames are under 2% of the median size"
    if examined.motion and examined.motion.outcome in ("padded", "even"):
        found = bool(examined.motion.copied_frames)
        text += f", and the pictures show {'copies' if found else 'no copy'}"
        return "supported" if found else "excluded", text, figures
    if share >= 0.05:
        return "supported", f"{text}, though a still scene gives such frames too", figures
    return ("cannot tell", text, figures) if share else _by_sizes(examined, text, figures)


def _size_after_hold(examined: Examined) -> Line:
    sizes = examined.clip.media.frame_bytes if examined.clip.media else None
    after = examined.spacing.held + 1
    if sizes is None or len(after) < 5:
        return "cannot tell", "there are too few holds, or no frame sizes, to compare", {}
    ratio = float(np.median(sizes[after]) / np.median(np.delete(sizes, after)))
    figures: dict[str, float | None] = {"size_ratio": ratio}
    text = f"they are {ratio:.2f} times the size of the rest"
    if ratio < 0.8:
        return "supported" if ratio < 0.2 else "cannot tell", text, figures
    return _by_sizes(examined, text, figures)


def _tags(examined: Examined) -> Line:
    source = examined.clip.source
    if source.software_encoder:
        return "supported", f"it is signed by {source.software_encoder}", {}
    if not (camera := source.model or source.make):
        return "cannot tell", "it names neither a software encoder nor a camera's make or model", {}
    text = f"it names {camera} and no software encoder"
    if source.rewritten:
        return "cannot tell", f"{text}, but {source.rewritten}", {}
    return "excluded", f"{text}; an export on the phone itself would not show", {}


def _motion(examined: Examined) -> Line:
    ratio = examined.motion.hold_motion_ratio if examined.motion else None
    if ratio is None:
        return "cannot tell", "too few holds fall where something moves steadily", {}
    figures: dict[str, float | None] = {"motion_ratio": ratio}
    text = f"motion across a hold is {ratio:.2f} times normal"
    if ratio >= 1.5:
        return "supported", f"{text}, so frames are really missing", figures
    if ratio <= 1.2:
        return "excluded", f"{text}, so the durations are wrong", figures
    return "cannot tell", text, figures
