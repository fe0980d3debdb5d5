"""Asks again when a server is busy or a connection breaks. Silence is left to the timeout."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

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


def with_retries(call: Callable[[], T]) -> T:
    stop, retry = stop_after_attempt(_ATTEMPTS), retry_if_exception(_is_worth_retrying)
    return Retrying(stop=stop, wait=_wait_seconds, retry=retry, reraise=True)(call)


def status_of(error: BaseException) -> int | None:
    return _answer(error)[0]


def is_transient(error: BaseException) -> bool:
    """Over HTTP, fsspec reports every failure as a missing file, caused by the real one."""
    names = (type(each).__name__ for each in (error, error.__cause__))
    return status_of(error) in _BUSY_STATUSES or any(n in _BROKEN_CONNECTIONS for n in names)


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
    return is_transient(error) and pause_seconds(*_answer(error)) is not None


def _wait_seconds(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    asked = pause_seconds(*_answer(error)) if error else None
    return max(asked or 0, _FIRST_WAIT_SECONDS * 3.0 ** (state.attempt_number - 1))
