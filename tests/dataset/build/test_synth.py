"""`synth`: which pairs it makes, and their pixels."""

import json
import os
import struct
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import hfps_audit
from fixtures.footage import camera_track, numbered_track, read_number
from fixtures.movie import movie
from fixtures.timing import held_ticks, sensor_ticks
from hfps_audit.dataset.build import render, writer
from hfps_audit.video import sums
from tests.dataset.support import LOSSLESS, flat, image, manifest, pan, write
from tests.support import (
    HELD,
    UNIFORM,
    rows_of,
    stream_copy,
    validate_report,
)


@pytest.mark.parametrize(("size", "flags"), [(7, []), (8, ["--allow-even"])])
def test_blur_centroid(cli, size, flags):
    ticks, x = held_ticks(100, seed=2, onset=20), np.arange(320)
    speed = 2  # pixels a slot
    positions = 20 + speed * np.rint(ticks / (2400 / 239.9))
    rows = [np.exp(-(((x - position) / 4) ** 2)) ** (1 / 2.2) * 255 for position in positions]
    write(
        "a.mov",
        [np.tile(row.round().astype("u1"), (16, 1)) for row in rows],
        ticks,
        encoding=LOSSLESS,
    )
    assert cli("synth", "a.mov", "--out", "out", "--window", size, "--step", 1, *flags).code == 0

    def centroid(row, column):
        light = (image(row, column)[8, :, 1] / 255) ** 2.2
        return light @ x / light.sum()

    blur_px = speed * (size - 1)
    expected = 0 if size % 2 else blur_px / (2 * (size - 1))
    offsets = [centroid(row, "sharp") - centroid(row, "blur") for row in manifest()]
    assert len(offsets) > 25
    assert offsets == pytest.approx([expected] * len(offsets), abs=0.05)


def test_rows_are_those_of_windows_and_files_hold_those_frames(cli):
    ticks = held_ticks(150, seed=3, onset=40)
    edits = [
        (int(ticks[140] - ticks[70]), int(ticks[70])),
        (int(ticks[45] - ticks[5]), int(ticks[5])),
    ]
    Path("a.mov").write_bytes(movie(numbered_track(ticks, edits=edits)))
    numbers = [*range(70, 140), *range(5, 45)]
    selection = ["a.mov", "--window", "1,5,13", "--step", 2, "--start", 1]
    cli("synth", *selection, "--out", "out")
    listed = rows_of(cli("windows", *selection).out)
    assert [{name: row[name] for name in listed[0]} for row in manifest()] == listed
    for row in manifest():
        for file, frame in (("left", "first"), ("sharp", "label"), ("right", "last")):
            assert read_number(image(row, file)[..., 0]) == numbers[int(row[frame])]
    validate_report(json.loads(Path("out/audit.json").read_text()))


@pytest.mark.parametrize(("flags", "gamma"), [([], 2.2), (["--gamma", 1], 1)])
@pytest.mark.parametrize("step", [1, 4, 31, 40])
def test_blur_is_the_mean_in_linear_light_rounded_once(cli, monkeypatch, flags, gamma, step):
    monkeypatch.setattr(sums, "_MEMORY_BYTES", 40_000)  # four frames; the rest wait on disk
    write("a.mov", pan(0, 75))
    cli("synth", "a.mov", "--out", "all", "--window", 1)
    frames = np.array([image(row, "sharp", "all") for row in manifest("all")], float)
    outcome = cli("synth", "a.mov", "--out", "out", "--window", 31, "--step", step, *flags)
    blur_psnr, blend_psnr = [], []
    for row in manifest():
        window = frames[int(row["first"]) : int(row["last"]) + 1]
        exact = (window**gamma).mean(axis=0) ** (1 / gamma)
        assert np.abs(image(row, "blur") - exact).max() <= 0.501
        blur_psnr.append(cv2.PSNR(exact.round(), window[15]))
        blend_psnr.append(cv2.PSNR((window[0] + window[-1]) / 2, window[15]))
    size, pairs, motion_px, *decibels = map(float, outcome.out.split()[-5:])
    assert (size, pairs, motion_px) == (31, 44 // step + 1, pytest.approx(30, rel=0.1))
    assert decibels == pytest.approx([np.mean(blur_psnr), np.mean(blend_psnr)], abs=0.05)


def test_each_clip_is_decoded_once_and_each_frame_encoded_once(cli, monkeypatch):
    calls = []
    for module, name in ((render, "Frames"), (writer, "encode_png")):
        real = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda *a, name=name, real=real, **k: calls.append(name) or real(*a, **k)
        )
    cli(
        "synth",
        write("a.mov", pan(0, 60)),
        "--out",
        "out",
        "--window",
        21,
        "--step",
        1,
        "--jobs",
        1,
    )
    assert (calls.count("Frames"), calls.count("encode_png")) == (1, 60 + 40)


def test_triplets_of_a_held_clip_have_their_true_times(cli):
    slots = [1, 1, 2, 1] * 7
    Path("a.mov").write_bytes(movie(numbered_track(sensor_ticks(slots))))
    assert cli("synth", "a.mov", "--out", "out", "--stride", 2).code == 0
    rows = manifest()
    assert [int(row["first"]) for row in rows] == [0, 5, 10, 15, 20]
    assert [float(row["t_true"]) for row in rows] == [0.4, 0.6, 0.6, 0.4, 0.4]
    for row in rows:
        numbers = [read_number(image(row, kind)[..., 0]) for kind in ("left", "sharp", "right")]
        assert numbers == [int(row["first"]) + k for k in (0, 2, 4)]
    assert sorted(os.listdir("out/train")) == ["left", "metadata.jsonl", "right", "sharp"]


@pytest.mark.parametrize(
    ("fault", "lost"),
    [("scene cut", {14}), ("stray frame", {14}), ("copied frame", {14}), ("damage", {21, 28})],
)
def test_bad_pictures_are_left_out_and_counted(cli, fault, lost):
    pictures, other = pan(0, 49, 2, (160, 96)), pan(1, 49, 2, (160, 96))
    if fault == "scene cut":
        pictures[17:] = other[17:]
    elif fault != "damage":
        pictures[17] = other[17] if fault == "stray frame" else pictures[16]
    track = camera_track(pictures, np.arange(49) * 10, encoding={"keyint": 35, "bframes": 0})
    if fault == "damage":
        track.samples[27] = track.samples[27][:5] + bytes(len(track.samples[27]) - 5)
    Path("a.mov").write_bytes(movie(track))
    outcome = cli("synth", "a.mov", "--out", "out", "--window", 7)
    assert set(range(0, 49, 7)) - {int(row["first"]) for row in manifest()} >= lost
    assert len(manifest()) == len(os.listdir("out/train/blur")) >= 5 - len(lost)
    assert (outcome.code, fault in outcome.err) == (0, True)


def test_summary_points_to_what_would_help(cli):
    fast = cli("synth", write("a.mov", pan(0, 21, 5, (160, 96))), "--out", "a", "--window", 7)
    assert "ghosts in place of a streak; try --continuous" in fast.err
    # Two layers that slide over each other, as in water, have no one flow.
    layers = zip(pan(0, 21, 3, (160, 96)), pan(1, 21, 6, (96, 160)), strict=True)
    write("w.mov", [one // 2 + other.T // 2 for one, other in layers])
    water = cli("synth", "w.mov", "--out", "w", "--window", 7)
    assert ("ghosts" in water.err, "--continuous" in water.err) == (True, False)
    assert "--continuous" in cli("synth", HELD, "--out", "b", "--window", 13).err
    assert cli("synth", write("c.mov", pan(0)), "--out", "c", "--window", 7).err == ""


def test_run_that_makes_nothing_says_why(cli):
    outcome = cli("synth", write("a.mov", pan(0)), "--out", "out", "--window", 31)
    assert (outcome.code, "no usable window" in outcome.err) == (1, True)
    assert cli("synth", "a.mov", "--out", "out", "--window", 7).code == 0


@pytest.mark.parametrize(("speed", "size"), [(10, 3), (3, 11), (2, 15)])
def test_target_blur_and_flow(cli, speed, size):
    texture = cv2.GaussianBlur(np.random.default_rng(0).random((360, 1000)), (0, 0), 3)
    texture = cv2.normalize(texture, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)
    write("a.mov", [texture[:, 350 - speed * at :][:, :640].copy() for at in range(33)])
    cli("synth", "a.mov", "--out", "out", "--target-blur", 30, "--flow")
    row = manifest()[0]
    assert int(row["last"]) + 1 == size
    assert float(row["flow_px"]) == pytest.approx(speed * (size - 1), abs=3)
    flo = Path("out", row["flow"]).read_bytes()
    assert struct.unpack_from("<fii", flo) == (202021.25, 640, 360)
    assert np.median(np.frombuffer(flo, "<f4", offset=12)[::2]) == pytest.approx(
        speed * (size - 1), abs=0.5
    )


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--window", 8],
        ["--window", 7, "--stride", 4],
        ["--stride", 4, "--continuous"],
        ["--window", 7, "--target-blur", 30],
        ["--window", 7, "--split", "../x=0.2"],
        ["--window", 7, "--gamma", 0],
    ],
)
def test_wrong_usage_writes_nothing(cli, flags):
    assert cli("synth", UNIFORM, "--out", "out", *flags).code == 2
    assert not Path("out").exists()


def test_t_true_is_the_labels_place_between_left_and_right(cli):
    write("a.mov", [flat(50) for _ in range(4)])
    cli("synth", "a.mov", "--out", "out", "--window", 4, "--allow-even", "--min-motion", 0)
    assert float(manifest()[0]["t_true"]) == pytest.approx(2 / 3)


def test_target_blur_is_capped_at_what_the_clip_supplies(cli):
    pictures = pan(0, 21, 1, (160, 96))
    write("a.mov", pictures[:10] + pictures[11:], np.delete(np.arange(21) * 10, 10))
    outcome = cli("synth", "a.mov", "--out", "out", "--target-blur", 30)
    assert [(row["first"], row["last"]) for row in manifest()] == [("0", "8"), ("10", "18")]
    assert "--target-blur 30 was not reached in 1 clip, whose blur is 8 px" in outcome.err


@pytest.mark.parametrize("kind", ["mkv", "images"])
def test_other_inputs_give_the_same_pairs(cli, kind):
    ticks = held_ticks(60, onset=20)
    Path("a.mov").write_bytes(movie(numbered_track(ticks)))
    cli("timestamps", "a.mov", "--output", "times.csv")
    if kind == "mkv":
        stream_copy("a.mov", "mkv", container="matroska")
    else:
        Path("images").mkdir()
        with av.open("a.mov") as container:
            for at, frame in enumerate(container.decode(video=0)):
                cv2.imwrite(f"images/{at}.png", frame.to_ndarray(format="gray").astype("u2") * 257)
    assert cli("synth", kind, "--times", "times.csv", "--out", "out", "--window", 5).code == 0
    labels = [read_number(cv2.imread(f"out/{row['sharp']}")[..., 0]) for row in manifest()]
    assert labels == hfps_audit.windows("a.mov", 5).label.tolist()
    assert image(manifest()[0], "blur").dtype == (np.uint8 if kind == "mkv" else np.uint16)
