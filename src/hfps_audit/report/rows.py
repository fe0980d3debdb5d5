"""Manifests: tables of arrays to CSV, JSON Lines or bare times, a few thousand rows at a time."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.safe_text import inert_path

_FRAME_COLUMNS = {"frame", "first", "label", "last", "left", "middle", "right"}
_ROWS_AT_ONCE = 8192
_BOOLEANS = np.array(["false", "true"], object)


def render_rows(table: Any, path: str | None, style: str, index_base: int = 0) -> Iterator[str]:
    """`table` is a dataclass of equally long arrays, or for "seconds" and "mkv" the times alone."""
    if style in ("seconds", "mkv"):
        yield "# timestamp format v2\n" if style == "mkv" else ""
        row, per_second = ("%.6f\n", 1000) if style == "mkv" else ("%.9f\n", 1)
        yield from (_fill(row, [table[part] * per_second]) for part in _parts(len(table)))
        return
    columns: dict[str, NDArray[Any]] = vars(table)
    cells = {name: "%.9f" if column.dtype.kind == "f" else "%s" for name, column in columns.items()}
    if path is not None:
        text = inert_path(path) if style == "csv" else json.dumps(path)
        if style == "csv" and any(character in text for character in ',";\r\n\t'):
            text = '"' + text.replace('"', '""') + '"'
        cells = {"path": text.replace("%", "%%"), **cells}
    if style == "csv":
        row = ",".join(cells.values()) + "\n"
    else:
        row = "{" + ", ".join(f'"{name}": {cell}' for name, cell in cells.items()) + "}\n"

    for part in _parts(len(next(iter(columns.values())))):
        values = []
        for name, whole in columns.items():
            column = whole[part]
            if name in _FRAME_COLUMNS:
                column = column + index_base
            elif name == "interval_ticks":
                column = np.where(column < 0, "null" * (style != "csv"), column.astype(object))
            values.append(_BOOLEANS[column.view(np.int8)] if column.dtype == bool else column)
        yield _fill(row, values)


def _parts(count: int) -> Iterator[slice]:
    return (slice(first, first + _ROWS_AT_ONCE) for first in range(0, count, _ROWS_AT_ONCE))


def _fill(row: str, columns: list[NDArray[Any]]) -> str:
    """One formatting call for all the rows, which halves the time of one call a row."""
    values: list[Any] = [None] * (len(columns) * len(columns[0]))
    for at, column in enumerate(columns):
        values[at :: len(columns)] = column.tolist()
    return (row * len(columns[0])) % tuple(values)
