"""Proves a dataset: ours by its manifest, and anyone's by its pixels."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..dataset.reader import Folder, open_dataset
from ..model.errors import DatasetError, require_extra
from ..model.policy import whole_number
from ..model.results import AuditResult, Finding, Verdict, worst
from ..parallel import cores

if TYPE_CHECKING:
    from .label_offset.sampling import Offsets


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
    jobs = cores() if jobs is None else whole_number("jobs", jobs)
    try:
        dataset = open_dataset(folder, blur=blur, sharp=sharp)
    except DatasetError as error:
        top = os.fspath(folder or blur or "")
        return Verification(
            top, 0, _results(top, [("", Finding("no-dataset", "error", str(error)))])
        )
    if dataset.format:
        from ..dataset.integrity import check_dataset

        results = _results(dataset.folder, check_dataset(dataset, jobs, progress))
        return Verification(dataset.folder, len(dataset), results, dataset.format)
    require_extra("video", "measuring pairs", "cv2")
    from .label_offset.sampling import DEFAULT_SAMPLE, check_offsets

    sample = DEFAULT_SAMPLE if sample is None else whole_number("sample", sample)
    seed = whole_number("seed", seed, 0, 2**63)
    pairs = [entry for entry in dataset.entries if "blur" in entry.files]
    offsets = check_offsets(pairs, sample=sample, seed=seed, jobs=jobs, progress=progress)
    findings = (("", finding) for finding in (*dataset.findings, *offsets.findings))
    return Verification(
        dataset.folder, len(dataset), _results(dataset.folder, findings), None, offsets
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
