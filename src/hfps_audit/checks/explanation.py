"""Why a clip's timing is as it is: the audit, how the holds fall, and the other evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np

from ..inputs.discovery import Input
from ..model.clip import Clip, Location
from ..model.policy import Policy, Settings, make_policy
from ..model.results import AuditResult, WindowStats
from ..model.wording import counted, percent
from ..timing.holds import Holds, describe_holds
from ..timing.lines import sharpest_bend
from ..timing.uniformity import Spacing
from .batch import map_clips
from .evidence import Evidence, weigh_evidence
from .examine import Examined, examine
from .verdict import judge, window_stats

_PAPER_SIZES = (7, 11, 13)


@dataclass(frozen=True)
class Explanation:
    """Only `result` is filled for a clip that could not be read."""

    result: AuditResult
    sentence: str = ""
    holds: Holds | None = None
    evidence: tuple[Evidence, ...] = ()
    windows: tuple[WindowStats, ...] = ()  # at the sizes asked for, else the paper's


def explain(source: Location | Clip, **settings: Unpack[Settings]) -> Explanation:
    """Explain one clip, or raise a `ClipError` if it cannot be read."""
    return _explain(source, make_policy(settings))


def explain_clips(inputs: list[Input], policy: Policy, jobs: int | None) -> Iterator[Explanation]:
    for outcome in map_clips(partial(_explain, policy=policy), inputs, jobs, policy.decode):
        yield Explanation(outcome) if isinstance(outcome, AuditResult) else outcome


def explain_examined(examined: Examined, result: AuditResult) -> Explanation:
    holds = describe_holds(examined.spacing, examined.slowdown)
    windows = result.windows or tuple(window_stats(examined, size) for size in _PAPER_SIZES)
    sentence = _sentence(examined.spacing, holds, result)
    return Explanation(result, sentence, holds, weigh_evidence(examined), windows)


def _explain(source: Location | Clip, policy: Policy) -> Explanation:
    examined = examine(source, policy, evidence=True)
    return explain_examined(examined, judge(examined))


def _sentence(spacing: Spacing, holds: Holds, result: AuditResult) -> str:
    held = f"{percent(spacing.held_fraction)} of intervals are held"
    if spacing.is_rough:
        lost = counted(spacing.missing_frames, "frame")
        seen = f"; {lost} can be seen to be missing" if spacing.missing_frames else ""
        return f"The timestamps scatter, as when they are taken on arrival at a computer{seen}."
    if spacing.is_ambiguous and holds.pattern in ("periodic", "scattered"):
        return f"The clock is too coarse to tell lost frames from rounding; {held}."
    match holds.pattern:
        case "rounding":
            drift = " and slow clock drift" if spacing.explained_by == "drift" else ""
            caveat = "" if result.trusted else ", but software writes such a table anyway"
            if result.motion and result.motion.outcome in ("padded", "uneven"):
                return f"The table is even, but the pictures are not: {result.motion.reason}."
            return f"The frames are evenly spaced, apart from rounding{drift}{caveat}."
        case "cuts":
            return f"The frames are evenly spaced, apart from {counted(len(spacing.cuts), 'cut')}."
        case "ends" if result.timing and result.timing.clean_range:
            first, last = result.timing.clean_range
            return f"The trouble is only at the ends: frames {first} to {last} are clean."
        case "periodic":
            return (
                f"Frames are lost in periodic clusters, every {holds.period_frames:.1f} frames "
                f"({holds.period_ms:.0f} ms) from {_cluster_onset_seconds(spacing, holds):.2f} s "
                f"on; {held}."
            )
        case "isolated":
            kind = "drop" if len(spacing.held) == len(spacing.faults) else "fault"
            what = counted(len(spacing.faults), f"isolated {kind}")
            return f"A steady clip has {what}, the first after frame {spacing.faults[0]}."
        case "rate-change":
            frame = sharpest_bend(spacing.ticks)
            seconds = spacing.ticks[frame] / spacing.timescale
            return f"The frame rate changes, most sharply near frame {frame} ({seconds:.2f} s)."
        case "scattered":
            first, last = spacing.held[[0, -1]]
            return (
                f"Frames are lost between frames {first} and {last + 1}, with no period that the "
                f"test can find; {held}."
            )
    if not spacing.slot_ticks:
        return "All the frames have the same time."
    return "The timing shows general jitter: the intervals vary, and not by whole frames."


def _cluster_onset_seconds(spacing: Spacing, holds: Holds) -> float:
    """Where the unbroken series of clusters begins. A stray drop may come long before it."""
    held = spacing.held[: len(spacing.held) // 2 + 1]
    breaks = np.flatnonzero(np.diff(held) > 3 * (holds.period_frames or 0))
    return int(spacing.ticks[held[breaks[-1] + 1 if len(breaks) else 0]]) / spacing.timescale
