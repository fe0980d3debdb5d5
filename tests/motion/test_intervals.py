"""What each interval is judged to be, in footage whose faults are known from how it was made."""

import av
import cv2
import numpy as np
import pytest

from fixtures.footage import numbered_picture, padded_frames
from fixtures.timing import clustered_holds, held_ticks
from hfps_audit import read_clip
from hfps_audit.motion.intervals import IntervalKind, hold_motion_ratio, is_cleared, judge_intervals
from hfps_audit.motion.meter import ChangeMeter
from hfps_audit.video.frames import Frames
from tests.motion.support import (
    ELSEWHERE,
    SCENE,
    measure,
    measure_pictures,
    noise,
    pan,
    small_object,
)
from tests.support import HELD, PADDED, SHARED, UNIFORM, needs_shared

FRAMES = 60
TIMES = np.arange(FRAMES)
FAULTS = (IntervalKind.COPY, IntervalKind.LOSS, IntervalKind.BLEND, IntervalKind.SCENE_CUT)


def judge(images, **x264):
    changes = measure(images, **x264)
    kinds = judge_intervals(changes, np.ones(len(changes.step_px)))
    return kinds, is_cleared(kinds, changes)


def judge_file(path):
    clip = read_clip(path)
    meter = ChangeMeter(clip.frames)
    for number, picture in Frames(path, clip):
        meter.add(number, picture)
    ticks = np.diff(clip.ticks)
    kinds = judge_intervals(meter.result(), np.rint(ticks / np.median(ticks)))
    return kinds, is_cleared(kinds, meter.result())


def where(kinds, *wanted):
    return np.flatnonzero(np.isin(kinds, wanted)).tolist()


def not_even(kinds):
    return {at: IntervalKind(kind) for at, kind in enumerate(kinds) if kind != IntervalKind.EVEN}


STEADY = {
    "pan": lambda t: pan(2 * t),
    "small object": lambda t: small_object(2.5 * t),
    "flicker": lambda t: pan(2 * t) * (1 + 0.2 * np.sin(2.6 * t)),
}


@pytest.mark.parametrize("scene", STEADY.values(), ids=STEADY)
def test_steady_motion_is_cleared_until_it_has_a_lone_copy_or_loss(scene):
    kinds, cleared = judge(map(scene, TIMES))
    assert (not_even(kinds), cleared) == ({}, True)
    kinds, cleared = judge(map(scene, TIMES - (TIMES == 48)))  # 48 is a keyframe
    assert (list(not_even(kinds)), kinds[48], cleared) == ([47, 48], IntervalKind.LOSS, False)
    assert kinds[47] in (IntervalKind.COPY, IntervalKind.UNKNOWN)
    kinds, cleared = judge(map(scene, TIMES - (TIMES >= 20)))
    assert (not_even(kinds), cleared) == ({19: IntervalKind.COPY}, False)
    kinds, cleared = judge(map(scene, TIMES + (TIMES >= 30)))
    assert (not_even(kinds), cleared) == ({29: IntervalKind.LOSS}, False)


@pytest.mark.parametrize("at", [0, FRAMES - 2])
@pytest.mark.parametrize("extra", [-1, 1])
def test_fault_in_the_first_or_last_interval_is_not_cleared(at, extra):
    kinds, cleared = judge(pan(2 * t) for t in TIMES + extra * (at < TIMES))
    assert kinds[at] in (
        IntervalKind.COPY if extra < 0 else IntervalKind.LOSS,
        IntervalKind.UNKNOWN,
    )
    assert not cleared


def spot(x):
    y_px, x_px = np.mgrid[:64, :192]
    return 230 * np.exp(-((x_px - 20 - x) ** 2 + (y_px - 32) ** 2) / 32)


CURVES = {
    "noisy pan": lambda t: pan(1.5 * t) + noise(t, 1.5),
    "turns": lambda t: pan(40 * np.sin(t / 9)),
    "circle": lambda t: pan(25 * np.cos(t / 8), 25 * np.sin(t / 8)),
    "spot": lambda t: spot(2.5 * t),
    "whole pixels": lambda t: np.roll(SCENE[:64, :96], 2 * t, axis=1),
}


@pytest.mark.parametrize("x264", [{"crf": 18}, {"crf": 23, "bframes": 0, "keyint": 12}])
@pytest.mark.parametrize("scene", CURVES.values(), ids=CURVES)
def test_what_an_encoder_does_to_smooth_motion_is_cleared_and_hides_no_loss(scene, x264):
    assert judge(map(scene, TIMES), **x264)[1]
    assert where(judge(map(scene, TIMES + (TIMES > 24)), **x264)[0], *FAULTS) == [24]


DRAWINGS = {
    "smooth line": lambda x, y: 255 * np.exp(-((x / 6) ** 2)),
    "bar": lambda x, y: 255.0 * (abs(x) < 10),
    "square": lambda x, y: 255.0 * (abs(x) < 12) * (abs(y) < 12),
    "spot": lambda x, y: 255 * np.exp(-(x**2 + y**2) / 50),
}


@pytest.mark.parametrize("step_px", [2, 5])
@pytest.mark.parametrize("drawing", DRAWINGS.values(), ids=DRAWINGS)
def test_plain_drawing_is_measured_true_and_cleared(drawing, step_px):
    y, x = np.mgrid[-24:24, -30:170]
    images = (drawing(x - step_px * t, y).round().astype(np.uint8) for t in range(24))
    changes = measure_pictures([av.VideoFrame.from_ndarray(image, "gray") for image in images])
    assert changes.step_px == pytest.approx([step_px] * 23, rel=0.05)
    assert is_cleared(judge_intervals(changes, np.ones(23)), changes)


def test_frame_a_little_out_of_place_is_no_fault():
    assert where(judge((pan(t - 0.3 * (t == 30)) for t in TIMES), crf=12)[0], *FAULTS) == []


def test_copy_that_is_spread_over_two_intervals_is_not_cleared():
    images = [pan(t - (t > 30)) for t in TIMES]
    images[30] = (images[29] + images[31]) / 2
    assert not judge(images, crf=12)[1]


def test_loss_is_named_in_motion_that_speeds_up():
    kinds, _ = judge(pan(30 * np.sin(t / 5)) for t in TIMES + (TIMES > 28))
    assert where(kinds, *FAULTS) == [28]


def test_limb_that_jerks_beside_a_steady_belt_is_no_loss():
    bold = [np.where(cv2.GaussianBlur(im, (0, 0), 1) > 110, 235.0, 15) for im in (SCENE, ELSEWHERE)]

    def scene(t):
        thigh, paw = (pan(4 * t + jerk_px * (t > 30), image=bold[1]) for jerk_px in (3, 6))
        return np.vstack([pan(3 * t, image=bold[0])[:36], thigh[36:66], paw[66:]])

    assert where(judge(map(scene, TIMES))[0], *FAULTS) == []
    assert where(judge(map(scene, TIMES + (TIMES > 15)))[0], *FAULTS) == [15]


def test_thing_that_leaves_and_comes_back_makes_no_copies():
    def scene(t):
        return (SCENE if 25 <= t < 31 else small_object(30 * t)) + noise(t, 4)

    assert where(judge(map(scene, TIMES), crf=12)[0], *FAULTS) == []


def test_mixes_from_an_earlier_encoding_are_no_fault():
    with av.open(str(UNIFORM)) as container:
        images = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert where(judge(images[:FRAMES], crf=12, bframes=0)[0], *FAULTS) == []


def test_slow_motion_cannot_hide_losses_that_would_be_its_only_evidence():
    times = np.cumsum([0, *(1 + clustered_holds(FRAMES - 1, seed=1))])
    assert not judge((pan(0.5 * t) for t in times), crf=12)[1]


@pytest.mark.parametrize(
    "times", [np.where(TIMES < 30, TIMES, 2 * TIMES - 30), TIMES * 11 // 5, TIMES * 5 // 2]
)
def test_change_of_rate_and_resampling_are_not_cleared(times):
    assert not judge(pan(2 * t) for t in times)[1]


def test_holds_are_even_if_the_table_shows_them_and_losses_if_not():
    slots = 1.0 + clustered_holds(FRAMES - 1, seed=1)
    changes = measure(pan(2 * t) for t in np.cumsum([0, *slots]))
    assert not_even(judge_intervals(changes, slots)) == {}
    assert hold_motion_ratio(changes, slots) == pytest.approx(2, abs=0.1)

    kinds = judge_intervals(changes, np.ones(FRAMES - 1))
    assert (slots[1:][kinds[1:] == IntervalKind.EVEN] == 1).all()  # nothing comes before the first
    assert (slots[kinds == IntervalKind.LOSS] == 2).all()
    assert (kinds == IntervalKind.LOSS).sum() > 0.7 * (slots == 2).sum()
    assert hold_motion_ratio(changes, np.ones(FRAMES - 1)) is None


def test_holds_that_only_the_table_has_are_no_fault_in_the_pictures():
    slots = 1.0 + clustered_holds(FRAMES - 1, seed=1)
    changes = measure(pan(2 * t) for t in TIMES)
    assert where(judge_intervals(changes, slots), *FAULTS) == []
    assert hold_motion_ratio(changes, slots) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("repeats", [2, 8, 12])
def test_low_rate_padded_to_a_high_one(repeats):
    kinds, _ = judge(pan(4 * (t // repeats)) for t in TIMES)
    inner = np.arange(2 * repeats, FRAMES - 2 * repeats - 1)
    assert ((kinds[inner] == IntervalKind.COPY) == ((inner + 1) % repeats > 0)).all()


@pytest.mark.parametrize(("first", "copies"), [(14, 3), (14, 9), (14, 30), (0, 9)])
def test_freeze_that_ends_in_a_jump_is_copies(first, copies):
    times = np.where((first < TIMES) & (first + copies >= TIMES), first, TIMES)
    kinds, _ = judge(pan(1.2 * t) for t in times)
    assert where(kinds, IntervalKind.COPY) == list(range(first, first + copies))
    assert kinds[first + copies] in (IntervalKind.LOSS, IntervalKind.SCENE_CUT)


def test_blend_costs_both_of_its_intervals():
    images = [pan(4 * t) for t in TIMES]
    images[20] = (images[19] + images[21]) / 2
    kinds, cleared = judge(images)
    assert (where(kinds, *FAULTS), where(kinds, IntervalKind.BLEND), cleared) == (
        [19, 20],
        [19, 20],
        False,
    )


@pytest.mark.parametrize(
    ("foreign", "cuts"),
    [([0], [0]), ([1], [0, 1]), ([30], [29, 30]), ([59], [58]), (range(40, 60), [39])],
)
def test_scene_cuts_and_stray_frames(foreign, cuts):
    kinds, cleared = judge(pan(2 * t, image=ELSEWHERE if t in foreign else SCENE) for t in TIMES)
    assert where(kinds, *FAULTS) == where(kinds, IntervalKind.SCENE_CUT) == cuts
    assert cleared or len(where(kinds, IntervalKind.UNKNOWN)) == 1


JITTER = noise(3, 2, (FRAMES, 2)).cumsum(axis=0)
AWKWARD = {
    "jitter": lambda t: pan(*JITTER[t]),
    "turning points": lambda t: pan(20 * np.sin(t / 5)),
    "bounces between frames": lambda t: pan(3 * abs(t % 21 - 10.5)),
    "stop and start": lambda t: pan(3 * (min(t, 15) + max(0, t - 35))),
    "flash": lambda t: pan(2 * t) * (2 if t == 30 else 1),
    "blinking light": lambda t: small_object(0) if t % 3 else SCENE,
    "fast object": lambda t: small_object(30 * t),
    "whole-pixel steps": lambda t: pan(int(2.5 * t)),
    "flat colours": lambda t: np.full((16, 16), t * 37.0 % 256),
    "noise": lambda t: 128 + noise(t, 40),
    "bar that wraps round": lambda t: np.tile(
        30 + 200.0 * (abs(np.arange(160) - 7 * t % 160) < 4), (96, 1)
    ),
    "numbered": lambda t: numbered_picture(t, t).astype(float),
}


@pytest.mark.parametrize("scene", AWKWARD.values(), ids=AWKWARD)
def test_awkward_footage_has_no_fault(scene):
    assert where(judge(map(scene, TIMES))[0], *FAULTS) == []


def test_motion_that_cannot_be_followed_is_neither_even_nor_still():
    kinds, cleared = judge(small_object(30 * t) for t in TIMES + (TIMES > 30))
    assert (where(kinds, IntervalKind.STILL), kinds[30], cleared) == (
        [],
        IntervalKind.UNKNOWN,
        False,
    )


def test_still_clip_is_still_and_not_cleared():
    kinds, cleared = judge(SCENE + noise(t, 2) for t in TIMES)
    assert (set(kinds[1:-1]), cleared) == ({IntervalKind.STILL}, False)


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_shortest_clips_have_no_fault_and_are_not_cleared(frames):
    kinds, cleared = judge(pan(2 * t) for t in range(frames))
    assert (len(kinds), where(kinds, *FAULTS), cleared) == (frames - 1, [], False)


@pytest.mark.parametrize(("skipped", "expected"), [((), True), ((40,), False)])
def test_edit_cut_does_not_stand_in_the_way_but_an_unseen_frame_does(skipped, expected):
    meter = ChangeMeter(FRAMES)
    for t in np.delete(TIMES, skipped).tolist():
        image = pan(2 * t + 9 * (t >= 20)).astype(np.uint8)
        meter.add(t, av.VideoFrame.from_ndarray(image, "gray"))
    kinds = judge_intervals(meter.result(), np.where(TIMES[:-1] == 19, np.nan, 1))
    assert (kinds[19], is_cleared(kinds, meter.result(), [19])) == (IntervalKind.UNKNOWN, expected)


@pytest.mark.parametrize("path", [UNIFORM, HELD], ids=["uniform", "held"])
def test_camera_fixtures_have_no_fault(path):
    assert where(judge_file(path)[0], *FAULTS) == []


def test_padded_fixture_gives_its_copies_and_its_clean_start():
    shown = padded_frames(held_ticks(900, seed=1, onset=120)[:400], 2400 / 239.9)
    copies = set(np.flatnonzero(np.diff(shown) == 0))
    kinds, _ = judge_file(PADDED)
    found = set(where(kinds, IntervalKind.COPY))
    assert found <= copies
    assert len(found) > 0.7 * len(copies)  # the encoder smears single-pixel steps
    assert not copies & set(where(kinds, IntervalKind.EVEN, IntervalKind.STILL))
    assert (kinds[:110] == IntervalKind.EVEN).mean() > 0.9


@needs_shared
@pytest.mark.parametrize(
    ("name", "faults"),
    [
        ("episodes.mp4", dict.fromkeys([39, 79], IntervalKind.SCENE_CUT)),
        ("two-takes.mov", {59: IntervalKind.SCENE_CUT}),
        ("stray-frame.mov", dict.fromkeys([0, 1], IntervalKind.SCENE_CUT)),
        ("lost-under-even-table.mov", dict.fromkeys(range(3, 119, 4), IntervalKind.LOSS)),
        ("held-original.mov", {}),
    ],
)
def test_shared_cases(name, faults):
    assert not_even(judge_file(SHARED / "cases" / name)[0]) == faults


@needs_shared
def test_shared_blends():
    kinds, _ = judge_file(SHARED / "cases" / "blended-960.mov")
    assert (kinds == IntervalKind.BLEND).mean() > 0.6
    assert where(kinds, IntervalKind.EVEN, IntervalKind.STILL) == []


@needs_shared
def test_real_high_speed_clip_is_cleared():
    assert judge_file(SHARED / "lab" / "mouse-running-250fps-reencoded.mp4")[1]
