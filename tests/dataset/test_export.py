"""`export`, read back as the loaders that it is named for read it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import hfps_audit
from tests.dataset.support import manifest, pan, snapshot, write
from tests.support import HELD

GOPRO = ("export", "out", "--layout", "gopro", "--out", "gopro")


@pytest.fixture
def pairs(cli):
    for seed in range(2):
        write(f"d/{seed}.mov", pan(seed))
    hfps_audit.synth("d", "out", window=7, split={"test": 0.5})
    return manifest()


def test_gopro_loaders_find_every_pair(cli, pairs):
    """The authors' loader sorts the files below folders called blur_gamma, and those of sharp."""
    assert cli(*GOPRO).code == 0
    for split in ("train", "test"):
        rows = [row for row in pairs if row["split"] == split]
        assert len(rows) == 3
        for folder, kind in (("blur_gamma", "blur"), ("blur", "blur"), ("sharp", "sharp")):
            found = sorted(Path("gopro", split).glob(f"*/{folder}/*"))
            assert [p.read_bytes() for p in found] == [
                Path("out", row[kind]).read_bytes() for row in rows
            ]


def test_editing_an_export_changes_nothing_else(cli, pairs):
    before = snapshot("out")
    cli(*GOPRO)
    for path in Path("gopro").rglob("*.png"):
        assert path.stat().st_nlink == 1
        os.truncate(path, 9)
    assert snapshot("out") == before


def test_links_are_made_on_request(cli, pairs):
    cli(*GOPRO, "--link")
    (label,) = Path("gopro").glob(f"*/*/sharp/{Path(pairs[0]['sharp']).name}")
    assert label.samefile(Path("out", pairs[0]["sharp"]))


def test_vimeo_lists_hold_only_centred_triplets(cli):
    cli("synth", HELD, "--out", "out", "--stride", 4, "--step", 50, "--split", "test=*")
    assert cli(*GOPRO).code == 2
    outcome = cli("export", "out", "--layout", "vimeo90k", "--out", "v")
    rows = {f"00001/{number:04d}": row for number, row in enumerate(manifest(), 1)}
    centred = [name for name, row in rows.items() if 0.45 <= float(row["t_true"]) <= 0.55]
    others = [name for name in rows if name not in centred]
    assert min(len(centred), len(others)) > 2
    assert f"{len(others)} with t over 0.05" in outcome.err
    assert Path("v/tri_trainlist.txt").read_text() == ""
    assert Path("v/tri_testlist.txt").read_text().splitlines() == centred
    assert Path("v/tri_testlist_t_true.txt").read_text().splitlines() == [
        f"{name} {rows[name]['t_true']}" for name in centred + others
    ]
    for top, names in (("sequences", rows), ("target", centred)):
        assert {p: p.read_bytes() for p in Path("v", top).rglob("*.png")} == {
            Path("v", top, name, f"im{at}.png"): Path("out", rows[name][kind]).read_bytes()
            for name in names
            for at, kind in enumerate(("left", "sharp", "right"), 1)
        }


def test_a_dataset_without_left_and_right(cli):
    hfps_audit.synth(write("a.mov", pan(0)), "out", window=7, images=["blur", "sharp"])
    assert (cli(*GOPRO).code, cli("score", "out", "out/train/blur").code) == (0, 0)
    for words in ("export out --layout vimeo90k --out v", "score out out --task interpolate"):
        outcome = cli(*words.split())
        assert (outcome.code, "needs left and right" in outcome.err) == (2, True)
    assert "holds no pair that synth made" in cli("export", "gopro", *GOPRO[2:-1], "x").err


def test_export_appears_whole_or_not_at_all(cli, pairs):
    assert [cli(*GOPRO[:-1], out).code for out in ("d", "out/x")] == [2, 2]
    os.truncate(f"out/{pairs[-1]['blur']}", 9)
    outcome = cli(*GOPRO)
    assert (outcome.code, pairs[-1]["blur"] in outcome.err) == (3, True)
    assert sorted(os.listdir()) == ["d", "out"]


def test_a_killed_export_leaves_nothing_hidden_or_lasting(cli, pairs):
    program = (
        "import os, hfps_audit;"
        "hfps_audit.export('out', 'gopro', 'gopro', lambda *_: os.kill(os.getpid(), 9))"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL
    (draft,) = set(os.listdir()) - {"d", "out"}
    assert draft.startswith("gopro.unfinished-")
    os.mkdir("gopro.unfinished-notes")
    assert cli(*GOPRO).code == 0
    assert sorted(os.listdir()) == ["d", "gopro", "gopro.unfinished-notes", "out"]
