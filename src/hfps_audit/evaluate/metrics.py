"""PSNR, SSIM and flow errors, by the conventions of the deblurring and flow benchmarks."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ..dataset.baselines import psnr_db
from ..model.arrays import Image
from ..model.errors import SettingError

WINDOW_PX = 11
_RIM_PX = WINDOW_PX // 2
_WINDOW = cv2.getGaussianKernel(WINDOW_PX, 1.5).astype(np.float32)
_K1, _K2 = 0.01, 0.03
_TILE_ROWS, _TILE_COLUMNS = 128, 512  # small enough to stay in the cache between steps
_UNKNOWN_FLOW_PX = 1e9  # Middlebury's mark
_OUTLIER_PX, _OUTLIER_SHARE = 3, 0.05


def ssim(a: Image, b: Image) -> float:
    """Wang et al.'s index: a Gaussian window of 11 pixels and σ 1.5, population variances, and the
    mean over all channels and every window that lies inside the image.
    """
    return _ssims(a, [b])[0]


def compare(label: Image, candidates: Sequence[Image]) -> list[tuple[float, float]]:
    """Each candidate's PSNR and SSIM. Faster than one at a time, as the label's part is shared."""
    ssims = _ssims(label, candidates)
    return [(psnr_db(label, one), index) for one, index in zip(candidates, ssims, strict=True)]


def flow_errors(estimate: Image, truth: Image) -> tuple[float, float]:
    """The mean end-point error in pixels, and KITTI's Fl: the share of pixels whose error is over
    both 3 pixels and 5% of the true length. Pixels whose truth is unknown are left out.
    """
    if estimate.shape != truth.shape or truth.shape[2:] != (2,):
        raise SettingError(f"flow of shape {estimate.shape} cannot be compared with {truth.shape}")
    known = (abs(truth[..., 0]) < _UNKNOWN_FLOW_PX) & (abs(truth[..., 1]) < _UNKNOWN_FLOW_PX)
    if not known.any():
        raise SettingError("the true flow is unknown at every pixel")
    x, y, true_x, true_y = (
        flow[..., axis][known].astype(np.float64) for flow in (estimate, truth) for axis in (0, 1)
    )
    errors_px = np.sqrt(np.square(x - true_x) + np.square(y - true_y))
    if not errors_px.max() < _UNKNOWN_FLOW_PX:
        raise SettingError("the estimated flow has values that are unknown or not finite")
    true_px = np.sqrt(np.square(true_x) + np.square(true_y))
    outliers = errors_px > np.maximum(_OUTLIER_PX, _OUTLIER_SHARE * true_px)
    return float(errors_px.mean()), float(outliers.mean())


def _peak(image: Image) -> int:
    return int(np.iinfo(image.dtype).max)


def _describe(image: Image) -> str:
    if image.dtype not in (np.uint8, np.uint16) or image.ndim not in (2, 3) or not image.size:
        raise SettingError(f"{image.dtype} of shape {image.shape} is not an 8- or 16-bit image")
    channels = image.shape[2] if image.ndim == 3 else 1
    colour = "grey" if image.ndim == 2 else "RGB" if channels == 3 else f"{channels}-channel"
    return f"{image.shape[1]}×{image.shape[0]} {8 * image.itemsize}-bit {colour}"


def _check_alike(label: Image, candidate: Image) -> None:
    if _describe(label) != _describe(candidate):
        raise SettingError(f"{_describe(candidate)} cannot be compared with {_describe(label)}")


def _ssims(label: Image, candidates: Sequence[Image]) -> list[float]:
    for candidate in (label, *candidates):
        _check_alike(label, candidate)
    rows, columns = (side - 2 * _RIM_PX for side in label.shape[:2])
    if min(rows, columns) < 1:
        raise SettingError(
            f"SSIM needs at least {WINDOW_PX}×{WINDOW_PX} pixels, and this is {_describe(label)}"
        )
    totals = np.zeros(len(candidates))
    for top in range(0, rows, _TILE_ROWS):
        for left in range(0, columns, _TILE_COLUMNS):
            tile = np.s_[
                top : top + _TILE_ROWS + 2 * _RIM_PX, left : left + _TILE_COLUMNS + 2 * _RIM_PX
            ]
            totals += _tile_sums(label[tile], [candidate[tile] for candidate in candidates])
    return [float(total) / (rows * columns * label[0, 0].size) for total in totals]


def _tile_sums(label: Image, candidates: list[Image]) -> list[float]:
    """With d = x - y, SSIM is (1 - μd² / (μx² + μy² + C1)) (1 - σd² / (σx² + σy² + C2)).

    In that form, and with levels counted from mid-grey, float32 is enough: rounding in the
    variances of a flat bright area only scales a term that is itself small.
    """
    peak = _peak(label)
    middle = np.float32((peak + 1) // 2)
    c1, c2 = np.float32((_K1 * peak) ** 2), np.float32((_K2 * peak) ** 2)
    x = np.subtract(label, middle, dtype=np.float32)
    x_squared, x_mean = np.square(x), _smooth(x)
    x_mean_squared = np.square(x_mean) - c2
    x_light = np.square(x_mean + middle) + c1
    sums = []
    for candidate in candidates:
        y = np.subtract(candidate, middle, dtype=np.float32)
        d = x - y
        y_mean = _smooth(y)
        d_variance = _smooth(np.square(d, out=d))
        variances = _smooth(np.add(np.square(y, out=y), x_squared, out=y))
        variances -= x_mean_squared
        variances -= np.square(y_mean, out=y)
        d_mean_squared = np.square(np.subtract(x_mean, y_mean, out=d), out=d)
        d_variance -= d_mean_squared
        y_mean += middle
        light = np.add(np.square(y_mean, out=y_mean), x_light, out=y_mean)
        index = np.subtract(light, d_mean_squared, out=d)
        index *= np.subtract(variances, d_variance, out=d_variance)
        index /= np.multiply(light, variances, out=light)
        inside = index[_RIM_PX:-_RIM_PX, _RIM_PX:-_RIM_PX]
        sums.append(float(inside.reshape(len(inside), -1).sum(1).sum(dtype=np.float64)))
    return sums


def _smooth(values: Image) -> Image:
    return cv2.sepFilter2D(values, -1, _WINDOW, _WINDOW).reshape(values.shape)
