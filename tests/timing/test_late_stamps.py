"""Late stamps against lost frames."""

import numpy as np
import pytest

from fixtures.timing import held_ticks
from tests.support import audit_bytes, audit_ticks, ids, write_clip

SLOT = 8000


def arrivals(slots, lateness):
    return np.maximum.accumulate(np.rint((slots + lateness) * SLOT))


def late(frames, mean=0.3):
    return np.random.default_rng(frames).exponential(mean, frames)


@pytest.mark.parametrize(
    "lateness", [late(120), late(600), late(20_000), late(600, 1), (3 - np.arange(600) % 4) * 0.97]
)
def test_stamps_taken_on_arrival_lose_nothing_and_do_not_pass(lateness):
    ticks = arrivals(np.arange(len(lateness)), lateness)
    result = audit_ticks(ticks, 10**6, window=3, trust_encoded=True)
    assert (result.verdict, ids(result)) == ("unverified", ["rough-stamps"])
    assert (result.timing.missing_frames, result.windows[0].usable) == (0, 0)
    assert result.nominal_fps == pytest.approx(125, rel=0.002)


def test_the_same_holds_in_mp4(cli):
    write_clip("a.mov", arrivals(np.arange(600), late(600)).astype(int) + np.arange(600), 10**6)
    assert "too rough to judge" in cli("a.mov").flat
    assert "timestamps scatter" in cli("explain", "a.mov").flat


def test_a_lasting_shift_or_a_counter_still_shows_a_loss():
    slots = np.delete(np.arange(603), [200, 400, 401])
    ticks = arrivals(slots, late(600)).astype(int)
    assert audit_ticks(ticks, 10**6).timing.missing_frames == 3
    rows = "".join(f"{slot},{tick}\n" for slot, tick in zip(slots, ticks, strict=True))
    result = audit_bytes(f"frame,us\n{rows}".encode())
    assert (result.timing.missing_frames, result.timing.held_intervals) == (3, 2)
    assert "after frame 199" in result.findings[0].message
    assert ids(result) == ["held-intervals", "rough-stamps"]


def test_one_late_stamp_costs_only_its_windows():
    ticks = np.arange(100) * SLOT
    ticks[50] += 0.8 * SLOT
    result = audit_ticks(ticks, 10**6, window=3)
    assert (result.verdict, result.timing.missing_frames) == ("fail", 0)
    assert result.windows[0].usable == 98 - 3


@pytest.mark.parametrize("ticks", [held_ticks(600), np.delete(np.arange(600), np.s_[4::5]) * 10])
def test_a_held_clip_with_a_short_interval_is_still_held(ticks):
    ticks = ticks.copy()
    ticks[-1] = ticks[-2] + 2
    result = audit_ticks(ticks)
    assert result.timing.held_intervals == np.count_nonzero(np.diff(ticks) > 15)
    assert "rough-stamps" not in ids(result)


@pytest.mark.parametrize(
    "slots", [[1] * 50 + [0, 2] + [1] * 50, ([40] + [1.3, 0.7, 1.6, 0.9] * 5) * 3]
)
def test_a_join_or_a_varying_rate_is_not_lateness(slots):
    result = audit_ticks(np.rint(np.cumsum([0, *slots]) * SLOT), 10**6)
    assert (result.verdict, ids(result)[0]) == ("fail", "held-intervals")


def test_slight_lateness_is_only_suspected():
    result = audit_ticks(arrivals(np.arange(300), late(300, 0.05)), 10**6)
    assert (result.verdict, result.timing.missing_frames) == ("fail", 0)
    assert "rough-stamps" in ids(result)


@pytest.mark.parametrize("fps", [45, 50, 60])
def test_the_clock_of_windows_is_rough(fps):
    stamps = np.floor(np.arange(600) / fps * 64 + late(600, 0.03)) * 15_625
    result = audit_ticks(stamps, 10**6)
    assert (ids(result), result.timing.missing_frames) == (["rough-stamps"], 0)


@pytest.mark.parametrize(
    ("frames", "gone"),
    [(300, [150]), (30, [9]), (900, [200, 450, 700]), (100, [9, 12, 20, 31, 90])],
)
def test_a_camera_at_64_fps_is_not(frames, gone):
    result = audit_ticks(np.delete(np.arange(frames), gone) * 200, 12_800)
    assert (ids(result), result.timing.missing_frames) == (["held-intervals"], len(gone))
