"""Proves a dataset: ours by its manifest, and anyone's by its pixels."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..dataset.integrity import Located, check_dataset
from ..dataset.reader import Folder, open_dataset
from ..model.errors import DatasetError, MissingExtraError, require_extra
from ..model.policy import whole_number
from ..model.results import AuditResult, Finding, Verdict, worst
from ..parallel import cores

if TYPE_CHECKING:
    from .label_offset.sampling import Offsets
    from .triplet_times import MiddleTimes

_DEFAULT_SAMPLE = 200


@dataclass(frozen=True)
class Verification:
    folder: str
    pairs: int
    # The folder itself, then each bad file. Only `path`, `verdict` and `findings` are filled.
    results: tuple[AuditResult, ...]
    format: int | None = None  # of a folder that `synth` made
    offset: Offsets | None = None  # for anyone else's pairs
    triplets: MiddleTimes | None = None  # for anyone else's triplets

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
    jobs = cores() if jobs is None else whole_number("jobs", jobs)
    sample = _DEFAULT_SAMPLE if sample is None else whole_number("sample", sample)
    seed = whole_number("seed", seed, 0, 2**63)
    try:
        dataset = open_dataset(folder, blur=blur, sharp=sharp)
    except DatasetError as error:
        top, finding = os.fspath(folder or blur or ""), Finding("no-dataset", "error", str(error))
        return Verification(top, 0, _results(top, [("", finding)]))
    offsets = times = None
    if not dataset.format:
        require_extra("video", "measuring images", "cv2")
    if dataset.format:
        own = check_dataset(dataset, jobs, progress)
        found = [(file and dataset.locate(file), finding) for file, finding in own]
    elif dataset.noun == "triplet":
        from .triplet_times import check_triplets

        times, found = check_triplets(dataset.entries, sample, seed, jobs, progress)
    else:
        from .label_offset.sampling import check_offsets

        offsets, found = check_offsets(dataset.entries, sample, seed, jobs, progress)
    found += [("", finding) for finding in dataset.findings]
    if dataset.splits[1:] and not any(finding.id == "split-leak" for _, finding in found):
        try:
            require_extra("video", "finding re-encoded copies in other splits", "cv2")
            from .leaks import find_leaks

            found += find_leaks(dataset, jobs, progress)
        except MissingExtraError as error:
            found.append(("", Finding("not-checked", "note", str(error))))
    results = _results(dataset.folder, found)
    return Verification(dataset.folder, len(dataset), results, dataset.format, offsets, times)


def _results(folder: str, located: Iterable[Located]) -> tuple[AuditResult, ...]:
    by_file: defaultdict[str, list[Finding]] = defaultdict(list, {"": []})
    for file, finding in located:
        by_file[file].append(finding)
    return tuple(
        AuditResult(file or folder, worst((each.severity for each in own), "pass"), tuple(own))
        for file, own in sorted(by_file.items())
    )
