"""What is scored without a model (Ciubotariu et al., MIORe, section 5)."""

import math

import cv2
import numpy as np

from ..model.arrays import Image


def psnr_db(a: Image, b: Image) -> float:
    """Over all channels at once, with a peak of 255 or 65,535. Infinite for equal images."""
    peak, squared_error = np.iinfo(a.dtype).max, cv2.norm(a, b, cv2.NORM_L2SQR) / a.size
    return 10 * math.log10(peak**2 / squared_error) if squared_error else math.inf


def blend(left: Image, right: Image) -> Image:
    """The interpolation baseline: the mean of two frames' codes."""
    return cv2.addWeighted(left, 0.5, right, 0.5, 0)
