"""Opens a clip with FFmpeg's demuxer, the same way for listing packets and for decoding them."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

import av
from av.container import InputContainer

from ..model.clip import Location
from ..model.urls import is_url
from .storage import open_binary

_REMOTE_BUFFER_BYTES = 4 << 20


class _Seekable:
    """A damaged index makes FFmpeg seek to impossible places. It expects a code, not an error."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.read, self.tell = file, file.read, file.tell

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError, OverflowError):
            return -1


@contextmanager
def open_container(source: Location, demuxer: str) -> Iterator[InputContainer]:
    with open_binary(source) as file:
        file.seek(0)
        if isinstance(source, str) and is_url(source):
            file = io.BufferedReader(cast("Any", file), _REMOTE_BUFFER_BYTES)
        # The audit applies edits itself, because FFmpeg misreads some.
        options = {"ignore_editlist": "1"} if demuxer == "mov" else {}
        with av.open(_Seekable(file), "r", demuxer, options) as container:
            yield container
