import math

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage import metrics

from fixtures.pairs import scene
from hfps_audit.evaluate.metrics import compare, compare_aligned, flow_errors
from hfps_audit.model.errors import SettingError


def images(kind, shape, peak):
    rng = np.random.default_rng(1)
    picture = scene((shape[1] + 99, shape[0] + 99))[: shape[0], : shape[1]]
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


WANG = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": -1}


def matlab_map(a, b, peak):
    """The definition, with one Gaussian over all three axes."""

    def mean(values):
        return ndimage.gaussian_filter(values, 1.5, mode="nearest", radius=5)

    a, b = a / peak, b / peak
    light = (2 * mean(a) * mean(b) + 1e-4) / (mean(a) ** 2 + mean(b) ** 2 + 1e-4)
    variances = mean(a * a + b * b) - mean(a) ** 2 - mean(b) ** 2
    return light * (2 * (mean(a * b) - mean(a) * mean(b)) + 9e-4) / (variances + 9e-4)


@pytest.mark.parametrize("peak", [255, 65535])
@pytest.mark.parametrize("shape", [(11, 11, 3), (141, 41, 3), (20, 530, 3)], ids=str)
@pytest.mark.parametrize("kind", ["moved", "bright", "dark", "flat", "black", "inverted"])
def test_agrees_with_scikit_image_and_scipy(kind, shape, peak):
    a, b = images(kind, shape, peak)
    ((psnr, wang),), ((_, matlab),) = compare(a, [b]), compare(a, [b], "matlab")
    assert psnr == pytest.approx(metrics.peak_signal_noise_ratio(a, b, data_range=peak))
    expected = metrics.structural_similarity(a, b, data_range=peak, **WANG)
    assert wang == pytest.approx(expected, abs=1e-4)
    assert matlab == pytest.approx(matlab_map(a, b, peak).mean(), abs=1e-4)


@pytest.mark.parametrize("ssim", ["wang", "matlab"])
def test_alignment_undoes_a_shift_and_a_gain(ssim):
    """The shift is known here, so the expected figures need no fitted homography."""
    picture = cv2.GaussianBlur(scene((200, 200)), (0, 0), 1.5)[:90, :130]
    noisy = 0.7 * picture + np.random.default_rng(0).normal(0, 0.01, picture.shape)
    label, output = (np.rint(255 * x).astype("u1") for x in (picture[:, 8:], noisy[:, :-8]))
    truth, image, mask = label / 255, output / 255, np.ones(label.shape)
    mask[:, -8:] = 0
    image = np.roll(image * np.sum(truth * image) / np.sum(image**2), -8, 1) * mask
    truth *= mask
    if ssim == "wang":
        index = metrics.structural_similarity(truth, image, data_range=1, full=True, **WANG)[1]
        expected = index[5:-5, 5:-8].mean()
    else:
        expected = matlab_map(truth, image, 1)[:, :-8].mean()
    ((psnr, found),) = compare_aligned(label, [output], ssim)
    assert psnr == pytest.approx(-10 * np.log10(np.mean((truth - image)[:, :-8] ** 2)), abs=0.1)
    assert found == pytest.approx(expected, abs=1e-3)
    assert psnr > compare(label, [output])[0][0] + 10


def test_an_image_that_cannot_be_aligned_stays_in_place():
    label = np.full((20, 20, 3), 51, np.uint8)
    assert compare_aligned(label, [0 * label])[0][0] == pytest.approx(20 * math.log10(5))


def test_flat_images_by_hand():
    label, darker = (np.full((20, 20, 3), level, np.uint8) for level in (102, 51))
    c1 = 2.55**2
    expected = 20 * math.log10(5), (2 * 102 * 51 + c1) / (102**2 + 51**2 + c1)
    worse, same = compare(label, [darker, label])
    assert worse == pytest.approx(expected, abs=1e-5)
    assert same == (math.inf, 1)


def test_an_image_smaller_than_the_window():
    with pytest.raises(SettingError, match="at least 11×11"):
        compare(np.zeros((10, 50, 3), np.uint8), [])


def test_a_flow_outlier_is_over_both_limits():
    truth = np.array([[[0, 0], [0, 0], [200, 0], [60, 0], [1e10, 0], [np.nan, 0]]], np.float32)
    estimate = np.array([[[3, 0], [3, 4], [208, 0], [60, 4], [0, 0], [0, 0]]], np.float32)
    assert flow_errors(estimate, truth) == ((3 + 5 + 8 + 4) / 4, 2 / 4)


def test_flow_that_cannot_be_scored():
    flow = np.zeros((2, 2, 2), np.float32)
    for estimate, truth in ((flow + np.nan, flow), (flow, flow + 1e10)):
        with pytest.raises(SettingError):
            flow_errors(estimate, truth)
