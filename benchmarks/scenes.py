"""Footage without faults, real or rendered, for `picture_faults` to put faults into."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from skimage import color, data, util

FRAMES = 160
LONGEST_SIDE = 960


@dataclass(frozen=True)
class Scene:
    name: str
    load: Callable[[], list[np.ndarray]]
    known_step_px: float = 0.0  # of a rendered ball, which dense flow may miss


def real(argument):
    """`PATH` or `PATH@FIRST`: up to `FRAMES` pictures, from frame FIRST on."""
    path, _, first = argument.partition("@")
    return Scene(Path(argument).name, partial(_decode, path, int(first or 0)))


def _decode(path, first):
    with av.open(path) as container:
        pictures = []
        for frame in islice(container.decode(video=0), first, first + FRAMES):
            shrink = 2 * -(-max(frame.width, frame.height) // LONGEST_SIDE)
            size = frame.width // shrink * 2, frame.height // shrink * 2
            pictures.append(frame.reformat(*size, "gray", interpolation="AREA").to_ndarray())
        return pictures


def _render(
    photo, size=(640, 360), pan=0.0, shake=0.0, spin=0.0, ball=None, flicker=0.0, noise=1.5
):
    """Speeds are in pixels or degrees a frame; `ball` is a radius and a speed."""
    rng = np.random.default_rng(list(photo.encode()))
    image = util.img_as_float32(getattr(data, photo)())
    image = 20 + 200 * (color.rgb2gray(image) if image.ndim == 3 else image)
    width, height = size
    image = cv2.resize(image, (width, width), interpolation=cv2.INTER_CUBIC)
    y, x = np.mgrid[:height, :width].astype(np.float32)
    heading = rng.uniform(0, 2 * np.pi)
    tremor = 2 * np.pi * rng.uniform(2, 12, (2, 4)) / 240  # a hand shakes at 2 to 12 Hz
    phases = rng.uniform(0, 2 * np.pi, (2, 4))
    pictures = []
    for at in range(FRAMES):
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), spin * at, 1)
        matrix[:, 2] += pan * at * np.array([np.cos(heading), np.sin(heading)])
        matrix[:, 2] += shake / 2 * (np.sin(tremor * at + phases) / tremor).sum(axis=1)
        picture = cv2.warpAffine(
            image, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
        )
        if ball:
            radius, speed = ball
            orbit = 0.4 * height
            angle = heading + speed * at / orbit
            distance = np.hypot(
                x - width / 2 - orbit * np.cos(angle), y - height / 2 - orbit * np.sin(angle)
            )
            cover = np.clip(radius - distance, 0, 1)
            picture = picture * (1 - cover) + 240 * cover
        # Mains light at 100 Hz, which a rolling shutter turns into bands.
        picture = picture * (1 + flicker * np.sin(2 * np.pi * (at * 100 / 240 + 0.4 * y / height)))
        picture += noise * rng.standard_normal(picture.shape, np.float32)
        pictures.append(picture.round().clip(0, 255).astype(np.uint8))
    return pictures


def _rendered(name, photo, **look):
    return Scene(f"{name} ({photo})", partial(_render, photo, **look), look.get("ball", (0, 0))[1])


TUNING = (
    _rendered("pan", "astronaut", pan=1.2),
    _rendered("fast pan", "coffee", pan=9),
    _rendered("small object", "camera", ball=(7, 2.5)),
    _rendered("fast object", "chelsea", ball=(12, 12)),
    _rendered("shake", "rocket", shake=2.5),
    _rendered("flicker", "coins", ball=(20, 3), flicker=0.12),
    _rendered("noise", "chelsea", pan=2, noise=8),
    _rendered("pan", "immunohistochemistry", size=(1280, 720), pan=1.6),
    _rendered("fast pan", "gravel", pan=7),
    _rendered("spin", "brick", spin=0.5),
    _rendered("small object", "coffee", ball=(6, 2)),
    _rendered("fast object", "rocket", ball=(10, 9)),
    _rendered("shake", "camera", shake=3, pan=1),
    _rendered("flicker", "astronaut", pan=1.5, flicker=0.15),
    _rendered("noise", "moon", ball=(16, 3), noise=6),
)
HELD_OUT = (
    _rendered("pan", "retina", size=(1280, 720), pan=3),
    _rendered("slow pan", "grass", pan=1.3),
    _rendered("fast pan", "hubble_deep_field", pan=8),
    _rendered("spin", "text", spin=0.6),
    _rendered("small object", "gravel", ball=(7, 2)),
    _rendered("fast object", "cell", ball=(10, 10)),
    _rendered("shake", "coins", shake=3),
    _rendered("flicker", "page", pan=2, flicker=0.12),
    _rendered("noise", "brick", pan=2.5, noise=7),
)
