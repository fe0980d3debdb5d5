"""On a steady pan, frames a, b and c put the middle at t = (b - a) / (c - a)."""

import numpy as np
import pytest

from fixtures.pairs import pan, passing_disc, steady, write_triplets
from hfps_audit import verify

FRAMES = pan(steady(16), (128, 72))
EVEN = [FRAMES[at : at + 5 : 2] for at in range(6)]


def said(result):
    return {finding.id: finding.message for each in result.results for finding in each.findings}


def test_an_uneven_triplet_is_named_and_does_not_fail(tmp_path):
    result = verify(write_triplets(tmp_path, [*EVEN[:3], [FRAMES[at] for at in (0, 1, 4)]]))
    assert (result.verdict, result.triplets.measured) == ("pass", 4)
    assert result.triplets.mean == pytest.approx(1.75 / 4, abs=0.01)
    assert result.triplets.sd == pytest.approx(0.25 * 3**0.5 / 4, abs=0.01)
    assert said(result)["offsets-vary"].endswith(" in 3 (t = 0.25).")


def test_middles_that_are_all_early_fail(tmp_path):
    early = [[FRAMES[at + step] for step in (0, 2, 5)] for at in range(6)]
    result = verify(write_triplets(tmp_path, early))
    assert (result.verdict, result.triplets.mean) == ("fail", pytest.approx(0.4, abs=0.01))


def test_every_copy_is_named_whatever_the_sample(tmp_path):
    noisy = np.uint8(np.random.default_rng(0).normal(FRAMES[4], 3).clip(0, 255))
    copies = [FRAMES[0], FRAMES[0], FRAMES[4]], [FRAMES[0], noisy, FRAMES[4]]
    result = verify(write_triplets(tmp_path, [*EVEN, *copies]), sample=1)
    assert [(each.path[-17], each.findings[0].message) for each in result.results[1:]] == [
        ("6", "the middle copies its left"),
        ("7", "the middle copies its right"),
    ]


def test_cuts_slow_pans_small_objects_and_still_scenes_are_no_copies(tmp_path):
    cut = [*pan(steady(2, 0.4), (128, 72)), 255 - FRAMES[15]]
    slow = pan([[0, 0], [0.1, 0], [0.35, 0]], (128, 72))
    triplets = cut, slow, passing_disc(3, radius_px=5), passing_disc(3, row=-50), [FRAMES[0]] * 3
    assert verify(write_triplets(tmp_path, triplets)).results[1:] == ()


def test_still_triplets_do_not_pass(tmp_path):
    assert verify(write_triplets(tmp_path, [passing_disc(3, row=-50)])).verdict == "unverified"


def test_bad_files_are_named(tmp_path):
    write_triplets(tmp_path, [EVEN[0], [*EVEN[0][:2], FRAMES[0][:50]], EVEN[0]])
    (tmp_path / "2" / "frame_00.png").write_bytes(b"")
    assert {"size-mismatch", "unreadable-image"} <= said(verify(tmp_path)).keys()
