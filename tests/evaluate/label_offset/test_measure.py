"""N frames v apart make a blur of v √(N² - 1), and a label k frames early is off by -k v."""

import math

import numpy as np
import pytest

from fixtures.pairs import average, pan, steady
from hfps_audit.evaluate.label_offset.causes import TOLERANCE
from hfps_audit.evaluate.label_offset.measure import measure_pair

FRAMES = pan(steady(10))


def offset_of(frames, window, label, gamma=2.2):
    blur = average(frames[1 : 1 + window], gamma)
    return measure_pair(blur, frames[1 + label], frames[label], frames[2 + label]).offset


@pytest.mark.parametrize("gamma", [1, 2.2])
@pytest.mark.parametrize(("window", "label"), [(7, 3), (8, 3), (8, 4), (7, 0), (7, 6)])
def test_the_offset_of_a_pan(window, label, gamma):
    offset, steps = offset_of(FRAMES, window, label, gamma), math.sqrt(window**2 - 1)
    expected = (label - (window - 1) / 2) / steps
    assert offset.signed_share == pytest.approx(expected, abs=0.004, rel=0.03)
    assert offset.share == pytest.approx(abs(expected), abs=0.004, rel=0.03)
    assert offset.blur_px == pytest.approx(1.5 * steps, rel=0.05)
    assert offset.step_share == pytest.approx(1 / steps, rel=0.2)


def test_acceleration_is_not_an_offset():
    times = np.arange(-4, 5)[:, None]
    frames = pan((2 * times + 0.2 * times**2) * [1, 0])  # the centroid is off by 0.8 of 14 px
    assert offset_of(frames, 7, 3).share < 0.01


def test_a_camera_curve():
    def s_curve(light):
        return light**0.6 / (light**0.6 + 0.5) * 1.5

    light = [(frame / 255) ** 2.2 for frame in FRAMES[:7]]
    blur, sharp = (np.uint16(65535 * s_curve(x)) for x in (np.mean(light, 0), light[3]))
    labels = (np.uint16(65535 * s_curve(light[at])) for at in (0, 6))
    assert abs(measure_pair(blur, sharp, *labels).offset.signed_share) < TOLERANCE


def test_grey_against_colour_and_twelve_bits_in_sixteen():
    blur = average(FRAMES[:8], 1)
    grey = np.uint8(np.rint(blur @ [0.299, 0.587, 0.114]))
    for images in ((grey, FRAMES[3]), (np.uint16(blur) * 16, np.uint16(FRAMES[3]) * 16)):
        offset = measure_pair(*images).offset
        assert (offset.share, offset.signed_share) == (pytest.approx(0.063, abs=0.004), None)


def test_a_neighbour_from_another_scene_gives_no_direction():
    other = pan(steady(1), seed=5)[0]
    assert measure_pair(average(FRAMES[:8]), FRAMES[3], other, other).offset.signed_share is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (32, 32), (33, 2000), (2000, 33, 3)], ids=str)
def test_images_with_nothing_to_measure(shape):
    black = np.zeros(shape, np.uint8)
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for blur, sharp in ((black, black), (black, black + 1), (noise, black), (black, noise)):
        assert measure_pair(blur, sharp, noise, black).offset is None
