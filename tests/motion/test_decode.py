"""`--decode`: copied frames, even motion, and pictures matched to the timeline."""

import re
import shutil
import subprocess
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import hfps_audit
from fixtures.footage import camera_track, encode, padded_frames
from fixtures.movie import movie
from fixtures.timing import clustered_holds, held_ticks
from tests.support import COMMAND, HELD, PADDED, SHARED, ids, needs_shared, validate_report

FRAMES = 120
TEXTURE = cv2.normalize(
    cv2.GaussianBlur(np.random.default_rng(1).random((120, 240)), (0, 0), 2),
    None,
    20,
    200,
    cv2.NORM_MINMAX,
)


def shifted(image, pixels):
    return cv2.warpAffine(
        image, np.float32([[1, 0, pixels], [0, 1, 0]]), (240, 120), borderMode=cv2.BORDER_WRAP
    )


def rendered(kind, speed=1.5):
    noise, square = np.random.default_rng(2), np.zeros_like(TEXTURE)
    square[50:60, 10:20] = 1
    for number in range(FRAMES):
        cover = shifted(square, number * speed)
        picture = (
            shifted(TEXTURE, number * speed)
            if kind == "pan"
            else TEXTURE * (1 - cover) + 245 * cover
        )
        yield (picture + noise.normal(0, 1.5, picture.shape)).round().astype(np.uint8)


def real(name):
    with av.open(str(SHARED / "clips" / name)) as container:
        stream = container.streams.video[0]
        size = 480, stream.codec_context.height * 240 // stream.codec_context.width * 2
        return [f.reformat(*size, "rgb24").to_ndarray() for f in container.decode(stream)][:FRAMES]


def padded(count):
    """Which picture each slot shows once a held clip has been filled in."""
    slots = np.cumsum([0, *(1 + clustered_holds(count, seed=1))])
    return slots[padded_frames(slots[slots < count], 1)]


def re_encoded(path, pictures, shown, crf=23):
    encode(str(path), (pictures[at] for at in shown), range(len(shown)), 240, crf=crf)
    return hfps_audit.audit(path, window=7, decode=True)


@pytest.mark.parametrize(
    "footage",
    [
        "pan",
        "small object",
        *(
            pytest.param(name, marks=needs_shared)
            for name in (
                "apple-trimming-edit.mp4",
                "apple-ts30-last-duration.mp4",
                "portrait-derotated-ts45000.mp4",
            )
        ),
    ],
)
def test_clean_passes_padded_fails_and_resampled_does_not_pass(tmp_path, footage):
    pictures = real(footage) if "." in footage else list(rendered(footage))
    clean = re_encoded(tmp_path / "a.mp4", pictures, range(len(pictures)))
    # One unknown interval keeps a clip unverified, and the jerkier clips have a few.
    is_jerky = footage.startswith(("apple-ts30", "portrait"))
    assert ids(clean) == ["trust-earned"] or (is_jerky and ids(clean) == ["motion-unknown"])
    assert clean.windows[0].usable_share >= (0.85 if is_jerky else 1)

    shown = padded(len(pictures))
    copies = set(np.flatnonzero(np.diff(shown) == 0) + 1)
    result = re_encoded(tmp_path / "b.mp4", pictures, shown)
    assert (result.verdict, ids(result)) == ("fail", ["copied-frames"])
    listed = hfps_audit.windows(tmp_path / "b.mp4", 7, step=1, decode=True).first
    assert len(listed) > 0
    assert all((np.diff(shown[first : first + 7]) == 1).all() for first in listed)
    assert set(result.motion.copied_frames) <= copies
    assert len(result.motion.copied_frames) >= (0.3 if "." in footage else 0.8) * len(copies)

    assert re_encoded(tmp_path / "c.mp4", pictures, shown[::2]).verdict in ("unverified", "fail")


def test_one_copy_at_a_keyframe_and_one_lost_frame(tmp_path):
    pictures = list(rendered("pan"))
    shown = np.arange(FRAMES)
    assert re_encoded(tmp_path / "a.mp4", pictures, shown - (shown == 48)).motion.copied_frames == (
        48,
    )
    assert (
        "after frame 59"
        in re_encoded(tmp_path / "b.mp4", pictures, np.delete(shown, 60)).motion.reason
    )


def test_object_too_fast_to_follow_earns_no_trust(tmp_path):
    pictures = list(rendered("small object", speed=14))
    assert re_encoded(tmp_path / "a.mp4", pictures, padded(FRAMES)[::2]).verdict == "unverified"


@pytest.mark.parametrize("lost", [9, 40])
def test_long_padded_gap_fails(tmp_path, lost):
    shown = np.arange(FRAMES)
    shown[30 : 30 + lost] = 29
    result = re_encoded(tmp_path / "a.mp4", list(rendered("pan")), shown)
    assert set(result.motion.copied_frames) | {30} == set(range(30, 30 + lost))


def test_turning_points_are_not_copies(tmp_path):
    pictures = [
        shifted(TEXTURE, 40 * np.sin(at / 8)).round().astype(np.uint8) for at in range(FRAMES)
    ]
    assert re_encoded(tmp_path / "a.mp4", pictures, range(FRAMES)).verdict == "pass"


def test_steps_too_small_to_survive_encoding_earn_no_trust(tmp_path):
    pictures = list(rendered("pan", speed=0.22))
    assert re_encoded(tmp_path / "a.mp4", pictures, padded(FRAMES)[::2]).verdict == "unverified"


def test_gaps_filled_by_cross_fading_earn_no_trust(tmp_path):
    pictures = list(rendered("pan", speed=4))
    for at in range(10, FRAMES - 1, 7):
        pictures[at] = cv2.addWeighted(pictures[at - 1], 0.5, pictures[at + 1], 0.5, 0)
    assert "mixes" in re_encoded(tmp_path / "a.mp4", pictures, range(FRAMES), crf=10).motion.reason


def test_still_scene_stays_unverified(tmp_path):
    result = re_encoded(tmp_path / "a.mp4", list(rendered("pan", speed=0)), range(FRAMES))
    assert (result.verdict, ids(result)) == ("unverified", ["motion-unknown"])
    assert "too little moves" in result.motion.reason


def test_batch_in_worker_processes_ends_cleanly(tmp_path):
    for number in range(6):
        shutil.copy(PADDED, tmp_path / f"{number}.mp4")
    done = subprocess.run([*COMMAND, tmp_path, "--decode", "--jobs", "2"], capture_output=True)
    assert (done.returncode, done.stderr, done.stdout.count(b"copied-frames")) == (1, b"", 6)


def test_copies_outrank_granted_trust():
    assert hfps_audit.audit(PADDED, decode=True, trust_encoded=True).verdict == "fail"


def test_motion_across_holds(cli, tmp_path):
    assert hfps_audit.explain(HELD, decode=True).result.motion.hold_motion_ratio == pytest.approx(
        2, abs=0.2
    )
    assert "frames are really missing" in cli("explain", HELD, "--decode").flat
    (tmp_path / "a.mov").write_bytes(movie(camera_track(rendered("pan"), held_ticks(FRAMES))))
    line = hfps_audit.explain(tmp_path / "a.mov", decode=True).evidence[-1]
    assert (line.outcome, line.figures["motion_ratio"]) == ("excluded", pytest.approx(1, abs=0.1))


def test_pictures_outrank_tags_and_cost_only_their_windows(cli):
    pictures = list(rendered("pan"))
    Path("a.mov").write_bytes(
        movie(camera_track(pictures[:60] + pictures[61:], np.arange(119) * 10))
    )
    outcome = cli("a.mov", "--decode", "--window", 7)
    assert (cli("a.mov").code, outcome.code, re.findall(r"✓ (\w+)", outcome.out)) == (
        0,
        1,
        ["Parity"],
    )
    firsts = set(hfps_audit.windows("a.mov", 7, step=1, decode=True).first)
    assert firsts.isdisjoint(range(54, 60))
    assert len(firsts) >= 100
    lefts = hfps_audit.triplets("a.mov", 2, decode=True).left
    assert set(lefts).isdisjoint(range(56, 60))
    assert hfps_audit.explain("a.mov").evidence[0].outcome == "cannot tell"
    assert hfps_audit.explain("a.mov", decode=True).evidence[0].outcome == "supported"


def test_motion_that_cannot_be_followed_takes_nothing_from_a_camera(tmp_path):
    track = camera_track(rendered("small object", speed=14), np.arange(FRAMES) * 10)
    (tmp_path / "a.mov").write_bytes(movie(track))
    result = hfps_audit.audit(tmp_path / "a.mov", window=7, decode=True)
    assert (result.verdict, result.windows[0].usable_share) == ("pass", 1)


def test_scene_cut_and_stray_frame_are_cuts(cli):
    pictures = list(rendered("pan"))
    pictures[70:] = [picture[::-1].copy() for picture in pictures[70:]]
    pictures[20] = pictures[99]
    Path("a.mov").write_bytes(movie(camera_track(pictures, np.arange(FRAMES) * 10)))
    report = cli("a.mov", "--decode", "--format", "json").json
    validate_report(report)
    (clip,) = report["clips"]
    assert (clip["verdict"], clip["motion"]["scene_cuts"]) == ("fail", [19, 20, 69])
    assert "a stray frame: 20" in clip["findings"][0]["message"]
    runs = hfps_audit.clean_runs("a.mov", decode=True)
    assert (runs.first.tolist(), runs.last.tolist()) == ([0, 21, 70], [19, 69, 119])
