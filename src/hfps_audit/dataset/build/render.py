"""Makes the pairs of one stretch in the folder's work area, in one decoding pass."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice
from operator import call
from typing import Any, NamedTuple

import numpy as np

from ...model.arrays import Image
from ...model.errors import ClipError, OutputError
from ...parallel import Pool, open_pool, opencv_in_one_thread
from ...video.frames import Frames
from ...video.framing import framing_of
from ...video.light import transfer_of
from ...video.sums import Shelf, SlidingSum
from ..continuous.exposure import Piece, exposure_ends, interval_pieces
from ..records import WORK
from .plan import Plan, Shot
from .screening import Frame, Screen
from .stretch import Outcome, Stretch
from .writer import Writer, pair_of

_MOST_THREADS = 5  # more would wait for the one that decodes and sums


class _Lit(NamedTuple):
    """A frame in RGB, with the light that it adds."""

    number: int
    image: Image
    opened: list[Shot]
    pieces: list[Piece]


def render_stretch(task: tuple[Stretch, int]) -> list[Outcome] | ClipError:
    """One outcome for each place, or what is wrong with the whole clip.

    The task's threads convert and write, where there are more cores than stretches.
    """
    stretch, threads = task
    plan, written = stretch.plan(), {}
    recipe, clip = plan.recipe, plan.examined.clip
    try:
        with (
            opencv_in_one_thread(),
            closing(Frames(stretch.footage.location, clip, plan.decoded(*stretch.aims))) as frames,
            closing(Shelf(os.path.join(stretch.out, WORK))) as shelf,
            open_pool(threads if recipe.continuous else min(threads, _MOST_THREADS)) as pool,
        ):
            opening = list(islice(frames, 1))
            screen = Screen(plan, stretch.aims, chain(opening, frames), pool, shelf)
            for _, picture in opening:
                framing = framing_of(picture, frames.notes, recipe.scale or 1)
                # Triplets at full size mix no light, so no curve can be wrong for them.
                gamma = 1 if recipe.policy.stride and not recipe.scale else recipe.gamma
                writer = Writer(stretch, framing, transfer_of(picture, gamma, clip.source.curve))
                writings = _writings(plan, _lit(plan, screen, writer, pool), screen, writer, shelf)
                written = dict(pool.map(call, writings, pool.workers - 1))
            if not opening:
                deque(screen, maxlen=0)  # which finds every shot damaged
    except ClipError as error:
        return error
    except OSError as error:
        raise OutputError(f"cannot write in {stretch.out}: {error.strerror}") from error
    outcomes = []
    for place, aim in stretch.aims.items():
        outcome = Outcome(place, [], screen.left_out[place], [], [], aim != "judge")
        for shot in screen.taken[place]:
            columns = written.get(shot, {}) | screen.passed[shot]._asdict()
            outcome.unfollowed.extend([shot.label] * (not columns.pop("is_followed")))
            outcome.blank_images.extend(columns.pop("blank", ()))
            outcome.pairs.append(pair_of(stretch, plan, shot, columns))
        is_written = outcome.is_written or not outcome.pairs
        outcomes.append(outcome._replace(is_written=is_written, explained=screen.explained(place)))
    return outcomes


def _lit(plan: Plan, frames: Iterable[Frame], writer: Writer, pool: Pool) -> Iterator[_Lit]:
    recipe, slots = plan.recipe, plan.slots
    images = pool.map(
        lambda frame: (frame, writer.framing.rgb(frame.picture)), frames, pool.workers
    )
    if not recipe.continuous:
        return (_Lit(f.number, rgb, f.opened, [(f.number, f.number + 1, rgb)]) for f, rgb in images)

    def integrations() -> Iterator[Callable[[], _Lit]]:
        # Exposures that can overlap are cut alike, whichever of them this run happens to make.
        can_overlap = recipe.step or len(recipe.policy.window) > 1
        halves = np.array([s * size / 2 for size in plan.sizes if can_overlap for s in (-1, 1)])
        before, cuts, reach = (-2, np.empty(0)), np.empty(0), max(plan.sizes)
        for frame, image in images:
            near = slots[max(frame.number - reach, 0) : frame.number + reach, None] + halves
            ends = [exposure_ends(slots, s.label, s.size, s.reach) for s in frame.opened]
            cuts = np.union1d(cuts[cuts > slots[max(frame.number - 1, 0)]], np.append(ends, near))
            is_next = before[0] == frame.number - 1
            yield partial(integrated, frame, before[1] if is_next else None, image, cuts)
            before = frame.number, image

    def integrated(frame: Frame, before: Image | None, image: Image, cuts: Image) -> _Lit:
        pieces = []
        if frame.flow and before is not None:
            ends = slots[frame.number - 1 : frame.number + 1]
            pieces = interval_pieces(frame.flow, (before, image), ends, cuts, writer.transfer)
        return _Lit(frame.number, image, frame.opened, pieces)

    return pool.map(call, integrations(), pool.workers)


def _writings(
    plan: Plan, frames: Iterable[_Lit], screen: Screen, writer: Writer, shelf: Shelf
) -> Iterator[Callable[[], tuple[Shot, dict[str, Any]]]]:
    """Sums the light here, and hands over each pair that passed for other threads to write."""
    recipe = plan.recipe
    to_light = np.copy if recipe.continuous else writer.transfer.light
    has_jitter = recipe.continuous and bool((plan.slots % 1).any())
    sums: dict[int, SlidingSum[Shot]] = {}
    uses: defaultdict[int, int] = defaultdict(int)  # of each frame, as left, sharp or right
    ending: defaultdict[int, list[Shot]] = defaultdict(list)
    totals: dict[Shot, Image] = {}
    kept, key = set(), "still" if recipe.continuous else "piece"  # a frame is shelved once
    for number, image, opened, pieces in frames:
        for shot in opened:
            ending[shot.reach[-1]].append(shot)
            for frame in shot[:3]:
                uses[frame] += 1
            if shot.delta is not None and len(shot.reach) > 1:
                if shot.size not in sums:
                    can_overlap = has_jitter or (recipe.step or shot.size) < shot.size
                    sums[shot.size] = SlidingSum(to_light, shelf if can_overlap else None)
                span: tuple[float, float] = shot.first, shot.last + 1
                if recipe.continuous:
                    span = exposure_ends(plan.slots, shot.label, shot.size, shot.reach)
                sums[shot.size].open(*span, shot)
        for _ in range(uses.pop(number, 0)):
            shelf.put((key, number), image)
            kept.add(number)
        for piece in pieces:
            totals.update(done for each in sums.values() for done in each.add(*piece))
        for shot in ending.pop(number, ()):
            stills = [shelf.take((key, n), shot in screen.passed) for n in shot[:3] if n in kept]
            total = totals.pop(shot, None)
            if shot in screen.passed:
                assert total is not None or shot.delta is None or len(shot.reach) == 1
                yield partial(writer.write, shot, stills, total)
            del stills, total  # or they would be held while the next pair is summed
