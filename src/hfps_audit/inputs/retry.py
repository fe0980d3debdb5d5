"""Asks again when a server is busy or a connection breaks, and says why a request failed."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

from ..model.errors import UnreadableError

T = TypeVar("T")

_ATTEMPTS = 4
_BUSY_STATUSES = (429, 500, 502, 503, 504)
_FIRST_WAIT_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 60
# By name, since aiohttp and botocore each have their own, and either may be absent.
_BROKEN_CONNECTIONS = (
    "ConnectionResetError",
    "ClientConnectionResetError",
    "ClientOSError",
    "ClientPayloadError",
    "ServerDisconnectedError",
    "ConnectionClosedError",
    "ResponseStreamingError",
    "IncompleteReadError",
    "HTTPClientError",
)


def request(call: Callable[[], T]) -> T:
    """Silence is not retried: it is left to the timeout."""
    from tenacity import Retrying, retry_if_exception, stop_after_attempt

    stop, retry = stop_after_attempt(_ATTEMPTS), retry_if_exception(_is_worth_retrying)
    try:
        return Retrying(stop=stop, wait=_wait_seconds, retry=retry, reraise=True)(call)
    except Exception as error:  # noqa: BLE001 - only calls into fsspec run here
        raise _translate(error) from None


def _translate(error: BaseException) -> UnreadableError:
    """Each backend raises its own types, and their messages quote the URL with its secrets."""
    cause, status = error.__cause__ or error, _answer(error)[0]
    name = type(cause).__name__
    if isinstance(error, TimeoutError) or isinstance(cause, TimeoutError) or "Timeout" in name:
        return UnreadableError("the server did not answer in time", "timed-out")
    if isinstance(error, ValueError) and "range requests" in str(error):
        return no_ranges()
    if _is_transient(error):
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


def no_ranges() -> UnreadableError:
    return UnreadableError("the server does not support range requests", "no-range-support")


def _is_transient(error: BaseException) -> bool:
    """Over HTTP, fsspec reports every failure as a missing file, caused by the real one."""
    names = (type(each).__name__ for each in (error, error.__cause__))
    return _answer(error)[0] in _BUSY_STATUSES or any(n in _BROKEN_CONNECTIONS for n in names)


def pause_seconds(status: int | None, headers: Mapping[str, str]) -> float | None:
    """What a busy server's Retry-After asks for, as seconds or a date; None if that is too long."""
    text, seconds = headers.get("retry-after", "") if status in _BUSY_STATUSES else "", 0.0
    with suppress(ValueError, OverflowError):
        is_count = text.strip().isdecimal()
        seconds = float(text) if is_count else parsedate_to_datetime(text).timestamp() - time.time()
    return max(seconds, 0.0) if seconds <= _LONGEST_WAIT_SECONDS else None


def _answer(error: BaseException) -> tuple[int | None, Mapping[str, str]]:
    for each in (error, error.__cause__):
        if isinstance(status := getattr(each, "status", None), int):  # aiohttp
            return status, getattr(each, "headers", None) or {}
        if isinstance(response := getattr(each, "response", None), dict):  # botocore
            facts: dict[str, Any] = response.get("ResponseMetadata", {})
            return facts.get("HTTPStatusCode"), facts.get("HTTPHeaders", {})
    return None, {}


def _is_worth_retrying(error: BaseException) -> bool:
    return _is_transient(error) and pause_seconds(*_answer(error)) is not None


def _wait_seconds(state: Any) -> float:
    asked = pause_seconds(*_answer(state.outcome.exception()))
    return float(max(asked or 0, _FIRST_WAIT_SECONDS * 3 ** (state.attempt_number - 1)))
