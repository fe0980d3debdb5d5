"""The PSNR that a linear deblurrer loses to off-centre labels (Al Shafi and Suma's Table 1).

    python -m benchmarks.violation_cost [--patterns FILE]

FILE is JSON with "intervals" and "held", lists of held intervals measured on a real camera.
Without it the holds are simulated.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from skimage import color, data, util

from fixtures.timing import clustered_holds

from .stopwatch import print_row

IMAGES = ("astronaut", "camera", "chelsea", "coffee", "rocket")
SUPPORT = (3, 81)
TRAINING_WINDOWS, TEST_WINDOWS, PIXELS_EACH = 500, 200, 300
RIDGE = 1e-5  # times the number of pixels; the paper does not give its own
CROP_ROWS, MARGIN_PX = 32, 32


def halves():
    """The top halves of the images to train on, and the bottom halves to test on."""
    images = [util.img_as_float(getattr(data, name)()) for name in IMAGES]
    grays = [color.rgb2gray(image) if image.ndim == 3 else image for image in images]
    return [g[: len(g) // 2] for g in grays], [g[len(g) // 2 :] for g in grays]


def translated(crop, offsets_px):
    """The mean of `crop` moved by each offset, exactly, by way of its mirrored spectrum."""
    mirrored = np.hstack([crop, crop[:, ::-1]])
    phases = np.outer(offsets_px, np.fft.rfftfreq(mirrored.shape[1]))
    moved = np.fft.irfft(np.fft.rfft(mirrored) * np.exp(-2j * np.pi * phases).mean(axis=0))
    return moved[:, MARGIN_PX : crop.shape[1] - MARGIN_PX]


def examples(rng, images, count, draw_times, blur_px, random_direction):
    """Blurred patches, with each one's pixel in the usual label and at the true centroid."""
    patches, labels, centroids = [], [], []
    for _ in range(count):
        image = images[rng.integers(len(images))]
        crop = image[rng.integers(len(image) - CROP_ROWS) :][:CROP_ROWS]
        times = draw_times(rng)
        direction = rng.choice([-1, 1]) if random_direction else 1
        offsets = (times - times.mean()) / times[-1] * rng.uniform(*blur_px) * direction
        views = sliding_window_view(translated(crop, offsets), SUPPORT)
        rows, columns = (rng.integers(size, size=PIXELS_EACH) for size in views.shape[:2])
        centres = rows + SUPPORT[0] // 2, columns + SUPPORT[1] // 2
        patches.append(views[rows, columns].reshape(PIXELS_EACH, -1))
        labels.append(translated(crop, [offsets[len(times) // 2]])[centres])
        centroids.append(translated(crop, [0])[centres])
    return np.vstack(patches), np.concatenate(labels), np.concatenate(centroids)


def cost(seed, images, *case):
    """The loss in dB from training on the usual label, and the shift in pixels that it teaches."""
    rng = np.random.default_rng(seed)
    patches, *targets = examples(rng, images[0], TRAINING_WINDOWS, *case)
    gram = patches.T @ patches + RIDGE * len(patches) * np.eye(patches.shape[1])
    filters = np.linalg.solve(gram, patches.T @ np.column_stack(targets))
    patches, _, truth = examples(rng, images[1], TEST_WINDOWS, *case)
    usual, centred = ((patches @ filters - truth[:, None]) ** 2).mean(axis=0)
    taps = filters.reshape(*SUPPORT, 2).sum(axis=0)
    centres = np.arange(SUPPORT[1]) @ taps / taps.sum(axis=0)
    return 10 * np.log10(usual / centred), abs(centres[0] - centres[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patterns", type=Path)
    patterns = [clustered_holds(320, seed) for seed in range(4)]
    if path := parser.parse_args().patterns:
        measured = json.loads(path.read_text())
        patterns = [np.isin(np.arange(measured["intervals"]), held) for held in measured["held"]]

    def even(_):
        return np.arange(8.0)

    def held(rng):
        pattern = patterns[rng.integers(len(patterns))]
        return np.cumsum([0, *(1.0 + pattern[rng.integers(len(pattern) - 6) :][:6])])

    images = halves()
    print_row("Violation", "Blur, px", "Cost, dB", "Learned shift, px")
    for name, *case in (
        ("even window, random direction", even, (16, 32), True),
        ("even window, random direction", even, (32, 48), True),
        ("even window, fixed direction", even, (16, 32), False),
        ("holds", held, (8, 16), True),
        ("holds", held, (16, 32), True),
        ("holds", held, (32, 48), True),
    ):
        decibels, shifts = np.array([cost(seed, images, *case) for seed in range(5)]).T
        spread = f"{decibels.mean():.2f} ± {decibels.std(ddof=1):.2f}"
        print_row(name, "{}–{}".format(*case[1]), spread, f"{shifts.mean():.2f}")


if __name__ == "__main__":
    main()
