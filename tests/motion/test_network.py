"""The gate for new weights: error rates on rendered scenes that they were not trained on."""

from collections import Counter

import numpy as np
import pytest

from benchmarks.error_counts import count_errors
from hfps_audit.motion import network
from hfps_audit.motion.changes import Changes
from training.__main__ import HELD_OUT, HELD_OUT_SERIES
from training.examples import scene_examples
from training.faults import INJECTIONS

FIELDS = list(vars(Changes.unmeasured(0)))


@pytest.fixture(scope="module")
def examples():
    with np.load(HELD_OUT) as stored:
        return {name: values.astype(float) for name, values in stored.items()}


def changes_of(examples):
    return Changes(**{name: examples[name] for name in FIELDS})


def rates(examples, *injections):
    """Of the clips that have one of the named injections."""
    ends = np.flatnonzero(examples["injection"] < 0)
    counts, totals = Counter(), Counter()
    for first, end in zip([0, *(ends[:-1] + 1)], ends, strict=True):
        clip = {name: values[first:end] for name, values in examples.items()}
        if [*INJECTIONS][int(clip["injection"][0])].__name__ in injections:
            truth = clip["kind"], clip["true_px"] >= 1, clip["slots"]
            for name, (count, total) in count_errors(changes_of(clip), *truth).items():
                counts[name] += count
                totals[name] += total
    return {name: counts[name] / total for name, total in totals.items() if total}


# The scenes are much harder than real footage: in many, no motion can be followed at all.
GATES = [
    (("untouched", "holds_in_table"), {"failed": 0.07}, {"clean": 0.65, "clean pairs": 0.8}),
    (("lone_faults",), {"bad": 0.035, "passed": 0.02, "bad pairs": 0.17}, {"lone": 0.5}),
    (("holds_padded", "holds_closed_up", "resampled"), {"bad": 0.02, "passed": 0}, {"found": 0.7}),
    (("low_rate_padded", "frozen", "cut"), {"bad": 0.005, "passed": 0}, {"found": 0.9}),
    (("slowed", "gaps_filled"), {"bad": 0.3, "passed": 0.15}, {"found": 0.5}),
]


@pytest.mark.parametrize(("injections", "most", "least"), GATES, ids=[g[0][0] for g in GATES])
def test_error_rates(examples, injections, most, least):
    found = rates(examples, *injections)
    assert {name: found[name] for name in most if found[name] > most[name]} == {}
    assert {name: found[name] for name in least if found[name] < least[name]} == {}


def test_stored_examples_are_what_the_meter_gives_today(examples):
    """If this fails, the weights are stale too: run `make model`."""
    fresh = scene_examples((HELD_OUT_SERIES, 0))
    assert fresh.keys() == examples.keys()
    for name, values in fresh.items():
        stored = examples[name][: len(values)]
        # Another build of the encoder moves single numbers, and hardly their mean size.
        sizes = [np.nanmean(abs(column.astype(float))) for column in (values, stored)]
        assert sizes[0] == pytest.approx(sizes[1], rel=0.15, abs=0.01), name


def test_long_clip_is_judged_in_parts_with_no_seam(examples, monkeypatch):
    changes, slots = changes_of(examples)[:500], examples["slots"][:500]
    whole = network.probabilities(changes, slots)
    monkeypatch.setattr(network, "_CHUNK", 37)
    np.testing.assert_allclose(network.probabilities(changes, slots), whole, atol=1e-4)


def test_weights_are_small():
    assert network.WEIGHTS.stat().st_size < 200_000
