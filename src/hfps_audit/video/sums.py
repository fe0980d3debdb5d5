"""Sums of light over sliding windows, in one pass and in memory that does not grow with them."""

import pickle
import tempfile
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator
from typing import IO, Any, Generic, TypeVar

import numpy as np

from ..model.arrays import Image
from .colour import strips
from .light import Curve

T = TypeVar("T")

_MEMORY_BYTES = 48 << 20


class Shelf:
    """Keeps a thing until it is taken as often as it was put: in memory, then on disk."""

    def __init__(self, folder: str) -> None:
        self._folder, self._room_bytes = folder, _MEMORY_BYTES
        self._uses: Counter[Hashable] = Counter()
        self._held: dict[Hashable, Any] = {}
        self._filed: dict[Hashable, tuple[int, int]] = {}  # the offset, and the size in bytes
        self._free: defaultdict[int, list[int]] = defaultdict(list)  # offsets, by size in bytes
        self._file: IO[bytes] | None = None

    def put(self, key: Hashable, thing: Any) -> None:
        self._uses[key] += 1
        if self._uses[key] > 1:
            return
        if thing.nbytes <= self._room_bytes:
            self._held[key] = thing
            self._room_bytes -= thing.nbytes
            return
        self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        size = thing.nbytes + (1 << 16)  # with room for pickle's own bytes
        offset = self._free[size].pop() if self._free[size] else self._file.seek(0, 2)
        self._file.truncate(max(offset + size, self._file.seek(0, 2)))
        self._file.seek(offset)
        pickle.dump(thing, self._file, pickle.HIGHEST_PROTOCOL)
        self._filed[key] = offset, size

    def take(self, key: Hashable, is_read: bool = True) -> Any:
        thing = self._held.get(key)
        if thing is None and is_read and self._file:
            self._file.seek(self._filed[key][0])
            thing = pickle.load(self._file)
        self._uses[key] -= 1
        if not self._uses[key] and key in self._held:
            self._room_bytes += self._held.pop(key).nbytes
        elif not self._uses[key]:
            offset, size = self._filed.pop(key)
            self._free[size].append(offset)
        return thing

    def close(self) -> None:
        if self._file:
            self._file.close()


class SlidingSum(Generic[T]):
    """For spans of time that start and end in the same order. Where one overlaps the next, the
    pieces that only the first holds are taken off again, so each piece is added once.
    """

    def __init__(self, to_light: Curve, shelf: Shelf | None) -> None:
        """Spans may overlap only if there is a `shelf` for their pieces. Sums are then exact, at
        twice the memory, so that none depends on the spans before it.
        """
        self._to_light, self._shelf = to_light, shelf  # a new array, from any rows of a piece
        self._dtype = np.float64 if shelf else np.float32
        self._spans: deque[tuple[float, float, T]] = deque()
        self._held: deque[float] = deque()  # where each piece of the total starts
        self._total: Image | None = None
        self._reached = -1.0

    def open(self, start: float, end: float, item: T) -> None:
        """No later than its first piece."""
        self._spans.append((start, end, item))

    def add(self, start: float, end: float, values: Image) -> Iterator[tuple[T, Image]]:
        """Yields the sum that this piece completes. A span that misses a piece is dropped."""
        if start != self._reached or self._total is None:
            self._clear()
            while self._spans and self._spans[0][0] < start:
                self._spans.popleft()
        if not self._spans or self._spans[0][0] > start:
            return
        if self._total is None:
            self._total = self._to_light(values).astype(self._dtype, copy=False)
        else:
            self._apply(np.add, self._total, values)
        self._reached = end
        if self._shelf:
            self._held.append(start)
            self._shelf.put(("piece", start), values)
        if self._spans[0][1] == end:
            total, item = self._total, self._spans.popleft()[2]
            goes_on = bool(self._shelf and self._spans and self._spans[0][0] < end)
            if not goes_on:
                self._clear()
            yield item, total.astype(np.float32, copy=goes_on)
            while self._shelf and goes_on and self._held[0] < self._spans[0][0]:
                self._apply(np.subtract, total, self._shelf.take(("piece", self._held.popleft())))

    def _clear(self) -> None:
        self._total = None
        while self._shelf and self._held:
            self._shelf.take(("piece", self._held.popleft()), is_read=False)

    def _apply(self, operation: np.ufunc, total: Image, values: Image) -> None:
        for rows in strips(total):
            operation(total[rows], self._to_light(values[rows]), out=total[rows])
