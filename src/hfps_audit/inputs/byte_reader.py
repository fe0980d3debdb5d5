"""Bounded random access to a file's bytes."""

from __future__ import annotations

from collections.abc import Callable

from ..model.errors import UnreadableError
from ..model.limits import MAX_TABLE_BYTES, check_limit

Fetch = Callable[[int, int], bytes]  # offset, length


class Reader:
    """Serves small reads from two buffers: the start of the file and the latest fetch.

    `read_ahead` is the least that one fetch asks for. A `moov` of up to `prefetch_bytes` is
    fetched in one piece, because a round trip costs more than the bytes that it skips.
    """

    def __init__(
        self, fetch: Fetch, size: int, read_ahead: int = 2048, prefetch_bytes: int = 1 << 18
    ) -> None:
        self.size = size
        self.prefetch_bytes = prefetch_bytes
        self._fetch = fetch
        self._read_ahead = read_ahead
        self._table_bytes = 0
        self._head = self._buffer = b""
        self._buffer_start = 0

    @classmethod
    def of_bytes(cls, data: bytes) -> Reader:
        return cls(lambda offset, length: data[offset : offset + length], len(data), len(data))

    def window(self, offset: int, length: int) -> tuple[bytes, int]:
        """A buffer that holds the range, as far as the file does, and the buffer's offset."""
        end = min(offset + length, self.size)
        if self._buffer_start <= offset and end <= self._buffer_start + len(self._buffer):
            return self._buffer, self._buffer_start
        if end <= len(self._head):
            return self._head, 0
        wanted = min(length + self._read_ahead, self.size - offset)
        data = self._fetch(offset, wanted) if wanted > 0 else b""
        if len(data) < wanted:
            raise UnreadableError(
                f"the file shrank while it was read: it ended at byte {offset + len(data):,} "
                f"of {self.size:,}",
                "changed-while-read",
            )
        self._buffer, self._buffer_start = data, offset
        if offset == 0:
            self._head = data
        return data, offset

    def read(self, offset: int, length: int) -> bytes:
        buffer, start = self._buffer, self._buffer_start
        if not start <= offset <= start + len(buffer) - length:
            buffer, start = self.window(offset, length)
        return buffer[offset - start : offset - start + length]

    def reserve(self, length: int) -> None:
        """Count `length` bytes of tables against the limit, before they are read."""
        self._table_bytes += length
        check_limit(self._table_bytes, MAX_TABLE_BYTES, "bytes of tables")
