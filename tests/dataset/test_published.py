import os

import pytest

from hfps_audit.dataset.published import pairs_in_folders, pairs_in_tree
from hfps_audit.model.errors import Error, SettingError


def touch(top, *names):
    for name in names:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).touch()
    return top


def folders(top, blurred, labels):
    return pairs_in_folders(touch(top / "b", *blurred.split()), touch(top / "s", *labels.split()))


def matched(pairing):
    return [(pair.name, os.path.basename(pair.sharp)) for pair in pairing.pairs]


def said(pairing):
    return [(finding.id, finding.severity) for finding in pairing.findings]


def test_names_match_in_natural_order_whatever_the_extension(tmp_path):
    pairing = folders(tmp_path, "10.jpg 2.JPG .2.png .cache/3.png", "2.png 10.png Thumbs.db")
    assert matched(pairing) == [("2.JPG", "2.png"), ("10.jpg", "10.png")]
    assert said(pairing) == []


@pytest.mark.parametrize(
    ("blur", "sharp", "sequence"),
    [
        ("blur", "sharp", "blur"),
        ("train/GOPR1/blur", "train/GOPR1/sharp", "train/GOPR1/blur"),
        ("GOPR1/blur_gamma", "GOPR1/sharp", "GOPR1/blur_gamma"),
        ("blur/000", "sharp/000", "blur/000"),
        ("train/train_blur/000", "train/train_sharp/000", "train/train_blur/000"),
        ("test/input", "test/target", "test/input"),
        ("input/a/Blur/RGB", "input/a/GT/RGB", "input/a/Blur/RGB"),
    ],
)
def test_layouts(tmp_path, blur, sharp, sequence):
    pairing = pairs_in_tree(touch(tmp_path, f"{blur}/1.png", f"{sharp}/1.png", "README.md"))
    (pair,) = pairing.pairs
    assert (pair.name, pair.sequence, said(pairing)) == (f"{blur}/1.png", sequence, [])
    assert os.path.samefile(pair.sharp, tmp_path / sharp / "1.png")


def test_each_blur_folder_finds_its_own_labels(tmp_path):
    names = "train_blur train_blur_comp train_sharp val_blur val_sharp"
    pairing = pairs_in_tree(touch(tmp_path, *(f"{name}/1.png" for name in names.split())))
    labels = [os.path.basename(os.path.dirname(pair.sharp)) for pair in pairing.pairs]
    assert labels == ["train_sharp", "train_sharp", "val_sharp"]


def test_files_without_a_partner_are_named(tmp_path):
    pairing = folders(tmp_path, "1.png 2.png 2.jpg a/1.png", "2.png 3.png c/1.png notes.txt")
    assert matched(pairing) == [("2.png", "2.png")]
    names = [os.path.relpath(path, tmp_path).replace(os.sep, "/") for path in pairing.unpaired]
    assert names == ["b/1.png", "b/2.jpg", "s/3.png", "b/a/1.png", "s/c/1.png"]
    assert said(pairing) == [("unpaired-files", "fail"), ("ignored-files", "note")]
    assert all(path in pairing.findings[0].message for path in pairing.unpaired)


def test_a_sequence_without_labels_is_named(tmp_path):
    pairing = pairs_in_tree(touch(tmp_path, "a/blur/1.png", "a/sharp/1.png", "b/blur/1.png"))
    assert said(pairing) == [("unpaired-folder", "unverified")]
    assert pairing.unpaired == (str(tmp_path / "b" / "blur" / "1.png"),)


def test_different_names_are_paired_in_order(tmp_path):
    pairing = folders(tmp_path, "blur_01.png blur_02.png", "gt_04.png gt_11.png")
    assert matched(pairing) == [("blur_01.png", "gt_04.png"), ("blur_02.png", "gt_11.png")]
    assert said(pairing) == [("paired-by-order", "note")]


def test_an_order_that_depends_on_the_sort_is_not_trusted(tmp_path):
    pairing = folders(tmp_path, "b1.png b2.png", "s4.png s11.png")
    assert matched(pairing) == [("b1.png", "s4.png"), ("b2.png", "s11.png")]
    assert said(pairing)[0] == ("ambiguous-order", "unverified")


def test_sequences_in_one_folder(tmp_path):
    names = " ".join(f"GOPR{clip}-{frame:03}.png" for clip in (1, 2) for frame in range(4))
    sequences = [pair.sequence for pair in folders(tmp_path, names, names).pairs]
    assert sequences == 4 * ["GOPR1-*"] + 4 * ["GOPR2-*"]


def test_a_link_back_up_the_tree_is_not_followed(tmp_path):
    touch(tmp_path, "blur/1.png", "sharp/1.png")
    (tmp_path / "blur" / "loop").symlink_to(tmp_path)
    assert len(pairs_in_tree(tmp_path).pairs) == 1


def test_nothing_to_pair(tmp_path):
    with pytest.raises(SettingError, match="no pairs"):
        pairs_in_tree(touch(tmp_path, "pictures/1.png", "empty/notes.txt"))
    with pytest.raises(SettingError, match="no images"):
        pairs_in_folders(tmp_path / "pictures", tmp_path / "empty")
    with pytest.raises(Error, match="cannot list"):
        pairs_in_tree(tmp_path / "missing")
