"""`score`, against scikit-image and hand arithmetic."""

import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy import stats
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import hfps_audit
from hfps_audit.evaluate.aggregate import paired_interval
from tests.dataset.support import image, manifest, pan, write
from tests.support import (
    HELD,
    code_blocks,
    rows_of,
)


@pytest.fixture
def rows(cli):
    for seed in range(2):
        write(f"d/{seed}.mov", pan(seed, 22))
    hfps_audit.synth("d", "out", window=[3, 11], flow=True, split={"test": 0.5})
    rows = [row for row in manifest() if row["split"] == "test"]
    Path("p").mkdir()
    for row in rows:
        cv2.imwrite(f"p/{Path(row['blur']).name}", cv2.GaussianBlur(image(row, "sharp"), (0, 0), 1))
    return rows


def reference(rows, candidate):
    options = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": -1}
    pairs = [(image(row, "sharp"), candidate(row)) for row in rows]
    return {
        "pairs": len(rows),
        "psnr_db": pytest.approx(np.mean([peak_signal_noise_ratio(*pair) for pair in pairs])),
        "ssim": pytest.approx(
            np.mean([structural_similarity(*p, **options) for p in pairs]), abs=1e-4
        ),
    }


def test_figures_are_those_of_scikit_image(cli, rows):
    def predicted(row):
        return cv2.imread(f"p/{Path(row['blur']).name}")

    scores = cli("score", "out", "p", "--format", "json").json
    assert scores["total"] == reference(rows, predicted)
    assert scores["baseline"] == {
        "name": "the blurred input",
        **reference(rows, lambda row: image(row, "blur")),
    }
    assert [(b["by"], b["name"], b["pairs"]) for b in scores["buckets"]] == [
        ("window", "3", 7),
        ("window", "11", 2),
        ("motion_px", "0 to 4", 7),
        ("motion_px", "8 to 16", 2),
    ]
    assert scores["buckets"][1]["ssim"] == reference(rows[7:], predicted)["ssim"]
    blend = reference(
        rows, lambda r: np.rint(image(r, "left") / 2 + image(r, "right") / 2).astype("u1")
    )
    assert (
        hfps_audit.score("out", "p", task="interpolate").total.baseline["psnr_db"]
        == blend["psnr_db"]
    )
    for style in ("text", "markdown"):
        assert (
            f"{scores['total']['psnr_db']:.2f}" in cli("score", "out", "p", "--format", style).out
        )
    assert len(rows_of(cli("score", "out", "p", "--format", "csv").out)) == 5


def test_exact_match_counts(cli, rows):
    assert cli("score", "out", "out/test/sharp", "--format", "json").json["total"] == {
        "pairs": 9,
        "psnr_db": 100,
        "ssim": pytest.approx(1),
    }


def test_flow(cli, rows):
    Path("f").mkdir()
    for row in rows:
        flow = cv2.readOpticalFlow(f"out/{row['flow']}")
        flow[:12] += (3, 4)  # a quarter of the pixels, by 5
        cv2.writeOpticalFlow(f"f/{Path(row['flow']).name}", flow)
    assert hfps_audit.score("out", "f").total.model == pytest.approx({"epe_px": 1.25, "f1": 0.25})


@pytest.mark.parametrize("fault", ["missing", "small", "cut"])
def test_bad_prediction_is_named(cli, rows, fault):
    path = Path("p", Path(rows[4]["blur"]).name)
    if fault == "small":
        cv2.imwrite(str(path), image(rows[4], "sharp")[:40])
    else:
        path.unlink() if fault == "missing" else os.truncate(path, 200)
    outcome = cli("score", "out", "p")
    assert (outcome.code, outcome.out, path.name in outcome.err) == (3, "", True)


@pytest.mark.parametrize("kind", ["sharp", "blur"])
def test_a_changed_file_of_the_dataset_is_refused(cli, rows, kind):
    shutil.copy(Path("p", Path(rows[4]["blur"]).name), f"out/{rows[4][kind]}")
    outcome = cli("score", "out", "p")
    assert (
        outcome.code,
        f"{rows[4][kind]} is missing or does not match its checksum" in outcome.err,
    ) == (
        3,
        True,
    )


def put(path, level, kind="u1"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(path, np.full((12, 12, 3), level, kind))


def db(error):
    return 20 * np.log10(255 / np.asarray(error))


@pytest.mark.parametrize("deep", ["sharp", "p"])
def test_8_bits_are_scaled_to_16(cli, deep):
    for folder, level in (("sharp", 200), ("blur", 149), ("p", 183)):
        put(f"{folder}/1.png", *((257 * level, "u2") if folder == deep else (level,)))
    total = hfps_audit.score(blur="blur", sharp="sharp", predictions="p").total
    assert (total.model["psnr_db"], total.baseline["psnr_db"]) == pytest.approx(db([17, 51]))


ERRORS = {"GOPR0001_11_00": (1, 2), "GOPR0001_11_05": (2, 5), "GOPR0002_11_00": (4, 5)}
ERRORS |= {"GOPR0002_11_01": (3, 3)}


@pytest.fixture
def gopro(cli):
    """Two recordings of two sequences. Each has a pair that moves, and the first one that rests."""
    put("G/train/GOPR0009_11_00/blur/000001.png", 0)
    put("G/train/GOPR0009_11_00/sharp/000001.png", 9)
    for sequence, (a, b) in ERRORS.items():
        for name, blur in [("000001", 110)] + [("000002", 100)] * (a == 1):
            put(f"G/test/{sequence}/sharp/{name}.png", 100)
            put(f"G/test/{sequence}/blur/{name}.png", blur)
            put(f"a/{sequence}-{name}.png", 100 + a)
            put(f"=b/{sequence}/{name}_deblurred.png", 100 + b)


def test_three_models_fit_80_columns(cli, gopro, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    shutil.copytree("a", "c")
    assert max(map(len, cli("score", "G", "a", "=b", "c").out.splitlines())) <= 80


def test_several_models_on_a_published_layout(cli, gopro):
    found = cli("score", "G", "a", "=b", "--format", "json", "--per-pair", "rows.csv").json
    a, b = db(list(ERRORS.values())).T
    assert [(m["name"], m["total"]["pairs"], m["total"]["psnr_db"]) for m in found["models"]] == [
        ("a", 4, pytest.approx(a.mean())),
        ("=b", 4, pytest.approx(b.mean())),
    ]
    assert (found["total"], found["ssim_convention"]) == (found["models"][0]["total"], "wang")
    assert found["baseline"]["psnr_db"] == pytest.approx(db(10))
    assert [(row["by"], row["pairs"], row["psnr_db"]) for row in found["buckets"]] == [
        ("equal", 1, pytest.approx(db(1))),
        *(("sequence", 1, pytest.approx(value)) for value in a),
    ]
    by_recording = (a - b).reshape(2, 2).mean(1)
    assert found["differences"][0] == {
        "model": "a",
        "other": "=b",
        "measure": "psnr_db",
        "mean": pytest.approx(by_recording.mean()),
        "interval": pytest.approx(stats.ttest_1samp(by_recording, 0).confidence_interval(), 1e-3),
    }
    rows = rows_of(Path("rows.csv").read_text())
    assert [row["equals_label"] for row in rows] == ["false"] * 2 + ["true"] * 2 + ["false"] * 6
    assert (rows[-1]["model"], float(rows[-1]["psnr_db"])) == ("'=b", pytest.approx(db(3)))
    text = cli("score", "G", "a", "=b", "--ssim", "matlab").flat
    for words in (f"a - =b {a.mean() - b.mean():+.2f} ±", "MATLAB's", "with a suffix", "Equal to"):
        assert words in text


def test_folders_by_flag(cli, gopro):
    for path in list(Path("G").glob("*/*/*")):
        path.rename(path.with_name({"blur": "x", "sharp": "y"}[path.name]))
    assert cli("score", "G", "a").code == 3
    assert "Total 4" in cli("score", "G", "a", "--blur", "x", "--sharp", "y").flat
    top = "G/test/GOPR0002_11_00"
    outcome = cli("score", "--blur", f"{top}/x", "--sharp", f"{top}/y", "a/GOPR0002_11_00*")
    assert f"Total 1 {db(4):.2f}" in outcome.flat
    assert cli("score", "G", "--blur", "x").code == 2


def test_reds_is_scored_on_its_validation_set(cli):
    for folder in ("train_blur", "train_sharp", "val_blur", "test_blur"):
        put(f"R/{folder}/000/00000000.png", 50)
    put("R/val_sharp/000/00000000.png", 60)
    put("baseline/000/00000000.png", 58)
    scores = hfps_audit.score("R", "baseline")
    assert (scores.split, scores.total.model["psnr_db"]) == ("val", pytest.approx(db(2)))
    assert scores.differences[0][:2] == ("baseline/", "baseline")


def test_ucf101_holds_its_authors_own_outputs(cli):
    for folder, error in (("1", 2), ("11", 5)):
        for name, level in (("00", 90), ("01_gt", 100), ("01_ours", 100 + error), ("02", 130)):
            put(f"U/{folder}/frame_{name}.png", level)
    total = hfps_audit.score("U", "U").total
    assert total.model["psnr_db"] == pytest.approx(db([2, 5]).mean())
    assert total.baseline["psnr_db"] == pytest.approx(db(10))


def test_a_dataset_that_cannot_be_scored(cli, gopro):
    label = "G/test/GOPR0001_11_00/sharp/000002.png"
    assert cli("score", "G", "a", "--task", "interpolate").code == 2
    assert cli("score", "G", "a", "--per-pair", label).code == 2
    os.remove(label)
    assert "without a partner" in cli("score", "G", "a").err


@pytest.mark.parametrize("style", ["text", "json", "csv", "markdown"])
def test_only_still_pairs_give_no_total(cli, style):
    for folder, level in (("d/sharp", 9), ("d/blur", 9), ("p", 10)):
        put(f"{folder}/1.png", level)
    assert "48.13" in cli("score", "d", "p", "--format", style).out
    assert hfps_audit.score("d", "p").total[2:4] == (0, {"psnr_db": None, "ssim": None})


@pytest.mark.parametrize("count", [2, 3, 4, 11, 200])
def test_the_interval_of_equal_recordings_is_students(count):
    gaps = np.random.default_rng(count).normal(0, 1, (count, 5))
    expected = stats.ttest_1samp(gaps.mean(1), 0).confidence_interval()
    names = np.repeat(np.arange(count), 5).astype(str)
    assert paired_interval(gaps.ravel(), names) == pytest.approx(expected, rel=5e-3)


def test_the_interval_covers_with_unequal_recordings():
    rng, names = np.random.default_rng(0), np.repeat(np.arange(8), [60, 60, 30, 20, 9, 9, 3, 1])
    draws = (rng.normal(0, 1, 8)[names] + rng.normal(0, 0.3, len(names)) for _ in range(500))
    intervals = [paired_interval(gaps, names) for gaps in draws]
    assert 0.9 < np.mean([low < 0 < high for low, high in intervals]) < 0.98


def test_readme_path_from_footage_to_scores(cli):
    shutil.copytree(HELD.parent, "fixtures", ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    lines = next(
        block for block in code_blocks("README.md", "sh") if " score " in block
    ).splitlines()
    outcomes = [cli(*line.partition("#")[0].split()[1:]) for line in lines]
    assert [outcome.code for outcome in outcomes] == [1, 0, 0, 0]
    assert "Total" in outcomes[-1].out
