"""Requests for data: retries, byte ranges, and what is said when one fails.

The Hub's client is built on a different HTTP library in each of its generations, so bytes are read with httpx.
"""

import errno
import os
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar
from urllib.parse import urlsplit

from huggingface_hub import constants

from spatial_tasks import environment
from spatial_tasks.errors import SpatialTasksError, warn

if TYPE_CHECKING:  # It is imported at the first request, since scoring makes none.
    import httpx

T = TypeVar("T")
R = TypeVar("R")

_MOST_STALLS = 3
_PAUSES_S = (1, 2, 4, 8, 8)
_PASSING = (408, 429, 500, 502, 503, 504)
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES)


@dataclass
class _Allowance:
    bytes_left: int
    allows_requests: bool


_allowance: ContextVar[_Allowance | None] = ContextVar("allowance", default=None)


class ByteRange(NamedTuple):
    start: int
    end: int


class Download(NamedTuple):
    source: str
    size: int
    is_exact: bool = True
    """If not, the size in bytes is an upper bound."""


class FetchError(Exception):
    """Why something could not be fetched. The caller adds what it was, and the remedy."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class RangesUnsupportedError(FetchError):
    """The server answers a range request with the whole file."""


class OverAllowanceError(Exception):
    """A dry run has met a `Download`, its one argument, that is too large for it."""


@contextmanager
def allowing(size: int) -> Iterator[None]:
    """Download no more than so many bytes within this block. With 0, make no request at all."""
    token = _allowance.set(_Allowance(size, allows_requests=size > 0))
    try:
        yield
    finally:
        _allowance.reset(token)


offline = partial(allowing, 0)


def check_allowance(source: object, size: int) -> None:
    """Raise if a download of this size is more than is left of the allowance."""
    allowance = _allowance.get()
    if allowance and allowance.allows_requests and size > allowance.bytes_left:
        raise OverAllowanceError(Download(str(source), size))


def spend(source: object, size: Callable[[], int]) -> None:
    """Take a coming download out of the allowance, if there is one."""
    allowance = _allowance.get()
    if allowance and allowance.allows_requests:
        needed = size()
        check_allowance(source, needed)
        allowance.bytes_left -= needed


def why_offline() -> str | None:
    allowance = _allowance.get()
    if allowance and not allowance.allows_requests:
        return "it has not been fetched, and this command downloads nothing"
    if variable := environment.offline_variable():
        return f"{variable} is set"
    return None


@contextmanager
def requesting() -> Iterator[None]:
    """Turn what a request raises into a FetchError. The types depend on the HTTP library of the Hub's client."""
    if why := why_offline():
        raise FetchError(why)
    try:
        yield
    except (FetchError, OverAllowanceError, SpatialTasksError):
        raise
    except Exception as error:
        if getattr(error, "errno", None) in _DISK_ERRORS:
            raise
        raise fetch_error(error) from error


def fetch_error(error: BaseException) -> FetchError:
    """Say in one line why a request failed, with the server's own explanation if it gave one."""
    if (response := getattr(error, "response", None)) is None:
        if isinstance(error, FileNotFoundError) and error.__cause__:  # It says only that the cache lacks the file too.
            return fetch_error(error.__cause__)
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        if "CERTIFICATE" in reason:
            reason += " (for a site's own certificate, set SSL_CERT_FILE and REQUESTS_CA_BUNDLE)"
        return FetchError(reason)
    status = response.status_code
    reason = f"{urlsplit(str(response.url)).hostname} answered {status}"
    if said := getattr(error, "server_message", None) or response.headers.get("X-Error-Message"):
        reason += f" ({' '.join(said.split()):.300})"
    if status == 401:
        reason += " (it may need a valid HF_TOKEN)"
    return FetchError(reason, status)


def retrying(request: Callable[[], T]) -> T:
    """Make a request, and make it again after a failure that may pass. A rate limit is waited out."""
    for pause_s in _PAUSES_S:
        try:
            with requesting():
                return request()
        except FetchError as error:
            if not _may_pass(error):
                raise
            wait_s = _asked_wait_s(error) or pause_s
            warn(f"{error}. Trying again in {wait_s} s.")
            time.sleep(wait_s)
    with requesting():
        return request()


def _may_pass(error: FetchError) -> bool:
    if error.status:
        return error.status in _PASSING
    cause = error.__cause__
    return cause is not None and not isinstance(cause, ImportError) and "CERTIFICATE" not in str(error)


def _asked_wait_s(error: FetchError) -> int | None:
    """Return how long a server that limits our rate asks us to wait."""
    if error.status != 429:
        return None
    headers = getattr(error.__cause__, "response").headers  # noqa: B009
    if reset := re.search(r"\bt=(\d+)", headers.get("RateLimit", "")):
        return int(reset[1]) + 1
    after = headers.get("Retry-After", "")
    return int(after) + 1 if after.isdecimal() else None


def read(url: str, headers: Mapping[str, str], span: ByteRange | None = None) -> bytes:
    """Read a file, or a span of it."""
    if span is None:
        return b"".join(chunks(url, headers))
    return b"".join(chunks(url, headers, span.start, span.end))


def chunks(url: str, headers: Mapping[str, str], start: int = 0, end: int | None = None) -> Iterator[bytes]:
    """Yield a file's bytes from `start`. A transfer that breaks goes on from there, as long as it makes progress."""
    import httpx

    stalls = 0
    while stalls < _MOST_STALLS:
        before, sent = start, {**headers, "Accept-Encoding": "identity"}
        if start or end is not None:
            sent["Range"] = f"bytes={start}-{'' if end is None else end - 1}"
        with closing(retrying(partial(_get, url, sent))) as response:
            if "Range" in sent and not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
                raise RangesUnsupportedError("the server does not serve byte ranges")
            spend(url, partial(int, response.headers.get("Content-Length", 0)))
            with suppress(httpx.RequestError):
                for chunk in response.iter_bytes():
                    start += len(chunk)
                    yield chunk
                if end in (None, start):
                    return
        stalls = 0 if start > before else stalls + 1
    raise FetchError("the connection keeps breaking")


def json_page(url: str, headers: Mapping[str, str]) -> tuple[list[dict[str, str]], str | None]:
    """Return one page of a listing, and the address of the next."""
    with closing(retrying(partial(_get, url, headers))) as response, requesting():
        response.read()
        return response.json(), response.links.get("next", {}).get("url")


def _get(url: str, headers: Mapping[str, str]) -> "httpx.Response":
    client = _client(os.getpid())
    response = client.send(client.build_request("GET", url, headers=headers), stream=True)
    if response.is_error:
        response.close()
        response.raise_for_status()
    return response


@cache
def _client(_process: int) -> "httpx.Client":
    """Return a process's client. It trusts the certificates that either generation of the Hub's client would."""
    import httpx

    certificates = httpx.create_ssl_context()
    bundle = environment.certificate_bundle()
    if bundle and bundle.is_file():
        with suppress(ssl.SSLError):
            certificates.load_verify_locations(bundle)
    return httpx.Client(verify=certificates, follow_redirects=True, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT)


def in_threads(function: Callable[[T], R], arguments: Sequence[T], threads: int) -> Iterator[R]:
    """Yield the results in order. The threads are daemons, so Ctrl-C does not wait for one that is rate-limited."""
    from joblib import Parallel, delayed

    calls = [delayed(copy_context().run)(function, argument) for argument in arguments]
    yield from Parallel(threads, backend="threading", return_as="generator")(calls)
