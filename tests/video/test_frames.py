"""Pictures matched to the timeline, from any keyframe, and damage."""

import numpy as np
import pytest

import hfps_audit
from fixtures.footage import camera_track, numbered_track, read_number
from fixtures.movie import camera_tags, movie
from hfps_audit.video import decoder
from hfps_audit.video.frames import Frames
from tests.dataset.support import pan
from tests.support import SHARED, ids, needs_shared

FRAMES = 120


@pytest.mark.parametrize(
    ("track", "numbers"),
    [
        ({"edits": [(300, 130)]}, range(13, 43)),
        (
            {"edits": [(200, 350), (300, 100), (50, 390)]},
            [*range(35, 55), *range(10, 40), *range(39, 44)],
        ),
        ({"edits": [(100, 50), (800, 150, 0.25)]}, range(5, 35)),
        ({"in_moov": 0}, range(60)),
    ],
)
def test_pictures_are_matched_by_timestamp(tmp_path, track, numbers):
    path = tmp_path / "a.mov"
    path.write_bytes(movie(numbered_track(np.arange(60) * 10, **track)))
    found = {
        at: read_number(p.to_ndarray(format="gray"))
        for at, p in Frames(path, hfps_audit.read_clip(path))
    }
    assert found == dict(enumerate(numbers))


def test_table_that_disagrees_with_the_pictures_is_an_error(tmp_path):
    track = numbered_track(np.arange(60) * 10)
    track.ticks = np.sort(track.ticks)  # B-frames without their ctts
    (tmp_path / "a.mov").write_bytes(movie(track))
    assert ids(hfps_audit.audit(tmp_path / "a.mov", decode=True)) == ["decode-mismatch"]
    track.samples = [b"\0\0\0\4junk"] * 60
    (tmp_path / "a.mov").write_bytes(movie(track))
    assert hfps_audit.audit(tmp_path / "a.mov", decode=True).verdict == "error"


def test_decoding_clears_a_late_keyframe(tmp_path):
    track = numbered_track(np.arange(20) * 10)
    track.keyframes = [5]  # the table is wrong: the first frame decodes
    track.samples[0] = b"\0\0\x14\0\x0c" + b"\xff" * 5118 + b"\x80" + track.samples[0]  # filler
    (tmp_path / "a.mov").write_bytes(movie(track, tags=camera_tags()))
    assert "late-keyframe" in ids(hfps_audit.audit(tmp_path / "a.mov"))
    assert hfps_audit.audit(tmp_path / "a.mov", decode=True).verdict == "pass"


def test_tag_that_is_not_utf8_does_not_block_decoding(tmp_path):
    track = numbered_track(np.arange(20) * 10, handler_name=b"Cam\xe9ra")
    (tmp_path / "a.mov").write_bytes(movie(track))
    assert hfps_audit.audit(tmp_path / "a.mov", decode=True).verdict == "pass"


@pytest.mark.parametrize("cores", [2, 64])  # the more threads, the later FFmpeg complains
@pytest.mark.parametrize("sample", [30, 49, 118, 119])
def test_damage_costs_the_frames_that_depend_on_it(tmp_path, monkeypatch, sample, cores):
    monkeypatch.setattr(decoder, "cores", lambda: cores)
    track, path = (
        camera_track(pan(0, FRAMES, 2, (240, 120)), np.arange(FRAMES) * 10),
        tmp_path / "a.mov",
    )
    path.write_bytes(movie(track))
    intact = {at: p.to_ndarray() for at, p in Frames(path, hfps_audit.read_clip(path))}
    track.samples[sample] = track.samples[sample][:6] + bytes(len(track.samples[sample]) - 6)
    path.write_bytes(movie(track))
    found = {at: p.to_ndarray() for at, p in Frames(path, hfps_audit.read_clip(path))}
    wrong = {at for at in intact if not np.array_equal(intact[at], found.get(at))}
    result = hfps_audit.audit(path, decode=True)
    assert (result.verdict, "damaged-frames" in ids(result), len(wrong) > 0) == ("fail", True, True)
    usable = set(hfps_audit.windows(path, 1, decode=True).first)
    assert usable.isdisjoint(wrong)
    assert usable >= set(range(sample - 20))
    assert cores > 2 or usable >= set(range(20))
    assert sample > 48 or usable >= set(range(97, FRAMES))  # keyframes are 48 apart


def test_synth_hears_of_damage_at_once_on_any_number_of_cores(tmp_path, monkeypatch):
    """Threads that report late can also miss a concealed picture, in some runs only."""
    monkeypatch.setattr(decoder, "cores", lambda: 64)
    track = camera_track(pan(0, FRAMES, 2, (240, 120)), np.arange(FRAMES) * 10)
    track.samples[30] = track.samples[30][:6] + bytes(len(track.samples[30]) - 6)
    (tmp_path / "a.mov").write_bytes(movie(track))
    hfps_audit.synth(tmp_path / "a.mov", tmp_path / "out", window=3, step=1)
    lasts = {pair.last for pair in hfps_audit.open_dataset(tmp_path / "out").records}
    assert lasts >= set(range(2, 24))  # two groups of four may be under way
    assert lasts.isdisjoint(range(32, 48))


@needs_shared
def test_zeroed_block_in_a_real_clip(tmp_path):
    data = bytearray((SHARED / "clips" / "iphonexr-livephoto-a.mov").read_bytes())
    data[272 * 4096 : 273 * 4096] = bytes(4096)
    (tmp_path / "a.mov").write_bytes(data)
    damaged = hfps_audit.audit(tmp_path / "a.mov", decode=True).motion.damaged_frames
    assert set(range(37, 54)) <= set(damaged)
    assert min(damaged) > 20
