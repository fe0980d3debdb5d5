"""What a run of `synth` made, and what its user should know of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from ...model.results import AuditResult
from ...model.wording import counted, percent
from ..records import Pair
from .recipe import Recipe
from .store import Entry

_GHOST_STEP_PX, _GHOST_SHARE = 2, 0.1
_TARGET_REACHED = (0.8, 1.25)
_POOR_YIELD = 0.5


@dataclass(frozen=True)
class SizeSummary:
    """Mean PSNR against the label, over the pairs that differ from it at all."""

    size: int  # the window, or the triplets' stride
    pairs: int
    blur_psnr_db: float | None
    blend_psnr_db: float | None  # of the mean of left and right
    motion_px: float | None  # the median


@dataclass(frozen=True)
class Summary:
    folder: str
    sizes: tuple[SizeSummary, ...]
    left_out: tuple[AuditResult, ...]  # clips that could not be read, decoded or trusted
    warnings: tuple[str, ...]

    @property
    def pairs(self) -> int:
        return sum(size.pairs for size in self.sizes)


def size_summaries(pairs: Sequence[Pair], recipe: Recipe) -> tuple[SizeSummary, ...]:
    by_size: dict[int, list[Pair]] = {n: [] for n in recipe.policy.window or recipe.policy.stride}
    for pair in pairs:
        by_size.setdefault(pair.window or pair.stride or 0, []).append(pair)
    return tuple(
        SizeSummary(
            size,
            len(same),
            _mean(pair.blur_psnr_db for pair in same),
            _mean(pair.blend_psnr_db for pair in same),
            median(pair.motion_px or 0 for pair in same) if same else None,
        )
        for size, same in sorted(by_size.items())
    )


def cautions(
    entries: Sequence[Entry], pairs: Sequence[Pair], audits: Sequence[AuditResult], recipe: Recipe
) -> Iterator[str]:
    for entry in entries:
        if entry.left_out:
            counts = ", ".join(f"{n:,} for {fault}" for fault, n in entry.left_out.items())
            yield f"{entry.path}: pairs left out: {counts}"
        elif not entry.pairs:
            what = "triplet" if recipe.policy.stride else "usable window"
            yield f"{entry.path}: no pair, as it has no {what} of that size"
    filled = Counter(pair.split for pair in pairs)
    for name in recipe.split if pairs else ():
        if not filled[name]:
            yield f"too few clips to fill the split {name}"
    hint = "" if recipe.continuous else "; try --continuous"
    if recipe.target_blur:
        yield from _missed_target(pairs, recipe.target_blur, hint)
    if recipe.continuous or recipe.policy.stride:
        return
    windows = [window for audit in audits if audit.supplies_frames for window in audit.windows]
    usable, count = sum(w.usable for w in windows), sum(w.count for w in windows)
    if usable < _POOR_YIELD * count:
        yield f"only {percent(usable / count)} of the windows are evenly spaced{hint}"
    steps = [(p.motion_px or 0) / (p.last - p.first) for p in pairs if p.last > p.first]
    if steps and (share := fmean(step > _GHOST_STEP_PX for step in steps)) >= _GHOST_SHARE:
        yield (
            f"{percent(share)} of the pairs move over {_GHOST_STEP_PX} px a frame, "
            f"which leaves ghosts in place of a streak{hint}"
        )


def changes(
    kept: Sequence[Entry], replaced: Sequence[Entry], pruned: Sequence[Entry], aside: str | None
) -> Iterator[str]:
    """What became of the pairs of earlier clips that this run did not use."""
    for entries, fate in (
        (kept, "stay until --prune removes them"),
        (replaced, "were replaced"),
        (pruned, "were removed"),
    ):
        if clips := [entry for entry in entries if entry.pairs]:
            others = f" and {counted(len(clips) - 1, 'other clip')}" if len(clips) > 1 else ""
            yield f"the earlier pairs of {clips[0].path}{others} {fate}"
    if aside:
        yield f"the removed pairs are kept in {aside} until you delete it"


def misplaced(entries: Sequence[Entry], named: Mapping[str, str]) -> Iterator[str]:
    for entry in entries:
        if entry.split and (wanted := named.get(entry.name, entry.split)) != entry.split:
            yield f"{entry.path} is in {entry.split}, not {wanted}, with the rest of its recording"


def _missed_target(pairs: Sequence[Pair], target_px: float, hint: str) -> Iterator[str]:
    by_clip: dict[str, list[float]] = {}
    for pair in pairs:
        by_clip.setdefault(pair.clip_name, []).append(pair.motion_px or 0)
    low, high = (share * target_px for share in _TARGET_REACHED)
    if missed := [px for px in map(median, by_clip.values()) if not low <= px <= high]:
        span = " to ".join(dict.fromkeys(f"{px:.0f}" for px in (min(missed), max(missed))))
        yield (
            f"--target-blur {target_px:g} was not reached in {counted(len(missed), 'clip')}, "
            f"whose blur is {span} px{hint}"
        )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
