"""Averages the windows of one clip into blur/sharp pairs, in memory that does not grow."""

from __future__ import annotations

import os
from collections import defaultdict, deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2

from ..model.clip import Clip
from ..model.errors import OutputError
from ..output import write_output
from ..video.colour import Developer, Image, make_developer
from ..video.flow import flo_bytes, flow_lengths, optical_flow
from ..video.frames import Frames
from .plan import Recipe

_FEWEST_LANES = 4
_WRITERS = min(os.cpu_count() or 1, 4)


class Window(NamedTuple):
    first: int
    last: int

    @property
    def size(self) -> int:
        return self.last - self.first + 1

    @property
    def label(self) -> int:
        return self.first + self.size // 2

    def files(self, with_flow: bool) -> dict[str, str]:
        """Relative to the clip's folder. Windows that share a sharp frame share its file."""
        name = f"{self.label:06d}_n{self.size}"
        return {
            "blur": f"blur/{name}.png",
            "sharp": _frame_file(self.label),
            "left": _frame_file(self.first),
            "right": _frame_file(self.last),
        } | ({"flow": f"flow/{name}.flo"} if with_flow else {})


class Pair(NamedTuple):
    """A window whose files are all written. Errors are mean squares on a scale of 0 to 1."""

    first: int
    last: int
    blur_error: float
    blend_error: float  # of the mean of left and right
    flow_px: float | None
    transfer: str


@dataclass
class _Exposure:
    window: Window
    left: Image
    light_sum: Image
    sharp: Image


def make_pairs(
    location: str, clip: Clip, windows: list[Window], folder: str, recipe: Recipe
) -> Generator[Pair, None, None]:
    """Decoding and summing happen here, while other threads finish and write the images."""
    written: set[int] = set()
    pending: deque[Future[Pair | None]] = deque()
    with ThreadPoolExecutor(_WRITERS) as writers:
        for lanes in plan_passes(windows):
            with closing(_expose(location, clip, lanes, folder, recipe, written)) as jobs:
                for job in jobs:
                    pending.append(writers.submit(job))
                    # Results are taken in order, so a pair is reported after its sharp frames.
                    while pending and (len(pending) > _WRITERS + 1 or pending[0].done()):
                        if pair := pending.popleft().result():
                            yield pair
        yield from filter(None, (future.result() for future in pending))


def plan_passes(windows: list[Window]) -> list[list[Window]]:
    """Split windows into decoding passes, each with only a few open at any frame.

    Disjoint windows of any number of sizes take one pass. Overlapping ones take more.
    """
    lanes_in_pass = max(_FEWEST_LANES, len({window.size for window in windows}))
    lane_ends: list[int] = []
    passes: defaultdict[int, list[Window]] = defaultdict(list)
    for window in sorted(windows):
        lane = next((at for at, end in enumerate(lane_ends) if end < window.first), len(lane_ends))
        lane_ends[lane : lane + 1] = [window.last]
        passes[lane // lanes_in_pass].append(window)
    return list(passes.values())


def _expose(
    location: str,
    clip: Clip,
    windows: list[Window],
    folder: str,
    recipe: Recipe,
    written: set[int],
) -> Generator[Callable[[], Pair | None], None, None]:
    """One pass over the clip, which yields the writing that there is to do."""
    starting: defaultdict[int, list[Window]] = defaultdict(list)
    for window in windows:
        starting[window.first].append(window)
    exposures: list[_Exposure] = []
    developer = light = None
    with closing(Frames(location, clip)) as pictures:
        for number, picture in pictures:
            opening = starting.pop(number, [])
            if not exposures and not opening:
                continue
            developer = developer or make_developer(picture, recipe.gamma)
            image = developer.bgr(picture)
            light = developer.light(image, light)
            for exposure in exposures:
                exposure.light_sum += light
            exposures += [_Exposure(window, image, light.copy(), image) for window in opening]

            is_sharp = any(number in (*e.window, e.window.label) for e in exposures)
            if is_sharp and number not in written:
                written.add(number)
                yield partial(
                    _write_png, developer, image, os.path.join(folder, _frame_file(number))
                )
            for exposure in exposures:
                if number == exposure.window.label:
                    exposure.sharp = image
                if number == exposure.window.last:
                    yield partial(_finish, developer, exposure, image, folder, recipe)
            exposures = [exposure for exposure in exposures if number < exposure.window.last]
            if not exposures and not starting:
                return


def _finish(
    developer: Developer, exposure: _Exposure, right: Image, folder: str, recipe: Recipe
) -> Pair:
    window, left, sharp = exposure.window, exposure.left, exposure.sharp
    paths = {k: os.path.join(folder, v) for k, v in window.files(recipe.flow).items()}
    blur = developer.mean_image(exposure.light_sum, window.size) if window.size > 1 else sharp
    del exposure.light_sum
    _write_png(developer, blur, paths["blur"])

    flow_px = None
    if recipe.flow or recipe.target_blur:
        flow = optical_flow(*(_upright_gray(developer, image) for image in (left, right)))
        flow_px = float(flow_lengths(flow).mean())
        if recipe.flow:
            write_output(paths["flow"], flo_bytes(flow))
    blend = cv2.addWeighted(left, 0.5, right, 0.5, 0)
    blur_error, blend_error = (
        cv2.norm(image, sharp, cv2.NORM_L2SQR) / sharp.size / developer.peak**2
        for image in (blur, blend)
    )
    return Pair(*window, blur_error, blend_error, flow_px, developer.transfer)


def _upright_gray(developer: Developer, image: Image) -> Image:
    gray = cv2.convertScaleAbs(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), alpha=255 / developer.peak)
    return developer.upright(gray)


def _write_png(developer: Developer, image: Image, path: str) -> None:
    is_encoded, png = cv2.imencode(".png", developer.upright(image))
    if not is_encoded:
        raise OutputError(f"cannot encode {path}")
    write_output(path, png.tobytes())


def _frame_file(number: int) -> str:
    return f"sharp/{number:06d}.png"
