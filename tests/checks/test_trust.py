"""What earns trust, and what a held original turns into under ordinary tools."""

import shutil
import subprocess
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import hfps_audit
from fixtures.footage import numbered_track, padded_frames
from fixtures.lab import write_times
from fixtures.movie import Track, atom, camera_tags, encoder_tag, keyed_tags, movie
from fixtures.timing import held_ticks, uniform_ticks
from tests.support import (
    HELD,
    PADDED,
    SHARED,
    UNIFORM,
    audit_bytes,
    ids,
    needs_shared,
    stream_copy,
    write_clip,
)

EXACT, DITHERED, HELD_TICKS = np.arange(600) * 10, uniform_ticks(600), held_ticks(600)
JOINED = EXACT + 14 * (np.arange(600) // 150)
NTSC = uniform_ticks(600, 240 / 1.001)
X264 = [b"\0\0x264 - core 164 r3095"] + [b"x"] * 599
LAVF = encoder_tag("Lavf61.7.100")
NOON = 3_797_409_600  # 2024-05-01 12:00 UTC, in seconds since 1904
IPHONE = keyed_tags(
    {
        "com.apple.quicktime.make": "Apple",
        "com.apple.quicktime.model": "iPhone 13",
        "com.apple.quicktime.creationdate": "2024-05-01T14:00:00+0200",
    }
)
LATE_HEADER = {"tags": IPHONE, "created": NOON + 10_800}
THRICE_JOINED = np.arange(5000) * 10 + np.searchsorted([300, 500, 900], np.arange(5000))
ANDROID = {"handler_name": b"VideoHandle", "timescale": 90000}
JITTERY = np.arange(600) * 375 + np.random.default_rng(0).integers(0, 9, 600)
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="runs ffmpeg")


@pytest.mark.parametrize(
    ("track", "options", "objection", "words"),
    [
        (Track(EXACT), {"tags": IPHONE, "created": NOON}, None, "written by iPhone 13"),
        (Track(EXACT), {"tags": IPHONE, "created": NOON + 17}, "rewritten", "header"),
        (Track(DITHERED), {"tags": IPHONE, "created": NOON + 17}, None, "sensor's clock"),
        (Track(EXACT), {"tags": IPHONE, "created": NOON, "brand": b"mp42"}, "rewritten", "Apple"),
        (Track(EXACT), {"tags": atom(b"udta", atom(b"NCDT"))}, None, "a Nikon camera"),
        (Track(EXACT), {"tags": b""}, "no-camera-trace", "which camera"),
        (Track(DITHERED, handler_name=b"Video"), {"tags": b""}, "no-camera-trace", "nothing"),
        (Track(DITHERED), {"tags": LAVF}, None, "a stream copy that keeps the sensor's clock"),
        (Track(HELD_TICKS), {"tags": LAVF}, None, "stream copy"),
        (Track(EXACT), {"tags": LAVF + camera_tags()}, "rewritten", "Lavf61"),
        (Track(NTSC), {"tags": LAVF}, "rewritten", "no sign"),
        (Track(np.rint(NTSC * 37.5), 90000), {"tags": LAVF}, "rewritten", "no sign"),
        (Track(np.delete(EXACT, range(1, 27, 2))), {"tags": LAVF}, "rewritten", "no sign"),
        (Track(JOINED), {"tags": LAVF}, "rewritten", "no sign"),
        (Track(uniform_ticks(600, 177.1)), {"tags": LAVF}, "rewritten", "no sign"),
        (Track(uniform_ticks(600, 239.9, 1000) * 16, 16000), {"tags": LAVF}, "rewritten", ""),
        (Track(np.arange(600) * 376, **ANDROID), {"tags": b""}, None, "sensor's clock"),
        (Track(np.arange(600) * 376, **ANDROID), {"tags": LAVF}, "rewritten", "no sign"),
        (Track(np.arange(600) * 375, **ANDROID), {"tags": b""}, "no-camera-trace", "no sign"),
        (Track(JITTERY, **ANDROID), {"tags": LAVF}, None, "stream copy"),
        (Track(EXACT, handler_name=b"VideoHandler"), {}, "rewritten", "software wrote"),
        (
            Track(EXACT, handler_name=b"DJI.AVC"),
            {"tags": encoder_tag("Lavf56.15.102")},
            None,
            "DJI",
        ),
        (Track(EXACT, handler_name=b"INS.HVC"), {"tags": b""}, None, "an Insta360 camera"),
        (Track(EXACT, handler_name=b"INS.AVC"), {"tags": LAVF}, "rewritten", "Lavf61"),
        (Track(EXACT), {"tags": atom(b"udta", atom(b"AMBA"))}, None, "an Ambarella camera"),
        (Track(uniform_ticks(3000, 239.976)), LATE_HEADER, None, "sensor's clock"),
        (Track(uniform_ticks(400, 239.976)), LATE_HEADER, "rewritten", "no sign"),
        (Track(uniform_ticks(40_000, 239.998)), LATE_HEADER, "rewritten", "no sign"),
        (Track(THRICE_JOINED), LATE_HEADER, "rewritten", "no sign"),
        (Track(EXACT, handler_name=b"DJI.AVC"), {"tags": LAVF}, "rewritten", "Lavf61"),
        (Track(DITHERED, compressor=b"Lavc61.3 h264_nvenc"), {}, "re-encoded", "an even table"),
        (Track(HELD_TICKS, samples=X264), {}, "re-encoded", "may not be the camera's"),
        (Track(EXACT, codec_atoms=atom(b"hvcC", b"x265 (build 199)")), {}, "re-encoded", "x265"),
        (Track(EXACT), {"tags": encoder_tag("HandBrake 1.8.0")}, "re-encoded", "HandBrake"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rule(track, options, objection, words):
    data = movie(track, **options)
    result = audit_bytes(data, window=3)
    assert [f.id for f in result.findings if f.severity == "unverified"] == [objection] * bool(
        objection
    )
    assert (result.trusted, result.windows[0].usable > 0) == (not objection, not objection)
    assert words in result.trust_reason
    assert "2024" not in str(result)
    assert audit_bytes(data, trust_encoded=True).trusted


@pytest.mark.parametrize(
    ("sound_seconds", "settings", "verdict"),
    [
        (2.8, {}, "pass"),
        (3.2, {}, "unverified"),
        (0.6, {}, "unverified"),
        (0.6, {"capture_fps": 960}, "pass"),
    ],
)
def test_sound_is_a_second_clock(sound_seconds, settings, verdict):
    samples = [b"Lavc61.19.101"] * int(sound_seconds * 10)  # a re-encoded sound taints nothing
    sound = Track(np.arange(len(samples)) * 240, id=2, handler=b"soun", samples=samples)
    assert audit_bytes(movie(Track(EXACT), sound), **settings).verdict == verdict


def test_only_apples_clips_hear_of_photos():
    slow = Track(np.arange(90) * 80)
    export = audit_bytes(movie(slow, tags=IPHONE, created=NOON + 90), expect_fps=240)
    assert ["Apple Photos" in finding.advice for finding in export.findings] == [True, True]
    other = audit_bytes(movie(Track(slow.ticks, handler_name=b"")), expect_fps=240)
    assert "--capture-fps" in other.findings[0].advice


@pytest.mark.parametrize(("fps", "is_told"), [(30, True), (60, False)])
def test_only_a_slow_clip_hears_of_30_fps_exports(fps, is_told):
    result = audit_bytes(movie(Track(np.arange(90) * 2400 // fps), **LATE_HEADER), expect_fps=240)
    assert ["30 fps export" in finding.advice for finding in result.findings] == [is_told] * 2


@pytest.mark.parametrize(("ticks", "trusted"), [(np.arange(600) * 375, False), (JITTERY, True)])
def test_android_s_editor_copies_the_camera_s_tags(ticks, trusted):
    tags = keyed_tags({"com.android.model": "Pixel 8", "com.android.capture.fps": 240.0})
    data = movie(Track(ticks, **ANDROID), tags=tags, brand=b"isom")
    assert audit_bytes(data).trusted
    assert audit_bytes(data.replace(b"isom\0\0\0\0", b"isom\0\2\0\0", 1)).trusted == trusted


def test_every_objection_is_reported_and_a_speed_change_is_never_waived():
    mode = atom(b"udta", atom(b"smta", bytes(4), atom(b"saut", bytes(4), b"\0\x09")))
    sound = Track(np.arange(90) * 240, id=2, handler=b"soun")
    data = movie(Track(EXACT, samples=X264, keyframes=[5]), sound, tags=mode)
    lasting = ["speed-change", "late-keyframe"]
    assert ids(audit_bytes(data)) == [*lasting, "re-encoded", "clocks-disagree"]
    vouched = audit_bytes(data, trust_encoded=True, window=3)
    assert (ids(vouched), vouched.verdict, vouched.windows[0].usable) == (lasting, "unverified", 0)


@pytest.mark.parametrize(
    ("pattern", "vouched"),
    [("IMG*", "ac"), ("phone", "ab"), ("d/phone/IMG_1.mov", "a"), ("./d/web/*", "c"), ("t*", "")],
)
@pytest.mark.parametrize("is_absolute", [False, True])
def test_trust_vouches_for_the_matching_clips_only(cli, pattern, vouched, is_absolute):
    names = {"a": "phone/IMG_1.mov", "b": "phone/b.mov", "c": "web/IMG_2.mov"}
    for name in names.values():
        write_clip(f"d/{name}", EXACT, tags=LAVF)
    results = hfps_audit.audit_many(Path("d").absolute() if is_absolute else "d", trust=pattern)
    assert [result.trusted for result in results] == [key in vouched for key in names]


def test_vouching_does_not_outrank_the_pictures(cli):
    Path("pyproject.toml").write_text('[tool.hfps-audit]\ntrust = ["padded.*"]')
    assert cli(PADDED).code == 0
    assert "copied-frames" in ids(hfps_audit.audit(PADDED, trust="padded.*", decode=True))


@pytest.mark.parametrize("style", ["csv", "jsonl", "seconds", "mkv"])
@pytest.mark.parametrize("ticks", [EXACT, DITHERED, HELD_TICKS])
@pytest.mark.parametrize("flags", [[], ["--capture-fps", 960]])
def test_times_that_repeat_an_untrusted_table_earn_nothing(cli, style, ticks, flags):
    write_clip("a.mp4", ticks, samples=X264)
    cli("timestamps", "a.mp4", "--format", style, "-o", "t", *flags)
    result = hfps_audit.audit("a.mp4", times="t", capture_fps=960 if flags else None)
    assert (result.trusted, ids(result)[-1]) == (False, "re-encoded")


def test_logged_times_vouch_and_the_table_s_own_rate_does_not(cli):
    write_clip("a.mp4", EXACT, samples=X264)
    for times, verdict in (
        (np.rint(np.arange(600) * 1e6 / 240), "unverified"),
        (np.rint(np.arange(600) * 1000 / 240) * 1000, "unverified"),
        (np.rint(np.arange(600) * 1e6 / 239.99), "pass"),
        (np.arange(600) * 1000, "pass"),
    ):
        assert hfps_audit.audit("a.mp4", times=write_times("t.csv", times)).verdict == verdict


def test_times_that_erase_a_table_s_holds_are_a_conflict(cli):
    write_clip("own.mov", HELD_TICKS)
    write_clip("copy.mov", HELD_TICKS, samples=X264)
    write_times("even.csv", np.arange(600) * 4167)
    result = hfps_audit.audit("own.mov", times="even.csv", trust_encoded=True, window=3)
    assert (result.verdict, ids(result), result.windows[0].usable) == (
        "fail",
        ["times-conflict"],
        0,
    )
    assert f"has {np.sum(np.diff(HELD_TICKS) > 15)} held intervals" in result.trust_reason
    assert hfps_audit.audit("copy.mov", times="even.csv").verdict == "unverified"
    same = hfps_audit.audit("own.mov", times=write_times("same.csv", HELD_TICKS * 417))
    assert (ids(same), same.trusted) == (["held-intervals"], True)


@pytest.mark.parametrize("lead_in", [3, 20, 200])
def test_squeezed_lead_in_is_not_the_slot(lead_in):
    ticks = np.cumsum([0] + [640] * 16 + [1] * lead_in + [640] * 44)
    result = audit_bytes(movie(Track(ticks, 19200)), window=3, trust_encoded=True)
    assert (result.nominal_fps, result.trusted, result.windows[0].usable) == (30, False, 0)
    assert "squeezed-frames" in ids(result)


def test_stream_copy_keeps_the_verdict(tmp_path):
    copied = hfps_audit.audit(stream_copy(UNIFORM, tmp_path / "a.mp4"), window=7)
    assert (copied.verdict, copied.timescale, ids(copied)) == ("pass", 19200, ["stream-copy"])
    held = hfps_audit.audit(stream_copy(HELD, tmp_path / "b.mp4"), window=7)
    assert held.windows[0].usable == hfps_audit.audit(HELD, window=7).windows[0].usable


@pytest.mark.parametrize(("container", "muxer"), [("mp4", None), ("mov", "FFmpeg")])
def test_no_program_is_named_on_a_guess(tmp_path, container, muxer):
    path = stream_copy(
        UNIFORM, tmp_path / "a", keep_tags=False, container=container, fflags="+bitexact"
    )
    result = hfps_audit.audit(path)
    assert (ids(result), result.source.software_muxer) == (["no-camera-trace"], muxer)


def ffmpeg(line):
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *line.split()], check=True)


def with_pyav(codec, tags):
    with av.open("in.mov") as source:
        frames, stream = list(source.decode(video=0)), source.streams.video[0]
        shown = padded_frames([frame.pts for frame in frames], 10)
        options = {"fflags": "+bitexact", "movflags": "use_metadata_tags"}
        with av.open("out.mov", "w", options=options) as target:
            copy = target.add_stream(
                codec, 240, width=96, height=64, options={"flags": "+bitexact"}
            )
            if tags:
                target.metadata.update(source.metadata)
                copy.metadata["handler_name"] = stream.metadata["handler_name"]
            for at in shown:
                picture = av.VideoFrame.from_ndarray(frames[at].to_ndarray(format="rgb24"))
                target.mux(copy.encode(picture))
            target.mux(copy.encode())


def with_opencv():
    source = cv2.VideoCapture("in.mov")
    target = cv2.VideoWriter("out.mov", cv2.VideoWriter.fourcc(*"mp4v"), 240, (96, 64))
    while (picture := source.read()[1]) is not None:
        target.write(picture)
    target.release()


KEEP = "-map_metadata 0 -movflags use_metadata_tags"
COPY_BACK = (
    "-i in.mov -map 0 -map_metadata 1 -map_metadata:s:v 1:s:v -movflags use_metadata_tags -c copy"
)
UNSIGNED = "-c:v mpeg4 -flags +bitexact -fflags +bitexact -metadata:s:v encoder= -fps_mode cfr"
RESTAMP = "-c copy -bsf:v setts=ts=N*{}"


@pytest.mark.parametrize(
    "steps",
    [
        *(
            pytest.param(steps, marks=needs_ffmpeg)
            for steps in (
                ["-i in.mov -fps_mode cfr out.mov"],
                [f"-i in.mov -fps_mode cfr {KEEP} out.mov"],
                ["-i in.mov -fps_mode cfr -map_metadata -1 out.mp4"],
                [f"-i in.mov {UNSIGNED} {KEEP} out.mov"],
                [f"-i in.mov {UNSIGNED} -r 239.9 {KEEP} out.mp4"],
                [f"-i in.mov {UNSIGNED} -r 239.9 a.mkv", f"-i a.mkv {COPY_BACK} out.mov"],
                [f"-i in.mov {RESTAMP.format(10)} {KEEP} out.mov"],
                [f"-i in.mov {RESTAMP.format(10)} -fflags +bitexact {KEEP} out.mp4"],
                [f"-i in.mov {RESTAMP.format(13.55)} out.mp4"],
                [f"-i in.mov {RESTAMP.format(10)} a.mkv", "-i a.mkv -c copy out.mp4"],
                ["-i in.mov -c copy a.h264", "-r 240 -i a.h264 -c copy out.mp4"],
                ["-i in.mov -c copy a.h264", f"-r 239.9 -i a.h264 {COPY_BACK} out.mov"],
                [with_opencv, "-i out.mov -c copy a.mov", f"-i a.mov {COPY_BACK} out.mov"],
            )
        ),
        [lambda: with_pyav("libx264", tags=True)],
        [lambda: with_pyav("mpeg4", tags=True)],
        [lambda: with_pyav("mpeg4", tags=False)],
        [with_opencv],
    ],
)
def test_no_treatment_that_loses_the_holds_passes(cli, steps):
    track = numbered_track(held_ticks(200), encoding={"bframes": 0})
    Path("in.mov").write_bytes(movie(track, tags=IPHONE, created=NOON))
    for step in steps:
        ffmpeg(step) if isinstance(step, str) else step()
    result = hfps_audit.audit(next(Path().glob("out.*")), window=7, min_usable=0.01)
    assert result.timing.held_intervals == 0
    assert (result.verdict != "pass", result.trusted, result.windows[0].usable) == (True, False, 0)


@needs_ffmpeg
def test_holds_survive_matroska(cli):
    shutil.copy(HELD, "in.mov")
    ffmpeg("-i in.mov -c copy a.mkv")
    ffmpeg("-i a.mkv -c copy out.mp4")
    result = hfps_audit.audit("out.mp4")
    assert (result.verdict, result.trusted, result.timing.held_intervals) == ("fail", True, 276)


@needs_shared
@pytest.mark.parametrize(
    ("name", "verdict", "trusted"),
    [
        ("even-original.mov", "pass", True),
        ("stream-copy.mov", "pass", True),
        ("held-original.mov", "fail", True),
        ("restamped.mov", "unverified", False),
        ("export-30fps.mov", "unverified", False),
        ("anonymous.mov", "unverified", False),
        ("shorter-than-sound.mov", "unverified", False),
        ("sony-slow.mp4", "pass", True),
    ],
)
def test_shared_cases(name, verdict, trusted):
    result = hfps_audit.audit(SHARED / "cases" / name, window=7)
    assert (result.verdict, result.trusted) == (verdict, trusted)
