"""Times `synth`, `--decode` and `verify` beside their peers. It needs ffmpeg on the PATH.

python -m benchmarks.synth_speed [--only PART] [--inputs DIR] [--clip FILE]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .picture_inputs import clip, long_clip, short_clips, ten_bit_hevc
from .stopwatch import AUDIT, print_row, race

# In float32, which is the faster way to write it.
_USUAL_SCRIPT = """
import sys, cv2, numpy as np
out, size, number = sys.argv[1], int(sys.argv[2]), 0
for clip in sys.argv[3:]:
    capture, frames = cv2.VideoCapture(clip), []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame)
        if len(frames) == size:
            light = np.mean([(f.astype(np.float32) / 255) ** 2.2 for f in frames], axis=0)
            blur = (255 * light ** (1 / 2.2)).round().astype(np.uint8)
            for at, image in enumerate([blur, frames[0], frames[size // 2], frames[-1]]):
                cv2.imwrite(f"{out}/{number}_{at}.png", image)
            frames, number = [], number + 1
"""
# Workers are child processes, so the command's own processor time is the serial part.
_SERIAL_SHARE = """
import os, sys
from hfps_audit.cli import run
run(sys.argv[1:])
times = os.times()
print(sum(times[:2]) / sum(times[:4]))
"""
_FROM_PYTHON = """
import sys, hfps_audit
hfps_audit.synth(*sys.argv[1:3], window=7, trust_encoded=True, pairs=int(sys.argv[3]) or None)
"""
_FFMPEG = ["ffmpeg", "-v", "error", "-nostdin", "-i"]
_EVERY = ["-fps_mode", "passthrough"]


class Bench:
    def __init__(self, folder, main_clip):
        self.folder, self.out = folder, folder / "out"
        self.clip = main_clip or clip(folder, "hd", 252)

    def synth(self, source, *flags):
        return [*AUDIT, "synth", source, "--out", self.out, "--trust-encoded", *flags]

    def usual(self, size, *clips):
        return [sys.executable, "-c", _USUAL_SCRIPT, self.out, size, *clips]

    def row(self, name, ours, rounds=1, **peers):
        """Each peer's seconds, with its time over ours."""
        costs = race({"ours": ours, **peers}, rounds, self.clear)
        cost = costs.pop("ours")
        beside = (f"{k} {c.ms / 1000:.1f} ({c.ms / cost.ms:.2f}×)" for k, c in costs.items())
        print_row(name, f"{cost.ms / 1000:.1f}", f"{cost.megabytes:.0f}", "; ".join(beside))

    def clear(self):
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()

    def png_megabytes(self, command):
        self.clear()
        subprocess.run([str(word) for word in command], check=True, capture_output=True)
        sizes = [path.stat().st_size for path in self.out.rglob("*.png")]
        return sum(sizes) / len(sizes) / 1e6


def bare_decode(source):
    return [*_FFMPEG, source, "-an", *_EVERY, "-f", "null", "-"]


def few(bench):
    """One pair for 150 frames, and `--decode` on the same clips."""
    for name, *kind in (
        ("H.264", "x264", 120),
        ("HEVC", "x265", 120),
        ("H.264, a keyframe every 240", "x264", 240),
        ("H.264, 80% still", "x264", 120, 0.8),
    ):
        source = long_clip(bench.folder, *kind)
        commands = {
            "decode": bare_decode(source),
            "`--pairs 20`": bench.synth(source, "--window", 7, "--pairs", 20),
        }
        if kind[1:] == [120]:
            commands["from Python"] = [sys.executable, "-c", _FROM_PYTHON, source, bench.out, 20]
            commands["`--decode`"] = [*AUDIT, source, "--decode"]
        costs = race(commands, 3, bench.clear)
        bare = costs.pop("decode").ms
        for work, (ms, megabytes) in costs.items():
            share = f"{ms / bare:.2f} of a bare decode, {bare / 1000:.1f}"
            print_row(f"{name}, {work}", f"{ms / 1000:.1f}", f"{megabytes:.0f}", share)


def cores(bench):
    words = bench.synth(long_clip(bench.folder, "x264", 120), "--window", 7, "--pairs", 200)
    bench.row("200 pairs of one clip, two cores", [*words, "--jobs", 2], one=[*words, "--jobs", 1])
    bench.clear()
    script = [sys.executable, "-c", _SERIAL_SHARE, *map(str, words[1:]), "--jobs", "2"]
    serial = float(subprocess.check_output(script, stderr=subprocess.DEVNULL).split()[-1])
    print(f"{serial:.1%} is serial, for {1 / (serial + (1 - serial) / 32):.0f}× on 32 cores")


def peers(bench):
    graph = (
        "format=rgb24,split[a][b];[a]tmix=7,select='eq(mod(n,7),6)'[blur];"
        "[b]select='not(mod(mod(n,7),3))'[sharp]"
    )
    tmix = [*_FFMPEG, bench.clip, "-filter_complex", graph]
    for kind in ("blur", "sharp"):
        tmix += ["-map", f"[{kind}]", *_EVERY, "-compression_level", 1, bench.out / f"{kind}%d.png"]
    ours, usual = bench.synth(bench.clip, "--window", 7), bench.usual(7, bench.clip)
    decode = bare_decode(bench.clip)
    bench.row("N = 7", ours, 3, usual=usual, tmix=tmix, decode=decode)
    bench.row(
        "N = 7, from Python", [sys.executable, "-c", _FROM_PYTHON, bench.clip, bench.out, 0], 3
    )
    ours_31, usual_31 = bench.synth(bench.clip, "--window", 31), bench.usual(31, bench.clip)
    bench.row("N = 31", ours_31, 3, usual=usual_31, decode=decode)
    bench.row("audit with `--decode`", [*AUDIT, bench.clip, "--decode"], 5, decode=decode)
    sizes = (f"{bench.png_megabytes(command):.2f}" for command in (ours, usual, tmix))
    print("MB a PNG: ours {}, usual {}, tmix {}".format(*sizes))


def inputs(bench):
    short = short_clips(bench.folder)
    for name, source in (
        ("10-bit HLG HEVC, N = 7", ten_bit_hevc(bench.folder, bench.clip)),
        ("4K, 63 frames, N = 7", clip(bench.folder, "uhd", 63, (3840, 2160))),
    ):
        ours = bench.synth(source, "--window", 7)
        bench.row(name, ours, usual=bench.usual(7, source), decode=bare_decode(source))
    usual = bench.usual(7, *sorted(short.iterdir()))
    bench.row("200 clips of 21 frames, 360p", bench.synth(short, "--window", 7), usual=usual)
    long = clip(bench.folder, "long", 2400, (1280, 720))
    every = bench.synth(long, "--window", 249, "--step", 1)
    bench.row("2,400 frames, 720p, N = 249, `--step 1`", every, decode=bare_decode(long))
    bench.row(
        "the same, audit with `--decode`", [*AUDIT, long, "--decode"], decode=bare_decode(long)
    )
    bench.row(
        "VAR-MIORe's seven sizes", bench.synth(bench.clip, "--window", "1,5,13,29,61,125,249")
    )
    bench.row("`--target-blur 30 --flow`", bench.synth(bench.clip, "--target-blur", 30, "--flow"))
    bench.row("`--stride 8`", bench.synth(bench.clip, "--stride", 8))


def continuous(bench):
    """The pan moves up to 3 pixels a frame, so both make three moments an interval."""
    source = clip(bench.folder, "brief", 36, start=110)
    graph = "minterpolate=fps=720,format=rgb24,tmix=21,select='eq(mod(n,21),20)'"
    peer = [*_FFMPEG, source, "-vf", graph, *_EVERY, "-compression_level", 1, bench.out / "%d.png"]
    bench.row(
        "`--continuous`, 36 frames, N = 7",
        bench.synth(source, "--window", 7, "--continuous"),
        minterpolate=peer,
    )
    bench.row("the same, N = 31", bench.synth(source, "--window", 31, "--continuous"))


def proof(bench):
    pairs = bench.folder / "pairs"
    subprocess.run(
        [*AUDIT, "synth", bench.clip, "--out", pairs, "--window", "7", "--trust-encoded"],
        capture_output=True,
    )
    blur, sharp = pairs / "train" / "blur", pairs / "train" / "sharp"
    bench.row("`verify`", [*AUDIT, "verify", pairs])
    bench.row("`export`", [*AUDIT, "export", pairs, "--layout", "gopro", "--out", bench.out])
    names = sorted(os.listdir(blur))
    for count in (1000, 10_000):
        tree = bench.folder / f"tree{count}"
        for number in range(0 if tree.exists() else count):
            for source in (blur, sharp):
                target = tree / f"{number // len(names)}" / source.name / f"{number}.png"
                target.parent.mkdir(parents=True, exist_ok=True)
                os.link(source / names[number % len(names)], target)
        bench.row(f"`verify` on {count:,} foreign pairs", [*AUDIT, "verify", tree])


def main():
    parts = {part.__name__: part for part in (few, cores, peers, inputs, continuous, proof)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--inputs", type=Path, help="keep the clips here between runs")
    parser.add_argument("--clip", type=Path, help="in place of the rendered 1080p clip")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.inputs or Path(scratch)
        folder.mkdir(exist_ok=True)
        bench = Bench(folder, arguments.clip)
        print_row("Work", "Seconds", "MB", "Peers, seconds")
        print_row(*["---"] * 4)
        for name, part in parts.items():
            if arguments.only in (None, name):
                part(bench)


if __name__ == "__main__":
    main()
