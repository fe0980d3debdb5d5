"""Whether held intervals follow a rhythm: autocorrelation against a permutation null."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..model.arrays import Bools, Floats

NULL_DRAWS = 2000
MOST_INTERVALS = 2048
_MOST_LAGS = 256
_SIGNIFICANT = 0.001
_DRAWS_AT_ONCE = 100
_SPECTRUM_POINTS = 1 << 15


class Rhythm(NamedTuple):
    autocorrelation: tuple[float, ...] = ()  # from lag 0
    null_band: float | None = None  # 95% of shuffles stay inside ±this at every lag at once
    p_value: float | None = None
    period_frames: float | None = None


def find_rhythm(held: Bools) -> Rhythm:
    """`held` has a flag for each interval of the stretch under test."""
    count = int(held.sum())
    if len(held) < 16 or not 1 < count < len(held):
        return Rhythm()
    observed = _autocorrelation(held[None])[0]
    null = _null_maxima(len(held), count)
    exceeding = int((null >= np.abs(observed[1:]).max() - 1e-9).sum())
    p_value, band = (1 + exceeding) / (1 + NULL_DRAWS), float(np.quantile(null, 0.95))
    period = _period(held, observed, band) if p_value < _SIGNIFICANT else None
    return Rhythm(tuple(observed.tolist()), band, p_value, period)


def _autocorrelation(rows: Bools) -> Floats:
    length = rows.shape[1]
    lags = min(_MOST_LAGS, length // 4)
    size = -(-(length + lags) // 256) * 256  # padded so that no lag wraps around
    spectrum = np.fft.rfft(rows - rows[0].mean(), size)
    sums = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[:, : lags + 1]
    return np.asarray(sums / sums[:, :1])


@lru_cache(maxsize=256)
def _null_maxima(length: int, count: int) -> Floats:
    """The largest autocorrelation, at any lag, of each seeded shuffle of `count` holds."""
    generator = np.random.default_rng(0)
    maxima = []
    for _ in range(NULL_DRAWS // _DRAWS_AT_ONCE):
        keys = generator.random((_DRAWS_AT_ONCE, length))
        rows = keys < np.partition(keys, count, axis=1)[:, count, None]
        maxima.append(np.abs(_autocorrelation(rows)[:, 1:]).max(axis=1))
    return np.concatenate(maxima)


def _period(held: Bools, autocorrelation: Floats, band: float) -> float | None:
    """The longest strong period in the spectrum at which the holds really do come back."""
    power = np.abs(np.fft.rfft(held - held.mean(), _SPECTRUM_POINTS)) ** 2
    bins = np.arange(-(-_SPECTRUM_POINTS // (len(autocorrelation) - 1)), len(power))
    # Sparse holds give harmonics as strong as the fundamental, so take the lowest line.
    strong = bins[power[bins] >= 0.3 * power[bins].max()]
    line = bins[(bins >= strong[0]) & (bins <= 1.15 * strong[0])]
    line = line[power[line] >= 0.2 * power[line].max()]
    period = _SPECTRUM_POINTS / float(np.average(line, weights=power[line]))
    # Bursts and changes of rate correlate too, but do not fall below zero and then recover.
    below, above = int(period), int(period) + 1
    recovers = autocorrelation[below : above + 1].max() > band
    return period if recovers and autocorrelation[:above].min() < 0 else None
