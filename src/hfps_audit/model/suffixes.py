"""The endings of file names that mark a video."""

MP4_SUFFIXES = (".mov", ".mp4", ".m4v", ".3gp", ".3g2")
VIDEO_SUFFIXES = (
    *MP4_SUFFIXES,
    ".mkv",
    ".webm",
    ".avi",
    ".mts",
    ".m2ts",
    ".mxf",
    ".wmv",
    ".flv",
    ".mpg",
    ".mpeg",
    ".ogv",
    ".cine",
    ".braw",
    ".r3d",
)
