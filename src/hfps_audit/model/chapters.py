"""A GoPro splits a long recording into files, its chapters, and says so only in their names."""

import os
import re

# GOPR0042 goes on as GP010042, and GX010042 as GX020042.
_CHAPTER = re.compile(r"(?:GOPR|G([PHXLS])\d\d)(\d{4})(?!\d)", re.IGNORECASE)


def gopro_recording(path: str) -> str | None:
    """The name of the first chapter, which all chapters share. None for any other file name."""
    if not (match := _CHAPTER.match(os.path.basename(path))):
        return None
    kind = (match[1] or "P").upper()
    return f"GOPR{match[2]}" if kind == "P" else f"G{kind}01{match[2]}"
