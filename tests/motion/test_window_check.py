"""What `synth` leaves out, from a window and its context alone."""

import numpy as np
import pytest

from hfps_audit.motion.window_check import CONTEXT_FRAMES, OFF_CENTRE, check_window
from tests.motion.support import ELSEWHERE, measure, pan

TIMES = np.arange(48)


def faults(changes, size=7, slots=None, is_mean=True):
    """The fault of each window that has one, by its first frame."""
    slots = np.ones(len(changes.step_px)) if slots is None else slots
    found = {}
    for first in range(len(slots) - size + 2):
        at = min(first, CONTEXT_FRAMES)
        seen = np.s_[first - at : first + size - 1 + CONTEXT_FRAMES]
        check = check_window(changes[seen], slots[seen], at, at + size // 2, at + size - 1, is_mean)
        found[first] = check.fault
    return {first: fault for first, fault in found.items() if fault}


def along(steps_px):
    return measure((pan(x) for x in np.append(0, np.cumsum(steps_px))), crf=12)


@pytest.mark.parametrize("size", [1, 3, 4, 7, 15])
def test_steady_motion_keeps_every_window(size):
    assert faults(along([3] * 40), size) == {}


@pytest.mark.parametrize(("slow", "fast"), [(1, 5), (5, 1), (2, 6)])
def test_windows_across_a_jump_in_speed_have_off_centre_labels(slow, fast):
    changes = along([slow] * 20 + [fast] * 20)
    assert faults(changes) == dict.fromkeys(range(15, 20), OFF_CENTRE)
    assert faults(changes, is_mean=False) == {}


def test_smooth_acceleration_costs_only_the_windows_that_are_far_off():
    # If each step is g times the last, the label is off by 0.5 - 1 / (1 + g**3) of the path.
    assert faults(along(2 * 1.1 ** np.arange(20))) == {}  # 7%
    assert faults(along(1.2 ** np.arange(3, 16)))[4] == OFF_CENTRE  # 13%


def test_offset_under_a_pixel_is_not_visible():
    assert faults(along([0.1] * 20 + [0.4] * 20)) == {}


def test_hold_that_the_table_shows_is_no_offset():
    slots = 1.0 + 2 * (np.arange(40) == 20)
    assert faults(along(3 * slots), slots=slots) == {}


def test_bounce_on_the_label_is_in_the_middle_of_the_path():
    assert faults(along([3] * 20 + [-3] * 20)) == {}


def test_named_faults():
    lost = faults(measure(pan(3 * t) for t in TIMES + (TIMES > 20)))
    assert lost == dict.fromkeys(range(15, 21), "a lost frame")
    copied = faults(measure(pan(3 * t) for t in TIMES - (TIMES > 20)))
    assert copied == dict.fromkeys(range(15, 21), "a copied frame")


def test_lone_frame_is_lost_only_if_it_is_the_stray_one():
    changes = measure(pan(2 * t, image=ELSEWHERE) if t == 20 else pan(2 * t) for t in TIMES)
    assert faults(changes, size=1) == {20: "a scene cut or stray frame"}


def test_unknown_interval_is_lost_only_near_a_named_fault():
    changes = measure(pan(3 * t) for t in TIMES + (TIMES > 10))
    changes.followed[[15, 35]] = 0
    found = faults(changes, size=3)
    assert {at for at in found if at > 10} == {14, 15}
    assert found[15] == "unclear motion near a fault"
    assert check_window(changes, np.ones(47), 34, 35, 36, True) == (None, False)
