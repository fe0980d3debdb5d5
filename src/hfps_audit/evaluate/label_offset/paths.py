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
# Takes shifts of (patches, moments, 2), and gives the sharp patches so moved: (patches, moments,
# pixels), or with a last axis of value, x gradient and y gradient.
Shifted = Callable[[Values], Values]

_MOMENTS = 9
_TIMES = np.linspace(-0.5, 0.5, 2 * _MOMENTS + 1)[1::2]
_TIMES /= np.sqrt(12 * _TIMES.var())  # the variance of a continuous exposure
_POWERS = np.stack([_TIMES**0, _TIMES, _TIMES**2]).astype(np.float32)
# The search tries each run of these steps along each of these directions.
_STEPS_PX = np.linspace(-12, 12, 13, dtype=np.float32)
_DIRECTIONS = np.exp(1j * np.pi * np.arange(8) / 8).astype(np.complex64).view("f4").reshape(-1, 2)
_FIRST, _LAST = np.nonzero(np.tri(13, k=7) - np.tri(13, k=-1))
_RUNS = (np.arange(13) >= _FIRST[:, None]) & (np.arange(13) <= _LAST[:, None])
_RUNS = (_RUNS / _RUNS.sum(1, keepdims=True)).astype(np.float32)
_TINY = 1e-20


@dataclass(frozen=True)
class Streaks:
    """One row for each patch."""

    places: Values
    paths: Values  # centre, streak and bend
    edges: Values  # the gradients' 2×2 second moments, with the larger eigenvalue 1
    unexplained: Values  # of the squared difference between the two patches

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, rows: NDArray[np.bool_]) -> Streaks:
        return Streaks(*(column[rows] for column in vars(self).values()))

    def dot(self, first: Values, second: Values) -> Values:
        """The product of what can be seen of two vectors: motion along an edge cannot."""
        result: Values = np.einsum("pi,pij,pj->p", first, self.edges, second)
        return result

    def seen(self, vectors: Values) -> Values:
        result: Values = np.sqrt(abs(self.dot(vectors, vectors)) + _TINY)
        return result

    @property
    def seen_px(self) -> Values:
        return self.seen(self.paths[:, 1])

    def along(self, vectors: Values) -> Values:
        """How far each vector goes along its patch's streak, in streaks."""
        return self.dot(vectors, self.paths[:, 1]) / np.square(self.seen_px)


def search_paths(blur: Values, shifted: Shifted) -> tuple[Values, Values]:
    """The best straight path for each patch of `blur`, and the share that it leaves unexplained."""
    count = len(blur)
    shifts = (_DIRECTIONS[:, None] * _STEPS_PX[:, None]).reshape(1, -1, 2)
    errors = (
        shifted(shifts).reshape(count, len(_DIRECTIONS), len(_STEPS_PX), -1) - blur[:, None, None]
    )
    errors -= errors.mean(-1, keepdims=True)
    products = errors @ errors.transpose(0, 1, 3, 2)
    left = ((_RUNS @ products) * _RUNS).sum(-1).reshape(count, -1)
    direction, run = np.divmod(left.argmin(1), len(_RUNS))
    first, last = _STEPS_PX[_FIRST[run]], _STEPS_PX[_LAST[run]]
    sizes = np.stack([(first + last) / 2, last - first + 2, 0 * first], 1)
    difference = np.minimum(products[:, 0, 6, 6], 2 * blur.shape[1] * blur.var(1))
    return sizes[..., None] * _DIRECTIONS[direction, None], (left.min(1) + _TINY) / (
        difference + _TINY
    )


def fit_paths(
    blur: Values, shifted: Shifted, paths: Values, unmoved: Values, steps: int
) -> tuple[Values, Values, Values]:
    """Improve `paths` by Gauss-Newton steps. A change of exposure is fitted and ignored.

    Gives the last three columns of `Streaks`. `unmoved` is the label's patch at the same place.
    """
    count = len(blur)
    for _ in range(steps):
        moved = shifted(_POWERS.T @ paths).reshape(count, _MOMENTS, -1)
        sums = (_POWERS / _MOMENTS @ moved).reshape(count, 3, -1, 3)
        model = sums[:, 0, :, 0]
        terms = _apart_from(model, -sums[..., 1:].transpose(0, 1, 3, 2).reshape(count, 6, -1))
        target = _apart_from(model, blur[:, None]).transpose(0, 2, 1)
        step = np.linalg.solve(_normal(terms, 1e-4), terms @ target).astype(np.float32)
        paths = paths + step.reshape(count, 3, 2).clip(-2, 2)
    left = np.square(target - terms.transpose(0, 2, 1) @ step).sum((1, 2))
    edges = _normal(terms[:, :2], 0)
    edges /= np.linalg.eigvalsh(edges)[:, 1, None, None]
    difference = np.square(_apart_from(unmoved, blur[:, None])).sum((1, 2))
    # Any long blur explains most of the difference, so what the blur leaves must be matched too.
    difference = np.minimum(difference, 2 * blur.shape[1] * blur.var(1))
    return paths, edges.astype(np.float32), (left + _TINY) / (difference + _TINY)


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
