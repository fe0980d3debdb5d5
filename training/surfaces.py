"""Random grey images, for backdrops and for the things that move over them."""

from functools import cache

import cv2
import numpy as np
from skimage import data

from .trajectories import log_uniform

# The benchmark's scenes use other photographs.
_PHOTOS = ("astronaut", "camera", "chelsea", "clock", "coffee", "immunohistochemistry", "rocket")


def surface(rng, width, height, scale):
    """Levels from 0 to 1. `scale` is about the size of the finest detail, in pixels."""
    size = max(int(width / scale), 8), max(int(height / scale), 8)
    make = rng.choice([_photo, _clouds, _shapes, _pattern], p=[0.4, 0.3, 0.15, 0.15])
    image = cv2.normalize(make(rng, *size), None, 0, 1, cv2.NORM_MINMAX)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 1)


def smooth_noise(rng, width, height, grain):
    """Of mean 0 and standard deviation 1."""
    shrink = max(grain / 2, 1)
    noise = rng.standard_normal((int(height / shrink) + 4, int(width / shrink) + 4), np.float32)
    noise = cv2.GaussianBlur(noise, (0, 0), grain / shrink)
    return cv2.resize(noise / noise.std(), (width, height), interpolation=cv2.INTER_CUBIC)


@cache
def _grey(name):
    image = getattr(data, name)().astype(np.float32)
    return image.mean(axis=2) if image.ndim == 3 else image


def _photo(rng, width, height):
    image = np.rot90(_grey(rng.choice(_PHOTOS)), rng.integers(4))
    top, left = rng.integers(0, 120, 2)
    image = np.pad(image, ((0, height), (0, width)), "reflect")
    return np.ascontiguousarray(image[top : top + height, left : left + width])


def _clouds(rng, width, height):
    grains = [log_uniform(rng, 1, 6), log_uniform(rng, 3, 30)][: rng.integers(1, 3)]
    image = sum(smooth_noise(rng, width, height, grain) * grain**0.5 for grain in grains)
    return np.tanh(image * rng.choice([0.1, 0.3, 3]) / image.std()).astype(np.float32)


def _shapes(rng, width, height):
    """Flat areas and straight edges, as in a room."""
    image = 128 + 20 * smooth_noise(rng, width, height, 40)
    for _ in range(int(log_uniform(rng, 5, 80))):
        start, end = rng.integers(0, (width, height), (2, 2)).tolist()
        thickness = int(log_uniform(rng, 1, 60))
        end = start if rng.random() < 0.4 else end
        cv2.line(image, start, end, rng.uniform(0, 255), thickness)
    return cv2.GaussianBlur(image, (0, 0), 0.8)


def _pattern(rng, width, height):
    """Stripes or a grid, which a tracker can match one period out."""
    y, x = np.mgrid[:height, :width].astype(np.float32)
    angle, period = rng.choice([0, rng.uniform(0, np.pi)]), log_uniform(rng, 6, 70)
    along, across = (
        np.sin(2 * np.pi * (x * np.cos(turn) + y * np.sin(turn)) / period)
        for turn in (angle, angle + np.pi / 2)
    )
    image = np.tanh(rng.uniform(1, 4) * (along + rng.integers(2) * across - rng.random()))
    return (image + rng.uniform(0, 0.4) * smooth_noise(rng, width, height, 5)).astype(np.float32)
