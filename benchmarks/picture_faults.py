"""How many bad and clean windows `--decode` lists, in footage with known faults.

    python -m benchmarks.picture_faults [--tuning] [--patterns FILE] [--cache DIR] [CLIP[@FIRST]...]

Each CLIP is real footage without faults, read from frame FIRST on. Rendered scenes are added: those
that the thresholds were set on with --tuning, and others without. FILE is JSON with "intervals" and
"held", lists of held intervals measured on a real camera. Without it the holds are simulated.
"""

import argparse
import json
import tempfile
import zlib
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fixtures.footage import encode
from fixtures.timing import clustered_holds
from hfps_audit.motion.intervals import IntervalKind, is_cleared, judge_intervals
from hfps_audit.motion.meter import ChangeMeter

from . import injections, scenes
from .stopwatch import print_row

CRFS = (18, 23, 28)
WINDOW = 7
VISIBLE_PX = 1.0
COLUMNS = {
    "bad": "Bad windows listed",
    "clean": "Clean windows listed",
    "found": "Faulty clips with a fault named",
    "passed": "Faulty clips cleared",
    "failed": "Clean clips with a fault named",
    "cleared": "Clean clips cleared",
}


def source_steps_px(pictures):
    """How far the changing edges move, by dense flow, which the meter does not use."""
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(1)
    steps = []
    for a, b in pairwise(pictures):
        smooth = cv2.GaussianBlur(a.astype(np.float32), (0, 0), 1)
        slopes = np.dstack(np.gradient(smooth)[::-1])
        steepness = np.hypot(slopes[..., 0], slopes[..., 1])
        is_edge = (cv2.blur(cv2.absdiff(a, b), (3, 3)) > 3) & (steepness > 2)
        moves = flow.calc(a.copy(), b.copy(), None)[is_edge]
        lengths = np.abs((moves * slopes[is_edge]).sum(axis=1)) / steepness[is_edge]
        steps.append(np.quantile(lengths, 0.75) if len(lengths) >= 30 else 0)
    return np.array(steps)


def trials(scene, patterns, folder):
    """Each fault, CRF and encoded file, with its bad intervals and those that visibly move."""
    folder = folder / scene.name
    folder.mkdir(parents=True, exist_ok=True)
    source = None
    if not (folder / "steps.npy").exists():
        source = scene.load()
        np.save(folder / "steps.npy", source_steps_px(source))
    steps_px = np.maximum(np.load(folder / "steps.npy"), scene.known_step_px)
    for crf in CRFS:
        rng = np.random.default_rng([crf, *scene.name.encode()])
        for fault in injections.FAULTS:
            held = patterns[rng.integers(len(patterns))]
            times = injections.shown_times(fault, len(steps_px) + 1, held, rng)
            path = folder / f"{fault}-{crf}-{zlib.crc32(times.tobytes()):x}.mp4"
            if not path.exists():
                source = source or scene.load()
                frames = (
                    av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "gray")
                    for picture in injections.pictures_at(fault, times, source)
                )
                encode(str(path), frames, range(len(times)), 240, crf=crf)
            at = (times[:-1] % -injections.FOREIGN).astype(int)
            is_visible = steps_px.take(at, mode="clip") >= VISIBLE_PX
            yield fault, crf, path, injections.bad_intervals(fault, times), is_visible


def hold_patterns(path):
    if path is None:
        return [clustered_holds(scenes.FRAMES, seed) for seed in range(4)]
    measured = json.loads(path.read_text())
    return [np.isin(np.arange(measured["intervals"]), held) for held in measured["held"]]


def tally(fault, path, is_bad, is_visible):
    meter = ChangeMeter(len(is_bad) + 1)
    with av.open(str(path)) as container:
        for number, picture in enumerate(container.decode(video=0)):
            meter.add(number, picture)
    kinds = judge_intervals(meter.result(), np.ones(len(is_bad)))
    cleared = is_cleared(kinds, meter.result())
    is_named = ~np.isin(kinds, (IntervalKind.EVEN, IntervalKind.STILL, IntervalKind.UNKNOWN))
    is_usable = ~is_named & (
        cleared | (kinds != IntervalKind.UNKNOWN)
    )  # as `spoiled_intervals` has it
    is_shown = is_bad & is_visible
    listed, clean, bad = ~in_window(~is_usable), ~in_window(is_bad), in_window(is_shown)
    # Each entry is a count and what it is out of.
    counts = {
        "bad": ((bad & listed).sum(), bad.sum()),
        "clean": ((clean & listed).sum(), clean.sum()),
    }
    if fault == "none":
        counts |= {"failed": (is_named.any(), 1), "cleared": (cleared, 1)}
    elif is_shown.any() and fault != "cut and stray":
        counts |= {"found": (is_named.any(), 1), "passed": (cleared, 1)}
    return counts


def in_window(flags):
    return sliding_window_view(flags, WINDOW - 1).any(axis=1)


def print_table(rows):
    print_row("", *COLUMNS.values())
    print_row(*["---"] * (len(COLUMNS) + 1))
    for name, row in rows.items():
        cells = []
        for column in COLUMNS:
            count, total = row[column]
            share = f"{count / total:.{2 if column == 'bad' else 1}%} of {total:,}" if total else ""
            cells.append(share if column in ("bad", "clean") or not total else f"{count}/{total}")
        print_row(name, *cells)
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clips", nargs="*", metavar="CLIP[@FIRST]")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--patterns", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps the encoded footage for the next run")
    options = parser.parse_args()
    patterns = hold_patterns(options.patterns)
    footage = [
        *map(scenes.real, options.clips),
        *(scenes.TUNING if options.tuning else scenes.HELD_OUT),
    ]
    tables = [defaultdict(lambda: defaultdict(lambda: np.zeros(2, int))) for _ in range(4)]
    with tempfile.TemporaryDirectory() as scratch:
        for scene in footage:
            for fault, crf, *trial in trials(scene, patterns, options.cache or Path(scratch)):
                counts = tally(fault, *trial)
                for table, name in zip(
                    tables, (scene.name, fault, f"CRF {crf}", "all"), strict=True
                ):
                    for column, pair in counts.items():
                        table[name][column] += pair
    by_scene, by_fault, by_crf, overall = tables
    for rows in (by_scene, by_fault, by_crf | overall):
        print_table(rows)


if __name__ == "__main__":
    main()
