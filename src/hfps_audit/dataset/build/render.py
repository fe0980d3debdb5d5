"""Makes one clip's pairs in the folder's work area, in one decoding pass. Clips are independent."""

from __future__ import annotations

import hashlib
import math
import os
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from operator import call
from typing import Any

import av
import numpy as np

from ...checks.examine import Examined
from ...model.arrays import Image
from ...model.errors import OutputError
from ...motion.changes import Changes
from ...motion.meter import ChangeMeter
from ...motion.pictures import assess, spoiled_intervals
from ...output import link_or_copy, write_output
from ...parallel import open_pool
from ...video.colour import Framing, framing_of, to_gray
from ...video.flow import flo_bytes, flow_lengths, optical_flow
from ...video.frames import Frames
from ...video.light import Transfer, transfer_of
from ...video.png import encode_png
from ..baselines import blend, psnr_db
from ..fingerprint import BLANK, Marks, mark_of, telling_marks
from ..records import Pair
from .blur import Step, average_frames
from .exposure import expose_continuously
from .packing import Packing, tried
from .plan import Plan, Shot, plan_clip
from .recipe import Recipe
from .store import WORK, Entry, Made, journal_entry, journal_pair, open_work_area
from .sums import Shelf

_STILLS = ("left", "sharp", "right")
_UNSURE_FLOW = "unsure flow"


@dataclass(frozen=True, eq=False)
class Task:
    """All that a worker needs, on this machine or another that shares the storage."""

    location: str
    examined: Examined
    recipe: Recipe
    out: str
    entry: Entry
    finished: Mapping[str, Pair]  # by name, with their files intact
    workers: int = 1


def render_clip(task: Task, on_frame: Callable[[], object] = lambda: None) -> Made:
    plan = plan_clip(task.examined, task.location, task.recipe)
    open_work_area(task.out)
    pairs = {shot: _planned_pair(task, plan, shot) for shot in plan.shots}
    made = {shot: task.finished[p.name] for shot, p in pairs.items() if p.name in task.finished}
    kept: list[Pair] = []
    left_out: Counter[str] = Counter()
    marks = np.full(task.examined.clip.frames, BLANK, np.uint64)
    if pairs:
        packing = Packing(plan, made)
        missing = {s: pair for s, pair in pairs.items() if s not in made and packing.has_room(s)}
        with closing(Frames(task.location, task.examined.clip)) as frames:
            changes = _render(task, plan, frames, missing, made, marks, on_frame)
            spoiled = spoiled_intervals(
                assess(changes, task.examined.spacing, frames.damaged()), True
            )
        steps_px = np.append(0, np.nan_to_num(changes.step_px).cumsum())
        for shot in tried(plan, made):
            if fault := _fault(shot, spoiled) or (shot not in made and _UNSURE_FLOW):
                left_out[fault] += 1
            else:
                kept.append(
                    replace(made[shot], motion_px=round(_motion_px(task, plan, shot, steps_px), 2))
                )
    entry = replace(
        task.entry,
        pairs=len(kept),
        left_out=dict(sorted(left_out.items())),
        blank_images=sorted({c for s, pair in made.items() for c in _blank_images(s, pair, marks)}),
        pictures=b64encode(telling_marks(marks).astype(">u8").tobytes()).decode(),
    )
    journal_entry(task.out, entry, kept)
    return Made(entry, kept)


def _fault(shot: Shot, spoiled: Mapping[str, Image]) -> str | None:
    """Of the intervals in its reach. A lone frame has none, so both beside it must be spoiled."""
    first, last = shot.reach[0], shot.reach[-1]
    for name, is_spoiled in spoiled.items():
        if (
            is_spoiled[first:last].any()
            if last > first
            else is_spoiled[max(first - 1, 0) : first + 1].all()
        ):
            return name
    return None


def _blank_images(shot: Shot, pair: Pair, marks: Marks) -> Iterator[str]:
    sources = {kind: [number] for kind, number in zip(_STILLS, shot[:3], strict=True)}
    for kind, numbers in (sources | {"blur": [*shot.reach]}).items():
        if (checksum := pair.checksum(kind)) and (marks[numbers] == BLANK).all():
            yield checksum


def _motion_px(task: Task, plan: Plan, shot: Shot, steps_px: Image) -> float:
    """The length of the path that the moving part takes, over the blur or from left to right."""
    if not task.recipe.continuous:
        return float(steps_px[shot.last] - steps_px[shot.first])
    reach = slice(shot.reach.start, shot.reach.stop)
    ends = plan.exposure_slots(shot)
    return float(np.ptp(np.interp(ends, plan.slots[reach], steps_px[reach])))


def _planned_pair(task: Task, plan: Plan, shot: Shot) -> Pair:
    has_blur = shot.delta is not None
    name = f"{task.entry.name}_{shot.label:06d}_{'n' if has_blur else 'k'}{shot.size}"
    frames = [shot.first, shot.label, shot.last]
    start, middle, end = plan.slots[frames].tolist()
    left_seconds, label_seconds, right_seconds = plan.seconds[frames].tolist()
    return Pair(
        path=task.entry.path,
        first=shot.first,
        label=shot.label,
        last=shot.last,
        label_seconds=label_seconds,
        span_seconds=right_seconds - left_seconds,
        delta=shot.delta,
        usable=True,
        blur=f"{WORK}/blur/{name}.png" if has_blur else None,
        sharp=f"{WORK}/sharp/{name}.png",
        left=f"{WORK}/left/{name}.png",
        right=f"{WORK}/right/{name}.png",
        t_true=round((middle - start) / (end - start), 9) if end > start else 0.5,
        flow_px=None,
        flow=f"{WORK}/flow/{name}.flo" if task.recipe.flow else None,
        split=WORK,
        transfer="",
        clip_id=task.entry.id,
        window=shot.size if has_blur else None,
        stride=None if has_blur else shot.size,
        interpolated_share=shot.interpolated_share,
        left_seconds=left_seconds,
        right_seconds=right_seconds,
    )


def _render(
    task: Task,
    plan: Plan,
    frames: Frames,
    missing: dict[Shot, Pair],
    made: dict[Shot, Pair],
    marks: Marks,
    on_frame: Callable[[], object],
) -> Changes:
    """Decoding, measuring and summing happen here, while other threads finish and write images."""
    recipe, shots = task.recipe, list(missing)
    meter = ChangeMeter(task.examined.clip.frames)
    pictures = iter(frames)
    opening = next(pictures)
    framing = framing_of(opening[1], frames.notes.crop)
    # Triplets average nothing, so no curve can be wrong for them.
    transfer = transfer_of(opening[1], 1 if recipe.policy.stride else recipe.gamma)
    is_wanted = np.zeros(task.examined.clip.frames, bool)
    for shot in shots:
        reach = [shot.first, shot.label, shot.last] if recipe.policy.stride else shot.reach
        is_wanted[reach] = True

    def measured() -> Iterator[tuple[int, av.VideoFrame]]:
        for number, picture in chain([opening], pictures):
            meter.add(number, picture)
            marks[number] = mark_of(picture)
            on_frame()
            if is_wanted[number]:
                yield number, picture

    checksums: dict[int, str] = {}
    try:
        with open_pool(task.workers) as pool, closing(Shelf(os.path.join(task.out, WORK))) as shelf:
            images = pool.map(lambda each: (each[0], framing.rgb(each[1])), measured())
            steps = (
                expose_continuously(images, plan, shots, list(made), transfer, shelf, pool)
                if recipe.continuous
                else average_frames(images, plan, shots, transfer, shelf)
            )
            jobs = _jobs(task, steps, missing, framing, transfer, shelf)
            # Results come in order, so a pair is recorded after its sharp frames.
            for key, value in pool.map(call, jobs):
                if isinstance(key, int):
                    checksums[key] = value
                    continue
                stills = zip(_STILLS, key[:3], strict=True)
                made[key] = replace(value, **{f"{k}_sha256": checksums[n] for k, n in stills})
                journal_pair(task.out, made[key])
    except OSError as error:
        raise OutputError(f"cannot write in {task.out}: {error.strerror}") from error
    return meter.result()


def _jobs(
    task: Task,
    steps: Iterator[Step],
    missing: dict[Shot, Pair],
    framing: Framing,
    transfer: Transfer,
    shelf: Shelf,
) -> Iterator[Callable[[], tuple[int | Shot, Any]]]:
    files: defaultdict[int, list[str]] = defaultdict(list)
    triplets: defaultdict[int, list[Shot]] = defaultdict(list)
    seen = set()
    for number, image, chosen, sums in steps:
        for shot in chosen:
            for kind, frame in zip(_STILLS, shot[:3], strict=True):
                files[frame].append(os.path.join(task.out, missing[shot].files[kind]))
            if not missing[shot].blur:
                triplets[shot.last].append(shot)
        seen.add(number)
        if number in files:
            yield partial(_write_still, number, framing, image, files.pop(number))
        for shot, light_sum in (*sums, *((shot, None) for shot in triplets.pop(number, ()))):
            pair = missing[shot]
            if seen.issuperset(shot[:3]):
                stills = [shelf.take(frame) for frame in shot[:3]]
                yield partial(_finish, task, shot, pair, stills, light_sum, framing, transfer)


def _write_still(number: int, framing: Framing, image: Image, paths: list[str]) -> tuple[int, str]:
    """A frame is encoded once, however many pairs show it."""
    checksum = _write(paths[0], encode_png(framing.upright(image)))
    for path in paths[1:]:
        link_or_copy(paths[0], path)
    return number, checksum


def _finish(
    task: Task,
    shot: Shot,
    pair: Pair,
    stills: list[Image],
    light_sum: Image | None,
    framing: Framing,
    transfer: Transfer,
) -> tuple[Shot, Pair]:
    left, sharp, right = stills
    pair = replace(pair, blend_psnr_db=_psnr(blend(left, right), sharp))
    if pair.blur and light_sum is not None:
        blur = sharp if len(shot.reach) == 1 else transfer.mean_image(light_sum, shot.size)
        checksum = _write(os.path.join(task.out, pair.blur), encode_png(framing.upright(blur)))
        pair = replace(
            pair, transfer=transfer.name, blur_psnr_db=_psnr(blur, sharp), blur_sha256=checksum
        )
    if task.recipe.flow or task.recipe.target_blur:
        flow = optical_flow(*(framing.upright(to_gray(image)) for image in (left, right)))
        pair = replace(pair, flow_px=float(flow_lengths(flow).mean()))
        if pair.flow:
            checksum = _write(os.path.join(task.out, pair.flow), flo_bytes(flow))
            pair = replace(pair, flow_sha256=checksum)
    return shot, pair


def _write(path: str, content: bytes) -> str:
    write_output(path, content)
    return hashlib.sha256(content).hexdigest()


def _psnr(image: Image, label: Image) -> float | None:
    decibels = psnr_db(image, label)
    return decibels if math.isfinite(decibels) else None
