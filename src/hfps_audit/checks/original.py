"""A redacted, stripped or re-encoded copy against its camera original (the paper's section 5.3)."""

import os
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ..model.clip import Clip, Location
from ..model.errors import ClipError, MissingExtraError, require_extra
from ..model.file_names import VIDEO_SUFFIXES
from ..model.results import Finding
from ..timing.uniformity import Spacing
from .trust import Trust, noted, refused

_MOST_ROUNDING_SLOTS = 0.45  # a clock as coarse as the frames must not hide a lost one
_TELLING_HOLDS, _TELLING_SIZES = 3, 6  # so many do not match by chance


class Located(NamedTuple):
    source: Location | None  # None where the caller gave a `Clip`
    clip: Clip
    spacing: Spacing


def find_original(path: str | None, original: str, is_trusted: bool) -> str | None:
    """The file itself, or the clip of that name in a folder. None where `path` needs none."""
    if not os.path.isdir(original):
        return original
    if path is None:
        raise ClipError("a clip without a name cannot be found in a folder", "no-original")
    wanted = _reversed_names(path)
    found = [
        os.path.join(folder, name)
        for folder, _, names in os.walk(original)
        for name in names
        if name.lower().startswith(wanted[0]) and name.lower().endswith(VIDEO_SUFFIXES)
    ]

    def likeness(other: str) -> int:
        """Cameras reuse names, so the folders above decide between equals."""
        pairs = zip(wanted, _reversed_names(other), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    named = [other for other in found if likeness(other)]
    others = [other for other in named if os.path.realpath(other) != os.path.realpath(path)]
    if is_trusted and (not others or len(others) < len(named)):
        return None
    best = sorted(other for other in others if likeness(other) == max(map(likeness, others)))
    if len(best) != 1:
        problem = (
            f"both {best[0]} and {best[1]} have" if best else f"no other clip in {original} has"
        )
        raise ClipError(f"{problem} its name", "no-original")
    return best[0]


def compare(copy: Located, original: Located, trust: Trust) -> Trust:
    """The copy's trust, given the original's."""
    name = original.clip.path
    if difference := _first_difference(copy.spacing, original.spacing):
        scale = original.spacing.timescale
        advice = (
            "Make the copy again with these ffmpeg flags, which keep the times: "
            f"-fps_mode passthrough -enc_time_base:v 1:{scale} -video_track_timescale {scale}"
        )
        message = f"it is not timed as the original {name}: {difference}"
        return refused(Finding("differs-from-original", "fail", message, advice))
    outcome, found = _match_contents(copy, original)
    same = f"the same times as {name}, {'and' if outcome == 'same' else 'but'} {found}"
    if outcome == "other":
        return refused(Finding("differs-from-original", "fail", same))
    objections = [
        replace(finding, message=f"{same}; the original is unproven: {finding.message}")
        for finding in trust.objections
    ]
    if outcome == "unknown":
        objections.append(Finding("original-unproven", "unverified", same))
    if objections:
        return refused(*objections)
    return noted("matches-original", f"{same} ({trust.reason})")


def _match_contents(copy: Located, original: Located) -> tuple[str, str]:
    """Any two clips of one steady rate and length have the same times, so more must match."""
    if len(original.spacing.held) >= _TELLING_HOLDS:
        return "same", "the same holds; pictures were not compared"
    ours, theirs = (m.frame_bytes if m else None for m in (copy.clip.media, original.clip.media))
    if ours is None or theirs is None or copy.source is None or original.source is None:
        return "unknown", "there are no pictures to compare"
    if np.array_equal(ours, theirs) and len(np.unique(ours)) >= _TELLING_SIZES:
        return "same", "the same number of bytes in each frame"
    try:
        require_extra("video", "comparing the pictures", "av")
        from ..motion.copy_check import compare_pictures

        return compare_pictures(copy.source, copy.clip, original.source, original.clip)
    except MissingExtraError as error:
        return "unknown", str(error)
    except ClipError as error:
        return "unknown", f"the pictures cannot be compared: {error}"


def timed_as(copy: Clip, original: Clip) -> Clip:
    """The original's clock is the finer, and only it has the cuts and the capture rate."""
    origin = replace(
        copy.source,
        capture_fps=original.capture_fps,
        capture_fps_from=original.source.capture_fps_from,
    )
    return replace(
        copy,
        ticks=original.ticks,
        timescale=original.timescale,
        cuts=original.cuts,
        lost=original.lost,
        source=origin,
    )


def _reversed_names(path: str) -> list[str]:
    return os.path.splitext(os.path.abspath(path))[0].lower().split(os.sep)[::-1]


def _first_difference(copy: Spacing, original: Spacing) -> str | None:
    shared = min(len(copy.ticks), len(original.ticks))
    ours, theirs = (each.ticks[:shared] / each.timescale for each in (copy, original))
    rounding = sum(each.step_ticks / each.timescale for each in (copy, original))
    rounding = min(rounding, _MOST_ROUNDING_SLOTS * original.slot_ticks / original.timescale)
    errors = ours - theirs
    spread = np.maximum.accumulate(errors) - np.minimum.accumulate(errors)
    parts = []
    if len(copy.ticks) != len(original.ticks):
        parts.append(f"it has {len(copy.ticks):,} frames, not {len(original.ticks):,}")
    if spread[-1] > rounding + 1e-9:
        at = int(np.argmax(spread > rounding + 1e-9))
        parts.append(f"they part at frame {at}, which is at {ours[at]:.4f} s, not {theirs[at]:.4f}")
    elif len(lone := np.setdiff1d(copy.cuts, original.cuts)):
        parts.append(f"they part at a cut after frame {lone[0]}")
    elif copy.lost is not None and len(lone := np.setdiff1d(copy.held, original.held)):
        parts.append(f"they part at a frame that is lost after frame {lone[0]}")
    elif parts:
        parts.append(f"they part at frame {shared}")
    return "; ".join(parts) or None
