from collections import Counter
from itertools import islice

import av
import numpy as np
import pytest

from benchmarks.label_offset import trials
from fixtures.pairs import cut_pairs, pan, passing_disc, photographs, steady, write_pairs
from hfps_audit import verify
from hfps_audit.dataset.published import Entry
from hfps_audit.evaluate.sampled_entries import spread_sample
from tests.support import SHARED, ids, needs_shared

SIZE = 128, 72
FRAMES = pan(steady(64), SIZE)
BLURRED, LABELS = cut_pairs(FRAMES[:56])


def check(folder, blurred, labels, suffix=".png"):
    return verify(write_pairs(folder, blurred, labels, suffix))


def outcome(result):
    return result.verdict, result.results[0].findings[0].id


@pytest.mark.parametrize(
    ("frames", "encoding"),
    [(FRAMES, (2.2, ".jpg")), (passing_disc(56), (1, ".png"))],
    ids=["pan", "fixed"],
)
def test_the_error_rates_of_the_benchmark(frames, encoding):
    outcomes = Counter(outcome for _, outcome, _ in trials(frames, 6, [encoding]))
    assert outcomes == {"centred pass": 1, "faulty fail": 4}


def test_the_figures_of_an_even_window(tmp_path):
    even = check(tmp_path, *cut_pairs(FRAMES[:40], 8)).offset
    assert (even.even_window, even.signed, even.shift_px) == (8, True, None)
    assert (even.offset_px, even.blur_px) == pytest.approx((-1.5 / 2, 1.5 * 63**0.5), rel=0.05)


@pytest.mark.parametrize(("share", "due"), [(0, "labels-centred"), (0.09, "misaligned-labels")])
def test_photographs(tmp_path, share, due):
    assert outcome(check(tmp_path, *photographs(8, share)))[1] == due


@pytest.mark.parametrize("shift", [(1, 0), (0, -1)])
def test_a_second_camera_along_or_across_a_pan_that_speeds_up(tmp_path, shift):
    times = np.arange(42)[:, None]
    blurred, labels = cut_pairs(pan((times + times**2 / 40) * [1, 0], SIZE))
    result = check(tmp_path, blurred, [np.roll(label, shift, (1, 0)) for label in labels])
    assert outcome(result) == ("fail", "misaligned-labels")
    assert result.offset.shift_px == pytest.approx(shift, abs=0.1)


def test_30_is_told_from_31(tmp_path):
    frames = pan(steady(130, 0.4), SIZE)
    assert check(tmp_path / "31", *cut_pairs(frames, 31, 15, 12)).verdict == "pass"
    even = check(tmp_path / "30", *cut_pairs(frames, 30, 14, 12))
    assert (even.verdict, even.offset.even_window) == ("fail", pytest.approx(30, abs=4))


def test_the_last_frame_as_the_label(tmp_path):
    result = check(tmp_path, *cut_pairs(FRAMES[:35], 7, 6))
    assert "as the last frame" in result.results[0].findings[0].message


@pytest.mark.parametrize("step", [1, 7])
def test_shifted_names(tmp_path, step):
    blurred, labels = cut_pairs(FRAMES[: 7 + 6 * step], step=step)
    assert outcome(check(tmp_path, blurred[1:], labels[:-1])) == ("fail", "shifted-names")


def test_wrong_folders(tmp_path):
    others = pan(steady(4), SIZE, seed=9)
    assert outcome(check(tmp_path / "a", LABELS[:4], BLURRED[:4])) == ("fail", "swapped-folders")
    assert outcome(check(tmp_path / "b", LABELS, LABELS)) == ("fail", "identical-images")
    assert outcome(check(tmp_path / "c", BLURRED[:4], others)) == ("fail", "unrelated-images")


def test_one_wrong_pair_is_named(tmp_path):
    offsets = check(tmp_path, BLURRED, [*LABELS[:-1], pan(steady(1), SIZE, seed=9)[0]])
    assert (offsets.verdict, ids(offsets.results[0])[-1]) == ("unverified", "stray-pairs")
    assert offsets.offset.worst_pairs[0].name == "blur/0007.png"


@pytest.mark.parametrize(("window", "verdict"), [(7, "pass"), (8, "fail")])
def test_shuffled_pairs_need_no_direction(tmp_path, window, verdict):
    blurred, labels = cut_pairs(FRAMES, window, 3, 5)
    order = np.random.default_rng(0).permutation(len(labels))
    assert check(tmp_path, *([x[at] for at in order] for x in (blurred, labels))).verdict == verdict


def test_a_still_scene_under_flicker_neither_passes_nor_fails(tmp_path):
    gains = 0.85 + 0.15 * np.sin(2.09 * np.arange(63))
    frames = zip(passing_disc(63, SIZE, row=-50), gains, strict=True)
    still = cut_pairs([np.uint8(frame * gain) for frame, gain in frames])
    assert ids(check(tmp_path, *still).results[0]) == ["too-little-motion"]


def test_a_faulty_sequence_with_one_pair_in_the_sample_is_found(tmp_path):
    for name in "abcde":
        write_pairs(tmp_path / "train" / name, BLURRED, LABELS)
    write_pairs(tmp_path / "val" / "a", *cut_pairs(pan(steady(64), SIZE, seed=1), 8))
    result = verify(tmp_path, sample=6)
    assert (ids(result.results[0]), result.offset.sampled) == (["even-window", "sampled"], 13)
    assert result.results[0].findings[0].message.startswith("In val/a, ")


def test_short_sequences_get_half_of_the_sample():
    entries = [Entry("", {}, sequence=name) for name in ["long"] * 10_000 + list("abcd")]
    chosen = spread_sample(entries, 10, 0)
    assert (len(chosen), chosen[-4:]) == (10, [10_000, 10_001, 10_002, 10_003])
    assert chosen != spread_sample(entries, 10, 1)


def test_bad_files_are_named(tmp_path):
    write_pairs(tmp_path, [BLURRED[0][:50], *BLURRED[1:3]], LABELS[:3])
    (tmp_path / "sharp" / "0002.png").write_bytes(b"")
    _, size, unreadable = verify(tmp_path).results
    assert (unreadable.path[-14:], unreadable.verdict) == ("sharp/0002.png", "error")
    assert size.findings[0].message == f"it is 128×50, and {tmp_path}/sharp/0000.png is 128×72"


@needs_shared
@pytest.mark.parametrize(
    ("folder", "pairs", "verdict", "words"),
    [
        ("cases/published/leak", 18, "fail", "6 split-leak"),
        ("cases/published/shared-labels", 12, "pass", ""),
        ("cases/published/two-blurs", 6, "pass", "Read blur/, not blur_gamma/"),
        ("cases/published/second-camera", 8, "fail", "3.0 px"),
        ("cases/published/triplets", 8, "fail", "0007 (t = 0.25)"),
        ("lab/gopro-patches", 30, "pass", ""),
    ],
)
def test_published_cases(cli, folder, pairs, verdict, words):
    text = cli("verify", SHARED / folder, "--sample", 8).flat
    assert (text.startswith(verdict.upper()), f" {pairs} " in text, words in text) == (True,) * 3


@needs_shared
def test_handheld_footage(tmp_path):
    with av.open(str(SHARED / "clips" / "gopro-max-heromode.mp4")) as clip:
        pictures = islice(clip.decode(video=0), 64)
        frames = [picture.to_ndarray(format="gray", width=424, height=240) for picture in pictures]
    assert check(tmp_path / "7", *cut_pairs(frames, 7), ".jpg").verdict == "pass"
    assert check(tmp_path / "8", *cut_pairs(frames, 8), ".jpg").offset.even_window == 8
