"""Finds light that pulses, as lamps on mains power do at twice the mains frequency."""

from __future__ import annotations

import numpy as np

from ..model.arrays import Floats
from .changes import Changes

_MAINS_HZ = (50, 60)
_SEGMENT = 256  # intervals; the mains drift too much for one long spectrum
_FEWEST_INTERVALS, _FEWEST_CYCLES = 12, 3
_LEAST_DEPTH = 0.015
_LEAST_SHARE = 0.5  # of the changes of light, that one frequency must explain
_RATE_ERROR = 0.005


def describe_flicker(changes: Changes, slots: Floats, fps: float | None) -> str | None:
    """`fps` is the rate of capture."""
    is_used = (slots == 1) & ~np.isnan(changes.light_change)
    if is_used.sum() < _FEWEST_INTERVALS:
        return None
    # One place for each slot, so that the phase carries across held intervals.
    places = np.rint(np.nan_to_num(slots, nan=1).clip(0, _SEGMENT).cumsum()).astype(int)[is_used]
    places -= places[0]
    series, used = np.zeros((2, places[-1] // _SEGMENT + 1, _SEGMENT))
    series.flat[places], used.flat[places] = changes.light_change[is_used], 1
    power = sum(abs(np.fft.rfft(segment, 4 * _SEGMENT)) ** 2 for segment in series)
    cycles = np.fft.rfftfreq(4 * _SEGMENT)  # a frame
    length = min(places[-1], _SEGMENT)
    peak = int(np.argmax(power))
    # The variance of a sine, or of a series that only alternates.
    sides = 1 if cycles[peak] > 0.5 - 0.5 / length else 2
    variance = sides * np.max(power) / (used.sum(axis=1) ** 2).sum()
    depth = np.sqrt(sides * variance) / (2 * np.sin(np.pi * max(cycles[peak], 1 / length)))
    is_regular = variance > _LEAST_SHARE * np.mean(changes.light_change[is_used] ** 2)
    if depth < _LEAST_DEPTH or cycles[peak] * length < _FEWEST_CYCLES or not is_regular:
        return None
    found = f"the light flickers by ±{depth:.0%}"
    causes = [
        f"{2 * hz} Hz, from {hz} Hz mains"
        for hz in _MAINS_HZ
        if fps and _appears_as(2 * hz / fps, cycles[peak], 0.5 / length)
    ]
    if causes:
        return f"{found}, likely at {', or at '.join(causes)}"
    return f"{found} every {1 / cycles[peak]:.3g} frames"


def _appears_as(cycles: float, seen: float, resolution: float) -> bool:
    """Above half a cycle a frame, a frequency is seen as its distance from a whole number."""
    return abs(abs(cycles - round(cycles)) - seen) < resolution + _RATE_ERROR * cycles
