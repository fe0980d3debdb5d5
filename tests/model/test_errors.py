"""What a user is told about an optional package that is missing, too old or broken."""

import sys

import av
import cv2
import pytest

from hfps_audit.model.errors import OLDEST, MissingExtraError, require_extra
from tests.support import ROOT, UNIFORM

SYNTH = ("synth", UNIFORM, "--out", "out", "--window", 7)


@pytest.mark.parametrize(("module", "version"), [(cv2, "4.5.4"), (av, "9.2.0"), (av, "19.1.9")])
def test_a_version_that_is_too_old_is_named(cli, monkeypatch, module, version):
    monkeypatch.setattr(module, "__version__", version)
    outcome = cli(*SYNTH)
    assert (outcome.code, f"or later, and this is {version}" in outcome.err) == (2, True)


@pytest.mark.parametrize("version", ["4.5.5", "4.11.0", "5.0.0-dev"])
def test_versions_compare_as_numbers(monkeypatch, version):
    monkeypatch.setattr(cv2, "__version__", version)
    assert require_extra("video", "score", "cv2") is None


def test_a_broken_package_gives_no_traceback(tmp_path, monkeypatch):
    (tmp_path / "isal.py").write_text("raise ImportError('libGL.so.1: no such file')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "isal", raising=False)
    with pytest.raises(MissingExtraError, match=r"isal 1\.1 or later.*broken: libGL"):
        require_extra("video", "synth", "isal")


def test_an_opencv_that_is_there_can_be_kept():
    with pytest.raises(MissingExtraError, match="video-no-opencv"):
        require_extra("video", "synth", "cv2", "no_such_module")


def test_the_floors_are_those_of_the_package():
    text = (ROOT / "pyproject.toml").read_text().replace("[http]", "")
    for name, version in OLDEST.items():
        name = "opencv-python-headless" if name == "cv2" else name
        assert f'"{name}>={".".join(map(str, version))}' in text
