"""Finds each pair's prediction among a model's files, by one naming rule for all pairs."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from ..dataset.published import Entry, some_of
from ..model.errors import DatasetError
from ..model.wording import counted

# Test scripts also save their inputs and labels, under names with these words.
_COPY_WORDS = r"gt|labels?|targets?|inputs?|lq|blur|blurry|blurred|left|right|sharp(?=/)"
_Key = tuple[str, ...]  # the parts of a pair's name that its prediction's name repeats, in order


class Match(NamedTuple):
    order: tuple[bool, int, int]  # of several matches, the least is taken
    rule: str
    files: tuple[str, ...]  # for each pair, or empty
    by_numbers: bool


def match_predictions(
    entries: Sequence[Entry], place: str, suffixes: tuple[str, ...], other_splits: Sequence[str]
) -> Match:
    """`place` is a folder or a pattern. Two rules that fit equally well are an error."""
    top, found = place if os.path.isdir(place) else "", list_predictions(place)
    ends = {PurePath(e.files.get(kind, "")).name for e in entries for kind in ("left", "right")}
    ends -= {PurePath(entry.files["sharp"]).name for entry in entries}
    names = [n for n in found if n.lower().endswith(suffixes) and PurePath(n).name not in ends]
    copy_word = re.compile(f"(?<![a-z])(?:{'|'.join([_COPY_WORDS, *other_splits])})(?![a-z])", re.I)
    fits = []
    for rule, rank, keys, by_numbers in _forms(entries):
        for files, affixes in _fits(keys, names, by_numbers):
            # Even one file that names its sequence shows that the name alone is not enough.
            is_chance = 2 * files.count("") >= len(files) and (by_numbers or rank != 1)
            order = (is_chance, len(copy_word.findall(max(files))), rank)
            fits.append(Match(order, rule + affixes, files, by_numbers))
    if not fits:
        has = f"it has {some_of(names)}" if names else f"it has no {suffixes[0]} file"
        raise DatasetError(f"no file in {place} is named after {_own(entries[0])} alone; {has}")
    order, rule, files, by_numbers = min(fits, key=lambda fit: (fit.order, fit.files.count("")))
    if missing := [_own(entry) for entry, file in zip(entries, files, strict=True) if not file]:
        count = f"{len(missing):,} of {counted(len(entries), 'prediction')}"
        raise DatasetError(f"{count} missing in {place}, those of {some_of(missing)}")
    for rival in (fit for fit in fits if fit.order == order):
        for file, other in zip(files, rival.files, strict=True):
            if other not in ("", file):
                raise DatasetError(
                    f"{place} has both {file} and {other} for one pair; in place of the folder, "
                    "give a quoted pattern that fits one kind, such as 'outputs/**/*_result.png'"
                )
    unused, shapes = sorted(set(names) - set(files)), {re.sub(r"\d+", "0", f) for f in files}
    if by_numbers and (spare := [n for n in unused if re.sub(r"\d+", "0", n) in shapes]):
        raise DatasetError(
            f"only the numbers in {place} match, and they may be shifted: no pair is left for "
            f"{some_of(spare)}. Name the predictions like the inputs"
        )
    rule += f", as {files[0]} for {_own(entries[0])}"
    rule += f"; {counted(len(unused), 'other file')} not used" * bool(unused)
    return Match(order, rule, tuple(os.path.join(top, file) for file in files), by_numbers)


def list_predictions(place: str) -> list[str]:
    if os.path.isdir(place):
        return sorted(glob.glob("**", root_dir=place, recursive=True))
    if glob.escape(place) == place or not (found := glob.glob(place, recursive=True)):
        raise DatasetError(f"there is no folder {place}")
    return sorted(found)


def _own(entry: Entry) -> str:
    """The file after which a model names its output, from the top of the dataset."""
    if entry.pair:
        return entry.pair.blur or entry.pair.sharp
    label = PurePath(entry.files["sharp"]).name
    return entry.name if "blur" in entry.files else str(PurePath(entry.name, label))


def _forms(entries: Sequence[Entry]) -> Iterator[tuple[str, int, list[_Key], bool]]:
    """Each rule whose keys tell all pairs apart. Rules that say more of a pair rank first."""
    paths = [os.path.splitext(_own(entry))[0] for entry in entries]
    stems = [PurePath(path).name for path in paths]
    has_folders = not entries[0].pair and "blur" not in entries[0].files  # one for each triplet
    sequences = [
        str(PurePath(e.sequence, PurePath(e.name).name)) if has_folders else e.sequence
        for e in entries
    ]
    numbers, sequence_numbers = (
        [re.sub(r"^\D+(?=\d)|(?<=\d)\D+$", "", text) for text in texts]
        for texts in (stems, sequences)
    )
    if len(set(sequence_numbers)) < len(set(sequences)):
        sequence_numbers = sequences
    for rule, rank, columns, by_numbers in (
        ("the same path", 0, [paths], False),
        ("the sequence and the name", 1, [sequences, stems], False),
        ("the same name", 2, [stems], False),
        ("the sequence and the same numbers", 1, [sequences, numbers], True),
        ("the same numbers", 1, [sequence_numbers, numbers], True),
        ("the same numbers", 2, [numbers], True),
        ("the triplet's folder", 3, [sequences] * has_folders, False),
        ("the triplet's number", 3, [sequences] * has_folders, True),
    ):
        keys = list(zip(*([_plain(x, by_numbers) for x in each] for each in columns), strict=True))
        if len(set(keys)) == len(entries) and all(map(all, keys)) and (rank or paths != stems):
            yield rule, rank, keys, by_numbers


def _fits(keys: list[_Key], names: list[str], by_numbers: bool) -> Iterator[tuple[_Key, str]]:
    """For each text that a file puts around one pair's key, the files with it around each key."""
    files = defaultdict(list)
    for name in names:
        files[_plain(os.path.splitext(name)[0], by_numbers)].append(name)
    arounds = set()
    for key in (keys[0], keys[len(keys) // 2], keys[-1]):
        whole = (rf"(?!(?<=\d)\d){re.escape(part)}(?!(?<=\d)\d)" for part in key)  # 1 is not in 12
        pattern = re.compile(f"(.*?){'(.*?)'.join(whole)}(.*)")
        arounds |= {found.groups() for text in files if (found := pattern.fullmatch(text))}
    for *befores, after in sorted(arounds):
        texts = ("".join(map(str.__add__, befores, key)) + after for key in keys)
        options = [files.get(text, [""]) for text in texts]
        affixes = [word for word, text in (("a prefix", befores[0]), ("a suffix", after)) if text]
        words = " with " * bool(affixes) + " and ".join(affixes)
        for at in (0, -1):  # 1.png and 1.jpg are rivals
            yield tuple(option[at] for option in options), words


def _plain(text: str, by_numbers: bool) -> str:
    text = re.sub(r"[-/\\]", "_", text)
    return re.sub(r"(?<!\d)0+(?=\d)", "", text) if by_numbers else text
