"""Measures how each picture differs from its neighbours, in the part of it that moves."""

from __future__ import annotations

import math
from functools import cached_property

import av
import cv2
import numpy as np
from av.video.frame import PictureType

from ..model.arrays import Bools, Floats, Image
from .changes import Changes
from .luma import cell_means, evenly_lit, full_luma, small_luma
from .tracking import CELL, Difference, Tracks, busiest_points, centred_patches, follow, leap_px

_SAME_LEVELS = 2  # where no pixel changes by more, there is nothing to track
_STRONG_LEVELS = 20  # an encoder smears faint changes, and keeps the motion of any this strong
_FEW = 0.15  # of the change; when less is followed, the points that are may be accidents
_MOST = 0.7  # when more is, the pictures are plainly related
_LONGEST_SIDE = 32_000  # that OpenCV can sample
_DETAIL_ROWS = 32
_FRAME_TYPES = {PictureType.B: 1, PictureType.I: -1}


class _Frame:
    def __init__(self, picture: av.VideoFrame) -> None:
        luma, bits = full_luma(picture)
        self.full = luma[:_LONGEST_SIDE, :_LONGEST_SIDE]
        self.small, self.pixel_px = small_luma(self.full, bits)
        self.cells = cell_means(self.small, CELL).astype(np.float32)
        self.frame_type = _FRAME_TYPES.get(PictureType(picture.pict_type), 0)
        rows = self.full[:: -(-len(self.full) // _DETAIL_ROWS)]
        detail = cv2.norm(rows[:, 1:], rows[:, :-1], cv2.NORM_L1) if rows.shape[1] > 1 else 0
        self.detail_levels = detail / rows.size / 2 ** (bits - 8) + 0.05

    @cached_property
    def texture(self) -> Image:
        return evenly_lit(self.small, self.cells)

    @cached_property
    def coarse(self) -> Image:
        return cell_means(self.texture, 4 if len(self.cells) > 15 else 2) - np.float32(128)


class ChangeMeter:
    """Takes the pictures of a clip of `frames` frames as they are decoded, and keeps three."""

    def __init__(self, frames: int) -> None:
        self._changes = Changes.unmeasured(frames)
        self._expected = (0, 0, 0)
        self._recent: list[_Frame] = []
        self._into: Difference | None = None

    def add(self, number: int, picture: av.VideoFrame) -> None:
        if (number, picture.width, picture.height) != self._expected:
            self._recent, self._into = [], None
        self._expected = number + 1, picture.width, picture.height
        frames = self._recent = [*self._recent[-2:], _Frame(picture)]
        if len(frames) == 1:
            return
        now, after = frames[-2:]
        is_same = cv2.norm(now.small, after.small, cv2.NORM_INF) <= _SAME_LEVELS
        pair = (now.small, after.small) if is_same else (now.texture, after.texture)
        pixels = cv2.absdiff(*pair)
        out = Difference(pixels, cell_means(cell_means(pixels, 2).astype(np.float32), CELL // 2))
        measures = _whole_picture(now, after, out)
        if not is_same:
            measures |= _moving_part(frames, self._into, out)
        for name, value in measures.items():
            getattr(self._changes, name)[number - 1] = value
        self._into = out

    def result(self) -> Changes:
        return self._changes


def _whole_picture(now: _Frame, after: _Frame, out: Difference) -> dict[str, float]:
    # A rolling shutter turns flicker into bands, which would cancel over the whole height.
    band = np.s_[len(now.cells) * 3 // 8 : len(now.cells) * 5 // 8]
    return dict.fromkeys(("step_px", "heading_x", "heading_y", "novelty"), 0.0) | {
        "followed": 1,
        "pixel_px": now.pixel_px,
        "change_levels": out.cells.max(),
        "mean_levels": cv2.mean(out.cells)[0],
        "noise_levels": _middle(out.cells[::2, ::2]),
        "brightness": cv2.mean(after.cells)[0],
        "light_change": math.log(_middle((after.cells[band] + 1) / (now.cells[band] + 1))),
        "detail_levels": after.detail_levels,
        "detail_change": math.log(after.detail_levels / now.detail_levels),
        "frame_type": after.frame_type,
    }


def _moving_part(
    frames: list[_Frame], into: Difference | None, out: Difference
) -> dict[str, float]:
    before, now, after = frames if into else (frames[1], *frames)
    points = busiest_points(into or out, out)
    tracks = follow(before.texture, now.texture, after.texture, points)
    back, onward = tracks.visible
    speedups = np.log2((abs(onward) + 0.01) / (abs(back) + 0.01)).clip(-4, 4)
    cosines = -(back * onward.conj()).real / (abs(back * onward) + 1e-9)
    is_steady = tracks.is_followed.all(axis=0) & (cosines > 0.8) & (abs(speedups) < 1.3)

    votes = np.minimum(tracks.change_levels[1], _STRONG_LEVELS) + 1e-3
    followed = votes @ tracks.is_followed[1] / votes.sum()
    # Chance matches are seldom steady. If nothing is followed, noise moves bold points least.
    weights = votes**1.5 * tracks.is_followed[1] * (0.2 + is_steady)
    if followed < _FEW:
        weights = tracks.contrast**2 * tracks.is_matched[1] * (abs(onward) < 1)
    # The whole move counts, unless most of it is a slide along an edge.
    lengths = np.minimum(abs(tracks.moves[1]), 1.5 * abs(onward))
    step = _quantiles(lengths, weights, 0.55)[0] if weights.any() else 0.0
    heading = weights @ (onward / (abs(onward) + 1e-3)) / (weights.sum() + 1e-9)
    leap = leap_px(into, out) if into and votes @ is_steady < _FEW * votes.sum() else 0.0
    measures = {
        "step_px": (leap or step) * now.pixel_px,
        "followed": followed,
        "heading_x": heading.real,
        "heading_y": heading.imag,
        "novelty": _novelty(now, after, complex(heading * step)) if followed < _MOST else 0,
    }
    if into:
        measures |= _both_steps(tracks, speedups, cosines, is_steady | bool(leap))
        fine = [centred_patches(frame.full, points[::2] * now.pixel_px) for frame in frames]
        comparison = _compare(fine[0] - fine[1], fine[2] - fine[1])
        measures["fine_bend"], measures["fine_change_log2"] = comparison
    return measures


def _both_steps(
    tracks: Tracks, speedups: Floats, cosines: Floats, is_steady: Bools
) -> dict[str, float]:
    is_paired = tracks.is_followed[0] & tracks.is_followed[1]
    votes = np.minimum(tracks.change_levels.max(axis=0), _STRONG_LEVELS) + 1e-3
    found = {"paired": votes @ is_paired / votes.sum(), "steady": votes @ is_steady / votes.sum()}
    found["bend"], found["change_log2"] = _compare(*tracks.differences)
    residuals = tracks.residuals * is_paired[:, None]
    found["residual_bend"], found["residual_log2"] = _compare(*residuals)
    # The ratio of two short steps is mostly noise.
    weights = votes**1.5 * is_paired * np.sqrt(abs(tracks.visible).sum(axis=0))
    if weights.any():
        low, *middle, high = _quantiles(speedups, weights, 0.2, 0.4, 0.5, 0.6, 0.8)
        found["speedup_log2"] = sum(middle) / len(middle)
        found["low_speedup_log2"], found["high_speedup_log2"] = low, high
        found["straightness"] = _quantiles(cosines, weights, 0.5)[0]
    return found


def _compare(back: Image, onward: Image) -> tuple[float, float]:
    """The bend between a frame's differences from its neighbours, and log2 of their ratio."""
    first, second = cv2.norm(back) + 1, cv2.norm(onward) + 1
    return 1 + float(np.vdot(back, onward)) / (first * second), math.log2(second / first)


def _quantiles(values: Floats, weights: Floats, *shares: float) -> list[float]:
    order = values.argsort()
    ordered = weights[order] + 1e-9
    reached = ordered.cumsum()
    return [*np.interp(np.multiply(shares, reached[-1]), reached - ordered / 2, values[order])]


def _middle(values: Image) -> float:
    return float(np.partition(values.ravel(), values.size // 2)[values.size // 2])


def _novelty(now: _Frame, after: _Frame, shift: complex) -> float:
    """The difference as a share of the contrast, cell by cell, so that a flat cell counts as 0."""
    first, second = now.coarse, after.coarse
    shift *= first.shape[1] / now.small.shape[1]
    energy = cell_means(first * first + second * second, 4) + 8  # the noise of a flat cell
    images = [first]
    if abs(shift) > 0.7:
        matrix = np.array([[1, 0, round(shift.real)], [0, 1, round(shift.imag)]], float)
        size, flags = first.shape[::-1], cv2.INTER_NEAREST
        images.append(cv2.warpAffine(first, matrix, size, None, flags, cv2.BORDER_REPLICATE))
    shares = (cell_means(np.square(image - second), 4) / energy for image in images)
    return min(cv2.mean(np.minimum(share, 1))[0] for share in shares)
