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
        left = width / 4 * (1 + np.sin(number / 160 - 0.8))
        yield cv2.add(_view(scene, left, size), noise[:, 37 * number % 64 :][:, :width])


def _view(scene, left, size):
    return cv2.warpAffine(scene, np.array([[1, 0, -left], [0, 1, 0]]), size)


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
            clip(path, f"{number:03d}", 21, (640, 360), start=number)
    return path


def long_clip(folder, codec, keyint, still_share=0.0):
    """3,000 frames of 1080p at a phone's bit rate: a sway and a rest, over and over."""
    path, frames = folder / f"{codec}-{keyint}-{still_share}.mp4", 720 if keyint == 240 else 600
    if not path.exists():
        scene = cv2.resize(data.coffee(), (2880, 1080), interpolation=cv2.INTER_CUBIC)
        scene = cv2.add(scene, cv2.resize(data.gravel(), (2880, 1080))[..., None].repeat(3, 2) // 4)
        noise = np.random.default_rng(0).integers(0, 4, (1080, 1984, 3), np.uint8)
        moving = round(frames * (1 - still_share))
        once = path.with_suffix(".once.mp4")
        read = "ffmpeg -v error -y -f rawvideo -pix_fmt rgb24 -s 1920x1080 -r 240 -i -"
        params = f"keyint={keyint}:min-keyint={keyint}:scenecut=0:log-level=none"
        encode = (
            f"-c:v lib{codec} -preset superfast -b:v 70M -{codec}-params {params} -pix_fmt yuv420p"
        )
        with subprocess.Popen([*f"{read} {encode}".split(), once], stdin=subprocess.PIPE) as run:
            for number in range(frames):
                phase = min(number, moving) / moving
                left = 0.4 * moving * (1 - np.cos(2 * np.pi * phase))
                grain = noise[:, 37 * number % 64 :][:, :1920]
                run.stdin.write(cv2.add(_view(scene, left, (1920, 1080)), grain).data)
        loop = ["-stream_loop", "4", "-i", once, "-frames:v", "3000", "-c", "copy", path]
        subprocess.run(["ffmpeg", "-v", "error", *loop], check=True)
        once.unlink()
    return path
