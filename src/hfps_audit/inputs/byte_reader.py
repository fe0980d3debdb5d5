"""Bounded random access to a file's bytes."""

import os
from typing import IO

from ..model.errors import TruncatedError, UnreadableError
from ..model.limits import MAX_TABLE_BYTES, check_limit


class Reader:
    """Serves small reads from two buffers: the start of the file and the latest fetch."""

    def __init__(self, file: IO[bytes], is_remote: bool = False) -> None:
        self.size = file.seek(0, os.SEEK_END)
        self._file = file
        self._least_fetch_bytes = 16 << 10 if is_remote else 2048
        # A smaller `moov` is fetched whole: a round trip costs more than the bytes that it skips.
        self.prefetch_bytes = 64 << 20 if is_remote else 256 << 10
        self._table_bytes = 0
        self._head = self._buffer = b""
        self._buffer_start = 0

    def read(self, offset: int, length: int) -> bytes:
        """The range, as far as the file holds it."""
        start = offset - self._buffer_start
        if 0 <= start <= len(self._buffer) - length:
            return self._buffer[start : start + length]
        end = min(offset + length, self.size)
        if end <= len(self._head) or end <= offset:
            return self._head[offset:end]
        if start < 0 or end > self._buffer_start + len(self._buffer):
            self._fetch(offset, min(max(length, self._least_fetch_bytes), self.size - offset))
        return self._buffer[offset - self._buffer_start : end - self._buffer_start]

    def require(self, end: int) -> None:
        if end > self.size:
            message = f"the file is cut short: it needs {end:,} bytes, not {self.size:,}"
            raise TruncatedError(message)

    def reserve(self, length: int) -> None:
        """Count `length` bytes of tables against the limit, before they are read."""
        self._table_bytes += length
        check_limit(self._table_bytes, MAX_TABLE_BYTES, "bytes of tables")

    def _fetch(self, offset: int, length: int) -> None:
        self._file.seek(offset)
        data = b""
        while len(data) < length:
            if not (more := self._file.read(length - len(data))):
                raise UnreadableError("the file shrank while it was read", "changed-while-read")
            data += more
        self._buffer, self._buffer_start = data, offset
        if offset == 0:
            self._head = data
