"""The path that turns a patch of a sharp image into the same patch of a blurred one.

Images are in linear light, and vectors are x then y in pixels. A path is three vectors,

    centre + streak * t + bend * t**2,    -1/2 <= t <= 1/2,

so `centre` is where the scene was at mid-exposure, seen from the label. The blur's centroid is
`bend / 12` further on: fitting the bend keeps acceleration from passing for an offset.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.floating[Any]]  # float32 wherever it is large

PATCH_PX = 26
_SIGMA_PX, _RADIUS_PX = 1.5, 5
_MOMENTS = 9
_TIMES = np.linspace(-0.5, 0.5, 2 * _MOMENTS + 1)[1::2]
_TIMES /= np.sqrt(12 * _TIMES.var())  # the variance of a continuous exposure
_POWERS = np.stack([_TIMES**0, _TIMES, _TIMES**2]).astype(np.float32)
_TINY = 1e-20


@dataclass(frozen=True)
class Guess:
    """One row for each patch."""

    centres: Values
    streaks: Values
    reversed: NDArray[np.bool_]  # the first image is the sharper one
    unexplained: Values  # of the squared difference between the images


@dataclass(frozen=True)
class Streaks:
    """One row for each patch."""

    paths: Values  # centre, streak and bend
    edges: Values  # the gradients' 2×2 second moments, with the larger eigenvalue 1
    unexplained: Values

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, rows: NDArray[np.bool_]) -> Streaks:
        return Streaks(self.paths[rows], self.edges[rows], self.unexplained[rows])

    def dot(self, first: Values, second: Values) -> Values:
        """The product of what can be seen of two vectors: motion along an edge cannot."""
        result: Values = np.einsum("pi,pij,pj->p", first, self.edges, second)
        return result

    @property
    def seen_px(self) -> Values:
        streaks = self.paths[:, 1]
        seen: Values = np.sqrt(abs(self.dot(streaks, streaks)) + _TINY)
        return seen

    def along(self, vectors: Values) -> Values:
        """How far each vector goes along its patch's streak, in streaks."""
        return self.dot(vectors, self.paths[:, 1]) / np.square(self.seen_px)


def _filters() -> list[Values]:
    """Matrices that give a patch's Gaussian smoothing, and its first and second derivatives."""
    x = np.arange(PATCH_PX) - np.arange(_RADIUS_PX, PATCH_PX - _RADIUS_PX)[:, None]
    bell = np.exp(-0.5 * (x / _SIGMA_PX) ** 2) * (abs(x) <= _RADIUS_PX)
    bell /= bell[0].sum()
    variance = (bell * x**2)[0].sum()
    second = bell * (x**2 - variance)
    second *= 2 / (second * x**2)[0].sum()
    return [matrix.astype(np.float32) for matrix in (bell, bell * x / variance, second)]


_SMOOTH, _FIRST, _SECOND = _filters()


def guess_paths(blur: Values, sharp: Values) -> Guess:
    """Straight paths for square patches, from the mean μ and covariance Σ of the blur kernel.

    With M the mean of the two patches, blur - sharp = -μ·∇M + ½ Σ:∇∇M. That holds for streaks up
    to about six pixels, so longer ones need reduced images.
    """
    mean = (blur + sharp) / 2
    flat, slope, curve = (mean @ matrix.T for matrix in (_SMOOTH, _FIRST, _SECOND))
    terms = [-_SMOOTH @ slope, -_FIRST @ flat, _SMOOTH @ curve / 2, _FIRST @ slope]
    terms.append(_SECOND @ flat / 2)
    difference = (_SMOOTH @ (blur - sharp) @ _SMOOTH.T).reshape(len(blur), -1)
    solution, left = _least_squares(np.stack(terms, 1).reshape(len(blur), 5, -1), difference, 1e-3)
    variances, axes = np.linalg.eigh(solution[:, [2, 3, 3, 4]].reshape(-1, 2, 2))
    rows, main = np.arange(len(blur)), abs(variances).argmax(1)
    variance = variances[rows, main]
    return Guess(
        solution[:, :2],
        axes[rows, :, main] * np.sqrt(12 * abs(variance))[:, None],
        variance < 0,
        (left + _TINY) / (np.square(difference).sum(1) + _TINY),
    )


def whole_path(blur: Values, sharp: Values) -> Values:
    """One straight path for two whole images, from the kernel that a Wiener filter finds between
    them. It serves where the blur is too long, or the label too far off, for a patch to hold it.
    """
    height, width = blur.shape
    x, y = np.fft.fftfreq(width) * width, np.fft.fftfreq(height)[:, None] * height
    taper = np.outer(*(np.minimum(4 * np.hanning(side), 1) for side in blur.shape))
    blurred, clear = (np.fft.rfft2((image - image.mean()) * taper) for image in (blur, sharp))
    radii = np.hypot(np.fft.rfftfreq(width), y / height)
    power = np.square(abs(clear))
    floor = 0.1 * np.median(power[radii < 0.2]) + _TINY
    response = blurred * clear.conj() / (power + floor) * np.exp(-np.square(radii / 0.2))
    kernel = np.fft.irfft2(response, blur.shape)
    rows, columns = np.nonzero(kernel >= min(0.45 * kernel.max(), kernel.max()))
    points = np.stack([x[columns], y[rows, 0]], 1)
    centre = points.mean(0)
    variances, axes = np.linalg.eigh((points - centre).T @ (points - centre) / len(points))
    streak = axes[:, 1] * np.sqrt(12 * (variances[1] - variances[0]))
    return np.stack([centre, streak, 0 * streak])


def fit_paths(
    blur: Values, shifted: Callable[[Values], Values], paths: Values, steps: int
) -> Streaks:
    """Improve `paths` by Gauss-Newton steps. A change of exposure is fitted and ignored.

    `blur` is (patches, pixels). `shifted` takes shifts of (patches, moments, 2) and gives the sharp
    patches so moved, with their x and y gradients: (patches, moments, pixels, 3).
    """
    count = len(blur)
    sharp = shifted(np.zeros((count, 1, 2), np.float32))[:, 0, :, 0]
    for _ in range(steps):
        moved = shifted(_POWERS.T @ paths).reshape(count, _MOMENTS, -1)
        sums = (_POWERS / _MOMENTS @ moved).reshape(count, 3, -1, 3)
        model = sums[:, 0, :, 0]
        terms = _apart_from(model, -sums[..., 1:].transpose(0, 1, 3, 2).reshape(count, 6, -1))
        step, left = _least_squares(terms, _apart_from(model, blur[:, None])[:, 0], 1e-4)
        paths = paths + step.reshape(count, 3, 2).clip(-2, 2)
    edges = _normal(terms[:, :2], 0)
    edges /= np.linalg.eigvalsh(edges)[:, 1, None, None]
    difference = np.square(_apart_from(sharp, blur[:, None])).sum((1, 2))
    # Any long blur explains most of the difference, so what the blur leaves must be matched too.
    difference = np.minimum(difference, 2 * blur.shape[1] * blur.var(1))
    return Streaks(paths, edges.astype(np.float32), (left + _TINY) / (difference + _TINY))


def lengths(vectors: Values) -> Values:
    result: Values = np.hypot(vectors[..., 0], vectors[..., 1])
    return result


def _apart_from(patches: Values, rows: Values) -> Values:
    """Each patch's `rows`, less what a multiple of the patch explains."""
    units = patches / np.sqrt(np.square(patches).sum(1, keepdims=True) + np.float32(_TINY))
    result: Values = rows - (rows @ units[..., None]) * units[:, None]
    return result


def _normal(terms: Values, ridge: float) -> NDArray[np.float64]:
    """The ridge keeps a patch with one straight edge, which shows no motion along it, solvable."""
    normal = (terms @ terms.transpose(0, 2, 1)).astype(np.float64)
    size = np.trace(normal, axis1=1, axis2=2)[:, None, None]
    result: NDArray[np.float64] = normal + (ridge * size + _TINY) * np.eye(terms.shape[1])
    return result


def _least_squares(terms: Values, target: Values, ridge: float) -> tuple[Values, Values]:
    solution = np.linalg.solve(_normal(terms, ridge), terms @ target[..., None]).astype(np.float32)
    left = target - (solution.transpose(0, 2, 1) @ terms)[:, 0]
    return solution[..., 0], np.square(left).sum(1)
