"""From the kinds of a clip's intervals to what is said of it, and what stays usable."""

from dataclasses import replace

import numpy as np
import pytest

import hfps_audit
from fixtures.footage import camera_track
from fixtures.movie import movie
from hfps_audit.model.arrays import NO_INDICES
from hfps_audit.motion.intervals import IntervalKind
from hfps_audit.motion.pictures import assess, spoiled_intervals
from hfps_audit.timing.uniformity import measure_spacing
from tests.motion.support import SCENE, measure, noise, pan

TIMES = np.arange(80)


def assessed(changes):
    return assess(
        changes, measure_spacing(10 * np.arange(len(changes.step_px) + 1), 2400), NO_INDICES
    )


def spoiled(motion, is_vouched_for):
    flags = np.any([*spoiled_intervals(motion, is_vouched_for).values()], axis=0)
    return np.flatnonzero(flags).tolist()


def test_no_window_of_a_trusted_clip_holds_a_blended_frame(tmp_path):
    pictures = [pan(4 * t) for t in range(60)]
    pictures[30] = (pictures[29] + pictures[31]) / 2
    pictures = [picture.astype(np.uint8) for picture in pictures]
    track = camera_track(pictures, 10 * np.arange(60), encoding={"crf": 12, "bframes": 0})
    (tmp_path / "a.mov").write_bytes(movie(track))
    firsts = hfps_audit.windows(
        tmp_path / "a.mov", 7, step=1, decode=True, trust_encoded=True
    ).first
    assert sorted(set(range(54)) - set(firsts)) == list(range(24, 31))


def test_count_is_a_lower_bound_unless_every_interval_was_judged():
    changes = measure(pan(3 * t) for t in TIMES - (TIMES + 4) // 10)
    assert assessed(changes).reason.endswith(": 6, 16, 26, 36, 46, 56, ... (8 in all)")
    changes.followed[70] = 0
    assert assessed(changes).reason.endswith("56, ... (at least 8)")
    assert assessed(changes[60:]).reason.endswith(": 6, 16 (at least 2)")


@pytest.mark.parametrize(
    ("losses", "is_vouched_for", "expected"),
    [
        ([], True, []),
        ([], False, [18, 19, 60]),
        ([10], True, [10, 18]),
        ([10, 12], True, [10, 12, 18, 19]),
        ([10, 12, 14], True, [10, 12, 14, 18, 19, 60]),
    ],
)
def test_unknown_intervals_cost_a_trusted_clip_more_with_each_fault(
    losses, is_vouched_for, expected
):
    kinds = np.full(79, IntervalKind.EVEN, np.uint8)
    kinds[[18, 19, 60]], kinds[losses] = IntervalKind.UNKNOWN, IntervalKind.LOSS
    motion = assessed(measure(pan(2 * t) for t in range(6)))
    motion = replace(motion, outcome="uneven" if losses else "unknown", kinds=kinds.tobytes())
    assert spoiled(motion, is_vouched_for) == expected


def test_stillness_alone_makes_nothing_usable():
    motion = assessed(measure(SCENE + noise(t, 1) for t in range(20)))
    assert (spoiled(motion, False), spoiled(motion, True)) == (list(range(19)), [])


def test_brightness_and_step():
    motion = assessed(measure(pan(3 * t) for t in range(20)))
    assert motion.step_px == pytest.approx(3, abs=0.1)
    assert motion.brightness == pytest.approx(16 + SCENE.mean() * 219 / 255, abs=2)  # video range
