"""URLs and object stores, through fsspec. Credentials are the library's."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO, Any, TypeVar, cast
from urllib.parse import quote

from ..model.errors import SettingError, UnreadableError, UnsupportedError, require_extra
from ..model.policy import number

T = TypeVar("T")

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
        return int(_request(lambda: self._file.readinto(buffer)))


@contextmanager
def open_url(url: str) -> Iterator[IO[bytes]]:
    filesystem, path = _filesystem(url)
    file = _request(lambda: filesystem.open(path, "rb", cache_type="none"))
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
    if not _request(lambda: filesystem.isdir(path)):
        return None
    start, names = len(path.rstrip("/")) + 1, _request(lambda: filesystem.find(path))
    return [name[start:] for name in names if not name.endswith("/")]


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
    require_extra("remote", f"{scheme}://", "fsspec", "tenacity", _BACKENDS[scheme])
    import fsspec

    options = _options(scheme, _timeout_seconds())
    url = scheme + url[len(scheme) :]
    if scheme.startswith("http"):
        # Escapes that are already there must stay as they are, or a signature breaks.
        url = quote(url, safe="%/:=&?~#+!$,;'@()*[]", errors="surrogateescape")
    filesystem, path = _request(lambda: fsspec.url_to_fs(url, **options))
    if scheme == "s3":
        filesystem.retries = 1  # s3fs would repeat each of botocore's attempts five times
    return filesystem, path


def _options(scheme: str, seconds: float) -> dict[str, Any]:
    """fsspec lets a keyword replace the user's whole setting, so theirs is merged in here."""
    from fsspec.config import conf

    def merged(key: str, protocols: tuple[str, ...], **ours: Any) -> dict[str, Any]:
        for protocol in protocols:
            ours |= conf.get(protocol, {}).get(key) or {}
        return ours

    if scheme == "hf":
        return {}
    if scheme == "s3":
        config = merged("config_kwargs", ("s3", "s3a"), retries={"total_max_attempts": 1})
        if os.environ.get(_TIMEOUT_VARIABLE):
            config |= {"connect_timeout": seconds, "read_timeout": seconds}
        return {"config_kwargs": {"connect_timeout": seconds, "read_timeout": seconds} | config}
    from aiohttp import ClientTimeout

    timeout = ClientTimeout(sock_connect=seconds, sock_read=seconds)  # of silence, with no total
    if scheme == "gs":
        session = merged("session_kwargs", ("gs", "gcs"), trace_configs=[_hooks(scheme)])
        return {"requests_timeout": timeout, "session_kwargs": session}
    client = merged(
        "client_kwargs", ("http", "https"), trust_env=True, trace_configs=[_hooks("http")]
    )
    return {"encoded": True, "client_kwargs": client | {"timeout": timeout}}


@cache  # fsspec reuses a session only for equal options
def _hooks(scheme: str) -> Any:
    """For the requests that the libraries repeat by themselves."""
    import asyncio

    from aiohttp import ServerTimeoutError, TraceConfig

    from .retry import pause_seconds

    async def give_up(_: Any, __: Any, request: Any) -> None:
        if isinstance(request.exception, ServerTimeoutError):  # gcsfs would wait five times more
            raise TimeoutError

    async def pause(_: Any, __: Any, request: Any) -> None:
        if request.method == "HEAD":  # when one fails, fsspec sends a GET at once
            await asyncio.sleep(
                pause_seconds(request.response.status, request.response.headers) or 0
            )

    hooks = TraceConfig()
    if scheme == "gs":
        hooks.on_request_exception.append(give_up)
    else:
        hooks.on_request_end.append(pause)
    return hooks


def _request(call: Callable[[], T]) -> T:
    """Each backend raises its own types, and their messages quote the URL with its secrets."""
    from .retry import with_retries

    try:
        return with_retries(call)
    except Exception as error:  # noqa: BLE001 - only calls into fsspec run here
        raise _translate(error) from None


def _translate(error: BaseException) -> UnreadableError:
    from .retry import is_transient, status_of

    cause, status = error.__cause__ or error, status_of(error)
    name = type(cause).__name__
    if isinstance(error, TimeoutError) or isinstance(cause, TimeoutError) or "Timeout" in name:
        return UnreadableError("the server did not answer in time", "timed-out")
    if isinstance(error, ValueError) and "range requests" in str(error):
        return _no_ranges()
    if is_transient(error):
        what = f"the server is busy (HTTP {status})" if status else "the connection keeps breaking"
        return UnreadableError(what, "server-busy")
    if isinstance(error, PermissionError) or "Credentials" in name:
        return UnreadableError("the store refused access, or no credentials were found")
    if status and status != 404:
        return UnreadableError(f"the server answered HTTP {status}")
    if "Connect" in name:
        return UnreadableError("the server could not be reached")
    if isinstance(error, FileNotFoundError) and "Invalid" not in name:
        return UnreadableError("the server has no such file (404)", "not-found")
    return UnreadableError(f"the request failed ({name})")


def _no_ranges() -> UnreadableError:
    return UnreadableError("the server does not support range requests", "no-range-support")
