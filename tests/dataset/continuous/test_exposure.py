"""`synth --continuous`, against exposures that are known exactly."""

import json
from pathlib import Path

import numpy as np
import pytest

from fixtures.scenes import Disc, Scene, exposure, instant, psnr, texture, to_codes, to_light
from fixtures.timing import clustered_holds, sensor_ticks
from tests.dataset.support import LOSSLESS, image, manifest, pan, write

SIZE = (256, 160)
HELD_SLOTS = np.cumsum([0, *(1 + clustered_holds(24))])


def film(scene, slots):
    pictures = [to_codes(instant(scene, slot))[..., 1] for slot in slots]
    return write("a.mov", pictures, sensor_ticks(np.diff(slots)), encoding=LOSSLESS)


@pytest.mark.parametrize(
    ("speed", "slots"), [(2.3, HELD_SLOTS), (9.5, np.arange(18))], ids=["held", "fast"]
)
def test_blur_is_the_exact_exposure(cli, speed, slots):
    scene = Scene(texture(SIZE), SIZE, (speed, 0.4))
    assert (
        cli(
            "synth",
            film(scene, slots),
            "--out",
            "out",
            "--window",
            "4,7",
            "--step",
            3,
            "--continuous",
        ).code
        == 0
    )
    rows = manifest()
    assert {row["window"] for row in rows} == {"4", "7"}
    assert json.loads(Path("out/settings.json").read_text())["clips"].popitem()[1]["left_out"] == {}
    for row in rows:
        centre, size = slots[int(row["label"])], int(row["window"])
        exact = to_codes(exposure(scene, centre - size / 2, centre + size / 2))[..., 1]
        assert psnr(image(row, "blur")[..., 1], exact, 24) > 48
        for kind, frame in (("left", "first"), ("sharp", "label"), ("right", "last")):
            assert (
                psnr(
                    image(row, kind)[..., 1],
                    to_codes(instant(scene, slots[int(row[frame])]))[..., 1],
                )
                > 50
            )
        moments = centre + (np.arange(size * 2) + 0.5 - size) / 2
        unseen = np.abs(moments[:, None] - slots).min(axis=1) > 0.5
        assert float(row["interpolated_share"]) == pytest.approx(unseen.mean(), abs=1e-6)
        assert float(row["left_seconds"]) == pytest.approx(
            slots[int(row["first"])] / 239.9, abs=3e-4
        )


@pytest.mark.parametrize("size", [7, 8])
def test_centroid_is_on_the_label(cli, size):
    x, y = np.arange(192), np.arange(64)[:, None]
    spots = [np.exp(-((x - 30 - 3 * slot) ** 2 + (y - 32) ** 2) / 60) for slot in HELD_SLOTS]
    write("a.mov", list(map(to_codes, spots)), sensor_ticks(np.diff(HELD_SLOTS)), encoding=LOSSLESS)
    cli("synth", "a.mov", "--out", "out", "--window", size, "--step", 1, "--continuous")

    def centroid(row, kind):
        light = to_light(image(row, kind)[..., 1]).sum(axis=0)
        return light @ x / light.sum()

    offsets = [centroid(row, "blur") - centroid(row, "sharp") for row in manifest()]
    assert len(offsets) > 15
    assert offsets == pytest.approx([0] * len(offsets), abs=0.05)


@pytest.mark.parametrize("trouble", ["flicker", "too fast"])
def test_pairs_that_the_flow_gets_wrong_are_left_out(cli, trouble):
    disc = Disc((10, 20), (75, 38), 7, np.full((8, 8, 3), 0.95))
    options = {"flicker": 0.4, "pan_px": (2, 0)} if trouble == "flicker" else {"discs": (disc,)}
    clip = film(Scene(texture(SIZE), SIZE, **options), np.arange(4))
    outcome = cli("synth", clip, "--out", "out", "--window", 2, "--continuous")
    assert (outcome.code, manifest(), "pairs left out" in outcome.err) == (1, [], True)


def test_long_gap_is_not_filled_and_the_target_is_met(cli):
    slots = np.array([*HELD_SLOTS, *(HELD_SLOTS + HELD_SLOTS[-1] + 4)])
    pictures = pan(0, slots[-1] + 1, 2, (160, 96))
    write("a.mov", [pictures[slot] for slot in slots], sensor_ticks(np.diff(slots)))
    outcome = cli("synth", "a.mov", "--out", "out", "--target-blur", 30, "--continuous")
    assert ("not reached" in outcome.err, len(manifest())) == (False, 4)
    for row in manifest():
        assert float(row["motion_px"]) == pytest.approx(30, rel=0.1)
        assert not int(row["first"]) <= 24 < int(row["last"])


@pytest.mark.parametrize("flags", [[], ["--pairs", 6]])
def test_exposures_that_overlap_by_jitter_have_all_their_light(cli, flags):
    ticks = np.arange(40) * 100 + np.random.default_rng(0).integers(-20, 21, 40)
    write("a.mov", [np.full((32, 32), 200, "u1")] * 40, ticks - ticks[0], timescale=24000)
    cli("synth", "a.mov", "--out", "out", "--window", 3, "--continuous", "--min-motion", 0, *flags)
    assert len(manifest()) >= 6
    for row in manifest():
        assert np.array_equal(image(row, "blur"), image(row, "sharp"))
