"""The audit command: its report, exit codes and start-up."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

from fixtures.footage import numbered_track
from fixtures.movie import atom, camera_tags, keyed_tags, movie
from fixtures.timing import uniform_ticks
from tests.support import COMMAND, HELD, PADDED, UNIFORM, write_clip


@pytest.mark.parametrize("style", ["text", "json", "csv", "github"])
@pytest.mark.parametrize(
    ("paths", "code"),
    [([UNIFORM], 0), ([HELD], 1), ([PADDED], 1), ([HELD, "absent.mov"], 3), (["."], 3)],
)
def test_exit_codes(cli, style, paths, code):
    assert cli(*paths, "--window", 7, "--format", style).code == code


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--window", "7"],
        [UNIFORM, "--window", "x"],
        [UNIFORM, "--window", "0"],
        [UNIFORM, "--nope"],
        [UNIFORM, "--min-usable", "0.2"],
        [UNIFORM, "--report", "a.txt"],
        [UNIFORM, "--frames-dir", "absent"],
        [UNIFORM, HELD, "--frames-dir", "."],
    ],
)
def test_wrong_usage(cli, arguments):
    outcome = cli(*arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert "hfps-audit" in outcome.err


def test_failure_says_where_and_what_next(cli):
    write_clip("a.mov", np.delete(np.arange(1000) * 10, 481), tags=camera_tags("Phone 1"))
    outcome = cli("check", "a.mov", "--window", 7)
    assert outcome.out.startswith("FAIL  a.mov\n      Phone 1 · H.264 1920×1080 · 999 frames")
    assert "1 of 998 intervals held (0.1%), the first after frame 480 (2.00 s)" in outcome.flat
    assert "987 (99.4%)" in outcome.out
    assert "✓ Source written by Phone 1" in outcome.flat
    assert "Seeking by frame index is unsafe" in cli("explain", "a.mov").flat
    assert "hfps-audit windows a.mov --window 7" in outcome.out
    assert max(len(line) for line in outcome.out.splitlines()) <= 80
    assert "\x1b" not in outcome.out


def test_unverified_shows_passed_checks_and_the_way_on(cli):
    text = cli(PADDED, "--window", 7).flat
    assert all(part in text for part in ("UNVERIFIED", "✓ Timing", "✓ Parity", "--decode"))
    assert "ffmpeg" not in text


def test_without_a_window_parity_is_not_checked(cli):
    for text in (cli(UNIFORM).flat, cli(UNIFORM, HELD).flat):
        assert (text.count("no window"), text.count("not checked")) == (1, 1)


def test_choosing_a_window(cli):
    write_clip("a.mov", np.delete(np.arange(100) * 10, [30, 71]))
    outcome = cli("a.mov", "--window", "1,5,13", "--window", 61, "--stride", 4)
    assert "longest odd window that this clip can supply is 39" in outcome.flat
    assert "Triplets" in outcome.out


def test_location_never_appears(cli):
    tags = keyed_tags({"com.apple.quicktime.location.ISO6709": "+48.8577+002.2950/"})
    write_clip(
        "a.mov",
        np.arange(9),
        tags=camera_tags()
        + tags
        + atom(b"udta", atom(b"\xa9xyz", b"\0\x12\0\0+48.8577+002.2950/")),
    )
    for arguments in (
        ["a.mov"],
        ["a.mov", "--format", "json"],
        ["explain", "a.mov"],
        ["atoms", "a.mov"],
    ):
        outcome = cli(*arguments)
        assert outcome.code == 0
        assert "48.8577" not in outcome.out


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_pipe_that_is_not_utf8(tmp_path, encoding):
    shutil.copy(HELD, tmp_path / "клип.mov")
    done = subprocess.run(
        [*COMMAND, "клип.mov", "--window", "7"],
        cwd=tmp_path,
        capture_output=True,
        env={**os.environ, "PYTHONIOENCODING": encoding},
    )
    assert (done.returncode, done.stderr) == (1, b"")
    assert "x Timing" in done.stdout.decode("ascii")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "rich"}),
        (["--version"], {"numpy", "rich"}),
        (["synth", "--help"], {"numpy", "av"}),
        ([str(HELD), "--format", "json"], {"rich", "av", "cv2", "pymp4", "fsspec", "matplotlib"}),
        (
            [str(HELD), str(UNIFORM)],
            {"rich", "av", "cv2", "pymp4", "fsspec", "matplotlib", "multiprocessing"},
        ),
    ],
)
def test_imports_only_what_it_uses(arguments, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments],
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout
    assert "click" in imported
    assert not imported & unwanted


def test_missing_extra_is_one_line(cli, monkeypatch):
    monkeypatch.setattr("hfps_audit.model.errors.find_spec", lambda _: None)
    for arguments, extra in (
        ([HELD, "--decode"], "video"),
        ([HELD, "--report", "a.html"], "plot"),
        (["s3://b/a.mov"], "remote"),
    ):
        outcome = cli(*arguments)
        assert (outcome.code, outcome.err.count("\n")) == (2, 1)
        assert f"pip install 'hfps-audit[{extra}]'" in outcome.err


@pytest.mark.parametrize(
    ("images", "words"),
    [
        (80, "one for each frame"),
        (100, "ignored the edit list"),
        (90, "filled in copies"),
        (79, "vfr"),
        (11, "30 fps"),
        (0, "no image"),
    ],
)
def test_frames_dir(cli, tmp_path, images, words):
    write_clip("a.mov", np.delete(np.arange(110) * 10, range(20, 40, 2)), edits=[(900, 0)])
    for name in [f"{n}.PNG" for n in range(images)] + ["._0.png", "notes.txt"]:
        (tmp_path / name).touch()
    outcome = cli("a.mov", "--frames-dir", ".", "--window", 3, "--min-usable", 0.1)
    assert outcome.code == (0 if images == 80 else 1)
    assert words in outcome.flat
    assert "ffmpeg -i a.mov" in outcome.flat


def test_extraction_command_is_quoted(cli):
    write_clip("it's $(a):50%.mov", np.arange(9))
    words = shlex.split(
        cli("it's $(a):50%.mov", "--format", "json").json["clips"][0]["extract_command"]
    )
    assert words[:3] == ["ffmpeg", "-i", "./it's $(a):50%.mov"]
    assert words[-5:-1] == ["-fps_mode", "passthrough", "-start_number", "0"]
    assert re.fullmatch(r"frames/it_s_a_50_\w+/%06d.png", words[-1])


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="runs the printed ffmpeg command")
@pytest.mark.parametrize(
    ("edits", "numbers"),
    [
        ([(300, 130)], range(13, 43)),
        ([(0, 0)], range(60)),
        ([(100, 50), (800, 150, 0.25)], range(5, 35)),
        ([(100, 0), (50, -1), (100, 300)], [*range(10), *range(30, 40)]),
    ],
)
def test_printed_command_writes_the_audited_frames(cli, tmp_path, edits, numbers):
    from PIL import Image

    from fixtures.footage import read_number

    (tmp_path / "a\nb.mov").write_bytes(movie(numbered_track(np.arange(60) * 10, edits=edits)))
    lines = [
        line
        for line in cli("explain", "a\nb.mov").out.splitlines()
        if line.startswith(("    mkdir", "    ffmpeg"))
    ]
    subprocess.run(["bash", "-c", "\n".join(lines)], check=True, stdin=subprocess.DEVNULL)
    images = sorted(tmp_path.glob("frames/a_b*/*"))
    assert [read_number(np.asarray(Image.open(p).convert("L"))) for p in images] == list(numbers)


@pytest.mark.parametrize("sizes", ["7", "7,11,13"])
@pytest.mark.parametrize(("path", "most_lines"), [(HELD, 20), (UNIFORM, 12)])
def test_report_fits_one_screen(cli, path, most_lines, sizes):
    shutil.copy(path, "a.mov")
    text = cli("a.mov", "--window", sizes).out
    assert len(text.splitlines()) <= most_lines
    assert max(map(len, text.splitlines())) <= 80
    assert re.search(r"residual [\d.]+ ticks.*δ sd 0\.\d{4}", text, re.DOTALL)
    assert (text.count("hfps-audit "), re.findall("P3|ffmpeg|continuous", text)) == (1, [])


@pytest.mark.parametrize(
    ("fps", "timescale", "said"),
    [
        (240, 600, "step of 1.67 ms makes 300 and 200 fps alternate"),
        (240, 1000, "step of 1 ms makes 250 and 200 fps alternate"),
        (239.9, 2400, None),  # one long interval in 240
        (240, 2400, None),
        (239.7, 90_000, None),  # 375 and 376 ticks are one rate to the eye
    ],
)
def test_clock_step_is_shown_where_two_rates_alternate(cli, fps, timescale, said):
    write_clip("a.mov", uniform_ticks(1000, fps, timescale), timescale)
    for text in (cli("a.mov").flat, cli("explain", "a.mov").flat):
        assert said in text if said else "alternate" not in text


def test_gopro_chapters_are_labelled(cli):
    for name in ("GX010042", "GX020042", "GX010043", "other/GX010042", "GOPR0007", "GP010007"):
        write_clip(f"{name}.MP4", np.arange(9))
    assert dict(re.findall(r"(\S+)\.MP4 .*(chapter .*)", cli(".").out)) == {
        "GX010042": "chapter 1 of GX010042",
        "GX020042": "chapter 2 of GX010042",
        "GOPR0007": "chapter 1 of GOPR0007",
        "GP010007": "chapter 2 of GOPR0007",
    }
    assert "chapter 2 of GX010042" in cli("GX020042.MP4").flat


def test_terminal_gets_colour_and_warnings_wrapped_at_words():
    pty = pytest.importorskip("pty")

    def on_terminal(*arguments, **variables):
        reader, writer = pty.openpty()
        variables = {**os.environ, "COLUMNS": "50", "TERM": "xterm", "NO_COLOR": "", **variables}
        subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=writer, env=variables)
        text = os.read(reader, 4096).decode()
        os.close(reader), os.close(writer)
        return text

    lines = on_terminal("windows", UNIFORM, "--window", "8").splitlines()
    assert (len(lines), max(map(len, lines)) <= 50) == (2, True)
    assert "so it has no middle frame: use 7 or 9" in " ".join(" ".join(lines).split())
    assert on_terminal(UNIFORM).startswith("\x1b[1;32mPASS")
    assert on_terminal(UNIFORM, NO_COLOR="1").startswith("\x1b[1mPASS")
