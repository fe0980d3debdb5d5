"""Keeps the user's extracted images in step with the audit's frame numbers."""

import os
from zlib import crc32

from ..model.clip import Clip
from ..model.errors import SettingError
from ..model.file_names import IMAGE_SUFFIXES
from ..model.safe_text import file_stem
from ..model.urls import is_url
from ..timing.uniformity import Spacing

_TWIN_SUFFIXES = (".mov", ".mp4", ".m4v", ".mkv", ".webm", ".avi", ".ts", ".h264", ".cine")
_COMMON_FPS = (23.976, 24, 25, 29.97, 30, 50, 59.94, 60, 100, 120, 240)
_MOST_SELECTED_RUNS = 64


def extract_command(clip: Clip) -> tuple[str, ...] | None:
    """The ffmpeg call that writes frame i to file i, or None where there is no such call."""
    media = clip.media
    if clip.path is None or media is None or media.track_id is None:
        return None
    before: tuple[str, ...] = ()
    select: tuple[str, ...] = ()
    if media.ffmpeg_misreads_edits:
        before = ("-ignore_editlist", "1")
        if clip.frames != clip.stored_frames or len(clip.cuts):
            firsts = [at for at, _ in media.shown_runs()]
            lasts = [at + len(frames) - 1 for at, frames in media.shown_runs()]
            goes_back = any(at <= last for at, last in zip(firsts[1:], lasts, strict=False))
            if goes_back or len(firsts) > _MOST_SELECTED_RUNS:
                return None
            terms = (f"between(n,{at},{last})" for at, last in zip(firsts, lasts, strict=True))
            select = ("-vf", f"select='{'+'.join(terms)}'")

    path = clip.path
    # ffmpeg would read "a:b.mov" as a protocol, and "-" as standard input.
    if not is_url(path) and not os.path.isabs(path) and (":" in path or path.startswith("-")):
        path = f"./{path}"
    pattern = f"frames/{_folder_name(clip.path)}/%0{max(6, len(str(clip.frames)))}d.png"
    stream = f"0:i:{media.track_id}" if media.demuxer == "mov" else f"0:{media.track_id}"
    return (
        *("ffmpeg", *before, "-i", path, "-map", stream, *select),
        *("-fps_mode", "passthrough", "-start_number", "0", pattern),
    )


def _folder_name(path: str) -> str:
    """The clip's name, and a digest of its path unless no other clip can have that name."""
    name, suffix = os.path.splitext(os.path.normpath(path))
    twins = (name + case(other) for other in _TWIN_SUFFIXES for case in (str.lower, str.upper))
    if name == file_stem(path) and not any(
        os.path.exists(twin) for twin in twins if twin.lower() != (name + suffix).lower()
    ):
        return name
    return f"{file_stem(path)}_{crc32(os.fsencode(name + suffix)):08x}"


def count_images(folder: str | os.PathLike[str]) -> int:
    try:
        names = os.listdir(folder)
    except OSError as error:
        raise SettingError(f"cannot list {os.fspath(folder)}: {error.strerror}") from error
    return sum(name.lower().endswith(IMAGE_SUFFIXES) and name[0] != "." for name in names)


def likely_cause(images: int, clip: Clip, spacing: Spacing) -> str:
    """Why an extractor would write `images` files for this clip."""
    seconds = (clip.ticks.item(-1) + spacing.slot_ticks) / clip.timescale

    def matches(fps: float) -> bool:
        return abs(images - seconds * fps) <= 2 + 0.002 * images

    if not images:
        return "the folder itself holds no image files"
    if images == clip.stored_frames:
        return "the extractor ignored the edit list and wrote every stored frame"
    if images > clip.frames and matches(spacing.nominal_fps or 0):
        return "the extractor filled in copies to keep a constant rate, as ffmpeg does by default"
    if images == clip.frames - 1:
        return "one is missing; `-fps_mode vfr` can drop a frame, and so can a late start"
    if matches(fps := min(_COMMON_FPS, key=lambda fps: abs(images - seconds * fps))):
        return f"the extractor resampled to about {fps:.0f} fps (`-r` or `-vf fps`)"
    if images > clip.frames:
        return "files are left over from another run, or the extractor resampled"
    return "the extraction stopped early, or the extractor resampled"
