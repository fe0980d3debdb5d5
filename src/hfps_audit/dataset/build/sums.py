"""Sums of light over sliding windows, in one pass and in memory that does not grow with them."""

from __future__ import annotations

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import IO, Any, Generic, NamedTuple, TypeVar

import numpy as np

from ...model.arrays import Image
from ...video.colour import strips
from ...video.light import Curve

T = TypeVar("T")
_MEMORY_BYTES = 96 << 20


class Shelf:
    """Keeps an array until it has been taken as often as `uses` says: in memory, then on disk."""

    def __init__(self, folder: str) -> None:
        self.uses: Counter[Hashable] = Counter()
        self._folder = folder
        self._room_bytes = _MEMORY_BYTES
        self._held: dict[Hashable, Image] = {}
        self._filed: dict[Hashable, tuple[int, tuple[int, ...], np.dtype[Any]]] = {}
        self._free: defaultdict[int, list[int]] = defaultdict(list)  # offsets, by size in bytes
        self._file: IO[bytes] | None = None

    def put(self, key: Hashable, array: Image) -> None:
        if not self.uses[key]:
            return
        if array.nbytes <= self._room_bytes:
            self._held[key] = array
            self._room_bytes -= array.nbytes
            return
        self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        free = self._free[array.nbytes]
        offset = self._file.seek(free.pop()) if free else self._file.seek(0, 2)
        self._file.write(np.ascontiguousarray(array).data)
        self._filed[key] = offset, array.shape, array.dtype

    def take(self, key: Hashable) -> Image:
        self.uses[key] -= 1
        if key in self._held:
            array = self._held[key]
            if not self.uses[key]:
                self._room_bytes += self._held.pop(key).nbytes
            return array
        assert self._file
        offset, shape, dtype = self._filed[key]
        self._file.seek(offset)
        array = np.frombuffer(self._file.read(int(np.prod(shape)) * dtype.itemsize), dtype)
        if not self.uses[key]:
            self._free[array.nbytes].append(self._filed.pop(key)[0])
        return array.reshape(shape)

    def close(self) -> None:
        if self._file:
            self._file.close()


class Span(NamedTuple):
    """The pieces of light from `first` to `last`."""

    first: int
    last: int


class SlidingSum(Generic[T]):
    """For spans that start and end in the same order. Where one overlaps the next, the pieces that
    only the first holds are taken off again, so each piece is added once however many share it.
    """

    def __init__(self, spans: Sequence[tuple[Span, T]], is_exact: bool, to_light: Curve) -> None:
        """With `is_exact`, a sum does not depend on the spans before it, at twice the memory."""
        self._to_light = to_light  # a new array, from any rows of a piece
        self._dtype = np.float64 if is_exact else np.float32
        self._firsts = {span.first for span, _ in spans}
        self._ending: dict[int, tuple[Span, T, int | None]] = {}
        self.recalled: list[int] = []  # the pieces that `add` will ask for again
        for (span, item), later in zip_longest(spans, (span for span, _ in spans[1:])):
            next_first = later.first if later and later.first <= span.last else None
            self._ending[span.last] = span, item, next_first
            self.recalled += range(span.first, next_first or 0)
        self._total: Image | None = None
        self._held = Span(0, -1)

    def add(
        self, piece: int, values: Image, recall: Callable[[int], Image]
    ) -> Iterator[tuple[T, Image]]:
        """Yields the sum that this piece completes. A span that misses a piece is never yielded."""
        if self._total is not None and piece == self._held.last + 1:
            self._apply(np.add, self._total, values)
            self._held = Span(self._held.first, piece)
        else:
            self._total = None
            if piece in self._firsts:
                self._total = self._to_light(values).astype(self._dtype, copy=False)
            self._held = Span(piece, piece)
        span, item, next_first = self._ending.get(piece, (None, None, None))
        if self._total is None or item is None or span != self._held:
            return
        yield item, self._total.astype(np.float32, copy=next_first is not None)
        if next_first is None:
            self._total = None
            return
        for earlier in range(self._held.first, next_first):
            self._apply(np.subtract, self._total, recall(earlier))
        self._held = Span(next_first, piece)

    def _apply(self, operation: np.ufunc, total: Image, values: Image) -> None:
        for rows in strips(total):
            operation(total[rows], self._to_light(values[rows]), out=total[rows])
