"""`windows`, `triplets` and `timestamps`, and the recipe in the docs."""

import json
import subprocess
from pathlib import Path

import av
import numpy as np
import pytest

from tests.support import COMMAND, HELD, PADDED, UNIFORM, code_blocks, rows_of, write_clip

# One hold, after frame 4.
TICKS = [0, 10, 20, 30, 40, 60, 70, 80, 90, 100, 110, 120]


@pytest.fixture
def clip(cli):
    return write_clip("a.mov", TICKS, 1000)


def test_windows_rows_and_summary(cli, clip):
    outcome = cli("windows", clip, "--window", 3)
    assert outcome.out.splitlines() == [
        "path,first,label,last,label_seconds,span_seconds,delta,usable",
        "a.mov,0,1,2,0.010000000,0.020000000,0.000000000,true",
        "a.mov,5,6,7,0.070000000,0.020000000,0.000000000,true",
        "a.mov,8,9,10,0.100000000,0.020000000,0.000000000,true",
    ]
    assert outcome.code == 0
    assert "3 usable windows from 1 clip, covering 75% of 12 frames" in outcome.err
    assert "not a random sample" in outcome.err


def test_grid_all_and_index_base(cli, clip):
    out = cli(
        "windows",
        clip,
        "--window",
        3,
        "--step",
        3,
        "--start",
        1,
        "--all",
        "--index-base",
        1,
        "--format",
        "jsonl",
    ).out
    rows = [json.loads(line) for line in out.splitlines()]
    assert [(r["first"], r["label"], r["usable"]) for r in rows] == [
        (1, 2, True),
        (4, 5, False),
        (7, 8, True),
        (10, 11, True),
    ]
    assert rows[1]["delta"] == pytest.approx((40 - 130 / 3) / 30)
    assert len(rows_of(cli("windows", clip, "--window", 3, "--all").out)) == 10


def test_runs(cli, clip):
    assert [(r["first"], r["last"]) for r in rows_of(cli("windows", clip, "--runs").out)] == [
        ("0", "4"),
        ("5", "11"),
    ]
    assert [r["frames"] for r in rows_of(cli("windows", clip, "--runs", "--window", 7).out)] == [
        "7"
    ]


def test_even_window_is_a_usage_error(cli, clip):
    outcome = cli("windows", clip, "--window", 4)
    assert (outcome.code, outcome.out) == (2, "")
    assert "use 3 or 5" in outcome.err
    assert rows_of(cli("windows", clip, "--window", 4, "--allow-even").out)[0]["label"] == "2"


@pytest.mark.parametrize("command", [["windows", "--window", 7], ["triplets", "--stride", 4]])
def test_untrusted_and_unreadable_clips_are_named(cli, command):
    outcome = cli(*command, UNIFORM, PADDED)
    assert (outcome.code, {row["path"] for row in rows_of(outcome.out)}) == (1, {str(UNIFORM)})
    assert "padded.mp4" in outcome.err
    assert cli(*command, PADDED, "--trust-encoded").code == 0
    assert cli(*command, PADDED, "absent.mov").code == 3


def test_triplets(cli, clip):
    outcome = cli("triplets", clip, "--stride", 2, "--step", 3)
    assert outcome.out.splitlines()[:3] == [
        "path,left,middle,right,t_true",
        "a.mov,0,2,4,0.500000000",
        "a.mov,3,5,7,0.600000000",
    ]
    assert outcome.err.split()[-7:] == ["2", "3", "0.0333", "0.0471", "0.0000", "0.0500", "0.0900"]


def test_timestamps(cli, clip):
    lines = cli("timestamps", clip).out.splitlines()
    assert (lines[0], lines[5], lines[-1]) == (
        "frame,ticks,seconds,interval_ticks,held",
        "4,40,0.040000000,20,true",
        "11,120,0.120000000,,false",
    )
    assert cli("timestamps", clip, "--format", "mkv").out.startswith(
        "# timestamp format v2\n0.000000\n10.000000\n"
    )
    assert [
        float(s)
        for s in cli("timestamps", clip, "--format", "seconds", "--capture-fps", 1000).out.split()
    ] == pytest.approx(np.array(TICKS) / 10_000)
    assert cli("timestamps", clip, "-o", "t.jsonl").code == 0
    assert json.loads(Path("t.jsonl").read_text().splitlines()[-1])["interval_ticks"] is None
    assert cli("timestamps", PADDED).code == 0


def test_wrong_rate_is_named(cli):
    Path("pyproject.toml").write_text("[tool.hfps-audit]\nexpect-fps = 120")
    assert "not the expected 120" in cli("windows", UNIFORM, "--window", 7).err


def test_dash_is_standard_output(cli, clip):
    assert cli("timestamps", clip, "-o", "-").out == cli("timestamps", clip).out
    assert not Path("-").exists()


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-"])
def test_closed_standard_streams(closed):
    done = subprocess.run(
        ["sh", "-c", f'"$@" {closed}', "sh", *COMMAND, "triplets", HELD, "--stride", "4"],
        capture_output=True,
    )
    assert (done.returncode, done.stdout.count(b"\n")) == (0, 0 if closed == ">&-" else 893)


def test_output_survives_a_run_that_read_nothing(cli):
    Path("out.csv").write_text("earlier")
    assert cli("windows", "absent.mov", "--window", 7, "--output", "out.csv").code == 3
    assert Path("out.csv").read_text() == "earlier"


@pytest.mark.parametrize("name", ["=1+1.mov", "@a.mov", 'a,"b"\n\x1b100%s.mov', "caf\udce9.mov"])
def test_manifest_paths_load(cli, name):
    write_clip(name, TICKS)
    path = rows_of(cli("windows", ".", "--window", 3).out)[0]["path"]
    assert Path(path).samefile(name)
    assert path[0] not in "=@"


@pytest.mark.parametrize("output", [[], ["-o", "-"], ["-o", "/dev/stdout"]])
def test_rows_on_a_terminal_hold_no_escape_byte(cli, monkeypatch, output):
    write_clip("a\x1b.mov", TICKS)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert rows_of(cli("windows", ".", "--window", 3, *output).out)[0]["path"] == r"a\x1b.mov"


def test_ends_quietly_in_head(tmp_path):
    clip = write_clip(tmp_path / "long.mov", np.arange(100_000) * 10)
    with subprocess.Popen(
        [*COMMAND, "timestamps", clip], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_recipe_in_the_docs(tmp_path):
    with av.open(str(HELD)) as container:
        for number, frame in enumerate(container.decode(video=0)):
            frame.to_image().save(tmp_path / f"{number:06d}.png", compress_level=0)
    recipe = {}
    exec(code_blocks("docs/frames.md", "python")[0], recipe)

    blur, sharp = next(recipe["deblurring_pairs"](HELD, tmp_path))
    assert 0 < np.abs(blur - sharp).mean() < 0.02

    def loss(use_t):  # the ball moves 1 px a slot, so shifting it is a fair model
        def model(left, right, t):
            ball = [np.fft.rfft(picture[36, :, 0] > 0.6)[1] for picture in (left, right)]
            shift = np.angle(ball[0] / ball[1]) / (2 * np.pi) * 128
            return np.roll(left, round(shift * (t if use_t else 0.5)), axis=1)

        return np.mean(list(recipe["interpolation_losses"](model, HELD, tmp_path)))

    assert loss(use_t=True) < loss(use_t=False)


def test_mkv_times_have_a_line_for_every_stored_frame(cli):
    write_clip("a.mov", [0, 10, 20, 40, 50, 60], 1000, edits=[(40, 20)])
    lines = cli("timestamps", "a.mov", "--format", "mkv").out.splitlines()
    assert [float(line) for line in lines[1:]] == [0, 10, 20, 40, 50, 60]
