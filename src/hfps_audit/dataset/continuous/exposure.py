"""The light of one interval, in the pieces that continuous exposures are summed from."""

from itertools import pairwise

import numpy as np

from ...model.arrays import Floats, Image
from ...video.light import Transfer, on_grain
from .interpolate import Flow, integrate

Piece = tuple[float, float, Image]  # from and to, in slots, and its light times its length

_DECIMALS = 6  # of a slot: nearer than this, two moments are one


def exposure_ends(slots: Floats, label: int, size: int, reach: range) -> tuple[float, float]:
    """Never past the frames that enclose it, not even by a rounding."""
    ends = (slots[label] + np.array([-size, size]) / 2).clip(*slots[[reach[0], reach[-1]]])
    opens, closes = ends.round(_DECIMALS).tolist()
    return opens, closes


def interval_pieces(
    flow: Flow, images: tuple[Image, Image], ends: Floats, cuts: Floats, transfer: Transfer
) -> list[Piece]:
    """Between two frames at the times `ends`, cut wherever an exposure opens or closes."""
    first, last = ends.round(_DECIMALS).tolist()
    bounds = np.unique([first, *cuts.round(_DECIMALS).clip(first, last), last]).tolist()
    lights, pieces = [transfer.light(image) for image in images], []
    for start, end in pairwise(bounds):
        shares = ((time - first) / (last - first) for time in (start, end))
        light = integrate(flow, lights[0], lights[1], *shares)
        light *= np.float32(end - start)
        pieces.append((start, end, on_grain(light)))
    return pieces
