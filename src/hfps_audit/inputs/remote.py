"""URLs and object stores, through fsspec. Credentials and retries are the library's."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast
from urllib.parse import quote

from ..model.errors import SettingError, UnreadableError, UnsupportedError, require_extra
from ..model.policy import number

_TIMEOUT_VARIABLE = "HFPS_AUDIT_TIMEOUT"
_DEFAULT_TIMEOUT_SECONDS = 30.0
_BACKENDS = {
    "http": "aiohttp",
    "https": "aiohttp",
    "s3": "s3fs",
    "gs": "gcsfs",
    "hf": "huggingface_hub",
}


class _RemoteFile(io.RawIOBase):
    """One ranged request for each read."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _library_errors():
            return int(self._file.readinto(buffer))


@contextmanager
def open_url(url: str) -> Iterator[IO[bytes]]:
    filesystem, path = _filesystem(url)
    with _library_errors():
        file = filesystem.open(path, "rb", cache_type="none")
    with file:
        # fsspec falls back on a stream when the server gives no size or declines ranges.
        if type(file).__name__ == "HTTPStreamFile":
            raise _no_ranges()
        yield cast("IO[bytes]", _RemoteFile(file))


def list_prefix(url: str) -> list[str] | None:
    """The names below a prefix, relative to it; None if `url` is one object or cannot be listed."""
    filesystem, path = _filesystem(url)
    if _scheme(url).startswith("http"):
        return None
    with _library_errors():
        if not filesystem.isdir(path):
            return None
        start = len(path.rstrip("/")) + 1
        return [name[start:] for name in filesystem.find(path) if not name.endswith("/")]


def _scheme(url: str) -> str:
    return url.partition("://")[0].lower()


def _timeout_seconds() -> float:
    text = os.environ.get(_TIMEOUT_VARIABLE) or _DEFAULT_TIMEOUT_SECONDS
    try:
        return number(_TIMEOUT_VARIABLE, float(text))
    except ValueError:
        raise SettingError(
            f"{_TIMEOUT_VARIABLE} must be a number of seconds, not {text!r}"
        ) from None


def _filesystem(url: str) -> tuple[Any, str]:
    scheme = _scheme(url)
    if scheme not in _BACKENDS:
        known = ", ".join(f"{name}://" for name in _BACKENDS)
        raise UnsupportedError(f"{scheme}:// is not read; these are: {known}")
    require_extra("remote", f"{scheme}://", "fsspec", _BACKENDS[scheme])
    import fsspec

    seconds = _timeout_seconds()
    url = scheme + url[len(scheme) :]
    options: dict[str, Any] = {}
    if scheme.startswith("http"):
        from aiohttp import ClientTimeout

        # Escapes that are already there must stay as they are, or a signature breaks.
        url = quote(url, safe="%/:=&?~#+!$,;'@()*[]", errors="surrogateescape")
        timeout = ClientTimeout(sock_connect=seconds, sock_read=seconds)
        options = {"encoded": True, "client_kwargs": {"timeout": timeout, "trust_env": True}}
    elif scheme == "s3":
        options = {"config_kwargs": {"connect_timeout": seconds, "read_timeout": seconds}}
    elif scheme == "gs":
        options = {"requests_timeout": seconds}
    with _library_errors():
        filesystem, path = fsspec.url_to_fs(url, **options)
    return filesystem, path


@contextmanager
def _library_errors() -> Iterator[None]:
    """Each backend raises its own types, and their messages quote the URL with its secrets."""
    try:
        yield
    except Exception as error:  # noqa: BLE001 - only calls into fsspec run here
        raise _translate(error) from None


def _translate(error: BaseException) -> UnreadableError:
    # Over HTTP, fsspec reports every failure as a missing file, caused by the real one.
    cause = error.__cause__ or error
    status = getattr(cause, "status", None)
    name = type(cause).__name__
    if isinstance(cause, TimeoutError) or "Timeout" in name:
        return UnreadableError("the server did not answer in time", "timed-out")
    if isinstance(error, ValueError) and "range requests" in str(error):
        return _no_ranges()
    if isinstance(status, int) and status != 404:
        return UnreadableError(f"the server answered HTTP {status}")
    if isinstance(error, PermissionError) or "Credentials" in name:
        return UnreadableError("the store refused access, or no credentials were found")
    if "Connect" in name:
        return UnreadableError("the server could not be reached")
    if isinstance(error, FileNotFoundError) and "Invalid" not in name:
        return UnreadableError("the server has no such file (404)", "not-found")
    return UnreadableError(f"the request failed ({name})")


def _no_ranges() -> UnreadableError:
    return UnreadableError("the server does not support range requests", "no-range-support")
