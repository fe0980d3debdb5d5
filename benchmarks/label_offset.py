"""The verdicts of the label-offset check on pairs whose labels are known to be right or wrong.

    python -m benchmarks.label_offset [CLIP ...] [--pairs 12] [--side 960] [--brief]

Without clips it renders pans. Each row tries gamma 1 and 2.2, as PNG and as JPEG; --brief tries
gamma 1 as PNG and 2.2 as JPEG. The exit code is 1 after a false pass or a false failure.
"""

import argparse
import sys
import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path

import av

from fixtures.pairs import cut_pairs, pan, steady, write_pairs
from hfps_audit import verify

# The name, the window, the label's place in it, the shift of the names, and the right finding.
CASES = (
    ("middle of 7", 7, 3, 0, "labels-centred"),
    ("frame 4 of 8", 8, 3, 0, "even-window"),
    ("first of 7", 7, 0, 0, "end-frame-label"),
    ("names shifted", 7, 3, 1, "shifted-names"),
)
LONG_CASES = (
    ("middle of 31", 31, 15, 0, "labels-centred"),
    ("frame 15 of 30", 30, 14, 0, "even-window"),
)
ENCODINGS = ((1, ".png"), (2.2, ".jpg"), (2.2, ".png"), (1, ".jpg"))
OVERLAPPING_STEP = 2


def decode(path, count, side_px):
    with av.open(path) as container:
        frames = []
        for frame in islice(container.decode(video=0), count):
            scale = min(1, side_px / max(frame.width, frame.height))
            size = {"width": round(frame.width * scale), "height": round(frame.height * scale)}
            frames.append(frame.to_ndarray(format="rgb24", interpolation="AREA", **size))
        return frames


def trial(frames, window, label, shift, step, gamma, suffix):
    blurred, labels = cut_pairs(frames, window, label, step, gamma)
    with tempfile.TemporaryDirectory() as folder:
        write_pairs(folder, blurred[: len(blurred) - shift], labels[shift:], suffix)
        return verify(folder)


def print_rows(source, frames, cases, pairs, encodings, tally):
    for name, window, label, shift, expected in cases:
        for step in (window, OVERLAPPING_STEP):
            used = frames[: window + (pairs + shift - 1) * step]
            if len(used) < window + shift * step:
                continue
            results = [trial(used, window, label, shift, step, *how) for how in encodings]
            truth = "centred" if expected == "labels-centred" else "faulty"
            tally.update((truth, result.verdict) for result in results)
            outcomes = Counter(f"{result.verdict} {result.findings[0].id}" for result in results)
            last = results[-1]
            figures = (
                f"{last.offset_share:+.4f} ± {last.margin_share:.4f} of {last.blur_px:4.1f} px"
                if last.blur_px
                else ""
            )
            print(
                f"{source:16.16} {name:14} step {step:2} {last.measured:3}/{last.found:<3}",
                f"{figures:27}",
                ", ".join(f"{count}× {outcome}" for outcome, count in outcomes.items()),
                *sorted({f"N={result.even_window}" for result in results if result.even_window}),
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clips", nargs="*")
    parser.add_argument("--pairs", type=int, default=12, help="at most, in each trial")
    parser.add_argument("--side", type=int, default=960, help="reduce clips to this many pixels")
    parser.add_argument("--brief", action="store_true")
    options = parser.parse_args()
    tally = Counter()
    settings = options.pairs, ENCODINGS[: 2 if options.brief else None], tally
    for path in options.clips:
        frames = decode(path, 8 * (options.pairs + 1), options.side)
        print_rows(Path(path).stem, frames, CASES, *settings)
    if not options.clips:
        for size in ((128, 72), (640, 360)):
            source = "pan {}×{}".format(*size)
            print_rows(source, pan(steady(8 * (options.pairs + 1)), size), CASES, *settings)
            print_rows(source, pan(steady(31 * options.pairs, 0.4), size), LONG_CASES, *settings)
    for (truth, verdict), count in sorted(tally.items()):
        print(f"{truth} labels: {count} {verdict}")
    return int(bool(tally["faulty", "pass"] or tally["centred", "fail"]))


if __name__ == "__main__":
    sys.exit(main())
