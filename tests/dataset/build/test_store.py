"""The dataset folder: resuming, growing, and what it refuses."""

import errno
import json
import os
import shutil
import signal
import subprocess
import time
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import pytest
from filelock import FileLock

import hfps_audit
from fixtures.footage import camera_track
from fixtures.movie import movie
from hfps_audit.dataset.build import writer
from tests.dataset.support import FORMAT_1, FORMAT_2, manifest, pan, snapshot, write
from tests.support import (
    COMMAND,
    PADDED,
    code_blocks,
    validate_report,
)

SYNTH = ["synth", "shoot", "--window", 5, "--out"]


@pytest.fixture
def shoot(cli):
    for seed in range(3):
        write(f"shoot/{seed}.mov", pan(seed))
    assert cli(*SYNTH, "out").code == 0
    return snapshot("out")


@pytest.mark.parametrize(
    "flags", [["--step", "2"], ["--step", "3", "--continuous"], ["--continuous"]]
)
def test_killed_run_resumes_to_the_same_pixels(cli, flags):
    write("shoot/a.mov", pan(0, 240))
    write("shoot/b.mov", pan(1, 60))
    words = [*map(str, SYNTH[:-1]), *flags, "--split", "test=0.5", "--out"]
    cli(*words, "whole", "--jobs", 1)
    for images, jobs in ((20, "2"), (100, "3")):
        with subprocess.Popen(
            [*COMMAND, *words, "out", "--jobs", jobs], stdout=subprocess.DEVNULL
        ) as run:
            while run.poll() is None and len(list(Path("out").glob(".work/*/*.png"))) < images:
                time.sleep(0.002)
            run.kill()
        assert (run.returncode, Path("out/manifest.csv").exists()) == (-signal.SIGKILL, False)
    assert cli(*words, "out").code == 0
    assert snapshot("out") == snapshot("whole")


def test_interruption_at_any_step_of_the_delivery(cli, shoot, monkeypatch):
    replace, left = os.replace, 0

    def failing(*paths):
        nonlocal left
        if ".work" not in str(paths[1]) and (left := left - 1) == 0:
            raise KeyboardInterrupt
        replace(*paths)

    monkeypatch.setattr(os, "replace", failing)
    for step in (1, 2, 3, 30, 51, 52, 53, 54):
        left = step
        assert [cli(*SYNTH, step).code for _ in range(2)] == [130, 0]
        assert snapshot(str(step)) == shoot


def test_damaged_and_missing_images_are_made_again(cli, shoot):
    rows = manifest()
    os.truncate(f"out/{rows[0]['left']}", 100)
    Path("out", rows[5]["blur"]).unlink()
    untouched = Path("out", rows[1]["blur"]).stat().st_ino
    assert cli(*SYNTH, "out").code == 0
    assert (snapshot("out"), Path("out", rows[1]["blur"]).stat().st_ino) == (shoot, untouched)


def test_nothing_depends_on_where_it_lies(cli, shoot, tmp_path):
    shutil.copytree("shoot", "disk/shoot")
    Path("out").rename("moved")
    for footage, out in (
        ("./shoot/", "moved"),
        ("disk/shoot", "moved"),
        (tmp_path / "disk/shoot", "new"),
    ):
        assert cli("synth", footage, "--window", 5, "--out", out).code == 0
        assert snapshot(out) == shoot
    Path("shoot/0.mov").rename("shoot/renamed.mov")
    assert (cli(*SYNTH, "moved").code, snapshot("moved")) == (0, shoot)


def test_excluded_clip_keeps_its_pairs_until_it_is_pruned(cli, shoot):
    rows = manifest()
    outcome = cli(*SYNTH, "out", "--exclude", "0.mov")
    assert (outcome.code, manifest(), "--prune" in outcome.err) == (0, rows, True)
    report = json.loads(Path("out/audit.json").read_text())
    validate_report(report)
    assert [clip["path"] for clip in report["earlier_clips"]] == ["shoot/0.mov"]
    cli(*SYNTH, "out", "--exclude", "0.mov", "--prune")
    assert (manifest(), len(os.listdir("out/train/blur"))) == (rows[4:], 8)


def test_repaired_clip_replaces_its_pairs(cli, shoot):
    write("shoot/0.mov", pan(0), rotation=90)
    assert [cli(*SYNTH, out).code for out in ("out", "new")] == [0, 0]
    shutil.rmtree("out/.removed")
    assert snapshot("out") == snapshot("new") != shoot


def test_repair_that_changes_no_table_is_seen(cli, shoot):
    data = Path("shoot/0.mov").read_bytes()
    Path("shoot/0.mov").write_bytes(data[:500] + bytes(40) + data[540:])
    cli(*SYNTH, "new")
    Path("shoot/0.mov").write_bytes(data)
    assert cli(*SYNTH, "new").code == 0
    shutil.rmtree("new/.removed", ignore_errors=True)
    assert snapshot("new") == shoot


def test_clip_that_is_left_out_leaves_no_image(cli):
    track = camera_track(pan(0, 60), np.arange(60) * 10)
    track.ticks[50:] = np.sort(track.ticks[50:])  # its last pictures come at other times
    Path("a.mov").write_bytes(movie(track))
    assert cli("synth", "a.mov", PADDED, "--out", "out", "--window", 3).code == 3
    assert not list(Path("out").rglob("*.png"))


def test_refusals_change_nothing(cli, shoot):
    shutil.copytree(FORMAT_1, "old")
    refusals = {
        "gamma null, not 1.0": cli(*SYNTH, "out", "--gamma", 1),
        "other files": cli(*SYNTH, "shoot"),
        "format 1": cli(*SYNTH, "old"),
    }
    with FileLock("out/.lock"):
        refusals["another run"] = cli(*SYNTH, "out")
    Path("out/.lock").unlink(missing_ok=True)
    write("shoot/0.mov", pan(9))
    refusals["another recording"] = cli(*SYNTH, "out")
    assert {words: (r.code, words in r.err) for words, r in refusals.items()} == dict.fromkeys(
        refusals, (2, True)
    )
    assert (snapshot("out"), snapshot("old")) == (shoot, snapshot(FORMAT_1))
    assert cli("verify", "out").code == 0


def test_folder_of_format_2_opens_and_keeps_every_pair_and_its_behaviour(cli):
    shutil.copytree(FORMAT_2, ".", dirs_exist_ok=True)
    before, images = manifest("pairs"), list(hfps_audit.open_dataset("pairs"))
    assert sum(float(row["motion_px"]) < 1 for row in before) >= 1
    assert cli("verify", "pairs").code == 0
    Path("pairs", before[0]["blur"]).unlink()
    write("shoot/still.mov", [pan(5)[0]] * 10)
    assert cli(*SYNTH, "pairs", "--split", "test=0.5").code == 0
    *earlier, one, other = manifest("pairs")
    assert [{name: row[name] for name in before[0]} for row in earlier[1:]] == before[1:]
    assert one["path"] == other["path"] == "shoot/still.mov"
    for old, new in zip(images, hfps_audit.open_dataset("pairs"), strict=False):
        assert np.abs(old["blur"].astype(int) - new["blur"]).max() <= 1
    assert cli("verify", "pairs").code == 0


def test_rerun_keeps_the_users_text_in_the_readme(cli, shoot):
    with Path("out/README.md").open("a") as readme:
        readme.write("\n## Licence\n\nCC BY 4.0\n")
    write("shoot/3.mov", pan(3))
    cli(*SYNTH, "out")
    assert all(text in Path("out/README.md").read_text() for text in ("CC BY 4.0", "16 pairs"))


def test_full_disk_resumes_to_the_same_pixels(cli, shoot, monkeypatch):
    write_output, calls = writer.write_output, count()

    def filling(path, content):
        if next(calls) == 30:
            raise OSError(errno.ENOSPC, "No space left on device")
        write_output(path, content)

    monkeypatch.setattr(writer, "write_output", filling)
    outcome = cli(*SYNTH, "new", "--jobs", 1)
    assert (outcome.code, "No space" in outcome.err) == (3, True)
    assert "about 8 pairs" in cli(*SYNTH, "new").out  # one clip was finished
    assert snapshot("new") == shoot


@pytest.mark.parametrize("form", ["{name}", "out/train/blur/{name}.png", ' "left\\{name}.png" '])
def test_rejected_pair_stays_out(cli, shoot, form):
    bad, *rest = manifest()
    Path("out", bad["blur"]).unlink()
    Path("bad.txt").write_text(
        f"\ufeff# soft\r\n{form.format(name=Path(bad['blur']).stem)}\r\n\r\n"
    )
    for flags in (["--reject", "bad.txt"], [], ["--reject", "bad.txt"]):
        assert "1 for being rejected" in cli(*SYNTH, "out", *flags).err
        assert (manifest(), cli("verify", "out").code) == (rest, 0)
    assert cli(*SYNTH, "new", "--reject", "bad.txt").code == 0
    assert manifest("new") == rest


def test_mistyped_rejection_is_refused(cli, shoot):
    Path("bad.txt").write_text(Path(manifest()[0]["blur"]).stem.replace("000002", "000001"))
    outcome = cli(*SYNTH, "out", "--reject", "bad.txt")
    assert (outcome.code, "has no pair" in outcome.err, snapshot("out")) == (2, True, shoot)


def test_odd_name_stays_in_one_row(cli):
    cli("synth", write("=a\rb,\n.mov", pan(0)), "--out", "out", "--window", 21)
    assert [row["path"] for row in manifest()] == ["./=a\rb,\n.mov"]
    assert hfps_audit.open_dataset("out").records[0].path == "./=a\rb,\n.mov"


def test_readme_gives_the_command(cli, shoot):
    (line,) = (x for x in Path("out/README.md").read_text().splitlines() if "FOOTAGE" in x)
    assert cli(*line.replace("FOOTAGE", "shoot").replace("DIR", "again").split()[1:]).code == 0
    assert snapshot("again") == shoot


def test_dask_recipe_builds_the_same_dataset(shoot, tmp_path):
    from dask.distributed import Client

    names = {}
    exec(code_blocks("docs/datasets.md", "python")[-1], names)
    with Client(
        n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    ) as client:
        summary = names["build"](client, str(tmp_path / "shoot"), str(tmp_path / "cluster"), 5)
    assert (summary.pairs, snapshot("cluster")) == (12, shoot)


def stills(folder, pictures):
    """Uncompressed, so that every take has the same frame sizes."""
    Path(folder).mkdir(parents=True)
    for number, picture in enumerate(pictures):
        cv2.imwrite(f"{folder}/{number}.bmp", picture)
    Path(folder, "t.txt").write_text(
        "time_ms\n" + "".join(f"{4 * n}\n" for n in range(len(pictures)))
    )
    return [folder, "--times", "{dir}/t.txt", "--window", 5, "--out", "out"]


def test_another_take_with_the_same_name_and_table_deletes_nothing(cli):
    assert cli("synth", *stills("day1/cam", pan(0))).code == 0
    before, second = snapshot("out"), stills("day2/cam", pan(1))
    assert (cli("synth", *second).code, snapshot("out")) == (2, before)
    assert "were replaced" in cli("synth", *second, "--prune").err


def test_worse_copy_deletes_nothing(cli, shoot):
    rows, data = manifest(), Path("shoot/0.mov").read_bytes()
    write("shoot/0.mov", pan(0), edits=[(150, 0)])
    assert "a fuller copy" in cli(*SYNTH, "out").err
    for broken in (
        data[:28] + bytes(data.index(b"moov") - 32) + data[data.index(b"moov") - 4 :],
        data[:900],
    ):
        Path("shoot/0.mov").write_bytes(broken)
        assert (cli(*SYNTH, "out", "--prune").code, manifest()) == (3, rows)


def test_prune_works_when_no_clip_is_left(cli, shoot):
    outcome = cli(*SYNTH, "out", "--expect-fps", 30, "--prune")
    assert (outcome.code, manifest(), "were removed" in outcome.err) == (1, [], True)


@pytest.mark.parametrize("paths", [["shot"], ["shoot/0.mov", "empty"], ["shoot/0.mov", "no.mov"]])
def test_path_without_a_clip_prunes_nothing(cli, shoot, paths):
    Path("empty").mkdir()
    Path("list.txt").write_text("\n".join(paths))
    for words in (paths, ["--files-from", "list.txt"]):
        outcome = cli("synth", *words, "--window", 5, "--out", "out", "--prune")
        assert (outcome.code, paths[-1] in outcome.err, snapshot("out")) == (2, True, shoot)


def test_pruned_pairs_are_kept_as_a_dataset(cli, shoot):
    before = list(hfps_audit.open_dataset("out"))[:4]
    outcome = cli(*SYNTH, "out", "--exclude", "0.mov", "--prune")
    (kept,) = Path("out/.removed").iterdir()
    assert (str(kept) in outcome.err, cli("verify", "out").code) == (True, 0)
    np.testing.assert_equal(list(hfps_audit.open_dataset(kept)), before)


def test_manifest_from_a_spreadsheet(cli, shoot):
    path = Path("out/manifest.csv")
    header, *rows = path.read_text().splitlines()
    path.write_text("\ufeff" + "\r\n".join([header, *rows[::-1], "," * header.count(",")]))
    assert cli("verify", "out").code == 0
    path.write_text("\n".join([header, rows[0].replace(",0,2,4,", ",1,2,4,"), *rows[:0:-1]]))
    assert (cli(*SYNTH, "out").code, snapshot("out")) == (0, shoot)
    path.write_text("\n".join(f"{line},mine" for line in (header, *rows)))
    assert "column mine" in cli(*SYNTH, "out").err


def test_images_of_two_depths_are_refused(cli):
    words = stills("cam", pan(0))
    for number in range(21):
        Path(f"cam/{number}.bmp").unlink()
        cv2.imwrite(f"cam/{number}.png", pan(0)[number].astype("u2" if number > 9 else "u1"))
    assert "bit depth changes" in cli("synth", *words, "--min-motion", 0).err


def test_killed_run_leaves_no_worker_behind(cli):
    for seed in range(20):
        write(f"shoot/{seed}.mov", pan(seed))
    cli(*SYNTH, "whole", "--jobs", 1)
    command = [*COMMAND, *map(str, SYNTH), "out", "--jobs", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        while run.poll() is None and not list(Path("out").glob(".work/*.jsonl")):
            time.sleep(0.002)
        run.kill()
        run.communicate(timeout=60)  # the pipe closes only when every worker has gone
    assert run.returncode == -signal.SIGKILL
    assert subprocess.run(command, capture_output=True).returncode == 0
    assert snapshot("out") == snapshot("whole")
