"""Small clips and folders for the dataset tests."""

import hashlib
import re
from pathlib import Path

import av
import cv2
import numpy as np

from fixtures.footage import camera_track
from fixtures.movie import movie
from tests.support import rows_of

LOSSLESS = {"crf": 0, "qp": 0}
FORMAT_1 = Path(__file__).parent / "format1"  # made by release 0.1.0
FORMAT_2 = Path(__file__).parent / "format2"  # by release 0.2.0: `pairs`, from its `shoot`


def write(name, pictures, ticks=None, **track):
    ticks = np.arange(len(pictures)) * 10 if ticks is None else ticks
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(movie(camera_track(pictures, ticks, **track)))
    return name


def pan(seed, frames=21, speed=1, size=(64, 48)):
    """A texture of its own for each seed, which moves `speed` pixels a frame."""
    noise = np.random.default_rng(seed).random((size[1], size[0] + speed * frames))
    texture = cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 2.5), None, 20, 235, cv2.NORM_MINMAX)
    return [texture[:, speed * at :][:, : size[0]].astype(np.uint8) for at in range(frames)]


def manifest(folder="out"):
    return rows_of(Path(folder, "manifest.csv").read_bytes().decode())


def image(row, column, folder="out"):
    return cv2.imread(f"{folder}/{row[column]}", cv2.IMREAD_UNCHANGED)


def snapshot(folder):
    """Images by their pixels, also where a text gives their checksum.

    ISA-L hashes its stream's address, so the same pixels may be compressed to other bytes.
    """
    files = {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}
    pixels = {}
    for data in (data for path, data in files.items() if path.suffix == ".png"):
        decoded = cv2.imdecode(np.frombuffer(data, "u1"), cv2.IMREAD_UNCHANGED)
        pixels[_digest(data)] = _digest(repr(decoded.shape).encode() + decoded.tobytes())
    return {
        path: pixels.get(_digest(data))
        or re.sub(rb"[0-9a-f]{64}", lambda match: pixels.get(match[0], match[0]), data)
        for path, data in files.items()
    }


def _digest(data):
    return hashlib.sha256(data).hexdigest().encode()


def flat(y, u=128, v=128, bits=8):
    """A picture given directly in YUV, so that no conversion of ours made it."""
    frame = av.VideoFrame(32, 32, "yuv420p" if bits == 8 else "yuv420p10le")
    for plane, value in zip(frame.planes, (y, u, v), strict=True):
        plane.update(
            np.full(
                plane.buffer_size * 8 // (8 if bits == 8 else 16),
                value,
                "u1" if bits == 8 else "<u2",
            ).tobytes()
        )
    return frame
