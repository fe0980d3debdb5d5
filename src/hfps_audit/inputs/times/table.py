"""What a times file is before any column has a meaning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ...model.arrays import Ints
from ...model.errors import ClipError

SAMPLE_ROWS = 200
OWN_HEADER = ("frame", "ticks", "seconds", "interval_ticks")  # as `timestamps` writes it
Cells = NDArray[Any]  # one column: byte strings from text, numbers from an array


@dataclass(frozen=True, eq=False)
class Table:
    header: tuple[str, ...]  # one name a column; empty names where there is no header
    sample: list[list[str]]  # the first rows, each as wide as the header, with decimal points
    load: Callable[[Sequence[int]], tuple[Ints, list[Cells]]]  # line numbers, and whole columns
    preamble: str = ""  # what stands above the first row

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.sample]

    @property
    def is_ours(self) -> bool:
        return self.header[: len(OWN_HEADER)] == OWN_HEADER


def bad_times(message: str) -> ClipError:
    return ClipError(message, "bad-times")


def unclear_times(message: str) -> ClipError:
    return ClipError(message, "unclear-times")


def cell_text(cell: Any) -> str:
    return repr((cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell))[:40])
