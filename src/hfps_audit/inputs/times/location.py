"""Finds each clip's times file from the pattern that `--times` gives."""

import os
import re

from ...model.errors import SettingError
from ...model.urls import is_url

_PLACEHOLDER = re.compile(r"\{(stem|dir)\}")


def is_pattern(times: str) -> bool:
    return _PLACEHOLDER.search(times) is not None


def times_location(times: str, clip: str | None) -> str:
    """For a folder of images, `{dir}` is the folder if the file is in it, and else its parent."""
    if not is_pattern(times):
        return times
    if clip is None:
        raise SettingError("{stem} and {dir} need a clip that has a name")

    def filled(folder: str, stem: str) -> str:
        return _PLACEHOLDER.sub(lambda m: stem if m[1] == "stem" else folder or ".", times)

    if not os.path.isdir(clip):
        folder, name = os.path.split(clip.partition("?")[0] if is_url(clip) else clip)
        return filled(folder, os.path.splitext(name)[0])
    name = os.path.basename(os.path.abspath(clip))
    inside = filled(os.path.normpath(clip), name)
    parent = os.path.normpath(os.path.join(clip, os.pardir))
    return inside if os.path.exists(inside) else filled(parent, name)
