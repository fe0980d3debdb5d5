"""`explain`, the figures, the HTML page and `atoms`."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from fixtures.movie import Track, atom, movie
from fixtures.timing import uniform_ticks
from hfps_audit.checks import verdict
from hfps_audit.model.results import Finding
from hfps_audit.report import figures, panels
from hfps_audit.timing.uniformity import measure_spacing
from tests.support import HELD, PADDED, UNIFORM, shared_clips, validate_report, write_clip


def test_text_leads_with_one_sentence(cli):
    outcome = cli("explain", HELD)
    assert outcome.code == 0
    assert outcome.out.splitlines()[3].startswith(
        "  Frames are lost in periodic clusters, every 22."
    )
    assert "P3 is what holds" in outcome.flat
    assert max(len(line) for line in outcome.out.splitlines() if ".mov" not in line) <= 80


def test_flicker_shows_in_every_text_report(cli, monkeypatch):
    note = Finding("flicker", "note", "the light flickers at 100 Hz")
    monkeypatch.setattr(verdict, "_rate_findings", lambda _: [note])
    shutil.copy(UNIFORM, "a.mov")
    assert "Light the light flickers at 100 Hz" in cli("a.mov").flat
    assert "light the light flickers at 100 Hz" in cli("explain", "a.mov").flat
    assert re.search(r"Flickering light: .*a\.mov", cli("explain", "a.mov", HELD).flat)


def test_json(cli):
    write_clip("frozen.mov", np.zeros(5, int))
    outcome = cli("explain", HELD, PADDED, UNIFORM, "frozen.mov", "zz.mov", "--format", "json")
    validate_report(outcome.json)
    held, _, uniform, _, absent = outcome.json["clips"]
    assert (outcome.code, held["holds"]["autocorrelation"][0]) == (3, 1)
    assert (uniform["holds"]["period_frames"], absent["holds"]) == (None, None)
    assert outcome.json["pooled"]["clips"] == 1


@pytest.mark.parametrize("command", ["check", "explain"])
def test_page_is_self_contained_and_inert(cli, command):
    write_clip("<img src=x onerror=a>\x1b.mov", [0, 10, 30, 40])
    write_clip("frozen.mov", np.zeros(5, int))
    cli(
        command,
        ".",
        HELD,
        UNIFORM,
        "absent.mov",
        "--window",
        7,
        "--report",
        "a.html",
        "--plots",
        "out/png",
    )
    page = Path("a.html").read_text("utf-8")
    assert "&lt;img src=x onerror=a&gt;\\x1b.mov" in page
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', page)
    )
    assert page.count("<img ") == 2 + 3 * 6
    assert "window 7 (command line)" in page
    images = sorted(Path("out/png").iterdir())
    assert [path.name for path in images][1:] == [
        "02-held.png",
        "03-frozen.png",
        "durations.png",
        "rates.png",
    ]
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in images)


def test_page_says_what_it_left_out(cli, monkeypatch):
    monkeypatch.setattr(figures, "MOST_FIGURES", 1)
    for name in "abc":
        write_clip(f"{name}.mov", [0, 10, 30, 40])
    assert "2 more uneven clips" in cli(".", "--report", "a.html", "--plots", "png").err
    assert "2 more are left out" in Path("a.html").read_text("utf-8")


def test_thinning_keeps_a_single_drop():
    spacing = measure_spacing(np.delete(uniform_ticks(864_000), 500_001), 2400)
    raster, residual = Figure().subplots(2)
    panels.raster(raster, spacing)
    panels.residual(residual, spacing)
    # 864,000 intervals in 40 × 160 cells are 135 a cell.
    assert np.flatnonzero(raster.images[0].get_array().filled(0)).tolist() == [500_000 // 135]
    high, _, low = residual.patches[-1].get_data()
    assert (high - low).max() >= 10


def test_atoms(cli):
    data, outcome = HELD.read_bytes(), cli("atoms", HELD)
    at = data.rindex(b"stts") - 4
    assert f"{at} {int.from_bytes(data[at : at + 4])} stts" in outcome.flat
    assert all(
        text in outcome.flat for text in ("timescale=2400", "900 samples", "handler_type=vide")
    )
    assert "pymp4" not in outcome.out
    assert outcome.code == 0


def test_atoms_shows_everything_up_to_the_damage(cli):
    data = HELD.read_bytes()
    Path("cut.mov").write_bytes(data[: data.rindex(b"stsz") + 50])
    outcome = cli("atoms", "cut.mov")
    assert outcome.code == 3
    assert re.search(r" ctts .* stsz DAMAGED", outcome.flat)


def test_atoms_inflates_and_limits_depth(cli):
    Path("a.mov").write_bytes(movie(Track(np.arange(5)), compressed=True))
    assert "stts 1 entries, 5 samples" in cli("atoms", "a.mov").flat
    nested = b""
    for _ in range(17):
        nested = atom(b"moov", nested)
    Path("a.mov").write_bytes(nested)
    outcome = cli("atoms", "a.mov")
    assert (outcome.code, outcome.out.count("moov")) == (3, 16)
    assert "limit of 16" in outcome.err


@pytest.mark.parametrize(("path", "_"), shared_clips())
def test_atoms_and_explain_on_shared_clips(cli, path, _):
    outcome = cli("atoms", path)
    assert (outcome.code, "moov" in outcome.out) == (0, True)
    assert cli("explain", path).code in (0, 3)
