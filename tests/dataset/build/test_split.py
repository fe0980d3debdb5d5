"""Splits: whole recordings, and none empty."""

import json
import os
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import hfps_audit.cli
from fixtures.footage import camera_track, encode
from fixtures.movie import movie
from hfps_audit.dataset.build import builder, split
from tests.dataset.support import manifest, pan, write
from tests.support import (
    stream_copy,
)


def splits(folder="out"):
    return {Path(row["path"]).name: row["split"] for row in manifest(folder)}


@pytest.mark.parametrize("seed", range(4))
def test_copies_and_chapters_stay_with_their_recording(cli, seed):
    write("d/a.mov", pan(0, 90))
    stream_copy("d/a.mov", "d/remux.mp4")
    track = camera_track(pan(0, 90), np.arange(90) * 10, edits=[(400, 230)])
    Path("d/trim.mov").write_bytes(movie(track))  # its windows share no frame with the others'
    write("d/GX010042.mp4", pan(1))
    write("d/GX020042.mp4", pan(2))
    flags = ["--window", 7, "--trust-encoded", "--split", "test=0.5", "--seed", seed]
    cli("synth", "d", "--out", "out", *flags)
    found = splits()
    assert found["a.mov"] == found["remux.mp4"] == found["trim.mov"] != found["GX010042.mp4"]
    assert found["GX010042.mp4"] == found["GX020042.mp4"]


def test_only_clips_that_yield_pairs_are_split(cli):
    for number in range(6):
        write(f"d/{number}.mov", pan(number, 21 if number < 3 else 5))
    chosen = set()
    for seed in np.arange(5):
        shares = {"test": 0.5, "val": 0.1}
        hfps_audit.synth(
            "d", f"{seed}", window=7, split=shares, seed=seed, step=seed + 7, exclude="raw"
        )
        assert sorted(splits(f"{seed}").values()) == ["test", "train", "val"]
        chosen.add(splits(f"{seed}")["0.mov"])
    assert len(chosen) > 1
    assert json.loads(Path("0/audit.json").read_text())["policy"]["exclude"] == ["raw"]


def test_pattern_names_the_test_clips(cli):
    for number, name in enumerate(("day1/a.mov", "day1/b.mov", "day2/c.mov")):
        write(f"d/{name}", pan(number))
    cli("synth", "d", "--out", "out", "--window", 7, "--split", "test=day2/*")
    assert splits() == {"a.mov": "train", "b.mov": "train", "c.mov": "test"}
    assert cli("synth", "d", "--out", "other", "--window", 7, "--split", "test=day3").code == 2
    assert not Path("other").exists()


@pytest.mark.parametrize(
    ("pattern", "tested"), [("a.mov, c.mov", "ac"), ("a.mov,x.mov", None), ("a.mov,", "a")]
)
def test_each_name_of_a_pattern_must_match(cli, pattern, tested):
    for number, name in enumerate("abc"):
        write(f"d/{name}.mov", pan(number, 7))
    outcome = cli("synth", "d", "--out", "out", "--window", 7, "--split", f"test={pattern}")
    if tested:
        assert "".join(name[0] for name, split in splits().items() if split == "test") == tested
    else:
        assert (outcome.code, "x.mov matches no clip" in outcome.err) == (2, True)


def recordings(*flags):
    assert hfps_audit.cli.run(["synth", "d", "--out", "out", "--window", "7", *flags]) == 0
    groups = {}
    for row in manifest():
        groups.setdefault(row["recording"], set()).add(Path(row["path"]).stem)
    return sorted(map(sorted, groups.values()))


def redacted(pictures):
    return [np.where(np.indices(p.shape).max(axis=0) < 36, 0, p).astype("u1") for p in pictures]


COPIES = {
    "smaller": lambda pictures: [
        cv2.resize(p, (80, 48), interpolation=cv2.INTER_AREA) for p in pictures
    ],
    "redacted": redacted,
    "trimmed": lambda pictures: pictures[17:60],
}


@pytest.mark.parametrize("flags", [[], ["--pairs", "4"]])
@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_re_encoded_copy_is_the_same_recording(cli, monkeypatch, copy, flags):
    monkeypatch.setattr(split, "_CHEAP_PIXELS", 0)
    pictures = pan(0, 100, 2, (160, 96))
    write("d/a.mov", pictures, encoding={"keyint": 24})
    write("d/other.mov", pan(1, 30, 2, (160, 96)))
    copied = copy(pictures)
    encode("d/copy.mp4", copied, range(len(copied)), 240, crf=26, keyint=8)
    assert recordings("--split", "test=0.5", "--trust-encoded", *flags) == [
        ["a", "copy"],
        ["other"],
    ]


def test_takes_from_one_tripod_are_two_recordings_and_a_copy_of_one_is_not(cli):
    background = pan(0, 1, 1, (160, 96))[0] // 2

    def take(row, speed):
        return [
            cv2.circle(
                background.copy(),
                (round(16 * (12 + speed * at)), 16 * row),
                16 * 9,
                250,
                -1,
                cv2.LINE_AA,
                4,
            )
            for at in range(45)
        ]

    for name, row, speed in (("a", 40, 1.5), ("faster", 40, 3), ("lower", 62, 1.5)):
        write(f"d/{name}.mov", take(row, speed))
    encode("d/copy.mp4", take(40, 1.5), range(45), 240, crf=24)
    found = recordings("--split", "test=0.5", "--trust-encoded")
    assert found == [["a", "copy"], ["faster"], ["lower"]]


def test_named_original_shares_the_split_of_its_copy_when_it_comes_later(cli, monkeypatch):
    monkeypatch.setattr(builder, "picture_links", lambda *_: set())
    pictures = pan(0, 40, 2, (160, 96))
    write("camera/a.mov", pictures)
    Path("d").mkdir()
    encode("d/a.mp4", redacted(pictures), np.arange(40) * 10)
    flags = ["--out", "out", "--window", 7, "--split", "test=0.5"]
    assert cli("synth", "d", "--original", "camera", *flags).code == 0
    cli("synth", "camera", *flags)
    assert splits() == {"a.mp4": "train", "a.mov": "train"}


def test_pairs_and_triplets_get_one_split(cli):
    for number in range(5):  # the odd ones have no window of 15
        slots = np.cumsum([0, *(1 + (np.arange(30) % 9 == 8) * (number % 2))])
        pictures = pan(number, slots[-1] + 1)
        write(f"d/{number}.mov", [pictures[slot] for slot in slots], slots * 10)
    for seed in range(4):
        options = {"split": {"test": 0.3}, "seed": seed}
        hfps_audit.synth("d", f"pairs{seed}", window=15, **options)
        hfps_audit.synth("d", f"triplets{seed}", stride=4, **options)
        assert splits(f"pairs{seed}").items() < splits(f"triplets{seed}").items()
        assert set(splits(f"pairs{seed}").values()) == {"train", "test"}


def test_added_clips_move_no_earlier_one(cli):
    found = {}
    for number in range(8):
        outcome = cli(
            "synth",
            write(f"{number}.mov", pan(number, 7)),
            "--out",
            "out",
            "--window",
            7,
            "--split",
            "test=0.25",
        )
        assert (outcome.code, "too few clips" in outcome.err) == (0, number == 0)
        earlier, found = found, splits()
        assert earlier.items() <= found.items()
    assert list(found.values()).count("test") == 2


def test_clip_that_would_join_two_splits_is_left_out(cli):
    for name, edits in (("a", [(400, 0)]), ("b", [(400, 500)]), ("whole", [])):
        write(f"{name}.mov", pan(0, 90), edits=edits)
    flags = ["--out", "out", "--window", 7, "--split", "test=0.5"]
    cli("synth", "a.mov", "b.mov", *flags)
    outcome = cli("synth", "whole.mov", *flags)
    assert (outcome.code, "two splits" in outcome.err) == (1, True)
    assert sorted(splits().values()) == ["test", "train"]
    cli("synth", "a.mov", "b.mov", *flags)
    assert "one recording is in" in cli("verify", "out").flat


def test_trim_in_another_container_joins_a_source_that_is_gone(cli):
    flags = ["--out", "out", "--window", 7, "--split", "test=0.5", "--trust-encoded"]
    cli("synth", write("long.mov", pan(0, 400)), *flags, "--step", 200)
    with av.open("long.mov") as reader, av.open("trim.ts", "w") as writer:
        stream = writer.add_stream_from_template(reader.streams.video[0])
        for packet in list(reader.demux(video=0))[96:144]:
            packet.stream = stream
            writer.mux(packet)
    cli("synth", "trim.ts", *flags, "--step", 200)
    assert splits() == {"long.mov": "train", "trim.ts": "train"}


def test_black_frames_join_nothing(cli):
    for number in range(4):
        write(f"d/{number}.mov", [np.zeros((48, 64), "u1")] * 7 + pan(number, 14))
    cli("synth", "d", "--out", "out", "--window", 7, "--split", "test=0.5")
    assert (sorted(splits().values()), cli("verify", "out").code) == (
        ["test"] * 2 + ["train"] * 2,
        0,
    )


def test_remuxed_clip_keeps_its_split(cli):
    flags = ["d", "--out", "out", "--window", 7, "--split", "test=0.3", "--trust-encoded"]
    for number in range(2):
        write(f"d/{number}.mov", pan(number))
    cli("synth", *flags)
    before = splits()
    for name in before:
        os.replace(stream_copy(f"d/{name}", "copy.mp4"), f"d/{name}")
    for number in range(2, 8):
        write(f"d/{number}.mov", pan(number))
    cli("synth", *flags)
    assert before.items() <= splits().items()


def test_two_takes_that_fade_in_from_black_stay_apart(cli):
    for number in range(2):
        faint = [(picture // 16 + 120) * (at > 8) for at, picture in enumerate(pan(number, 30))]
        write(f"d/{number}.mov", [picture.astype("u1") for picture in faint])
    assert recordings("--split", "test=0.5", "--min-motion", "0") == [["0"], ["1"]]
