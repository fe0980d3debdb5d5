"""What a run of `synth` made, and what its user should know of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from ...model.file_names import natural_key
from ...model.results import AuditResult
from ...model.wording import counted, percent
from ..records import Pair, StoredClip
from .choose import Work, is_on_target
from .cost import Cost
from .recipe import Recipe

_GHOST_STEP_PX, _GHOST_SHARE = 2, 0.1
_FLOW_EXPLAINS = 0.77  # a splash, which flow cannot follow, gives 0.68, and a running mouse 0.85
_SOFT_CLIP, _SMALLEST_JUDGED_PX = 0.8, 128
_MOST_LISTED = 5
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
    cost: Cost | None = None  # as foreseen, of the pairs that were still to make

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
    clips: Sequence[StoredClip],
    pairs: Sequence[Pair],
    audits: Sequence[AuditResult],
    works: Sequence[Work],
    recipe: Recipe,
) -> Iterator[str]:
    sifted = [clip for clip in clips if clip.left_out]
    for group in [[clip] for clip in sifted] if len(sifted) <= _MOST_LISTED else [sifted]:
        reasons = sum((Counter(clip.left_out) for clip in group), Counter())
        counts = ", ".join(f"{count:,} for {reason}" for reason, count in reasons.items())
        yield f"{_some(group)}: pairs left out: {counts}"
    with_places = {work.footage.stored.name for work in works if any(work.plan.places.values())}
    empty = [clip for clip in clips if not clip.pairs and not clip.left_out]
    if short := [clip for clip in empty if clip.name not in with_places]:
        what = "triplet" if recipe.policy.stride else "usable window"
        yield f"{_some(short)}: no pair, as there is no {what} of that size"
    if unused := [clip for clip in empty if clip.name in with_places]:
        yield f"{_some(unused)} had no turn; raise --pairs to use every clip"
    if recipe.pairs and len(pairs) < recipe.pairs:
        yield f"the footage ran out at {len(pairs):,} of the {recipe.pairs:,} pairs asked for"
    filled = {pair.split for pair in pairs}
    for name in recipe.split if pairs else ():
        if name not in filled:
            yield f"too few clips with pairs to fill the split {name}"
    yield from _mixtures(pairs)
    yield from _clip_cautions(clips, pairs, recipe)
    if recipe.continuous or recipe.policy.stride:
        return
    explained = [o.explained for work in works for o in work.outcomes.values() if o.pairs]
    hint = "; try --continuous" if median(explained or [1]) >= _FLOW_EXPLAINS else ""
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
    before: Mapping[str, StoredClip],
    after: Sequence[StoredClip],
    kept: Sequence[StoredClip],
    named: Mapping[str, str],
    aside: str | None,
) -> Iterator[str]:
    """What became of earlier pairs, and of clips that a pattern named."""
    names, paths = {clip.name for clip in after}, {clip.path for clip in after}
    gone = [clip for name, clip in before.items() if name not in names]
    for fate, group in (
        ("stay until --prune removes them", kept),
        ("were replaced", [clip for clip in gone if clip.path in paths]),
        ("were removed", [clip for clip in gone if clip.path not in paths]),
    ):
        if clips := [clip for clip in group if clip.pairs]:
            yield f"the earlier pairs of {_some(clips)} {fate}"
    if aside:
        yield f"the removed pairs are kept in {aside} until you delete it"
    for clip in after:
        if (wanted := named.get(clip.name, clip.split)) != clip.split:
            yield f"{clip.path} is in {clip.split}, not {wanted}, with the rest of its recording"


def _mixtures(pairs: Sequence[Pair]) -> Iterator[str]:
    """What a loader cannot batch, or a model will take for one kind of blur."""
    rates = {f"{pair.capture_fps:.2g}": pair.capture_fps for pair in pairs if pair.capture_fps}
    sizes = {f"{pair.width}×{pair.height}" for pair in pairs if pair.width}
    curves = {f"{pair.bits}-bit {pair.transfer}".strip() for pair in pairs if pair.bits}
    for what, values, effect in (
        ("sizes", sizes, "crop them to batch them"),
        ("curves", curves, "a code means other light in each"),
        ("capture rates", {f"{fps:.0f} fps" for fps in rates.values()}, "so are the exposures"),
    ):
        if len(values) > 1:
            shown = sorted(values, key=natural_key)
            listed = ", ".join(shown[:_MOST_LISTED]) + ", ..." * (len(shown) > _MOST_LISTED)
            yield f"the {what} are mixed ({listed}): {effect}"


def _clip_cautions(
    clips: Sequence[StoredClip], pairs: Sequence[Pair], recipe: Recipe
) -> Iterator[str]:
    by_clip = defaultdict(list)
    for pair in pairs:
        by_clip[pair.clip_name].append(pair)
    soft, missed = [], []
    for clip in clips:
        rows = by_clip[clip.name]
        values = [
            p.sharpness for p in rows if p.sharpness and (p.width or 0) >= _SMALLEST_JUDGED_PX
        ]
        soft += [clip] * (median(values or [1]) < _SOFT_CLIP)
        if rows and not any(is_on_target(pair, recipe.target_blur) for pair in rows):
            missed.append(median(pair.motion_px or 0 for pair in rows))
    if soft:
        yield f"the labels of {_some(soft)} are soft throughout; check that the focus is as meant"
    if missed:
        span = " to ".join(dict.fromkeys(f"{px:.0f}" for px in (min(missed), max(missed))))
        yield (
            f"--target-blur {recipe.target_blur:g} was not reached in "
            f"{counted(len(missed), 'clip')}, whose blur is {span} px"
        )


def _some(clips: Sequence[StoredClip]) -> str:
    return clips[0].path + (f" and {counted(len(clips) - 1, 'other clip')}" * (len(clips) > 1))


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
