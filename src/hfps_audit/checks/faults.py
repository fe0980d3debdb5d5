"""Puts a clip's timing faults into words that say where they are."""

from collections.abc import Iterator

from ..model.clip import Note
from ..model.wording import counted, percent
from ..timing.lines import sharpest_bend
from ..timing.uniformity import Spacing


def describe_faults(spacing: Spacing, scene_cuts: tuple[int, ...]) -> Iterator[Note]:
    """Everything that keeps the clip from being uniform."""
    total = spacing.interval_count
    if held := len(spacing.held):
        yield (
            "held-intervals",
            f"{held:,} of {total:,} intervals held ({percent(spacing.held_fraction)}), "
            f"the first after {_place(spacing, spacing.held[0])}; "
            f"{counted(spacing.missing_frames, 'frame')} missing",
        )
    short = spacing.short[:0] if spacing.is_rough else spacing.short
    is_repeat = spacing.ticks[short + 1] == spacing.ticks[short]
    for finding_id, what, where, more in (
        ("short-intervals", "short interval", short[~is_repeat], ""),
        ("repeated-timestamps", "repeated timestamp", short[is_repeat], ""),
        ("cut", "cut", sorted({*spacing.cuts.tolist()} - {*scene_cuts}), ""),
        ("cut", "scene cut", scene_cuts, _stray_frames(scene_cuts, len(spacing.ticks))),
    ):
        if len(where):
            place = _place(spacing, where[0])
            yield finding_id, f"{counted(len(where), what)}, the first after {place}{more}"
    if spacing.is_rough:  # the rest describes the stamps, not the frames
        return
    if len(spacing.odd):
        first = spacing.odd.item(0)
        slots = (spacing.ticks.item(first + 1) - spacing.ticks.item(first)) / spacing.slot_ticks
        yield (
            "uneven-timing",
            f"{counted(len(spacing.odd), 'odd interval')}, the first of {slots:.2f} slots "
            f"after {_place(spacing, first)}",
        )
    if not len(spacing.faults) and spacing.timing_class != "uniform":
        degree = "slightly uneven" if spacing.timing_class == "borderline" else "uneven"
        yield (
            "uneven-timing",
            f"no frame is missing, but the spacing is {degree}, "
            f"most of all near {_place(spacing, sharpest_bend(spacing.ticks))}",
        )


def describe_context(spacing: Spacing, clean_range: tuple[int, int] | None) -> Iterator[Note]:
    """What helps to read the timing figures, without counting for or against the clip."""
    if clean_range:
        first, last = clean_range
        yield "trouble-at-ends", f"all the trouble is at an end: frames {first} to {last} are clean"
    if spacing.is_ambiguous and not spacing.is_rough:
        yield (
            "coarse-clock",
            "at under 2 ticks a frame, the clock is too coarse to tell rounding from a lost frame",
        )
    if spacing.explained_by == "rounding":
        yield "rounding", "rounding to whole ticks explains the residual"
    elif spacing.explained_by == "drift":
        yield "drift", "slow clock drift explains the residual: every 512 frames are uniform"


def _stray_frames(scene_cuts: tuple[int, ...], frames: int) -> str:
    bounds = {-1, *scene_cuts, frames - 1}
    strays = sorted(at + 1 for at in bounds if at + 1 in bounds)
    strays = strays[1:] if strays[:2] == [0, 1] else strays  # frame 0 is only left alone
    return f"; a stray frame: {', '.join(map(str, strays[:6]))}" if strays else ""


def _place(spacing: Spacing, frame: int) -> str:
    return f"frame {frame} ({spacing.ticks.item(frame) / spacing.timescale:.2f} s)"
