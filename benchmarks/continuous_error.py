"""How near `synth --continuous` comes to the blur of footage that lost no frame.

python -m benchmarks.continuous_error [--patterns FILE] [CLIP...]

Frames are removed from each clip in four hold patterns. Plain averaging takes the N frames that are
left around each label. The references are the whole footage's mean and its continuous exposure.
"""

import argparse
import json
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np

import hfps_audit
from fixtures.scenes import Scene, exposure, instant, psnr, texture, to_codes, to_light
from fixtures.timing import clustered_holds

from .stopwatch import print_row

_INTERVALS = 320
_SIZES = (7, 13, 31)


def continuous_blurs(folder, pictures, slots, sizes, step=None):
    """By size, then the label's slot. The pictures go in as images, so no codec adds its error."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        stills, times, out = (Path(scratch, name) for name in ("stills", "times.csv", "out"))
        stills.mkdir()
        for number, slot in enumerate(slots):
            cv2.imwrite(str(stills / f"{number}.png"), pictures[slot][..., ::-1])
        times.write_text("time_us\n" + "".join(f"{4000 * slot}\n" for slot in slots))
        hfps_audit.synth(stills, out, times=times, window=sizes, step=step, continuous=True)
        dataset = hfps_audit.open_dataset(out)
        blurs = {size: {} for size in sizes}
        for pair, sample in zip(dataset.records, dataset, strict=True):
            blurs[pair.window][slots[pair.label]] = sample["blur"]
        return blurs


def mean_of(pictures, slots):
    return to_codes(np.mean([to_light(pictures[slot]) for slot in slots], axis=0))


def rendered(folder, held_slots):
    print_row("Pan, px a frame", "Holds", "N", "Pairs", "Worst, dB", "Mean, dB")
    for speed, slots in ((2.3, held_slots[:60]), (12.4, np.arange(40)), (12.4, held_slots[:30])):
        scene = Scene(texture((480, 270)), (480, 270), (speed, 0.4))
        pictures = {slot: to_codes(instant(scene, slot)) for slot in slots}
        for size, blurs in continuous_blurs(folder, pictures, slots, (7, 8)).items():
            decibels = [
                psnr(blur, to_codes(exposure(scene, slot - size / 2, slot + size / 2)), 32)
                for slot, blur in blurs.items()
            ]
            holds = "yes" if slots[-1] >= len(slots) else "no"
            print_row(
                speed,
                holds,
                size,
                len(decibels),
                f"{min(decibels):.1f}",
                f"{np.mean(decibels):.1f}",
            )


def real(folder, path, patterns):
    with av.open(str(path)) as container:
        pictures = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    print_row(path.name, "Used", "To the mean: ours, plain", "To the exposure: ours, plain")
    pictures = pictures[: 1 + max(slots[-1] for slots in patterns)]
    wholes = continuous_blurs(folder, pictures, np.arange(len(pictures)), _SIZES, 1)
    patterns = [slots[slots < len(pictures)] for slots in patterns]
    made = [continuous_blurs(folder, pictures, slots, _SIZES) for slots in patterns]
    for size, whole in wholes.items():
        rows, used = [], []
        for slots, by_size in zip(patterns, made, strict=True):
            blurs = by_size[size]
            used.append(len(blurs) * size / slots[-1])
            for slot in blurs.keys() & whole.keys():
                first = max(slots.searchsorted(slot) - size // 2, 0)
                ways = blurs[slot], mean_of(pictures, slots[first : first + size])
                references = (
                    mean_of(pictures, range(slot - size // 2, slot + size // 2 + 1)),
                    whole[slot],
                )
                rows.append([[psnr(way, reference) for way in ways] for reference in references])
        # Of the pooled error: without a hold, plain averaging is the mean, at infinite decibels.
        pooled = -10 * np.log10(np.mean(10 ** (np.array(rows) / -10), axis=0))
        cells = ("{:.1f}, {:.1f}".format(*both) for both in pooled)
        print_row(f"N = {size}", f"{min(used):.0%} to {max(used):.0%}", *cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="*", type=Path)
    parser.add_argument("--patterns", type=Path, help="JSON: `held`, lists of held intervals")
    arguments = parser.parse_args()
    holds = [clustered_holds(_INTERVALS, seed) for seed in range(4)]
    if arguments.patterns:
        lists = json.loads(arguments.patterns.read_text())["held"]
        holds = [np.isin(np.arange(_INTERVALS), held) for held in lists]
    patterns = [np.cumsum([0, *(1 + held)]) for held in holds]
    with tempfile.TemporaryDirectory() as folder:
        rendered(folder, patterns[0])
        for path in arguments.clips:
            real(folder, path, patterns)


if __name__ == "__main__":
    main()
