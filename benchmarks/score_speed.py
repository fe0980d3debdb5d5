"""Times `score` against a loop over scikit-image, on pairs of GoPro's size.

python -m benchmarks.score_speed [--pairs 36]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from fixtures.pairs import scene

from .stopwatch import AUDIT, print_row, race

_USUAL_LOOP = """
import os, sys, cv2
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
for name in os.listdir(sys.argv[1]):
    label, output = (cv2.imread(f"{folder}/{name}") for folder in sys.argv[1:])
    peak_signal_noise_ratio(label, output)
    structural_similarity(label, output, gaussian_weights=True, channel_axis=-1)
"""


def linked_pairs(folder, count):
    """One pair under many names, since the time does not depend on the picture."""
    label = 255 * scene((1280, 720)) + np.random.default_rng(0).normal(0, 2, (720, 1280, 3))
    for kind, length_px in (("d/sharp", 1), ("d/blur", 15), ("output", 3)):
        (folder / kind).mkdir(parents=True)
        image = cv2.blur(label, (length_px, 1)).clip(0, 255).astype(np.uint8)
        cv2.imwrite(str(folder / kind / "0.png"), image)
        for number in range(1, count):
            os.link(folder / kind / "0.png", folder / kind / f"{number}.png")
    return [*AUDIT, "score", folder / "d", folder / "output"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=36)
    count = parser.parse_args().pairs
    with tempfile.TemporaryDirectory() as scratch:
        few = Path(scratch, "few")
        score = linked_pairs(few, count)
        commands = {
            "scikit-image": [sys.executable, "-c", _USUAL_LOOP, few / "d/sharp", few / "output"],
            "`score`": score,
            "`--ssim matlab`": [*score, "--ssim", "matlab"],
            "`score`, 10 times the pairs": linked_pairs(Path(scratch, "many"), 10 * count),
        }
        print_row(f"{count} pairs", "Seconds", "MB")
        print_row(*["---"] * 3)
        for name, cost in race(commands, 1).items():
            print_row(name, f"{cost.ms / 1000:.1f}", f"{cost.megabytes:.0f}")


if __name__ == "__main__":
    main()
