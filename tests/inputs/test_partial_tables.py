"""Inputs whose times look whole and even, while something else shows that they are not."""

from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import hfps_audit
from tests.support import audit_ticks, ids, write_clip


@pytest.mark.parametrize("suffix", ["avi", "mkv"])
def test_unfinished_copy_of_the_right_size_never_passes(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mjpeg", 100, width=32, height=32, pix_fmt="yuvj420p")
        for number in range(200):
            picture = av.VideoFrame.from_ndarray(np.full((32, 32, 3), number, "u1"))
            container.mux(stream.encode(picture))
    assert hfps_audit.audit(path, trust_encoded=True).verdict == "pass"
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    assert hfps_audit.audit(path, trust_encoded=True).verdict == "error"


def test_gap_in_the_images_numbers_is_a_loss(cli):
    Path("d/stills").mkdir(parents=True)
    for number in (*range(20), *range(23, 43)):
        cv2.imwrite(f"d/stills/{number}.png", np.zeros((8, 8), "u1"))
    Path("t.csv").write_text("time_ms\n" + "".join(f"{4 * n}\n" for n in range(40)))
    timing = hfps_audit.audit("d/stills", times="t.csv").timing
    assert (timing.missing_frames, timing.first_fault_frame) == (3, 19)
    write_clip("d/a.mov", np.arange(9) * 10)
    assert [cli(*paths).code for paths in (["d"], ["d", "d/stills"])] == [0, 3]


@pytest.mark.parametrize("seed", range(5))
def test_arrival_stamps_in_whole_milliseconds_lose_nothing(seed):
    late = np.random.default_rng(seed).exponential(0.4, 600)
    result = audit_ticks(np.rint(np.maximum.accumulate(np.arange(600) + late) * 1000 / 240), 1000)
    assert (result.timing.missing_frames, "rough-stamps" in ids(result)) == (0, True)
    assert result.nominal_fps == pytest.approx(240, rel=0.01)


def test_windows_clock_is_too_rough():
    result = audit_ticks(np.ceil(np.arange(600) / 50 * 64) * 15625, 10**6)
    assert (result.verdict, result.timing.missing_frames, round(result.nominal_fps)) == (
        "unverified",
        0,
        50,
    )
