"""The note on flicker: its depth, and the mains that would explain it."""

import re

import numpy as np
import pytest

import hfps_audit
from fixtures.footage import camera_track
from fixtures.movie import movie
from fixtures.timing import clustered_holds
from hfps_audit.motion.changes import Changes
from hfps_audit.motion.flicker import describe_flicker
from tests.motion.support import pan
from tests.support import SHARED, needs_shared


def described(light, fps, slots=None):
    changes = Changes.unmeasured(len(light))
    changes.light_change[:] = np.diff(np.log(light))
    return describe_flicker(changes, np.ones(len(light) - 1) if slots is None else slots, fps)


def lamp(hz, fps, depth=0.1, times=None):
    times = np.arange(700) if times is None else times
    return 1 + depth * np.cos(2 * np.pi * hz / fps * times)


@pytest.mark.parametrize(
    ("hz", "fps", "ending"),
    [
        (100, 240, ", likely at 100 Hz, from 50 Hz mains"),
        (120, 240, ", likely at 120 Hz, from 60 Hz mains"),
        (120, 1000, ", likely at 120 Hz, from 60 Hz mains"),
        (100, 120, ", likely at 100 Hz, from 50 Hz mains"),  # seen as 20 Hz
        (120, 100, ", likely at 120 Hz, from 60 Hz mains"),
        (100, 220, ", likely at 100 Hz, from 50 Hz mains, or at 120 Hz, from 60 Hz mains"),
        (60, 240, " every 4 frames"),
    ],
)
def test_depth_and_mains(hz, fps, ending):
    assert described(lamp(hz, fps), fps) == f"the light flickers by ±10%{ending}"


def test_phase_carries_across_held_intervals():
    slots = 1.0 + clustered_holds(600)
    light = lamp(100, 240, 0.2, np.append(0, slots.cumsum()))
    assert re.search("±(19|20|21)%, likely at 100 Hz", described(light, 240, slots))


@pytest.mark.parametrize(
    "light",
    [
        np.ones(300),
        lamp(100, 240, depth=0.006),
        lamp(100, 240)[:8],
        np.linspace(1, 3, 300),  # a fade
        1.0 + (np.arange(300) > 100),  # a lamp is switched on
        1.0 + (np.arange(300) == 100),  # a flash
        np.random.default_rng(0).uniform(0.8, 1.2, 300),
        np.random.default_rng(0).uniform(0.8, 1.2, 40),
    ],
)
def test_other_changes_of_light_are_no_flicker(light):
    assert described(light, 240) is None


def test_faint_flicker_is_named():
    assert "±2%" in described(lamp(100, 240, depth=0.02), 240)


@pytest.mark.parametrize(("ticks", "capture_fps"), [(10, None), (80, 240)])
def test_bands_of_a_rolling_shutter_are_a_note_on_a_clip_that_passes(tmp_path, ticks, capture_fps):
    rows = np.linspace(0, 1, 96)[:, None]  # a whole cycle, so the mean brightness is steady
    pictures = [pan(2 * t) * lamp(100, 240, 0.15, t + 2.4 * rows) for t in range(48)]
    track = camera_track([picture.astype(np.uint8) for picture in pictures], np.arange(48) * ticks)
    (tmp_path / "a.mov").write_bytes(movie(track))
    result = hfps_audit.audit(
        tmp_path / "a.mov", decode=True, trust_encoded=True, capture_fps=capture_fps
    )
    (note,) = (finding for finding in result.findings if finding.id == "flicker")
    assert result.verdict == "pass"
    assert re.fullmatch(r"the light flickers by ±1[1-5]%, likely at 100 Hz, .*", note.message)


@needs_shared
def test_shared_case():
    result = hfps_audit.audit(SHARED / "cases" / "pictures" / "flicker.mov", decode=True)
    assert "100 Hz" in dict(result.motion.notes)["flicker"]
