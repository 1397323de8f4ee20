"""The user's own copy of a benchmark, under SPATIAL_TASKS_DATA, zipped or unpacked."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from zipfile import ZipInfo

from spatial_tasks.data.archive import Archive, ArchiveError
from spatial_tasks.data.locations import data_folder
from spatial_tasks.errors import SpatialTasksError


@dataclass(frozen=True)
class Found:
    """A file that is at hand. `where` names it in messages."""

    where: str
    read: Callable[[], bytes]

    @classmethod
    def file(cls, path: Path) -> "Found":
        return cls(str(path), partial(_read_file, path))


class LocalCopy:
    def __init__(self, benchmark: str, *, subfolders: Sequence[str] = (), other_zips: Sequence[str] = ()):
        """`other_zips` are name patterns of archives that hold other files under the same paths."""
        self.benchmark = benchmark
        self._folder = data_folder(benchmark)
        self._subfolders = ("", *subfolders)
        self._other_zips = other_zips

    def find(self, path: str) -> Found | None:
        if self._folder is None:
            return None
        for subfolder in self._subfolders:
            if (file := self._folder / subfolder / path).is_file():
                return Found.file(file)
        for file, archive in self._archives.items():
            with _reading(file):
                if member := archive.find(path):
                    return Found(f"{member.filename} in {file}", partial(self._read_member, file, member))
        return None

    @cached_property
    def _archives(self) -> dict[Path, Archive]:
        archives = {}
        for file in sorted(self._folder.glob("[!.]*.zip")) if self._folder else ():
            if not any(file.match(pattern) for pattern in self._other_zips):
                with _reading(file):
                    archives[file] = Archive(file)
        return archives

    def _read_member(self, file: Path, member: ZipInfo) -> bytes:
        with _reading(file):
            return self._archives[file].read(member)


def _read_file(path: Path) -> bytes:
    with _reading(path):
        return path.read_bytes()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (ArchiveError, OSError) as error:
        raise SpatialTasksError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}. "
            "Replace it with a good copy, or remove it to have the files fetched."
        ) from error
