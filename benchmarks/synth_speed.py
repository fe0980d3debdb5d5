"""Times `synth` and `--decode` on 1080p H.264, beside the usual OpenCV script.

python -m benchmarks.synth_speed
"""

import shutil
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from skimage import data

from fixtures.footage import camera_track
from fixtures.movie import movie
from fixtures.timing import uniform_ticks

from .stopwatch import AUDIT, print_row, race

FRAMES = 252

# In float32, which is the faster way to write it.
_USUAL_SCRIPT = """
import os, sys, cv2, numpy as np
clip, out, size = sys.argv[1], sys.argv[2], int(sys.argv[3])
os.makedirs(out)
capture, frames, number = cv2.VideoCapture(clip), [], 0
while (frame := capture.read()[1]) is not None:
    frames.append(frame)
    if len(frames) == size:
        light = np.mean([(f.astype(np.float32) / 255) ** 2.2 for f in frames], axis=0)
        blur = (255 * light ** (1 / 2.2)).round().astype(np.uint8)
        images = {"blur": blur, "left": frames[0], "sharp": frames[size // 2], "right": frames[-1]}
        for name, image in images.items():
            cv2.imwrite(f"{out}/{number}_{name}.png", image)
        frames, number = [], number + 1
"""


def pictures():
    """A pan over a photograph, with sensor noise."""
    scene = cv2.resize(data.coffee(), (2700, 1080), interpolation=cv2.INTER_CUBIC)
    noise = np.random.default_rng(0).integers(0, 6, (1080, 1920 + 64, 3), np.uint8)
    for number in range(FRAMES):
        yield cv2.add(scene[:, 3 * number :][:, :1920], noise[:, 37 * number % 64 :][:, :1920])


def main():
    with tempfile.TemporaryDirectory() as scratch:
        clip, out = Path(scratch, "clip.mov"), Path(scratch, "out")
        clip.write_bytes(
            movie(camera_track(pictures(), uniform_ticks(FRAMES), encoding={"crf": 12}))
        )

        def clear():
            shutil.rmtree(out, ignore_errors=True)

        synth = [*AUDIT, "synth", clip, "--out", out]
        print_row("Work", "Seconds", "MB", "Usual script, seconds", "MB", "Ratio")
        for size, rounds in ((7, 5), (31, 3)):
            usual = [sys.executable, "-c", _USUAL_SCRIPT, clip, out, size]
            ours, theirs = race(
                {"ours": [*synth, "--window", size], "usual": usual}, rounds, clear
            ).values()
            figures = (f"{c.ms / 1000:.1f} | {c.megabytes:.0f}" for c in (ours, theirs))
            print_row(f"N = {size}", *figures, f"{theirs.ms / ours.ms:.1f}×")
        for name, command in {
            "N = 249": [*synth, "--window", 249],
            "N = 249, `--step 1`": [*synth, "--window", 249, "--step", 1],
            "VAR-MIORe's seven sizes": [*synth, "--window", "1,5,13,29,61,125,249"],
            "`--target-blur 30 --flow`": [*synth, "--target-blur", 30, "--flow"],
            "audit with `--decode`": [*AUDIT, clip, "--decode"],
        }.items():
            ours = race({"ours": command}, 1, clear)["ours"]
            print_row(name, f"{ours.ms / 1000:.1f}", f"{ours.megabytes:.0f}", "", "", "")


if __name__ == "__main__":
    main()
