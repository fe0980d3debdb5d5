"""`--original`: a copy against its camera original."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import hfps_audit
from fixtures.movie import encoder_tag
from fixtures.timing import held_ticks
from tests.support import HELD, PADDED, ids, write_clip

TICKS = held_ticks(300, onset=40)
SIGNED = encoder_tag("HandBrake")


@pytest.mark.parametrize("timescale", [2400, 1000, 90000])
def test_copy_with_the_same_times_has_the_originals_windows(cli, timescale):
    write_clip("original.mov", TICKS)
    write_clip("copy.mp4", np.rint(TICKS * timescale / 2400), timescale, SIGNED)
    assert cli("windows", "copy.mp4", "--window", 7).code == 1
    listed = cli("windows", "copy.mp4", "--window", 7, "--original", "original.mov").out
    assert (
        listed.replace("copy.mp4", "original.mov")
        == cli("windows", "original.mov", "--window", 7).out
    )


@pytest.mark.parametrize(
    ("ticks", "timescale", "words"),
    [
        (np.arange(300) * 10, 2400, "they part at frame 41,"),
        (np.arange(300), 240, "they part at frame 41,"),
        (TICKS[:200], 2400, "it has 200 frames, not 300; they part at frame 200"),
    ],
)
def test_other_times_fail_whatever_else_is_given(cli, ticks, timescale, words):
    write_clip("original.mov", TICKS)
    write_clip("copy.mp4", ticks, timescale, SIGNED)
    flags = ["--original", "original.mov", "--trust-encoded", "--window", 3, "--min-usable", 0.01]
    outcome = cli("copy.mp4", *flags)
    assert (outcome.code, outcome.out[:4], words in outcome.flat) == (1, "FAIL", True)


def test_an_unproven_original_proves_nothing():
    assert hfps_audit.audit(PADDED, original=PADDED).verdict == "unverified"


def test_folder_is_matched_by_name(cli):
    for day, ticks in (("a", TICKS), ("b", np.arange(50) * 10)):
        write_clip(f"raw/{day}/IMG.MOV", ticks)
        write_clip(f"public/{day}/IMG.mp4", ticks, tags=SIGNED)
    for name in ("public/IMG.mp4", "public/other.mp4"):
        write_clip(name, TICKS, tags=SIGNED)
    Path("pyproject.toml").write_text('[tool.hfps-audit]\noriginal = "raw"')
    results = hfps_audit.audit_many("public", original=Path("raw"))
    assert [ids(result)[-1] for result in results] == [
        "no-original",
        "matches-original",
        "original-unproven",  # its times are even, and it has no pictures to compare
        "no-original",
    ]
    assert cli("raw/b").code == 0
    assert cli("public", "--original", "absent").code == 2
    assert cli("public/other.mp4", "--original", ".", "--trust-encoded").code == 3


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="runs the printed ffmpeg flags")
def test_printed_flags_keep_the_times(tmp_path):
    advice = hfps_audit.audit(PADDED, original=HELD).findings[0].advice
    flags = advice.partition(": ")[2].split()
    copy = tmp_path / "copy.mp4"
    redact = ["-vf", "drawbox=0:0:30:30:black:fill", "-map_metadata", "-1"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", HELD, *redact, *flags, copy], check=True)
    assert hfps_audit.read_clip(copy).ticks.tolist() == hfps_audit.read_clip(HELD).ticks.tolist()
    assert hfps_audit.audit(copy, original=HELD).trusted
