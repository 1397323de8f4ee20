"""A benchmark's questions: the user's copy if there is one, else a pinned download."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from spatial_tasks import environment
from spatial_tasks.data import http, hub
from spatial_tasks.data.http import FetchError
from spatial_tasks.data.local import LocalCopy
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.files import storage
from spatial_tasks.files.locations import cache_folder

_UNVERIFIED = "unverified:"


@dataclass(frozen=True)
class OnGitHub:
    repo: str
    commit: str
    path: str

    def __str__(self) -> str:
        return f"{self.path} in the GitHub repository {self.repo} at {self.commit[:7]}"

    def candidates(self) -> Iterator[bytes]:
        base = environment.github_mirror() or "https://raw.githubusercontent.com"
        yield http.read(f"{base}/{self.repo}/{self.commit}/{self.path}", {})


@dataclass(frozen=True)
class OnHub:
    repo: str
    path: str
    revision: str | None = None
    """None: search the repository's history, newest first."""

    def __str__(self) -> str:
        place = f"at revision {self.revision[:12]}" if self.revision else "at any revision"
        return f"{self.path} in the Hub data set {self.repo} {place}"

    def candidates(self) -> Iterator[bytes]:
        if self.revision:
            yield hub.HubFile(self.repo, self.revision, self.path).read()
        else:
            yield from (file.read() for file, _ in hub.versions(self.repo, self.path))

    def copies(self) -> list[Path]:
        """Return its copies in the Hub client's caches."""
        if self.revision:
            return hub.HubFile(self.repo, self.revision, self.path).copies()
        return [copy for file in hub.cached_versions(self.repo, self.path) for copy in file.copies()]


@dataclass(frozen=True)
class Annotations:
    data: bytes
    where: str
    revision: str
    """The start of the file's SHA-256, after "unverified:" if it differs from the pinned file."""
    matches_pin: bool | None = None


@dataclass(frozen=True)
class AnnotationFile:
    name: str
    checksum: str | None
    """A SHA-256, or a Git blob id. Where neither is known, the first source that answers is believed."""
    sources: tuple[OnGitHub | OnHub, ...]
    other_releases: Mapping[str, str] = field(default_factory=dict)
    """The checksums of other files that the authors released, and how each differs."""
    other_names: tuple[str, ...] = ()
    """What else a user's copy may be called."""

    def load(self, local: LocalCopy) -> Annotations:
        if found := local.find_any((self.name, *self.other_names)):
            data = found.read()
            revision = self._revision_of_own_copy(data, found.where)
            matches_pin = not revision.startswith(_UNVERIFIED) if self.checksum else None
            return Annotations(data, found.where, revision, matches_pin)
        folder = cache_folder(local.benchmark) / "annotations" / self.name
        if cached := self._cached(folder):
            return cached
        with storage.writing_to(folder):
            if cached := self._cached(folder):  # Another process has held the lock to fetch it.
                return cached
            data = self._copy_in_hub_cache() or self._download(local)
            path = folder / _sha256(data)
            storage.write_whole(path, data)
        return self._fetched(data, path)

    def _cached(self, folder: Path) -> Annotations | None:
        """Find the cached file. It is named by its hash, so that damage shows even where no checksum is known."""
        for path in sorted(folder.glob("[0-9a-f]" * 64)):
            data = path.read_bytes()
            if _sha256(data) == path.name and self._is_pinned(data):
                return self._fetched(data, path)
        return None

    def _fetched(self, data: bytes, path: Path) -> Annotations:
        return Annotations(data, str(path), revision_of(data), matches_pin=True if self.checksum else None)

    def _is_pinned(self, data: bytes) -> bool:
        return self.checksum in _checksums(data) if self.checksum else not hub.is_web_page(data)

    def _revision_of_own_copy(self, data: bytes, where: str) -> str:
        # Git on Windows rewrites line endings.
        for content in (data.replace(b"\r\n", b"\n"), data):
            if self._is_pinned(content):
                return revision_of(content)
            for checksum in _checksums(content) & set(self.other_releases):
                warn(f"{where} is {self.other_releases[checksum]}. Move it away to have the pinned file fetched.")
                return revision_of(content)
        warn(
            f"{where} differs from the pinned file, whose checksum is {self.checksum}, so its scores may not be "
            "comparable with others. Move it away to have the pinned file fetched."
        )
        return f"{_UNVERIFIED}{_sha256(data)[:12]}"

    def _copy_in_hub_cache(self) -> bytes | None:
        """Only a checksum or a fixed revision can show that such a copy is not outdated."""
        for source in self.sources:
            if isinstance(source, OnHub) and (self.checksum or source.revision):
                for copy in source.copies():
                    data = copy.read_bytes()
                    if self._is_pinned(data):
                        return data
        return None

    def _download(self, local: LocalCopy) -> bytes:
        sources = list(self.sources)
        if environment.hub_mirror():  # Whoever uses one often cannot reach GitHub, so that is tried last.
            sources.sort(key=lambda source: isinstance(source, OnGitHub))
        reasons = []
        for source in sources:
            reason = "not found"
            try:
                for data in source.candidates():
                    if self._is_pinned(data):
                        return data
                    reason = f"its checksum is not {self.checksum}" if self.checksum else "the server sent a web page"
            except FetchError as error:
                reason = str(error)
            reasons.append(f"{source}: {reason}")
        raise SpatialTasksError(
            f"Cannot fetch {self.name}. Tried {'; '.join(reasons)}. "
            f"Run again with a connection, or {local.advice('the file')}."
        )


def revision_of(data: bytes) -> str:
    return f"sha256:{_sha256(data)[:12]}"


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _checksums(data: bytes) -> set[str]:
    return {_sha256(data), hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()}
