"""`verify`, on our folders and on other people's."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import hfps_audit
from fixtures.timing import sensor_ticks
from tests.dataset.support import manifest, pan, write


@pytest.fixture
def rows(cli):
    for seed in range(2):
        write(f"d/{seed}.mov", pan(seed))
    hfps_audit.synth("d", "out", window=7, split={"test": 0.5})
    shutil.rmtree("d")
    return manifest()


def problems(cli):
    outcome = cli("verify", "out", "--format", "json")
    assert outcome.code == bool(outcome.json["findings"])
    return [
        (finding["path"].removeprefix("out/"), finding["id"])
        for finding in outcome.json["findings"]
    ]


def edit(old, new):
    Path("out/manifest.csv").write_text(Path("out/manifest.csv").read_text().replace(old, new, 1))


def test_each_bad_file_is_named_in_every_format(cli, rows):
    assert (problems(cli), cli("verify", "out", "--quiet").out) == ([], "")
    Path("out", rows[0]["left"]).unlink()
    shutil.copyfile(f"out/{rows[2]['sharp']}", f"out/{rows[1]['sharp']}")
    Path("out/train/blur/<b>.png").touch()
    due = {
        (rows[0]["left"], "missing-file"),
        (rows[1]["sharp"], "changed-file"),
        ("train/blur/<b>.png", "stray-file"),
    }
    assert set(problems(cli)) == due
    reports = [f"r.{suffix}" for suffix in ("json", "csv", "xml", "md", "html")]
    outcome = cli("verify", "out", "--format", "github", *(f"--report={name}" for name in reports))
    assert (outcome.code, outcome.out.count("::error file=")) == (1, 3)
    assert all("_000010_n7" in Path(name).read_text().replace("\\", "") for name in reports)
    assert "<b>" not in Path("r.html").read_text()
    assert ElementTree.parse("r.xml").getroot().get("failures") == "3"
    assert cli("verify", "out", "--report", "out/manifest.csv").code == 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (",0,3,6,", ",0,4,6,"),
        (",0.000000000,true", ",0.200000000,true"),
        ("0.500000000", "0.700000000"),
        ("0.012500000,0.025", "0.012500000,0.035"),
    ],
)
def test_row_that_does_not_hold_together(cli, rows, old, new):
    edit(old, new)
    assert (rows[0]["blur"], "bad-row") in problems(cli)


def test_recording_or_image_in_two_splits(cli, rows):
    edit(f"0.025000000,{rows[0]['recording']}", f"0.025000000,{rows[-1]['recording']}")
    shutil.copyfile(f"out/{rows[0]['left']}", f"out/{rows[-1]['left']}")
    edit(rows[-1]["left_sha256"], rows[0]["left_sha256"])
    assert problems(cli) == [("out", "split-leak"), (rows[-1]["left"], "split-leak")]


@pytest.mark.parametrize(
    "flags",
    [
        ["--window", 8, "--allow-even"],
        ["--window", "1,4", "--continuous"],
        ["--stride", 1],
        ["--window", "1,3"],
    ],
)
def test_everything_that_synth_makes_passes(cli, flags):
    ticks = sensor_ticks([1] * 20 + [2, 1, 3] * 4, 240, 600)
    pictures = pan(0, 50)
    write("a.mov", [pictures[round(tick / 2.5)] for tick in ticks], ticks, timescale=600)
    assert cli("synth", "a.mov", "--out", "out", *flags).code == 0
    assert problems(cli) == []


def test_unreadable_dataset_is_an_error(cli, rows):
    Path("out/manifest.csv").unlink()
    assert [cli("verify", name).code for name in ("out", "absent")] == [3, 3]
    assert cli("verify", "out", "--blur", "out").code == 2


def test_other_peoples_pairs(cli):
    write("a.mov", pan(0, 140, 2, (256, 160)))
    for size, name in ((7, "odd"), (8, "even")):
        hfps_audit.synth("a.mov", f"{name}-pairs", window=size, allow_even=True)
        hfps_audit.export(f"{name}-pairs", name, "gopro")
    assert cli("verify", "odd").code == 0
    even = cli("verify", "even", "--format", "json")
    assert (even.code, abs(even.json["offset"]["offset_share"])) == (
        1,
        pytest.approx(1 / 16, abs=0.015),
    )
    first = cli("verify", "--blur", "odd-pairs/train/blur", "--sharp", "odd-pairs/train/left")
    assert (first.code, "first" in first.flat) == (1, True)


def test_missing_rows_or_settings_never_pass(cli, rows):
    Path("out/train/.DS_Store").touch()
    assert problems(cli) == []
    shutil.rmtree("out/test")
    lines = Path("out/manifest.csv").read_text().splitlines(keepends=True)
    Path("out/manifest.csv").write_text("".join(line for line in lines if ",test," not in line))
    assert problems(cli) == [("manifest.csv", "changed-file")]
    Path("out/settings.json").unlink()
    assert cli("verify", "out").code == 3


def test_a_rejected_pair_is_not_missed(cli, rows):
    Path("out", rows[0]["blur"]).unlink()
    assert "synth --reject" in cli("verify", "out").flat
    for seed in range(2):
        write(f"d/{seed}.mov", pan(seed))
    Path("no.txt").write_text(rows[0]["blur"])
    flags = "--window", 7, "--split", "test=0.5", "--reject", "no.txt"
    assert cli("synth", "d", "--out", "out", *flags).code == 0
    assert (problems(cli), len(manifest())) == ([], len(rows) - 1)
    Path("out", rows[0]["sharp"]).touch()
    assert problems(cli) == []
