"""Datasets as loaders take them: `open_dataset` and Hugging Face."""

import multiprocessing
import os
import pickle
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hfps_audit
from fixtures.pairs import write_pairs
from tests.dataset.support import FORMAT_1, image, manifest, pan, snapshot, write


@pytest.fixture
def pairs(cli):
    for seed in range(2):
        write(f"d/{seed}.mov", pan(seed))
    hfps_audit.synth("d", "out", window=[3, 7], flow=True, split={"test": 0.5})
    return manifest()


def test_sorted_names_pair_up(pairs):
    for split in ("train", "test"):
        listed = [sorted(Path("out", split, kind).iterdir()) for kind in ("blur", "sharp")]
        due = {
            (Path("out", r["blur"]), Path("out", r["sharp"])) for r in pairs if r["split"] == split
        }
        assert set(zip(*listed, strict=True)) == due


def test_hugging_face_loads_it(pairs, tmp_path):
    program = (
        "import datasets, numpy as np; d = datasets.load_dataset('imagefolder', data_dir='out');"
        "row = d['test'][0]; print(sorted(d.num_rows.items()), row['window'], np.sum(row['sharp']))"
    )
    variables = {**os.environ, "HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        [sys.executable, "-c", program], env=variables, capture_output=True, text=True
    )
    first = next(row for row in pairs if row["split"] == "test")
    assert (
        done.stdout.strip() == f"[('test', 10), ('train', 10)] 3 {image(first, 'sharp').sum()}"
    ), done.stderr


def test_open_dataset(pairs):
    dataset = pickle.loads(pickle.dumps(hfps_audit.open_dataset("out", "test")))
    row = [row for row in pairs if row["split"] == "test"][-1]
    assert (len(dataset), len(list(dataset)), len(hfps_audit.open_dataset("out"))) == (10, 10, 20)
    assert (dataset.records[-1].label, dataset.records[-1].window, dataset[-1]["t_true"]) == (
        17,
        7,
        0.5,
    )
    assert np.array_equal(dataset[-1]["blur"], image(row, "blur")[..., ::-1])
    assert dataset[0]["flow"].shape == (48, 64, 2)
    with pytest.raises(hfps_audit.SettingError, match="test, train"):
        hfps_audit.open_dataset("out", "val")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("train/blur/", "../../", "not a file of the dataset"),
        (",true,", ",", "fewer cells"),
        ("0.5000", "x", "t_true"),
    ],
)
def test_broken_manifest_names_its_line(pairs, old, new, words):
    Path("out/manifest.csv").write_text(Path("out/manifest.csv").read_text().replace(old, new))
    with pytest.raises(hfps_audit.DatasetError, match=f"line .*{words}"):
        hfps_audit.open_dataset("out")


def test_format_1_opens_whole_and_unchanged(cli):
    shutil.copytree(FORMAT_1, "old")
    dataset = hfps_audit.open_dataset("old")
    assert [(p.split, p.label, p.window) for p in dataset.records] == [
        ("test", 1, 3),
        ("test", 4, 3),
        ("train", 1, 3),
        ("train", 4, 3),
    ]
    assert np.array_equal(dataset[2]["left"], image(manifest("old")[2], "left", "old")[..., ::-1])
    assert cli("export", "old", "--layout", "gopro", "--out", "gopro").code == 0
    assert len(list(Path("gopro").glob("*/*/sharp/*.png"))) == 4
    outcome = cli("verify", "old")
    assert (outcome.code, "not checked" in outcome.flat) == (0, True)
    scores = cli("score", "old", "old", "--format", "json").json
    assert scores["total"]["psnr_db"] == scores["baseline"]["psnr_db"]
    assert snapshot("old") == snapshot(FORMAT_1)
    text = Path("old/manifest.csv").read_bytes()
    Path("old/manifest.csv").write_bytes(
        text.replace(b"a.mov", b"a\r.mov")
    )  # as it wrote such names
    assert hfps_audit.open_dataset("old").records[0].path == "a\r.mov"


def numbered(height, width, dtype):
    """Red is the row and green is the column, on a scale of 255."""
    rows, columns = np.indices((height, width))
    return (np.dstack([rows, columns, rows]) * (np.iinfo(dtype).max // 255)).astype(dtype)


def corner(dataset):
    return tuple(np.rint(255 * dataset[0]["sharp"][0, 0, :2]))


def test_crops_have_one_shape_and_type(tmp_path):
    images = [numbered(40, 90, np.uint8), numbered(90, 32, np.uint16)]
    write_pairs(tmp_path, images, images)
    for sample in hfps_audit.open_dataset(tmp_path, crop=32):
        blur, sharp = sample["blur"], sample["sharp"]
        assert (blur.shape, blur.dtype, blur.tolist()) == ((32, 32, 3), np.float32, sharp.tolist())
        assert 255 * (blur[31, 31] - blur[0, 0]) == pytest.approx([31] * 3, abs=1e-3)
    with pytest.raises(hfps_audit.SettingError, match=r"0001\.png is 32×90, too small for crop=33"):
        list(hfps_audit.open_dataset(tmp_path, crop=33))


def test_crops_differ_between_workers_and_follow_a_seed(tmp_path):
    images = [numbered(250, 250, np.uint8)]
    dataset = hfps_audit.open_dataset(write_pairs(tmp_path, images, images), crop=4)
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        assert len(set(pool.map(corner, [dataset] * 4, 1))) > 2
    assert len({(random.seed(1), corner(dataset), corner(dataset)) for _ in range(2)}) == 1


def test_flow_is_cropped_with_its_images(pairs):
    whole, part = (hfps_audit.open_dataset("out", crop=side)[0] for side in (None, 40))
    windows = [np.s_[y : y + 40, x : x + 40] for y in range(9) for x in range(25)]
    (at,) = (at for at in windows if np.allclose(whole["sharp"][at] / 255, part["sharp"]))
    assert np.array_equal(whole["flow"][at], part["flow"])
    assert np.allclose(whole["left"][at] / 255, part["left"])
