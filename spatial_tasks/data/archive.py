"""Find and read the members of a zip archive by the paths that a benchmark's rows use."""

import lzma
import stat
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from tqdm import tqdm

from spatial_tasks.files.locations import relative_path

_NAME_IS_UTF8 = 0x800
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


class ArchiveError(Exception):
    """The archive, or one member of it, cannot be read."""


class Archive:
    """Members are only ever read: their names never decide where anything is written."""

    def __init__(self, file: Path | IO[bytes]) -> None:
        try:
            self.zip = zipfile.ZipFile(file)
        except _DAMAGE as error:
            raise ArchiveError(f"it is cut off or is not a zip archive ({error})") from error
        self._by_file_name: dict[str, list[tuple[str, zipfile.ZipInfo]]] = defaultdict(list)
        for member in self.zip.infolist():
            if member.is_dir() or stat.S_ISLNK(member.external_attr >> 16):
                continue
            with suppress(ValueError):
                path = "/" + relative_path(_name(member))
                self._by_file_name[path.rpartition("/")[2]].append((path, member))

    def members(self) -> list[zipfile.ZipInfo]:
        """Return the files, in the order in which they are stored."""
        members = (member for same_name in self._by_file_name.values() for _, member in same_name)
        return sorted(members, key=lambda member: member.header_offset)

    def find(self, path: str) -> zipfile.ZipInfo | None:
        """Return the shallowest member whose path ends in `path`, since archives differ in their top folders."""
        same_name = self._by_file_name.get(path.rpartition("/")[2], [])
        matches = {full: member for full, member in same_name if full.endswith("/" + path)}
        best = sorted(matches, key=lambda full: full.count("/"))
        if len(best) > 1 and best[0].count("/") == best[1].count("/"):
            raise ArchiveError(f"both {best[0][1:]} and {best[1][1:]} could be {path}")
        return matches[best[0]] if best else None

    def read(self, member: zipfile.ZipInfo) -> bytes:
        """Return the member's bytes, checked against its CRC."""
        try:
            return self.zip.read(member)
        except _DAMAGE as error:
            raise ArchiveError(f"its member {member.filename} is damaged ({error})") from error

    def extract(self, members: Sequence[zipfile.ZipInfo], keep: Callable[[zipfile.ZipInfo, bytes], None]) -> None:
        """Hand each of the members to `keep`, with its bytes."""
        for member in tqdm(members, "Unpacking", unit="file", delay=1):
            keep(member, self.read(member))


def _name(member: zipfile.ZipInfo) -> str:
    """Return a member's name. Many tools write UTF-8 without setting the flag that says so."""
    if not member.flag_bits & _NAME_IS_UTF8:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode("utf-8")
    return member.filename
