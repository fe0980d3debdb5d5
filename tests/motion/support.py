"""Small scenes whose motion is known, and their measurements."""

import io

import av
import cv2
import numpy as np

from fixtures.footage import encode
from hfps_audit.motion.meter import ChangeMeter


def texture(seed):
    blurred = cv2.GaussianBlur(np.random.default_rng(seed).random((96, 192)), (0, 0), 2)
    return cv2.normalize(blurred, None, 20, 200, cv2.NORM_MINMAX)


SCENE, ELSEWHERE = texture(1), texture(2)


def pan(x, y=0, image=SCENE):
    matrix = np.float32([[1, 0, x], [0, 1, y]])
    return cv2.warpAffine(image, matrix, image.shape[::-1], borderMode=cv2.BORDER_WRAP)


def small_object(x):
    square = np.zeros_like(SCENE)
    square[40:50, 10:20] = 1
    cover = pan(x, image=square)
    return SCENE * (1 - cover) + 245 * cover


def noise(seed, sigma, shape=SCENE.shape):
    return np.random.default_rng(seed).normal(0, sigma, shape)


def measure_pictures(pictures):
    meter = ChangeMeter(len(pictures))
    for number, picture in enumerate(pictures):
        meter.add(number, picture)
    return meter.result()


def measure(images, crf=20, **x264):
    images = [image.round().clip(0, 255).astype(np.uint8) for image in images]
    file = encode(io.BytesIO(), images, range(len(images)), 240, crf=crf, **x264)
    with av.open(io.BytesIO(file.getvalue())) as container:
        return measure_pictures(list(container.decode(video=0)))
