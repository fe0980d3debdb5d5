"""Our PNG files, as OpenCV's libpng reads them."""

import cv2
import numpy as np
import pytest

from hfps_audit.video.png import encode_png


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (40, 33)])
@pytest.mark.parametrize("stripes", [0, 1])
def test_round_trip(dtype, shape, stripes):
    steps = np.random.default_rng(0).integers(0, 2, (*shape, 3))
    edge = np.random.default_rng(1).integers(0, np.iinfo(dtype).max, (*shape, 3))
    rgb = (edge.take([0], stripes) + steps.cumsum(stripes)).astype(dtype)
    decoded = cv2.imdecode(np.frombuffer(encode_png(rgb), np.uint8), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(decoded[..., ::-1], rgb)


def test_noise_makes_no_larger_a_file_than_with_opencv():
    rng = np.random.default_rng(0)
    rows = rng.integers(60, 190, (270, 1, 3))  # nothing like the row above
    rgb = (rows + rng.normal(0, 1, (270, 480, 3))).astype(np.uint8)
    assert len(encode_png(rgb)) <= 1.01 * len(cv2.imencode(".png", rgb[..., ::-1])[1])
