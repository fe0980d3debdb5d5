import pytest

from hfps_audit.model.chapters import gopro_recording


@pytest.mark.parametrize(
    ("path", "first"),
    [
        ("GOPR0042.MP4", "GOPR0042"),
        ("day/GP030042.MP4", "GOPR0042"),
        ("gx020042.mp4", "GX010042"),
        ("GH010043 trimmed.mp4", "GH010043"),
        ("GX0100421.MP4", None),
        ("GX010042/clip.mp4", None),
        ("IMG_0042.MOV", None),
    ],
)
def test_chapters_share_the_name_of_the_first(path, first):
    assert gopro_recording(path) == first
