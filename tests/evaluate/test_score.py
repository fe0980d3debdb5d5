"""`score`, against scikit-image and hand arithmetic."""

import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import hfps_audit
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


def test_readme_path_from_footage_to_scores(cli):
    shutil.copytree(HELD.parent, "fixtures", ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    lines = next(
        block for block in code_blocks("README.md", "sh") if " score " in block
    ).splitlines()
    outcomes = [cli(*line.partition("#")[0].split()[1:]) for line in lines]
    assert [outcome.code for outcome in outcomes] == [1, 0, 0, 0]
    assert "Total" in outcomes[-1].out
