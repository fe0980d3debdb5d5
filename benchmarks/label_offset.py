"""The verdicts of the label-offset check on pairs whose labels are known to be right or wrong.

    python -m benchmarks.label_offset [CLIP ...] [--pairs 12] [--side 850]

Without clips it renders a pan and a fixed camera. Each case is tried at gamma 1 as PNG and at gamma
2.2 as JPEG. The exit code is 1 after a false pass or a false failure.
"""

import argparse
import sys
import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path

import av
import numpy as np

from fixtures.pairs import cut_pairs, pan, passing_disc, steady, write_pairs
from hfps_audit import verify

# The window, the label's place in it, its shift in names and in rows, and the right finding.
CASES = {
    "middle of 7": (7, 3, 0, 0, "labels-centred"),
    "frame 4 of 8": (8, 3, 0, 0, "even-window"),
    "first of 7": (7, 0, 0, 0, "end-frame-label"),
    "names shifted": (7, 3, 1, 0, "shifted-names"),
    "2 px lower": (7, 3, 0, 2, "misaligned-labels"),
}
ENCODINGS = ((1, ".png"), (2.2, ".jpg"))


def decode(path, count, side_px):
    with av.open(path) as container:
        frames = []
        for frame in islice(container.decode(video=0), count):
            scale = min(1, side_px / max(frame.width, frame.height))
            size = {"width": round(frame.width * scale), "height": round(frame.height * scale)}
            frames.append(frame.to_ndarray(format="rgb24", interpolation="AREA", **size))
        return frames


def trials(frames, pairs, encodings=ENCODINGS):
    """Each case's name, outcome and result. Windows overlap where the frames are few."""
    for name, (window, label, later, lower_px, expected) in CASES.items():
        step = min(window, max((len(frames) - window) // pairs, 1))
        for gamma, suffix in encodings:
            blurred, labels = cut_pairs(frames[: window + pairs * step], window, label, step, gamma)
            labels = [np.roll(image, lower_px, 0) for image in labels[later:][:pairs]]
            with tempfile.TemporaryDirectory() as folder:
                result = verify(write_pairs(folder, blurred[: len(labels)], labels, suffix))
            truth = "centred" if expected == "labels-centred" else "faulty"
            is_misnamed = result.verdict == "fail" and result.results[0].findings[0].id != expected
            yield name, f"{truth} {result.verdict}{', other cause' * is_misnamed}", result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clips", nargs="*")
    parser.add_argument("--pairs", type=int, default=12, help="at most, in each trial")
    parser.add_argument("--side", type=int, default=850, help="reduce clips to this many pixels")
    options = parser.parse_args()
    count, tally = 8 * (options.pairs + 1), Counter()
    sources = ((Path(path).stem, decode(path, count, options.side)) for path in options.clips)
    if not options.clips:
        sources = ("pan", pan(steady(count), (640, 360))), ("fixed camera", passing_disc(count))
    for source, frames in sources:
        for name, outcome, result in trials(frames, options.pairs):
            tally[outcome] += 1
            measured = f"{result.offset.measured}/{result.pairs}"
            print(f"{source:16.16} {name:14} {measured:>7} {outcome}", flush=True)
    print(*(f"{count:3} {outcome}" for outcome, count in sorted(tally.items())), sep="\n")
    return int(any(outcome.startswith(("faulty pass", "centred fail")) for outcome in tally))


if __name__ == "__main__":
    sys.exit(main())
