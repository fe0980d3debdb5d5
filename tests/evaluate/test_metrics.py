import math

import numpy as np
import pytest

from fixtures.pairs import scene
from hfps_audit.dataset.baselines import psnr_db
from hfps_audit.evaluate.metrics import compare, flow_errors, ssim
from hfps_audit.model.errors import SettingError


def images(kind, shape, peak):
    rng = np.random.default_rng(1)
    picture = scene((shape[1] + 99, shape[0] + 99))[: shape[0], : shape[1]]
    picture = picture if len(shape) == 3 else picture[..., 1]
    ones, noise = np.ones(shape), rng.normal(0, 1, (2, *shape))
    a, b = {
        "moved": (picture, np.roll(picture, 2, 1)),
        "bright": (0.99 + 0.003 * noise[0], 0.98 + 0.003 * noise[1]),
        "dark": (0.004 + 0.003 * noise[0], 0.008 + 0.003 * noise[1]),
        "flat": (ones, 0.6 * ones),
        "black": (0 * ones, 0.004 * ones),
        "inverted": (picture, 1 - picture),
    }[kind]
    return [np.rint(peak * x.clip(0, 1)).astype(np.min_scalar_type(peak)) for x in (a, b)]


@pytest.mark.parametrize("peak", [255, 65535])
@pytest.mark.parametrize("shape", [(11, 11), (30, 41, 3), (150, 530)], ids=str)
@pytest.mark.parametrize("kind", ["moved", "bright", "dark", "flat", "black", "inverted"])
def test_agrees_with_scikit_image(kind, shape, peak):
    metrics = pytest.importorskip("skimage.metrics")
    a, b = images(kind, shape, peak)
    expected = metrics.structural_similarity(
        a,
        b,
        gaussian_weights=True,
        sigma=1.5,
        use_sample_covariance=False,
        channel_axis=-1 if a.ndim == 3 else None,
        data_range=peak,
    )
    assert ssim(a, b) == pytest.approx(expected, abs=1e-4)
    assert psnr_db(a, b) == pytest.approx(metrics.peak_signal_noise_ratio(a, b, data_range=peak))


def test_flat_images_by_hand():
    label, darker = (np.full((20, 20, 3), level, np.uint8) for level in (102, 51))
    c1 = 2.55**2
    expected = 20 * math.log10(5), (2 * 102 * 51 + c1) / (102**2 + 51**2 + c1)
    worse, same = compare(label, [darker, label])
    assert worse == pytest.approx(expected, abs=1e-5)
    assert same == (math.inf, 1)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (np.zeros((20, 31, 3), np.uint8), "31×20 8-bit RGB cannot be compared with 30×20"),
        (np.zeros((20, 30), np.uint8), "grey"),
        (np.zeros((20, 30, 3), np.uint16), "16-bit"),
        (np.zeros((20, 30, 3), np.float32), "not an 8- or 16-bit image"),
    ],
)
@pytest.mark.parametrize("metric", [lambda a, b: compare(a, [b]), ssim])
def test_unlike_images(metric, other, message):
    with pytest.raises(SettingError, match=message):
        metric(np.zeros((20, 30, 3), np.uint8), other)


def test_an_image_smaller_than_the_window():
    with pytest.raises(SettingError, match="at least 11×11"):
        ssim(*np.zeros((2, 10, 50), np.uint8))


def test_a_flow_outlier_is_over_both_limits():
    truth = np.array([[[0, 0], [0, 0], [200, 0], [60, 0], [1e10, 0], [np.nan, 0]]], np.float32)
    estimate = np.array([[[3, 0], [3, 4], [208, 0], [60, 4], [0, 0], [0, 0]]], np.float32)
    assert flow_errors(estimate, truth) == ((3 + 5 + 8 + 4) / 4, 2 / 4)


def test_flow_that_cannot_be_scored():
    flow = np.zeros((2, 2, 2), np.float32)
    for estimate, truth in ((flow + np.nan, flow), (flow, flow + 1e10), (flow[:1], flow)):
        with pytest.raises(SettingError):
            flow_errors(estimate, truth)
