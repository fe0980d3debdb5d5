"""The meter: true distances, from any pixel format, with no interval invented."""

import dataclasses
import tracemalloc

import av
import cv2
import numpy as np
import pytest

from hfps_audit.motion.meter import ChangeMeter
from tests.motion.support import measure_pictures as measure


def texture(width, height, grain=2):
    noise = np.random.default_rng(1).random((height, width), np.float32)
    blurred = cv2.GaussianBlur(noise, (0, 0), grain)
    return cv2.normalize(blurred, None, 30, 220, cv2.NORM_MINMAX).astype(np.uint8)


def pan(step_px, frames=4, size=(160, 96), grain=2):
    image = texture(*size, grain)
    return [grey(np.roll(image, step_px * at, axis=1)) for at in range(frames)]


def grey(image):
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "gray")


@pytest.mark.parametrize(
    ("size", "grain", "step_px"),
    [((160, 96), 2, 0), ((161, 97), 2, 3), ((1920, 1080), 6, 1), ((1283, 721), 6, 20)],
)
def test_step_is_in_full_size_pixels(size, grain, step_px):
    steps = measure(pan(step_px, size=size, grain=grain)).step_px
    assert steps == pytest.approx([step_px] * 3, rel=0.1, abs=0.01)


@pytest.mark.parametrize(("step_px", "error_px"), [(3, 0.5), (48, 12)])
def test_step_is_that_of_a_small_object_even_if_it_outruns_the_tracker(step_px, error_px):
    images = [texture(320, 96) // 2 for _ in range(5)]
    for at, image in enumerate(images):
        cv2.circle(image, (30 + step_px * at, 48), 6, 250, -1)
    steps = measure([grey(image) for image in images]).step_px
    assert steps[1:] == pytest.approx([step_px] * 3, abs=error_px)


@pytest.mark.parametrize(
    "layout",
    [
        *("yuv420p", "yuvj422p", "yuv420p10le", "yuv444p12be", "yuv420p16le", "nv12", "p010le"),
        *("yuyv422", "uyvy422", "gray16le", "gray10le", "grayf32le", "ya8"),
        *("rgb24", "bgra", "rgb48le", "gbrp", "gbrp10le"),
    ],
)
def test_pixel_formats_measure_alike(layout):
    expected = measure(pan(2))
    changes = measure([picture.reformat(format=layout) for picture in pan(2)])
    assert changes.step_px == pytest.approx([2] * 3, abs=0.1)
    assert changes.change_levels == pytest.approx(expected.change_levels, rel=0.2)


@pytest.mark.parametrize("layout", ["bayer_rggb8", "bayer_gbrg16le"])
def test_bayer(layout):
    images = [picture.to_ndarray() for picture in pan(2)]
    images = images if layout.endswith("8") else [image * np.uint16(257) for image in images]
    changes = measure([av.VideoFrame.from_ndarray(image, layout) for image in images])
    assert changes.step_px == pytest.approx([2] * 3, abs=0.1)


@pytest.mark.parametrize("matrix", [8, 10, 14])
@pytest.mark.parametrize("layout", ["yuv420p", "yuyv422", "rgb24"])
def test_matrices_that_swscale_refuses(matrix, layout):
    pictures = [picture.reformat(format=layout) for picture in pan(2)]
    for picture in pictures:
        picture.colorspace = matrix
    assert measure(pictures).step_px == pytest.approx([2] * 3, abs=0.1)


@pytest.mark.parametrize(
    "size", [(1, 1), (2, 2), (16, 16), (17, 33), (4000, 2), (3, 3000), (9001, 63)]
)
def test_any_size_is_measured(size):
    assert np.isfinite(measure(pan(1, size=size)).step_px).all()


def test_intervals_that_were_not_seen_stay_unmeasured():
    pictures, meter = pan(2, frames=10), ChangeMeter(10)
    for number in (6, 7, 0, 1, 2, 4):
        meter.add(number, pictures[number])
    meter.add(5, grey(texture(64, 64)))  # another size
    assert np.flatnonzero(np.isfinite(meter.result().step_px)).tolist() == [0, 1, 6]
    assert np.flatnonzero(np.isfinite(meter.result().speedup_log2)).tolist() == [1]


def test_stretches_that_overlap_by_two_frames_measure_as_one_pass_does():
    pictures = pan(2, frames=4)
    pictures += [pictures[-1], pictures[-1], *pan(3, frames=4)]
    whole = measure(pictures)
    for first in range(1, len(pictures) - 2):
        np.testing.assert_equal(vars(measure(pictures[first:])[1:]), vars(whole[first + 1 :]))


def test_same_pictures_give_the_same_numbers_and_are_left_alone():
    pictures = pan(2)
    np.testing.assert_equal(*(dataclasses.asdict(measure(pictures)) for _ in range(2)))
    assert (pictures[0].to_ndarray() == texture(160, 96)).all()


def test_pictures_are_not_kept():
    pictures = pan(2, frames=80)
    tracemalloc.start()
    measure(pictures)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 80 * 160 * 96
