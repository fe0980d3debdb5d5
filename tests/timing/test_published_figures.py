"""The figures of Al Shafi and Suma, on simulated clips and on their measured hold patterns."""

import json

import numpy as np
import pytest

from fixtures.timing import held_ticks, sensor_ticks, uniform_ticks
from tests.support import SHARED, audit_ticks, needs_shared

SETTINGS = {"window": [7, 11, 13], "stride": [4, 8, 16]}


@pytest.fixture(scope="module")
def affected():
    return audit_ticks(held_ticks(60_000), **SETTINGS)


def test_affected_rates(affected):
    assert affected.timing.held_fraction == pytest.approx(0.358, abs=0.003)
    assert affected.nominal_fps == pytest.approx(239.9, abs=0.01)
    assert 174 <= affected.effective_fps <= 179


def test_affected_windows(affected):
    assert [w.delta.abs_sd for w in affected.windows] == pytest.approx(
        [0.0255, 0.0228, 0.0220], rel=0.02
    )
    assert [w.usable_share for w in affected.windows] == pytest.approx(
        [0.29, 0.11, 0.03], abs=0.005
    )
    assert all(
        abs(w.delta.mean) < 1e-4 and w.delta.sd > 1.3 * w.delta.abs_sd for w in affected.windows
    )


def test_p3_falls_short_at_13(affected):
    window = affected.windows[2]
    assert 1 - window.predicted.abs_p95 / window.delta.abs_p95 == pytest.approx(0.22, abs=0.05)


def test_p3_fits_independent_holds():
    held = np.random.default_rng(0).random(60_000) < 0.359
    for window in audit_ticks(sensor_ticks(1 + held), **SETTINGS).windows:
        assert window.predicted.sd == pytest.approx(window.delta.sd, rel=0.07)


def test_affected_triplets(affected):
    errors = [stats.error for stats in affected.triplets]
    assert [e.sd for e in errors] == pytest.approx([0.0680, 0.0856, 0.0346], rel=0.02)
    assert [e.abs_p95 for e in errors] == pytest.approx([0.1364, 0.1364, 0.0581], rel=0.03)


def test_uniform():
    result = audit_ticks(uniform_ticks(12_000), **SETTINGS)
    assert result.timing.residual_ticks == pytest.approx(0.51, abs=0.02)
    assert result.timing.limit_ticks == pytest.approx(0.75, abs=0.001)
    assert all(w.usable == w.count and 0.0004 < w.delta.abs_sd < 0.0009 for w in result.windows)
    assert all(
        t.error.sd <= 0.0012 and round(t.error.abs_p95, 4) <= 0.0031 for t in result.triplets
    )


def test_exact_cases():
    balanced = audit_ticks([0, 2, 3, 4, 6], 240, window=5).windows[0]
    assert (balanced.delta.abs_max, balanced.usable) == (0, 0)
    eight, thirty = audit_ticks(np.arange(100) * 10, window=[8, 30], blur_px=40).windows
    assert (eight.parity_offset, eight.delta.mean) == pytest.approx((1 / 14, 1 / 14))
    assert (thirty.delta.mean, thirty.parity_offset_px) == pytest.approx((1 / 58, 40 / 58))


@needs_shared
@pytest.mark.parametrize("pattern", range(4))
def test_usable_counts_on_real_patterns(pattern):
    held = set(json.loads((SHARED / "hold_patterns.json").read_text())["held"][pattern])
    result = audit_ticks(
        sensor_ticks([1 + (at in held) for at in range(320)]), window=[7, 11, 13, 17]
    )
    assert result.timing.held_intervals == len(held)
    for window in result.windows:
        starts = range(322 - window.size)
        assert window.usable == sum(held.isdisjoint(range(s, s + window.size - 1)) for s in starts)
