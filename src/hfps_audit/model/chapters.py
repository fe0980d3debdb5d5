"""A GoPro splits a long recording into files, its chapters, and says so only in their names."""

import os
import re

# GOPR0042 goes on as GP010042, and GX010042 as GX020042.
_CHAPTER = re.compile(r"(?:GOPR|G([PHXLS])(\d\d))(\d{4})(?!\d)")


def gopro_recording(path: str) -> str | None:
    """The name of the first chapter, which all chapters share. None for any other file name."""
    if not (match := _CHAPTER.match(os.path.basename(path).upper())):
        return None
    return f"GOPR{match[3]}" if match[1] in (None, "P") else f"G{match[1]}01{match[3]}"


def gopro_chapter(path: str) -> int:
    """From 1, which is also the answer for any other file."""
    match = _CHAPTER.match(os.path.basename(path).upper())
    return int(match[2]) + (match[1] == "P") if match and match[2] else 1
