"""A benchmark's questions: the user's copy if there is one, else a pinned download."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import httpx

from spatial_tasks.data import http, hub, storage
from spatial_tasks.data.http import FetchError
from spatial_tasks.data.local import LocalCopy
from spatial_tasks.data.locations import cache_folder, own_copy_advice
from spatial_tasks.errors import SpatialTasksError, warn


class Source(Protocol):
    def candidates(self) -> Iterator[bytes]:
        """Contents that may be the wanted file."""


@dataclass(frozen=True)
class OnGitHub:
    repo: str
    commit: str
    path: str

    def __str__(self) -> str:
        return f"{self.path} in the GitHub repository {self.repo} at {self.commit[:7]}"

    def candidates(self) -> Iterator[bytes]:
        base = os.environ.get("SPATIAL_TASKS_GITHUB") or "https://raw.githubusercontent.com"
        yield http.request(f"{base.rstrip('/')}/{self.repo}/{self.commit}/{self.path}", httpx.Response.read)


@dataclass(frozen=True)
class OnHub:
    repo: str
    path: str
    revision: str | None = None
    """None: search the repository's history."""

    def __str__(self) -> str:
        place = f"at revision {self.revision[:12]}" if self.revision else "at any revision"
        return f"{self.path} in the Hub data set {self.repo} {place}"

    def candidates(self) -> Iterator[bytes]:
        if self.revision:
            yield hub.HubFile(self.repo, self.revision, self.path).read()
        else:
            yield from (file.read() for file, _ in hub.versions(self.repo, self.path))


@dataclass(frozen=True)
class Annotations:
    data: bytes
    where: str
    revision: str
    """The start of the file's SHA-256, after "unverified:" if it is no file that the authors released."""


@dataclass(frozen=True)
class AnnotationFile:
    name: str
    sha256: str
    sources: tuple[Source, ...]
    other_releases: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of other files that the authors released under this name, and how each differs."""

    def load(self, local: LocalCopy) -> Annotations:
        if found := local.find(self.name):
            data = found.read()
            return Annotations(data, found.where, self._revision_of_own_copy(data, found.where))
        cached = cache_folder(local.benchmark) / "annotations" / self.sha256[:12] / self.name
        if not (cached.is_file() and _sha256(data := cached.read_bytes()) == self.sha256):
            with storage.writing_to(cached.parent):
                if not (cached.is_file() and _sha256(data := cached.read_bytes()) == self.sha256):
                    data = self._download(local.benchmark)
                    storage.write_whole(cached, data)
        return Annotations(data, str(cached), f"sha256:{self.sha256[:12]}")

    def _revision_of_own_copy(self, data: bytes, where: str) -> str:
        # Git on Windows rewrites line endings.
        digests = (_sha256(data), _sha256(data.replace(b"\r\n", b"\n")))
        for digest in digests:
            if digest in self.other_releases:
                warn(f"{where} is {self.other_releases[digest]}. Remove it to have the pinned file fetched.")
            if digest in (self.sha256, *self.other_releases):
                return f"sha256:{digest[:12]}"
        warn(
            f"{where} differs from the pinned file (SHA-256 {digests[0][:12]}, not {self.sha256[:12]}), so "
            "its scores may not be comparable with others. Remove it to have the pinned file fetched."
        )
        return f"unverified:{digests[0][:12]}"

    def _download(self, benchmark: str) -> bytes:
        # Whoever uses a mirror of the Hub often cannot reach GitHub.
        sources = sorted(self.sources, key=lambda source: bool(hub.endpoint()) and not isinstance(source, OnHub))
        reasons = []
        for source in sources:
            reason = "not found"
            try:
                for data in source.candidates():
                    if _sha256(data) == self.sha256:
                        return data
                    reason = f"its SHA-256 is {_sha256(data)[:12]}, not {self.sha256[:12]}"
            except FetchError as error:
                reason = str(error)
            reasons.append(f"{source}: {reason}")
        raise SpatialTasksError(
            f"Cannot fetch {self.name}. Tried {'; '.join(reasons)}. "
            f"Run again with a connection, or {own_copy_advice(benchmark, 'the file')}."
        )


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
