"""Windows, runs, triplets and timestamps, against a brute-force version in exact fractions."""

from fractions import Fraction
from math import gcd

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hfps_audit
from fixtures.footage import numbered_track
from fixtures.movie import Track, camera_tags, keyed_tags, movie
from fixtures.timing import held_ticks, uniform_ticks
from tests.support import PADDED, UNIFORM, decoded_numbers, read

SLOTS = {}  # of each simulated clip


@st.composite
def clips(draw):
    """Single slots average 10 ticks, apart from a few of 12, and outnumber the faults."""
    common = draw(st.sampled_from([[10, 10, 10], [10, 11, 9]]))
    pieces = draw(st.lists(st.sampled_from([[], [], [20], [30], [12], [3], [0]]), max_size=14))
    intervals = [10, 11, 9] * 2
    for piece in pieces:
        intervals += piece + common * draw(st.integers(0 if piece > [12] else 3, 4))
    cuts = draw(st.sets(st.integers(0, len(intervals) - 1), max_size=2))
    whole = [d for at, d in enumerate(intervals) if at not in cuts and d >= 9]
    slot = Fraction(sum(whole), sum(round(d / 10) for d in whole))
    clip = hfps_audit.Clip.from_ticks(np.cumsum([0, *intervals]), 2400, sorted(cuts))
    SLOTS[clip] = slot
    return clip


def brute_windows(clip, size):
    """δ and usability of each window, straight from the definitions."""
    slot, ticks, rows = SLOTS[clip], clip.ticks.tolist(), []
    step = gcd(*np.delete(np.diff(ticks), clip.cuts).tolist())
    limit = max(Fraction(3, 4) * (step if step <= 4 else 1), Fraction(3, 40) * slot)
    is_uniform = hfps_audit.audit(clip).timing.timing_class == "uniform"
    for first in range(len(ticks) - size + 1):
        times = ticks[first : first + size]
        offset = times[size // 2] - Fraction(sum(times), size)
        is_clean = all(
            at not in clip.cuts and 9 <= ticks[at + 1] - ticks[at] <= 12
            for at in range(first, first + size - 1)
        )
        is_centred = abs(offset - slot * (size // 2 - Fraction(size - 1, 2))) <= limit
        delta = float(offset / (times[-1] - times[0])) if offset else 0.0
        rows.append((delta, is_clean and (is_uniform or is_centred)))
    return rows


@settings(max_examples=200)
@given(clips(), st.integers(1, 9), st.integers(1, 9), st.integers(0, 9))
def test_grid(clip, size, step, start):
    expected = list(enumerate(brute_windows(clip, size)))[start::step]
    table = hfps_audit.windows(
        clip, size, step=step, start=start, include_unusable=True, allow_even=True
    )
    assert table.first.tolist() == [first for first, _ in expected]
    assert table.delta.tolist() == pytest.approx([delta for _, (delta, _) in expected])
    assert table.usable.tolist() == [usable for _, (_, usable) in expected]
    assert (table.label - table.first == size // 2).all()
    assert table.span_seconds == pytest.approx(
        (clip.ticks[table.last] - clip.ticks[table.first]) / 2400
    )
    kept = hfps_audit.windows(clip, size, step=step, start=start, allow_even=True)
    assert kept.first.tolist() == table.first[table.usable].tolist()


@settings(max_examples=200)
@given(
    clips(), st.sampled_from([1, 3, 5, 7]), st.integers(0, 5), st.sampled_from([None, 0, 0.0051])
)
def test_packing(clip, size, start, max_delta):
    expected, free = [], start
    for first, (delta, usable) in enumerate(brute_windows(clip, size)):
        if usable and first >= free and (max_delta is None or abs(delta) <= max_delta):
            expected.append(first)
            free = first + size
    assert (
        hfps_audit.windows(clip, size, start=start, max_delta=max_delta).first.tolist() == expected
    )


@given(clips(), st.sampled_from([3, 5]))
def test_runs(clip, size):
    usable = [False] + [ok for _, ok in brute_windows(clip, size)] + [False]
    firsts = [at - 1 for at in range(1, len(usable)) if usable[at] and not usable[at - 1]]
    lasts = [at + size - 2 for at in range(len(usable) - 1) if usable[at] and not usable[at + 1]]
    runs = hfps_audit.clean_runs(clip, size)
    assert (runs.first[1:] > runs.last[:-1]).all()
    for first, last in zip(runs.first, runs.last, strict=True):
        assert last - first + 1 >= size
        assert any(a <= first and last <= b for a, b in zip(firsts, lasts, strict=True))
    if 12 not in np.diff(clip.ticks) and all(
        a > b for a, b in zip(firsts[1:], lasts, strict=False)
    ):
        assert (runs.first.tolist(), runs.last.tolist()) == (firsts, lasts)


@pytest.mark.parametrize("size", [3, 7, 21])
@pytest.mark.parametrize("odd_ticks", [700, 1200, 1400])
def test_runs_end_at_an_odd_interval(size, odd_ticks):
    clip = hfps_audit.Clip.from_ticks(
        np.cumsum([0] + [1000] * 99 + [odd_ticks] + [1000] * 99), 50000
    )
    runs = hfps_audit.clean_runs(clip, size)
    assert (runs.first.tolist(), runs.last.tolist()) == ([0, 100], [99, 199])
    assert odd_ticks == 1200 or "1 isolated fault" in hfps_audit.explain(clip).sentence


@pytest.mark.parametrize("timescale", [600, 1000, 2400])
def test_rounding_is_not_timing(timescale):
    even = hfps_audit.Clip.from_ticks(uniform_ticks(300, 240, timescale), timescale)
    assert set(hfps_audit.triplets(even, 1).t_true) == {0.5}
    held = hfps_audit.Clip.from_ticks(np.delete(even.ticks, 100), timescale)
    assert hfps_audit.triplets(held, 1).t_true[97:101].tolist() == [0.5, 1 / 3, 2 / 3, 0.5]


@pytest.mark.parametrize("command", ["windows", "triplets", "synth"])
def test_clip_at_another_rate_is_left_out(cli, command):
    size = ["--stride", 4] if command == "triplets" else ["--window", 7]
    outcome = cli(
        command, UNIFORM, *size, "--expect-fps", 120, *["--out", "o"] * (command == "synth")
    )
    assert (outcome.code, "uniform.mov" in outcome.out, "left out" in outcome.err) == (
        1,
        False,
        True,
    )


@given(clips(), st.sampled_from([3, 4, 7]))
def test_audit_statistics(clip, size):
    rows = brute_windows(clip, size)
    result = hfps_audit.audit(clip, window=[size, 1], allow_even=True)
    stats = result.windows[0]
    assert (stats.count, stats.usable) == (len(rows), sum(usable for _, usable in rows))
    sizes = range(1, clip.frames + 1, 2)
    assert result.longest_window == max(
        n for n in sizes if any(ok for _, ok in brute_windows(clip, n))
    )
    signed = [
        d for s, (d, _) in enumerate(rows) if not any(s <= c < s + size - 1 for c in clip.cuts)
    ]
    if signed:
        sizes = np.abs(signed)
        expected = (
            np.mean(signed),
            np.std(signed),
            sizes.std(),
            *np.quantile(sizes, [0.5, 0.75, 0.95, 1]),
        )
        assert tuple(vars(stats.delta).values()) == pytest.approx(expected, abs=1e-7)


@given(clips(), st.integers(1, 8), st.integers(1, 5))
def test_triplets(clip, stride, step):
    t = clip.ticks.tolist()
    lefts = [
        left
        for left in range(0, len(t) - 2 * stride, step)
        if t[left + 2 * stride] > t[left]
        and not any(left <= c < left + 2 * stride for c in clip.cuts)
    ]
    table = hfps_audit.triplets(clip, stride, step=step)
    assert (table.left.tolist(), table.right.tolist()) == (lefts, [i + 2 * stride for i in lefts])
    d, slot = np.diff(t), SLOTS[clip]
    if hfps_audit.audit(clip).timing.timing_class == "uniform":
        assert set(table.t_true) <= {0.5}
    elif 9.95 <= slot <= 10.05:  # beyond that, 9 or 11 ticks is more than a rounding of one slot
        slots = np.where((d == 3) | (d == 12), d / float(slot), np.rint(d / 10))
        expected = [slots[i : i + stride].sum() / slots[i : i + 2 * stride].sum() for i in lefts]
        assert table.t_true.tolist() == pytest.approx(expected, abs=0.002)


def test_offsets_stay_exact_at_huge_timescales():
    clip = hfps_audit.Clip.from_ticks(np.arange(9000) * 10**12, 10**14)
    for size in (7, 8001):
        assert not hfps_audit.windows(clip, size, step=1).delta.any()


def test_longest_window_search_ends_on_a_long_uneven_clip():
    clip = hfps_audit.Clip.from_ticks(np.cumsum([10] * 20_000 + [12] * 9_000), 2400)
    longest = hfps_audit.audit(clip, window=[3, 5]).longest_window
    assert 19_999 <= longest < 20_400
    assert len(hfps_audit.windows(clip, longest).first) == 1


def test_timestamps():
    table = hfps_audit.timestamps(hfps_audit.Clip.from_ticks([50, 60, 80, 90, 500, 510], 1000, [3]))
    assert table.ticks.tolist() == [0, 10, 30, 40, 450, 460]
    assert table.interval_ticks.tolist() == [10, 20, 10, -1, 10, -1]
    assert table.held.tolist() == [False, True, False, False, False, False]


@pytest.mark.parametrize(
    ("declared", "given_fps", "seconds"),
    [
        (240.0, None, 1 / 240),
        (None, 120, 1 / 120),
        (240.0, 120, 1 / 120),
        (None, None, 1 / 30),
        (31.0, None, 1 / 30),
    ],
)
def test_slow_motion_gets_capture_seconds(declared, given_fps, seconds):
    tags = keyed_tags({"com.android.capture.fps": declared}) if declared else b""
    clip = read(movie(Track(np.arange(9) * 3000, 90000), tags=camera_tags() + tags))
    assert hfps_audit.timestamps(clip, capture_fps=given_fps).seconds[1] == pytest.approx(seconds)
    assert hfps_audit.windows(clip, 3, capture_fps=given_fps).span_seconds[0] == pytest.approx(
        2 * seconds
    )


def test_untrusted_clip_supplies_nothing():
    for call in (hfps_audit.windows, hfps_audit.clean_runs, hfps_audit.triplets):
        with pytest.raises(hfps_audit.UntrustedError):
            call(PADDED, 7)
    assert len(hfps_audit.windows(PADDED, 7, trust_encoded=True).first) > 50


TICKS = held_ticks(200, seed=3, onset=30)


def edit(first, stop):
    return int(TICKS[stop] - TICKS[first]), int(TICKS[first])


@pytest.mark.parametrize(
    ("track", "numbers"),
    [
        ({}, range(200)),
        ({"edits": [edit(19, 150)]}, range(19, 150)),
        ({"edits": [edit(110, 160), edit(7, 70)]}, [*range(110, 160), *range(7, 70)]),
        ({"edits": [edit(5, 61), edit(61, 120)]}, range(5, 120)),
        ({"in_moov": 0}, range(200)),
        ({"in_moov": 48}, range(200)),
        ({"in_moov": 0, "edits": [edit(19, 150)]}, range(200)),
    ],
    ids=["held", "trimmed", "reordered", "joined", "fragmented", "hybrid", "fragmented-edit"],
)
def test_listed_indices_are_the_right_pictures(tmp_path, track, numbers):
    path = tmp_path / "numbered.mov"
    path.write_bytes(movie(numbered_track(TICKS, **track), fragment_frames=48))
    pictures = np.array(decoded_numbers(path))
    assert pictures.tolist() == list(numbers)
    assert len(hfps_audit.timestamps(path).frame) == len(pictures)

    windows = hfps_audit.windows(path, 7, step=1)
    assert len(windows.first) > 20
    for first, last in zip(windows.first, windows.last, strict=True):
        assert set(np.diff(TICKS[pictures[first : last + 1]])) <= {10, 11}
    table = hfps_audit.triplets(path, 4)
    left, middle, right = (
        np.rint(TICKS[pictures[at]] * 239.9 / 2400)
        for at in (table.left, table.middle, table.right)
    )
    assert table.t_true.tolist() == ((middle - left) / (right - left)).tolist()
