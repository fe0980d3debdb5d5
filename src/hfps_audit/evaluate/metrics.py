"""PSNR, SSIM and flow errors, by the conventions of the deblurring and flow benchmarks."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product

import cv2
import numpy as np

from ..dataset.baselines import psnr_db
from ..model.arrays import Image
from ..model.errors import SettingError

WINDOW_PX = 11
_RIM_PX = WINDOW_PX // 2
_WINDOW = cv2.getGaussianKernel(WINDOW_PX, 1.5).astype(np.float32)
_INSIDE = np.s_[_RIM_PX:-_RIM_PX, _RIM_PX:-_RIM_PX]
# The same window along three channels whose ends are replicated, as a matrix.
_CHANNEL_WEIGHTS = cv2.filter2D(np.eye(3), -1, _WINDOW, borderType=cv2.BORDER_REPLICATE)
_ECC_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 0)  # RealBlur's 100 steps
_K1, _K2 = 0.01, 0.03
_TILE_ROWS, _TILE_COLUMNS = 128, 512  # small enough to stay in the cache between steps
_UNKNOWN_FLOW_PX = 1e9  # Middlebury's value for it
_OUTLIER_PX, _OUTLIER_SHARE = 3, 0.05


def compare(
    label: Image, candidates: Sequence[Image], ssim: str = "wang"
) -> list[tuple[float, float]]:
    """Each candidate's PSNR and SSIM. All are RGB, of one size, and all of 8 or all of 16 bits.

    Both SSIMs have a Gaussian window of 11 pixels and σ 1.5, and population variances. Wang et
    al.'s takes each channel alone, and the windows that lie inside the image. MATLAB's window also
    runs across the channels, and every edge is replicated.
    """
    ssims = _ssims(label, candidates, ssim, np.iinfo(label.dtype).max)
    return [(psnr_db(label, one), index) for one, index in zip(candidates, ssims, strict=True)]


def compare_aligned(
    label: Image, candidates: Sequence[Image], ssim: str = "wang"
) -> list[tuple[float, float]]:
    """RealBlur's protocol (Rim et al., ECCV 2020): each candidate gets the label's brightness and
    is warped onto it by a homography. Only the pixels that it then covers count.
    """
    peak, size = np.float32(np.iinfo(label.dtype).max), label.shape[1::-1]
    truth, figures = label / peak, []
    for candidate in candidates:
        image: Image = candidate / peak
        image *= np.sum(truth * image) / (np.sum(image * image) or 1)
        warp: Image = np.eye(3, dtype=np.float32)
        greys = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (truth, image)]
        with suppress(cv2.error):  # a flat or unrelated image stays where it is
            _, warp = cv2.findTransformECC(*greys, warp.copy(), cv2.MOTION_HOMOGRAPHY, _ECC_STOP)  # type: ignore[call-overload]
        moved = partial(cv2.warpPerspective, M=warp, dsize=size)
        mask = moved(np.ones_like(image), flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        image = mask * moved(image, flags=flags, borderMode=cv2.BORDER_REFLECT)
        squared_error = cv2.norm(mask * truth, image, cv2.NORM_L2SQR) / np.count_nonzero(mask)
        db = -10 * math.log10(squared_error) if squared_error else math.inf
        figures.append((db, _ssims(mask * truth, [image], ssim, 1, mask)[0]))
    return figures


def flow_errors(estimate: Image, truth: Image) -> tuple[float, float]:
    """The mean end-point error in pixels, and KITTI's Fl: the share of pixels whose error is over
    both 3 pixels and 5% of the true length. Pixels whose truth is unknown are left out.
    """
    known = (abs(truth) < _UNKNOWN_FLOW_PX).all(2)
    if not known.any():
        raise SettingError("the true flow is unknown at every pixel")
    estimate, truth = estimate[known].astype(np.float64), truth[known]
    errors_px = np.hypot(*(estimate - truth).T)
    if not errors_px.max() < _UNKNOWN_FLOW_PX:
        raise SettingError("the estimated flow has values that are unknown or not finite")
    outliers = errors_px > np.maximum(_OUTLIER_PX, _OUTLIER_SHARE * np.hypot(*truth.T))
    return float(errors_px.mean()), float(outliers.mean())


def _ssims(
    label: Image, candidates: Sequence[Image], ssim: str, peak: int, mask: Image | None = None
) -> list[float]:
    if min(label.shape[:2]) < WINDOW_PX:
        raise SettingError(f"SSIM needs at least {WINDOW_PX}×{WINDOW_PX} pixels")
    images = [label, *candidates]
    if ssim == "matlab":
        images = [np.pad(each, [(_RIM_PX, _RIM_PX)] * 2 + [(0, 0)], "edge") for each in images]
    elif mask is not None:
        mask = mask[_INSIDE]
    rows, columns, channels = images[0][_INSIDE].shape
    totals = np.zeros(len(candidates))
    for top, left in product(range(0, rows, _TILE_ROWS), range(0, columns, _TILE_COLUMNS)):
        bottom, right = top + _TILE_ROWS, left + _TILE_COLUMNS
        tiles = [each[top : bottom + 2 * _RIM_PX, left : right + 2 * _RIM_PX] for each in images]
        for at, index in enumerate(_ssim_maps(tiles[0], tiles[1:], peak, ssim)):
            index = index if mask is None else index * mask[top:bottom, left:right]
            totals[at] += index.reshape(len(index), -1).sum(1).sum(dtype=np.float64)
    count = rows * columns * channels if mask is None else np.count_nonzero(mask)
    return [float(total / count) for total in totals]


def _ssim_maps(label: Image, candidates: list[Image], peak: int, ssim: str) -> Iterator[Image]:
    """With d = x - y, SSIM is (1 - μd² / (μx² + μy² + C1)) (1 - σd² / (σx² + σy² + C2)).

    In that form, and with levels counted from mid-grey, float32 is enough: rounding in the
    variances of a flat bright area only scales a term that is itself small.
    """
    middle, smooth = np.float32(peak / 2), partial(_smooth, ssim=ssim)
    c1, c2 = np.float32((_K1 * peak) ** 2), np.float32((_K2 * peak) ** 2)
    x = np.subtract(label, middle, dtype=np.float32)
    x_squared, x_mean = x * x, smooth(x)
    x_mean_squared, x_light = x_mean**2 - c2, (x_mean + middle) ** 2 + c1
    for candidate in candidates:
        y = np.subtract(candidate, middle, dtype=np.float32)
        y_mean = smooth(y)
        d_mean_squared = (x_mean - y_mean) ** 2
        d_variance = smooth((x - y) ** 2) - d_mean_squared
        variances = smooth(y * y + x_squared) - x_mean_squared - y_mean**2
        light = (y_mean + middle) ** 2 + x_light
        yield ((1 - d_mean_squared / light) * (1 - d_variance / variances))[_INSIDE]


def _smooth(values: Image, ssim: str) -> Image:
    values = cv2.sepFilter2D(values, -1, _WINDOW, _WINDOW)
    return cv2.transform(values, _CHANNEL_WEIGHTS) if ssim == "matlab" else values
