"""A folder of images with a times file. Only the listing is read."""

import io
import os
import re
from dataclasses import replace
from decimal import Decimal

import numpy as np

from ..model.arrays import NO_INDICES, Ints
from ..model.clip import Clip, Media, Origin
from ..model.errors import ClipError, UnreadableError
from ..model.file_names import IMAGE_CODECS, IMAGE_SUFFIXES, natural_key
from ..model.limits import MAX_FRAMES
from ..model.wording import counted
from .byte_reader import Reader
from .times.attach import count_mismatch, load_times, with_times
from .times.table import cell_text
from .times.timeline import Times, parse_times

_DIGITS = re.compile(r"[0-9]+")
_DECIMAL = re.compile(r"[0-9]+(?:\.[0-9]+)?")


def read_images(
    folder: str, times_path: str | None, column: str | int | None, unit: str | None, evidence: bool
) -> Clip:
    try:
        names = [
            n for n in os.listdir(folder) if n.lower().endswith(IMAGE_SUFFIXES) and n[0] != "."
        ]
        if not names:
            raise UnreadableError("this is a folder with no images in it", "not-a-file")
        if times_path is None:
            message = f"a folder of {counted(len(names), 'image')} has no times of its own"
            raise ClipError(message, "no-times")
        times, names = _in_order(folder, names, times_path, column, unit)
        files = tuple(os.path.join(folder, name) for name in names)
        count = len(files)
        media = Media("images", None, count, 1, np.arange(count), 0, slice(None), files=files)
        if evidence:
            sizes = np.array([os.stat(file).st_size for file in files], np.int64)
            media = replace(media, frame_bytes=sizes, keyframes=media.ticks)
    except OSError as error:
        raise UnreadableError(f"{error.filename} cannot be read: {error.strerror}") from error
    origin = Origin(codec=IMAGE_CODECS[names[0][names[0].rindex(".") :].lower()])
    clip = with_times(Clip(media.ticks, 1, NO_INDICES, origin, media, folder), times, times_path)
    return clip if clip.lost is not None else replace(clip, lost=_skipped_numbers(names))


def _skipped_numbers(names: list[str]) -> Ints | None:
    """Names that mostly count up by one are a frame counter."""
    steps = np.diff([int((_DIGITS.findall(name) or ["0"])[-1][-18:]) for name in names])
    is_counter = len(steps) and steps.min() == 1 and np.median(steps) == 1
    return steps - 1 if is_counter and 1 < steps.max() <= MAX_FRAMES else None


def _in_order(
    folder: str, names: list[str], times_path: str, column: str | int | None, unit: str | None
) -> tuple[Clip, list[str]]:
    if os.path.isdir(times_path) and os.path.samefile(times_path, folder):
        return _timed_by_name(times_path, names, unit)
    times = load_times(times_path, column, unit, with_names=True)
    if times.clip.frames != len(names):
        raise count_mismatch(times_path, times.clip.frames, counted(len(names), "image"))
    return times.clip, _as_listed(folder, names, times) if times.names else _natural_order(names)


def _unordered(message: str) -> ClipError:
    return ClipError(message, "unordered-images")


def _require_one_series(names: list[str], number: re.Pattern[str]) -> None:
    patterns = {number.sub("0", name).lower(): name for name in sorted(names)}
    if len(patterns) > 1:
        one, other, *_ = patterns.values()
        raise _unordered(f"{one} and {other} are not numbered as one series")


def _decimals(name: str) -> list[Decimal]:
    return list(map(Decimal, _DECIMAL.findall(name)))


def _natural_order(names: list[str]) -> list[str]:
    _require_one_series(names, _DIGITS)
    ordered = sorted(names, key=lambda name: natural_key(name.lower()))
    if names[0].count(".") > 1 and ordered != sorted(ordered, key=_decimals):
        raise _unordered(f"names like {names[0]} sort one way as decimals, and another as counts")
    return ordered


def _timed_by_name(folder: str, names: list[str], unit: str | None) -> tuple[Clip, list[str]]:
    """The time is the last number in each name."""
    _require_one_series(names, _DECIMAL)
    if not _decimals(names[0]):
        raise _unordered(f"the name {names[0]} holds no time")
    names = sorted(names, key=lambda name: _decimals(name)[-1])
    text = "\n".join(_DECIMAL.findall(name)[-1] for name in names)
    title = f"{os.path.basename(folder.rstrip('/')) or folder}, by the images' names"
    return parse_times(Reader(io.BytesIO(text.encode())), title, 1, unit).clip, names


def _as_listed(folder: str, names: list[str], times: Times) -> list[str]:
    """A list may give paths from elsewhere, and a column for each of several cameras."""
    own, unused = os.path.basename(os.path.abspath(folder)), set(names)

    def parts(cell: bytes) -> list[str]:
        return re.split(r"[/\\]", os.fsdecode(cell))

    column = max(
        times.names, key=lambda cells: (parts(cells[0])[-1] in unused, own in parts(cells[0]))
    )
    ordered = [parts(cell)[-1] for cell in column]
    for name, line in zip(ordered, times.lines.tolist(), strict=True):
        if name not in unused:
            problem = "again" if name in names else "which is not in the folder"
            raise ClipError(
                f"line {line:,} of the times file names {cell_text(name)}, {problem}",
                "times-mismatch",
            )
        unused.remove(name)
    return ordered
