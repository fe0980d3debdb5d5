"""Folders as they really are, the config file and the file list."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from rich.cells import cell_len

import hfps_audit
from tests.support import COMMAND, HELD, UNIFORM, write_clip

EVEN = np.arange(20) * 10


def paths(outcome):
    return [clip["path"] for clip in outcome.json["clips"]]


def test_folder_search(cli):
    clips = ["d/B.MOV", "d/[x] y/клип.Mp4", "d/a.3g2", "d/e/f/c.m4v", "d/g.3GP"]
    for name in [
        *clips,
        "d/._B.MOV",
        "d/.cache/h.mov",
        "d/GL01.LRV",
        "d/B.AAE",
        "k.bin",
    ]:
        write_clip(name, EVEN)
    os.symlink("..", "d/e/loop")
    os.symlink("B.MOV", "d/A-link.mov")
    outcome = cli("d", "./d/a.3g2", "d/e", "k.bin", "--format", "json")
    assert paths(outcome) == [*clips, "k.bin"]
    assert outcome.code == 0


@pytest.mark.parametrize("name", ["b.wmv", "day2", "2024.05"])
def test_nothing_is_skipped_in_silence(cli, name):
    write_clip("d/a.mov", EVEN)
    os.symlink("/nowhere/notes.txt", "d/notes.txt")
    if name == "b.wmv":
        Path("d", name).write_bytes(b"\x30\x26\xb2\x75" + bytes(40))
    else:
        os.symlink("/nowhere/footage", f"d/{name}")
    for style in ("text", "json", "csv", "github"):
        outcome = cli("d", "--format", style)
        assert (outcome.code, name in outcome.out) == (3, True)
    assert cli("windows", "d", "--window", 3).code == 3
    assert cli("d", "--exclude", name).code == 0


def test_columns_stay_aligned_beside_a_long_name(cli):
    for name in ("a.mov", "b" * 70 + ".mov", "映像.mov"):
        write_clip(name, EVEN)
    assert {cell_len(line) for line in cli(".").out.splitlines()[:3]} == {6 + 74 + 2 + 9}


def test_clips_with_one_name_are_extracted_apart(cli):
    for name in ("a/IMG.mov", "b/IMG.mov", "IMG.mov", "IMG.mp4", "I G.mov", "I+G.mov"):
        write_clip(name, EVEN)
    clips = cli(".", "--format", "json").json["clips"]
    assert len({clip["extract_command"].split()[-1] for clip in clips}) == 6


@pytest.mark.parametrize(
    ("content", "finding"),
    [
        (b"", "empty-file"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "lfs-pointer"),
        (b"\x1a\x45\xdf\xa3" + bytes(40), "malformed"),
        (b"\x06\x0e\x2b\x34" + bytes(40), "other-container"),
        (b"\xed\xfe\0\0" + bytes(40), "other-container"),
        (b"just some text in a file", "not-a-movie"),
        (HELD.read_bytes()[:9000], "no-moov"),
        (HELD.read_bytes()[:-100], "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file_gets_a_record_and_the_batch_goes_on(cli, content, finding):
    Path("a.mov").write_bytes(content)
    write_clip("b.mov", EVEN)
    bad, good = cli(".", "--format", "json").json["clips"]
    assert (bad["verdict"], bad["findings"][0]["id"], good["verdict"]) == ("error", finding, "pass")


def test_unreadable_file_and_folder(cli, monkeypatch):
    def denying(real, name):  # root may read anything, so the refusal is simulated
        def call(path, *rest):
            if str(path).endswith(name):
                raise PermissionError(13, "Permission denied")
            return real(path, *rest)

        return call

    for name in ("a.mov", "locked/b.mov"):
        write_clip(name, EVEN)
    os.symlink("gone.mov", "z.mov")
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", denying(os.open, "a.mov"))
        patch.setattr(os, "scandir", denying(os.scandir, "locked"))
        clips = cli(".", "--format", "json").json["clips"]
    assert [c["findings"][0]["id"] for c in clips] == [
        "unreadable",
        "unreadable-folder",
        "not-found",
    ]


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("raw", "bc"),
        ("raw/", "bc"),
        ("d/raw/*", "bc"),
        ("**/raw/**", "bc"),
        ("*.mp4", "ac"),
        ("[x].mov", "ab"),
        ("ra", "abc"),
    ],
)
def test_exclude(cli, pattern, left):
    names = {"a": "d/raw/a.mov", "b": "d/sub/b.mp4", "c": "d/x/[x].mov"}
    for name in names.values():
        write_clip(name, EVEN)
    assert paths(cli("d", "--exclude", pattern, "--format", "json")) == [names[key] for key in left]


def test_exclude_ignores_the_folders_above(cli, tmp_path):
    for name in ("raw/d/a.mov", "raw/d/raw.mov"):
        write_clip(name, EVEN)
    assert paths(cli(tmp_path / "raw/d", "--exclude", "raw*", "--format", "json")) == [
        f"{tmp_path}/raw/d/a.mov"
    ]
    assert cli("raw/d/a.mov", "--exclude", "raw").code == 3


def test_min_usable_in_the_config_does_not_block_other_commands(cli):
    Path("pyproject.toml").write_text("[tool.hfps-audit]\nmin-usable = 0.3")
    assert [
        cli(*words).code for words in (["timestamps", HELD], [HELD, "--window", 7], [HELD])
    ] == [0, 0, 2]


def test_file_list_as_people_save_it(cli):
    for name in ("a b.mov", "é.mov", "#1.mov"):
        write_clip(name, EVEN)
    Path("list.txt").write_bytes('\ufeff"a b.mov"\r\n\r\n# a comment\r\n é.mov \r\n#1.mov'.encode())
    assert paths(cli("--files-from", "list.txt", "--format", "json")) == [
        "#1.mov",
        "a b.mov",
        "é.mov",
    ]
    Path("list.txt").write_text("a b.mov\n", "utf-16")
    assert "save it as UTF-8" in cli("--files-from", "list.txt").err
    assert subprocess.run([*COMMAND, "--files-from", "-"], input=b"a b.mov\n").returncode == 0


def test_batch_view(cli):
    shutil.copy(HELD, "a.mov")
    shutil.copy(UNIFORM, "b.mov")
    outcome = cli(".", "--window", 7)
    assert [line.split()[:2] for line in outcome.out.splitlines()[:2]] == [
        ["PASS", "b.mov"],
        ["FAIL", "a.mov"],
    ]
    assert "Frames 480 900" in outcome.flat
    assert outcome.out.endswith("FAIL  2 clips: 1 pass, 1 fail\n")
    assert "b.mov" not in cli(".", "--quiet").out
    assert cli("b.mov", "--quiet").out == ""


def test_config_is_found_and_flags_win(cli, monkeypatch):
    Path("pyproject.toml").write_text(
        "\ufeff[tool.hfps-audit]\nwindow = [7]\nmin-usable = 0.3\ntrust-encoded = true\n"
    )
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    assert cli(HELD).code == 0
    outcome = cli(HELD, "--min-usable", 0.9, "--no-trust-encoded", "--format", "json")
    policy = outcome.json["policy"]
    assert (outcome.code, policy["min_usable"], policy["trust_encoded"]) == (1, 0.9, False)
    assert policy["origins"] == {
        "window": "../pyproject.toml",
        "min_usable": "command line",
        "trust_encoded": "command line",
    }
    assert "window 7, min-usable 0.3, trust-encoded (../pyproject.toml)" in cli(HELD).flat
    Path("gate.toml").write_text("expect-fps = 120")
    assert cli(UNIFORM, "--config", "gate.toml").code == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[tool.hfps-audit]\nexpect_fps = 240", "did you mean 'expect-fps'"),
        ("[tool.hfps_audit]\nwindow = 7", "must be spelled [tool.hfps-audit]"),
        ("[hfps-audit]\nwindow = 7", "must be spelled"),
        ("window = 8\n[tool.hfps-audit]\nstride = 2", "move it below"),
        ('[tool.hfps-audit]\ntrust-encoded = "false"', "true or false"),
        ("[tool.hfps-audit]\nwindow = 7\nmin-usable = 25", "0.25 is 25%"),
        ("[tool.hfps-audit]\nwindow = 7,11", "line 2"),
    ],
)
def test_wrong_config_is_an_error(cli, text, words):
    Path("pyproject.toml").write_text(text)
    outcome = cli(UNIFORM)
    assert outcome.code == 2
    assert words in outcome.err


@pytest.fixture
def many(tmp_path):
    for number in range(1500):
        os.link(
            shutil.copy((HELD, UNIFORM)[number % 2], tmp_path / "x"), tmp_path / f"{number}.mov"
        )
        os.unlink(tmp_path / "x")
    return tmp_path


def test_output_does_not_depend_on_jobs(many):
    one, two = (
        subprocess.run(
            [*COMMAND, many, "--window", "7", "--format", "json", "--jobs", jobs],
            capture_output=True,
        )
        for jobs in "12"
    )
    assert (one.stdout, one.stderr, one.returncode) == (two.stdout, two.stderr, 1)
    assert one.stdout.count(b'"held-intervals"') == 750


def test_ctrl_c_stops_without_a_traceback_or_a_partial_file(many):
    sizes = ",".join(map(str, range(1, 99, 2)))
    command = [*COMMAND, "windows", many, "--window", sizes, "--all", "--output", many / "out.csv"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not list(many.glob(".*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read().strip()) == (130, b"")
    assert all(path.suffix == ".mov" for path in many.iterdir())


def test_audit_many():
    results = hfps_audit.audit_many(HELD.parent, exclude=["*.mp4"], window=7)
    assert [(Path(r.path).name, r.verdict) for r in results] == [
        ("held.mov", "fail"),
        ("uniform.mov", "pass"),
    ]
