"""Writes results. A file appears whole or not at all, and never in place of an input."""

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from .model.errors import OutputError, SettingError
from .model.file_names import VIDEO_SUFFIXES
from .model.safe_text import inert_cell

PARTIAL_PATTERN = ".hfps-audit-*.part"


class ClosedPipeError(OutputError):
    """The program that read our output, such as `head`, has had enough."""


def check_destination(path: str, inputs: Iterable[str]) -> None:
    """Refuse, before any work is done, a path that cannot be written or would destroy an input."""
    if _is_standard_output(path):
        return
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    problem, existing = None, filter(os.path.exists, inputs)
    if target.lower().endswith(VIDEO_SUFFIXES):
        problem = "that is the name of a video"
    elif os.path.isdir(target):
        problem = "it is a folder"
    elif os.path.isfile(target) and any(os.path.samefile(target, other) for other in existing):
        problem = "it is one of the inputs"
    elif _is_stream(path):
        return
    elif not os.path.isdir(folder):
        problem = "its folder does not exist"
    elif not all(os.access(each, os.W_OK) for each in (folder, target) if os.path.exists(each)):
        problem = "permission denied"
    if problem:
        raise SettingError(f"cannot write {path}: {problem}")


@contextmanager
def open_output(path: str | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that takes the name `path` once it is complete."""
    try:
        if path is None or _is_standard_output(path):
            with open(sys.stdout.fileno(), "wb", closefd=False) as file:
                yield file
        elif _is_stream(path):
            # Without O_NONBLOCK, a named pipe that nobody reads would hang the run.
            with (
                open(os.open(path, os.O_WRONLY | getattr(os, "O_NONBLOCK", 0)), "wb"),
                open(path, "wb") as file,
            ):
                yield file
        else:
            with _replacing(os.path.realpath(path)) as file:
                yield file
    except BrokenPipeError as error:
        raise ClosedPipeError from error
    except OSError as error:
        raise OutputError(f"cannot write {path or 'the output'}: {error.strerror}") from error


def write_output(path: str | None, content: str | bytes) -> None:
    with open_output(path) as file:
        file.write(utf8(content) if isinstance(content, str) else content)


@contextmanager
def whole_folder(path: str) -> Iterator[str]:
    """A folder to fill, which takes the name `path` once it is complete.

    The draft of a killed run stays in plain sight, and the next run to finish removes it.
    """
    import glob
    import shutil

    target = os.path.realpath(path)
    draft = f"{target}.unfinished-{os.urandom(6).hex()}"
    try:
        if os.path.exists(target) and (os.path.isfile(target) or os.listdir(target)):
            raise SettingError(f"{path} is not empty; it is left as it is, so choose another --out")
        os.makedirs(draft)
        yield draft
        with suppress(FileNotFoundError):
            os.rmdir(target)
        os.rename(draft, target)
        # A run that still fills one of these can no longer finish, so no lock is needed.
        for abandoned in glob.glob(f"{glob.escape(target)}.unfinished-{'[0-9a-f]' * 12}"):
            shutil.rmtree(abandoned, ignore_errors=True)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def link_or_copy(source: str, target: str) -> None:
    """A second name for the same bytes, or a copy where the storage has no hard links."""
    with suppress(FileNotFoundError):
        os.unlink(target)
    try:
        os.link(source, target)
    except OSError:
        with open(source, "rb") as file:
            write_output(target, file.read())


def make_folder(path: str) -> None:
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot make the folder {path}: {error.strerror}") from error


def reaches_terminal(path: str | None) -> bool:
    """Whether what `open_output(path)` writes is shown on the user's terminal."""
    return (path is None or _is_standard_output(path)) and sys.stdout.isatty()


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """For a spreadsheet: no cell is a formula, and fractions have six decimals."""
    import csv

    def cell(value: object) -> object:
        if isinstance(value, str | bool):
            return inert_cell(value) if isinstance(value, str) else str(value).lower()
        return f"{value:.6f}" if isinstance(value, float) else value

    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()


def utf8(text: str) -> bytes:
    """A file name that was not UTF-8 gets its own bytes back."""
    return text.encode(errors="surrogateescape")


@contextmanager
def _replacing(target: str) -> Iterator[BinaryIO]:
    name = PARTIAL_PATTERN.replace("*", os.urandom(6).hex())
    partial = os.path.join(os.path.dirname(target), name)
    try:
        with open(partial, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(partial, stat.S_IMODE(os.stat(target).st_mode))
            yield file
        os.replace(partial, target)
    finally:
        with suppress(OSError):
            os.unlink(partial)


def _is_standard_output(path: str) -> bool:
    return path in ("-", "/dev/stdout", "/dev/fd/1")


def _is_stream(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)
