"""Makes the pairs of one stretch in the folder's work area, in one decoding pass."""

from __future__ import annotations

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
from ...video.framing import Framing, framing_of
from ...video.light import Transfer, transfer_of
from ...video.sums import Shelf, SlidingSum
from ..continuous.exposure import Piece, exposure_ends, interval_pieces
from ..records import WORK
from .plan import Shot
from .screening import Frame, Screen
from .stretch import Outcome, Stretch
from .writer import Writer, planned_pair


class _Lit(NamedTuple):
    """A frame in RGB, with the light that it adds."""

    number: int
    image: Image
    opened: list[Shot]
    pieces: list[Piece]


def render_stretch(stretch: Stretch) -> list[Outcome] | ClipError:
    """One outcome for each job, or what is wrong with the whole clip."""
    try:
        with (
            opencv_in_one_thread(),
            closing(Frames(stretch.location, stretch.clip, stretch.frames)) as frames,
            closing(Shelf(os.path.join(stretch.out, WORK))) as shelf,
            open_pool(stretch.threads) as pool,
        ):
            screen, written = _screen_and_write(stretch, frames, pool, shelf)
    except ClipError as error:
        return error
    except OSError as error:
        raise OutputError(f"cannot write in {stretch.out}: {error.strerror}") from error
    outcomes = []
    for place, aim, *_ in stretch.jobs:
        pairs, unfollowed = [], []
        blank: list[str] = []
        for shot in screen.taken[place]:
            columns = written.get(shot, {}) | screen.passed[shot]._asdict()
            unfollowed += [shot.label] * (not columns.pop("is_followed"))
            blank += columns.pop("blank", ())
            pairs.append(planned_pair(stretch, shot, columns))
        left_out, is_written = screen.left_out[place], aim != "judge" or not pairs
        outcomes.append(Outcome(place, pairs, left_out, unfollowed, blank, is_written))
    return outcomes


def _screen_and_write(
    stretch: Stretch, frames: Frames, pool: Pool, shelf: Shelf
) -> tuple[Screen, dict[Shot, dict[str, Any]]]:
    """With the manifest's columns that only the images can give."""
    recipe, opening = stretch.recipe, list(islice(frames, 1))
    screen = Screen(stretch, chain(opening, frames), pool, shelf)
    if not opening:
        deque(screen, maxlen=0)  # which finds every shot damaged
        return screen, {}
    framing = framing_of(opening[0][1], frames.notes, recipe.scale or 1)
    # Triplets at full size mix no light, so no curve can be wrong for them.
    gamma = 1 if recipe.policy.stride and not recipe.scale else recipe.gamma
    transfer = transfer_of(opening[0][1], gamma, stretch.clip.source.curve)
    lit, writer = _lit(stretch, screen, framing, transfer, pool), Writer(stretch, framing, transfer)
    return screen, dict(
        pool.map(call, _writings(stretch, lit, screen, writer, shelf), pool.workers)
    )


def _lit(
    stretch: Stretch, frames: Iterable[Frame], framing: Framing, transfer: Transfer, pool: Pool
) -> Iterator[_Lit]:
    recipe, slots = stretch.recipe, stretch.slots
    images = pool.map(lambda frame: (frame, framing.rgb(frame.picture)), frames)
    if not recipe.continuous:
        return (_Lit(f.number, rgb, f.opened, [(f.number, f.number + 1, rgb)]) for f, rgb in images)

    def integrations() -> Iterator[Callable[[], _Lit]]:
        # Exposures that can overlap are cut alike, whichever of them this run happens to make.
        sizes = recipe.policy.window or range(1, 32)
        can_overlap = recipe.step or len(recipe.policy.window) > 1
        near = slots[max(stretch.frames.start - max(sizes), 0) : stretch.frames.stop + max(sizes)]
        cuts = np.ravel([near + s * size / 2 for size in sizes if can_overlap for s in (-1, 1)])
        before = (-2, np.empty(0))
        for frame, image in images:
            ends = [exposure_ends(slots, s.label, s.size, s.reach) for s in frame.opened]
            cuts = np.append(cuts[cuts > slots[frame.number] - 4], ends)
            is_next = before[0] == frame.number - 1
            yield partial(integrated, frame, before[1] if is_next else None, image, cuts)
            before = frame.number, image

    def integrated(frame: Frame, before: Image | None, image: Image, cuts: Image) -> _Lit:
        pieces = []
        if frame.flow and before is not None:
            ends = slots[frame.number - 1 : frame.number + 1]
            pieces = interval_pieces(frame.flow, (before, image), ends, cuts, transfer)
        return _Lit(frame.number, image, frame.opened, pieces)

    return pool.map(call, integrations(), pool.workers)


def _writings(
    stretch: Stretch, frames: Iterable[_Lit], screen: Screen, writer: Writer, shelf: Shelf
) -> Iterator[Callable[[], tuple[Shot, dict[str, Any]]]]:
    """Sums the light here, and hands over each pair that passed for other threads to write."""
    recipe = stretch.recipe
    sums: dict[int, SlidingSum[Shot]] = {}
    uses: defaultdict[int, int] = defaultdict(int)  # of each frame, as left, sharp or right
    ending: defaultdict[int, list[Shot]] = defaultdict(list)
    totals: dict[Shot, Image] = {}
    kept = set()
    for number, image, opened, pieces in frames:
        for shot in opened:
            ending[shot.reach[-1]].append(shot)
            for frame in shot[:3]:
                uses[frame] += 1
            if shot.delta is not None and len(shot.reach) > 1:
                if shot.size not in sums:
                    can_overlap = (recipe.step or shot.size) < shot.size
                    to_light = np.copy if recipe.continuous else writer.transfer.light
                    pieces_shelf = shelf if can_overlap and len(stretch.jobs) > 1 else None
                    sums[shot.size] = SlidingSum(to_light, can_overlap, pieces_shelf)
                span: tuple[float, float] = shot.first, shot.last + 1
                if recipe.continuous:
                    span = exposure_ends(stretch.slots, shot.label, shot.size, shot.reach)
                sums[shot.size].open(*span, shot)
        for _ in range(uses.pop(number, 0)):
            shelf.put(("piece", number) if not recipe.continuous else number, image)
            kept.add(number)
        for piece in pieces:
            totals.update(done for each in sums.values() for done in each.add(*piece))
        for shot in ending.pop(number, ()):
            keys = (("piece", n) if not recipe.continuous else n for n in shot[:3] if n in kept)
            stills = [shelf.take(key, shot in screen.passed) for key in keys]
            if shot in screen.passed:
                yield partial(writer.write, shot, stills, totals.pop(shot, None))
            totals.pop(shot, None)
            del stills
