"""Fuzzes the readers and the audit. Only the project's own errors may come out.

python -m tests.fuzz mutate 100000      seeded mutations, under a 1 GiB cap
python -m tests.fuzz atheris CORPUS_DIR -max_total_time=1200
"""

import io
import json
import random
import resource
import sys
import time
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from fixtures.lab import cine, write_video
from fixtures.movie import Track, atom, camera_tags, encoder_tag, full, movie, words
from fixtures.timing import held_ticks, reordered

_EXTREMES = (
    0,
    1,
    2,
    7,
    8,
    9,
    255,
    65536,
    49_999_999,
    2**28,
    2**31 - 1,
    2**31,
    2**32 - 2,
    2**32 - 1,
)
_TEXT_PIECES = [*(bytes([mark]) for mark in b'\n\r\t ,;."#-+e09'), b"", b"9" * 19, b"e99", b"nan"]


def seeds():
    ticks = reordered(held_ticks(24))
    tags = (
        camera_tags()
        + encoder_tag("Lavf60")
        + atom(b"udta", atom(b"smta", words(0), atom(b"saut", words(0, 0x0C0104))))
    )
    edits = [(20, -1), (90, 100), (80, 10, 0.5)]
    audio = Track(np.arange(4), id=2, handler=b"soun", extra=atom(b"tref", atom(b"chap", words(3))))
    fixtures = sorted(Path(__file__).parent.parent.glob("fixtures/*.m[op][v4]"))
    return [
        movie(Track(ticks, edits=edits, keyframes=[0, 9], chunk_frames=5), audio, tags=tags),
        movie(Track(ticks, edits=edits, version=1, size_bits=4), large=True, moov_first=True),
        movie(
            Track(ticks, replace={b"stsz": full(b"stsz", words(8, 24))}),
            moov_first=True,
            compressed=True,
        ),
        movie(Track(ticks, in_moov=0, version=1), fragment_frames=8)
        + full(b"sidx", words(1, 9, 0, 0, 1, 9, 9, 0)),
        movie(Track(ticks, in_moov=5, edits=[(0, 10)]), fragment_frames=8, tfdt=False),
        *(path.read_bytes() for path in fixtures),
        *_lab_seeds(),
    ]


def _lab_seeds():
    micros = held_ticks(24) * 417
    pictures = [np.full((16, 16), 9 * number, np.uint8) for number in range(24)]
    for header, row in (
        ("frame,time_us", "{0},{1}"),
        ('Take 1\r\n"Frame";"t (ms)"', '{0};"{0},{1}"'),
        ("# timestamp format v2", "{1}.5e-3"),
        ("# seconds name", "1700000000.{1:09d}  a/{0}.png"),
        ("frame,ticks,seconds,interval_ticks,held", "{0},{1},0.{1:06d},5,false"),
        ("at,id", "2024-01-02 03:04:05.{1:06d}Z,{0}"),
        ("id;when;gain", "25{0};31.12.2024 11:59:59,{1:06d} PM;{1}"),
        ("time (s),sensor", "59:59.{1:06d},{1}"),
        ("", '{{"frame": {0}, "ticks": {1}, "seconds": 0.{1:06d}, "interval_ticks": 5}}'),
    ):
        yield (
            "\n".join([header, *(row.format(*pair) for pair in enumerate(micros))]).strip().encode()
        )
    np.save(file := io.BytesIO(), np.rec.fromarrays([range(24), micros / 1e6], names="frame,s"))
    yield file.getvalue()
    yield cine([picture[:2, :2] for picture in pictures], micros * 1000)
    for container in ("matroska", "mpegts", "avi", "h264"):
        yield write_video(io.BytesIO(), container, pictures, range(24), 240).getvalue()


def mutate(data, generator):
    """Most changes land just after an atom's type, where the sizes and counts are."""
    data = bytearray(data)
    for _ in range(generator.choice((1, 1, 1, 2, 4))):
        at = generator.randrange(len(data))
        kind = generator.choice((b"st", b"ctts", b"elst", b"hd", b"tr", b"tf", b"mo", b"md", b"co"))
        if generator.random() < 0.7 and (found := data.find(kind, at)) >= 4:
            at = found + 4 * generator.randrange(-1, 7)
        if data.startswith(b"CI"):  # the rest of its setup is not read
            at = generator.choice((at % 84, 224 + at % 4, len(data) - 1 - at % 800))
        if data[:16].isascii() and b"\0" not in data[:16] and generator.random() < 0.7:
            data[at : at + generator.randrange(3)] = generator.choice(_TEXT_PIECES)
            data = data or bytearray(1)
            continue
        match generator.randrange(8):
            case 0:
                data[at : at + 1] = generator.randbytes(1)
            case 1:
                data[at : at + 4] = generator.randbytes(4)
            case 2:
                del data[at + 1 : at + generator.choice((2, 5, 9, 10**6))]
            case 3:
                data[at:at] = data[generator.randrange(len(data)) :][: generator.choice((4, 8, 64))]
            case _:
                data[at : at + 4] = generator.choice(_EXTREMES).to_bytes(4)
    return bytes(data)


def exercise(data):
    import hfps_audit
    from hfps_audit.checks.record import clip_record
    from hfps_audit.inputs.byte_reader import Reader
    from hfps_audit.inputs.mp4.tree import list_atoms

    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        result = hfps_audit.audit(io.BytesIO(data), window=[3, 8], allow_even=True, stride=2)
        json.dumps(clip_record(result), allow_nan=False)
        if len(data) < 4096:  # the rest would take too long on the playable clips
            with suppress(hfps_audit.ClipError):
                list(list_atoms(Reader(io.BytesIO(data))))
            with suppress(hfps_audit.ClipError):
                hfps_audit.explain(io.BytesIO(data))
    return result.verdict


def run_mutations(count):
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    originals, verdicts, slowest = seeds(), Counter(), 0
    exercise(originals[0])
    for number in range(count):
        data = mutate(originals[number % len(originals)], random.Random(number))
        started = time.process_time()
        try:
            verdicts[exercise(data)] += 1
        except BaseException as error:
            error.add_note(f"mutation {number}")
            raise
        slowest = max(slowest, time.process_time() - started)
    print(json.dumps({"verdicts": verdicts, "slowest_seconds": slowest}))


def run_atheris(corpus, *flags):
    import atheris

    Path(corpus).mkdir(exist_ok=True)
    for number, data in enumerate(seeds()):
        Path(corpus, f"seed-{number}").write_bytes(data)
    with atheris.instrument_imports(include=["hfps_audit"]):
        exercise(seeds()[3])
    atheris.Setup(
        [sys.argv[0], corpus, "-malloc_limit_mb=1024", "-rss_limit_mb=4096", "-timeout=5", *flags],
        exercise,
    )
    atheris.Fuzz()


if __name__ == "__main__":
    run_mutations(int(sys.argv[2])) if sys.argv[1] == "mutate" else run_atheris(*sys.argv[2:])
