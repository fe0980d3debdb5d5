"""`synth`: the pairs' pixels, and the folder that holds them."""

import json
import shutil
import struct
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import hfps_audit
from fixtures.footage import camera_track, numbered_track, read_number
from fixtures.movie import movie
from fixtures.timing import held_ticks
from hfps_audit.dataset import store as dataset
from hfps_audit.dataset.render import Window, plan_passes
from tests.support import HELD, PADDED, UNIFORM, rows_of, validate_report

LOSSLESS = {"crf": 0, "qp": 0}


def write(name, pictures, ticks=None, **track):
    ticks = np.arange(len(pictures)) * 10 if ticks is None else ticks
    Path(name).write_bytes(movie(camera_track(pictures, ticks, **track)))
    return name


def manifest(folder="out"):
    return rows_of(Path(folder, "manifest.csv").read_text())


def image(row, column):
    return cv2.imread(f"out/{row[column]}", cv2.IMREAD_UNCHANGED)


def flat(y, u=128, v=128, bits=8):
    """A picture given directly in YUV, so that no conversion of ours made it."""
    frame = av.VideoFrame(32, 32, "yuv420p" if bits == 8 else "yuv420p10le")
    for plane, value in zip(frame.planes, (y, u, v), strict=True):
        plane.update(
            np.full(
                plane.buffer_size * 8 // (8 if bits == 8 else 16),
                value,
                "u1" if bits == 8 else "<u2",
            ).tobytes()
        )
    return frame


def snapshot(folder):
    return {
        p.relative_to(folder): p.read_bytes()
        for p in Path(folder).rglob("*")
        if p.is_file() and p.suffix != ".jsonl"
    }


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
def test_blur_is_the_mean_in_linear_light_rounded_once(cli, flags, gamma):
    outcome = cli("synth", UNIFORM, "--out", "out", "--window", 31, "--step", 4, *flags)
    with av.open(str(UNIFORM)) as container:
        frames = np.array(
            [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)], float
        )
    blur_psnr, blend_psnr = [], []
    for row in manifest():
        window = frames[int(row["first"]) : int(row["last"]) + 1]
        exact = (window**gamma).mean(axis=0) ** (1 / gamma)
        assert np.abs(image(row, "blur") - exact).max() <= 0.501
        blur_psnr.append(cv2.PSNR(exact.round(), window[15]))
        blend_psnr.append(cv2.PSNR((window[0] + window[-1]) / 2, window[15]))
    summary = [float(cell) for cell in outcome.out.split()[-4:]]
    assert summary == pytest.approx([31, 113, np.mean(blur_psnr), np.mean(blend_psnr)], abs=0.05)


@pytest.mark.parametrize(
    ("colour", "rgb"),
    [  # Y 100, U 90, V 190 by the equations of BT.601 and BT.709
        ({"colorspace": 5, "color_range": 1}, (197, 62, 21)),
        ({"colorspace": 1, "color_range": 1}, (209, 73, 18)),
        ({"colorspace": 1, "color_range": 2}, (198, 78, 29)),
    ],
)
def test_colour_matrix_and_range(cli, colour, rgb):
    write("a.mov", [flat(100, 90, 190) for _ in range(3)], encoding={**LOSSLESS, "colour": colour})
    cli("synth", "a.mov", "--out", "out", "--window", 3)
    assert image(manifest()[0], "blur")[9, 9, ::-1].tolist() == pytest.approx(rgb, abs=2.1)


@pytest.mark.parametrize(
    ("curve", "transfer", "code"),
    [  # A third of peak white, by the formulas of BT.2100.
        (1, "gamma 2.2", (1 / 3) ** (1 / 2.2)),
        (18, "hlg", 0.17883277 * np.log(4 - 0.28466892) + 0.55991073),
        (16, "pq", 0.8830),
    ],
)
def test_ten_bits_and_hdr(cli, curve, transfer, code):
    colour = {"color_trc": curve, "color_primaries": 9, "colorspace": 9, "color_range": 1}
    pictures = [flat(y, 512, 512, bits=10) for y in (64, 940, 64)]
    write("a.mov", pictures, encoding={**LOSSLESS, "pix_fmt": "yuv420p10le", "colour": colour})
    cli("synth", "a.mov", "--out", "out", "--window", 3)
    (row,) = manifest()
    assert (row["transfer"], image(row, "blur").dtype) == (transfer, np.uint16)
    assert image(row, "blur")[9, 9] / 65535 == pytest.approx([code] * 3, abs=0.006)


def test_wide_colour_without_a_curve_is_refused(cli):
    encoding = {"pix_fmt": "yuv420p10le", "colour": {"color_primaries": 9}}
    write("a.mov", [flat(500, 512, 512, bits=10) for _ in range(3)], encoding=encoding)
    outcome = cli("synth", "a.mov", "--out", "out", "--window", 3)
    assert (outcome.code, manifest()) == (3, [])
    assert "--gamma" in outcome.err


@pytest.mark.parametrize("clockwise", [90, 180, 270])
def test_rotation(cli, clockwise):
    picture = np.zeros((32, 64), np.uint8)
    picture[:8, :24] = 255
    write("a.mov", [picture] * 3, rotation=clockwise)
    with av.open("a.mov") as container:
        assert next(container.decode(video=0)).rotation % 360 == -clockwise % 360
    cli("synth", "a.mov", "--out", "out", "--window", 3)
    for column in ("blur", "sharp"):
        assert np.array_equal(
            image(manifest()[0], column)[..., 0] > 128, np.rot90(picture, -clockwise // 90) > 128
        )


@pytest.mark.parametrize(("speed", "size"), [(10, 3), (3, 11), (0, 31)])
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


def test_interrupted_run_resumes_to_the_same_bytes(cli, monkeypatch):
    arguments = ["synth", HELD, "--window", 7, "--out"]
    cli(*arguments, "whole")
    record, recorded = dataset.record_pair, []

    def interrupting(folder, pair):
        recorded.append(pair)
        if len(recorded) == 20:
            with open(Path(folder, "pairs.jsonl"), "a") as journal:
                journal.write('\n{"first": 1')
            raise KeyboardInterrupt
        record(folder, pair)

    monkeypatch.setattr(dataset, "record_pair", interrupting)
    assert cli(*arguments, "out").code == 130
    assert not Path("out/manifest.csv").exists()
    min(Path("out").glob("*/blur/*.png")).unlink()
    assert cli(*arguments, "out").code == 0
    assert len(recorded) == 20 + len(manifest()) - 18
    assert snapshot("out") == snapshot("whole")


def test_other_settings_other_clips_and_other_folders_are_refused(cli):
    shutil.copy(UNIFORM, "a.mov")
    cli("synth", "a.mov", "--out", "out", "--window", 61)
    before = snapshot("out")
    refusals = [
        cli("synth", "a.mov", "--out", "out", "--window", 61, "--gamma", 1),
        cli("synth", HELD, "--out", "out", "--window", 61),
        cli("synth", "a.mov", "--out", ".", "--window", 61),
    ]
    shutil.copy(HELD, "a.mov")
    refusals.append(cli("synth", "a.mov", "--out", "out", "--window", 61))
    assert [(r.code, "left as it is" in r.err) for r in refusals] == [(2, True)] * 4
    assert snapshot("out") == before


def test_same_names_splits_and_trust(cli):
    for number in range(5):
        Path(f"day{number}").mkdir()
        write(f"day{number}/IMG.mov", [flat(50 + number) for _ in range(3 + number)])
    days = [f"day{number}" for number in range(5)]
    outcome = cli("synth", *days, PADDED, "--out", "out", "--window", 3, "--split", "test=0.2")
    assert (outcome.code, "padded.mp4" in outcome.err) == (1, True)
    assert len({row["blur"] for row in manifest()}) == len(manifest()) == 7
    splits = {row["path"]: row["split"] for row in manifest()}
    assert sorted(splits.values()) == ["test"] + ["train"] * 4
    summary = hfps_audit.synth(days[::-1], "again", window=3, split={"test": 0.2})
    assert (manifest("again"), summary.sizes[0].pairs) == (manifest(), 7)


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--window", 8],
        ["--window", 7, "--target-blur", 30],
        ["--window", 7, "--split", "../x=0.2"],
        ["--window", 7, "--gamma", 0],
    ],
)
def test_wrong_usage_writes_nothing(cli, flags):
    assert cli("synth", UNIFORM, "--out", "out", *flags).code == 2
    assert not Path("out").exists()


def test_added_clips_leave_earlier_splits_alone(cli):
    splits = {}
    for number in range(8):
        write(f"{number}.mov", [flat(50) for _ in range(3 + number)])
        outcome = cli(
            "synth",
            *sorted(Path().glob("*.mov")),
            "--out",
            "out",
            "--window",
            3,
            "--split",
            "test=0.25",
        )
        assert (outcome.code, "too few clips" in outcome.err) == (0, number == 0)
        earlier, splits = splits, {row["path"]: row["split"] for row in manifest()}
        assert earlier.items() <= splits.items()
    assert list(splits.values()).count("test") == 2


def test_clip_that_was_only_rotated_is_refused(cli):
    for rotation, code in ((0, 0), (90, 2)):
        write("a.mov", [flat(50) for _ in range(3)], rotation=rotation)
        assert cli("synth", "a.mov", "--out", "out", "--window", 3).code == code


def test_passes_bound_the_open_windows():
    sizes = (1, 5, 13, 29, 61, 125, 249)
    assert len(plan_passes([Window(s, s + n - 1) for n in sizes for s in range(0, 900, n)])) == 1
    passes = plan_passes([Window(first, first + 248) for first in range(600)])
    assert sum(map(len, passes)) == 600
    assert max(sum(w.first <= 300 <= w.last for w in windows) for windows in passes) == 4


def test_t_true_is_the_labels_place_between_left_and_right(cli):
    write("a.mov", [flat(50) for _ in range(4)])
    cli("synth", "a.mov", "--out", "out", "--window", 4, "--allow-even")
    assert float(manifest()[0]["t_true"]) == pytest.approx(2 / 3)


def test_seed_chooses_the_test_clips(cli):
    names = [write(f"{n}.mov", [flat(50) for _ in range(3 + n)]) for n in range(4)]
    chosen = set()
    for seed in np.arange(6):
        split = {"test": 0.25}
        hfps_audit.synth(
            names, f"{seed}", window=3, split=split, seed=seed, step=seed + 1, exclude="raw"
        )
        chosen |= {row["path"] for row in manifest(f"{seed}") if row["split"] == "test"}
    assert len(chosen) > 1
    assert json.loads(Path("0/audit.json").read_text())["policy"]["exclude"] == ["raw"]


def test_other_pictures_at_the_same_times_are_another_clip(cli):
    for seed, code in ((0, 0), (1, 2)):
        write("a.mov", list(np.random.default_rng(seed).integers(0, 255, (3, 32, 32), "u1")))
        assert cli("synth", "a.mov", "--out", "out", "--window", 3).code == code


def test_target_blur_is_capped_at_what_the_clip_supplies(cli):
    write("a.mov", [flat(50) for _ in range(20)], np.delete(np.arange(21) * 10, 10))
    cli("synth", "a.mov", "--out", "out", "--target-blur", 30)
    assert [(row["first"], row["last"]) for row in manifest()] == [("0", "8"), ("10", "18")]
