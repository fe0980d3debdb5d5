"""`--pairs`: which pairs are taken, what is decoded for them, and what it is said to cost."""

import json
import shutil
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import hfps_audit
from hfps_audit.video import decoder
from tests.dataset.support import manifest, pan, snapshot, write


def names(folder):
    return {Path(row["sharp"]).stem for row in manifest(folder)}


def labels(folder="out"):
    return [int(row["label"]) for row in manifest(folder)]


@pytest.fixture
def packets(monkeypatch):
    """A list that grows with each packet that a decoder gets."""
    sent = []
    monkeypatch.setattr(decoder, "stop_if_abandoned", lambda: sent.append(1))
    return sent


def test_few_pairs_are_spread_evenly_and_decode_little(cli, packets):
    write("a.mov", pan(0, 1200), encoding={"keyint": 120})
    hfps_audit.synth("a.mov", "out", window=7, pairs=8)
    assert len(labels()) == 8
    assert np.diff([0, *labels(), 1200]).max() <= 2 * 1200 / 8
    assert len(packets) < 0.3 * 1200
    packets.clear()
    assert (hfps_audit.synth("a.mov", "out", window=7, pairs=8).pairs, packets) == (8, [])
    hfps_audit.synth("a.mov", "other", window=7, pairs=8, seed=1)
    assert labels("other") != labels()


@pytest.mark.parametrize(
    "options",
    [
        {"window": [5, 9]},
        {"window": 5, "step": 2},
        {"stride": 3},
        {"window": [4, 5], "continuous": True},
        {"target_blur": 8},
    ],
    ids=str,
)
def test_more_pairs_keep_the_earlier_ones_with_any_jobs(cli, options):
    write("d/a.mov", pan(0, 130))
    write("d/b.mov", pan(1, 70))
    options = options | {"split": {"test": 0.5}}
    hfps_audit.synth("d", "grown", pairs=2, jobs=1, **options)
    few = names("grown")
    hfps_audit.synth("d", "grown", pairs=6, jobs=1, **options)
    hfps_audit.synth("d", "fresh", pairs=6, jobs=3, **options)
    assert (len(few), len(names("fresh")), few < names("fresh")) == (2, 6, True)
    assert snapshot("grown") == snapshot("fresh")
    assert {row["split"] for row in manifest("fresh")} == {"train", "test"}


def test_they_are_the_very_pairs_of_a_whole_run(cli):
    write("a.mov", pan(0, 200), encoding={"open-gop": 1, "keyint": 30})
    hfps_audit.synth("a.mov", "all", window=7)
    hfps_audit.synth("a.mov", "out", window=7, pairs=6)
    whole, some = snapshot("all"), snapshot("out")
    assert {path: whole[path] for path in some if path.suffix == ".png"}.items() <= some.items()
    hfps_audit.synth("a.mov", "out", window=7)
    assert snapshot("out") == whole


def test_each_recording_gets_one_and_then_its_share_by_length(cli):
    for seed, (name, frames) in enumerate({"long": 280, "half": 140, "brief": 14}.items()):
        write(f"d/{name}.mov", pan(seed, frames))
    shutil.copy("d/half.mov", "d/twin.mov")
    hfps_audit.synth("d", "out", window=7, pairs=13)
    counts = Counter(Path(row["path"]).stem for row in manifest())
    assert (counts["long"], counts["half"] + counts["twin"], counts["brief"]) == (8, 4, 1)


def test_still_windows_are_replaced_until_the_footage_runs_out(cli, packets):
    moving = pan(0, 70, 2)
    write("a.mov", [moving[0]] * 420 + moving)
    assert hfps_audit.synth("a.mov", "out", window=7, pairs=5).pairs == 5
    assert min(labels()) > 420
    (clip,) = json.loads(Path("out/settings.json").read_text())["clips"].values()
    assert clip["left_out"]["too little motion"] <= 20  # of 60; tried in order, 30 would fail
    packets.clear()
    summary = hfps_audit.synth("a.mov", "more", window=7, pairs=30)
    assert "the footage ran out at 10 of the 30 pairs asked for" in summary.warnings
    assert len(packets) < 4 * 490


def test_rejected_pair_is_replaced(cli):
    hfps_audit.synth(write("a.mov", pan(0, 70)), "out", window=7, pairs=3)
    bad, *good = sorted(names("out"))
    Path("bad.txt").write_text(bad)
    hfps_audit.synth("a.mov", "out", window=7, pairs=3, reject="bad.txt")
    assert (len(names("out")), names("out") & {bad, *good}) == (3, {*good})


@pytest.mark.parametrize("flags", [[], ["--pairs", 4], ["--images", "blur,sharp"], ["--step", 1]])
def test_dry_run_foresees_the_run_and_writes_nothing(cli, flags):
    words = ["synth", write("a.mov", pan(0, 70, 2, (160, 96))), "--out", "out", "--window", 7]
    dry = cli(*words, *flags, "--dry-run")
    assert (dry.code, Path("out").exists(), dry.out.count("\n")) == (0, False, 1)
    assert cli(*words, *flags).out.startswith(dry.out.rpartition(",")[0])
    files = {path.stat().st_ino: path.stat().st_size for path in Path("out").rglob("*.png")}
    _, _, _, pairs, _, gigabytes, *_ = dry.out.split()
    assert int(pairs) == len(manifest())
    assert float(gigabytes) * 1e9 == pytest.approx(sum(files.values()), rel=0.25)


def test_what_the_disk_cannot_hold_is_refused(cli, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100_000))
    words = ["synth", write("a.mov", pan(0, 140)), "--out", "out", "--window", 7]
    outcome = cli(*words)
    assert (outcome.code, "--pairs" in outcome.err, Path("out").exists()) == (2, True, False)
    assert cli(*words, *outcome.err.split()[-2:]).code == 0


def test_still_footage_is_searched_in_few_passes(cli, packets):
    write("a.mov", pan(0, 1) * 480, encoding={"keyint": 240})
    assert hfps_audit.synth("a.mov", "out", window=7, pairs=3).pairs == 0
    assert len(packets) < 3 * 480
