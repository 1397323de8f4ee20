"""Fetch media from the Hub into the cache: loose files, or members of one large archive."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tqdm import tqdm

from spatial_tasks.data import hub, storage
from spatial_tasks.data.archive import Archive, ArchiveError
from spatial_tasks.data.http import FetchError
from spatial_tasks.data.hub import FileInfo, HubFile
from spatial_tasks.data.locations import relative_path
from spatial_tasks.data.ranges import RangesUnsupportedError, RemoteArchive
from spatial_tasks.data.revisions import RememberedRevision
from spatial_tasks.errors import warn


class Remote(Protocol):
    @property
    def advice(self) -> str:
        """What a user could supply in its place."""

    def folder(self, cache: Path) -> Path | None:
        """Where its files are kept, if that is known without a request."""

    def fetch(self, wanted: Mapping[str, Sequence[str]], cache: Path) -> list[str]:
        """Fetch each path from the first of its places that exists, and return those that have none.

        Call with the cache's lock held.
        """


@dataclass(frozen=True)
class HubFiles:
    repo: str
    revision: str | RememberedRevision
    advice: str

    def __str__(self) -> str:
        return f"the Hub data set {self.repo}" + (
            f" at revision {self.revision:.12}" if isinstance(self.revision, str) else ""
        )

    def folder(self, cache: Path) -> Path | None:
        if isinstance(self.revision, str):
            return _folder(cache, self.revision)
        return _folder(cache, info.commit) if (info := self.revision.recall(cache)) else None

    def fetch(self, wanted: Mapping[str, Sequence[str]], cache: Path) -> list[str]:
        commit = self._commit(cache)

        def fetch_one(path: str) -> bool:
            for place in wanted[path]:
                try:
                    storage.write_whole(_folder(cache, commit) / path, HubFile(self.repo, commit, place).read())
                    return True
                except FetchError as error:
                    if error.status != 404:
                        raise
            return False

        with ThreadPoolExecutor(8) as pool:
            done = tqdm(pool.map(fetch_one, wanted), f"Fetching from {self.repo}", len(wanted), unit="file", delay=1)
            return [path for path, found in zip(wanted, list(done), strict=True) if not found]

    def _commit(self, cache: Path) -> str:
        if isinstance(revision := self.revision, str):
            return revision
        return revision.recall_or(cache, lambda: FileInfo(revision.chosen or hub.commits(self.repo)[0], 0, None)).commit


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

    @property
    def _revision(self) -> RememberedRevision:
        return RememberedRevision(self.name, self.revision_variable)

    def folder(self, cache: Path) -> Path | None:
        return _folder(cache, info.commit) if (info := self._revision.recall(cache)) else None

    def fetch(self, wanted: Mapping[str, Sequence[str]], cache: Path) -> list[str]:
        info = self._revision.recall_or(cache, self._discover)
        try:
            return self._extract(wanted, cache, info)
        except ArchiveError as error:
            raise FetchError(str(error)) from error
        except FetchError as error:
            if error.status not in (404, 410):
                raise
            raise FetchError(
                f"revision {info.commit[:12]} no longer serves it. To search the history again, delete "
                f"{self._revision.note(cache)}; to choose a commit, set {self.revision_variable}"
            ) from error

    def _extract(self, paths: Mapping[str, Sequence[str]], cache: Path, info: FileInfo) -> list[str]:
        folder = _folder(cache, info.commit)
        archive = self._open(cache, info)
        members = {path: next(filter(None, map(archive.find, places)), None) for path, places in paths.items()}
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

    def _discover(self) -> FileInfo:
        if chosen := self._revision.chosen:
            try:
                return HubFile(self.repo, chosen, self.name).info()
            except FetchError as error:
                raise FetchError(f"{error} for {self.revision_variable}={chosen}") from error
        if found := next(hub.versions(self.repo, self.name), None):
            return found[1]
        raise FetchError(f"no commit on the main branch has it (if you know another, set {self.revision_variable})")


def _folder(cache: Path, commit: str) -> Path:
    return cache / "media" / relative_path(commit)
