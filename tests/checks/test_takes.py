"""Several takes compared: what parts them, and the tests across them."""

import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from fixtures.movie import encoder_tag, keyed_tags
from fixtures.timing import held_ticks, sensor_ticks, uniform_ticks
from hfps_audit.checks.take_evidence import weigh_takes
from hfps_audit.checks.takes import compare_takes
from hfps_audit.model.clip import Origin
from tests.support import audit_ticks, rows_of, validate_report, write_clip


def take(name, is_held, model="iPhone 17 Pro", day=17, fps=239.9, **track):
    facts = {"make": "Apple", "model": model, "creationdate": f"2031-05-{day}T14:00:00+0200"}
    tags = keyed_tags({f"com.apple.quicktime.{key}": value for key, value in facts.items()})
    ticks = held_ticks(300, onset=120, fps=fps) if is_held else uniform_ticks(900, fps)
    write_clip(name, ticks, tags=tags, **track)


def pooled(cli):
    report = cli("explain", ".", "--format", "json").json
    validate_report(report)
    return report["pooled"]


@pytest.mark.parametrize(
    ("uneven", "expected"),
    [
        ({}, []),
        ({"model": "iPhone 13"}, ["model"]),
        ({"format": b"hvc1"}, ["codec"]),
        ({"size": (1280, 720)}, ["size"]),
        ({"fps": 119.9}, ["rate"]),
        ({"fps": 239.3}, []),
        ({"day": 29, "size": (1280, 720)}, ["size", "day"]),
    ],
)
def test_every_attribute_that_fits_is_named(cli, uneven, expected):
    for number in range(3):
        take(f"{number}.mov", number == 1, **(uneven if number == 1 else {}))
    assert pooled(cli)["separated_by"] == expected
    text = cli("explain", ".").flat
    assert re.findall(r"in (\w+) \(", text) == expected
    assert ("Nothing parts" in text) == (not expected)
    assert "rests on 1 uneven and 2 even takes" in text


def test_value_on_both_sides_parts_nothing(cli):
    take("a.mov", True, size=(1280, 720))
    take("b.mov", True)
    take("c.mov", False)
    found = pooled(cli)
    assert found["separated_by"] == []
    assert [(g["size"], g["rate"], g["even"], g["uneven"]) for g in found["groups"]] == [
        ("1280×720", 240, [], ["a.mov"]),
        ("1920×1080", 240, ["c.mov"], ["b.mov"]),
    ]


def test_exports_trims_and_broken_files_do_not_blur_the_answer(cli):
    take("a.mov", True)
    take("b.mov", False, size=(1280, 720))
    write_clip("export.mov", np.arange(99) * 10, tags=encoder_tag("HandBrake"))
    write_clip("trim.mov", np.delete(uniform_ticks(300), 298), size=(1280, 720))
    Path("empty.mov").touch()
    assert pooled(cli)["separated_by"] == ["size"]
    outcome = cli("explain", ".")
    assert re.search(r"Not read .*: empty.mov Not compared.*: export.mov", outcome.flat)
    assert outcome.code == 3


def test_unknown_value_parts_nothing():
    results = [audit_ticks(held_ticks(99)), audit_ticks(uniform_ticks(99))]
    results[0] = replace(results[0], source=Origin(model="A"))
    assert compare_takes(results).separated_by == []


def test_chapters_count_as_one_take(cli):
    for name in ("GX010001", "GX020001", "GX010002"):
        take(f"{name}.MP4", name.endswith("1"))
    text = cli("explain", ".").flat
    assert "rests on 1 uneven and 1 even take" in text
    assert "Chapters of GX010001: GX010001.MP4, GX020001.MP4" in text


def test_eight_takes_in_the_terminal_the_page_and_the_csv(cli):
    for number in range(8):
        take(f"d/IMG_000{number}.MOV", number > 4, day=29 if number > 4 else 17)
    text = cli("explain", "d", "--report", "a.html", "--report", "a.csv", "--report", "a.json").out
    lines = text.splitlines()
    assert (len(lines) <= 40, max(map(len, lines)) <= 80) == (True, True)
    row = r"IMG_0007.MOV iPhone 17 Pro H.264 1920×1080 240 2 1\.\d s 2\d\.\d% 0\.5 s"
    assert re.fullmatch(row, " ".join(lines[8].split()))
    assert "supported Frames are missing: 3 of 3 takes" in " ".join(text.split())
    page, table, report = (Path(f"a.{kind}").read_text("utf-8") for kind in ("html", "csv", "json"))
    assert "day (day 2 against day 1)" in page
    assert not re.search("2031-|22416|22428", text + table + report + re.sub("base64.*", "", page))
    last = rows_of(table)[-1]
    assert [last[name] for name in ("codec", "width", "height")] == ["H.264", "1920", "1080"]
    assert float(last["onset_seconds"]) == pytest.approx(120 / 239.9, abs=0.001)
    assert float(last["span_seconds"]) == pytest.approx(int(last["span_ticks"]) / 2400, abs=1e-6)


def weighed(results):
    return {line.id: line for line in weigh_takes(compare_takes(results), [])}


def losing(seed, first_share, last_share, frames=4000):
    shares = np.linspace(first_share, last_share, frames)
    return audit_ticks(sensor_ticks(1 + (np.random.default_rng(seed).random(frames) < shares)))


def test_drift_by_decile():
    rising = [losing(seed, 0.1, 0.4) for seed in range(7)]
    line = weighed(rising)["drift"]
    assert line.outcome == "supported"
    # Seven changes of one sign: 2 of the 2^7 ways.
    assert line.figures["p_value"] == pytest.approx(2 / 128, abs=0.004)
    assert (line.figures["first_decile"], line.figures["last_decile"]) == pytest.approx(
        (0.12, 0.38), abs=0.02
    )
    assert weighed(rising[:5])["drift"].outcome == "cannot tell"
    mixed = rising[:4] + [losing(seed, 0.4, 0.2) for seed in range(2)]
    assert weighed(mixed)["drift"].outcome == "not supported"


def test_a_late_onset_is_neither_drift_nor_a_rise_with_length():
    lines = weighed([audit_ticks(held_ticks(900 * n, n, onset=430)) for n in range(2, 12)])
    assert (lines["drift"].outcome, lines["length"].outcome) == ("not supported",) * 2


def test_short_takes_whose_clusters_fall_alike_show_no_drift():
    results = [audit_ticks(held_ticks(100, seed)) for seed in range(12)]
    line = weighed(results)["drift"]
    assert (line.figures["p_value"] < 0.05, line.outcome) == (True, "not supported")


def test_a_small_change_counts_for_nothing_however_steady():
    drift = weighed([losing(seed, 0.3, 0.33, 80_000) for seed in range(7)])["drift"]
    rise = weighed([losing(n, 0.3 + n / 150, 0.3 + n / 150, 50_000 * n) for n in range(1, 7)])
    for line in (drift, rise["length"]):
        assert (line.figures["p_value"] < 0.05, line.outcome) == (True, "not supported")


@pytest.mark.parametrize(("sign", "outcome"), [(1, "supported"), (-1, "not supported")])
def test_rise_with_length(sign, outcome):
    shares = {n: 0.25 + sign * 0.05 * (n - 3) for n in range(1, 6)}
    results = [losing(n, share, share, 3000 * n) for n, share in shares.items()]
    line = weighed(results)["length"]
    assert (line.outcome, line.figures["spearman"]) == (outcome, pytest.approx(sign))
    assert line.figures["p_value"] == pytest.approx(2 / 120, abs=0.004)
    assert weighed(results[:4])["length"].outcome == "cannot tell"


def filmed(is_held, brightness, step_px, width=1000):
    result = audit_ticks(held_ticks(60) if is_held else uniform_ticks(60))
    motion = SimpleNamespace(brightness=brightness, step_px=step_px)
    return replace(result, motion=motion, source=Origin(width=width, height=1), nominal_fps=240)


@pytest.mark.parametrize(
    ("uneven", "even", "outcome"),
    [
        ([40, 50, 60], [100, 110, 120, 130, 140], "supported"),
        ([200, 210, 220], [100, 110, 120, 130, 140], "not supported"),
        ([40, 110, 60, 125], [100, 110, 120, 130, 140], "not supported"),
    ],
)
def test_brightness_against_every_way_to_split_the_takes(uneven, even, outcome):
    results = [filmed(True, level, 2, 2000) for level in uneven]
    lines = weighed(results + [filmed(False, level, 1) for level in even])
    levels = uneven + even

    def distance(chosen):
        others = [level for at, level in enumerate(levels) if at not in chosen]
        return abs(sum(np.sign(levels[at] - other) for at in chosen for other in others))

    ways = [distance(chosen) for chosen in combinations(range(len(levels)), len(uneven))]
    exact = np.mean(np.array(ways) >= ways[0])
    assert lines["brightness"].outcome == outcome
    assert lines["brightness"].figures["p_value"] == pytest.approx(exact, abs=0.01)
    # Twice the pixels in a picture twice as wide is the same motion.
    assert lines["scene-motion"].figures == {"uneven": 0.24, "even": 0.24, "p_value": 1}


def test_scene_motion_counts_either_way():
    for speed in (0.1, 9):
        results = [filmed(n < 4, 100, (speed if n < 4 else 1) + n / 100) for n in range(8)]
        assert weighed(results)["scene-motion"].outcome == "supported"


def test_an_absolute_path_beside_a_relative_one_stays_whole(cli):
    take("a.mov", True)
    take("b.mov", False)
    assert f" {Path('a.mov').resolve()} " in cli("explain", Path("a.mov").resolve(), "b.mov").out
