"""Which pairs are left out for their pictures, and what the summary says of the rest."""

import json
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest

import hfps_audit
from hfps_audit.dataset.build import screening
from tests.dataset.support import manifest, pan, write

SIZE = (192, 128)


def moved(positions):
    """Views of one texture, at whole or fractional pixels."""
    noise = np.random.default_rng(0).random((SIZE[1], SIZE[0] + int(max(positions)) + 2))
    texture = cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 2), None, 30, 200, cv2.NORM_MINMAX)
    shifts = (np.array([[1.0, 0, -left], [0, 1, 0]]) for left in positions)
    return [cv2.warpAffine(texture, shift, SIZE).round().astype("u1") for shift in shifts]


def made(pictures, **options):
    """The labels, and what was left out."""
    hfps_audit.synth(write("a.mov", pictures, encoding={"crf": 12}), "out", **options)
    (clip,) = json.loads(Path("out/settings.json").read_text())["clips"].values()
    return [int(row["label"]) for row in manifest()], clip["left_out"]


@pytest.mark.parametrize(
    ("step_px", "options", "pairs"),
    [
        (0.1, {"window": 7}, 0),
        (0.3, {"window": 7}, 3),
        (0.3, {"window": 7, "scale": 0.25}, 0),
        (0.3, {"window": 7, "min_motion": 3}, 0),
        (0, {"window": 7, "min_motion": 0}, 3),
        (0, {"window": 21}, 0),
        (0, {"stride": 3}, 0),
        (0, {"window": 1}, 21),
    ],
)
def test_still_pairs(cli, step_px, options, pairs):
    labels, left_out = made(moved(step_px * np.arange(21)), **options)
    assert (len(labels), list(left_out)) == (pairs, [] if pairs else ["too little motion"])
    assert len(list(Path("out").rglob("blur/*.png"))) == pairs


ROWS = np.arange(SIZE[1])[:, None, None]
LIGHTS = {
    "brighter": (1.07, True),
    "barely brighter": (1.025, False),
    "redder": (np.array([1.08, 1, 0.92]), True),
    "bands": (1 + 0.1 * np.sin(ROWS / 7), True),
    "bands in a turned picture": (1 + 0.1 * np.sin(np.arange(SIZE[0])[:, None] / 10), True),
    "brighter, between black bars": (1.07, True),
}


@pytest.mark.parametrize("name", LIGHTS)
def test_label_in_other_light_than_its_blur(cli, name):
    gain, is_visible = LIGHTS[name]
    pictures = np.array(moved(range(21)))[..., None].repeat(3, axis=3).astype(float)
    pictures[10] *= gain
    if "bars" in name:
        pictures[:, :36] = pictures[:, :, :60] = 0
    labels, left_out = made(pictures.round().astype("u1"), window=7)
    assert (labels, left_out) == (([3, 17], {"flicker": 1}) if is_visible else ([3, 10, 17], {}))


def test_exposure_that_rises_steadily_is_no_flicker(cli):
    pictures = [(p * (0.7 + at / 50)).astype("u1") for at, p in enumerate(moved(range(21)))]
    assert made(pictures, window=7) == ([3, 10, 17], {})


@pytest.mark.parametrize(("sigma", "is_soft"), [(3, True), (0.8, False)])
@pytest.mark.parametrize("pairs", [None, 9])
def test_labels_where_the_focus_hunts(cli, sigma, is_soft, pairs):
    pictures = moved(range(63))
    for at in range(18, 45):
        ramp = min(at - 17, 45 - at, 9) / 9
        pictures[at] = cv2.GaussianBlur(pictures[at], (0, 0), sigma * ramp)
    labels, left_out = made(pictures, window=7, pairs=pairs)
    assert (31 not in labels, "a soft label" in left_out) == (is_soft, is_soft)
    assert {3, 10, 17, 45, 52, 59} <= {*labels}


@pytest.mark.parametrize(("sigma", "is_soft"), [(4, True), (0.5, False)])
def test_clip_that_is_soft_throughout_stays_with_a_caution(cli, sigma, is_soft):
    write("a.mov", [cv2.GaussianBlur(p, (0, 0), sigma) for p in moved(range(21))])
    summary = hfps_audit.synth("a.mov", "out", window=7)
    assert (summary.pairs, "soft throughout" in " ".join(summary.warnings)) == (3, is_soft)


@pytest.mark.parametrize("options", [{}, {"continuous": True}, {"step": 9}, {"pairs": 3}], ids=str)
def test_target_blur_follows_the_speed(cli, options):
    speeds = np.interp(np.arange(150), [0, 30, 40, 90, 150], [0, 0, 0.8, 1.2, 2.4])
    positions = speeds.cumsum()
    made(moved(positions), target_blur=14, **options)
    rows = manifest()
    assert len({row["window"] for row in rows}) >= (2 if "pairs" in options else 3)
    for row in rows:
        steps = int(row["window"]) - ("continuous" not in options)
        ends = np.interp(int(row["label"]) + np.array([-steps, steps]) / 2, range(150), positions)
        assert np.ptp(ends) == pytest.approx(14, rel=0.28)
    if not options:
        assert all(int(a["last"]) < int(b["first"]) for a, b in pairwise(rows))
        assert sum(int(row["window"]) for row in rows) > 90


def test_mixed_shoot_is_named(cli):
    write("d/a.mov", pan(0))
    write("d/b.mov", pan(1), rotation=90)
    write("d/c.mov", pan(2), np.arange(21) * 80)
    write("d/d.mov", pan(3), encoding={"pix_fmt": "yuv420p10le", "colour": {"color_trc": 18}})
    outcome = cli("synth", "d", "--out", "out", "--window", 7, "--images", "blur,sharp")
    for mixture in ("48×64, 64×48", "8-bit gamma 2.2, 16-bit hlg", "30 fps, 240 fps"):
        assert mixture in outcome.err
    assert sorted(p.name for p in Path("out/train").iterdir()) == [
        "blur",
        "metadata.jsonl",
        "sharp",
    ]
    assert cli("verify", "out").code == 0


@pytest.mark.parametrize(("copies", "is_kept"), [(2, True), (3, False)])
def test_three_faults_cost_a_clip_the_pairs_that_cannot_be_followed(
    cli, monkeypatch, copies, is_kept
):
    check = screening.check_window
    monkeypatch.setattr(screening, "check_window", lambda *a: check(*a)._replace(is_followed=False))
    pictures = moved(range(0, 140, 2))
    for at in range(copies):
        pictures[7 * at + 3] = pictures[7 * at + 2]
    labels, left_out = made(pictures, window=7)
    assert (66 in labels, left_out["a copied frame"]) == (is_kept, copies)
