"""Checks from the pixels where the middles of triplets lie in time, and that none is a copy."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..dataset.integrity import Located
from ..dataset.published import Entry, some_of
from ..model.results import Finding
from ..parallel import map_in_order
from .displacement import grey_levels, matched_flow
from .label_offset.causes import FAIL_RISK, FEWEST_PAIRS
from .label_offset.estimates import estimate
from .sampled_entries import Progress, read_alike, sample_findings, spread_sample

_COMPARED_PX = 480
# A copy differs from its source by a codec's noise at most, and far less than from the other end.
_NOISE_LEVELS, _COPY_SHARE = 8, 0.15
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
    triplets: Sequence[Entry], sample: int, seed: int, jobs: int, progress: Progress
) -> tuple[MiddleTimes, list[Located]]:
    """Every triplet is searched for a copy, and t is measured in `sample` of them."""
    chosen = set(spread_sample(triplets, sample, seed))
    work = map_in_order(lambda at: _inspect(triplets[at], at in chosen), range(len(triplets)), jobs)
    located, times = [], {}
    for at, result in enumerate(work):
        progress(at + 1, len(triplets))
        if isinstance(result, tuple):
            located.append(result)
        elif result is not None:
            times[triplets[at].name] = result
    findings, figures = [], []
    if len(times) < len(chosen) / 5:
        message = f"The middle's t could be measured in {len(times):,} of {len(chosen):,} triplets."
        findings.append(Finding("too-little-motion", "unverified", message))
    if len(errors := np.array(list(times.values())) - 0.5):
        figures = np.array(
            [0.5 + errors.mean(), errors.std(), np.quantile(abs(errors), 0.95)]
        ).tolist()
        message = "The middles lie at t = {:.3f}, sd {:.3f}; 95% are within {:.3f} of 0.5.".format(
            *figures
        )
        least = estimate(errors, np.full_like(errors, 0.01), 1).at_least(FAIL_RISK)
        if len(times) >= FEWEST_PAIRS and least > _MEAN_TOLERANCE:
            findings.append(Finding("off-centre-labels", "fail", message))
        else:
            findings.append(Finding("labels-centred", "note", message))
    worst = sorted(times.items(), key=lambda item: -abs(item[1] - 0.5))
    if uneven := [f"{name} (t = {t:.2f})" for name, t in worst if abs(t - 0.5) > _UNEVEN]:
        message = f"A frame was lost, or the speed changed, in {some_of(uneven)}."
        findings.append(Finding("offsets-vary", "note", message))
    located += [("", finding) for finding in findings + sample_findings(triplets, chosen, seed)]
    return MiddleTimes(len(chosen), len(times), *figures), located


def _inspect(entry: Entry, is_sampled: bool) -> Located | float | None:
    images = read_alike([entry.files[kind] for kind in ("left", "sharp", "right")])
    if isinstance(images, tuple):
        return images
    left, middle, right = (grey_levels(image, _COMPARED_PX) for image in images)
    changes = [abs(cv2.GaussianBlur(end - middle, (0, 0), 1.5)).max() for end in (left, right)]
    least, most = sorted(changes)
    if least < min(_NOISE_LEVELS, _COPY_SHARE * most) and (most > _NOISE_LEVELS or not least):
        message = f"the middle copies its {'left' if changes[0] < changes[1] else 'right'}"
        return entry.files["sharp"], Finding(
            "identical-images", "fail", message, "Remove those triplets."
        )
    if not is_sampled:
        return None
    back, forward = (matched_flow(images[1], end) for end in images[::2])
    span = np.nan_to_num(forward - back)
    squares = np.square(span).sum(-1)
    if (moves := squares > _SHORTEST_MOTION_PX**2).sum() < _FEWEST_PIXELS:
        return None
    return float(np.median(-(back * span).sum(-1)[moves] / squares[moves]))
