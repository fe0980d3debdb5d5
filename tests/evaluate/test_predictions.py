"""Matching a model's files to the pairs, under the names that models give them."""

from pathlib import Path

import pytest

import hfps_audit
from hfps_audit.evaluate.predictions import match_predictions

NUMBERS = (1, 2, 10, 11)
GOPRO = "test/GOPR038{s}_11_00/{{blur,sharp}}/{n:06}.png"
REDS = "val_{{blur,sharp}}/00{s}/{n:08}.png"
FLAT = "{{input,target}}/GOPR038{s}_11_00-{n:06}.png"
SHORT = "{{input,target}}/{s}{n:02}.png"
REAL_BLUR = "scene00{s}/{{blur/blur,gt/gt}}_{n}.png"
VIMEO = "sequences/0000{s}/{n:04}/im{{1,2,3}}.png"
UCF = "{s}{n}/frame_{{00,01_gt,02}}.png"


def names(pattern):
    return [pattern.format(s=s, n=n) for s in (1, 2) for n in NUMBERS]


def touch(top, paths):
    for path in paths:
        start, _, rest = path.partition("{")
        options, _, end = rest.partition("}")
        for option in options.split(","):
            file = Path(top, start + option + end)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()


@pytest.fixture
def match(cli):
    def call(layout, files, place="p"):
        touch("d", names(layout) if isinstance(layout, str) else layout)
        touch("p", files)
        entries = hfps_audit.open_dataset("d").entries
        return match_predictions(entries, place, (".png", ".jpg"), ["train"])

    return call


@pytest.mark.parametrize(
    ("layout", "output", "others", "rule"),
    [
        (GOPRO, "test/GOPR038{s}_11_00/blur/{n:06}.png", None, "the same path,"),
        (GOPRO, "GOPR038{s}_11_00/{n:06}.jpg", None, "the sequence and the name,"),
        (GOPRO, "GOPR038{s}_11_00-{n:06}.png", "GOPR038{s}_11_00-{n:06}_gt.png", "8 other files"),
        (GOPRO, "x4/GOPR038{s}_11_00_{n:06}_v2.png", None, "a prefix and a suffix"),
        (GOPRO, "38{s}_11_00/result_{n}.png", None, "the same numbers"),
        (REDS, "val/00{s}/{n:08}_EDVR.png", "train/00{s}/{n:08}_EDVR.png", "a suffix"),
        (REDS, "{s}_{n}.png", None, "the same numbers"),
        (FLAT, "GOPR038{s}_11_00/{n:06}.png", None, "the same name,"),
        (SHORT, "{s}{n:02}_deblurred.png", "{s}{n:02}_input.png", "the same name with a suffix"),
        (SHORT, "{s}{n:02}.png", "1{s}{n:02}.png", "the same name,"),
        (SHORT, "result_0{s}{n:02}.png", "plot101.png", "the same numbers"),
        (REAL_BLUR, "scene00{s}-{n}.png", None, "the sequence and the same numbers"),
        (REAL_BLUR, "scene00{s}_blur_{n}.png", "scene00{s}_blur_{n}_gt.png", "and the name"),
        (VIMEO, "0000{s}/{n:04}/im2.png", "0000{s}/{n:04}/im{{1,3}}.png", "and the name"),
        (VIMEO, "0000{s}_{n:04}.png", None, "the triplet's folder,"),
        (UCF, "{s}{n}/frame_01_ours.png", UCF, "the same numbers"),
        (UCF, "{s}{n}/frame_01_gt.png", "{s}{n}/frame_0{{0,2}}.png", "the same path"),
        (UCF, "{s}{n}/output.png", None, "the triplet's folder with a suffix"),
        (UCF, "out_00{s}{n}.png", None, "the triplet's number"),
    ],
)
def test_names_that_models_give(match, layout, output, others, rule):
    found = match(layout, names(output) + (names(others) if others else []))
    due = names(output)
    if layout == UCF:
        due.sort(key=lambda name: (len(name), name))
    assert found.files == tuple(f"p/{name}" for name in due)
    assert rule in found.rule


@pytest.mark.parametrize(
    ("layout", "files", "words"),
    [
        (SHORT, names("{s}{n:02}{{,_deblurred}}.png"), "both 101.png and 101_deblurred.png"),
        (SHORT, names("{s}{n:02}.png") + names("{s}{n:02}_out.png")[1:], "both 102.png and"),
        (SHORT, names("{s}{n:02}.png") + names("result_0{s}{n:02}.png"), "both"),
        (SHORT, [*names("{s}{n:02}.png"), "110.jpg"], "both 110.jpg and 110.png"),
        (SHORT, names("{s}{n:02}_gt.png") + names("{s}{n:02}.png")[1:], "1 of 8 .* input/101.png"),
        (SHORT, [f"result_{n:04}.png" for n in range(100, 212)], "may be shifted"),
        (SHORT, names("9{s}{n:02}.png"), "no file in p is named"),
        (GOPRO, [f"{n:06}.png" for n in NUMBERS], "no file in p is named"),
        (VIMEO, names("0000{s}/{n:04}/img{{0,1,2}}.png"), "may be shifted"),
        (["{blur,sharp}/a1/1.png", "{blur,sharp}/b1/2.png"], ["a1/{1,2}.png"], "1 of 2"),
        (["{blur,sharp}/" + f"00{n}.png" for n in "123"], ["out_{0,1,2}.png"], "1 of 3"),
    ],
)
def test_a_doubtful_match_is_an_error(match, layout, files, words):
    with pytest.raises(hfps_audit.DatasetError, match=words):
        match(layout, files)


def test_a_pattern_chooses_among_rivals(match):
    found = match(SHORT, names("{s}{n:02}_{{fake_B,real_A}}.png"), "p/*_fake_B.png")
    assert found.files == tuple(names("p/{s}{n:02}_fake_B.png"))
