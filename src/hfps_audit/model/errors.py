"""The errors that this package raises."""

from importlib.util import find_spec


class Error(Exception):
    """Base of every error that this package raises."""


class ClipError(Error):
    """One clip cannot be audited. `finding_id` names the cause in reports."""

    finding_id = "unreadable"

    def __init__(self, message: str, finding_id: str | None = None) -> None:
        super().__init__(message)
        if finding_id:
            self.finding_id = finding_id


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
    """An optional dependency is not installed."""


class DatasetError(Error):
    """A dataset, or a model's predictions, cannot be read."""


class OutputError(Error):
    """A result could not be written."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise one line with the install command unless all `modules` can be imported."""
    if not all(find_spec(module) for module in modules):
        raise MissingExtraError(
            f"{purpose} needs the [{extra}] extra: pip install 'hfps-audit[{extra}]'"
        )
