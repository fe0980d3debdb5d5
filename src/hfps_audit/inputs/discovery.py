"""From the paths that a user names to the clips that they hold."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from itertools import pairwise
from os.path import basename, dirname
from typing import NamedTuple

from ..model.errors import ClipError, SettingError, UnreadableError
from ..model.file_names import ALSO_TEXT_SUFFIXES, IMAGE_SUFFIXES, VIDEO_SUFFIXES
from ..model.urls import is_url, redact
from .times.location import is_pattern, times_location

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# Folders of thumbnails and deleted files that Windows and NAS boxes hide without a dot.
_HIDDEN_FOLDERS = ("$RECYCLE.BIN", "System Volume Information", "@eaDir", "#recycle", "__MACOSX")
_FEWEST_IMAGES = 3


class Input(NamedTuple):
    path: str  # as reports show it
    location: str
    error: ClipError | None = None  # known before the clip is opened


def discover(paths: Paths, exclude: Sequence[str] = (), times: str | None = None) -> list[Input]:
    """In path order, each file once. With `times`, folders of images can be clips too."""
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    clips: dict[str, Input] = {}  # by real path
    for path in (os.fspath(named) for named in paths):
        shown = redact(path)
        typed = os.path.basename(shown) if is_url(path) or os.path.isabs(path) else path
        if matches(shown, typed.strip("./"), exclude):
            continue
        if is_url(path):
            found = _below_url(path, exclude)
        elif os.path.isdir(path):
            found = _below_folder(path, exclude)
        else:
            found = iter([(os.path.realpath(path), Input(path, path))])
        videos: list[str] = []
        images: Counter[str] = Counter()  # by folder
        for identity, item in found:
            if item.error or item.location == path or _is_video(item):
                clips.setdefault(identity, item)
                videos.append(item.location)
            elif item.path.lower().endswith(IMAGE_SUFFIXES) and not is_url(path):
                images[os.path.normpath(os.path.dirname(item.location))] += 1
        folders = [folder for folder, count in images.items() if count >= _FEWEST_IMAGES]
        for folder in _image_clips(os.path.normpath(path), folders, videos, times):
            clips.setdefault(os.path.realpath(folder), Input(folder, folder))
    return sorted(clips.values(), key=lambda item: item.path)


def require_distinct_paths(inputs: list[Input]) -> None:
    """A manifest knows a clip only by its path, and a URL's query string is no part of that."""
    for one, other in pairwise(inputs):
        if one.path == other.path:
            raise SettingError(
                f"two URLs differ only in what is kept secret: {one.path}; list one at a time"
            )


def _is_video(item: Input) -> bool:
    name = item.path.lower()
    if not name.endswith(ALSO_TEXT_SUFFIXES) or not os.path.isfile(item.location):
        return name.endswith(VIDEO_SUFFIXES)
    try:
        with open(item.location, "rb") as file:
            head = file.read(4096)
    except OSError:
        return True  # the audit says why
    return b"\0" in head or head.startswith(b"version https://git-lfs")


def _image_clips(top: str, folders: list[str], videos: list[str], times: str | None) -> list[str]:
    """Most folders of images near footage are thumbnails, extracted frames or a dataset."""
    if not times or not is_pattern(times):
        named = [top] if top in folders else folders if times else []
        return [] if videos else named
    taken = {os.path.realpath(times_location(times, video)) for video in videos}
    places = {folder: os.path.realpath(times_location(times, folder)) for folder in folders}
    timed = {f for f, place in places.items() if os.path.exists(place) and place not in taken}
    if videos or not timed:
        return list(timed) if videos else folders
    # A take that has lost its times file lies next to the others, or is named as they are.
    parents, names = ({part(folder) for folder in timed} for part in (dirname, basename))
    return [folder for folder in folders if dirname(folder) in parents or basename(folder) in names]


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _HIDDEN_FOLDERS


def matches(path: str, below: str, patterns: Sequence[str]) -> bool:
    """A pattern with a slash matches any run of whole components of `path`. One without matches
    any component of `below`, the part that the search added or the user typed as relative.
    """
    for pattern in patterns:
        core = pattern.removeprefix("./").removeprefix("**/").strip("/")
        if "/" in core:
            framed = f"/{path.replace(os.sep, '/')}/"
            if f"/{core}/" in framed or fnmatch(framed, f"*/{core}/*"):
                return True
        elif any(
            name == core or fnmatch(name, core) for name in below.replace(os.sep, "/").split("/")
        ):
            return True
    return False


def _below_folder(top: str, exclude: Sequence[str]) -> Iterator[tuple[str, Input]]:
    """Links come last, so that a file that is reached both ways keeps its own name."""
    folders = [top]
    seen: set[str] = set()
    linked_folders: list[str] = []
    linked_files: list[str] = []
    while folders or linked_folders:
        folder = folders.pop() if folders else linked_folders.pop(0)
        real = os.path.realpath(folder)
        if real in seen:
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            message = f"the folder cannot be listed: {error.strerror}"
            yield real, Input(folder, folder, UnreadableError(message, "unreadable-folder"))
            continue
        for entry in entries:
            path = entry.name if folder == "." else entry.path
            if _is_hidden(entry.name) or matches(path, entry.name, exclude):
                continue
            if entry.is_symlink():
                (linked_folders if os.path.isdir(path) else linked_files).append(path)
            elif entry.is_dir():
                folders.append(path)
            else:
                yield f"{real}{os.sep}{entry.name}", Input(path, path)
    for path in linked_files:
        yield os.path.realpath(path), Input(path, path, _dead_link(path))


def _dead_link(path: str) -> ClipError | None:
    """It may lead to a disk of footage that is not plugged in, unless its name says otherwise."""
    if os.path.exists(path):
        return None
    from mimetypes import guess_type

    kind = guess_type(path)[0] or "video"
    message = "it is a link to something that is not there"
    return UnreadableError(message, "not-found") if kind.startswith("video") else None


def _below_url(url: str, exclude: Sequence[str]) -> Iterator[tuple[str, Input]]:
    from .remote import list_prefix

    try:
        names = None if url.lower().endswith(VIDEO_SUFFIXES) else list_prefix(url)
    except ClipError as error:
        yield url, Input(redact(url), url, error)
        return
    if names is None:
        yield url, Input(redact(url), url)
    for name in names or ():
        location = f"{url.rstrip('/')}/{name}"
        if not any(map(_is_hidden, name.split("/"))) and not matches(location, name, exclude):
            yield location, Input(redact(location), location)
