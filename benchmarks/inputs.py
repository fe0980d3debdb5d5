"""Makes the benchmark's clips: real H.264 with B-frames, and tiny frames, which favour demuxers."""

import os
from dataclasses import replace
from functools import cache

import av
import numpy as np

from fixtures.footage import numbered_track
from fixtures.movie import camera_tags, movie
from fixtures.timing import held_ticks, uniform_ticks

HOUR_FRAMES = 864_000
_GROUP_FRAMES = 48


@cache
def _group():
    return numbered_track(np.arange(_GROUP_FRAMES))


def clip_bytes(frames, held, seed=0, edit_count=1, fragment_frames=None):
    """One closed group of pictures, repeated under the times of a phone."""
    frames = int(frames)
    ticks = held_ticks(frames, seed) if held else uniform_ticks(frames, phase=seed % 7 / 7)
    groups = -(-frames // _GROUP_FRAMES)
    order = (np.arange(groups)[:, None] * _GROUP_FRAMES + _group().ticks).ravel()
    samples = [_group().samples[at % _GROUP_FRAMES] for at in np.flatnonzero(order < frames)]
    span = (int(ticks[-1]) + 10) // edit_count
    track = replace(
        _group(),
        ticks=ticks[order[order < frames]],
        samples=samples,
        keyframes=list(range(0, frames, _GROUP_FRAMES)),
        edits=[(span - 30 * (edit_count > 1), at * span) for at in range(edit_count)],
        in_moov=0 if fragment_frames else None,
    )
    return movie(track, tags=camera_tags(), fragment_frames=fragment_frames)


def single(folder, name, frames, held=True, **shape):
    path = folder / f"{name}.mov"
    if not path.exists():
        path.write_bytes(clip_bytes(frames, held, **shape))
    return path


def times_file(folder):
    """An hour, with a frame counter and seconds since 1970 to nine decimals."""
    path = folder / "hour.csv"
    if not path.exists():
        times = held_ticks(HOUR_FRAMES, timescale=10**9).tolist()
        rows = (f"{n},{1_700_000_000 + t // 10**9}.{t % 10**9:09d}\n" for n, t in enumerate(times))
        path.write_text("frame,seconds\n" + "".join(rows))
    return path


def matroska(folder):
    path = folder / "hour.mkv"
    if not path.exists():
        with av.open(single(folder, "hour", HOUR_FRAMES)) as source, av.open(path, "w") as copy:
            stream = copy.add_stream_from_template(source.streams.video[0])
            for packet in source.demux(video=0):
                if packet.size:
                    packet.stream = stream
                    copy.mux(packet)
    return path


def collection(folder, name, lengths):
    """19 of every 51 clips are held, as in the paper. Past 1,000, files are hard links."""
    path = folder / name
    if not path.exists():
        path.mkdir()
        for number, frames in enumerate(lengths):
            if number < 1000:
                (path / f"{number:05d}.mov").write_bytes(
                    clip_bytes(frames, number % 51 < 19, number)
                )
            else:
                os.link(path / f"{number % 1000:05d}.mov", path / f"{number:05d}.mov")
    return path


def corpus(folder):
    """51 clips of 741,919 frames in all."""
    shares = np.random.default_rng(0).uniform(0.25, 1.75, 51).cumsum()
    return collection(folder, "corpus", np.diff(np.rint(741_919 * shares / shares[-1]), prepend=0))
