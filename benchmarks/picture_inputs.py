"""Makes the clips for the benchmarks that decode: a pan over a photograph, with sensor noise."""

import subprocess

import cv2
import numpy as np
from skimage import data

from fixtures.footage import camera_track
from fixtures.movie import movie
from fixtures.timing import uniform_ticks


def pictures(frames, size, start=0):
    """The pan sways, so that a clip of any length stays inside the photograph."""
    width, height = size
    scene = cv2.resize(data.coffee(), (width * 3 // 2, height), interpolation=cv2.INTER_CUBIC)
    noise = np.random.default_rng(start).integers(0, 6, (height, width + 64, 3), np.uint8)
    for number in range(start, start + frames):
        left = round(width / 4 * (1 + np.sin(number / 160 - 0.8)))
        yield cv2.add(scene[:, left:][:, :width], noise[:, 37 * number % 64 :][:, :width])


def clip(folder, name, frames, size=(1920, 1080), start=0):
    path = folder / f"{name}.mov"
    if not path.exists():
        shown = pictures(frames, size, start)
        path.write_bytes(movie(camera_track(shown, uniform_ticks(frames), encoding={"crf": 12})))
    return path


def ten_bit_hevc(folder, source):
    """In HLG, as an iPhone records it."""
    path = folder / "hevc.mp4"
    if not path.exists():
        encoding = (
            "-fps_mode passthrough -c:v libx265 -preset ultrafast -crf 18 -pix_fmt yuv420p10le"
        )
        colour = "-color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc"
        flags = f"{encoding} {colour} -x265-params log-level=none -enc_time_base 1:2400".split()
        subprocess.run(["ffmpeg", "-v", "error", "-i", source, *flags, path], check=True)
    return path


def short_clips(folder, count=200):
    path = folder / "short"
    if not path.exists():
        path.mkdir()
        for number in range(count):
            clip(path, f"{number:03d}", 21, (640, 360), start=5 * number)
    return path
