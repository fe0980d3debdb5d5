"""The layouts of published datasets, as empty files."""

import json
import os

import pytest

from hfps_audit import DatasetError, SettingError, open_dataset


def touch(top, *names):
    for name in names:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).touch()
    return top


def folders(top, blurred, labels):
    return open_dataset(
        blur=touch(top / "b", *blurred.split()), sharp=touch(top / "s", *labels.split())
    )


def matched(dataset):
    return [(each.name, os.path.basename(each.files["sharp"])) for each in dataset.entries]


def said(dataset):
    return [(finding.id, finding.severity) for finding in dataset.findings]


def test_names_match_in_natural_order_whatever_the_extension(tmp_path):
    dataset = folders(tmp_path, "10.jpg 2.JPG .2.png .cache/3.png", "2.png 10.png Thumbs.db")
    assert matched(dataset) == [("2.JPG", "2.png"), ("10.jpg", "10.png")]
    assert said(dataset) == []


@pytest.mark.parametrize(
    ("blur", "sharp", "split", "sequence"),
    [
        ("blur", "sharp", "", ""),
        ("train/GOPR1/blur", "train/GOPR1/sharp", "train", "GOPR1"),
        ("GOPR1/blur_gamma", "GOPR1/sharp", "", "GOPR1"),
        ("blur/000", "sharp/000", "", "000"),
        ("train/train_blur/000", "train/train_sharp/000", "train", "000"),
        ("val_blur/val/val_blur/000", "val_sharp/val/val_sharp/000", "val", "000"),
        ("test/input", "test/target", "test", ""),
        ("input/GOPR1", "label/GOPR1", "", "GOPR1"),
        ("input/s1/Blur/RGB", "input/s1/GT/RGB", "", "input/s1"),
        ("test/A", "test/B", "test", ""),
        ("trainA", "trainB", "train", ""),
        ("blur/a", "sharp/a", "", "a"),
        ("b/blur", "b/sharp", "", "b"),
        ("7/real_blur", "7/gt", "", "7"),
        ("blur_test", "sharp_test", "test", ""),
        ("motion-blur/blur", "motion-blur/sharp", "", "motion-blur"),
    ],
)
def test_layouts(tmp_path, blur, sharp, split, sequence):
    dataset = open_dataset(touch(tmp_path, f"{blur}/1.png", f"{sharp}/1.png", "README.md"))
    (entry,) = dataset.entries
    assert (entry.name, entry.split, entry.sequence) == (f"{blur}/1.png", split, sequence)
    assert (entry.files["sharp"], said(dataset)) == (f"{tmp_path}/{sharp}/1.png", [])


def test_one_of_two_blurs_is_read_and_named(tmp_path):
    names = "train_blur train_blur_comp train_sharp val_blur val_sharp"
    dataset = open_dataset(touch(tmp_path, *(f"{name}/1.png" for name in names.split())))
    assert [each.name for each in dataset.entries] == ["train_blur/1.png", "val_blur/1.png"]
    assert "Read train_blur/, not train_blur_comp/ (--blur train_blur_comp)" in repr(dataset)
    other = open_dataset(tmp_path, "train", blur="train_blur_comp")
    assert [each.name for each in other.entries] == ["train_blur_comp/1.png"]


def test_labels_that_several_folders_share(tmp_path):
    touch(tmp_path, "GT/1.png", "GT/2.png", "GT/3.png", "train/1.png", "test/test-near/2.png")
    touch(tmp_path, "test/test-far/3.png")
    found = [(e.split, e.sequence, e.files["sharp"][-8:]) for e in open_dataset(tmp_path).entries]
    assert found == [
        ("test", "test-far", "GT/3.png"),
        ("test", "test-near", "GT/2.png"),
        ("train", "", "GT/1.png"),
    ]
    tests = open_dataset(blur=tmp_path / "test", sharp=tmp_path / "GT")
    assert (len(tests), said(tests)) == (2, [])


def test_splits_from_realblur_lists(tmp_path):
    for split, scene in (("train", "J/scene1"), ("test", "J/scene2")):
        files = f"{scene}/gt/gt_1.png", f"{scene}/blur/blur_1.png"
        touch(tmp_path, *files)
        (tmp_path / f"RealBlur_J_{split}_list.txt").write_text(" ".join(files))
    assert matched(open_dataset(tmp_path, "test")) == [("J/scene2/blur/blur_1.png", "gt_1.png")]


def test_raw_images_next_to_rgb_are_left(tmp_path):
    names = (
        f"1/{role}/{kind}" for role in ("Blur", "Sharp") for kind in ("RGB/0.png", "RAW/0.tif")
    )
    assert matched(open_dataset(touch(tmp_path, *names))) == [("1/Blur/RGB/0.png", "0.png")]


def test_vimeo_triplets_and_their_lists(tmp_path):
    for top, numbers in (("input", "13"), ("sequences", "123"), ("target", "123")):
        touch(tmp_path, *(f"{top}/00001/000{n}/im{m}.png" for n in "123" for m in numbers))
    (tmp_path / "tri_trainlist.txt").write_bytes(b"\xef\xbb\xbf00001/0001\r\n\r\n")
    (tmp_path / "tri_testlist.txt").write_text("00001/0002\n00001/0001")
    dataset = open_dataset(tmp_path)
    assert [(each.name[-4:], each.split, each.sequence) for each in dataset.entries] == [
        ("0001", "test", "00001"),
        ("0001", "train", "00001"),
        ("0002", "test", "00001"),
    ]
    assert dataset.entries[2].files["right"] == f"{tmp_path}/sequences/00001/0002/im3.png"
    assert "0003 (in no list)" in dataset.findings[0].message


def test_ucf101_triplets(tmp_path):
    ends = "00", "01_gt", "01_ours", "02"
    touch(tmp_path, *(f"{n}/frame_{end}.png" for n in (1, 11) for end in ends), "21/frame_00.png")
    dataset = open_dataset(tmp_path)
    assert matched(dataset) == [("1", "frame_01_gt.png"), ("11", "frame_01_gt.png")]
    assert (dataset.noun, said(dataset)) == ("triplet", [("unpaired-files", "fail")])


def test_pairs_with_the_names_of_a_triplet(tmp_path):
    touch(tmp_path, *(f"{role}/im{n}.png" for role in ("blur", "sharp") for n in "123"))
    assert (len(open_dataset(tmp_path)), open_dataset(tmp_path).noun) == (3, "pair")


def test_hugging_face_metadata(tmp_path):
    touch(tmp_path, "test/x.png", "test/y.png")
    rows = [{"blur_file_name": "x.png", "gt_file_name": gt} for gt in ("y.png", "../../y.png")]
    (tmp_path / "test" / "metadata.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert matched(open_dataset(tmp_path, "test")) == [("test/x.png", "y.png")]


def test_files_without_a_partner_are_named(tmp_path):
    dataset = folders(tmp_path, "1.png 2.png 2.jpg a/1.png", "2.png 3.png c/1.png notes.txt")
    assert matched(dataset) == [("2.png", "2.png")]
    assert said(dataset) == [("unpaired-files", "fail")]
    names = "b/1.png", "b/2.jpg", "s/3.png", "b/a/1.png", "s/c/1.png"
    assert all(f"{tmp_path}/{name}" in dataset.findings[0].message for name in names)


def test_a_sequence_without_labels_is_named(tmp_path):
    dataset = open_dataset(touch(tmp_path, "a/blur/1.png", "a/sharp/1.png", "b/blur/1.png"))
    assert said(dataset) == [("unpaired-folder", "unverified")]
    assert f"{tmp_path}/b/blur." in dataset.findings[0].message


def test_different_names_are_paired_in_order(tmp_path):
    dataset = folders(tmp_path, "blur_01.png blur_02.png", "gt_04.png gt_11.png")
    assert matched(dataset) == [("blur_01.png", "gt_04.png"), ("blur_02.png", "gt_11.png")]
    assert said(dataset) == [("paired-by-order", "note")]


def test_an_order_that_depends_on_the_sort_is_not_trusted(tmp_path):
    dataset = folders(tmp_path, "b1.png b2.png", "s4.png s11.png")
    assert matched(dataset) == [("b1.png", "s4.png"), ("b2.png", "s11.png")]
    assert said(dataset)[0] == ("ambiguous-order", "unverified")


def test_sequences_in_one_folder(tmp_path):
    names = " ".join(f"GOPR{clip}-{frame:03}.png" for clip in (1, 2) for frame in range(4))
    sequences = [each.sequence for each in folders(tmp_path, names, names).entries]
    assert sequences == 4 * ["GOPR1"] + 4 * ["GOPR2"]


def test_a_link_back_up_the_tree_is_not_followed(tmp_path):
    touch(tmp_path, "blur/1.png", "sharp/1.png")
    (tmp_path / "blur" / "loop").symlink_to(tmp_path)
    assert len(open_dataset(tmp_path)) == 1


def test_unknown_folders_are_listed_with_the_flags_to_give(tmp_path):
    touch(tmp_path, "s/long/1.png", "s/short/1.png", "empty/notes.txt")
    with pytest.raises(DatasetError, match=r"s/long/ \(1\), s/short/ \(1\). Give --blur DIR"):
        open_dataset(tmp_path)
    assert open_dataset(tmp_path, blur="long", sharp="short").entries[0].sequence == "s"
    with pytest.raises(DatasetError, match="no image"):
        open_dataset(blur=tmp_path / "s", sharp=tmp_path / "empty")
    with pytest.raises(DatasetError, match="no folder"):
        open_dataset(tmp_path / "missing")
    with pytest.raises(SettingError, match="both"):
        open_dataset(blur=tmp_path)
