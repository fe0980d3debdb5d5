"""Random valid movies, against the times that went into them and against FFmpeg."""

import io
from fractions import Fraction
from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pymp4.parser import Box

from fixtures.movie import Track, movie
from fixtures.timing import reordered
from tests.support import HELD, ffmpeg_ticks, read

times = st.lists(st.integers(1, 40), min_size=2, max_size=60).map(lambda d: np.cumsum([0, *d]))


@st.composite
def tracks(draw):
    ticks = reordered(draw(times), draw(st.integers(1, 4))) + draw(st.sampled_from([0, 0, 30]))
    return Track(
        ticks,
        draw(st.sampled_from([600, 2400, 90000])),
        id=draw(st.integers(1, 9)),
        format=b"raw ",  # nothing for FFmpeg to parse
        version=draw(st.integers(0, 1)),
        size_bits=draw(st.sampled_from([4, 8, 16, 32])),
        chunk_frames=draw(st.integers(1, 70)),
    )


layouts = st.fixed_dictionaries(
    dict.fromkeys(("moov_first", "ftyp", "large", "compressed"), st.booleans())
)


def shown_by_hand(track, movie_timescale):
    """Media times of the frames, edit by edit."""
    shown = []
    for duration, start, *rate in track.edits:
        span = int(
            Fraction(duration * track.timescale, movie_timescale) * (rate or [1])[0]
            + Fraction(1, 2)
        )
        shown += [
            t for t in sorted(track.ticks.tolist()) if start >= 0 and start <= t < start + span
        ]
    return shown


@settings(max_examples=150)
@given(tracks(), layouts)
def test_any_layout(track, layout):
    data = movie(track, **layout)
    clip = read(data)
    assert clip.ticks.tolist() == (np.sort(track.ticks) - track.ticks.min()).tolist()
    assert clip.ticks.tolist() == ffmpeg_ticks(data)
    assert (clip.track_id, clip.timescale) == (track.id, track.timescale)


@settings(max_examples=150)
@given(tracks(), layouts, st.integers(0, 3), st.integers(1, 20), st.booleans())
def test_any_fragmenting(track, layout, in_moov, fragment_frames, tfdt):
    track.in_moov = in_moov
    data = movie(track, fragment_frames=fragment_frames, tfdt=tfdt, **layout)
    ticks = read(data).ticks.tolist()
    assert ticks == (np.sort(track.ticks) - track.ticks.min()).tolist()
    if not (np.diff(track.ticks) < 0).any():  # FFmpeg's shift for negative offsets varies by run
        assert ticks == ffmpeg_ticks(data)


edits = st.tuples(
    st.integers(1, 400), st.integers(-1, 600), st.sampled_from([1, 1, 2, Fraction(1, 2)])
)


@settings(max_examples=300)
@given(
    tracks(),
    st.lists(edits, min_size=1, max_size=5).filter(lambda e: max(x[1] for x in e) >= 0),
    st.sampled_from([600, 1000, 2400]),
)
def test_any_edit_list(track, edit_list, movie_timescale):
    track.edits = edit_list
    clip = read(movie(track, timescale=movie_timescale))
    shown = shown_by_hand(track, movie_timescale)
    following = dict(pairwise(sorted(track.ticks.tolist())))
    cuts = [at for at, (a, b) in enumerate(pairwise(shown)) if following.get(a) != b]
    assert (clip.frames, clip.cuts.tolist()) == (len(shown), cuts)
    assert np.delete(np.diff(clip.ticks), cuts).tolist() == np.delete(np.diff(shown), cuts).tolist()
    assert (np.diff(clip.ticks) > 0).all()


@settings(max_examples=200)
@given(tracks(), st.integers(1, 900), st.integers(0, 200), st.booleans())
def test_one_edit_agrees_with_ffmpeg(track, duration, start, delayed):
    track.edits = [(50, -1)] * delayed + [(duration, start)]
    track.keyframes = [0]
    data = movie(track, timescale=1000)
    if shown_by_hand(track, 1000):
        assert read(data).ticks.tolist() == ffmpeg_ticks(data)


def test_fixture_agrees_with_ffmpeg_and_pymp4():
    data = HELD.read_bytes()
    ticks = read(data).ticks
    assert ticks.tolist() == ffmpeg_ticks(data)
    stts = Box.parse_stream(io.BytesIO(data[data.rindex(b"stts") - 4 :]))
    durations = [entry.sample_delta for entry in stts.entries for _ in range(entry.sample_count)]
    assert np.diff(ticks).tolist() == durations[:-1]
