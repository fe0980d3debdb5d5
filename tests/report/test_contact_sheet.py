"""The dataset on `verify`'s page."""

import os
import re
from base64 import b64decode
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

import hfps_audit
from hfps_audit.dataset.published import Entry
from hfps_audit.dataset.records import read_manifest
from hfps_audit.report.contact_sheet import contact_sheet
from tests.dataset.support import FORMAT_1, pan

BLUR_PX, SOFTNESS = (5, 1, 13, 3, 9, 7, 11), (0, 0, 0, 1, 0, 3, 0)


def names_by_role(page):
    columns = re.findall(r"<h4>(.*?)</h4>(.*?)</div></div>", page, re.DOTALL)
    return {role: re.findall("<code>(.*?)</code>", tiles) for role, tiles in columns}


def published(sequence="a"):
    picture = np.random.default_rng(0).integers(0, 2, (20, 25)).repeat(8, 0).repeat(8, 1) * 200.0
    for at, (length, sigma) in enumerate(zip(BLUR_PX, SOFTNESS, strict=True)):
        label = cv2.GaussianBlur(picture, (2 * sigma + 1, 1), 0)
        for kind, image in (("sharp", label), ("blur", cv2.blur(label, (length, length)))):
            os.makedirs(f"d/{sequence}/{kind}", exist_ok=True)
            cv2.imwrite(
                f"d/{sequence}/{kind}/{at}.png",
                np.dstack([0 * image, 0 * image, image]).astype("u1"),
            )
    return hfps_audit.open_dataset("d")


def test_a_published_dataset_is_measured(cli):
    page = contact_sheet(published("<i>"), 1)
    assert names_by_role(page) == {
        role: [f"&lt;i&gt;/blur/{at}.png" for at in order]
        for role, order in (
            ("Most blurred", (2, 6)),
            ("Least blurred", (1, 3)),
            ("Softest labels", (5, 3)),
        )
    }
    assert ("<i>" in page, "6 of 7 pairs" in page) == (False, True)  # one equals its label
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
    tile = cv2.imdecode(np.frombuffer(b64decode(re.search('base64,(.*?)"', page)[1]), "u1"), 1)
    blur, label = tile[-120:-8, 4:120], tile[-120:-8, 132:248]
    assert label[..., 2].std() > 1.3 * blur[..., 2].std() > 5 * label[..., 0].std()


def test_the_manifests_figures_go_first(cli):
    dataset, pair = published(), read_manifest(FORMAT_1)[0]
    entries = [
        replace(entry, name=str(at), pair=replace(pair, motion_px=at**2 / 2, sharpness=at % 5))
        for at, entry in enumerate(dataset.entries)
    ]
    os.remove(entries[1].files["sharp"])
    page = contact_sheet(replace(dataset, format=3, entries=tuple(entries)), 2)
    assert list(names_by_role(page).values()) == [["6", "5"], ["0", "5"], ["0", "5"]]
    bars = [int(count) for count in re.findall(r'title=".*?: (\d+)"', page)]
    assert np.repeat(range(24), bars).tolist() == [int(at**2 / 2 * 24 / 19) for at in range(7)]


def test_any_dataset_stays_under_20_mb(cli):
    noise = np.random.default_rng(0).integers(0, 2, (144, 256), "u1") * 255
    cv2.imwrite("noise.bmp", noise)
    files = dict.fromkeys(("blur", "sharp"), "noise.bmp")
    entries = tuple(Entry(f"{at}", files, "", f"{at // 9}") for at in range(9000))
    page = contact_sheet(hfps_audit.Dataset("d", None, entries), 2)
    assert 10e6 < len(page) < 19e6
    assert "80 of its 1,000 recordings" in page


def test_format_1_and_triplets(cli):
    assert contact_sheet(hfps_audit.open_dataset(FORMAT_1), 1).count("<section") == 2
    Path("t/1").mkdir(parents=True)
    for at, picture in enumerate(pan(0, 3), 1):
        cv2.imwrite(f"t/1/im{at}.png", picture * np.uint16(257))
    assert names_by_role(contact_sheet(hfps_audit.open_dataset("t"), 1))["Most motion"] == ["1"]
