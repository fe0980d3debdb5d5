"""The dataset's card: its figures, and what a rerun does with the user's text."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import hypothesis
import pytest
import yaml
from hypothesis import strategies as st

from hfps_audit.dataset.card import card_text
from hfps_audit.dataset.records import read_manifest
from tests.dataset.support import FORMAT_1, pan, write

RELEASE_2 = Path(__file__).with_name("format2_readme.md").read_text("utf-8")
SETTINGS = {"window": [7], "start": 0, "flow": False, "gamma": None, "seed": 0}
AUDIT = {
    "earlier_clips": [{"path": "slow.mov", "nominal_fps": 30.0, "source": {"model": "<b>|X"}}],
    "clips": [
        {
            "path": "fast.mov",
            "verdict": "pass",
            "windows": [{"count": 39, "usable": 13}],
            "capture_fps": 239.9,
            "source": {"make": "Apple", "model": "iPhone 13", "width": 1920, "height": 1080},
        },
        {"path": "copy.mp4", "verdict": "unverified", "windows": []},
    ],
}


def card(earlier="", more=0, settings=SETTINGS, **stored):
    pair = replace(read_manifest(FORMAT_1)[0], window=7, path="fast.mov", split="train")
    pairs = [
        replace(pair, recording="a", motion_px=2.0, delta=0.03),
        replace(pair, recording="a", motion_px=4.0, delta=-0.03),
        replace(pair, recording="b", motion_px=6.0, delta=0.01),
        replace(pair, recording="c", motion_px=70.0, delta=-0.01, path="slow.mov", split="test"),
        *[replace(pair, recording="d", motion_px=20.0, split="val")] * more,
    ]
    clips = {
        "fast": {"path": "fast.mov", "verdict": "pass", "left_out": {"still": 2, "flicker": 1}},
        "slow": {"path": "slow.mov", "verdict": "fail", "left_out": {"still": 3 + more}},
    }
    return card_text(earlier, {"settings": settings, "clips": clips, **stored}, pairs, AUDIT)


def front_matter(text):
    assert text.startswith("---\n")
    keys = [line.partition(":")[0] for line in text.split("---\n")[1].splitlines()]
    assert len(keys) == len(set(keys))
    return yaml.safe_load(text.split("---\n")[1])


def test_figures_by_hand():
    lines = card().splitlines()
    for line in (
        "| `test` | 1 | 1 |",
        "| `train` | 3 | 2 |",
        "| Device | Apple iPhone 13 (3); ?b??X (1) |",
        "| Size | 1920×1080 (3) |",
        "| Capture rate | 240 fps (3); 30 fps (1) |",
        "| Exposure time | 29.2 ms (3); 233 ms (1) |",
        "| 0 to 4 | 1 |",
        "| 4 to 8 | 2 |",
        "| 64 or more | 1 |",
        "| 0.0000 | 0.0224 | 0.0300 | 0.0300 |",
        "- flicker: 1 pair",
        "- still: 5 pairs",
        "- uneven or untrusted timing: 26 of the 39 possible windows",
        "- 1 whole clip with the verdict unverified; `audit.json` has the findings",
    ):
        assert line in lines
    assert "median is 5.0 px" in card()


def test_triplets_and_an_empty_folder():
    stored = {"settings": {"stride": [4], "flow": True}, "clips": {}}
    assert "0 triplets from 0 clips" in card_text("", stored, [], AUDIT)
    first = replace(read_manifest(FORMAT_1)[0], delta=None, window=None, stride=4, recording="a")
    text = card_text("", stored, [replace(first, t_true=t) for t in (0.4, 0.8)], AUDIT)
    assert "| 0.1000 | 0.2000 | 0.2900 | 0.3000 |" in text
    assert "at 1. `flow` is an estimate, not ground truth.\n\n## Contents" in text


@pytest.mark.parametrize(("more", "category"), [(995, "n<1K"), (996, "1K<n<10K")])
def test_front_matter(more, category):
    found = front_matter(card(more=more))
    assert found["size_categories"] == [category]
    assert {"split": "val", "path": "val/**"} in found["configs"][0]["data_files"]


def test_the_command_keeps_zeros_that_matter():
    settings = SETTINGS | {"max_delta": 0.0, "min_motion": 0.0, "images": ["blur", "sharp"]}
    options = {"trust": ["a*", "b c"], "decode": True, "trust_encoded": False, "times": "t.0"}
    assert (
        "    hfps-audit synth FOOTAGE --out DIR --window 7 --max-delta 0 --min-motion 0 --images "
        "blur,sharp --trust 'a*' --trust 'b c' --decode --times t.0 --reject FILE\n"
    ) in card(settings=settings, options=options, rejected=["x"])


@hypothesis.settings(max_examples=25)
@hypothesis.given(st.lists(st.integers(1, 70), max_size=4), st.booleans())
def test_added_lines_survive_anywhere(places, is_release_2):
    lines = (RELEASE_2 if is_release_2 else card()).splitlines()
    for number, at in enumerate(places):
        lines.insert(at, f"mine{number}: yes")
    edited = "\n".join(lines) + "\n"
    grown = card(edited, more=2)
    assert [x for x in grown.splitlines() if "mine" in x] == [x for x in lines if "mine" in x]
    assert [x for x in grown.splitlines() if x and "mine" not in x] == [
        x for x in card(more=2).splitlines() if x
    ]
    assert card(grown, more=2) == grown
    assert is_release_2 or card(edited) == edited


def test_an_untouched_readme_becomes_the_new_card():
    assert card(RELEASE_2) == card(card(more=2)) == card()


@pytest.mark.parametrize("earlier", [RELEASE_2, card()], ids=["release 2", "today"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_users_keys_title_and_sections_stay(earlier, newline):
    section = "\n## Cite\n\n```\n@misc{x}\n```\n\n---\n\n| a | b |\n|---|---|\n| 1 | 2 |\n"
    edited = "\ufeff---\nlicense: cc-by-4.0\ntags:\n- birds\n---\n" + earlier + section
    edited = edited.replace("# Blurred and sharp pairs", "# Birds")
    edited = edited.replace(" in `train`.", " in `train`. Thanks!").replace("0.\n", "0. Thanks!\n")
    text = card(card(edited.replace("\n", newline), more=1), more=2)
    found = front_matter(text)
    assert (found["license"], found["tags"], len(found)) == ("cc-by-4.0", ["birds"], 5)
    assert (text.endswith(section), "Thanks!" in text, "6 pairs from" in text) == (True,) * 3
    assert [line for line in text.splitlines() if line.startswith("# ")] == ["# Birds"]


def test_text_above_the_front_matter_and_a_readme_of_ones_own():
    text = card("Licence: CC BY 4.0\n\n" + card(), more=2)
    assert text.replace("Licence: CC BY 4.0\n\n", "", 1) == card(more=2) != text
    own = "# Birds\n\nOurs.\n\n```\nrun\n```\n\nThe end.\n"
    assert own in card(own)
    assert "| `train` | 3 | 2 |" in card(own)


def test_a_rerun_keeps_a_licence_and_hugging_face_reads_the_card(cli, tmp_path):
    synth = ("synth", "d", "--out", "out", "--window", 7, "--flow", "--split", "held-out=0.5")
    write("d/0.mov", pan(0))
    cli(*synth, "--max-delta", 0)
    readme = Path("out/README.md")
    readme.write_bytes(readme.read_bytes().replace(b"tags", b"license: mit\ntags") + b"By Ada\n")
    write("d/1.mov", pan(1))
    assert cli(*synth, "--max-delta", 0).code == 0
    text = readme.read_text("utf-8")
    assert (front_matter(text)["license"], text.endswith("By Ada\n")) == ("mit", True)
    assert ("6 pairs from 2 clips" in text, "--max-delta 0 " in text) == (True, True)
    program = "import datasets; print(datasets.load_dataset('out').num_rows)"
    variables = {**os.environ, "HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run([sys.executable, "-c", program], env=variables, capture_output=True)
    assert done.stdout.strip() == b"{'held_out': 3, 'train': 3}", done.stderr
