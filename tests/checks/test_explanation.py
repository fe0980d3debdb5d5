"""How holds fall, and what the evidence says."""

import io
import json

import numpy as np
import pytest

import hfps_audit
from fixtures.movie import Track, camera_tags, encoder_tag, movie
from fixtures.timing import held_ticks, reordered, sensor_ticks, uniform_ticks
from tests.support import SHARED, needs_shared

RANDOM = np.random.default_rng(7)


def explain_ticks(ticks, timescale=2400, cuts=()):
    return hfps_audit.explain(hfps_audit.Clip.from_ticks(ticks, timescale, cuts))


@pytest.mark.parametrize("seed", range(4))
def test_affected_clip_has_the_published_rhythm(seed):
    holds = explain_ticks(held_ticks(20_000, seed, onset=432)).holds
    assert holds.period_frames == pytest.approx(22.6, rel=0.02)
    assert (holds.period_ms, holds.period_hz) == pytest.approx((128, 7.8), rel=0.02)
    assert holds.p_value < 0.001
    assert holds.onset_seconds == pytest.approx(1.8, abs=0.01)
    assert [holds.autocorrelation[lag] for lag in (0, 1, 2, 3, 11)] == pytest.approx(
        [1, 0.237, 0.196, 0.424, -0.47], abs=0.07
    )
    gaps, total = dict(holds.gaps), sum(count for _, count in holds.gaps)
    long = sum(count for gap, count in holds.gaps if gap >= 10)
    assert np.divide([gaps[1], gaps[2], long], total) == pytest.approx(
        [0.509, 0.367, 0.123], abs=0.01
    )
    assert holds.gap_sd == pytest.approx(3.70, rel=0.02)


@needs_shared
@pytest.mark.parametrize("pattern", range(4))
def test_real_patterns_read_as_periodic_clusters(pattern):
    held = json.loads((SHARED / "hold_patterns.json").read_text())["held"][pattern]
    explanation = explain_ticks(sensor_ticks(1 + np.isin(np.arange(320), held)))
    assert "periodic clusters" in explanation.sentence
    assert 22.1 < explanation.holds.period_frames < 23.1


def test_scattered_holds_have_no_period_and_an_even_p():
    p_values = []
    for seed in range(200):
        held = np.append(True, np.random.default_rng(seed).permutation(np.arange(499) < 179))
        holds = explain_ticks(sensor_ticks(1 + held)).holds
        assert (holds.period_frames, holds.pattern) == (None, "scattered")
        p_values.append(holds.p_value)
    # Kolmogorov-Smirnov's 1% bound for 200 draws is 0.115.
    assert np.abs(np.sort(p_values) - np.linspace(0, 1, 200)).max() < 0.115


def test_histograms_and_autocorrelation_by_hand():
    slots = np.array([1, 1, 2, 2, 1, 3, 1, 1, 1, 2] * 2)
    holds = explain_ticks(np.cumsum([0, *slots]) * 10).holds
    assert holds.slots == ((1, 12), (2, 6), (3, 2))
    assert holds.gaps == ((1, 2), (2, 2), (3, 1), (4, 2))
    assert holds.run_lengths == ((1, 4), (2, 2))
    assert holds.held_share_by_decile == (0, 1, 0.5, 0, 0.5) * 2
    x = (slots[2:] > 1) - 8 / 18
    assert holds.autocorrelation == pytest.approx([x[k:] @ x[: 18 - k] / (x @ x) for k in range(5)])


@pytest.mark.parametrize(
    ("ticks", "pattern"),
    [
        (uniform_ticks(3000), "rounding"),
        (np.delete(uniform_ticks(3000), [700, 1900, 2222]), "isolated"),
        (np.delete(uniform_ticks(3000), [1, 2996, 2998]), "ends"),
        (sensor_ticks([1] * 1500 + [2] * 1500), "rate-change"),
        (sensor_ticks([2] * 1500 + [1] * 1500), "rate-change"),
        (sensor_ticks([1] * 1500 + [1.02] * 1500), "rate-change"),
        (sensor_ticks([1] * 900 + [2] * 300 + [1] * 900), "rate-change"),
        (sensor_ticks(RANDOM.uniform(0.8, 1.2, 3000)), "jitter"),
        (sensor_ticks(RANDOM.uniform(0.4, 1.9, 3000)), "jitter"),
        (np.arange(3000) * 10 + RANDOM.integers(-2, 3, 3000), "jitter"),
        (sensor_ticks(1 + (np.arange(3000) % 50 == 49)), "periodic"),
        (np.zeros(20, int), "jitter"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_cases_are_told_apart(ticks, pattern):
    holds = explain_ticks(ticks).holds
    assert holds.pattern == pattern
    assert holds.period_frames == (pytest.approx(50, rel=0.01) if pattern == "periodic" else None)


def test_clusters_are_not_dated_by_a_stray_drop():
    assert "from 20.01 s on" in explain_ticks(np.delete(held_ticks(9000, onset=4800), 10)).sentence


def test_cuts_are_their_own_case():
    assert "apart from 1 cut" in explain_ticks(np.arange(99) * 10, cuts=[40]).sentence


def outcomes(audio_seconds=None, tags=None, after_hold_bytes=1100):
    ticks = held_ticks(1800)
    order = reordered(np.arange(1800))
    sizes = np.where(np.diff(ticks, prepend=0) > 15, after_hold_bytes, 1000)
    tracks = [Track(ticks[order], samples=[bytes(size) for size in sizes[order]])]
    if audio_seconds:
        tracks.append(Track(np.arange(round(audio_seconds * 100)), 100, id=2, handler=b"soun"))
    data = movie(*tracks, tags=camera_tags() if tags is None else tags)
    return {line.id: line for line in hfps_audit.explain(io.BytesIO(data)).evidence}


def test_evidence_for_a_camera_original():
    lines = outcomes(audio_seconds=10.2)
    assert {name: line.outcome for name, line in lines.items()} == {
        "frames-due": "supported",
        "second-clock": "excluded",
        "tiny-frames": "excluded",
        "size-after-hold": "excluded",
        "tags": "excluded",
    }
    assert lines["size-after-hold"].figures == {"size_ratio": 1.1}


def test_evidence_claims_no_more_than_it_shows():
    lines = outcomes(tags=encoder_tag("HandBrake"))
    assert [
        lines[n].outcome for n in ("second-clock", "tiny-frames", "size-after-hold", "tags")
    ] == ["cannot tell"] * 3 + ["supported"]
    assert outcomes(audio_seconds=7.5)["second-clock"].outcome == "supported"
    assert outcomes(audio_seconds=30)["second-clock"].outcome == "cannot tell"
    repeats = outcomes(after_hold_bytes=10)
    assert (repeats["tiny-frames"].outcome, repeats["size-after-hold"].outcome) == (
        "supported",
    ) * 2
