"""How two images differ: in their levels, and by optical flow."""

import cv2
import numpy as np

from ..model.arrays import Image
from ..video.flow import optical_flow

_FLOW_SIDE_PX = 480


def grey_levels(image: Image, side_px: int = 1 << 16) -> Image:
    """Levels from 0 to 255, with the longer side at most `side_px`."""
    grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    factor = -(-max(grey.shape) // side_px)
    size = [max(side // factor, 1) for side in grey.shape[::-1]]
    if min(grey.shape) >= factor:  # a whole factor takes OpenCV's fast path
        grey = grey[: size[1] * factor, : size[0] * factor]
    small: Image = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    return small.astype(np.float32) * np.float32(1 / 257 if image.dtype == np.uint16 else 1)


def change(first: Image, second: Image) -> Image:
    """Smoothed, and less any flicker or change of range, fitted to the pixels that agree most."""
    first, second = (
        cv2.GaussianBlur(image, (0, 0), 1.5).astype(float) for image in (first, second)
    )
    error = abs(first - second - np.median(first - second))
    near = error <= np.quantile(error, 0.75)
    terms = np.stack([second, np.ones_like(second)], -1)
    left: Image = first - terms @ np.linalg.lstsq(terms[near], first[near], rcond=None)[0]
    return left


def matched_flow(image: Image, other: Image) -> Image:
    """On a reduced grid, in the image's pixels. It is NaN where it does not explain the change."""
    first, second = grey_levels(image, _FLOW_SIDE_PX), grey_levels(other, _FLOW_SIDE_PX)
    gain = 255 / max(float(first.max()), float(second.max()), 1e-3)  # 12 bits in a 16-bit file
    flow = optical_flow(*(cv2.convertScaleAbs(one, alpha=gain) for one in (first, second)))
    first, second = (cv2.GaussianBlur(one, (0, 0), 1.5) for one in (first, second))
    rows, columns = np.indices(first.shape, np.float32)
    x, y = columns + flow[..., 0], rows + flow[..., 1]
    moved = cv2.remap(second, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    left, before, mean, square = (
        cv2.blur(each, (21, 21))
        for each in (np.square(moved - first), np.square(second - first), first, np.square(first))
    )
    explained = left < 0.5 * np.minimum(before, square - np.square(mean))
    scale = np.float32(image.shape[0] / len(first))
    return np.where(explained[..., None], flow * scale, np.float32(np.nan))
