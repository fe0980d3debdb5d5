"""The errors that this package raises."""

import re
from importlib import import_module
from importlib.util import find_spec

# The extras' floors. pip holds to them only where the extra itself was installed.
OLDEST = {
    "av": (19, 2),
    "cv2": (4, 5, 5),
    "filelock": (3, 14),
    "fsspec": (2024, 6),
    "isal": (1, 1),
    "matplotlib": (3, 6),
}


class Error(Exception):
    """Base of every error that this package raises."""


class ClipError(Error):
    """One clip cannot be audited. `finding_id` names the cause in reports."""

    finding_id = "unreadable"

    def __init__(self, message: str, finding_id: str | None = None) -> None:
        super().__init__(message)
        self.finding_id = finding_id or self.finding_id


class UnreadableError(ClipError):
    """The system or the server did not hand over the bytes."""


class NotAMovieError(ClipError):
    """The bytes are not an MP4 or QuickTime movie with video in it."""

    finding_id = "not-a-movie"


class MalformedError(ClipError):
    """Atoms are damaged, or tables contradict each other."""

    finding_id = "malformed"


class TruncatedError(MalformedError):
    """The file ends before the data that it describes."""

    finding_id = "truncated"


class UnsupportedError(ClipError):
    """A valid file that uses something this package does not read."""

    finding_id = "unsupported"


class TooLargeError(ClipError):
    """The file is past a stated limit."""

    finding_id = "too-large"


class UntrustedError(ClipError):
    """Frames were asked of a clip whose timing table may hide re-encoding."""

    finding_id = "untrusted"


class SettingError(Error, ValueError):
    """An option, a setting or an argument is wrong."""


class MissingExtraError(SettingError):
    """An optional dependency is missing, too old or broken."""


class DatasetError(Error):
    """A dataset, or a model's predictions, cannot be read."""


class OutputError(Error):
    """A result could not be written."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise one line with the install command unless all `modules` are there and new enough."""
    install = f"pip install 'hfps-audit[{extra}]'"
    if missing := [name for name in modules if not find_spec(name)]:
        if extra == "video" and "cv2" not in missing and find_spec("cv2"):
            install += ", or [video-no-opencv] to keep the OpenCV that you have"
        raise MissingExtraError(f"{purpose} needs the [{extra}] extra: {install}")
    for name in filter(OLDEST.__contains__, modules):
        needs = f"{purpose} needs {name} {'.'.join(map(str, OLDEST[name]))} or later"
        try:
            version = import_module(name).__version__
        except (ImportError, AttributeError) as error:  # as when two OpenCV packages overlap
            raise MissingExtraError(f"{needs}, and the one here is broken: {error}") from error
        if tuple(map(int, re.findall(r"\d+", version))) < OLDEST[name]:
            raise MissingExtraError(f"{needs}, and this is {version}: {install}")
