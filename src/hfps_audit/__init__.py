"""Audit the frame timing of high-speed clips without decoding them."""

from importlib import import_module

__version__ = "0.2.0"

# Names load on first use, so that `hfps-audit --help` does not wait for numpy.
_MODULES = {
    "checks.batch": "audit_many",
    "checks.explanation": "Explanation explain",
    "checks.verdict": "audit",
    "checks.usable": "Runs Timestamps Triplets Windows clean_runs timestamps triplets windows",
    "dataset.export": "export",
    "dataset.reader": "Dataset Sample open_dataset",
    "dataset.records": "Pair",
    "evaluate.score": "score",
    "evaluate.verify": "verify",
    "dataset.synth": "synth",
    "inputs.readers": "read_clip",
    "model.clip": "Clip",
    "model.errors": "ClipError DatasetError Error MalformedError MissingExtraError "
    "NotAMovieError OutputError SettingError TooLargeError TruncatedError UnreadableError "
    "UnsupportedError UntrustedError",
    "model.results": "AuditResult Finding Timing TripletStats WindowStats",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = list(_HOMES)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .checks.batch import audit_many as audit_many
    from .checks.explanation import Explanation as Explanation
    from .checks.explanation import explain as explain
    from .checks.usable import Runs as Runs
    from .checks.usable import Timestamps as Timestamps
    from .checks.usable import Triplets as Triplets
    from .checks.usable import Windows as Windows
    from .checks.usable import clean_runs as clean_runs
    from .checks.usable import timestamps as timestamps
    from .checks.usable import triplets as triplets
    from .checks.usable import windows as windows
    from .checks.verdict import audit as audit
    from .dataset.export import export as export
    from .dataset.reader import Dataset as Dataset
    from .dataset.reader import Sample as Sample
    from .dataset.reader import open_dataset as open_dataset
    from .dataset.records import Pair as Pair
    from .dataset.synth import synth as synth
    from .evaluate.score import score as score
    from .evaluate.verify import verify as verify
    from .inputs.readers import read_clip as read_clip
    from .model.clip import Clip as Clip
    from .model.errors import ClipError as ClipError
    from .model.errors import DatasetError as DatasetError
    from .model.errors import Error as Error
    from .model.errors import MalformedError as MalformedError
    from .model.errors import MissingExtraError as MissingExtraError
    from .model.errors import NotAMovieError as NotAMovieError
    from .model.errors import OutputError as OutputError
    from .model.errors import SettingError as SettingError
    from .model.errors import TooLargeError as TooLargeError
    from .model.errors import TruncatedError as TruncatedError
    from .model.errors import UnreadableError as UnreadableError
    from .model.errors import UnsupportedError as UnsupportedError
    from .model.errors import UntrustedError as UntrustedError
    from .model.results import AuditResult as AuditResult
    from .model.results import Finding as Finding
    from .model.results import Timing as Timing
    from .model.results import TripletStats as TripletStats
    from .model.results import WindowStats as WindowStats


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
