"""Checks from the pixels where the middles of triplets lie in time, and that none is a copy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..dataset.published import Entry, some_of
from ..dataset.reader import read_array
from ..model.errors import DatasetError
from ..model.results import Finding
from ..parallel import map_in_order
from .displacement import grey_levels, matched_flow
from .label_offset.causes import FAIL_RISK, FEWEST_PAIRS
from .label_offset.estimates import estimate
from .label_offset.sampling import sample_findings, spread_sample

_COMPARED_PX = 480
# A copy differs from its source by a codec's noise at most, and far less than from the other end.
_NOISE_LEVELS, _COPY_SHARE = 5, 0.15
_SHORTEST_MOTION_PX, _FEWEST_PIXELS = 1.0, 100
_UNEVEN, _MEAN_TOLERANCE = 0.15, 0.05  # of t; one lost frame gives a third or two thirds


@dataclass(frozen=True)
class MiddleTimes:
    """The figures are of the middle's t, which is 0.5 where frames are evenly spaced."""

    sampled: int
    measured: int
    mean: float | None = None
    sd: float | None = None
    abs_p95: float | None = None  # of its distance from 0.5


def check_triplets(
    triplets: Sequence[Entry],
    sample: int,
    seed: int,
    jobs: int,
    progress: Callable[[int, int], object],
) -> tuple[MiddleTimes, list[tuple[str, Finding]]]:
    """Every triplet is searched for a copy, and t is measured in `sample` of them."""
    chosen = set(spread_sample(triplets, sample, seed))
    work = map_in_order(lambda at: _inspect(triplets[at], at in chosen), range(len(triplets)), jobs)
    located, times = [], {}
    for done, (entry, result) in enumerate(zip(triplets, work, strict=True), 1):
        progress(done, len(triplets))
        if isinstance(result, Finding):
            located.append((entry.files["sharp"], result))
        elif result is not None:
            times[entry.name] = result
    located += [("", finding) for finding in sample_findings(triplets, chosen, seed)]
    if len(times) < len(chosen) / 5:
        message = f"The middle's t could be measured in {len(times):,} of {len(chosen):,} triplets."
        located.append(("", Finding("too-little-motion", "unverified", message)))
    if not times:
        return MiddleTimes(len(chosen), 0), located
    errors = np.array(list(times.values())) - 0.5
    mean, sd, p95 = (
        0.5 + float(errors.mean()),
        float(errors.std()),
        float(np.quantile(abs(errors), 0.95)),
    )
    message = f"The middles lie at t = {mean:.3f} (sd {sd:.3f}), and 95% within {p95:.3f} of 0.5."
    least = estimate(errors.tolist(), [0.01] * len(times), 1).at_least(FAIL_RISK)
    if len(times) >= FEWEST_PAIRS and least > _MEAN_TOLERANCE:
        located.append(
            ("", Finding("off-centre-labels", "fail", message, "Space the frames evenly."))
        )
    else:
        located.append(("", Finding("labels-centred", "note", message)))
    worst = sorted(times.items(), key=lambda item: -abs(item[1] - 0.5))
    if uneven := [f"{name} (t = {t:.2f})" for name, t in worst if abs(t - 0.5) > _UNEVEN]:
        message = f"A frame was lost, or the speed changed, in {some_of(uneven)}."
        located.append(("", Finding("offsets-vary", "note", message)))
    return MiddleTimes(len(chosen), len(times), mean, sd, p95), located


def _inspect(entry: Entry, is_sampled: bool) -> Finding | float | None:
    try:
        images = [read_array(kind, entry.files[kind]) for kind in ("left", "sharp", "right")]
    except DatasetError as error:
        return Finding("unreadable-image", "error", str(error))
    if len({image.shape for image in images}) > 1:
        return Finding("size-mismatch", "fail", "the images of its triplet differ in size")
    left, middle, right = (grey_levels(image, _COMPARED_PX) for image in images)
    changes = [abs(cv2.GaussianBlur(end - middle, (0, 0), 1.5)).max() for end in (left, right)]
    if (
        min(changes) < min(_NOISE_LEVELS, _COPY_SHARE * max(changes))
        and max(changes) > _NOISE_LEVELS
    ):
        side = "left" if changes[0] < changes[1] else "right"
        return Finding(
            "identical-images",
            "fail",
            f"the middle copies its {side}",
            "Remove the triplets named.",
        )
    if not is_sampled:
        return None
    back, forward = (matched_flow(images[1], end) for end in images[::2])
    span = np.nan_to_num(forward - back)
    squares = np.square(span).sum(-1)
    moves = squares > _SHORTEST_MOTION_PX**2
    if moves.sum() < _FEWEST_PIXELS:
        return None
    return float(np.median(-(back * span).sum(-1)[moves] / squares[moves]))
