"""Audit the frame timing of high-speed clips without decoding them."""

# ruff: noqa: F403
from importlib import import_module

__version__ = "0.3.0"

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
    from .checks.batch import *
    from .checks.explanation import *
    from .checks.usable import *
    from .checks.verdict import *
    from .dataset.export import *
    from .dataset.reader import *
    from .dataset.records import *
    from .dataset.synth import *
    from .evaluate.score import *
    from .evaluate.verify import *
    from .inputs.readers import *
    from .model.clip import *
    from .model.errors import *
    from .model.results import *


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
