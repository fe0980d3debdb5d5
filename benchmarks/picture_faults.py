"""How many bad and clean windows `--decode` lists, in footage with known faults.

    python -m benchmarks.picture_faults [--tuning] [--patterns FILE] [--cache DIR] [CLIP[@FIRST]...]

Each CLIP is real footage without faults, read from frame FIRST on. Rendered scenes are added: with
--tuning a second set, some of whose photographs the model was trained on. FILE is JSON with
"intervals" and "held", lists of held intervals measured on a real camera. Without it the holds are
simulated.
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

from fixtures.footage import encode
from fixtures.timing import clustered_holds
from hfps_audit.motion.meter import ChangeMeter

from . import injections, scenes
from .error_counts import COLUMNS, count_errors
from .stopwatch import print_row

CRFS = (18, 23, 28)
VISIBLE_PX = 1.0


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
    """Each fault, CRF and encoded file, with each interval's true kind and whether it moves."""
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
            at = (times[:-1] % injections.FOREIGN).astype(int)
            is_visible = steps_px.take(at, mode="clip") >= VISIBLE_PX
            yield fault, crf, path, injections.true_kinds(fault, times), is_visible


def hold_patterns(path):
    if path is None:
        return [clustered_holds(scenes.FRAMES, seed) for seed in range(4)]
    measured = json.loads(path.read_text())
    return [np.isin(np.arange(measured["intervals"]), held) for held in measured["held"]]


def measure(path, frames):
    meter = ChangeMeter(frames)
    with av.open(str(path)) as container:
        for number, picture in enumerate(container.decode(video=0)):
            meter.add(number, picture)
    return meter.result()


def print_table(rows):
    print_row("", *COLUMNS.values())
    print_row(*["---"] * (len(COLUMNS) + 1))
    for name, row in rows.items():
        cells = []
        for column in COLUMNS:
            count, total = row[column]
            share = f"{count / max(total, 1):.{2 if column == 'bad' else 1}%} of {total:,}"
            cells.append(share if total > 500 else f"{count}/{total}" if total else "")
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
            for fault, crf, path, *truth in trials(scene, patterns, options.cache or Path(scratch)):
                counts = count_errors(measure(path, len(truth[0]) + 1), *truth)
                names = scene.name, fault, f"CRF {crf}", "all"
                for table, name in zip(tables, names, strict=True):
                    # Invented frames are mostly missed, and would hide the other errors in a total.
                    if fault != "invented" or name == fault:
                        for column, pair in counts.items():
                            table[name][column] += pair
    by_scene, by_fault, by_crf, overall = tables
    for rows in (by_scene, by_fault, by_crf | overall):
        print_table(rows)


if __name__ == "__main__":
    main()
