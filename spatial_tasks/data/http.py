"""HTTP requests that wait out rate limits and survive broken connections.

The Hub's own client cannot read a byte range, and its HTTP library differs between the versions that share an
environment with the host. So it supplies the addresses and the token, and httpx moves the bytes.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime, timezone
from email.utils import parsedate_to_datetime
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import tenacity

from spatial_tasks.errors import warn

if TYPE_CHECKING:
    import httpx  # Slow to import, and scoring a log needs no request.

T = TypeVar("T")

_ATTEMPTS = 6
_FIRST_PAUSE_S = 0.5
_LONGEST_PAUSE_S = 600
_is_offline = ContextVar("offline", default=False)


class FetchError(Exception):
    """Why something could not be fetched. The caller adds what it was, and the remedy."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class TransientError(FetchError):
    """Worth another attempt, after `pause_s` if the server named a time."""

    def __init__(self, reason: str, status: int | None = None, pause_s: float | None = None) -> None:
        super().__init__(reason, status)
        self.pause_s = pause_s


@contextmanager
def offline() -> Iterator[None]:
    """Make no request within this block."""
    token = _is_offline.set(True)
    try:
        yield
    finally:
        _is_offline.reset(token)


def require_online() -> None:
    if _is_offline.get():
        raise FetchError("it has not been fetched, and this command downloads nothing")
    for name in ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"):
        if os.environ.get(name, "").upper() in ("1", "ON", "YES", "TRUE"):
            raise FetchError(f"{name} is set")


@cache
def _client() -> httpx.Client:
    import httpx

    # No compression: sizes and byte ranges must refer to the file itself.
    return httpx.Client(timeout=httpx.Timeout(60, connect=15), headers={"Accept-Encoding": "identity"})


def request(
    url: str,
    read: Callable[[httpx.Response], T],
    *,
    headers: Callable[[], Mapping[str, str]] = dict,
    method: str = "GET",
) -> T:
    """Follow redirects and give the streaming response to `read`, again if the transfer breaks.

    `headers` is called before each attempt, so that a download can go on from where it broke.
    """
    import httpx

    require_online()
    host = httpx.URL(url).host

    def attempt() -> T:
        try:
            with _client().stream(method, url, headers=headers(), follow_redirects=True) as response:
                _check_status(response)
                return read(response)
        except httpx.RequestError as error:
            raise TransientError(f"the connection to {host} failed ({error or type(error).__name__})") from error

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TransientError),
        stop=tenacity.stop_after_attempt(_ATTEMPTS),
        wait=_pause,
        reraise=True,
    )(attempt)


def _check_status(response: httpx.Response) -> None:
    status = response.status_code
    reason = f"{response.url.host} answered {status} {response.reason_phrase}"
    if status in (408, 429) or status >= 500:
        raise TransientError(reason, status, _requested_pause(response.headers))
    if status in (401, 403):
        raise FetchError(f"{reason} (it may need a valid HF_TOKEN)", status)
    if status >= 400:
        raise FetchError(reason, status)


def _requested_pause(headers: httpx.Headers) -> float | None:
    after = headers.get("Retry-After", "")
    # The Hub's own form is `RateLimit: "resolvers";r=0;t=55`.
    if match := re.fullmatch(r"(\d+(?:\.\d+)?)", after) or re.search(
        r"\br=0\b.*\bt=(\d+)", headers.get("RateLimit", "")
    ):
        return float(match[1])
    try:
        return max(0.0, (parsedate_to_datetime(after) - datetime.now(timezone.utc)).total_seconds())
    except (TypeError, ValueError):
        return None


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    backoff = float(_FIRST_PAUSE_S * 2 ** (state.attempt_number - 1))
    if not isinstance(error, TransientError) or error.pause_s is None:
        return backoff
    pause = min(max(error.pause_s, backoff), _LONGEST_PAUSE_S)
    if state.attempt_number < _ATTEMPTS:
        warn(f"{error}. Waiting {pause:.0f} s, as it asks.")
    return pause
