"""The verdict's statistics, on made-up measurements."""

import re

import numpy as np
import pytest

from hfps_audit.evaluate.label_offset.causes import Sampled
from hfps_audit.evaluate.label_offset.conclusions import conclude
from hfps_audit.evaluate.label_offset.estimates import Estimate
from hfps_audit.evaluate.label_offset.pair_offset import PairOffset, Shift


def findings(means, noise=0.003, error=0.004, signed=True, per_sequence=10**6, seed=0, step=1):
    shares = np.random.default_rng(seed).normal(means, noise).tolist()
    offsets = [
        PairOffset(abs(x), x if signed else None, abs(x) - error, error, 20, step) for x in shares
    ]
    pairs = [
        Sampled(at, f"{at}.png", f"s{at // per_sequence}", "measured", offset)
        for at, offset in enumerate(offsets)
    ]
    return conclude(pairs, [])[0]


def severities(trials, *args, **options):
    return [findings(*args, **options, seed=seed)[0].severity for seed in range(trials)]


@pytest.mark.parametrize(("freedom", "risk", "t"), [(4, 0.05, 2.776), (9, 0.002, 4.297)])
def test_margins_follow_students_table(freedom, risk, t):
    assert Estimate(0, 1, 1, freedom).margin(risk) == pytest.approx(t, rel=0.02)


@pytest.mark.parametrize("window", [4, 8, 30])
def test_the_window_from_half_a_step(window):
    (finding,) = findings([0.5 / (window**2 - 1) ** 0.5] * 40, noise=0)
    assert finding.message.endswith(f"N about {window}.")


@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize("noise", [0.01, 0.03, 0.08])
def test_noise_neither_fails_good_labels_nor_passes_bad_ones(noise, signed):
    assert "fail" not in severities(40, [0] * 10, noise, noise / 2, signed)
    assert "note" not in severities(40, [0.063] * 10, noise, noise / 2, signed)


def test_many_noisy_pairs_show_a_small_offset():
    assert findings([0] * 200, 0.02, 0.02)[0].id == "labels-centred"
    assert findings([1 / 60] * 200, 0.02, 0.02)[0].id == "even-window"


def test_pairs_that_share_their_frames_are_little_evidence():
    """Ten windows a frame apart have much the same error, as if they were one pair."""
    assert findings([0.02] * 10, step=1)[0].severity == "fail"
    assert findings([0.02] * 10, step=0.02)[0].severity == "unverified"


@pytest.mark.parametrize(
    ("share", "severity"), [(0.03, "note"), (0.05, "unverified"), (0.09, "fail")]
)
def test_labels_off_in_all_directions(share, severity):
    offset = PairOffset(0.01, None, share, 0.01, 20, None)
    pairs = [Sampled(at, "", "", "measured", offset) for at in range(8)]
    assert conclude(pairs, [])[0][0].severity == severity


@pytest.mark.parametrize(("x_px", "severity"), [(0.7, "unverified"), (1, "fail")])
def test_a_fixed_shift_fails_from_one_pixel(x_px, severity):
    pairs = [Sampled(at, "", "", "unclear", None, Shift(x_px, 0, 0.05, x_px)) for at in range(5)]
    assert conclude(pairs, [])[0][0].severity == severity


def test_the_spread_that_lost_frames_leave_is_noted():
    assert [finding.id for finding in findings([0] * 100, 0.025)][1:] == ["offsets-vary"]


def test_a_faulty_stretch_of_one_long_sequence():
    (finding,) = findings([0] * 100 + [-0.063] * 10 + [0] * 90)
    assert (finding.id, finding.severity) == ("even-window", "fail")
    assert re.search(r"from about (99|100)\.png to (109|110)\.png", finding.message)


def test_opposite_faults_do_not_cancel():
    for means in ([0.063] * 6 + [-0.063] * 6, [0.063, -0.063] * 6):
        assert findings(means, per_sequence=6)[0].severity == "fail"


def test_labels_picked_anywhere_in_the_window():
    assert findings(np.resize(np.arange(-3, 4) / 7, 140))[0].severity == "fail"


def test_even_and_odd_windows_mixed():
    assert findings([0, -0.05] * 30)[0].severity == "fail"


def test_a_short_faulty_sequence_keeps_the_rest_from_passing():
    (finding,) = findings([0] * 60 + [0.063] * 3, per_sequence=20)
    assert finding.severity == "unverified"
    assert "in s3 " in finding.message


CENTRED, FAR = PairOffset(0, 0, 0, 0.004, 20, 1), PairOffset(0.4, None, 0, 0.004, 20, None)


@pytest.mark.parametrize(
    ("offsets", "due"),
    [
        ([CENTRED] * 5 + [None] * 15, ("labels-centred", "note")),
        ([CENTRED] * 4, ("too-little-motion", "unverified")),
        ([CENTRED] * 5 + [None] * 25, ("too-little-motion", "unverified")),
        ([CENTRED] * 19 + [FAR], ("stray-pairs", "unverified")),
        ([CENTRED, CENTRED, CENTRED, FAR] * 4, ("stray-pairs", "fail")),
        ([PairOffset(0.01, None, 0.15, 0.01, 3, None)] * 8, ("offset-uncertain", "unverified")),
    ],
    ids=["a fourth", "four", "a sixth", "one stray", "many strays", "under half a pixel"],
)
def test_how_much_evidence_a_verdict_needs(offsets, due):
    pairs = [Sampled(at, "", "", "measured" if o else "unclear", o) for at, o in enumerate(offsets)]
    last = conclude(pairs, [])[0][-1]
    assert (last.id, last.severity) == due
