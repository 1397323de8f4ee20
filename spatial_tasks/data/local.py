"""The user's own copy of a benchmark, under SPATIAL_TASKS_DATA, zipped or unpacked."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipInfo

from spatial_tasks.data.archive import Archive, ArchiveError
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.locations import data_folder


@dataclass(frozen=True)
class Found:
    """A file that is at hand, by itself or as a member of an archive."""

    path: Path
    member: tuple[Archive, ZipInfo] | None = None

    @property
    def where(self) -> str:
        return f"{self.member[1].filename} in {self.path}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        return self.member[1].filename.rpartition("/")[2] if self.member else self.path.name

    def identity(self) -> str:
        """Return a text that changes when the content does, and is quick to work out."""
        if self.member:
            return f"{self.member[1].filename} {self.member[1].file_size} {self.member[1].CRC}"
        with _reading(self.path):
            status = self.path.stat()
        return f"{self.path.resolve()} {status.st_size} {status.st_mtime_ns}"

    def read(self) -> bytes:
        with _reading(self.path):
            return self.member[0].read(self.member[1]) if self.member else self.path.read_bytes()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            with _reading(self.path):
                file = self.member[0].zip.open(self.member[1]) if self.member else self.path.open("rb")
                stack.enter_context(file)
            with _reading(self.path, BadZipFile, zlib.error):
                yield file


class LocalCopy:
    def __init__(
        self,
        benchmark: str,
        folder: Path | None = None,
        *,
        subfolders: Sequence[str] = (),
        other_zips: Sequence[str] = (),
    ):
        """With no `folder`, it is the benchmark's under SPATIAL_TASKS_DATA.

        `other_zips` are name patterns of archives that hold other files under the same paths.
        """
        self.benchmark = benchmark
        self.folder = folder or data_folder(benchmark)
        self._subfolders = ("", *subfolders)
        self._other_zips = other_zips

    def find(self, path: str) -> Found | None:
        if self.folder is None:
            return None
        for subfolder in self._subfolders:
            if (file := self.folder / subfolder / path).is_file():
                return Found(file)
        for file, archive in self._archives.items():
            with _reading(file):
                if member := archive.find(path):
                    return Found(file, (archive, member))
        return None

    @cached_property
    def _archives(self) -> dict[Path, Archive]:
        archives = {}
        for file in sorted(self.folder.glob("[!.]*.zip")) if self.folder else ():
            if not any(file.match(pattern) for pattern in self._other_zips):
                with _reading(file):
                    archives[file] = Archive(file)
        return archives


@contextmanager
def _reading(path: Path, *errors: type[Exception]) -> Iterator[None]:
    caught = errors or (ArchiveError, OSError)
    try:
        yield
    except caught as error:
        raise SpatialTasksError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}. "
            "Replace it with a good copy, or remove it to have the files fetched."
        ) from error
