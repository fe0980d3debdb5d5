"""Tags and signatures."""

import numpy as np
import pytest

import hfps_audit
from fixtures.movie import Track, atom, camera_tags, full, keyed_tags, movie, words
from tests.support import UNIFORM, audit_bytes, ids, read, stream_copy

TEN = np.arange(12) * 10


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


def test_sony_and_blackmagic_rates():
    xml = (
        b'<NonRealTimeMeta><VideoFrame videoCodec="AVC" captureFps="100.00p" formatFps="25p"/>'
        b'<Device manufacturer="Sony" modelName="ILCE-7M3" serialNo="1"/></NonRealTimeMeta>'
    )
    meta = full(b"meta", full(b"hdlr", words(0), b"nrtm", bytes(13)), full(b"xml ", xml))
    slow = Track(np.arange(12) * 1000, 25000)
    sony = audit_bytes(movie(slow, tags=b"") + meta, expect_fps=100)
    assert (sony.verdict, sony.source.model, sony.capture_fps) == ("pass", "ILCE-7M3", 100)
    assert "captured at 100 fps (Sony's XML), stored at 25" in sony.findings[0].message
    tags = keyed_tags({"com.blackmagic-design.sensorFPS": "120"})
    blackmagic = audit_bytes(movie(slow, tags=tags))
    assert (blackmagic.capture_fps, blackmagic.capture_fps_from) == (120, "Blackmagic's tag")


@pytest.mark.parametrize("mode", [7, 9, 22, 23])
def test_super_slow_mo_is_not_trusted(mode):
    assert ids(audit_bytes(movie(Track(TEN), tags=samsung(mode)))) == ["speed-change"]
    assert audit_bytes(movie(Track(TEN), tags=samsung(0))).verdict == "pass"


def test_copy_that_stops_mid_group_has_trouble_only_at_its_end(tmp_path):
    result = hfps_audit.audit(stream_copy(UNIFORM, tmp_path / "a.mp4", stop=203))
    assert (result.verdict, result.timing.clean_range) == ("fail", (0, 200))


def sony(curve):
    xml = b'<NonRealTimeMeta><Item name="CaptureGammaEquation" value="%s"/>' % curve
    return full(b"meta", full(b"hdlr", words(0), b"nrtm", bytes(13)), full(b"xml ", xml))


@pytest.mark.parametrize(
    ("tags", "atoms", "curve"),
    [
        (keyed_tags({"com.dji.camera.ColorGammaSxS": "D-Log"}), b"", "D-Log"),
        (keyed_tags({"com.dji.camera.ColorGammaSxS": "Rec.2100 HLG"}), b"", None),
        (sony(b"s-log3-cine"), b"", "s-log3-cine"),
        (sony(b"rec709"), b"", None),
        (b"", atom(b"logs", b"com.apple.rec2020.apple-log"), "com.apple.rec2020.apple-log"),
    ],
    ids=lambda _: "",
)
def test_only_log_curves_are_named(tags, atoms, curve):
    assert read(movie(Track(TEN, codec_atoms=atoms), tags=tags)).source.curve == curve


def test_the_day_is_the_camera_s_own_or_else_the_header_s():
    def day(date, created=0):
        tags = keyed_tags({"com.apple.quicktime.creationdate": date})
        return read(movie(Track(TEN), tags=tags, created=created)).source.recorded_day

    first = day("2024-05-01T00:30:00+0200")
    assert day("2024-05-01T23:30:00+0200") == day("", created=3_797_409_600) == first
    assert (day("2024-05-02T00:10:00+0200"), day("")) == (first + 1, None)
