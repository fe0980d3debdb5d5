"""Pictures matched to the timeline, from any keyframe, and damage."""

from itertools import product
from types import SimpleNamespace

import av
import numpy as np
import pytest

import hfps_audit
from fixtures.footage import camera_track, encode, numbered_track, read_number
from fixtures.movie import camera_tags, movie
from hfps_audit.motion import scan
from hfps_audit.video import decoder
from hfps_audit.video.damage import is_zeroed
from hfps_audit.video.frames import Frames
from tests.dataset.support import pan, write
from tests.support import SHARED, ids, needs_shared, stream_copy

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


def pictures_of(path, wanted=None):
    clip = hfps_audit.read_clip(path, evidence=True)
    return {at: picture.to_ndarray() for at, picture in Frames(path, clip, wanted)}


ENCODINGS = {
    "closed GOPs": {},
    "open GOPs": {"open-gop": 1, "bframes": 5, "ref": 4},
    "intra refresh": {"intra-refresh": 1, "bframes": 0},
}


@pytest.mark.parametrize("container", ["mp4", "matroska", "mpegts"])
@pytest.mark.parametrize("encoding", ENCODINGS.values(), ids=ENCODINGS)
def test_any_stretch_has_the_pictures_of_a_decode_from_the_start(tmp_path, encoding, container):
    encode(str(tmp_path / "a.mp4"), pan(0, 100), range(100), 240, keyint=14, **encoding)
    path = stream_copy(tmp_path / "a.mp4", tmp_path / "copy", container=container)
    with av.open(str(tmp_path / "a.mp4")) as whole:
        expected = [picture.to_ndarray() for picture in whole.decode(video=0)]
    for first in range(0, 92, 5):
        found = pictures_of(path, range(first, first + 9))
        np.testing.assert_equal(found, dict(list(enumerate(expected))[first : first + 9]))


def test_stretch_decodes_only_from_its_keyframe(tmp_path):
    path = write(tmp_path / "a.mov", pan(0, FRAMES))
    frames = Frames(path, hfps_audit.read_clip(path, evidence=True), range(100, 105))
    assert ([at for at, _ in frames], frames.notes.pictures) == ([*range(100, 105)], 105 - 96)


def test_table_that_calls_every_frame_a_keyframe(tmp_path):
    track = numbered_track(np.arange(40) * 10)
    track.keyframes = list(range(40))
    (tmp_path / "a.mov").write_bytes(movie(track))
    found = pictures_of(tmp_path / "a.mov", range(30, 35))
    assert [read_number(picture) for picture in found.values()] == [*range(30, 35)]


@pytest.mark.parametrize("cores", [1, 64])
@pytest.mark.parametrize("sample", [30, 49, 118, 119])
def test_damage_costs_the_frames_that_depend_on_it(tmp_path, monkeypatch, sample, cores):
    monkeypatch.setattr(scan, "cores", lambda: cores)
    track = camera_track(pan(0, FRAMES, 2, (240, 120)), np.arange(FRAMES) * 10)
    path = tmp_path / "a.mov"
    path.write_bytes(movie(track))
    intact = pictures_of(path)
    track.samples[sample] = track.samples[sample][:6] + bytes(len(track.samples[sample]) - 6)
    path.write_bytes(movie(track))
    # From the sample to the next keyframe, in the order of decoding.
    lost = sorted((track.ticks[sample : sample // 48 * 48 + 48] // 10).tolist())
    found = pictures_of(path)
    np.testing.assert_equal(found, {n: intact[n] for n in found if n not in lost})
    assert len(found) >= FRAMES - len(lost) - 1  # one may be waiting in the decoder
    lost = sorted(intact.keys() - found.keys())
    result = hfps_audit.audit(path, decode=True)
    assert (result.verdict, list(result.motion.damaged_frames)) == ("fail", lost)
    assert set(hfps_audit.windows(path, 1, decode=True).first).isdisjoint(lost)


@pytest.mark.parametrize("container", ["mp4", "mpegts"])
def test_zeros_inside_a_slice_are_damage_whatever_ffmpeg_says(tmp_path, container):
    """FFmpeg's HEVC decoder stops at the zeros and reports nothing."""
    with av.open(str(tmp_path / "a"), "w", container) as writer:
        options = {"x265-params": "bframes=0:keyint=10:log-level=none:wpp=0:qp=8:scenecut=0"}
        stream = writer.add_stream("libx265", 240, options, width=64, height=48)
        frames = [av.VideoFrame.from_ndarray(p.copy(), "gray") for p in pan(0, 20, 5)]
        packets = [packet for frame in [*frames, None] for packet in stream.encode(frame)]
        data = bytes(packets[4])
        packets[4].update(data[:-20] + bytes(10) + data[-10:])
        writer.mux(packets)
    assert list(pictures_of(tmp_path / "a")) == [*range(4), *range(10, 20)]


@pytest.mark.parametrize(
    ("codec", "unit", "is_damage"),
    [
        ("h264", b"\x41ab\0\0\0cd", True),
        ("h264", b"\x41ab\0\0\3\0\0\3cd", False),
        ("h264", b"\x41ab" + bytes(20), False),  # padding
        ("h264", b"\x0eab\0\0\0\1\x41cd", False),  # a start code
        ("h264", b"\x41ab" + bytes(20) + b"\1", True),
        ("h264", b"\x06ab\0\0\0cd", False),  # SEI
        ("hevc", b"\x02ab" + bytes(20), True),
        ("hevc", b"\x4eab\0\0\0cd", False),  # SEI
    ],
)
def test_which_zeros_are_damage(codec, unit, is_damage):
    assert is_zeroed(2 * (len(unit).to_bytes(4) + unit), codec, b"\1" + b"\xff" * 22) == is_damage


@needs_shared
@pytest.mark.parametrize("block", [153, 272])
def test_zeroed_block_in_a_real_clip(tmp_path, block):
    data = bytearray((SHARED / "clips" / "iphonexr-livephoto-a.mov").read_bytes())
    data[block * 4096 : (block + 1) * 4096] = bytes(4096)
    (tmp_path / "a.mov").write_bytes(data)
    damaged = hfps_audit.audit(tmp_path / "a.mov", decode=True).motion.damaged_frames
    assert 0 < min(damaged) <= {153: 25, 272: 37}[block]


def test_pictures_wait_for_the_one_that_they_refer_to():
    """A concealed P-frame is marked only as it comes out, after the B-frames that used it."""
    order = [0, 3, 1, 2, 4]
    packets = [av.Packet(b"data") for _ in order]
    for packet, ticks in zip(packets, order, strict=True):
        packet.pts, packet.is_keyframe = ticks, ticks in (0, 4)
    pictures = iter([[], *([SimpleNamespace(pts=at, is_corrupt=at == 3)] for at in range(5))])
    codec = SimpleNamespace(name="mpeg4", extradata=None, decode=lambda _: next(pictures))
    damaged = set()
    assert [ticks for ticks, _ in decoder._decode(iter(packets), codec, damaged)] == [0, 4]
    assert damaged == {1, 2, 3}


def test_no_zeroed_packet_gives_a_wrong_picture_or_costs_the_whole_clip(tmp_path):
    track, path = (
        camera_track(pan(0, 36), np.arange(36) * 10, encoding={"keyint": 12}),
        tmp_path / "a",
    )
    path.write_bytes(movie(track))
    intact, samples = pictures_of(path), track.samples
    for at, kept in product(range(1, 36), (0, 7)):
        zeroed = samples[at][:kept].ljust(len(samples[at]), b"\0")
        track.samples = [*samples[:at], zeroed, *samples[at + 1 :]]
        path.write_bytes(movie(track))
        found = pictures_of(path)
        np.testing.assert_equal(found, {number: intact[number] for number in found})
        assert len(found) >= 36 - 12 - 3
