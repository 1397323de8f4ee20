"""Files in a data set repository on the Hugging Face Hub."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import huggingface_hub  # It loads each of its parts on first use.
from tqdm import tqdm

from spatial_tasks.data import http, storage
from spatial_tasks.data.checksums import checksum
from spatial_tasks.data.http import FetchError, TransientError

if TYPE_CHECKING:
    import httpx


def endpoint() -> str | None:
    # The Hub's client reads this once, when it is imported.
    return os.environ.get("HF_ENDPOINT", "").rstrip("/") or None


@dataclass(frozen=True)
class FileInfo:
    commit: str
    size: int
    sha256: str | None


@dataclass(frozen=True)
class HubFile:
    repo: str
    revision: str
    path: str

    def __str__(self) -> str:
        return f"{self.path} in the Hub data set {self.repo} at revision {self.revision[:12]}"

    @property
    def url(self) -> str:
        return huggingface_hub.hf_hub_url(
            self.repo, self.path, repo_type="dataset", revision=self.revision, endpoint=endpoint()
        )

    def headers(self) -> dict[str, str]:
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

        return build_hf_headers(library_name="spatial-tasks")

    def info(self) -> FileInfo:
        def read(response: httpx.Response) -> FileInfo:
            size = _header(response, "X-Linked-Size") or response.headers.get("Content-Length", "")
            if not size.isdigit():
                raise FetchError("the server did not give the file's size")
            return FileInfo(_header(response, "X-Repo-Commit") or self.revision, int(size), _sha256(response))

        return http.request(self.url, read, headers=self.headers, method="HEAD")

    def read(self) -> bytes:
        """A small file, checked against the hash that the Hub gives for it."""

        def read(response: httpx.Response) -> bytes:
            data = response.read()
            if _sha256(response) not in (None, hashlib.sha256(data).hexdigest()):
                raise TransientError("the download does not match the Hub's checksum")
            return data

        return http.request(self.url, read, headers=self.headers)

    def download(self, target: Path, info: FileInfo) -> None:
        """A large file, going on from what an earlier attempt left. Call with the folder's lock held."""
        partial = storage.partial_path(target)
        partial.touch()

        def headers() -> dict[str, str]:
            done = partial.stat().st_size
            return self.headers() | ({"Range": f"bytes={done}-"} if done else {})

        def append(response: httpx.Response) -> None:
            with partial.open("ab" if response.status_code == 206 else "wb") as file:
                with byte_progress(self.path, info.size, file.tell()) as progress:
                    for chunk in response.iter_bytes():
                        progress.update(file.write(chunk))
                file.flush()
                os.fsync(file.fileno())
            if partial.stat().st_size < info.size:
                raise TransientError("the download ended early")

        if partial.stat().st_size < info.size:
            http.request(self.url, append, headers=headers)
        if partial.stat().st_size != info.size or (info.sha256 and info.sha256 != _file_sha256(partial)):
            partial.unlink()
            raise FetchError("the download did not match the Hub's checksum, and was discarded")
        partial.replace(target)


def commits(repo: str) -> list[str]:
    """The main branch's history, newest first."""
    http.require_online()
    try:
        return [
            commit.commit_id
            for commit in huggingface_hub.HfApi(endpoint=endpoint()).list_repo_commits(repo, repo_type="dataset")
        ]
    except Exception as error:  # The types depend on which HTTP library this version of the client uses.
        raise FetchError(f"the history of {repo} could not be listed ({reason(error)})") from error


def reason(error: Exception) -> str:
    """Why a call of the Hub's client failed, in one line."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def versions(repo: str, path: str) -> Iterator[tuple[HubFile, FileInfo]]:
    """Each distinct version of a file in a repository's history, newest first."""
    seen = set()
    for commit in commits(repo):
        file = HubFile(repo, commit, path)
        try:
            info = file.info()
        except FetchError as error:
            if error.status not in (404, 410):
                raise
            continue
        if (content := info.sha256 or info.commit) not in seen:
            seen.add(content)
            yield file, info


def byte_progress(name: str, total: int, done: int = 0) -> tqdm:
    return tqdm(desc=f"Fetching {name}", total=total, initial=done, unit="B", unit_scale=True, mininterval=1)


def _header(response: httpx.Response, name: str) -> str:
    """The Hub describes a large file in its redirect, and not in the final response."""
    return next((hop.headers[name] for hop in (*response.history, response) if name in hop.headers), "")


def _sha256(response: httpx.Response) -> str | None:
    # A storage server's own ETag may look like a SHA-256 and be some other hash.
    own = response.headers.get("ETag", "") if "X-Repo-Commit" in response.headers else ""
    match = re.fullmatch(r'(?:W/)?"?([0-9a-f]{64})"?', _header(response, "X-Linked-Etag") or own)
    return match[1] if match else None


def _file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return checksum(file, "sha256")
