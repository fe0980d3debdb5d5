"""Tags and signatures, and the trust that follows from them."""

import numpy as np
import pytest

import hfps_audit
from fixtures.footage import encode, numbered_picture, padded_frames
from fixtures.movie import Track, atom, camera_tags, encoder_tag, keyed_tags, movie, words
from fixtures.timing import held_ticks
from tests.support import HELD, UNIFORM, audit_bytes, ids, read, stream_copy

TEN = np.arange(12) * 10
X264 = [b"\0\0x264 - core 164 r3095"] + [b"x"] * 11


def counted(kind, text):
    return atom(kind, len(text).to_bytes(2), b"\x55\xc4", text)


def samsung(mode, *more):
    return atom(
        b"udta", atom(b"smta", words(0), atom(b"saut", words(0), bytes([1, 4, 0, mode])), *more)
    )


@pytest.mark.parametrize(
    ("tags", "facts"),
    [
        (camera_tags("iPhone 17 Pro", "Apple"), ("Apple", "iPhone 17 Pro", None)),
        (
            keyed_tags({"com.android.model": "Pixel", "com.android.capture.fps": 239.76}),
            (None, "Pixel", 239.76),
        ),
        (keyed_tags({"com.android.capture.fps": float("nan")}), (None, None, None)),
        (keyed_tags({"com.android.capture.fps": "120.000000"}), (None, None, 120)),
        (
            atom(b"udta", counted(b"\xa9mak", b"Canon"), atom(b"\xa9mod", b"EOS R5"), bytes(4)),
            ("Canon", "EOS R5", None),
        ),
        (samsung(12, atom(b"mdln", b"SM-G991B")), ("Samsung", "SM-G991B", 240)),
        (samsung(13), ("Samsung", None, 120)),
        (samsung(21, atom(b"srfr", words(960 << 16))), ("Samsung", None, 960)),
        (atom(b"udta", atom(b"GPMF", b"MINFc\x08\0\x01HERO12\0\0")), ("GoPro", "HERO12", None)),
        (atom(b"meta", b"\xff" * 30) + atom(b"udta", words(3), b"junk"), (None, None, None)),
    ],
    ids=lambda _: "",
)
def test_camera_facts(tags, facts):
    clip = read(movie(Track(TEN), tags=tags))
    assert (clip.source.make, clip.source.model, clip.capture_fps) == facts
    assert (clip.source.codec, clip.source.width, clip.source.height) == ("H.264", 1920, 1080)


@pytest.mark.parametrize(
    ("track", "tags", "verdict", "findings"),
    [
        ({}, camera_tags(), "pass", []),
        ({"compressor": b"Lavc61.3.100 h264_nvenc"}, camera_tags(), "unverified", ["re-encoded"]),
        ({}, encoder_tag("HandBrake 1.8.0"), "unverified", ["re-encoded"]),
        ({"samples": X264}, camera_tags(), "unverified", ["re-encoded"]),
        ({"codec_atoms": atom(b"hvcC", b"x265 (build 199)")}, b"", "unverified", ["re-encoded"]),
        (
            {"handler_name": b"VideoHandler"},
            encoder_tag("Lavf61.7.100"),
            "unverified",
            ["no-camera-trace"],
        ),
        ({"handler_name": b"GPAC ISO Video Handler"}, b"", "unverified", ["no-camera-trace"]),
        ({"handler_name": b"VideoHandle"}, encoder_tag("Lavf61.7.100"), "pass", ["stream-copy"]),
        (
            {"handler_name": b""},
            encoder_tag("Lavf61.7.100") + camera_tags(),
            "pass",
            ["stream-copy"],
        ),
    ],
)
def test_trust(track, tags, verdict, findings):
    data = movie(Track(TEN, **track), tags=tags)
    result = audit_bytes(data, window=7)
    assert (result.verdict, ids(result)) == (verdict, findings)
    assert result.windows[0].usable == (6 if verdict == "pass" else 0)
    assert audit_bytes(data, window=7, trust_encoded=True).verdict == "pass"


def test_re_encoded_audio_does_not_taint_the_video():
    audio = Track([0], id=2, handler=b"soun", samples=[b"Lavc61.19.101"])
    assert audit_bytes(movie(Track(TEN), audio)).verdict == "pass"


@pytest.mark.parametrize("muxer", [{}, {"fflags": "+bitexact"}], ids=["tagged", "untagged"])
def test_default_re_encode_of_a_held_clip_never_passes(tmp_path, muxer):
    shown = padded_frames(held_ticks(60), 10)
    pictures = (numbered_picture(number, number) for number in shown)
    path = encode(str(tmp_path / "padded.mp4"), pictures, range(len(shown)), 240, muxer=muxer)
    result = hfps_audit.audit(path, window=7)
    assert (result.verdict, result.timing.timing_class) == ("unverified", "uniform")
    assert hfps_audit.audit(path, window=7, min_usable=0.01).verdict == "unverified"


def test_stream_copy_keeps_the_verdict(tmp_path):
    copied = hfps_audit.audit(stream_copy(UNIFORM, tmp_path / "a.mp4"), window=7)
    assert (copied.verdict, copied.timescale, ids(copied)) == ("pass", 19200, ["stream-copy"])
    held = hfps_audit.audit(stream_copy(HELD, tmp_path / "b.mp4"), window=7)
    assert held.windows[0].usable == hfps_audit.audit(HELD, window=7).windows[0].usable
    assert (
        hfps_audit.audit(stream_copy(UNIFORM, tmp_path / "c.mp4", keep_tags=False)).verdict
        == "unverified"
    )


@pytest.mark.parametrize("container", ["mp4", "mov"])
def test_ffmpeg_is_known_with_every_tag_stripped(tmp_path, container):
    path = stream_copy(
        UNIFORM, tmp_path / "a", keep_tags=False, container=container, fflags="+bitexact"
    )
    assert b"Lavf" not in path.read_bytes()
    assert ids(hfps_audit.audit(path)) == ["no-camera-trace"]


def test_copy_that_stops_mid_group_has_trouble_only_at_its_end(tmp_path):
    result = hfps_audit.audit(stream_copy(UNIFORM, tmp_path / "a.mp4", stop=203))
    assert (result.verdict, result.timing.clean_range) == ("fail", (0, 200))
