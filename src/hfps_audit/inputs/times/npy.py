"""A numpy array of times: one column, several, or named fields. Nothing is unpickled."""

import io
import warnings
from collections.abc import Sequence

import numpy as np

from ...model.arrays import Ints
from ...model.limits import MAX_FRAMES, check_limit
from .table import SAMPLE_ROWS, Cells, Table, bad_times

_MOST_COLUMNS = 64


def read_npy(data: bytes) -> Table:
    try:
        with warnings.catch_warnings(action="ignore"):
            array = np.load(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # the header is Python source, and fails in as many ways
        raise bad_times("this .npy file is damaged or cut short, or holds objects") from error
    if not array.size:
        raise bad_times("it holds no rows of numbers")
    if array.ndim == 1 and array.dtype.names:
        header, columns = array.dtype.names, [array[name] for name in array.dtype.names]
    elif array.ndim in (1, 2) and (array.ndim == 1 or min(array.shape) <= _MOST_COLUMNS):
        array = array.reshape(len(array), -1)
        columns = list(array if len(array) < array.shape[1] else array.T)  # frames are the many
        header = ("",) * len(columns)
    else:
        raise bad_times(f"an array of shape {array.shape} is no list of times")
    if any(column.ndim != 1 or column.dtype.kind not in "iufM" for column in columns):
        raise bad_times(f"it holds {array.dtype}, not numbers")
    check_limit(len(columns[0]), MAX_FRAMES, "rows")

    def load(wanted: Sequence[int]) -> tuple[Ints, list[Cells]]:
        return np.arange(1, len(columns[0]) + 1), [columns[index] for index in wanted]

    rows = zip(*(column[:SAMPLE_ROWS] for column in columns), strict=True)
    return Table(header, [list(map(str, row)) for row in rows], load)
