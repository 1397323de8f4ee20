"""Fetch media from the Hub into the cache: loose files, or members of one large archive."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipInfo

from tqdm import tqdm

from spatial_tasks.data import http, hub
from spatial_tasks.data.archive import Archive, ArchiveError
from spatial_tasks.data.http import Download, FetchError, OverAllowanceError, RangesUnsupportedError
from spatial_tasks.data.hub import FileInfo, HubFile
from spatial_tasks.data.pins import Pin
from spatial_tasks.data.ranges import RemoteArchive
from spatial_tasks.errors import warn
from spatial_tasks.files import storage
from spatial_tasks.files.locations import relative_path

Wanted = Mapping[str, Sequence[str]]
"""For each path in the cache, the places in the repository or archive where it may be, the best first."""

_THREADS = 24  # A file takes up to three requests in turn.
_PATHS_A_REQUEST = 500


class AbsentError(Exception):
    """The Hub has answered, and lacks the paths that are the error's arguments."""


@dataclass(frozen=True)
class HubFiles:
    """Loose files, at a commit that is known in advance or else pinned at first use."""

    repo: str
    revision: str | Pin
    advice: str
    """What a user could supply in its place."""

    def __str__(self) -> str:
        if isinstance(self.revision, Pin):
            return f"the Hub data set {self.repo}"
        return f"the Hub data set {self.repo} at revision {self.revision[:12]}"

    def folder(self, cache: Path) -> Path | None:
        """Return where its files are kept, if that is known without a request."""
        commit = self.revision if isinstance(self.revision, str) else self.revision.recall(cache)
        return _folder(cache, commit) if commit else None

    def fetch(self, wanted: Wanted, cache: Path) -> None:
        commit = self._commit(cache, wanted)

        def fetch_one(path: str) -> str | None:
            files = [HubFile(self.repo, commit, place) for place in wanted[path]]
            if http.why_offline():
                files = [file for file in files if file.copies()] or files
            for file in files:
                try:
                    file.download(_folder(cache, commit) / path)
                    return None
                except FetchError as error:
                    if error.status != 404:
                        raise
            return path

        done = http.in_threads(fetch_one, list(wanted), _THREADS)
        absent = sorted(filter(None, tqdm(done, f"Fetching from {self.repo}", len(wanted), unit="file", delay=1)))
        if absent:
            raise AbsentError(*absent)

    def survey(self, wanted: Wanted | None, cache: Path) -> Download:
        """Say what `fetch` would download. With no `wanted`, the size is that of the whole repository."""
        commit = self._commit(cache, wanted)
        if wanted is None:
            return Download(str(self), self._whole_size(commit), is_exact=False)
        sizes = self._sizes(commit, [place for places in wanted.values() for place in places])
        if absent := [path for path, places in wanted.items() if sizes.keys().isdisjoint(places)]:
            raise AbsentError(*absent)
        best = [next(place for place in places if place in sizes) for places in wanted.values()]
        return Download(str(self), sum(sizes[place] for place in best if not self._is_cached(commit, [place])))

    def _whole_size(self, commit: str) -> int:
        with http.requesting():
            info = hub.api().dataset_info(self.repo, revision=commit, expand=["usedStorage"])
        # The client's generations spell it differently.
        return vars(info).get("used_storage") or vars(info).get("usedStorage") or 0

    def _sizes(self, commit: str, places: Sequence[str]) -> dict[str, int]:
        """Return the size of each of the places that the repository has."""
        sizes: dict[str, int] = {}
        for start in range(0, len(places), _PATHS_A_REQUEST):
            some = list(places[start : start + _PATHS_A_REQUEST])
            with http.requesting():
                found = hub.api().get_paths_info(self.repo, some, revision=commit, repo_type="dataset")
            sizes |= {entry.path: getattr(entry, "size", 0) for entry in found}
        return sizes

    def _is_cached(self, commit: str, places: Sequence[str]) -> bool:
        return any(HubFile(self.repo, commit, place).copies() for place in places)

    def _commit(self, cache: Path, wanted: Wanted | None) -> str:
        pin = self.revision
        if isinstance(pin, str):
            return pin

        def on_hub() -> str:
            with http.requesting():
                return str(hub.api().dataset_info(self.repo, revision=pin.chosen or "main", expand=["sha"]).sha)

        def has_all(commit: str) -> bool:
            return all(self._is_cached(commit, places) for places in (wanted or {}).values())

        return pin.find(cache, on_hub, [commit for commit in hub.cached_commits(self.repo) if has_all(commit)])


@dataclass(frozen=True)
class HubArchive:
    """A zip archive at the newest revision that has it, or at the one that an environment variable names."""

    repo: str
    pin: Pin
    """It has the archive's name."""
    without_it: str = ""
    """What a user can still run if it is nowhere."""

    def __str__(self) -> str:
        return f"{self.pin.name} in the Hub data set {self.repo}"

    @property
    def advice(self) -> str:
        return f"{self.pin.name} or its unpacked folders"

    def folder(self, cache: Path) -> Path | None:
        commit = self.pin.recall(cache)
        return _folder(cache, commit) if commit else None

    def fetch(self, wanted: Wanted, cache: Path) -> None:
        file, info = self._locate(cache)
        archive, folder = _opened(file, info, cache, self.pin), _folder(cache, file.revision)
        _extract(archive, _members(archive, wanted), folder)

    def survey(self, wanted: Wanted | None, cache: Path) -> Download:
        """Say what `fetch` would download. With no `wanted`, or too many members to list, give the whole size."""
        file, info = self._locate(cache)
        with suppress(OverAllowanceError):
            if wanted is not None:
                archive = _opened(file, info, cache, self.pin)
                return Download(str(file), _size_to_fetch(archive, _members(archive, wanted)))
        return Download(str(file), (info or file.info()).size, is_exact=False)

    def in_ranges(self, cache: Path) -> Archive:
        """Open an archive that is too large to be downloaded without being asked for."""
        return _opened(*self._locate(cache), cache, self.pin, may_download=False)

    def _locate(self, cache: Path) -> tuple[HubFile, FileInfo | None]:
        """Return the archive at its pinned commit, and what the Hub says of it if it has just been asked."""
        info: FileInfo | None = None

        def on_hub() -> str:
            nonlocal info
            info = self._info_to_pin()
            return info.commit

        cached_commits = [file.revision for file in hub.cached_versions(self.repo, self.pin.name)]
        commit = self.pin.find(cache, on_hub, cached_commits)
        return HubFile(self.repo, commit, self.pin.name), info

    def _info_to_pin(self) -> FileInfo:
        """Ask the Hub about the version that the user chose, or else the newest."""
        if self.pin.chosen:
            return HubFile(self.repo, self.pin.chosen, self.pin.name).info()
        for _, info in hub.versions(self.repo, self.pin.name):
            return info
        raise FetchError(
            f"it is nowhere in the history of the main branch. {self.without_it}If you know a commit that has it, "
            f"set {self.pin.variable}",
            404,
        )


@dataclass(frozen=True)
class HubRepository(HubFiles):
    """Files that lie loose in a repository, or in any of its zip archives."""

    revision: Pin

    def fetch(self, wanted: Wanted, cache: Path) -> None:
        commit = self._commit(cache, None)
        loose, packed = self._find(wanted, commit, cache)
        super().fetch(loose, cache)
        for archive, members in packed:
            _extract(archive, members, _folder(cache, commit))

    def survey(self, wanted: Wanted | None, cache: Path) -> Download:
        commit = self._commit(cache, None)
        with suppress(OverAllowanceError):
            if wanted is not None:
                loose, packed = self._find(wanted, commit, cache)
                size = sum(_size_to_fetch(archive, members) for archive, members in packed)
                return Download(str(self), size + super().survey(loose, cache).size)
        return super().survey(None, cache)

    def _find(
        self, wanted: Wanted, commit: str, cache: Path
    ) -> tuple[Wanted, list[tuple[Archive, dict[str, ZipInfo]]]]:
        """Return the files that are loose, and each archive that has others, with those."""
        names = self._file_names(commit)
        loose = {path: places for path, places in wanted.items() if not names.isdisjoint(places)}
        left, packed = [path for path in wanted if path not in loose], []
        for name in sorted(names):
            if left and name.endswith(".zip"):
                archive = _opened(HubFile(self.repo, commit, name), None, cache, self.revision)
                members = {path: member for path in left if (member := archive.find(path))}
                packed.append((archive, members))
                left = [path for path in left if path not in members]
        if left:
            raise AbsentError(*left)
        return loose, packed

    def _file_names(self, commit: str) -> set[str]:
        if http.why_offline():
            return hub.cached_file_names(self.repo, commit)
        with http.requesting():
            return {file.rfilename for file in hub.api().dataset_info(self.repo, revision=commit).siblings or ()}


def _opened(file: HubFile, info: FileInfo | None, cache: Path, pin: Pin, *, may_download: bool = True) -> Archive:
    """Use a whole copy that is at hand, or else the Hub's byte ranges, or else download it."""
    whole = cache / "archives" / file.revision / file.path
    for copy in filter(Path.is_file, (whole, *file.copies())):
        with suppress(ArchiveError):  # Such as a web page that a proxy sent in its place.
            return Archive(copy)
    try:
        info = info or file.info()
    except FetchError as error:
        if error.status not in (404, 410):
            raise
        raise FetchError(
            f"revision {file.revision[:12]} no longer serves it. To search the history again, delete "
            f"{' and '.join(map(str, pin.notes(cache)))}; to choose a commit, set {pin.variable}"
        ) from error
    for version in hub.cached_versions(file.repo, file.path):
        for copy in version.copies():
            if info.etag and hub.etag_of(copy) == info.etag:
                with suppress(ArchiveError):
                    return Archive(copy)
    try:
        return RemoteArchive(file, info)
    except RangesUnsupportedError as error:
        if not may_download:
            raise FetchError(f"{error}, and the whole of it has {info.size / 1e6:,.0f} MB") from error
        http.check_allowance(file, info.size)
        warn(f"{error}, so all {info.size / 1e6:,.0f} MB of {file.path} are downloaded, once.")
    file.download(whole)
    return Archive(whole)


def _extract(archive: Archive, members: Mapping[str, ZipInfo], folder: Path) -> None:
    paths = {member: path for path, member in members.items() if not (folder / path).is_file()}
    archive.extract(list(paths), lambda member, data: storage.write_whole(folder / paths[member], data))


def _size_to_fetch(archive: Archive, members: Mapping[str, ZipInfo]) -> int:
    spans = archive.spans(list(members.values())) if isinstance(archive, RemoteArchive) else []
    return sum(end - start for start, end in spans)


def _members(archive: Archive, wanted: Wanted) -> dict[str, ZipInfo]:
    found = {path: next(filter(None, map(archive.find, places)), None) for path, places in wanted.items()}
    if absent := [path for path, member in found.items() if not member]:
        raise AbsentError(*absent)
    return {path: member for path, member in found.items() if member}


def _folder(cache: Path, commit: str) -> Path:
    return cache / "media" / relative_path(commit)
