"""The commands that a report prints are run as printed."""

import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from fixtures.movie import encoder_tag
from tests.support import PADDED, UNIFORM, stream_copy, write_clip

EXPORTED = encoder_tag("HandBrake")


def printed(outcome):
    """The words of the report's one command, as a real shell splits them."""
    (line,) = [line for line in outcome.out.splitlines() if line.startswith("    hfps-audit ")]
    words = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {line}"])
    return words.decode().split("\0")[1:-1]


def verdicts(cli, words):
    clips = cli(*words, "--format", "json").json["clips"]
    return {Path(clip["path"]).name: clip["verdict"] for clip in clips}


def test_follow_up_sees_the_clip_as_the_audit_did(cli):
    write_clip("a.mov", np.delete(np.arange(99) * 10, 50), tags=EXPORTED)
    Path("pyproject.toml").write_text("[tool.hfps-audit]\ndecode = true")
    flags = "--allow-even --trust 'a*' --no-decode --capture-fps 959.04 --track 1"
    words = printed(cli("a.mov", "--window", "1,8", "--stride", 2, *shlex.split(flags)))
    assert shlex.join(words) == f"windows a.mov --window 8 {flags}"
    assert cli(*words).code == 0


def test_clip_without_a_usable_window_is_sent_to_explain(cli):
    write_clip("a.mov", np.cumsum([10, 20] * 40))
    assert printed(cli("a.mov", "--window", 7)) == ["explain", "a.mov"]


@pytest.mark.parametrize("name", ["it's $(a) *.mov", "[1] a?.mov", "-a\nb.mov", "../up.mov"])
def test_trust_command_vouches_for_that_clip_only(cli, monkeypatch, name):
    Path("here").mkdir()
    monkeypatch.chdir("here")
    others = ["it's $(a) b.mov", "1 ab.mov"]
    for path in (name, *others):
        write_clip(path, np.arange(30) * 10, tags=EXPORTED)
    words = printed(cli("--window", 7, "--", name))
    words.remove("--decode")  # these clips have no pictures
    assert verdicts(cli, words + others) == {
        Path(name).name: "pass",
        **dict.fromkeys(others, "unverified"),
    }


def test_trust_command_passes_a_true_copy_and_not_a_padded_one(cli):
    Path("d").mkdir()
    shutil.copy(PADDED, "d/padded.mp4")
    shutil.copy(UNIFORM, "d/camera.mov")
    stream_copy(UNIFORM, "d/copy.mov", keep_tags=False)
    write_clip("d/raw/skipped.mov", np.arange(9), tags=EXPORTED)
    audit = ["d", "--window", "7", "--exclude", "raw"]
    assert verdicts(cli, audit)["copy.mov"] == "unverified"
    words = printed(cli(*audit))
    assert (words[0], words.count("--trust")) == ("d", 2)
    assert verdicts(cli, words) == {"camera.mov": "pass", "copy.mov": "pass", "padded.mp4": "fail"}
    assert "--trust d/" not in cli(*words).out


def test_gates_and_listings_name_the_same_way_on(cli):
    for text in (cli(PADDED, "--format", "github").out, cli("windows", PADDED, "--window", 7).err):
        assert "--trust GLOB and --decode" in text


def test_trust_command_keeps_earlier_patterns_and_shortens_long_lists(cli):
    Path("pyproject.toml").write_text("[tool.hfps-audit]\ntrust = ['known']")
    for name in ("known/a", *(f"day {number % 2}/{number}" for number in range(14))):
        write_clip(f"{name}.mov", np.arange(9), tags=EXPORTED)
    expected = ". --trust known --trust 'day 0/*' --trust 'day 1/*' --decode"
    assert shlex.join(printed(cli("."))) == expected
    assert printed(cli("day 0")).count("--trust") == 1 + 7
