"""Times files: what is read, what is asked for, and what is refused."""

import io
from pathlib import Path

import numpy as np
import pytest

import hfps_audit
from fixtures.lab import write_times
from fixtures.timing import held_ticks, uniform_ticks
from tests.support import audit_bytes, ids, read, validate_report, write_clip

ROWS = [(0, "0.000"), (1, "4.125"), (2, "8.250"), (3, "16.500"), (4, "20.625")]
TICKS = [0, 4125, 8250, 16500, 20625]


def table(header, row, end="\n"):
    return end.join([header, *(row.format(n, t, c=t.replace(".", ",")) for n, t in ROWS), ""])


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        table("frame,time_ms", "{},{}"),
        table("\ufeffframe,Time Stamp (ms)", "{},{}", "\r\n"),
        table("frame,timeMs", "{},{}", "\r"),
        table("frame;Zeit [ms]", "{};{c}"),
        table("frame\tms", "{}\t{c}"),
        table("# frame  time [ms]", "  {}   {} "),
        table("frame milliseconds", "{} {c}"),
        table('"frame","t (ms)"', '"{}","{c}"'),
        table("frame, msec,", "{}, {},"),
        table("Take 3,\nrate,240\n,\nframe,ms", "{},{}", "\n\n") + ",\n# end\n",
        table("frame,time\n-,ms", "{},{}"),
        table("note,ms", '"a, b",{1}'),
        table("# timecode format v2", "{1}") + "\0" * 5000,
        table("# timestamp format v2", "{c}"),
        table("ms", "{c}"),
    ],
)
def test_files_as_people_save_them(text):
    clip = read(text.encode())
    assert (clip.ticks.tolist(), clip.timescale, clip.media) == (TICKS, 10**6, None)


@pytest.mark.parametrize(
    ("text", "ticks", "timescale"),
    [
        ("#t [ns]\n1403715273262142977\n1403715273262142980\n", [0, 3], 10**9),
        ("seconds\n1700000000.999999999\n1700000001.000000002\n", [0, 3], 10**9),
        ("seconds\n-0.02\n-0.01\n0\n.01\n+0.03\n", [0, 1, 2, 3, 5], 100),
        ("seconds\n0.0\n0.09999999999999999\n0.2\n", [0, 10**8, 2 * 10**8], 10**9),
        ("us\n0.000000000000000000e+00\n6.250000000000000000e+03\n", [0, 6250], 10**6),
        ("s\n9.5e-02\n1.0e-01\n1.2e+01\n", [0, 5, 11905], 1000),
        ("s\n5e-05\n0.0001\n", [0, 5], 10**5),
        ("at\n2022-06-13T23:59:59.99+01:00\n2022-06-14T00:00:00.01+01:00\n", [0, 2], 100),
        (",1,500\n1503,2,2003\n1502,3,3505\n", [0, 1503, 3005], 10**6),
        ("0.000000 a/0.png\n0.038766 a/1.png\n", [0, 38766], 10**6),
        ("n,at\n0,2024-05-01 10:00:00\n1,2024-05-01 10:00:01\n", [0, 1], 1),
        ("SECONDS,VALUE.CHUNKDATA.TIMESTAMP\n1.5,100\n1.6,107\n", [0, 7], 10**9),
        ("Seconds,Value.ChunkData.Timestamp\n1.5,100\n1.6,107\n", [0, 7], 10**9),
    ],
)
def test_times_stay_exact(text, ticks, timescale):
    clip = read(text.encode())
    assert (clip.ticks.tolist(), clip.timescale) == (ticks, timescale)


def test_many_blocks_and_line_numbers():
    ticks = np.arange(100_000) * 4167
    lines = ["frame,seconds", *(f"{n},{t / 1e6:.6f}".rstrip("0") for n, t in enumerate(ticks))]
    assert np.array_equal(read("\n".join(lines).encode()).ticks, ticks)
    lines[90_000] = "89999,1.5"
    assert "line 90,001: '1.5'" in audit_bytes("\n".join(lines).encode()).findings[0].message


@pytest.mark.parametrize(
    "array",
    [
        1700000000 + np.array(TICKS) / 1e6,
        np.float32(TICKS) / np.float32(1e6),
        np.array([np.arange(5), np.array(TICKS) / 1e6]),
        np.rec.fromarrays([np.arange(5), np.array(TICKS) / 1e6], names="frame,time"),
    ],
)
def test_arrays(array):
    clip = read(npy(array), time_unit="s")
    assert (clip.ticks.tolist(), clip.timescale) == (TICKS, 10**6)


@pytest.mark.parametrize(
    ("data", "finding", "words"),
    [
        (b"0\n6250\n12500\n", "unclear-times", "0.16 fps in ms, 160 fps in us"),
        (b"timestamp\n1700000000.00\n1700000000.01\n", "unclear-times", "100 fps in s"),
        (b"time (100 ns)\n0\n10\n20\n", "unclear-times", "--time-unit"),
        (b"host_s,cam_us\n1.0,0\n1.1,50\n", "unclear-times", "10 fps in s; or column 2"),
        (b"4,839\n9,678\n14,517\n", "unclear-times", "decimal comma"),
        (b"# timecode format v1\n0\n9\n", "unclear-times", "only v2"),
        (b"frame\n0\n1\n2\n", "unclear-times", "--time-column"),
        (b"n,ms\n0,0\n1,10\n\n2,5\n3,30\n4,40\n", "time-runs-backwards", "line 5"),
        (b"n,ms\n0,0\n1,10\n2\n3,30\n", "bad-times", "line 4"),
        (b"ms\n0.0\n10.0\n20.-5\n30.0\n", "bad-times", "line 4"),
        (b"t\n1:00:00.0\n1:00:00.1\n1:00:00.x\n1:00:00.3\n", "bad-times", "line 4"),
        (
            b"t\n01/02/2024 1:00:00\n01/02/2024 1:00:01\n05/02/2024 1:00:02\n",
            "unclear-times",
            "month",
        ),
        (b"PK\3\4" + bytes(40), "bad-times", "spreadsheet"),
        (b"1\n00:00:00,000 --> 00:00:00,033\nFrameCnt: 1\n", "bad-times", "subtitle"),
        (b"II*\0" + bytes(40), "other-container", "TIFF"),
        (b"ms,gain\nabout 0,1\n10,1\n20,1\n30,1\n", "bad-times", "line 2"),
        (b"ms\nNaN\n10\n20\n30\n", "bad-times", "line 2"),
        (b"ms\n0\n10\n#N/A\n30\n", "bad-times", "line 4"),
        (b"ms\n0\n10\n1.2.3\n30\n", "bad-times", "line 4"),
        (b"ms\n0\n10\n-\n30\n", "bad-times", "line 4"),
        (b"n,ms\n0,0\n1,\n2,20\n3,30\n", "bad-times", "line 3"),
        (b'n,ms\n0,0\n1,10\n2,"20\n3,30\n', "bad-times", "line 4"),
        (b'n,ms\n0,"1,000"\n1,"1,033"\n', "bad-times", "thousands"),
        (b"ns\n0\n1\n99999999999999999999\n", "bad-times", "line 4"),
        (b"ns\n0\n1\n999999999999999999\n", "too-large", "line 4"),
        (npy(np.array([{}, {}])), "bad-times", "objects"),
        (npy(np.arange(9.0))[:-8], "bad-times", "cut short"),
    ],
)
def test_what_cannot_be_read_is_named(data, finding, words):
    (found,) = audit_bytes(data).findings
    assert (found.id, words in found.message) == (finding, True), found.message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_encodings(encoding):
    text = "Bild;Größe;Zeit [µs]\r\n" + "".join(f"{n};groß;{t}\r\n" for n, t in enumerate(TICKS))
    clip = read(text.encode(encoding))
    assert (clip.ticks.tolist(), clip.timescale) == (TICKS, 10**6)


def test_huge_files_are_refused(cli):
    with open("b.csv", "wb") as file:
        file.truncate(2 << 30)
    assert ids(hfps_audit.audit("b.csv")) == ["too-large"]


def test_column_and_unit_flags(cli):
    write_times("t.csv", (f"{n / 10},{n * 50}" for n in range(9)), "host_s,cam")
    for column in ("cam", 2):
        report = cli("t.csv", "--time-column", column, "--time-unit", "ms", "--format", "json").json
        validate_report(report)
        assert report["clips"][0]["nominal_fps"] == 20
    assert "there are column 1 ('host_s')" in cli("t.csv", "--time-column", 3).flat
    assert cli("t.csv", "--time-unit", "min").code == 2


def test_a_counter_says_what_was_lost():
    counts = [65530, 65531, 65532, 65535, 1, 2, 3, 4, 5]  # it skips two, then wraps
    data = "".join(f"{count},{10 * row}\n" for row, count in enumerate(counts))
    data = f"FrameID,ms\n{data}".encode()
    result = audit_bytes(data)
    assert (result.verdict, result.timing.missing_frames) == ("fail", 2)
    assert hfps_audit.windows(io.BytesIO(data), 3, step=1).first.tolist() == [0, 3, 4, 5, 6]
    assert hfps_audit.triplets(io.BytesIO(data), 1).t_true[1] == 0.25


def test_a_count_of_something_else_loses_no_frames():
    rows = "".join(f"{10 * row},{row * row}\n" for row in range(20))
    assert audit_bytes(f"ms,wheel_count\n{rows}".encode()).verdict == "pass"


@pytest.mark.parametrize("style", ["csv", "jsonl", "seconds", "mkv"])
@pytest.mark.parametrize(
    ("ticks", "timescale"), [(held_ticks(300), 2400), (uniform_ticks(300, 240, 600), 600)]
)
def test_our_own_output_reads_back(cli, style, ticks, timescale):
    write_clip("a.mov", ticks, timescale)
    cli("timestamps", "a.mov", "--format", style, "-o", "t")
    clip = hfps_audit.read_clip("t")
    assert (clip.ticks.tolist(), clip.timescale) == (ticks.tolist(), timescale)


@pytest.mark.parametrize("style", ["csv", "jsonl", "mkv"])
def test_cuts_and_hidden_frames_read_back(cli, style):
    write_clip("a.mov", np.arange(40) * 10, edits=[(100, 200), (100, 50)])
    cli("timestamps", "a.mov", "--format", style, "-o", "t")
    clip = hfps_audit.read_clip("a.mov", times="t")
    assert (clip.frames, clip.cuts.tolist()) == (20, [9])
    assert hfps_audit.audit(clip).timing.held_intervals == 0
    if style != "mkv":
        assert hfps_audit.read_clip("t").cuts.tolist() == [9]


def test_times_for_a_batch(cli):
    for name, rows in (("a", 9), ("b", 8)):
        write_clip(f"d/{name}.mov", np.arange(9) * 10)
        write_times(f"d/{name}.csv", np.arange(rows) * 5000)
    write_clip("d/c.mov", np.arange(9) * 10)
    Path("pyproject.toml").write_text('[tool.hfps-audit]\ntimes = "{dir}/{stem}.csv"')
    a, b, c = cli("d", "--format", "json").json["clips"]
    assert (a["verdict"], a["nominal_fps"]) == ("pass", 200)
    assert "8 rows for 9 frames" in b["findings"][0]["message"]
    assert c["findings"][0]["id"] == "no-times"
    assert "one of the inputs" in cli("d", "--report", "d/b.csv").err
    assert "one of the inputs" in cli("timestamps", "d/a.mov", "-o", "d/a.csv").err
