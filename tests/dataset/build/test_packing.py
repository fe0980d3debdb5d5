"""Which continuous exposures are made where no `--step` places them."""

from pathlib import Path

import numpy as np
import pytest

from fixtures.footage import camera_track
from fixtures.movie import movie
from fixtures.timing import clustered_holds, sensor_ticks
from hfps_audit.dataset.build import screening
from tests.dataset.support import LOSSLESS, image, manifest, pan, snapshot, write

SYNTH = ("synth", "a.mov", "--continuous", "--out")


def labels(folder="out"):
    return [int(row["label"]) for row in manifest(folder)]


def flashing(frames, *flashes):
    pictures = pan(0, frames)
    for frame in flashes:
        pictures[frame] = (pictures[frame] * 0.85).astype(np.uint8)
    write("a.mov", pictures, encoding=LOSSLESS)


@pytest.mark.parametrize("size", [7, 13, 31])
def test_disjoint_exposures_use_most_of_a_held_clip(cli, size):
    slots = np.cumsum([0, *(1 + clustered_holds(240))])
    pictures = pan(0, slots[-1] + 1)
    write("a.mov", [pictures[slot] for slot in slots], sensor_ticks(np.diff(slots)))
    assert cli(*SYNTH, "out", "--window", size).err == ""
    assert np.diff(slots[labels()]).min() >= size
    assert len(labels()) * size > 0.9 * slots[-1]


def test_a_doubt_costs_only_the_labels_that_touch_it(cli):
    """Frame 7 spoils the time from 6 to 8, and an exposure reaches 2.5 to each side."""
    flashing(30, 7)
    outcome = cli(*SYNTH, "out", "--window", 5)
    assert labels() == [3, 11, 16, 21, 26]
    assert "pairs left out: 1 for unsure flow" in outcome.err
    assert cli("verify", "out").code == 0


def test_they_are_the_exposures_that_a_step_gives(cli):
    flashing(30, 7)
    cli(*SYNTH, "out", "--window", "4,5")
    cli(*SYNTH, "every", "--window", "4,5", "--step", 1)
    every = {row["blur"]: row for row in manifest("every")}
    assert len(manifest()) == 11  # at N = 4: 2, 10, 14, 18, 22 and 26
    for row in manifest():
        other = image(every[row["blur"]], "blur", "every")
        assert np.abs(image(row, "blur").astype(int) - other).max() <= 1


@pytest.mark.parametrize("lost", [slice(0, 1), slice(1, None, 2), slice(3, None), slice(None)])
def test_resuming_chooses_the_same(cli, lost):
    flashing(50, 7, 31)
    cli(*SYNTH, "out", "--window", "4,5", "--jobs", 1)
    whole = snapshot("out")
    for row in manifest()[lost]:
        Path("out", row["blur"]).unlink()
    cli(*SYNTH, "out", "--window", "4,5", "--jobs", 3)
    assert snapshot("out") == whole


def test_flow_is_computed_once_an_interval(cli, monkeypatch):
    follow, calls = screening.follow, []
    monkeypatch.setattr(screening, "follow", lambda *grays: calls.append(1) or follow(*grays))
    flashing(30, 7)
    cli(*SYNTH, "out", "--window", "4,5")
    assert len(calls) == 29


def test_no_exposure_spans_a_picture_that_cannot_be_decoded(cli):
    track = camera_track(pan(0, 30), np.arange(30) * 10, encoding={"keyint": 1})
    track.samples[7] = track.samples[7][:6] + bytes(len(track.samples[7]) - 6)
    Path("a.mov").write_bytes(movie(track))
    assert "for damage" in cli(*SYNTH, "out", "--window", 5).err
    assert len(labels()) >= 3
    assert all(abs(label - 7) > 3 for label in labels())
