"""Optical flow by OpenCV's DIS."""

import struct

import cv2
import numpy as np

from ..model.arrays import Image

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
