"""What a file's name says: whether it is a video, an image or times, and its place in a series."""

import re

VIDEO_SUFFIXES = (
    *(".mov", ".mp4", ".m4v", ".3gp", ".3g2", ".qt", ".f4v", ".insv", ".360"),
    *(".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".m2t", ".cine"),
    *(".h264", ".264", ".h265", ".265", ".hevc"),
    # These are found only to be named in an error.
    *(".mxf", ".wmv", ".flv", ".mpg", ".mpeg", ".ogv", ".braw", ".r3d", ".mraw", ".seq"),
    *(".nut", ".asf", ".y4m", ".mjpeg", ".mjpg", ".vob", ".dv", ".m2v", ".ivf"),
    *(".mlv", ".fmf", ".ufmf"),
)
ALSO_TEXT_SUFFIXES = (".ts", ".mts", ".seq")  # TypeScript and genes
TIMES_SUFFIXES = (".csv", ".tsv", ".txt", ".pts", ".npy", ".jsonl")
IMAGE_CODECS = {
    ".png": "PNG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".bmp": "BMP",
    ".pgm": "PGM",
    ".ppm": "PPM",
    ".webp": "WebP",
    ".avif": "AVIF",
    ".dpx": "DPX",
    ".exr": "EXR",
}
IMAGE_SUFFIXES = tuple(IMAGE_CODECS)


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts 2 before 10."""
    parts = re.split(r"([0-9]{1,100})", name)
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], name
