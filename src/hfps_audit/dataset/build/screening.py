"""Measures a stretch as it is decoded, and decides each pair from the frames in and near it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import av
import numpy as np

from ...model.arrays import Image
from ...motion.meter import ChangeMeter
from ...motion.window_check import CONTEXT_FRAMES, check_window, steps_px
from ...parallel import Pool
from ...video.colour import to_gray, to_rgb
from ...video.sums import Shelf
from ..appearance import has_flicker, sharpness, thumbnail
from ..continuous.interpolate import Flow, follow
from ..continuous.mismatch import Mismatch, is_sound
from .plan import LONGEST_WINDOW, Place, Plan, Shot
from .stretch import Aim

DAMAGE, STILL, FLICKER, UNSURE_FLOW = "damage", "too little motion", "flicker", "unsure flow"

_STEP_MARGIN = 3  # the intervals on each side that a step's estimate may draw on
_LONGEST_EARLY_FRAMES = 15  # a longer window is summed before it is known to move, to save memory
_SHORTER_BIAS = 0.97  # ties go to the shorter window: MIORe averages 3 frames at 10 px a frame


Pictures = Iterator[tuple[int, av.VideoFrame]]


class Job(NamedTuple):
    place: Place
    aim: Aim
    shots: list[Shot]  # where there are several, each is judged before it is begun


class Frame(NamedTuple):
    number: int
    picture: av.VideoFrame
    opened: list[Shot]  # none of them draws on an earlier frame
    flow: Flow | None  # from the frame before


class Passed(NamedTuple):
    motion_px: float
    sharpness: float
    is_followed: bool


class Screen:
    """Reads ahead of the frames that it hands on, so that little is made only to be left out.

    A shot is in `passed`, or its reason in `left_out`, by the time its last frame is handed on.
    """

    def __init__(
        self, plan: Plan, aims: dict[Place, Aim], pictures: Pictures, pool: Pool, shelf: Shelf
    ) -> None:
        self._plan, self._recipe, self._pool, self._shelf = plan, plan.recipe, pool, shelf
        self._jobs = [Job(place, aim, plan.shots(place)) for place, aim in aims.items()]
        self._span, self._decoded = plan.decoded(*aims), pictures
        self._meter = ChangeMeter(len(self._span))
        self._is_measured = np.zeros(self._span.stop, bool)
        self._pictures: dict[int, av.VideoFrame] = {}
        self._thumbnails: dict[int, Image] = {}
        self._sharpness: dict[int, float] = {}
        self._mismatches: dict[int, Mismatch] = {}
        self._seen: set[int] = set()
        self._read, self._side_px = -1, 1.0
        self._free: dict[Place, float] = {}  # the time from which a place has room again
        self._counted: dict[Place, float] = {}  # likewise, for counting what is left out
        self.passed: dict[Shot, Passed] = {}
        self.taken: defaultdict[Place, list[Shot]] = defaultdict(list)
        self.left_out: defaultdict[Place, list[str]] = defaultdict(list)

    def __iter__(self) -> Iterator[Frame]:
        choices, ahead = self._choices()
        closing: defaultdict[int, list[tuple[Job, Shot]]] = defaultdict(list)
        under_way: Counter[str] = Counter()  # shots, by the aim of their job
        labels, stills = set[int](), set[int]()
        opened: list[Shot] = []
        for number in self._span:
            self._read_to(number + ahead)
            for job, shots in choices.pop(number, ()):
                if shot := self._choose(job, shots):
                    closing[shot.reach[-1]].append((job, shot))
                    under_way[job.aim] += 1
                    labels.add(shot.label)
                    stills.update(shot[:3])
                    opened += [shot] * (job.aim != "judge")
            picture, is_needed = self._pictures.get(number), under_way.total() > under_way["judge"]
            is_used = number in stills if self._recipe.policy.stride else under_way.total()
            if picture is not None and is_used:
                self._look_at(number, number in labels)
                self._follow(range(number + 1, min(number + self._pool.workers, max(closing)) + 1))
            for job, shot in closing.pop(number, ()):
                under_way[job.aim] -= 1
                if shot not in self.passed:
                    self._judge(job, shot)
            flow = self._shelf.take(("flow", number)) if number in self._mismatches else None
            if picture is not None and is_needed and is_used:
                yield Frame(number, picture, opened, flow)
                opened = []
            self._pictures.pop(number, None)

    def explained(self, place: Place) -> float:
        shares = self._meter.result().followed[
            place.low - self._span.start : place.high - self._span.start
        ]
        return float(np.median(np.nan_to_num(shares))) if len(shares) else 1.0

    def _choices(self) -> tuple[dict[int, list[tuple[Job, list[Shot]]]], int]:
        """The shots of each label, by the frame at which one is chosen, and how far to read on."""
        choices, ahead = defaultdict(list), CONTEXT_FRAMES
        for job in self._jobs:
            self._is_measured[self._plan.decoded(job.place)] = True
            by_label = groupby(sorted(job.shots, key=lambda s: s.label), lambda shot: shot.label)
            due = self._span.stop
            groups = []
            for shots in reversed([list(same) for _, same in by_label]):
                due = min(due, *(shot.reach.start for shot in shots))
                groups.append((due, shots))
                frames = max(shot.reach[-1] for shot in shots) - due
                if len(job.shots) > 1 and frames <= LONGEST_WINDOW + 1:
                    ahead = max(ahead, frames + CONTEXT_FRAMES)
                elif frames < _LONGEST_EARLY_FRAMES:
                    ahead = max(ahead, frames + _STEP_MARGIN)
            for due, shots in reversed(groups):
                choices[due].append((job, shots))
        return choices, ahead

    def _read_to(self, last: int) -> None:
        while self._read < last:
            self._read, picture = next(self._decoded, (last + len(self._span), None))
            if picture is not None and self._is_measured[self._read]:
                self._meter.add(self._read - self._span.start, picture)
                self._pictures[self._read] = picture
                self._seen.add(self._read)
                self._side_px = min(picture.width, picture.height) * (self._recipe.scale or 1)

    def _choose(self, job: Job, shots: list[Shot]) -> Shot | None:
        """Of one label's shots, the one to begin, unless it has no room or is known to fail."""
        shot = self._nearest_target(job, shots) if job.place.size == 0 else shots[0]
        if shot is None or self._extent(shot)[0] < self._free.get(job.place, -math.inf):
            return None
        is_measured = self._read >= shot.reach[-1] + _STEP_MARGIN
        if len(job.shots) > 1 and len(shot.reach) <= LONGEST_WINDOW + 2:
            if not self._judge(job, shot):
                return None
        elif is_measured and (fault := self._plain_fault(job, shot)):
            self._leave_out(job, shot, fault)
            return None
        self._free[job.place] = self._extent(shot)[1]
        return shot

    def _nearest_target(self, job: Job, shots: list[Shot]) -> Shot | None:
        """None where a longer window would come nearer, and a later label can have one."""
        target_px = _SHORTER_BIAS * (self._recipe.target_blur or 0)
        paths_px = {shot: self._motion_px(shot) for shot in shots}
        best = min(shots, key=lambda shot: (abs(paths_px[shot] - target_px), -shot.size))
        step_px = paths_px[best] / max(best.size - 1, 1)
        is_short = best is shots[-1] and paths_px[best] + step_px < target_px
        longer = (other for other in job.shots if other.size > best.size)
        return None if is_short and any(other.label > best.label for other in longer) else best

    def _extent(self, shot: Shot) -> tuple[float, float]:
        centre = round(self._plan.slots[shot.label]) if self._recipe.continuous else shot.label
        return centre - shot.size / 2, centre + shot.size / 2

    def _leave_out(self, job: Job, shot: Shot, reason: str) -> None:
        opens, closes = self._extent(shot)
        if opens >= self._counted.get(job.place, -math.inf):
            self._counted[job.place] = closes
            self.left_out[job.place].append(reason)

    def _plain_fault(self, job: Job, shot: Shot) -> str | None:
        if not self._seen.issuperset(shot.reach):
            return DAMAGE
        is_still = self._motion_px(shot) < (self._recipe.min_motion or 0)
        return STILL if is_still and len(shot.reach) > 1 and job.aim != "restore" else None

    def _judge(self, job: Job, shot: Shot) -> bool:
        """Whether it passes. The cheap checks come first."""
        fault, is_followed = self._plain_fault(job, shot), True
        if not fault and job.aim != "restore":
            low, intervals = self._around(shot, CONTEXT_FRAMES)
            slots = np.diff(self._plan.slots[low : low + intervals.stop - intervals.start + 1])
            cuts = self._plan.examined.clip.cuts - low
            slots[cuts[(cuts >= 0) & (cuts < len(slots))]] = np.nan
            frames = shot.reach[0] - low, shot.label - low, shot.reach[-1] - low
            is_mean = shot.delta is not None and not self._recipe.continuous and shot.size % 2 == 1
            fault, is_followed = check_window(
                self._meter.result()[intervals], slots, *frames, is_mean
            )
            fault = fault or self._blur_fault(shot)
        if fault:
            self._leave_out(job, shot, fault)
        else:
            self._look_at(shot.label, is_label=True)
            motion_px = round(self._motion_px(shot), 2)
            self.passed[shot] = Passed(motion_px, self._sharpness[shot.label], is_followed)
            self.taken[job.place].append(shot)
        return not fault

    def _blur_fault(self, shot: Shot) -> str | None:
        if shot.delta is None:
            return None
        thumbnails = np.array([*map(self._look_at, range(shot.first, shot.last + 1))])
        if has_flicker(thumbnails, shot.label - shot.first, self._motion_px(shot) / self._side_px):
            return FLICKER
        if not self._recipe.continuous:
            return None
        self._follow(shot.reach[1:])
        lengths = np.diff(self._plan.slots[shot.reach.start : shot.reach.stop]).tolist()
        mismatches = [self._mismatches[number] for number in shot.reach[1:]]
        return None if is_sound(mismatches, lengths) else UNSURE_FLOW

    def _look_at(self, number: int, is_label: bool = False) -> Image:
        """Keeps what the checks need of a picture, which may be gone by then."""
        if number not in self._thumbnails:
            self._thumbnails[number] = thumbnail(self._pictures[number])
        if is_label and number not in self._sharpness:
            self._sharpness[number] = sharpness(self._pictures[number])
        return self._thumbnails[number]

    def _follow(self, numbers: range) -> None:
        """The flow into each of these frames, for a continuous exposure."""

        def flow_into(number: int) -> Flow:
            return follow(*(to_gray(to_rgb(self._pictures[n])) for n in (number - 1, number)))

        new = [n for n in numbers if self._recipe.continuous and n not in self._mismatches]
        due = [n for n in new if n - 1 in self._pictures and n in self._pictures]
        for number, flow in zip(due, self._pool.map(flow_into, due), strict=True):
            self._mismatches[number] = flow.mismatch
            self._shelf.put(("flow", number), flow)

    def _around(self, shot: Shot, margin: int) -> tuple[int, slice]:
        """The first frame of a shot with its margins, and their intervals in the meter."""
        low, high = max(shot.reach[0] - margin, 0), min(shot.reach[-1] + margin, self._span[-1])
        return low, slice(low - self._span.start, high - self._span.start)

    def _motion_px(self, shot: Shot) -> float:
        """How far the moving part travels, during the blur or from left to right."""
        low, intervals = self._around(shot, _STEP_MARGIN)
        path_px = np.append(0, steps_px(self._meter.result()[intervals]).cumsum())
        slots = self._plan.slots[low : low + len(path_px)]
        ends = slots[[shot.first - low, shot.last - low]]
        if self._recipe.continuous:
            ends = slots[shot.label - low] + np.array([-shot.size, shot.size]) / 2
        return float(np.ptp(np.interp(ends, slots, path_px))) * (self._recipe.scale or 1)
