"""What interpolation gains from `t_true` in place of 0.5 (Al Shafi and Suma's section 5.2).

    python -m benchmarks.true_time_gain [--patterns FILE] [CLIP ...]

Frames are removed from evenly spaced footage in the pattern of a camera's holds. The middle of
each triplet at stride 8 is then estimated from its two ends, at both times. FILE is as for
violation_cost. A rendered pan is always measured. The paper gains 1.41 dB, in 85% of triplets.
"""

import argparse
import json
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from fixtures.scenes import Scene, instant, psnr, texture, to_codes, to_light
from fixtures.timing import clustered_holds
from hfps_audit.dataset.continuous.interpolate import follow, integrate

from .stopwatch import print_row

STRIDE = 8
TRIPLETS = 277  # as in the paper
LONGEST_SIDE_PX, MOST_FRAMES = 640, 1000  # the footage is held in memory
PAN_SIZE, PAN_PX = (320, 192), (1.1, 0.43)  # the paper's median speed, 1.18 px a slot


def read_frames(path):
    with av.open(str(path)) as container:
        for picture in islice(container.decode(video=0), MOST_FRAMES):
            scale = min(LONGEST_SIDE_PX / max(picture.width, picture.height), 1)
            image = picture.to_ndarray(format="bgr24")
            yield cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def gains(frames, patterns):
    """In dB, for triplets at seeded places in the patterns and the footage."""
    rng = np.random.default_rng(0)
    for _ in range(TRIPLETS):
        pattern = patterns[rng.integers(len(patterns))]
        slots = np.cumsum(1 + pattern[rng.integers(len(pattern) - 2 * STRIDE) :][: 2 * STRIDE])
        middle, span = slots[STRIDE - 1], slots[-1]
        start = rng.integers(len(frames) - span)
        ends, truth = (frames[start], frames[start + span]), frames[start + middle]
        flow = follow(*(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in ends))
        usual, true = (
            psnr(to_codes(integrate(flow, *map(to_light, ends), t, t)), truth)
            for t in (0.5, middle / span)
        )
        yield true - usual


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patterns", type=Path)
    parser.add_argument("clips", nargs="*", type=Path)
    arguments = parser.parse_args()
    patterns = [clustered_holds(320, seed) for seed in range(4)]
    if arguments.patterns:
        measured = json.loads(arguments.patterns.read_text())
        patterns = [np.isin(np.arange(measured["intervals"]), held) for held in measured["held"]]

    pan = Scene(texture(PAN_SIZE), PAN_SIZE, PAN_PX)
    footage = [("rendered pan", (to_codes(instant(pan, time)) for time in range(100)))]
    footage += [(path.name, read_frames(path)) for path in arguments.clips]
    print_row("Footage", "Mean gain, dB", "Improved", "Same time")
    for name, pictures in footage:
        frames = list(pictures)
        if len(frames) <= 4 * STRIDE:
            raise SystemExit(f"{name} has {len(frames)} frames; it needs over {4 * STRIDE}")
        decibels = np.array(list(gains(frames, patterns)))
        shares = (f"{np.mean(test):.0%}" for test in (decibels > 0, decibels == 0))
        print_row(name, f"{decibels.mean():.2f}", *shares)


if __name__ == "__main__":
    main()
