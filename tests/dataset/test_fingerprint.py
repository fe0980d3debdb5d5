"""How alike two clips must be to count as one recording, on made-up sizes and thumbnails."""

import numpy as np
import pytest

from hfps_audit.dataset.fingerprint import Probes, Thumbnails, packet_hashes, probes_of


@pytest.mark.parametrize(("correlation", "is_same"), [(0.9, True), (0.6, False)])
def test_thumbnails_must_correlate(correlation, is_same):
    cells, noise = np.random.default_rng(0).normal(0, 0.1, (2, 60, 256))
    other = correlation * cells + np.sqrt(1 - correlation**2) * noise
    probes = Probes({"a": probes_of(Thumbnails(np.arange(60), cells))})
    trimmed = Thumbnails(np.arange(40), other[20:])
    assert (probes.resembling(trimmed), {*probes.found_in(trimmed)}) == (
        {"a"} if is_same else set(),
    ) * 2


@pytest.mark.parametrize(("variety", "is_shared"), [(200, True), (4, False)])
def test_packet_sizes_tell_only_where_they_vary(variety, is_shared):
    sizes = np.random.default_rng(0).integers(20, 20 + variety, 300)
    in_another_container = sizes[100:130] + 6
    assert np.isin(packet_hashes(in_another_container), packet_hashes(sizes)).any() == is_shared
