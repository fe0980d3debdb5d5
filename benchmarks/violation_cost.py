"""The PSNR that a linear deblurrer loses to off-centre labels (Al Shafi and Suma's Table 1).

    python -m benchmarks.violation_cost [--patterns FILE]

FILE is JSON with "intervals" and "held", lists of held intervals measured on a real camera.
Without it the holds are simulated. The rows marked continuous make their blur from the same frames,
as `synth --continuous` does, and are measured against an exact exposure around the same label.
"""

import argparse
import json
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from skimage import color, data, util

from fixtures.timing import clustered_holds
from hfps_audit.dataset.continuous.interpolate import follow, integrate

from .stopwatch import print_row

IMAGES = ("astronaut", "camera", "chelsea", "coffee", "rocket")
SUPPORT = (3, 81)
TRAINING_WINDOWS, TEST_WINDOWS, PIXELS_EACH = 500, 200, 300
CONTINUOUS_TRAINING_WINDOWS = 60  # each takes optical flow for every interval
RIDGE = 1e-5  # times the number of pixels; the paper does not give its own
CROP_ROWS, MARGIN_PX = 32, 32


def halves():
    """The top halves of the images to train on, and the bottom halves to test on."""
    images = [util.img_as_float(getattr(data, name)()) for name in IMAGES]
    grays = [color.rgb2gray(image) if image.ndim == 3 else image for image in images]
    return [g[: len(g) // 2] for g in grays], [g[len(g) // 2 :] for g in grays]


def translated(crop, offsets_px, streak_px=0):
    """The mean of `crop` moved by each offset, exactly, by way of its mirrored spectrum."""
    mirrored = np.hstack([crop, crop[:, ::-1]])
    frequencies = np.fft.rfftfreq(mirrored.shape[1])
    response = np.exp(-2j * np.pi * np.outer(offsets_px, frequencies)).mean(axis=0)
    moved = np.fft.irfft(np.fft.rfft(mirrored) * response * np.sinc(frequencies * streak_px))
    return moved[:, MARGIN_PX : crop.shape[1] - MARGIN_PX]


def averaged(crop, times, px_a_slot, is_ideal):
    """The mean of the frames, with its usual label or the frame at its true centroid."""
    offsets = (times - times.mean()) * px_a_slot
    label_px = 0 if is_ideal else offsets[len(times) // 2]
    return translated(crop, offsets), translated(crop, [label_px])


def continuous(crop, times, px_a_slot, is_ideal):
    """N slots around the usual label, integrated from the frames or exposed exactly."""
    size, label = len(times), translated(crop, [0])
    if is_ideal:
        return translated(crop, [0], size * px_a_slot), label
    # N slots reach further than N even frames.
    times = np.array([times[0] - 1, *times, times[-1] + 1]) - times[size // 2]
    frames = [translated(crop, [t * px_a_slot]).clip(0, 1).astype(np.float32) for t in times]
    blur = np.zeros(label.shape)
    for (early, first), (late, second) in pairwise(zip(times, frames, strict=True)):
        start, end = np.clip([-size / 2, size / 2], early, late)
        if start < end:
            flow = follow(*(cv2.convertScaleAbs(frame, alpha=255) for frame in (first, second)))
            span = (start - early) / (late - early), (end - early) / (late - early)
            blur += (end - start) / size * integrate(flow, first, second, *span)
    return blur, label


def examples(rng, images, count, is_ideal, make_pair, draw_times, blur_px, random_direction):
    """Blurred patches, with each one's pixel in the label."""
    patches, labels = [], []
    for _ in range(count):
        image = images[rng.integers(len(images))]
        crop = image[rng.integers(len(image) - CROP_ROWS) :][:CROP_ROWS]
        times = draw_times(rng)
        direction = rng.choice([-1, 1]) if random_direction else 1
        px_a_slot = rng.uniform(*blur_px) * direction / times[-1]
        blur, label = make_pair(crop, times, px_a_slot, is_ideal)
        views = sliding_window_view(blur, SUPPORT)
        rows, columns = (rng.integers(size, size=PIXELS_EACH) for size in views.shape[:2])
        patches.append(views[rows, columns].reshape(PIXELS_EACH, -1))
        labels.append(label[rows + SUPPORT[0] // 2, columns + SUPPORT[1] // 2])
    return np.vstack(patches), np.concatenate(labels)


def fit(patches, labels):
    gram = patches.T @ patches + RIDGE * len(patches) * np.eye(patches.shape[1])
    return np.linalg.solve(gram, patches.T @ labels)


def cost(seed, images, *case):
    """The loss in dB from training on the pairs as made, and the shift in px that they teach."""
    count = CONTINUOUS_TRAINING_WINDOWS if case[0] is continuous else TRAINING_WINDOWS
    filters = []
    for is_ideal in (False, True):
        rng = np.random.default_rng(seed)  # the same crops and pixels for both
        filters.append(fit(*examples(rng, images[0], count, is_ideal, *case)))
    filters = np.column_stack(filters)
    patches, truth = examples(rng, images[1], TEST_WINDOWS, True, *case)
    made, right = ((patches @ filters - truth[:, None]) ** 2).mean(axis=0)
    taps = filters.reshape(*SUPPORT, 2).sum(axis=0)
    centres = np.arange(SUPPORT[1]) @ taps / taps.sum(axis=0)
    return 10 * np.log10(made / right), abs(centres[0] - centres[1])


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
        ("even window, random direction", averaged, even, (16, 32), True),
        ("even window, random direction", averaged, even, (32, 48), True),
        ("even window, fixed direction", averaged, even, (16, 32), False),
        ("holds", averaged, held, (8, 16), True),
        ("holds", averaged, held, (16, 32), True),
        ("holds", averaged, held, (32, 48), True),
        ("even window, random direction, continuous", continuous, even, (32, 48), True),
        ("even window, fixed direction, continuous", continuous, even, (16, 32), False),
        ("holds, continuous", continuous, held, (32, 48), True),
    ):
        decibels, shifts = np.array([cost(seed, images, *case) for seed in range(5)]).T
        spread = f"{decibels.mean():z.2f} ± {decibels.std(ddof=1):.2f}"
        print_row(name, "{}–{}".format(*case[2]), spread, f"{shifts.mean():.2f}")


if __name__ == "__main__":
    main()
