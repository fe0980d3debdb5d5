"""Optical flow by OpenCV's DIS, and a clip's speed as MIORe measures it."""

from __future__ import annotations

import struct
from contextlib import closing

import cv2
import numpy as np

from ..model.arrays import Image
from ..model.clip import Clip
from ..timing.uniformity import Spacing
from .colour import to_gray, to_rgb
from .frames import Frames

_SAMPLES = 12
_FLO_MAGIC = b"PIEH"  # Middlebury's .flo


def optical_flow(first: Image, second: Image) -> Image:
    """From one 8-bit grey image to the next: x and y in pixels."""
    height, width = first.shape
    padding = ((0, max(0, 32 - height)), (0, max(0, 32 - width)))  # DIS needs room for its patches
    first, second = (np.pad(image, padding, mode="edge") for image in (first, second))
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    return estimator.calc(first, second, np.empty(0))[:height, :width]


def flow_lengths(flow: Image) -> Image:
    lengths: Image = np.hypot(flow[..., 0], flow[..., 1])
    return lengths


def flo_bytes(flow: Image) -> bytes:
    return _FLO_MAGIC + struct.pack("<ii", *flow.shape[1::-1]) + flow.astype("<f4").tobytes()


def typical_step_px(location: str, clip: Clip, spacing: Spacing) -> float:
    """How far the scene moves in a slot, at the median of a few places.

    It is halfway between mean and maximum flow, so that neither a still background nor one fast
    corner decides alone. The maximum is the 99.9th percentile, as DIS has outliers.
    """
    plain = np.delete(np.arange(clip.frames - 1), spacing.faults)
    places = np.linspace(0, len(plain) - 1, _SAMPLES + 2).astype(int)[1:-1]
    wanted = set(plain[places].tolist()) if len(plain) else set()
    speeds, earlier = [], None
    with closing(Frames(location, clip)) as pictures:
        for number, picture in pictures if wanted else ():
            if number - 1 in wanted and earlier is not None:
                grays = (to_gray(to_rgb(each)) for each in (earlier, picture))
                lengths = flow_lengths(optical_flow(*grays))
                speeds.append((lengths.mean() + np.quantile(lengths, 0.999)) / 2)
                if len(speeds) == len(wanted):
                    break
            earlier = picture
    return float(np.median(speeds)) if speeds else 0.0
