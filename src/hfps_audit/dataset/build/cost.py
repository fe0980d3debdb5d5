"""What a run of `synth` will take, from the tables and one picture of each format."""

import os
import shutil
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from ...model.errors import ClipError, SettingError
from ...video.frames import Frames, lead_frames
from ...video.framing import framing_of
from ...video.png import encode_png
from .stretch import Stretch
from .survey import Footage

# In multiples of the time that one picture takes to convert and to compress.
_DECODING, _SUMMING, _FOLLOWING, _FLOW, _WRITING = 0.35, 0.45, 25, 12, 1.1
_FLOW_BYTES = 8  # a pixel
_USUAL_WINDOW, _LEAD_FRAMES, _START_SECONDS = 13, 22, 0.5


class Cost(NamedTuple):
    """At most, as pairs may be left out."""

    pairs: int
    gigabytes: float
    seconds: float


class _Picture(NamedTuple):
    pixels: float = 0
    png_bytes: float = 0
    seconds: float = 0


def estimate(stretches: Sequence[Stretch], workers: int) -> Cost:
    samples: dict[object, _Picture] = {}
    pairs = size_bytes = seconds = 0.0
    for stretch in stretches:
        recipe, source = stretch.recipe, stretch.footage.examined.clip.source
        if not samples.get(key := (source.codec, source.width, source.height), _Picture()).pixels:
            samples[key] = _sample(stretch.footage)
        made = [place for place, aim in stretch.aims.items() if aim != "judge"]
        count = sum(1 + (p.last_label - p.first_label) // (p.size or _USUAL_WINDOW) for p in made)
        span = max(p.high for p in stretch.aims) - min(p.low for p in stretch.aims) + 1
        summed = min(sum(place.high - place.low + 1 for place in made), span)
        # Pairs that show the same frame share its file.
        stills = min(count * len({"left", "sharp", "right"} & {*recipe.kinds}), summed)
        images = stills + count * ("blur" in recipe.kinds)
        summing = _SUMMING * (not recipe.policy.stride) + _FOLLOWING * recipe.continuous
        work_units = (
            _DECODING * (span + _LEAD_FRAMES) + summing * summed + _FLOW * count * recipe.flow
        )
        pixels, png_bytes, unit_seconds = samples[key]
        area = (recipe.scale or 1) ** 2
        pairs += count
        size_bytes += area * (images * png_bytes + count * recipe.flow * _FLOW_BYTES * pixels)
        seconds += unit_seconds * (work_units + _WRITING * images * area)
    return Cost(int(pairs), size_bytes / 1e9, _START_SECONDS + seconds / workers)


def require_room(cost: Cost, out: str) -> None:
    folder = os.path.abspath(out)
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    if cost.gigabytes > (free := shutil.disk_usage(folder).free / 1e9):
        raise SettingError(
            f"{cost.pairs:,} pairs need about {cost.gigabytes:,.1f} GB, and {out} has {free:,.1f} "
            f"free; ask for fewer with --pairs {int(0.8 * cost.pairs * free / cost.gigabytes) or 1}"
        )


def _sample(footage: Footage) -> _Picture:
    """From the middle of the clip, as it may open in the dark. Rendering reports any error."""
    clip = footage.examined.clip
    first = max(clip.frames // 2 - lead_frames(clip).item(clip.frames // 2), 0)
    with (
        suppress(ClipError),
        closing(Frames(footage.location, clip, range(first, clip.frames))) as frames,
    ):
        for _, picture in frames:
            started = time.perf_counter()
            image = framing_of(picture, frames.notes).rgb(picture)
            return _Picture(image.size / 3, len(encode_png(image)), time.perf_counter() - started)
    return _Picture()
