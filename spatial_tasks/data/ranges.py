"""Read chosen members of a remote zip archive in few range requests."""

import threading
import zipfile
from collections.abc import Callable, Sequence
from itertools import pairwise

from fsspec.spec import AbstractBufferedFile
from tqdm import tqdm

from spatial_tasks.data import http
from spatial_tasks.data.archive import Archive
from spatial_tasks.data.http import ByteRange
from spatial_tasks.data.hub import FileInfo, HubFile

_FEW_REQUESTS = 100
_LARGEST_SPAN = 32 << 20
_CHEAP_GAP = 256 << 10  # Takes about as long to download as a request takes to start.
_THREADS = 6


def plan(extents: Sequence[ByteRange]) -> list[ByteRange]:
    """Join the extents of wanted members into requests.

    Neighbours are always joined. While there are more than a few requests, gaps are downloaded too, smallest
    first: cheap ones freely, and the others until they would double the download.
    """
    ordered = sorted(extents)
    gaps = sorted((after.start - before.end, after.start) for before, after in pairwise(ordered))
    allowance, requests = sum(span.end - span.start for span in ordered), len(ordered)
    joined = set()
    for gap, start in gaps:
        if gap > 0 and (requests <= _FEW_REQUESTS or gap > max(allowance, _CHEAP_GAP)):
            break
        joined.add(start)
        allowance, requests = allowance - gap, requests - 1
    spans: list[ByteRange] = []
    for span in ordered:
        if span.start in joined and spans and span.end - spans[-1].start <= _LARGEST_SPAN:
            spans[-1] = ByteRange(spans[-1].start, span.end)
        else:
            spans.append(span)
    return spans


class RemoteFile(AbstractBufferedFile):  # type: ignore[misc]
    """A seekable file for `zipfile` or Arrow to read, served from `window` where possible."""

    def __init__(self, file: HubFile, info: FileInfo, *, tail: int) -> None:
        """Both zip and Parquet are read from their end, so the last `tail` bytes are fetched at once."""
        super().__init__(None, file.path, cache_type="none", size=info.size)
        self.file, self._info = file, info
        start = max(0, info.size - tail)
        self.window = (start, self.fetch(ByteRange(start, info.size)))

    def _fetch_range(self, start: int, end: int) -> bytes:
        """Give fsspec the bytes that it asks for. This is the method that its subclasses are to provide."""
        offset, data = self.window
        end = min(end, self.size)
        if offset <= start and end <= offset + len(data):
            return data[start - offset : end - offset]
        return self.fetch(ByteRange(start, end))

    def fetch(self, span: ByteRange) -> bytes:
        data, self._info = self.file.read_span(self._info, span)
        return data


class RemoteArchive(Archive):
    def __init__(self, file: HubFile, info: FileInfo) -> None:
        self._remote = RemoteFile(file, info, tail=128)
        super().__init__(self._remote)

    def spans(self, members: Sequence[zipfile.ZipInfo]) -> list[ByteRange]:
        """Return the requests that would fetch these members."""
        starts = {member.header_offset for member in self.zip.infolist()} | {self.zip.start_dir}
        ends = dict(pairwise(sorted(starts)))

        def extent(member: zipfile.ZipInfo) -> ByteRange:
            # The local header's length is not listed, but it has a limit.
            longest = member.header_offset + member.compress_size + (130 << 10)
            return ByteRange(member.header_offset, min(longest, ends.get(member.header_offset, longest)))

        return plan(list(map(extent, members)))

    def extract(self, members: Sequence[zipfile.ZipInfo], keep: Callable[[zipfile.ZipInfo, bytes], None]) -> None:
        spans, one_window = self.spans(members), threading.Lock()

        def extract_span(span: ByteRange) -> int:
            data = self._remote.fetch(span)
            with one_window:
                self._remote.window = (span.start, data)
                for member in (member for member in members if span.start <= member.header_offset < span.end):
                    keep(member, self.read(member))
            return len(data)

        name = f"{len(members):,} files of {self._remote.file.path}"
        total = sum(end - start for start, end in spans)
        with tqdm(desc=f"Fetching {name}", total=total, unit="B", unit_scale=True, mininterval=1) as progress:
            for size in http.in_threads(extract_span, spans, _THREADS):
                progress.update(size)
