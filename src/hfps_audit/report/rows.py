"""Manifests: tables of arrays to CSV, JSON Lines or bare times, a few thousand rows at a time."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..model.safe_text import inert_path

_FRAME_COLUMNS = {"frame", "first", "label", "last", "left", "middle", "right"}
_ROWS_AT_ONCE = 8192
_BOOLEANS = np.array(["false", "true"], object)


def render_rows(table: Any, path: str | None, style: str, index_base: int = 0) -> Iterator[str]:
    """`table` is a dataclass of equally long arrays, or for "seconds" and "mkv" the times alone."""
    if style in ("seconds", "mkv"):
        yield "# timestamp format v2\n" if style == "mkv" else ""
        row, per_second = ("%.6f\n", 1000) if style == "mkv" else ("%.9f\n", 1)
        columns = {"time": table * per_second}
    else:
        row = _row_format(columns := vars(table), path, style)
    for first in range(0, max(map(len, columns.values())), _ROWS_AT_ONCE):
        cells = []
        for name, whole in columns.items():
            column = whole[first : first + _ROWS_AT_ONCE]
            if name in _FRAME_COLUMNS:
                column = column + index_base
            elif name == "interval_ticks":
                column = np.where(column < 0, "null" * (style != "csv"), column.astype(object))
            cells.append(_BOOLEANS[column.view(np.int8)] if column.dtype == bool else column)
        # One formatting call for all the rows halves the time of one call a row.
        yield (row * len(column)) % tuple(np.array(cells, object).T.flat)


def _row_format(columns: dict[str, Any], path: str | None, style: str) -> str:
    cells = {name: "%.9f" if column.dtype.kind == "f" else "%s" for name, column in columns.items()}
    if path is not None:
        text = inert_path(path) if style == "csv" else json.dumps(path)
        if style == "csv" and any(character in text for character in ',";\r\n\t'):
            text = '"' + text.replace('"', '""') + '"'
        cells = {"path": text.replace("%", "%%"), **cells}
    if style == "csv":
        return ",".join(cells.values()) + "\n"
    return "{" + ", ".join(f'"{name}": {cell}' for name, cell in cells.items()) + "}\n"
