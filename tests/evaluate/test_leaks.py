"""Images that two splits share."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import hfps_audit
from fixtures.pairs import cut_pairs, pan, passing_disc, steady, write_pairs, write_triplets
from hfps_audit.evaluate import leaks
from tests.dataset import support

FRAMES = pan(steady(42))
PAIRS = cut_pairs(FRAMES[:21])


def leaked(folder, train, test, suffix=".png"):
    write_pairs(folder / "train", *train)
    write_pairs(folder / "test", *test, suffix)
    found = leaks.find_leaks(hfps_audit.open_dataset(folder), 1, max)
    return [(Path(path).stem, Path(finding.message.split(": ")[1]).stem) for path, finding in found]


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image,
        lambda image: cv2.resize(image, (128, 72), interpolation=cv2.INTER_AREA),
        lambda image: cv2.resize(image, (256, 256), interpolation=cv2.INTER_CUBIC),
        lambda image: np.uint8(image * 0.86 + 16),
        lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2GRAY),
    ],
)
def test_a_recompressed_copy_is_named_with_its_source(tmp_path, change):
    copies = [[change(images[2])] for images in PAIRS]
    assert leaked(tmp_path, PAIRS, copies, ".jpg") == [("0000", "0002")]


def test_other_frames_of_a_pan_are_no_copies(tmp_path):
    assert leaked(tmp_path, PAIRS, cut_pairs(FRAMES[2:16])) == []


@pytest.mark.parametrize(("radius_px", "row"), [(4, 66), (34, 64), (0, -50)])
def test_two_takes_from_one_tripod(tmp_path, radius_px, row):
    first = passing_disc(21, radius_px=radius_px, row=60 if radius_px else row)
    second = passing_disc(14, radius_px=radius_px, row=row, seed=1)
    flickering = [np.uint8(frame * (0.9 + 0.1 * (at % 2))) for at, frame in enumerate(second)]
    assert leaked(tmp_path, cut_pairs(first), cut_pairs(flickering)) == []


def test_takes_from_one_tripod_under_a_made_up_blur(tmp_path):
    takes = (passing_disc(2, radius_px=12, row=row) for row in (40, 90))
    pairs = (([cv2.blur(frame, (9, 1)) for frame in take], take) for take in takes)
    assert leaked(tmp_path, *pairs) == []


def test_blank_images_are_no_leak_and_a_still_picture_is(tmp_path):
    images = [np.full((72, 128), 16, np.uint8), FRAMES[0]]
    assert leaked(tmp_path, (images, images), (images, images)) == [("0001", "0001")]


def test_every_label_of_a_large_dataset_is_compared(tmp_path, monkeypatch):
    monkeypatch.setattr(leaks, "_ENTRIES_READ_WHOLE", 1)
    assert leaked(tmp_path, PAIRS, [images[1:] for images in PAIRS]) == [
        ("0000", "0001"),
        ("0001", "0002"),
    ]


def test_triplets_that_share_an_end(tmp_path):
    write_triplets(tmp_path / "train", [FRAMES[0:5:2], FRAMES[20:25:2]])
    write_triplets(tmp_path / "test", [FRAMES[4:9:2]])
    _, bad = hfps_audit.verify(tmp_path).results
    assert (bad.path, bad.findings[0].id) == (f"{tmp_path}/test/0/frame_00.png", "split-leak")


@pytest.mark.parametrize("is_copy", [True, False])
def test_a_redacted_copy_in_our_own_dataset(cli, is_copy):
    frames = support.pan(0, speed=2, size=(128, 96))
    others = [frame.copy() for frame in (frames if is_copy else support.pan(1, 21, 2, (128, 96)))]
    for frame in others:
        frame[8:32, 8:32] = 16
    for name, pictures in (("train", frames), ("test", others)):
        hfps_audit.synth(support.write(f"{name}.mov", pictures), name, window=7)
    # Joined by hand, since synth itself keeps a copy with its source.
    train, test = (hfps_audit.open_dataset(name).entries for name in ("train", "test"))
    both = hfps_audit.Dataset("", 3, (*train, *(replace(each, split="test") for each in test)))
    assert len(leaks.find_leaks(both, 1, max)) == 3 * is_copy
