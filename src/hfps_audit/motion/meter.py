"""Measures how each picture differs from its neighbours, in the part of it that moves."""

from __future__ import annotations

from typing import NamedTuple

import av
import cv2
import numpy as np
from av.video.frame import PictureType

from ..model.arrays import Floats, Image
from .changes import Changes
from .luma import cell_means, evenly_lit, small_luma, working_size
from .tracking import (
    CELL,
    STRONG_LEVELS,
    Difference,
    Trackable,
    busiest_points,
    leap_px,
    light_changes,
    patches,
    track,
    trackable,
    visible_parts,
)

_UNEXPLAINED = 0.7  # of a point's change, which may be left once it is followed
_MISMATCH = 0.6  # of its contrast, likewise
_NOISE_LEVELS = 8
_FEW = 0.1  # of the change; when less is followed, the points that are may be accidents
_TRIMMED = 0.33


class _Frame(NamedTuple):
    fine: Trackable
    coarse: Image
    is_b_frame: bool
    brightness: float


class ChangeMeter:
    """Takes the pictures of a clip of `frames` frames as they are decoded, and keeps three."""

    def __init__(self, frames: int) -> None:
        self._changes = Changes.unmeasured(frames)
        self._expected = (0, 0, 0)
        self._recent: list[_Frame] = []
        self._into: Difference | None = None

    def restart(self) -> None:
        """The next picture does not follow the last one."""
        self._recent, self._into = [], None

    def add(self, number: int, picture: av.VideoFrame) -> None:
        width, height = picture.width, picture.height
        if (number, width, height) != self._expected:
            self.restart()
        self._expected = number + 1, width, height
        size = working_size(width, height)
        self._recent = [*self._recent[-2:], _prepare(picture, size)]
        if len(self._recent) > 1:
            pixels = cv2.absdiff(self._recent[-2].fine.texture, self._recent[-1].fine.texture)
            out = Difference(pixels, cell_means(pixels.astype(np.float32), CELL))
            for name, value in _measure(self._recent, self._into, out, width / size[0]).items():
                getattr(self._changes, name)[number - 1] = value
            self._into = out

    def result(self) -> Changes:
        return self._changes


def _prepare(picture: av.VideoFrame, size: tuple[int, int]) -> _Frame:
    side = 4 if min(size) >= 128 else 2
    luma = small_luma(picture, size)
    texture, gain = evenly_lit(luma, side)
    coarse = cell_means(texture, side).astype(np.float32) - 128
    is_b_frame = picture.pict_type == PictureType.B
    return _Frame(trackable(texture, gain), coarse, is_b_frame, cv2.mean(luma)[0])


def _measure(
    frames: list[_Frame], into: Difference | None, out: Difference, pixel_px: float
) -> dict[str, float]:
    """The fields of `Changes`, from the same points followed one frame back and one on."""
    before, now, after = frames[0], frames[-2], frames[-1]
    points = busiest_points(into or out, out)
    around = patches(now.fine.texture, points)
    onward = track(now.fine, after.fine, points, around)
    back = track(now.fine, before.fine, points, around) if into else onward

    # The first axis is the direction: back, then onward.
    moves, left_over, at_rest = (np.array(pair) for pair in zip(back, onward, strict=True))
    steps = visible_parts(around, moves)
    lengths = np.hypot(steps[..., 0], steps[..., 1])
    contrast = around.std(axis=(1, 2))
    is_matched = left_over < _MISMATCH * contrast
    # Motion on either side sets the scale, so that a point is also followed into a copy.
    explained = (at_rest * (is_matched & (left_over < _UNEXPLAINED * at_rest))).max(axis=0)
    is_followed = is_matched & (left_over < _UNEXPLAINED * explained)

    weights = (at_rest[1] + 1e-3) * is_followed[1]
    followed = weights.sum() / (at_rest[1] + 1e-3).sum()
    if followed < _FEW:
        weights = contrast**2 * is_matched[1]  # noise moves these points least
    step, shift_x, shift_y = (_median(values, weights) for values in (lengths[1], *moves[1].T))
    heading = weights @ (steps[1] / (lengths[1, :, None] + 1e-3)) / (weights.sum() + 1e-9)
    novelty = _novelty(now, after, shift_x, shift_y)
    change, noise = float(out.cells.max()), float(np.median(out.cells[::2, ::2]))
    if followed < _FEW and change > _NOISE_LEVELS:
        if into and change > _NOISE_LEVELS + 4 * noise and not light_changes(now.fine, after.fine):
            step = max(step, leap_px(into, out))  # a small thing outruns the tracker
        elif novelty > 0.2:  # the whole picture does
            step = max(step, _median(lengths[1], np.isfinite(left_over[1]) * at_rest[1]))
    measures = {
        "step_px": step * pixel_px,
        "pixel_px": pixel_px,
        "brightness": after.brightness,
        "followed": followed,
        "heading_x": heading[0],
        "heading_y": heading[1],
        "change_levels": change,
        "noise_levels": noise,
        "novelty": novelty,
    }
    if into:
        is_paired, votes = is_followed.all(axis=0), np.sqrt(at_rest.max(axis=0))
        weights = np.minimum(explained, STRONG_LEVELS) ** 1.5 * is_paired
        measures |= _compare_steps(steps, lengths, weights) | {
            "paired": votes @ is_paired / (votes.sum() + 1e-6),
            "bend": _bend(*(patches(frame.fine.texture, points) for frame in frames)),
            "is_b_frame": now.is_b_frame,
        }
    return measures


def _compare_steps(steps: Floats, lengths: Floats, weights: Floats) -> dict[str, float]:
    if not weights.any():
        return {}
    octaves = np.log2((lengths[1] + 0.01) / (lengths[0] + 0.01)).clip(-4, 4)
    cosines = -(steps[0] * steps[1]).sum(axis=1) / (lengths[0] * lengths[1] + 1e-9)
    unchanged = np.average((np.abs(octaves) < 0.3) & (lengths.min(axis=0) > 0.7), weights=weights)
    # The ratio of two short steps is mostly noise, and a median leaps between groups of points.
    weights = weights * np.sqrt(lengths.sum(axis=0) + 1e-3)
    typical = _middle_mean(octaves, weights)
    return {
        "speedup_octaves": typical,
        "spread_octaves": _median(np.abs(octaves - typical), weights),
        "unchanged": float(unchanged),
        "straightness": _median(cosines, weights),
    }


def _median(values: Floats, weights: Floats) -> float:
    """Weighted, and 0 if nothing has weight."""
    order = values.argsort(kind="stable")
    reached = weights[order].cumsum()
    return float(values[order[reached.searchsorted(reached[-1] / 2)]]) if reached[-1] else 0.0


def _middle_mean(values: Floats, weights: Floats) -> float:
    """Weighted, without the `_TRIMMED` share of the weight at either end."""
    order = values.argsort(kind="stable")
    reached = (weights[order].cumsum() / weights.sum()).clip(_TRIMMED, 1 - _TRIMMED)
    return float(np.diff(reached, prepend=_TRIMMED) @ values[order]) / (1 - 2 * _TRIMMED)


def _bend(before: Image, now: Image, after: Image) -> float:
    into, out = now - before, after - now
    return float(1 - (into * out).sum() / (cv2.norm(into.ravel()) * cv2.norm(out.ravel()) + 1))


def _novelty(now: _Frame, after: _Frame, shift_x: float, shift_y: float) -> float:
    """The difference as a share of the contrast, cell by cell, so that a flat cell counts as 0."""
    first, second = now.coarse, after.coarse
    shrink = first.shape[1] / now.fine.texture.shape[1]
    matrix = np.array([[1, 0, round(shift_x * shrink)], [0, 1, round(shift_y * shrink)]], float)
    moved = cv2.warpAffine(
        first, matrix, first.shape[::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
    )
    energy = cell_means(first * first + second * second, 4) + 8  # the noise of a flat cell
    return min(
        float(np.minimum(cell_means(np.square(image - second), 4) / energy, 1).mean())
        for image in (first, moved)
    )
