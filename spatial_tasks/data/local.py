"""The user's own copy of a benchmark, zipped or unpacked."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipInfo

from spatial_tasks.data.archive import Archive, ArchiveError
from spatial_tasks.errors import SpatialTasksError


class Member(NamedTuple):
    archive: Archive
    info: ZipInfo


@dataclass(frozen=True)
class Found:
    """A file that is at hand, by itself or as a member of an archive."""

    path: Path
    member: Member | None = None
    is_fetched: bool = False
    """Whether we downloaded it. Any other file is the user's, and may be the only copy."""

    @property
    def where(self) -> str:
        return f"{self.member.info.filename} in {self.path}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        return self.member.info.filename.rpartition("/")[2] if self.member else self.path.name

    def identity(self) -> str:
        """Return a text that changes when the content does, and is quick to work out."""
        if self.member:
            info = self.member.info
            return f"{info.filename} {info.file_size} {info.CRC}"
        with _reading(self.path):
            status = self.path.stat()
        return f"{self.path.resolve()} {status.st_size} {status.st_mtime_ns}"

    def read(self) -> bytes:
        with _reading(self.path):
            return self.member.archive.read(self.member.info) if self.member else self.path.read_bytes()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            with _reading(self.path):
                file = self.member.archive.zip.open(self.member.info) if self.member else self.path.open("rb")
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
        """With no `folder`, the user has no copy. It is never written to.

        `other_zips` are name patterns of archives that hold other files under the same paths.
        """
        self.benchmark = benchmark
        self.folder = folder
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
                    return Found(file, Member(archive, member))
        return None

    def find_any(self, paths: Iterable[str]) -> Found | None:
        """Return the first of the paths that the user has."""
        for path in paths:
            if found := self.find(path):
                return found
        return None

    def advice(self, what: str) -> str:
        """Say how the user can supply something that cannot be fetched."""
        if self.folder:
            return f"put {what} in {self.folder}"
        return f"put {what} in ROOT/{self.benchmark}/ and set SPATIAL_TASKS_DATA=ROOT"

    @cached_property
    def _archives(self) -> dict[Path, Archive]:
        if self.folder is None:
            return {}
        archives = {}
        for file in sorted(self.folder.glob("[!.]*.zip")):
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
        reason = getattr(error, "strerror", None) or error
        raise SpatialTasksError(f"Cannot read {path}: {reason}. Replace it with a good copy.") from error
