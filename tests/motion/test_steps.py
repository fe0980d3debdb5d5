"""The one estimate of motion: true where something moves, and 0 where something only changes."""

import cv2
import numpy as np
import pytest

from hfps_audit.motion.sliding import running_median, shifted
from hfps_audit.motion.steps import steps_px
from tests.motion.support import SCENE, measure, noise, pan, small_object

TIMES = np.arange(24)


def with_counter(image, number):
    picture = image.clip(0, 255).astype(np.uint8)
    return cv2.putText(picture, f"{97 + number:04d}", (4, 24), 0, 0.8, 255, 2)


def flickering(t):
    """One lamp lights half of the scene, through a rolling shutter."""
    y, x = np.mgrid[:96, :192]
    return SCENE * (1 + 0.35 * (x > 90) * np.sin(2.6 * t + y / 20)) + noise(t, 2)


@pytest.mark.parametrize("scene", [lambda t: with_counter(SCENE + noise(t, 1), t), flickering])
def test_still_scene_reads_nothing_whatever_changes_in_it(scene):
    assert steps_px(measure(map(scene, TIMES))).sum() < 1


@pytest.mark.parametrize(
    ("scene", "step_px"),
    [
        (lambda t: pan(0.5 * t), 0.5),
        (lambda t: pan(9 * t), 9),
        (lambda t: pan(3 * t, 4 * t), 5),
        (lambda t: with_counter(pan(2 * t), t), 2),
        (lambda t: pan(2 * t) * (1 + 0.3 * np.sin(2.6 * t)), 2),
        (lambda t: small_object(3 * t), 3),
        (lambda t: pan(3 * (-1) ** t, 2 * np.sin(t)), 6.2),
    ],
)
def test_motion_reads_true(scene, step_px):
    assert steps_px(measure(map(scene, TIMES), crf=12)).mean() == pytest.approx(step_px, rel=0.15)


def test_lost_frame_keeps_its_long_step_and_an_unmeasured_interval_is_0():
    changes = measure(pan(2 * t) for t in TIMES + (TIMES > 10))
    changes.step_px[5] = np.nan
    assert steps_px(changes)[[5, 9, 10]] == pytest.approx([0, 2, 4], abs=0.3)


def test_one_wild_step_counts_as_four_usual_ones():
    changes = measure(pan(2 * t) for t in TIMES)
    changes.step_px[10] = 300
    assert steps_px(changes)[10] == pytest.approx(8, abs=0.6)


def test_sliding():
    np.testing.assert_equal(shifted(np.array([1.0, 2, 3]), 1), [2, 3, np.nan])
    assert shifted(np.array([True, False, True]), -1).tolist() == [False, True, False]
    assert shifted(np.array([True, True]), 5).tolist() == [False, False]
    medians = running_median(np.array([1, 9, 2, np.nan, np.nan, np.nan]), 1)
    np.testing.assert_equal(medians, [9, 2, 9, 2, np.nan, np.nan])
