"""Read chosen members of a remote zip archive in few range requests."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import IO, TYPE_CHECKING, cast

from spatial_tasks.data import http
from spatial_tasks.data.archive import Archive
from spatial_tasks.data.http import FetchError, TransientError
from spatial_tasks.data.hub import HubFile, byte_progress

if TYPE_CHECKING:
    import httpx

_FEW_REQUESTS = 100
_LARGEST_SPAN = 32 << 20
_CHEAP_GAP = 256 << 10  # Takes about as long to download as a request takes to start.
_PARALLEL = 4


class RangesUnsupportedError(FetchError):
    """The server answers a range request with the whole file."""


@dataclass(frozen=True)
class Span:
    start: int
    end: int


def plan(extents: Sequence[Span]) -> list[Span]:
    """Join the extents of wanted members into requests.

    Neighbours are always joined. While there are more than a few requests, gaps are downloaded too, smallest
    first: cheap ones freely, and the others until they would double the download.
    """
    ordered = sorted(extents, key=lambda span: span.start)
    gaps = sorted((after.start - before.end, after.start) for before, after in pairwise(ordered))
    allowance, requests = sum(span.end - span.start for span in ordered), len(ordered)
    joined = set()
    for gap, start in gaps:
        if gap > 0 and (requests <= _FEW_REQUESTS or gap > max(allowance, _CHEAP_GAP)):
            break
        joined.add(start)
        allowance, requests = allowance - gap, requests - 1
    spans: list[Span] = []
    for span in ordered:
        if span.start in joined and spans and span.end - spans[-1].start <= _LARGEST_SPAN:
            spans[-1] = Span(spans[-1].start, span.end)
        else:
            spans.append(span)
    return spans


class RemoteFile(io.RawIOBase):
    """A seekable file for `zipfile` or Arrow to read, served from `window` where possible."""

    def __init__(self, file: HubFile, size: int, *, tail: int) -> None:
        """Both zip and Parquet are read from their end, so the last `tail` bytes are fetched at once."""
        self.file, self.size = file, size
        self._position = 0
        # The Hub limits requests to itself, and redirects them to a storage address that stays valid for a time.
        self._storage_url: str | None = None
        start = max(0, size - tail)
        self.window = (start, self.fetch(Span(start, size)))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self.size)[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        start, end = self._position, self.size if size < 0 else min(self.size, self._position + size)
        if start >= end:
            return b""
        self._position = end
        offset, data = self.window
        if offset <= start and end <= offset + len(data):
            return data[start - offset : end - offset]
        return self.fetch(Span(start, end))

    def fetch(self, span: Span) -> bytes:
        wanted = f"{span.start}-{span.end - 1}"
        header = {"Range": f"bytes={wanted}"}

        def read(response: "httpx.Response") -> bytes:
            if response.status_code != 206 or f" {wanted}/" not in response.headers.get("Content-Range", ""):
                raise RangesUnsupportedError("the server does not serve byte ranges")
            data = response.read()
            if len(data) != span.end - span.start:
                raise TransientError("the download ended early")
            if response.history:
                self._storage_url = str(response.url)
            return data

        if url := self._storage_url:
            try:
                return http.request(url, read, headers=lambda: header)
            except FetchError:
                self._storage_url = None
        return http.request(self.file.url, read, headers=lambda: self.file.headers() | header)


class RemoteArchive(Archive):
    def __init__(self, file: HubFile, size: int) -> None:
        self._remote = RemoteFile(file, size, tail=128)
        super().__init__(cast(IO[bytes], self._remote))

    def read_many(self, members: Sequence[zipfile.ZipInfo]) -> Iterator[tuple[zipfile.ZipInfo, bytes]]:
        starts = sorted({member.header_offset for member in self.zip.infolist()} | {self.zip.start_dir})
        ends = dict(pairwise(starts))

        def extent(member: zipfile.ZipInfo) -> Span:
            # The local header's length is not listed, but it has a limit.
            longest = member.header_offset + member.compress_size + (130 << 10)
            return Span(member.header_offset, min(longest, ends.get(member.header_offset, longest)))

        waiting = sorted(members, key=lambda member: member.header_offset, reverse=True)
        spans = plan([extent(member) for member in members])
        total = sum(span.end - span.start for span in spans)
        name = f"{len(members):,} files of {self._remote.file.path}"
        with ThreadPoolExecutor(_PARALLEL) as pool, byte_progress(name, total) as progress:
            for first in range(0, len(spans), _PARALLEL):
                batch = spans[first : first + _PARALLEL]
                for span, data in zip(batch, pool.map(self._remote.fetch, batch), strict=True):
                    self._remote.window = (span.start, data)
                    while waiting and waiting[-1].header_offset < span.end:
                        member = waiting.pop()
                        yield member, self.read(member)
                    progress.update(len(data))
