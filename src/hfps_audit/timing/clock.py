"""What a table keeps of a sensor's clock. Software that resamples writes none of it."""

from typing import Literal

import numpy as np

from ..model.arrays import Ints, prefix_sums, true_runs
from .lines import residuals, rounding_explains
from .slots import SLOT_RATIO
from .uniformity import END_FRAMES, Spacing

SensorEvidence = Literal["holds", "jitter", "dither", "off-standard"]

_FEW_JOINS, _FEW_JOINS_SHARE = 4, 0.02
_SENSOR_FPS = (15, 20, 24, 25, 30, 48, 50, 60, 90, 96, 100, 120, 200, 240, 300, 400, 480, 960)
_NEAR_SENSOR_RATE = 0.01  # a clip restamped at its mean rate is off-standard, and far off
_OFF_STANDARD, _OFF_STANDARD_DITHER = 1e-4, 2e-5
_FINEST_CAMERA_CLOCK_HZ = 90_000
_ROUNDED_TWICE_STEPS = 4
_GRID_FRAMES = 4096


def sensor_evidence(spacing: Spacing) -> SensorEvidence | None:
    """The strongest kind. "off-standard" is one constant duration at a sensor's own rate."""
    slot, step = spacing.slot_ticks, float(spacing.step_ticks)
    intervals = np.diff(spacing.ticks)
    intervals[spacing.cuts] = 0
    is_single = (intervals >= slot / SLOT_RATIO) & (intervals <= slot * SLOT_RATIO)
    if not slot or not is_single.any():
        return None
    # Matroska's millisecond clock puts a dither of its own on any constant rate.
    is_coarsened = _is_in_milliseconds(spacing)
    if is_coarsened:
        step = max(step, spacing.timescale / 1000 + 1)
    few = max(_FEW_JOINS, _FEW_JOINS_SHARE * len(intervals))
    margin = min(END_FRAMES, len(intervals) // 5)  # a trim leaves holes at its ends
    held = spacing.held[(spacing.held >= margin) & (spacing.held < len(intervals) - margin)]
    slots = intervals[held] / slot
    if np.count_nonzero(np.abs(slots - np.rint(slots)) <= 0.1 + step / slot) > few:
        return "holds"
    singles = np.sort(intervals[is_single])
    step = max(step, _earlier_step(singles, spacing.step_ticks))
    is_steady = is_single & (np.abs(intervals - singles[len(singles) // 2]) <= step)
    if len(singles) - np.count_nonzero(is_steady) > few:
        return "jitter"

    starts, ends = true_runs(is_steady)
    longest = (ends - starts).argmax()
    run = intervals[starts[longest] : ends[longest]]
    is_camera_clock = not is_coarsened and spacing.timescale <= _FINEST_CAMERA_CLOCK_HZ * step
    if is_camera_clock and _is_off_standard(run, spacing.timescale, step):
        return "dither" if np.ptp(intervals[is_steady]) else "off-standard"
    return None


def has_squeezed_frames(spacing: Spacing) -> bool:
    """Three frames in two ticks: how a muxer fits in the hidden lead-in of a joined part."""
    is_tiny = spacing.ticks[spacing.short + 1] - spacing.ticks[spacing.short] <= 1
    return spacing.slot_ticks > 4 and bool((np.diff(spacing.short[is_tiny]) == 1).any())


def _earlier_step(singles: Ints, step: int) -> int:
    """One rate that was rounded to two clocks in turn gives a few neighbouring lengths, or two
    tight groups. This is the most that such rounding can have moved a frame."""
    values = singles[np.append(True, np.diff(singles) > 0)]
    spread = int(np.ptp(values))
    if spread <= step:
        return step
    groups = np.split(values, [np.diff(values).argmax() + 1])
    is_rounding = spread <= _ROUNDED_TWICE_STEPS * step or all(
        np.ptp(g) <= 2 * step for g in groups
    )
    return spread + step if is_rounding else step


def _is_in_milliseconds(spacing: Spacing) -> bool:
    if spacing.timescale < 2000:  # every tick is near some millisecond
        return spacing.timescale == 1000
    millisecond = spacing.timescale / 1000
    times = spacing.ticks[:_GRID_FRAMES] / millisecond
    return bool(np.ptp(times - np.rint(times)) * millisecond <= 1)


def _is_off_standard(intervals: Ints, timescale: int, step: float) -> bool:
    """Near a rate that sensors are set to, and not a round or NTSC rate rounded to the clock."""
    span = int(intervals.sum())
    fps = len(intervals) * timescale / span
    if all(abs(fps / rate - 1) > _NEAR_SENSOR_RATE for rate in _SENSOR_FPS):
        return False
    standard = (round(fps), round(fps * 1.001) / 1.001)
    off = min(abs(span - len(intervals) * timescale / rate) for rate in standard)
    if off >= max(step, _OFF_STANDARD * span):
        return True
    # Nearer than that, the odd ticks must come evenly, as a clock's do and those of joins do not.
    is_dither = off >= max(2 * step, _OFF_STANDARD_DITHER * span) and np.ptp(intervals) > 0
    return bool(is_dither) and rounding_explains(residuals(prefix_sums(intervals))[None], int(step))
