"""Files from other people's cameras and muxers, against ffprobe's figures."""

import re

import pytest

import hfps_audit
from tests.support import SHARED, needs_shared, shared_clips

pytestmark = needs_shared


@pytest.mark.parametrize(("path", "expected"), shared_clips())
def test_meets_expectation(path, expected):
    result = hfps_audit.audit(path)
    assert result.trusted == {"camera": True, "unproven": False}.get(
        expected["trust"], result.trusted
    )
    if expected["expect"] == "values":
        for name in ("track_id", "timescale", "frames", "span_ticks"):
            assert getattr(result, name) == int(expected[name]), name
        assert result.timing.residual_ticks == pytest.approx(
            float(expected["residual_ticks"]), abs=1e-3
        )
        assert (result.timing.timing_class == "uniform") == (expected["uniform"] == "yes")
    elif expected["expect"] == "no-pass":
        assert result.verdict == "error"
        assert result.findings[0].id in ("no-video", "too-few-frames", "truncated")
    else:
        # ffprobe is no guide here, so the count is that of the first size table that has any.
        counts = re.findall(rb"(?s)(?:stsz.{8}|trun.{4})(.{4})", path.read_bytes())
        assert result.frames == next(filter(None, map(int.from_bytes, counts)))


@pytest.mark.parametrize(
    ("name", "model", "capture_fps", "trusted"),
    [
        ("iphonexr-livephoto-a.mov", "iPhone XR", None, True),
        ("android-slowmo240-remuxed.mp4", None, 240, False),
        ("samsung-sef-slowmo240-reencoded.mp4", None, 240, False),
        ("apple-ts30-last-duration.mp4", None, None, False),
        ("pixel7-remuxed.mp4", None, None, False),
    ],
)
def test_source_facts(name, model, capture_fps, trusted):
    result = hfps_audit.audit(SHARED / "clips" / name)
    assert (result.source.model, result.capture_fps, result.trusted) == (
        model,
        capture_fps,
        trusted,
    )
