"""Times the audit against its peers, then the other commands and awkward inputs.

    python -m benchmarks.speed [--only peers|kinds|commands] [--inputs DIR]

The peers need `ffprobe` and `mediainfo` on the PATH.
"""

import argparse
import io
import sys
import tempfile
from pathlib import Path

import hfps_audit
from fixtures.lab import write_sparse_cine

from .inputs import HOUR_FRAMES, collection, corpus, matroska, single, times_file
from .stopwatch import AUDIT, FLOOR, print_row, race

_PYAV = """
import sys, av
for path in sys.argv[1:]:
    with av.open(path) as container:
        times = sorted(packet.pts for packet in container.demux(video=0) if packet.size)
"""
_FFPROBE = (
    'for f; do ffprobe -v error -select_streams v:0 -show_entries packet=pts -of csv "$f"; done'
)
_JSON = ["--window", "7", "--format", "json"]


def peers(folder):
    print_row(
        "Work", "Floor, ms", "hfps-audit, ms", "× floor", "MB", "PyAV", "ffprobe", "MediaInfo"
    )
    print_row(*["---"] * 8)
    for name, path, flags in (
        ("one clip, 14,547 frames, text", single(folder, "clip", 14_547), ["--window", "7"]),
        ("one hour, held, JSON", single(folder, "hour", HOUR_FRAMES), _JSON),
        ("one hour, uniform, JSON", single(folder, "even-hour", HOUR_FRAMES, held=False), _JSON),
        ("51 clips, 741,919 frames, JSON", corpus(folder), _JSON),
        ("1,000 clips of 1,200 frames, JSON", collection(folder, "thousand", [1200] * 1000), _JSON),
    ):
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        quick = {"floor": FLOOR, "ours": [*AUDIT, path, *flags], "mediainfo": ["mediainfo", *files]}
        slow = {"pyav": [sys.executable, "-c", _PYAV, *files]}
        if len(files) < 1000:
            slow["ffprobe"] = ["sh", "-c", _FFPROBE, "sh", *files]
        costs = race(quick, 21)
        slow_costs = race({"ours": quick["ours"], **slow}, 3)
        floor, ours = costs["floor"].ms, costs["ours"].ms

        def compared(peer, costs):
            return (
                f"{costs[peer].ms:,.0f} ({costs[peer].ms / costs['ours'].ms:.1f}×)"
                if peer in costs
                else ""
            )

        figures = (
            f"{floor:.0f}",
            f"{ours:.0f}",
            f"{ours / floor:.2f}",
            f"{costs['ours'].megabytes:.0f}",
        )
        print_row(
            name,
            *figures,
            compared("pyav", slow_costs),
            compared("ffprobe", slow_costs),
            compared("mediainfo", costs),
        )


class _CountingFile(io.FileIO):
    bytes_read = 0

    def read(self, length):
        self.bytes_read += length
        return super().read(length)


def kinds(folder):
    cine = write_sparse_cine(folder / "sparse.cine", 10_500)
    with _CountingFile(cine) as file:
        hfps_audit.audit(file)
    print_row("Work", "ms", "× floor", "MB", "Note")
    print_row(*["---"] * 5)
    for name, path in (
        ("an hour of times, CSV", times_file(folder)),
        ("an hour of Matroska", matroska(folder)),
        ("a sparse 20 GiB `.cine`", cine),
    ):
        runners = {"floor": FLOOR, "ours": [*AUDIT, path, *_JSON]}
        if path.suffix == ".mkv":
            runners["ffprobe"] = ["sh", "-c", _FFPROBE, "sh", path]
        costs = race(runners, 3 if "ffprobe" in runners else 11)
        ours, note = costs["ours"], f"{file.bytes_read:,} bytes read" if path == cine else ""
        if "ffprobe" in costs:
            note = f"ffprobe {costs['ffprobe'].ms:,.0f} ms"
        ratio = ours.ms / costs["floor"].ms
        print_row(name, f"{ours.ms:,.0f}", f"{ratio:.1f}", f"{ours.megabytes:.0f}", note)


def commands(folder):
    hour, tenth = single(folder, "hour", HOUR_FRAMES), single(folder, "tenth", HOUR_FRAMES // 10)
    thousand = collection(folder, "thousand", [1200] * 1000)
    fragments = single(folder, "fragments", 900_000, fragment_frames=9)
    page = ["--window", "7", "--report", folder / "page.html"]
    every = ["--step", "1", "--all"]

    def python(call, path):
        return [
            sys.executable,
            "-c",
            f"import hfps_audit as h, sys; p = sys.argv[1]; h.{call}",
            path,
        ]

    print_row("Work", "ms", "× floor", "MB")
    print_row(*["---"] * 4)
    for name, command in {
        "`--help`": [*AUDIT, "--help"],
        "audit, 6 minutes": [*AUDIT, tenth, *_JSON],
        "audit, an hour, 7 window sizes": [*AUDIT, hour, "--window", "1,5,13,29,61,125,249"],
        "audit, 10,000 fragments": [
            *AUDIT,
            single(folder, "fewer-fragments", 90_000, fragment_frames=9),
            *_JSON,
        ],
        "audit, 100,000 fragments": [*AUDIT, fragments, *_JSON],
        "audit, 6 minutes in 1,000 edits": [
            *AUDIT,
            single(folder, "fewer-edits", HOUR_FRAMES // 10, edit_count=1000),
            *_JSON,
        ],
        "audit, an hour in 10,000 edits": [
            *AUDIT,
            single(folder, "edits", HOUR_FRAMES, edit_count=10_000),
            *_JSON,
        ],
        "audit, 1,000 clips, text": [*AUDIT, thousand, "--window", "7"],
        "audit, 1,000 clips, `--jobs 1`": [*AUDIT, thousand, *_JSON, "--jobs", "1"],
        "audit, 20,000 clips": [*AUDIT, collection(folder, "many", [1200] * 20_000), *_JSON],
        "every window of an hour, N = 7": [*AUDIT, "windows", hour, "--window", "7", *every],
        "every window of an hour, N = 249": [*AUDIT, "windows", hour, "--window", "249", *every],
        "`windows`, 1,000 clips": [*AUDIT, "windows", thousand, "--window", "7"],
        "`triplets`, an hour": [*AUDIT, "triplets", hour, "--stride", "8"],
        "`timestamps`, an hour": [*AUDIT, "timestamps", hour],
        "`explain`, 20,000 frames": [*AUDIT, "explain", single(folder, "explained", 20_000)],
        "`explain`, an hour": [*AUDIT, "explain", hour],
        "HTML page, 51 clips": [*AUDIT, corpus(folder), *page],
        "HTML page, 1,000 clips": [*AUDIT, thousand, *page],
        "`atoms`, an hour": [*AUDIT, "atoms", hour],
        "`atoms`, 100,000 fragments": [*AUDIT, "atoms", fragments],
        "Python `audit`, 14,547 frames": python(
            "audit(p, window=7)", single(folder, "clip", 14_547)
        ),
        "Python `audit`, an hour": python("audit(p, window=7)", hour),
        "Python `audit_many`, 1,000 clips": python("audit_many(p, window=7)", thousand),
        "Python `windows`, an hour": python("windows(p, 7, step=1)", hour),
    }.items():
        costs = race({"floor": FLOOR, "ours": command}, 3)
        ours = costs["ours"]
        print_row(
            name, f"{ours.ms:,.0f}", f"{ours.ms / costs['floor'].ms:.1f}", f"{ours.megabytes:.0f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["peers", "kinds", "commands"])
    parser.add_argument("--inputs", type=Path, help="keep the inputs here between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.inputs or Path(scratch)
        folder.mkdir(exist_ok=True)
        for table in (peers, kinds, commands):
            if options.only in (None, table.__name__):
                table(folder)
                print()


if __name__ == "__main__":
    main()
