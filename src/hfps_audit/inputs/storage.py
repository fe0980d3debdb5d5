"""Opens the bytes of a path, a URL or a binary file."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from ..model.clip import Location
from ..model.errors import SettingError, UnreadableError
from ..model.urls import is_url, redact
from .byte_reader import Reader


def display_name(source: Location) -> str | None:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return redact(os.fspath(name)) if isinstance(name, str | os.PathLike) else None


@contextmanager
def open_reader(source: Location) -> Iterator[Reader]:
    with open_binary(source) as file:
        reader = Reader(file, is_remote=isinstance(source, str) and is_url(source))
        yield reader
        if file.seek(0, os.SEEK_END) < reader.size:
            raise UnreadableError("the file shrank while it was read", "changed-while-read")


@contextmanager
def open_binary(source: Location) -> Iterator[IO[bytes]]:
    """`source` as a file. While it is open, the system's errors become `UnreadableError`."""
    if isinstance(source, io.TextIOBase) or not (
        isinstance(source, str | os.PathLike) or hasattr(source, "seek")
    ):
        raise SettingError(
            f"expected a path, a URL or a binary file, not {type(source).__name__}; "
            "for an array of times use Clip.from_ticks"
        )
    try:
        if isinstance(source, str) and is_url(source):
            from .remote import open_url

            with open_url(source) as file:
                yield file
        elif isinstance(source, str | os.PathLike):
            with open(source, "rb", buffering=0, opener=_open_regular_file) as file:
                yield file
        else:
            yield source
    except FileNotFoundError as error:
        raise UnreadableError("there is no such file", "not-found") from error
    except OSError as error:
        raise UnreadableError(f"the file cannot be read: {error.strerror or error}") from error


def _open_regular_file(path: str, flags: int) -> int:
    # Without O_NONBLOCK, opening a named pipe waits for a writer.
    descriptor = os.open(path, flags | getattr(os, "O_NONBLOCK", 0))
    mode = os.fstat(descriptor).st_mode
    if not stat.S_ISREG(mode):
        os.close(descriptor)
        kind = "a folder" if stat.S_ISDIR(mode) else "a pipe" if stat.S_ISFIFO(mode) else "a device"
        raise UnreadableError(f"this is {kind}, not a regular file", "not-a-file")
    return descriptor
