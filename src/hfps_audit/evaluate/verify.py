"""Proves a dataset: ours by its manifest, and anyone's by its pixels."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..dataset.reader import open_dataset
from ..dataset.records import header_of, read_settings
from ..model.errors import DatasetError, SettingError, require_extra
from ..model.policy import whole_number
from ..model.results import AuditResult, Finding, Verdict, worst
from ..parallel import cores

if TYPE_CHECKING:
    from .label_offset.sampling import Offsets

Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Verification:
    folder: str
    pairs: int
    # The folder itself, then each bad file. Only `path`, `verdict` and `findings` are filled.
    results: tuple[AuditResult, ...]
    format: int | None = None  # of a folder that `synth` made
    offset: Offsets | None = None  # for anyone else's pairs

    @property
    def verdict(self) -> Verdict:
        return worst((result.verdict for result in self.results), "pass")


def verify(
    folder: Folder | None = None,
    *,
    blur: Folder | None = None,
    sharp: Folder | None = None,
    sample: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Verification:
    """Check `folder`, or the pairs in `blur` and `sharp`. A bad dataset gives a verdict."""
    if (folder is None) == (blur is None) or (blur is None) != (sharp is None):
        raise SettingError("name a dataset's folder, or both --blur DIR and --sharp DIR")
    jobs = cores() if jobs is None else whole_number("jobs", jobs)
    named = [os.fspath(each) for each in (folder, blur, sharp) if each is not None]
    try:
        for each in named:
            if not os.path.isdir(each):
                raise DatasetError(f"there is no folder {each}")
        if folder is not None and _is_ours(named[0]):
            return _by_manifest(named[0], jobs, progress)
        return _by_pixels(named, sample, whole_number("seed", seed, 0, 2**63), jobs, progress)
    except DatasetError as error:
        finding = Finding("no-dataset", "error", str(error))
        return Verification(named[0], 0, _results(named[0], [("", finding)]))


def _is_ours(folder: str) -> bool:
    """Either file shows it, so that the loss of the other is no way round the checks."""
    if header_of(folder)[:4] == ["path", "first", "label", "last"]:
        return True
    try:
        return "clips" in read_settings(folder)
    except DatasetError:
        return False


def _by_manifest(folder: str, jobs: int, progress: Callable[[int, int], object]) -> Verification:
    from ..dataset.integrity import check_dataset

    dataset = open_dataset(folder)
    if dataset.format == 1:
        require_extra("video", "checking the images of format 1", "cv2")
    results = _results(folder, check_dataset(dataset, jobs, progress))
    return Verification(folder, len(dataset), results, dataset.format)


def _by_pixels(
    folders: list[str],
    sample: int | None,
    seed: int,
    jobs: int,
    progress: Callable[[int, int], object],
) -> Verification:
    require_extra("video", "measuring pairs", "cv2")
    from ..dataset.published import pairs_in_folders, pairs_in_tree
    from .label_offset.sampling import DEFAULT_SAMPLE, check_offsets

    sample = DEFAULT_SAMPLE if sample is None else whole_number("sample", sample)
    pairing = pairs_in_folders(*folders) if len(folders) == 2 else pairs_in_tree(folders[0])
    offsets = check_offsets(pairing.pairs, sample=sample, seed=seed, jobs=jobs, progress=progress)
    findings = (("", finding) for finding in (*pairing.findings, *offsets.findings))
    return Verification(
        folders[0], len(pairing.pairs), _results(folders[0], findings), None, offsets
    )


def _results(folder: str, located: Iterable[tuple[str, Finding]]) -> tuple[AuditResult, ...]:
    by_file: defaultdict[str, list[Finding]] = defaultdict(list, {"": []})
    for file, finding in located:
        by_file[file].append(finding)
    return tuple(
        AuditResult(
            os.path.join(folder, file) if file else folder,
            worst((finding.severity for finding in findings), "pass"),
            tuple(findings),
        )
        for file, findings in sorted(by_file.items())
    )
