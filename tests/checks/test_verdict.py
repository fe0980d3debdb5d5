"""The verdict rule and the Python interface."""

import io
import pickle
import subprocess
import sys

import numpy as np
import pytest

import hfps_audit
from fixtures.movie import Track, camera_tags, encoder_tag, keyed_tags, movie
from fixtures.readme_pictures import README, fresh_readme
from tests.support import HELD, PADDED, ROOT, UNIFORM, audit_bytes, audit_ticks, code_blocks, ids


@pytest.mark.parametrize(
    ("path", "settings", "verdict", "findings"),
    [
        (UNIFORM, {}, "pass", []),
        (UNIFORM, {"window": [7, 8]}, "fail", ["even-window"]),
        (UNIFORM, {"window": 8, "allow_even": True}, "pass", ["even-window"]),
        (UNIFORM, {"window": 481}, "fail", ["window-too-long"]),
        (UNIFORM, {"expect_fps": 242}, "pass", []),
        (UNIFORM, {"expect_fps": 243}, "fail", ["unexpected-rate"]),
        (UNIFORM, {"window": 8, "min_usable": 0.1}, "fail", ["even-window"]),
        (HELD, {"window": 7}, "fail", ["held-intervals"]),
        (HELD, {"window": 7, "min_usable": 0.3}, "pass", ["enough-usable", "held-intervals"]),
        (
            HELD,
            {"window": [7, 13], "min_usable": 0.3},
            "fail",
            ["too-few-usable", "held-intervals"],
        ),
        (PADDED, {"window": 7}, "unverified", ["re-encoded"]),
        (PADDED, {"window": 8}, "fail", ["even-window", "re-encoded"]),
        (PADDED, {"window": 7, "trust_encoded": True}, "pass", ["trust-granted"]),
        (UNIFORM.with_name("absent.mov"), {}, "error", ["not-found"]),
    ],
)
def test_verdict(path, settings, verdict, findings):
    result = hfps_audit.audit(path, **settings)
    assert (result.verdict, ids(result)) == (verdict, findings)


def test_untrusted_clip_feeds_no_min_usable():
    data = movie(Track(np.delete(np.arange(200) * 10, 50)), tags=encoder_tag("HandBrake"))
    result = audit_bytes(data, window=7, min_usable=0.1)
    assert (result.verdict, result.windows[0].usable, result.longest_window) == ("fail", 0, None)


def test_expected_rate_is_the_declared_capture_rate():
    data = movie(
        Track(np.arange(9) * 3000, 90000),
        tags=camera_tags() + keyed_tags({"com.android.capture.fps": 120.0}),
    )
    assert audit_bytes(data, expect_fps=120).verdict == "pass"
    assert audit_bytes(data, expect_fps=30).verdict == "fail"


def test_results_and_errors_survive_pickling():
    result = hfps_audit.audit(HELD, window=[7, 8], stride=4)
    assert pickle.loads(pickle.dumps(result)) == result
    assert (
        hfps_audit.audit(
            pickle.loads(pickle.dumps(hfps_audit.read_clip(HELD))), window=[7, 8], stride=4
        )
        == result
    )
    assert pickle.loads(pickle.dumps(hfps_audit.audit)) is hfps_audit.audit
    with pytest.raises(hfps_audit.NotAMovieError) as caught:
        hfps_audit.read_clip(io.BytesIO())
    assert pickle.loads(pickle.dumps(caught.value)).finding_id == "empty-file"


@pytest.mark.parametrize(
    "settings",
    [
        {"window": 0},
        {"window": "7"},
        {"window": 7.5},
        {"windows": 7},
        {"min_usable": 0.5},
        {"window": 7, "min_usable": 25},
        {"expect_fps": float("nan")},
        {"trust_encoded": "no"},
    ],
)
def test_wrong_settings_raise(settings):
    with pytest.raises(hfps_audit.SettingError):
        hfps_audit.audit(UNIFORM, **settings)


@pytest.mark.parametrize(
    ("ticks", "timescale", "words"),
    [
        ([0, 0.1, 0.2], 1, "whole"),
        ([0, 20, 10], 600, "sort"),
        ([0, 1, 2], 0, "timescale"),
        ([[0, 1]], 600, "flat"),
        ([0, np.nan], 600, "whole"),
    ],
)
def test_wrong_arrays_raise(ticks, timescale, words):
    with pytest.raises(hfps_audit.SettingError, match=words):
        hfps_audit.Clip.from_ticks(ticks, timescale)


def test_array_input_is_left_alone():
    ticks = np.arange(100, 200, 10)
    assert audit_ticks(ticks, window=np.int64(7)).verdict == "pass"
    assert ticks[0] == 100


def test_readme_shows_the_report_as_it_is():
    assert fresh_readme() == README.read_text("utf-8")


def test_python_page_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    for block in code_blocks("docs/python.md", "python"):
        exec(block, names)
    assert names["result"].verdict == "fail"


def test_every_public_name_loads_and_audit_stays_a_function():
    program = (
        "import hfps_audit.checks.batch as _, hfps_audit as h;"
        "assert all(callable(getattr(h, name)) for name in h.__all__)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
