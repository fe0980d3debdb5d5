"""A numpy array of times: one column, several, or named fields. Nothing is unpickled."""

from __future__ import annotations

import io
import warnings
from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.lib import format as npy_format

from ...model.arrays import Ints
from ...model.limits import MAX_FRAMES, check_limit
from .table import SAMPLE_ROWS, Cells, Table, bad_times

_MOST_COLUMNS = 64


def read_npy(data: bytes) -> Table:
    array = _array(data)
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


def _array(data: bytes) -> Cells:
    """`np.load` would allocate whatever size the header claims."""
    file = io.BytesIO(data)
    try:
        with warnings.catch_warnings(action="ignore"):
            is_first = npy_format.read_magic(file) == (1, 0)
            read = (
                npy_format.read_array_header_1_0 if is_first else npy_format.read_array_header_2_0
            )
            shape, is_fortran, dtype = read(file)
    except Exception as error:  # the header is Python source, and fails in as many ways
        raise bad_times("the header of this .npy file is damaged") from error
    if dtype.hasobject or dtype.subdtype:
        raise bad_times("it holds Python objects, not numbers")
    if not shape or min(shape) < 1 or not dtype.itemsize:
        raise bad_times("it holds no rows of numbers")
    if prod(shape) * dtype.itemsize > len(data) - file.tell():
        raise bad_times(f"it is cut short of the {prod(shape):,} values that it declares")
    flat = np.frombuffer(data, dtype, prod(shape), file.tell())
    return flat.reshape(shape, order="F" if is_fortran else "C")
