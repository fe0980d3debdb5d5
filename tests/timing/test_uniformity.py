"""The timing classes, and each departure from the published rule."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hfps_audit
from fixtures.timing import sensor_ticks, uniform_ticks
from tests.support import audit_ticks, ids


def from_intervals(*intervals):
    return np.cumsum(np.concatenate([[0], *intervals]))


@pytest.mark.parametrize("timescale", [600, 1000, 2400, 90000])
@pytest.mark.parametrize("fps", [239.9, 240, 240.1, 239.76, 119.88])
def test_perfect_clips_pass_at_any_length_and_after_a_remux(timescale, fps):
    for frames in (3, 4, 5, 7, 20, 100, 240, 513, 1000, 30_000):
        for phase in np.linspace(0, 1, 12, endpoint=False):
            ticks = uniform_ticks(frames, fps, timescale, phase)
            assert audit_ticks(ticks, timescale).verdict == "pass", (frames, phase)
            assert audit_ticks(ticks * 32, timescale * 32).verdict == "pass", (frames, phase)


@pytest.mark.parametrize("timescale", [600, 1000, 2400, 90000])
def test_ten_ppm_of_drift_passes(timescale):
    ticks = sensor_ticks(1 + np.linspace(0, 1e-5, 144_000), timescale=timescale)
    result = audit_ticks(ticks, timescale)
    assert result.verdict == "pass"
    if timescale >= 2400:
        assert result.timing.residual_ticks > result.timing.limit_ticks
        assert ids(result) == ["drift"]


def test_one_rounding_step_near_the_end_is_rounding():
    result = audit_ticks(from_intervals([10] * 238, [11]))
    assert result.timing.residual_ticks > 0.9
    assert (result.verdict, ids(result)) == ("pass", ["rounding"])


def test_limit_grows_with_the_interval():
    result = audit_ticks(from_intervals([3013] * 21, [3008, 3018], [3013] * 12), 90000)
    assert result.timing.limit_ticks == pytest.approx(0.075 * 3013)
    assert result.verdict == "pass"


@pytest.mark.parametrize(
    ("ticks", "timescale", "finding"),
    [
        (np.delete(uniform_ticks(20_000), 12_345), 2400, "held-intervals"),
        (np.delete(uniform_ticks(20_000), -2), 2400, "held-intervals"),
        (np.delete(np.arange(500), 250), 240, "held-intervals"),
        (np.delete(np.arange(5), 1), 1000, "held-intervals"),
        (np.delete(np.arange(500) * 90, 498), 90000, "held-intervals"),
        (from_intervals([10, 20, 20, 10, 20] * 100), 2400, "held-intervals"),
        (from_intervals([10] * 50, [0], [10] * 50), 2400, "repeated-timestamps"),
        (from_intervals([10] * 50, [5], [10] * 50), 2400, "short-intervals"),
        (from_intervals([10] * 3000, [20] * 3000), 2400, "held-intervals"),
        (from_intervals([10] * 3000, [12] * 3000), 2400, "uneven-timing"),
        (from_intervals([3] * 3000, [2] * 3000), 600, "uneven-timing"),
        (from_intervals([375] * 3000, [378] * 3000), 90000, "uneven-timing"),
        (np.zeros(9, int), 2400, "repeated-timestamps"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_never_passes(ticks, timescale, finding):
    result = audit_ticks(ticks, timescale)
    assert result.verdict == "fail"
    assert finding in ids(result)


def test_figures_by_hand():
    result = audit_ticks(from_intervals([10, 10, 20, 10, 30, 10, 3], [10] * 13))
    timing = result.timing
    assert (timing.held_intervals, timing.short_intervals, timing.missing_frames) == (2, 1, 3)
    assert (timing.held_fraction, timing.first_fault_frame) == (2 / 20, 2)
    assert (result.nominal_fps, result.effective_fps) == (240, 20 * 2400 / 223)


def test_borderline_is_up_to_twice_the_limit():
    ticks = np.arange(200) * 400
    for error, expected in ((29, "uniform"), (51, "borderline"), (71, "non-uniform")):
        assert (
            audit_ticks(ticks + error * (ticks == 40_000), 96_000).timing.timing_class == expected
        )


def test_rate_change_is_located():
    result = audit_ticks(from_intervals([10] * 700, [12] * 300))
    assert "near frame 700 " in result.findings[0].message


def test_mostly_held_clip_keeps_its_slot():
    assert audit_ticks(from_intervals([10, 20, 20, 10, 20] * 100)).timing.held_fraction == 0.6
    late = audit_ticks(from_intervals([10] * 100, [20] * 5000))
    assert (late.nominal_fps, late.timing.held_intervals) == (240, 5000)


def test_coarse_clock_is_named():
    assert "coarse-clock" in ids(audit_ticks(uniform_ticks(100, 400, 600), 600))


def test_cut_fails_and_its_interval_counts_nowhere():
    result = audit_ticks(from_intervals([10] * 20, [977], [10] * 20), cuts=[20], window=7, stride=2)
    assert (result.verdict, ids(result)) == ("fail", ["cut"])
    assert (result.timing.held_intervals, result.effective_fps) == (0, 240)
    assert result.timing.residual_ticks == pytest.approx(0, abs=1e-9)
    window = result.windows[0]
    assert (window.count, window.usable, window.delta.abs_max) == (36, 30, 0)
    assert result.triplets[0].count == 34


@settings(max_examples=400)
@given(
    slot=st.floats(2, 4) | st.floats(2, 400) | st.just(600 / 260),
    held=st.floats(0, 0.7),
    triple=st.sampled_from([0, 0.02, 0.3]),
    seed=st.integers(0, 2**32),
)
def test_slot_is_found_and_no_lost_frame_is_usable(slot, held, triple, seed):
    rng = np.random.default_rng(seed)
    is_held = rng.permutation(np.arange(400) < 400 * held)
    slots = 1 + is_held * (1 + (rng.random(400) < triple))
    clip = hfps_audit.Clip.from_ticks(sensor_ticks(slots, 600 / slot, 600, rng.random()), 600)
    timing = hfps_audit.audit(clip).timing
    assert timing.nominal_interval_ticks == pytest.approx(slot, rel=0.01)
    assert timing.held_intervals == is_held.sum()
    assert not any(
        is_held[first : first + 2].any() for first in hfps_audit.windows(clip, 3, step=1).first
    )


@given(st.lists(st.integers(0, 50), min_size=2, max_size=80))
def test_residual_is_that_of_polyfit(intervals):
    ticks = from_intervals(intervals)
    index = np.arange(len(ticks))
    expected = np.abs(ticks - np.polyval(np.polyfit(index, ticks, 1), index)).max()
    assert audit_ticks(ticks).timing.residual_ticks == pytest.approx(expected, abs=1e-6)
