"""Continuous exposures, against hand arithmetic and a brute-force search."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hfps_audit.timing.exposures import centred_exposures, unseen_shares


@given(
    st.lists(st.sampled_from([1, 1, 1, 2, 3, 4]), min_size=2, max_size=40),
    st.integers(1, 9),
    st.data(),
)
def test_every_label_whose_exposure_is_enclosed(lengths, size, data):
    times = np.cumsum([0.0, *lengths])
    barred = data.draw(st.lists(st.integers(0, len(lengths) - 1), max_size=1))

    def is_sound(t):
        touched = [
            i
            for i in range(len(lengths))
            if times[i + 1] > t - size / 2 and times[i] < t + size / 2
        ]
        return size / 2 <= t <= times[-1] - size / 2 and all(
            lengths[i] <= 3 and i not in barred for i in touched
        )

    found = centred_exposures(times, np.array(barred, int), size, step=1)
    assert found.label.tolist() == [at for at, t in enumerate(times) if is_sound(t)]
    assert ((found.low <= found.first) & (found.first < found.label)).all()
    assert ((found.label < found.last) & (found.last <= found.high)).all()


def test_share_without_a_frame_by_hand():
    times = np.array([0.0, 1, 2, 4, 5, 8, 9, 10])
    assert unseen_shares(times, np.array([1, 3, 4]), 2).tolist() == [0, 0.25, 0.25]
    assert unseen_shares(times, np.array([4]), 7).tolist() == pytest.approx([3 / 7])
