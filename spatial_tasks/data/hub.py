"""Files in a data set repository on the Hugging Face Hub, and their copies in the Hub client's cache."""

import glob
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import huggingface_hub
from huggingface_hub import constants, utils

from spatial_tasks.data import http
from spatial_tasks.data.http import FetchError, Span
from spatial_tasks.data.locations import cache_folder
from spatial_tasks.data.storage import checksum

_AT_ONCE = 5
_PIECE = 32 << 20
_WEB_PAGE = re.compile(rb"(?i)\W*<(?:!doctype|html|head|body|script|meta)\b")


class FileInfo(NamedTuple):
    commit: str
    size: int
    etag: str
    """A SHA-256, or for a small file a Git blob id."""
    url: str
    """Where its bytes are. For a large file that is a signed address, which expires."""


@dataclass(frozen=True)
class HubFile:
    repo: str
    revision: str
    path: str

    def __str__(self) -> str:
        return f"{self.path} in the Hub data set {self.repo} at revision {self.revision[:12]}"

    def info(self) -> FileInfo:
        """Ask with no range, since the storage address would then serve only that one."""
        url = huggingface_hub.hf_hub_url(
            self.repo, self.path, repo_type="dataset", revision=self.revision, endpoint=endpoint()
        )
        with http.requesting():
            # Told that we accept anything, the Hub gives an address for plain HTTP, and not for its Xet protocol.
            found = huggingface_hub.get_hf_file_metadata(url, headers={"Accept": "*/*"}, retry_on_errors=True)
        if not found.commit_hash or found.size is None:
            raise FetchError("the answer is not the Hub's, and may be a proxy's or a login page")
        return FileInfo(found.commit_hash, found.size, found.etag or "", found.location)

    def read_span(self, info: FileInfo, span: Span) -> bytes:
        is_on_hub = info.url.startswith(f"{endpoint()}/")  # Storage must not see the token.
        return http.read(info.url, utils.build_hf_headers() if is_on_hub else {}, span)

    def copies(self) -> list[Path]:
        """Return its copies in the client's caches, the newest first. The revision may be "*"."""
        pattern = f"{_snapshots(self.repo)}/{self.revision}/{glob.escape(self.path)}"
        found = (path for cache in _caches() for path in cache.glob(pattern) if path.exists())
        return sorted(found, key=lambda path: -path.lstat().st_mtime)

    def read(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.download(target := Path(folder, "file"))
            return target.read_bytes()

    def download(self, target: Path) -> None:
        """Put the file at `target`, checked against the Hub's SHA-256, as a link to the client's copy if possible."""
        target.parent.mkdir(parents=True, exist_ok=True)
        unchecked = target.with_name(f"{target.name}.part")
        if copy := next(iter(self.copies()), None) or self._through_client():
            etag = etag_of(copy)
            unchecked.unlink(missing_ok=True)
            try:
                unchecked.hardlink_to(copy.resolve())
            except OSError:
                shutil.copyfile(copy, unchecked)
        else:
            etag = self._in_pieces(unchecked)
        with unchecked.open("rb") as file:
            is_page = is_web_page(file.peek(100))
            is_good = not is_page and (len(etag) != 64 or checksum(file, "sha256") == etag)
        if not is_good:
            for path in (unchecked, *((copy.resolve(), copy) if copy else ())):
                path.unlink(missing_ok=True)
            raise FetchError("the server sent a web page" if is_page else "it did not match the Hub's checksum")
        unchecked.replace(target)

    def _through_client(self) -> Path | None:
        """Return None where the client gives up and we need not: on a broken link, a 5xx or a read-only cache."""
        http.spend(self, lambda: self.info().size)
        download = partial(api().hf_hub_download, repo_type="dataset", revision=self.revision, cache_dir=_caches()[0])
        try:
            with suppress(PermissionError), http.requesting():
                return Path(download(self.repo, self.path))
        except FetchError as error:
            # With no cause no request was made, and with this one the Hub itself did not answer.
            if (error.status or 500) < 500 or isinstance(error.__cause__, FileNotFoundError | None):
                raise
        return None

    def _in_pieces(self, unchecked: Path) -> str:
        info = self.info()
        with unchecked.open("ab") as file:
            for start in range(file.tell(), info.size, _PIECE):
                file.write(self.read_span(info, Span(start, min(start + _PIECE, info.size))))
        return info.etag


def endpoint() -> str:
    """Return the Hub's address as it is now. The client reads it once, when it is imported."""
    return os.environ.get("HF_ENDPOINT", "").rstrip("/") or "https://huggingface.co"


def api() -> "huggingface_hub.HfApi":
    return huggingface_hub.HfApi(endpoint=endpoint(), library_name="spatial-tasks")


def is_web_page(data: bytes) -> bool:
    """Tell whether a proxy or a login has sent its own page in a file's place."""
    return bool(_WEB_PAGE.match(data))


def etag_of(copy: Path) -> str:
    """Return the ETag of a file in the client's cache, which is the name that it links to. Empty with no link."""
    return copy.readlink().name if copy.is_symlink() else ""


def require_reachable(repo: str) -> None:
    """Raise if no request may be made, unless the client's cache has something of the repository."""
    if (why := http.why_offline()) and not any((cache / _snapshots(repo)).is_dir() for cache in _caches()):
        raise FetchError(why)


def versions(repo: str, path: str) -> Iterator[tuple[HubFile, FileInfo]]:
    """Yield each distinct version of a file, the newest first. The history is listed only as far as it is needed."""
    seen = set()
    for revisions in _revisions(repo):
        files = [HubFile(repo, revision, path) for revision in revisions]
        for info in filter(None, list(http.in_threads(_info_if_there, files, len(files)))):
            if info.etag not in seen:
                seen.add(info.etag)
                yield HubFile(repo, info.commit, path), info


def _info_if_there(file: HubFile) -> FileInfo | None:
    try:
        return file.info()
    except FetchError as error:
        if error.status not in (404, 410):
            raise
    return None


def _revisions(repo: str) -> Iterator[list[str]]:
    """Yield "main", and then its earlier commits a few at a time. A mirror's link to the next page may leave it."""
    yield ["main"]
    query: str | None = ""
    while query is not None:
        with http.requesting():
            url = f"{endpoint()}/api/datasets/{repo}/commits/main?{query}"
            page = utils.http_backoff(
                "GET", url, headers=utils.build_hf_headers(), timeout=constants.HF_HUB_ETAG_TIMEOUT
            )
            utils.hf_raise_for_status(page)
            commits = [commit["id"] for commit in page.json()]
        yield from (commits[start : start + _AT_ONCE] for start in range(0 if query else 1, len(commits), _AT_ONCE))
        query = page.links["next"]["url"].partition("?")[2] or None if "next" in page.links else None


def _snapshots(repo: str) -> str:
    return f"datasets--{repo.replace('/', '--')}/snapshots"


def _caches() -> list[Path]:
    """Return the client's caches. It downloads to the first, which is within ours if the user has named that."""
    return [cache_folder("hub")] * bool(os.environ.get("SPATIAL_TASKS_CACHE")) + [Path(constants.HF_HUB_CACHE)]
