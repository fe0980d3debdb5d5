"""`--original`: a copy against its camera original."""

import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import hfps_audit
from fixtures.footage import camera_track, encode
from fixtures.lab import write_times
from fixtures.movie import camera_tags, encoder_tag, movie
from fixtures.timing import held_ticks
from hfps_audit import read_clip
from hfps_audit.motion import copy_check
from tests.support import HELD, PADDED, UNIFORM, ids, stream_copy, write_clip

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


def test_a_loss_that_only_the_copys_frame_counter_shows_is_kept(cli):
    rows = (f"{n + (n > 60)},{tick}" for n, tick in enumerate(read_clip(UNIFORM).ticks.tolist()))
    write_times("log.csv", rows, header="frame,time")
    unit = f"1/{read_clip(UNIFORM).timescale}"
    result = hfps_audit.audit(UNIFORM, times="log.csv", time_unit=unit, original=UNIFORM)
    assert (result.verdict, result.timing.missing_frames) == ("fail", 1)
    assert "differs-from-original" in ids(result)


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


def test_a_camera_s_own_file_needs_no_namesake(cli):
    write_clip("raw/a.mov", TICKS)
    write_clip("own.mov", np.arange(50) * 10)
    assert cli("own.mov", "--original", "raw").code == 0


def take(seed, frames=60, speed=1):
    """A textured square that crosses one fixed background."""

    def texture(seed, shape):
        noise = np.random.default_rng(seed).uniform(0, 255, shape).astype(np.float32)
        return np.clip(128 + 4 * (cv2.GaussianBlur(noise, (0, 0), 2) - 128), 0, 255)

    pictures = np.array([texture(0, (96, 160))] * frames, np.uint8)
    for number, picture in enumerate(pictures):
        left = (9 * seed + speed * number) % 120
        picture[28:68, left : left + 40] = texture(seed, (40, 40))
    return pictures


def against_original(copy, original, crf=20, **settings):
    ticks = np.arange(len(original)) * 10
    Path("a.mov").write_bytes(
        movie(camera_track(original, ticks, encoding={"crf": 8}), tags=camera_tags())
    )
    encode("b.mp4", np.ascontiguousarray(copy), ticks, crf=crf)
    return hfps_audit.audit("b.mp4", original="a.mov", window=7, **settings)


def masked(pictures):
    pictures = pictures.copy()
    pictures[:, 20:56, 20:70] = 0
    return pictures


@pytest.mark.parametrize(
    ("change", "crf"),
    [
        (masked, 23),
        (lambda p: p, 32),
        (
            lambda p: np.array([cv2.resize(x, (80, 48), interpolation=cv2.INTER_AREA) for x in p]),
            23,
        ),
        (lambda p: np.rot90(p, 1, (1, 2)), 23),
        (lambda p: (255 * (p / 255) ** 0.4).astype(np.uint8), 23),
    ],
    ids=["masked", "coarse", "small", "turned", "graded"],
)
def test_an_evenly_timed_copy_passes_on_its_pictures(cli, change, crf):
    result = against_original(change(take(1)), take(1), crf)
    assert (result.verdict, ids(result)) == ("pass", ["matches-original"])
    assert "sampled intervals" in result.trust_reason


@pytest.mark.parametrize(
    "change",
    [
        lambda p: p[np.arange(60) // 2 * 2],
        lambda p: p[np.maximum(np.arange(60) - 1, 0)],
        lambda p: p // 2 + p[np.maximum(np.arange(60) - 1, 0)] // 2,
        lambda _: take(2),
        lambda p: 255 - p[:, :, ::-1],
    ],
    ids=["doubled", "shifted", "blended", "same tripod", "other scene"],
)
def test_other_pictures_at_the_same_times_fail(cli, change):
    result = against_original(change(take(1)), take(1), trust_encoded=True)
    assert (ids(result), result.verdict) == (["differs-from-original"], "fail")
    assert result.windows[0].usable == 0


def test_one_copied_frame_or_a_still_scene_stays_unverified(cli):
    padded = take(1)
    padded[30] = padded[29]
    assert "after frame 29" in against_original(padded, take(1)).trust_reason
    still = take(1, speed=0)
    assert ids(against_original(still, still)) == ["original-unproven"]
    assert against_original(still, still, trust="b.*").verdict == "pass"


def test_one_shared_hold_is_no_proof(cli):
    ticks = np.delete(np.arange(50), 1) * 10
    write_clip("a.mov", ticks)
    write_clip("b.mp4", ticks, tags=SIGNED)
    assert ids(hfps_audit.audit("b.mp4", original="a.mov"))[-1] == "original-unproven"


def test_another_still_scene_fails(cli):
    still = take(1, speed=0)
    assert "another scene" in against_original(still[:, ::-1], still).trust_reason


def test_a_mask_may_hide_all_the_motion_for_a_while(cli):
    copy = take(1, speed=2)
    copy[:, :, :105] = 0
    assert against_original(copy, take(1, speed=2)).verdict == "pass"


@pytest.mark.parametrize(("clarity", "outcome"), [(1.5, "same"), (5, "unknown")])
def test_a_coder_may_drop_only_a_change_that_is_lost_in_its_noise(clarity, outcome):
    followed = [copy_check._Interval(frame, True, 9, 0) for frame in range(20)]
    missed = copy_check._Interval(20, False, clarity, 0)
    assert copy_check._conclude([*followed, missed], True)[0] == outcome


def test_half_of_the_changes_may_not_be_missing_however_faint():
    intervals = [copy_check._Interval(n, n % 2 == 0, 3 - n % 2, 0) for n in range(20)]
    assert copy_check._conclude(intervals, True)[0] == "other"


def test_sensor_noise_is_no_motion(cli):
    still = take(1, speed=0)
    noisy = (still + np.random.default_rng(0).integers(-2, 3, still.shape)).clip(0, 255)
    assert "too little moves" in against_original(still, noisy.astype(np.uint8)).trust_reason


def test_a_long_copy_is_compared_to_its_end(cli):
    padded = take(1, 200)
    padded[180:] = padded[180:200:2].repeat(2, axis=0)
    assert against_original(padded, take(1, 200)).verdict == "unverified"


def test_without_the_video_extra_only_a_stream_copy_matches(cli, monkeypatch):
    against_original(take(1), take(1))
    stream_copy(UNIFORM, "bare.mp4", keep_tags=False)
    monkeypatch.setitem(sys.modules, "av", None)
    result = hfps_audit.audit("b.mp4", original="a.mov")
    assert (result.verdict, "hfps-audit[video]" in result.trust_reason) == ("unverified", True)
    assert hfps_audit.audit("bare.mp4", original=UNIFORM).verdict == "pass"
