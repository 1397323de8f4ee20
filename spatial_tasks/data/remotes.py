"""Fetch media from the Hub into the cache: loose files, or members of one large archive."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

from tqdm import tqdm

from spatial_tasks.data import hub, storage
from spatial_tasks.data.archive import Archive, ArchiveError
from spatial_tasks.data.http import FetchError
from spatial_tasks.data.hub import FileInfo, HubFile
from spatial_tasks.data.locations import relative_path
from spatial_tasks.data.ranges import RangesUnsupportedError, RemoteArchive
from spatial_tasks.errors import warn


class Remote(Protocol):
    @property
    def advice(self) -> str:
        """What a user could supply in its place."""

    def folder(self, cache: Path) -> Path | None:
        """Where its files are kept, if that is known without a request."""

    def fetch(self, paths: Sequence[str], cache: Path) -> list[str]:
        """Fetch files and return the paths that do not exist. Call with the cache's lock held."""


@dataclass(frozen=True)
class HubFiles:
    repo: str
    revision: str
    advice: str = "the images"

    def __str__(self) -> str:
        return f"the Hub data set {self.repo} at revision {self.revision[:12]}"

    def folder(self, cache: Path) -> Path:
        return cache / "media" / self.revision

    def fetch(self, paths: Sequence[str], cache: Path) -> list[str]:
        def fetch_one(path: str) -> bool:
            try:
                storage.write_whole(self.folder(cache) / path, HubFile(self.repo, self.revision, path).read())
            except FetchError as error:
                if error.status != 404:
                    raise
                return False
            return True

        with ThreadPoolExecutor(8) as pool:
            done = tqdm(pool.map(fetch_one, paths), f"Fetching from {self.repo}", len(paths), unit="file")
            return [path for path, found in zip(paths, list(done), strict=True) if not found]


@dataclass(frozen=True)
class HubArchive:
    """A zip archive at the newest revision that has it, or at the one that an environment variable names."""

    repo: str
    name: str
    revision_variable: str

    def __str__(self) -> str:
        return f"{self.name} in the Hub data set {self.repo}"

    @property
    def advice(self) -> str:
        return f"{self.name} or its unpacked folders"

    def folder(self, cache: Path) -> Path | None:
        info = self._remembered(cache)
        return _folder(cache, info) if info else None

    def fetch(self, paths: Sequence[str], cache: Path) -> list[str]:
        info = self._remembered(cache) or self._discover(cache)
        try:
            return self._extract(paths, cache, info)
        except ArchiveError as error:
            raise FetchError(str(error)) from error
        except FetchError as error:
            if error.status not in (404, 410):
                raise
            raise FetchError(
                f"revision {info.commit[:12]} no longer serves it. To search the history again, delete "
                f"{self._note(cache)}; to choose a commit, set {self.revision_variable}"
            ) from error

    def _extract(self, paths: Sequence[str], cache: Path, info: FileInfo) -> list[str]:
        folder = _folder(cache, info)
        archive = self._open(cache, info)
        members = {path: archive.find(path) for path in paths}
        if missing := [path for path, member in members.items() if member is None]:
            return missing
        wanted = {member: path for path, member in members.items() if member and not (folder / path).is_file()}
        if isinstance(archive, RemoteArchive):
            contents = archive.read_many(list(wanted))
        else:
            contents = ((member, archive.read(member)) for member in tqdm(wanted, "Unpacking", unit="file"))
        for member, data in contents:
            storage.write_whole(folder / wanted[member], data)
        return []

    def _open(self, cache: Path, info: FileInfo) -> Archive:
        file = HubFile(self.repo, info.commit, self.name)
        whole = cache / "archives" / info.commit / self.name
        if not (whole.is_file() and whole.stat().st_size == info.size):
            try:
                return RemoteArchive(file, info.size)
            except RangesUnsupportedError as error:
                warn(f"{error}, so all {info.size / 1e6:,.0f} MB of {self.name} are downloaded, once.")
            whole.parent.mkdir(parents=True, exist_ok=True)
            file.download(whole, info)
        return Archive(whole)

    def _note(self, cache: Path) -> Path:
        return cache / f"{self.name}.revisions.json"

    def _notes(self, cache: Path) -> dict[str, FileInfo]:
        """What each setting of the revision variable led to. The key is "" where it was not set."""
        try:
            return {key: FileInfo(**info) for key, info in json.loads(self._note(cache).read_bytes()).items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}

    def _remembered(self, cache: Path) -> FileInfo | None:
        return self._notes(cache).get(os.environ.get(self.revision_variable, ""))

    def _discover(self, cache: Path) -> FileInfo:
        if chosen := os.environ.get(self.revision_variable, ""):
            try:
                info = HubFile(self.repo, chosen, self.name).info()
            except FetchError as error:
                raise FetchError(f"{error} for {self.revision_variable}={chosen}", error.status) from error
        elif found := next(hub.versions(self.repo, self.name), None):
            info = found[1]
        else:
            raise FetchError(
                f"no commit on the main branch has it (if you know another that does, set {self.revision_variable})"
            )
        notes = {key: asdict(value) for key, value in (self._notes(cache) | {chosen: info}).items()}
        storage.write_whole(self._note(cache), json.dumps(notes, indent=2).encode())
        return info


def _folder(cache: Path, info: FileInfo) -> Path:
    return cache / "media" / relative_path(info.commit)
