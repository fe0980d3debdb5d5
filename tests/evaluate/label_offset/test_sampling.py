from dataclasses import replace
from itertools import islice

import av
import numpy as np
import pytest

from fixtures.pairs import cut_pairs, pan, steady, write_pairs
from hfps_audit import open_dataset, verify
from hfps_audit.evaluate.label_offset.sampling import check_offsets
from tests.support import SHARED, ids, needs_shared

SIZE = 128, 72
FRAMES = pan(steady(64), SIZE)
BLURRED, LABELS = cut_pairs(FRAMES[:56])


def check(folder, blurred, labels, suffix=".png"):
    return verify(write_pairs(folder, blurred, labels, suffix))


def outcome(result):
    return result.verdict, ids(result.offset)[0]


@pytest.mark.parametrize(("gamma", "suffix", "step"), [(1, ".jpg", None), (2.2, ".png", 3)])
def test_the_middle_of_7_passes_and_frame_4_of_8_fails(tmp_path, gamma, suffix, step):
    frames = FRAMES[: 8 * (step or 8) + 5]
    odd = check(tmp_path / "7", *cut_pairs(frames, 7, 3, step, gamma), suffix)
    assert outcome(odd) == ("pass", "labels-centred")
    even = check(tmp_path / "8", *cut_pairs(frames, 8, 3, step, gamma), suffix)
    assert (outcome(even), even.offset.even_window, even.offset.signed) == (
        ("fail", "even-window"),
        8,
        True,
    )
    assert (even.offset.offset_px, even.offset.blur_px) == pytest.approx(
        (-1.5 / 2, 1.5 * 63**0.5), rel=0.05
    )


def test_30_is_told_from_31(tmp_path):
    frames = pan(steady(130, 0.4), SIZE)
    assert check(tmp_path / "31", *cut_pairs(frames, 31, 15, 12)).verdict == "pass"
    even = check(tmp_path / "30", *cut_pairs(frames, 30, 14, 12))
    assert (even.verdict, even.offset.even_window) == ("fail", pytest.approx(30, abs=4))


@pytest.mark.parametrize(("label", "end"), [(0, "first"), (6, "last")])
def test_an_end_frame_as_the_label(tmp_path, label, end):
    offsets = check(tmp_path, *cut_pairs(FRAMES[:42], 7, label))
    assert outcome(offsets) == ("fail", "end-frame-label")
    assert f"the {end} frame" in offsets.offset.findings[0].message


@pytest.mark.parametrize("step", [1, 7])
def test_shifted_names(tmp_path, step):
    blurred, labels = cut_pairs(FRAMES[: 7 + 6 * step], step=step)
    assert outcome(check(tmp_path / "a", blurred[1:], labels[:-1])) == ("fail", "shifted-names")
    assert outcome(check(tmp_path / "b", blurred[:-1], labels[1:])) == ("fail", "shifted-names")


def test_wrong_folders(tmp_path):
    others = pan(steady(4), SIZE, seed=9)
    assert outcome(check(tmp_path / "a", LABELS[:4], BLURRED[:4])) == ("fail", "swapped-folders")
    assert outcome(check(tmp_path / "b", LABELS, LABELS)) == ("fail", "identical-images")
    assert outcome(check(tmp_path / "c", BLURRED[:4], others)) == ("fail", "unrelated-images")


def test_one_wrong_pair_is_named(tmp_path):
    offsets = check(tmp_path, BLURRED, [*LABELS[:-1], pan(steady(1), SIZE, seed=9)[0]])
    assert outcome(offsets) == ("unverified", "stray-pairs")
    assert offsets.offset.worst_pairs[0].name == "blur/0007.png"


@pytest.mark.parametrize(("window", "verdict"), [(7, "pass"), (8, "fail")])
def test_shuffled_pairs_need_no_direction(tmp_path, window, verdict):
    blurred, labels = cut_pairs(FRAMES, window, 3, 5)
    order = np.random.default_rng(0).permutation(len(labels))
    assert check(tmp_path, *([x[at] for at in order] for x in (blurred, labels))).verdict == verdict


@pytest.mark.parametrize("object_px", [0, 14])
def test_too_little_motion_never_passes(tmp_path, object_px):
    rng, frames = np.random.default_rng(0), []
    for x in range(42):
        frame = FRAMES[0].copy()
        frame[30 : 30 + object_px, 30 + x : 30 + x + object_px] = 250
        frames.append(np.uint8((frame + rng.normal(0, 2, frame.shape)).clip(0, 255)))
    assert outcome(check(tmp_path, *cut_pairs(frames))) == ("unverified", "too-little-motion")


def test_a_faulty_sequence_with_one_pair_in_the_sample_is_found(tmp_path):
    for name in "abcde":
        write_pairs(tmp_path / name, BLURRED, LABELS)
    write_pairs(tmp_path / "f", *cut_pairs(FRAMES, 8))
    steps = []
    offsets = verify(tmp_path, sample=6, jobs=1, progress=lambda *step: steps.append(step)).offset
    assert (ids(offsets), offsets.found) == (["even-window", "sampled"], 48)
    assert offsets.findings[0].message.startswith("In f, ")
    assert (steps[0], steps[-1]) == ((0, 6), (offsets.sampled, offsets.sampled))
    assert verify(tmp_path, sample=6, jobs=3).offset == offsets


def test_a_short_sequence_is_sampled_beside_a_long_one(tmp_path):
    (pair,) = open_dataset(write_pairs(tmp_path, BLURRED[:1], LABELS[:1])).entries
    offsets = check_offsets([pair] * 10_000 + [replace(pair, sequence="short")], 6, 0, 1, max)
    assert offsets.findings[-1].message.endswith(", from 2 of 2 sequences.")
    assert (offsets.sampled, offsets.found) == (6, 10_001)


def test_bad_files_are_named(tmp_path):
    write_pairs(tmp_path, [BLURRED[0][:50], *BLURRED[1:4]], LABELS[:4])
    (tmp_path / "sharp" / "0003.png").write_bytes(b"")
    offsets = verify(tmp_path)
    unreadable, size = (finding.message for finding in offsets.offset.findings[:2])
    assert offsets.verdict == "error"
    assert unreadable.count("0003.png (the file is empty)") == 1
    assert "blur/0000.png (128×50 against 128×72)" in size


@needs_shared
def test_handheld_footage(tmp_path):
    with av.open(str(SHARED / "clips" / "gopro-max-heromode.mp4")) as clip:
        pictures = islice(clip.decode(video=0), 64)
        frames = [picture.to_ndarray(format="gray", width=424, height=240) for picture in pictures]
    assert check(tmp_path / "7", *cut_pairs(frames, 7), ".jpg").verdict == "pass"
    assert check(tmp_path / "8", *cut_pairs(frames, 8), ".jpg").offset.even_window == 8
