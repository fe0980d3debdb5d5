"""Containers, image folders and `.cine`: the same times, and each picture under its own number."""

import io
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import hfps_audit
from fixtures.footage import numbered_picture, numbered_track, read_number
from fixtures.lab import cine, write_images, write_sparse_cine, write_times, write_video
from fixtures.movie import camera_tags, movie
from fixtures.timing import clustered_holds
from hfps_audit.video.frames import Frames
from tests.support import HELD, SHARED, audit_bytes, ids, needs_shared, stream_copy, write_clip

COUNT = 60
PICTURES = [numbered_picture(number, number) for number in range(COUNT)]
MICROS = np.append(0, (1 + clustered_holds(COUNT - 1, onset=20)).cumsum()) * 4167
TIMES = {"times": "t.csv"}


def make(kind):
    """A clip of that kind, and the settings that give it the times `MICROS`."""
    write_times("t.csv", MICROS)
    container, _, codec = kind.partition(":")
    if kind == "mp4":
        Path("a.mov").write_bytes(movie(numbered_track(MICROS, 10**6), tags=camera_tags()))
        return "a.mov", {}
    if kind == "cine":
        Path("a.cine").write_bytes(cine(PICTURES, MICROS * 1000, real_bits=8))
        return "a.cine", {}
    if container == "images":
        return write_images("a", PICTURES, f"im{{}}.{codec}"), TIMES
    if container in ("matroska", "webm", "mpegts"):
        write_video("a.bin", container, PICTURES, MICROS, 10**6, codec or "libx264")
        return "a.bin", {"trust_encoded": True}
    return write_video("a.bin", container, PICTURES, range(COUNT), 240, codec or "libx264"), TIMES


def numbers(path, **settings):
    with closing(Frames(path, hfps_audit.read_clip(path, **settings))) as frames:
        return [(at, read_number(picture.to_ndarray(format="gray"))) for at, picture in frames]


VIDEOS = [
    "matroska",
    "webm:libvpx-vp9",
    "mpegts",
    "avi:mjpeg",
    "avi",
    "h264",
    "hevc:libx265",
    "cine",
]


@pytest.mark.parametrize("kind", ["mp4", *VIDEOS, "images:png", "images:tif", "images:jpg"])
def test_one_set_of_times_gives_the_same_figures_windows_and_pictures(cli, kind):
    path, settings = make(kind)
    result, alone = (
        hfps_audit.audit(path, window=7, **settings),
        hfps_audit.audit("t.csv", window=7),
    )
    is_held = np.diff(MICROS) > 4167
    for each in (result, alone):
        assert (each.verdict, each.frames, each.trusted) == ("fail", COUNT, True)
        assert each.timing.missing_frames == is_held.sum()
        assert each.nominal_fps == pytest.approx(239.98, abs=0.5)
    assert result.windows[0].delta.sd == pytest.approx(alone.windows[0].delta.sd, abs=0.003)
    clean = [first for first in range(COUNT - 6) if not is_held[first : first + 6].any()]
    assert hfps_audit.windows(path, 7, step=1, **settings).first.tolist() == clean

    times = settings.get("times")
    assert numbers(path, times=times) == [(number, number) for number in range(COUNT)]
    media = hfps_audit.read_clip(path, evidence=True, times=times).media
    assert len(media.frame_bytes) == COUNT
    assert (result.extract_command is None) == kind.startswith("images")


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="no ffmpeg")
@pytest.mark.parametrize("kind", VIDEOS)
def test_the_printed_command_writes_each_frame_to_its_number(cli, kind):
    path, settings = make(kind)
    command = hfps_audit.audit(path, **settings).extract_command
    folder = Path(command[-1]).parent
    folder.mkdir(parents=True)
    subprocess.run(command, check=True, capture_output=True)
    found = [read_number(cv2.imread(str(file), 0)) for file in sorted(folder.iterdir())]
    assert found == list(range(COUNT))


@pytest.mark.parametrize("kind", ["avi:mjpeg", "h264"])
def test_made_up_times_are_no_evidence(cli, kind):
    path, _ = make(kind)
    result = hfps_audit.audit(path)
    assert (result.verdict, ids(result)) == ("unverified", ["assumed-times"])
    assert "is only assumed" in hfps_audit.audit(path, trust_encoded=True).trust_reason


def test_frames_dropped_from_an_avi_show(cli):
    write_video("a.avi", "avi", PICTURES[:8], [0, 1, 2, 3, 6, 7, 8, 9], 240, "mjpeg")
    assert hfps_audit.audit("a.avi").timing.missing_frames == 2
    assert numbers("a.avi") == [(number, number) for number in range(8)]


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="no ffmpeg")
@pytest.mark.parametrize("flags", ["-c copy", "-c copy -r 2400", "-c:v libx264 -bf 3"])
def test_b_frames_in_avi_are_even_and_in_order(cli, flags):
    write_video("a.mp4", "mp4", PICTURES, range(COUNT), 240)
    subprocess.run(f"ffmpeg -v error -i a.mp4 {flags} a.avi".split(), check=True)
    result = hfps_audit.audit("a.avi")
    assert (ids(result), result.nominal_fps) == (["assumed-times"], pytest.approx(240, abs=1))
    assert numbers("a.avi") == [(number, number) for number in range(COUNT)]


def test_an_avi_s_own_times_earn_nothing_but_a_steady_log_does(cli):
    path, _ = make("avi:mjpeg")
    cli("timestamps", path, "-o", "own.csv")
    assert ids(hfps_audit.audit(path, times="own.csv")) == ["assumed-times"]
    write_times("log.csv", np.arange(COUNT) * 1000 // 240, "ms")
    assert hfps_audit.audit(path, times="log.csv").verdict == "pass"


@pytest.mark.parametrize("flags", [None, "frag_keyframe+empty_moov", "frag_every_frame", "mkv"])
def test_keyframes_are_positions_in_time_order(cli, flags):
    write_video("a.mp4", "mp4", PICTURES, range(COUNT), 240)  # one in 24 frames
    options = {"container": "matroska"} if flags == "mkv" else {"movflags": flags} if flags else {}
    stream_copy("a.mp4", "b", **options)
    assert hfps_audit.read_clip("b", evidence=True).media.keyframes.tolist() == [0, 24, 48]


def test_plain_cine_data_is_linear():
    deep = [np.zeros((8, 16), "<u2")] * 3
    clips = (io.BytesIO(cine(deep, [0, 1000, 2000], packed=packed)) for packed in (False, True))
    assert [hfps_audit.read_clip(clip).source.curve for clip in clips] == ["linear", None]


def test_matroska_is_trusted_by_the_one_rule(cli):
    stream_copy(HELD, "copy.mkv", container="matroska")
    stream_copy(HELD, "bare.mkv", keep_tags=False, container="matroska")
    write_video("x264.mkv", "matroska", PICTURES, MICROS, 10**6, tags={"model": "iPhone"})
    last = [ids(hfps_audit.audit(name))[-1] for name in ("copy.mkv", "bare.mkv", "x264.mkv")]
    assert last == ["stream-copy", "no-camera-trace", "re-encoded"]


@pytest.mark.parametrize("kind", ["matroska", "avi:mjpeg", "cine"])
def test_part_of_a_file_never_passes(cli, kind):
    data = Path(make(kind)[0]).read_bytes()
    assert ids(audit_bytes(data[: len(data) * 3 // 4], trust_encoded=True)) == ["truncated"]


def test_joined_streams_are_not_shuffled_together(cli):
    data = Path(make("mpegts")[0]).read_bytes()
    assert ids(audit_bytes(data * 2)) == ["time-runs-backwards"]


@pytest.mark.parametrize("fault", ["late start", "damage"])
def test_without_timestamps_no_picture_gets_a_wrong_number(cli, fault):
    units = Path(make("h264")[0]).read_bytes().split(b"\0\0\1")
    slices = [at for at, unit in enumerate(units) if unit[0] & 0x1F in (1, 5)]
    if fault == "late start":
        del units[slices[0]]
    else:
        units[slices[24]] = units[slices[24]][:40]
    Path("b.h264").write_bytes(b"\0\0\1".join(units))
    seen = []
    with pytest.raises(hfps_audit.ClipError, match="no timestamps"):
        seen.extend(Frames("b.h264", hfps_audit.read_clip("b.h264")))
    assert all(at == read_number(picture.to_ndarray(format="gray")) for at, picture in seen)
    assert len(seen) <= 24


def test_without_the_extra_the_record_gives_the_install_line(cli, monkeypatch):
    path, _ = make("matroska")
    monkeypatch.setitem(sys.modules, "av", None)
    assert "pip install 'hfps-audit[video]'" in hfps_audit.audit(path).findings[0].message


@pytest.mark.parametrize(("bits", "packed"), [(10, False), (12, False), (10, True)])
def test_deep_cine_is_upright_at_full_scale(bits, packed):
    picture = np.zeros((8, 16), "<u2")
    picture[0], picture[1] = 2**bits - 1, 2 ** (bits - 1)
    file = io.BytesIO(cine([picture] * 3, [0, 1000, 2000], real_bits=bits, packed=packed))
    (_, first), *_ = Frames(file, hfps_audit.read_clip(file))
    assert first.to_ndarray()[:3, 0] / 65535 == pytest.approx([1, 0.5, 0], abs=0.001)


def test_a_colour_filter_never_arrives_as_grey():
    def first_picture(**options):
        file = io.BytesIO(cine(PICTURES[:3], [0, 1000, 2000], real_bits=8, **options))
        return next(iter(Frames(file, hfps_audit.read_clip(file))))[1]

    assert first_picture(colour_filter=3, bayer=True).format.name.startswith("bayer_")
    for options in ({"colour_filter": 3}, {"colour_filter": 1, "bayer": True}):
        with pytest.raises(hfps_audit.ClipError):
            first_picture(**options)


def test_cine_times_come_from_the_block():
    times = np.arange(COUNT) * 10**7
    assert audit_bytes(cine(PICTURES, times, rate=1000)).nominal_fps == 100
    assert ids(audit_bytes(cine(PICTURES, times, timed=False))) == ["assumed-times"]
    times[-1] += 300 * 86_400 * 10**9
    result = audit_bytes(cine(PICTURES, times))
    assert (result.timing.clean_range, result.timing.missing_frames) == ((0, COUNT - 2), 0)


def test_a_huge_cine_is_audited_from_its_head(tmp_path):
    class Counting(io.FileIO):
        total = 0

        def read(self, length):
            self.total += length
            return super().read(length)

    path = write_sparse_cine(tmp_path / "a.cine", 10_500)
    with Counting(path) as file:
        assert hfps_audit.audit(file).verdict == "pass"
    assert path.stat().st_size > 20 << 30
    assert file.total < 1 << 20


def test_images_come_in_the_order_that_the_times_name(cli):
    write_images("a", PICTURES[:4])
    write_times(
        "t.csv", (f"{10 * row},b/x.png,a\\{n}.png" for row, n in enumerate("2031")), "ms,b,a"
    )
    assert numbers("a", **TIMES) == [(0, 2), (1, 0), (2, 3), (3, 1)]
    os.rename("a/3.png", "a/4.png")
    assert "line 4 of the times file names '3.png'" in cli("a", "--times", "t.csv").flat


def test_times_in_the_images_names(cli):
    write_images("a", PICTURES[:3])
    for number, time in enumerate(("1.25", "1.5", "1.75")):
        os.rename(f"a/{number}.png", f"a/{time}.png")
    assert numbers("a", times="a", time_unit="s") == [(0, 0), (1, 1), (2, 2)]
    assert hfps_audit.audit("a", times="a", time_unit="s").nominal_fps == 4
    assert ids(hfps_audit.audit("a", times=write_times("t.csv", range(3)))) == ["unordered-images"]


def test_a_stray_or_broken_image_takes_no_frame_s_place(cli):
    write_images("a", [picture.astype(np.uint16) * 257 for picture in PICTURES[:5]])
    write_times("t.csv", range(5))
    Path("a/2.png").write_bytes(Path("a/2.png").read_bytes()[:-60])
    frames = Frames("a", hfps_audit.read_clip("a", **TIMES))
    assert [(at, p.format.components[0].bits) for at, p in frames] == [
        (n, 16) for n in (0, 1, 3, 4)
    ]
    assert frames.damaged().tolist() == [2]
    os.rename("a/2.png", "a/thumb.png")
    assert ids(hfps_audit.audit("a", **TIMES)) == ["unordered-images"]


def test_what_a_folder_search_finds(cli):
    def found(*arguments):
        clips = cli(*arguments, "--format", "json").json["clips"]
        return {clip["path"]: clip["verdict"] for clip in clips}

    write_clip("d/a.mov", np.arange(3) * 10)
    for folder in ("d/a", "d/thumbs", "takes/1", "takes/2"):
        write_images(folder, PICTURES[:3])
    for name in ("d/a.csv", "takes/1/t.csv"):
        write_times(name, range(3))
    Path("d/app.ts").write_text("Greeting = 1\n" * 99)
    assert found("d") == found("d", "--times", "{dir}/{stem}.csv") == {"d/a.mov": "pass"}
    assert found("takes", "--times", "{dir}/t.csv") == {"takes/1": "pass", "takes/2": "error"}
    assert "--times FILE" in cli("takes/1").flat

    shutil.move(make("mpegts")[0], "d/b.TS")
    Path("d/c.mraw").write_bytes(bytes(99))
    assert found("d") == {"d/a.mov": "pass", "d/b.TS": "fail", "d/c.mraw": "error"}
    assert all(word in cli("d/c.mraw").flat for word in ("Photron", "--times"))


@needs_shared
@pytest.mark.parametrize(
    ("words", "verdict", "frames", "fps", "missing"),
    [
        ("lab/phantom-legacy.cine", "pass", 97, 35_087, 0),
        ("lab/phantom-pyidi-small.cine", "fail", 235, 100, 0),
        ("lab/raspiraw-665fps-short-tstamps.csv", "fail", 654, 665.3, 9),
        ("lab/euroc-cam0-data.csv", "pass", 95, 20, 0),
        ("lab/davis-slider-depth-images.txt", "pass", 87, 25.8, 0),
        ("lab/bonsai-flir-aeon-camera.csv", "pass", 10, 50, 0),
        ("cases/pi.h264 --times {dir}/pi.pts", "fail", 120, 206.65, 7),
        ("cases/scope.avi --times {dir}/scope.csv", "fail", 120, 30, 7),
        ("cases/even.mkv", "unverified", 120, 240, 0),
        ("cases/stills --times {dir}/timestamp.txt --time-unit us", "fail", 40, 160, 2),
        ("cases/arrival.csv", "unverified", 600, 120, 0),
    ],
)
def test_shared_files(cli, words, verdict, frames, fps, missing):
    name, *flags = words.split()
    (clip,) = cli(SHARED / name, *flags, "--format", "json").json["clips"]
    assert (clip["verdict"], clip["frames"]) == (verdict, frames)
    assert clip["nominal_fps"] == pytest.approx(fps, rel=0.002)
    assert clip["timing"]["missing_frames"] == missing


def test_a_copy_into_matroska_keeps_its_capture_rate_and_gains_no_trust(cli):
    tags = {"com.android.capture.fps": "240.0", "com.android.model": "Pixel 7"}
    write_video("a.bin", "matroska", PICTURES, range(COUNT), 30, "mjpeg")
    with av.open("a.bin") as source, av.open("b.mkv", "w") as copy:
        copy.metadata.update(tags)
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in (each for each in source.demux() if each.size):
            packet.stream = stream
            copy.mux(packet)
    result = hfps_audit.audit("b.mkv")
    assert (result.verdict, result.capture_fps) == ("unverified", 240)
    assert result.source.model == "Pixel 7"
