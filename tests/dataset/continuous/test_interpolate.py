"""Rendered scenes against their exact exposure."""

from itertools import pairwise

import cv2
import numpy as np
import pytest

from fixtures.scenes import Disc, Scene, exposure, instant, psnr, texture, to_codes, to_light
from hfps_audit.dataset.continuous.interpolate import follow, integrate
from hfps_audit.dataset.continuous.mismatch import is_sound

SIZE = 224, 144
BORDER_PX = 28
BACKDROP, DARK = texture(SIZE), texture(SIZE, 2, (15, 60))
SURFACE, WHITE = texture(SIZE, 5, (90, 250)), np.full((8, 8, 3), 0.9)
EVEN, HELD = range(-4, 5), (-4, -2, 0, 1, 3, 5)


def gray(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def blur(scene, times, size):
    """The window of `size` slots around time 0, and whether it would be kept."""
    frames = [to_codes(instant(scene, time)) for time in times]
    total, mismatches = 0, []
    for (early, first), (late, second) in pairwise(zip(times, frames, strict=True)):
        flow = follow(gray(first), gray(second))
        start, end = np.clip([-size / 2, size / 2], early, late)
        span = (start - early) / (late - early), (end - early) / (late - early)
        total += (end - start) * integrate(flow, to_light(first), to_light(second), *span)
        mismatches.append(flow.mismatch)
    return to_codes(total / size), is_sound(mismatches, np.diff(times).tolist())


def offset_px(image, reference):
    """The shift between two blurs, by least squares on the gradient."""
    ours, exact = (cv2.GaussianBlur(gray(to_light(i)), (0, 0), 2) for i in (image, reference))
    inner = np.s_[BORDER_PX:-BORDER_PX, BORDER_PX:-BORDER_PX]
    slopes = np.column_stack([slope[inner].ravel() for slope in np.gradient(exact)])
    return np.hypot(*np.linalg.lstsq(slopes, (ours - exact)[inner].ravel())[0])


def crossing(backdrop, velocity_px, radius_px, surface, pan_px=(0, 0)):
    return Scene(backdrop, SIZE, pan_px, (Disc((112, 72), velocity_px, radius_px, surface),))


def checks(period_px):
    y, x = np.indices(BACKDROP.shape[:2]) * 2 * np.pi / period_px
    return np.dstack([0.3 + 0.12 * np.sin(x) + 0.12 * np.sin(y)] * 3)


@pytest.mark.parametrize(
    ("scene", "times", "size"),
    [
        pytest.param(Scene(BACKDROP, SIZE, (0.9, 0.4)), EVEN, 7, id="slow pan"),
        pytest.param(Scene(BACKDROP, SIZE, (3.3, -1.4)), HELD, 8, id="held pan, even window"),
        pytest.param(Scene(BACKDROP, SIZE, (-11, 4.6)), HELD, 7, id="fast held pan"),
        pytest.param(Scene(BACKDROP, SIZE, (5, 2)), (-3, 0, 1, 4), 6, id="gaps of three slots"),
        pytest.param(crossing(BACKDROP, (12, 2), 24, SURFACE), HELD, 7, id="occlusion"),
        pytest.param(crossing(DARK, (12, 2), 20, WHITE), HELD, 7, id="plain object"),
        pytest.param(crossing(DARK, (12, 2), 5, WHITE), HELD, 7, id="steps over its own width"),
    ],
)
def test_blur_is_the_exact_exposure(scene, times, size):
    image, is_kept = blur(scene, times, size)
    exact = to_codes(exposure(scene, -size / 2, size / 2))
    assert is_kept
    assert psnr(image, exact, BORDER_PX) > 48
    assert offset_px(image, exact) < 0.05


@pytest.mark.parametrize(
    "scene",
    [
        pytest.param(Scene(BACKDROP, SIZE, flicker=0.06), id="100 Hz light"),
        pytest.param(crossing(DARK, (35, 6), 3, WHITE), id="outruns the flow"),
        pytest.param(Scene(checks(16), SIZE, (6, 0)), id="slips by one repeat"),
    ],
)
def test_wrong_blur_is_not_kept(scene):
    image, is_kept = blur(scene, HELD, 7)
    assert psnr(image, to_codes(exposure(scene, -3.5, 3.5)), BORDER_PX) < 48
    assert not is_kept


def test_cut_is_not_kept():
    one, other = (gray(to_codes(light.astype(np.float32))) for light in (BACKDROP, SURFACE))
    still, cut = follow(one, one).mismatch, follow(one, other).mismatch
    assert is_sound([still] * 7, [1] * 7)
    assert not is_sound([still] * 3 + [cut] + [still] * 3, [1] * 7)


def test_still_parts_are_untouched():
    scene = crossing(BACKDROP, (3, 0), 12, SURFACE)
    image, _ = blur(scene, HELD, 7)
    assert np.array_equal(image[:, :60], to_codes(instant(scene, 0))[:, :60])


@pytest.mark.parametrize("size", [(16, 16), (17, 301), (301, 17), (1101, 601)])
def test_moment_at_any_size(size):
    scene = Scene(texture(size), size, (2, 0))
    first, middle, second = (gray(to_codes(instant(scene, time))) for time in (0, 0.5, 1))
    flow = follow(first, second)
    lights = to_light(first), to_light(second)
    assert flow.longest_px == pytest.approx(2, abs=1)
    assert psnr(to_codes(integrate(flow, *lights, 0.5, 0.5)), middle, 4) > 44
    assert np.array_equal(integrate(flow, *lights, 1, 1), lights[1])


def test_same_bytes_with_any_number_of_threads():
    scene = crossing(BACKDROP, (9, 2), 24, SURFACE, pan_px=(1, 2))
    first, second = (to_codes(instant(scene, time)) for time in (0, 1))
    before, results = cv2.getNumThreads(), set()
    try:
        for threads in (1, 2, 7):
            cv2.setNumThreads(threads)
            flow = follow(gray(first), gray(second))
            light = integrate(flow, to_light(first), to_light(second), 0.2, 1)
            results.add((flow.mismatch, light.tobytes()))
    finally:
        cv2.setNumThreads(before)
    assert len(results) == 1
