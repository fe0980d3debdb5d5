"""Clocks and counters as they are logged: dates, wraps, odd ticks, rows out of order, parts."""

from datetime import datetime, timedelta

import numpy as np
import pytest

import hfps_audit
from fixtures.lab import write_times
from tests.support import audit_bytes, ids, read, write_clip

SLOTS = np.delete(np.arange(303), [20, 250, 251])  # three frames are lost


def text(header, *columns):
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    return "\n".join([header, *rows, ""]).encode()


@pytest.mark.parametrize(
    "form",
    [
        "%H:%M:%S.%f",
        '"%H:%M:%S,%f"',
        "%I:%M:%S.%f %p",
        "%I:%M:%S.%f",
        "%M:%S.%f",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%d %H:%M:%S.%f-05:00",
        "%Y/%m/%d %H:%M:%S.%f",
        "%d.%m.%Y %H:%M:%S.%f",
        "%m/%d/%Y %I:%M:%S.%f %p",
        "%d/%m/%y %H:%M:%S.%f",
        "%d-%b-%Y %H:%M:%S.%f",
        '"%B %d, %Y %H:%M:%S.%f"',
        "%Y%m%d_%H:%M:%S.%f",
    ],
)
@pytest.mark.parametrize(
    "start", ["2024-03-04T23:59:59", "2023-12-31T23:59:59", "2024-03-04T12:59:59"]
)
def test_dates_and_times_of_day(form, start):
    moments = (
        datetime.fromisoformat(start) + timedelta(milliseconds=10 * n) for n in SLOTS.tolist()
    )
    cells = [moment.strftime(form) for moment in moments]
    for data in (text("frame,when", range(300), cells), text("when", cells)):
        clip = read(data)
        assert (clip.ticks.tolist(), clip.timescale) == ((SLOTS * 10_000).tolist(), 10**6)


def test_a_change_of_zone_is_no_gap():
    cells = ["2024-03-31T01:59:59.9+01:00", "2024-03-31T03:00:00.0+02:00", "2024-03-31T01:00:00.1Z"]
    assert read(text("time", cells)).ticks.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("unit", "step"),
    [("8ns", 625_000), ("0.1 us", 50_000), ("1/90000", 450), ("2.5ms", 2), ("µs", 5000)],
)
def test_any_length_of_tick(unit, step):
    result = audit_bytes(text("stamp", 10**12 + SLOTS * step), time_unit=unit)
    assert (result.nominal_fps, result.timing.missing_frames) == (200, 3)


@pytest.mark.parametrize("unit", ["", "8", "0ns", "-1s", "1/0", "min", 8])
def test_what_is_no_unit(unit):
    with pytest.raises(hfps_audit.SettingError):
        read(text("stamp", SLOTS), time_unit=unit)


@pytest.mark.parametrize(
    ("name", "stamps"),
    [
        ("us", (2**32 - 99_000 + SLOTS * 5000) % 2**32),
        ("us", (2**31 - 99_000 + SLOTS * 5000 + 2**31) % 2**32 - 2**31),
        ("time_us", SLOTS * 5000 % 2**16),
        ("ms", (65_000 + SLOTS * 5) % 2**16),
        ("seconds", [f"{(127 + n / 200) % 128:.6f}" for n in SLOTS]),
    ],
)
def test_a_clock_that_wraps(name, stamps):
    result = audit_bytes(text(f"frame,{name}", range(300), stamps))
    assert (result.nominal_fps, result.timing.missing_frames) == (200, 3)
    assert ids(result) == ["held-intervals"]


@pytest.mark.parametrize(
    "stamps",
    [
        np.r_[0:1500:10, 5:1500:10],  # sorted, these would be an even 200 fps
        np.r_[0:3000:10, 1005:3000:10],
        np.r_[5000:5200:10, 0:200:10],
        np.r_[0:61_000:10, 0:1000:10],
    ],
)
def test_a_clock_that_resets_is_neither_sorted_nor_unwrapped(stamps):
    assert ids(audit_bytes(text("ms", stamps))) == ["time-runs-backwards"]


def test_the_first_rows_may_be_out_of_order_too():
    assert read(text("ms", [10, 0, *range(20, 200, 10)])).ticks.tolist() == [*range(0, 200, 10)]


def test_rows_out_of_order_are_sorted_counted_and_named():
    order = np.r_[0:40, 41, 40, 42:100, 101:160, 100, 160:300]
    for data in (text("ms", SLOTS[order] * 5), text("frame,ms", SLOTS[order], SLOTS[order] * 5)):
        assert read(data).ticks.tolist() == (SLOTS * 5).tolist()
        result = audit_bytes(data)
        assert (result.timing.missing_frames, result.timing.cuts) == (3, 0)
        assert (
            result.findings[-1].message == "2 rows out of order, and sorted by time: line 43, 161"
        )


@pytest.mark.parametrize("period", [2**8, 2**12, 2**16, 2**32, 10_000])
@pytest.mark.parametrize("gone", [[], [99], [100], [99, 100, 101]])
@pytest.mark.parametrize("stride", [1, 2])
def test_a_frame_lost_where_a_counter_wraps(period, gone, stride):
    slots = np.delete(np.arange(150), gone)
    counts = (slots - 100) * stride % period
    result = audit_bytes(text("frame,ms", counts, slots * 10))
    assert (result.timing.missing_frames, result.timing.cuts) == (len(gone), 0)
    if (period, gone, stride) != (2**16, [100], 1):  # as GigE Vision counts, with nothing lost
        result = audit_bytes(text("frame,ms", counts, np.arange(len(slots)) * 10))
        assert (result.timing.missing_frames, result.timing.cuts) == (len(gone), 0)


def test_a_long_loss_at_a_wrap_needs_the_clock_and_a_restart_is_a_cut():
    slots = np.r_[0:230, 256:300]
    assert audit_bytes(text("frame,ms", slots % 256, slots * 10)).timing.missing_frames == 26
    restart = audit_bytes(text("frame,ms", slots % 256, np.arange(274) * 10))
    assert (restart.timing.missing_frames, restart.timing.cuts) == (0, 1)


def test_a_counter_s_stride_is_no_loss():
    rows = np.arange(50)
    assert audit_bytes(text("frame,ms", rows * 3, rows * 10)).verdict == "pass"
    skipping = audit_bytes(text("frame,ms", (rows + (rows > 9)) * 3, rows * 10))
    assert skipping.timing.missing_frames == 1


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("seen", [f"12:30:{n / 200:06.3f}" for n in SLOTS]),
        ("capture time", [f"12:30:{n // 200:02d}:{n % 200 * 5:03d}" for n in SLOTS]),
        ("capture", [f"12h30m{n / 200:06.3f}s" for n in SLOTS]),
        ("stamp", [hex(n * 5000) for n in SLOTS]),
        ("sensor", 10**9 + SLOTS * 40_001),
    ],
)
def test_a_real_clock_is_not_passed_over_for_an_even_column(name, cells):
    data = text(f"frame,time (ms),{name}", range(300), range(0, 1500, 5), cells)
    (finding,) = audit_bytes(data).findings
    assert (finding.id, name in finding.message) == ("unclear-times", True)
    assert audit_bytes(data, time_column=2).verdict == "pass"


@pytest.mark.parametrize(
    "cells",
    [
        [f"cam_{n * 5000}.raw" for n in range(300)],
        [f"frame {n}" for n in range(300)],
        [f"01:00:{n // 30:02d}:{n % 30:02d}" for n in range(300)],
        ["2024-05-01"] * 300,
        np.arange(300) * 0.25,
    ],
)
def test_other_columns_are_no_clocks(cells):
    assert audit_bytes(text("time (ms),note", range(0, 1500, 5), cells)).verdict == "pass"


def test_one_times_file_for_a_numbered_series(cli):
    for name, frames in (("1", 100), ("2", 148), ("10", 50)):
        write_clip(f"d/cam{name}.mp4", np.arange(frames) * 80)
    write_times("d/t.csv", np.delete(np.arange(303), [20, 101, 200, 280, 281]) * 5000)
    first, last, second = hfps_audit.audit_many("d", times="{dir}/t.csv")
    parts = [(each.frames, each.timing.missing_frames) for each in (first, second, last)]
    assert parts == [(100, 1), (148, 1), (50, 2)]
    assert ["fragment-gap" in ids(each) for each in (first, second, last)] == [False, True, False]
    assert hfps_audit.read_clip("d/cam10.mp4", times="d/t.csv").series.endswith("cam1.mp4")

    write_clip("d/cam2.mp4", np.arange(147) * 80)
    results = hfps_audit.audit_many("d", times="{dir}/t.csv")
    assert [ids(result) for result in results] == [["times-mismatch"]] * 3
