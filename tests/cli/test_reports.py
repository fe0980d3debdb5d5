"""Machine formats, hostile names, and outputs that cannot be written."""

import html
import json
import os
import resource
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

from fixtures.movie import camera_tags
from hfps_audit.model.findings import FINDINGS
from tests.support import COMMAND, HELD, PADDED, ROOT, UNIFORM, rows_of, validate_report, write_clip

EVERYTHING = [
    UNIFORM,
    HELD,
    PADDED,
    "absent.mov",
    "--window",
    "7,999",
    "--stride",
    4,
    "--blur-px",
    30,
]


def test_json_meets_its_schema(cli):
    write_clip("frozen.mov", np.zeros(5, int))
    outcome = cli(*EVERYTHING, "frozen.mov", "--format", "json")
    validate_report(outcome.json)
    paths = [clip["path"] for clip in outcome.json["clips"]]
    assert (paths, len(paths), outcome.json["verdict"]) == (sorted(paths), 5, "error")
    validate_report(cli(os.mkdir("none") or "none", "--format", "json").json)


def test_one_run_writes_every_report(cli):
    reports = [f"--report=audit.{suffix}" for suffix in ("json", "CSV", "xml", "md")]
    outcome = cli(
        UNIFORM, HELD, PADDED, "absent.mov", "--window", 7, "--format", "github", *reports
    )
    assert (outcome.code, outcome.out.count("::error file=")) == (3, 3)
    assert len(json.loads(Path("audit.json").read_text())["clips"]) == 4

    rows = {Path(row["path"]).name: row for row in rows_of(Path("audit.CSV").read_text())}
    assert (rows["uniform.mov"]["usable_7"], rows["absent.mov"]["frames"]) == ("474", "")

    suite = ElementTree.parse("audit.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["4", "2", "1"]
    cases = {Path(case.get("name")).name: [c.tag for c in case] for case in suite.iter("testcase")}
    assert cases == {
        "uniform.mov": [],
        "held.mov": ["failure"],
        "padded.mp4": ["failure"],
        "absent.mov": ["error"],
    }

    for text in (outcome.out, *(Path(f"audit.{s}").read_text() for s in ("CSV", "xml", "md"))):
        assert "window 7 (command line)" in text


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("=1+1.mov", "=1+1.mov"),
        ("[red] a&b.mov", "[red] a&b.mov"),
        ("a\n::error::b.mov", r"a\n::error::b.mov"),
        ("\x1b[2Ja\u202e.mov", r"\x1b[2Ja\u202e.mov"),
        ("<b>*a*|`b`[c](d) :smile:,50%.mov", "<b>*a*|`b`[c](d) :smile:,50%.mov"),
        ("caf\udce9.mov", r"caf\udce9.mov"),
    ],
)
def test_names_and_tags_stay_text(cli, name, shown):
    write_clip(name, [0, 10, 30, 40, 50], tags=camera_tags("=cmd|\x1b[31m[bold]"))
    text = cli(name, "--report", "r.csv", "--report", "r.xml", "--report", "r.md").out
    assert shown in text
    assert "\x1b" not in text + cli(name, UNIFORM).out

    (row,) = rows_of(Path("r.csv").read_text())
    assert (row["path"].removeprefix("./"), row["model"]) == (shown, r"'=cmd|\x1b[31m[bold]")
    assert row["path"][0] != "="
    assert next(ElementTree.parse("r.xml").iter("testcase")).get("name") == shown
    rendered = MarkdownIt().enable("table").render(Path("r.md").read_text())
    assert f"<td>{html.escape(shown, quote=False)}</td>" in rendered

    annotation, _ = cli(name, "--format", "github").out.splitlines()
    assert annotation.split("::")[1].count(",") == 1


@pytest.mark.parametrize("target", ["absent/r.json", "folder.json", "list.csv", "link.json"])
def test_bad_report_path_is_refused_before_any_work(cli, target):
    os.mkdir("folder.json")
    os.link(shutil.copy(UNIFORM, "a.mov"), "link.json")
    Path("list.csv").write_text("a.mov")
    outcome = cli("--files-from", "list.csv", "--report", target)
    assert (outcome.code, outcome.out) == (2, "")
    assert f"cannot write {target}" in outcome.err
    assert (Path("a.mov").read_bytes(), Path("list.csv").read_text()) == (
        UNIFORM.read_bytes(),
        "a.mov",
    )


def test_output_never_replaces_a_video(cli):
    shutil.copy(HELD, "other.mov")
    assert cli("timestamps", UNIFORM, "--output", "other.mov").code == 2
    assert Path("other.mov").read_bytes() == HELD.read_bytes()


def test_full_disk_leaves_the_earlier_file(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    done = subprocess.run(
        [*COMMAND, "timestamps", HELD, "--output", tmp_path / "out.csv"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "cannot write" in done.stderr
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out.csv", "earlier")]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_full_standard_output():
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*COMMAND, UNIFORM], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        3,
        "hfps-audit: cannot write the output: No space left on device\n",
    )


def test_named_pipes_do_not_hang(cli):
    os.mkfifo("pipe.mov")
    os.mkfifo("pipe.json")
    assert "this is a pipe" in cli(".").flat
    outcome = cli(UNIFORM, "--report", "pipe.json")
    assert outcome.code == 3
    assert "cannot write pipe.json" in outcome.err


def test_every_finding_is_documented():
    page = (ROOT / "docs" / "findings.md").read_text("utf-8")
    assert [name for name in FINDINGS if f"| `{name}` |" not in page] == []
