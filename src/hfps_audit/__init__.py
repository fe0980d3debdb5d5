"""Audit the frame timing of high-speed MP4 and QuickTime clips without decoding them."""

import sys
from importlib import import_module
from types import ModuleType

__version__ = "0.1.0"

# Names load on first use, so that `hfps-audit --help` does not wait for numpy.
_MODULES = {
    "audit": ("audit",),
    "batch": ("audit_many",),
    "clip": ("Clip", "Source"),
    "errors": (
        "ClipError",
        "Error",
        "MalformedError",
        "MissingExtraError",
        "NotAMovieError",
        "OutputError",
        "SettingError",
        "TooLargeError",
        "TruncatedError",
        "UnreadableError",
        "UnsupportedError",
        "UntrustedError",
    ),
    "explanation": ("Explanation", "explain"),
    "manifest": (
        "Runs",
        "Timestamps",
        "Triplets",
        "Windows",
        "clean_runs",
        "timestamps",
        "triplets",
        "windows",
    ),
    "results": ("AuditResult", "Finding", "Timing", "TripletStats", "WindowStats"),
    "storage": ("read_clip",),
    "synthesis": ("synth",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = list(_HOMES)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .audit import audit as audit
    from .batch import audit_many as audit_many
    from .clip import Clip as Clip
    from .clip import Source as Source
    from .errors import ClipError as ClipError
    from .errors import Error as Error
    from .errors import MalformedError as MalformedError
    from .errors import MissingExtraError as MissingExtraError
    from .errors import NotAMovieError as NotAMovieError
    from .errors import OutputError as OutputError
    from .errors import SettingError as SettingError
    from .errors import TooLargeError as TooLargeError
    from .errors import TruncatedError as TruncatedError
    from .errors import UnreadableError as UnreadableError
    from .errors import UnsupportedError as UnsupportedError
    from .errors import UntrustedError as UntrustedError
    from .explanation import Explanation as Explanation
    from .explanation import explain as explain
    from .manifest import Runs as Runs
    from .manifest import Timestamps as Timestamps
    from .manifest import Triplets as Triplets
    from .manifest import Windows as Windows
    from .manifest import clean_runs as clean_runs
    from .manifest import timestamps as timestamps
    from .manifest import triplets as triplets
    from .manifest import windows as windows
    from .results import AuditResult as AuditResult
    from .results import Finding as Finding
    from .results import Timing as Timing
    from .results import TripletStats as TripletStats
    from .results import WindowStats as WindowStats
    from .storage import read_clip as read_clip
    from .synthesis import synth as synth


class _Package(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        setattr(self, name, value)
        return value

    def __setattr__(self, name: str, value: object) -> None:
        # Importing the module `audit` would otherwise hide the function `audit`.
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_HOMES]


sys.modules[__name__].__class__ = _Package
