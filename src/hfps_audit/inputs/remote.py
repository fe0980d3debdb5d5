"""URLs and object stores, through fsspec. Credentials are the library's."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO, Any, cast
from urllib.parse import quote

from ..model.errors import SettingError, UnsupportedError, require_extra
from ..model.policy import number
from .retry import no_ranges, pause_seconds, request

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
        return int(request(lambda: self._file.readinto(buffer)))


@contextmanager
def open_url(url: str) -> Iterator[IO[bytes]]:
    filesystem, path = _filesystem(url)
    file = request(lambda: filesystem.open(path, "rb", cache_type="none"))
    with file:
        # fsspec falls back on a stream when the server gives no size or declines ranges.
        if type(file).__name__ == "HTTPStreamFile":
            raise no_ranges()
        yield cast("IO[bytes]", _RemoteFile(file))


def list_prefix(url: str) -> list[str] | None:
    """The names below a prefix, relative to it; None if `url` is one object or cannot be listed."""
    filesystem, path = _filesystem(url)
    if _scheme(url).startswith("http") or not request(lambda: filesystem.isdir(path)):
        return None
    start, names = len(path.rstrip("/")) + 1, request(lambda: filesystem.find(path))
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
    filesystem, path = request(lambda: fsspec.url_to_fs(url, **options))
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
        ours = {"connect_timeout": seconds, "read_timeout": seconds}
        return {"config_kwargs": config | ours if os.getenv(_TIMEOUT_VARIABLE) else ours | config}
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

    async def give_up(_: Any, __: Any, sent: Any) -> None:
        if isinstance(sent.exception, ServerTimeoutError):  # gcsfs would wait five times more
            raise TimeoutError

    async def pause(_: Any, __: Any, sent: Any) -> None:
        if sent.method == "HEAD":  # when one fails, fsspec sends a GET at once
            await asyncio.sleep(pause_seconds(sent.response.status, sent.response.headers) or 0)

    hooks = TraceConfig()
    if scheme == "gs":
        hooks.on_request_exception.append(give_up)
    else:
        hooks.on_request_end.append(pause)
    return hooks
