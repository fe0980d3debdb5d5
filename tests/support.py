"""Paths, oracles and shortcuts that the tests share."""

import csv
import io
import json
import re
import sys
from importlib.resources import files
from pathlib import Path

import av
import jsonschema
import pytest

import hfps_audit
from fixtures.footage import read_number
from fixtures.movie import Track, movie

ROOT = Path(__file__).parent.parent
UNIFORM, HELD, PADDED = (ROOT / "fixtures" / n for n in ("uniform.mov", "held.mov", "padded.mp4"))
COMMAND = [sys.executable, "-m", "hfps_audit"]

SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not (SHARED / "clips").is_dir(), reason="no ../shared/clips")


def shared_clips():
    table = SHARED / "clips" / "expected.tsv"
    rows = csv.DictReader(io.StringIO(table.read_text()), delimiter="\t") if table.exists() else ()
    return [pytest.param(SHARED / "clips" / row["name"], row, id=row["name"]) for row in rows]


def read(data, **options):
    return hfps_audit.read_clip(io.BytesIO(data), **options)


def audit_bytes(data, **settings):
    return hfps_audit.audit(io.BytesIO(data), **settings)


def audit_ticks(ticks, timescale=2400, cuts=(), **settings):
    return hfps_audit.audit(hfps_audit.Clip.from_ticks(ticks, timescale, cuts), **settings)


def write_clip(path, ticks, timescale=2400, tags=None, **track):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(movie(Track(ticks, timescale, **track), tags=tags))
    return path


def ids(result):
    return [finding.id for finding in result.findings]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def ffmpeg_ticks(data):
    """FFmpeg's times of the packets that it does not discard, sorted, from the first."""
    with av.open(io.BytesIO(data), format="mov") as container:
        packets = container.demux(container.streams.video[0])
        times = sorted(p.pts for p in packets if p.size and not p.is_discard)
    return [time - times[0] for time in times]


def decoded_numbers(path, **options):
    """The number in each picture, as FFmpeg decodes them in order."""
    with av.open(str(path), options=options) as container:
        return [read_number(f.to_ndarray(format="gray")) for f in container.decode(video=0)]


def stream_copy(source, target, keep_tags=True, stop=None, container="mp4", **options):
    """What `ffmpeg -c copy` does, or with `stop` what `-frames:v` adds."""
    with av.open(str(source)) as reader, av.open(str(target), "w", container, options) as writer:
        stream = writer.add_stream_from_template(reader.streams.video[0])
        if keep_tags:
            stream.metadata.update(reader.streams.video[0].metadata)
        for packet in [p for p in reader.demux(video=0) if p.size][:stop]:
            packet.stream = stream
            writer.mux(packet)
    return target


def validate_report(report):
    """Against the published schema, made strict so that an undocumented field is caught."""

    def closed(node):
        return {**node, "additionalProperties": False} if "required" in node else node

    schema = files("hfps_audit.report").joinpath("schema.json").read_text()
    jsonschema.validate(report, json.loads(schema, object_hook=closed))


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
