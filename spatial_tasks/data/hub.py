"""Files in a data set repository on the Hugging Face Hub, and their copies in the Hub client's cache."""

import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import huggingface_hub
from huggingface_hub import constants, utils

from spatial_tasks import environment
from spatial_tasks.data import http
from spatial_tasks.data.http import ByteRange, FetchError, RangesUnsupportedError
from spatial_tasks.data.images import ImageError, check_image
from spatial_tasks.files.locations import cache_folder
from spatial_tasks.files.storage import checksum

_AT_ONCE = 5
_EXPIRED = (400, 401, 403, 410)
_WEB_PAGE = re.compile(rb"(?i)\W*<(?:!doctype|html|head|body|script|meta)\b")
_with_other_etags: set[tuple[str, str]] = set()
"""The repositories whose ETags proved to be no SHA-256. Looking up each of their files would use up the API's quota."""


class FileInfo(NamedTuple):
    commit: str
    size: int
    etag: str
    """From the Hub a SHA-256, or for a small file a Git blob id. A mirror may give another hash of either length."""
    url: str
    """Where its bytes are. For a large file that is a signed address, which expires."""

    @property
    def is_in_storage(self) -> bool:
        return not self.url.startswith(f"{endpoint()}/")

    @property
    def headers(self) -> dict[str, str]:
        """The headers for a request of `url`. Storage must not see the token."""
        return {} if self.is_in_storage else utils.build_hf_headers()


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
        # Told that we accept anything, the Hub gives an address for plain HTTP, and not for its Xet protocol.
        found = http.retrying(partial(huggingface_hub.get_hf_file_metadata, url, headers={"Accept": "*/*"}))
        if not found.commit_hash or found.size is None:
            raise FetchError("the answer is not the Hub's, and may be a proxy's or a login page")
        return FileInfo(found.commit_hash, found.size, found.etag or "", found.location)

    def read_span(self, info: FileInfo, span: ByteRange) -> tuple[bytes, FileInfo]:
        """Return the bytes, and `info` with a new address if its own had expired."""
        try:
            return http.read(info.url, info.headers, span), info
        except FetchError as error:
            if error.status not in _EXPIRED:
                raise
        info = self.info()
        return http.read(info.url, info.headers, span), info

    def listed_sha256(self) -> str | None:
        """Return the SHA-256 in the repository's listing, or None if the API has none or refuses to say."""
        try:
            with http.requesting():
                entries = api().get_paths_info(self.repo, [self.path], revision=self.revision, repo_type="dataset")
        except FetchError as error:
            if error.status:
                return None
            raise FetchError(f"its checksum could not be looked up ({error})") from error
        lfs = getattr(entries[0], "lfs", None) if entries else None
        return str(lfs.sha256) if lfs else None

    def copies(self) -> list[Path]:
        """Return its copies in the client's caches."""
        found = (
            huggingface_hub.try_to_load_from_cache(self.repo, self.path, cache, self.revision, repo_type="dataset")
            for cache in _caches()
        )
        return [Path(path) for path in found if isinstance(path, str)]

    def read(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            target = Path(folder, "file")
            self.download(target)
            return target.read_bytes()

    def download(self, target: Path, sha256: str | None = None) -> None:
        """Put the file at `target`, checked against `sha256` or the Hub's. A good copy in the client's cache is used.

        The client does not download it, since some of its versions spend a call of the Hub's API on each file.
        """
        target.parent.mkdir(parents=True, exist_ok=True)
        unchecked = target.with_name(f"{target.name}.part")
        if copy := next((copy for copy in self.copies() if _is_good_copy(copy, sha256)), None):
            unchecked.unlink(missing_ok=True)
            try:
                unchecked.hardlink_to(copy.resolve())
            except OSError:
                shutil.copyfile(copy, unchecked)
        else:
            info = self.info()
            http.check_allowance(self, info.size)
            self._transfer(info, unchecked)
            if problem := self._problem(unchecked, info, sha256):
                unchecked.unlink()
                raise FetchError(problem)
        unchecked.replace(target)

    def _transfer(self, info: FileInfo, unchecked: Path) -> None:
        """Write the file, going on from what an earlier attempt left if the server allows."""
        with unchecked.open("ab") as file:
            while (start := file.tell()) < info.size:
                try:
                    file.writelines(http.chunks(info.url, info.headers, start))
                    return
                except RangesUnsupportedError:
                    file.truncate(0)
                    file.seek(0)
                    if not start:
                        raise FetchError("the connection broke, and the server cannot go on from there") from None
                except FetchError as error:
                    if error.status not in _EXPIRED or file.tell() == start:
                        raise
                    info = self.info()

    def _problem(self, downloaded: Path, info: FileInfo, sha256: str | None) -> str | None:
        is_page, found = _looked_at(downloaded)
        if is_page:
            return "the server sent a web page"
        if sha256:
            return None if found == sha256 else f"its SHA-256 is {found:.12}, not {sha256:.12}"
        if (size := downloaded.stat().st_size) != info.size:
            return f"it has {size:,} bytes, where the Hub gives {info.size:,}"
        if len(info.etag) != len(found) or info.etag == found:
            return None
        return None if self._is_good_despite_etag(downloaded, info, found) else "it did not match the Hub's checksum"

    def _is_good_despite_etag(self, downloaded: Path, info: FileInfo, found: str) -> bool:
        """A mirror may pass on the storage's own ETag, which is as long as a SHA-256 and is none."""
        source = (endpoint(), self.repo)
        if source not in _with_other_etags and (listed := self.listed_sha256()):
            is_good = listed == found
        else:
            may_have_other_etags = source in _with_other_etags or not info.is_in_storage
            is_good = may_have_other_etags and _passes_its_own_checks(downloaded, Path(self.path).suffix)
        if is_good:
            _with_other_etags.add(source)
        return is_good


def _looked_at(path: Path) -> tuple[bool, str]:
    """Return whether a file is a web page, and its SHA-256."""
    with path.open("rb") as file:
        return is_web_page(file.peek(100)), checksum(file, "sha256")


def _is_good_copy(copy: Path, sha256: str | None) -> bool:
    is_page, found = _looked_at(copy)
    expected = sha256 or etag_of(copy)
    return not is_page and (len(expected) != len(found) or expected == found)


def _passes_its_own_checks(path: Path, suffix: str) -> bool:
    """Test an archive's CRCs, or decode an image. Other files are checked by what reads them."""
    try:
        if suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                return archive.testzip() is None
        if suffix.lower() in (".jpg", ".jpeg", ".png"):
            check_image(path.read_bytes())
    except (zipfile.BadZipFile, zlib.error, ImageError):
        return False
    return True


def endpoint() -> str:
    """Return the Hub's address as it is now. The client reads it once, when it is imported."""
    return environment.hub_mirror() or "https://huggingface.co"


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
    why = http.why_offline()
    if why and not cached_commits(repo):
        raise FetchError(why)


def uncached_size(repo: str, revision: str | None) -> int:
    """Return the bytes of a data set's files that the client's caches lack."""
    info = api().dataset_info(repo, revision=revision, files_metadata=True)
    return sum(
        file.size or 0 for file in info.siblings or () if not HubFile(repo, str(info.sha), file.rfilename).copies()
    )


def cached_commits(repo: str) -> list[str]:
    """Return the commits of which the client's caches have anything, the latest download first.

    The client's `scan_cache_dir` would look at every file of every repository, and leave out one with a broken link.
    """
    pattern = f"datasets--{repo.replace('/', '--')}/snapshots/*"
    snapshots = [snapshot for cache in _caches() for snapshot in cache.glob(pattern) if snapshot.is_dir()]
    snapshots.sort(key=lambda snapshot: snapshot.stat().st_mtime, reverse=True)
    return list(dict.fromkeys(snapshot.name for snapshot in snapshots))


def cached_file_names(repo: str, commit: str) -> set[str]:
    """Return the paths of the files that the client's caches have of a commit."""
    snapshots = [cache / f"datasets--{repo.replace('/', '--')}" / "snapshots" / commit for cache in _caches()]
    return {file.relative_to(one).as_posix() for one in snapshots for file in one.rglob("*") if file.is_file()}


def cached_versions(repo: str, path: str) -> list[HubFile]:
    """Return the file at each commit at which the client's caches have it, the latest download first."""
    files = (HubFile(repo, commit, path) for commit in cached_commits(repo))
    cached = [file for file in files if file.copies()]
    return sorted(cached, key=lambda file: max(copy.lstat().st_mtime for copy in file.copies()), reverse=True)


def versions(repo: str, path: str) -> Iterator[tuple[HubFile, FileInfo]]:
    """Yield each distinct version of a file, the newest first. The history is listed only as far as it is needed."""
    seen = set()
    for revisions in _revisions(repo):
        files = [HubFile(repo, revision, path) for revision in revisions]
        for info in list(http.in_threads(_info_if_there, files, _AT_ONCE)):
            if info and info.etag not in seen:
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
    """Yield "main", and then its earlier commits a few at a time."""
    yield ["main"]
    earlier = islice(_commits(repo), 1, None)
    while some := list(islice(earlier, _AT_ONCE)):
        yield some


def _commits(repo: str) -> Iterator[str]:
    """The client's `list_repo_commits` would follow a mirror's link to the next page, which leads to the Hub itself."""
    query = ""
    while True:
        url = f"{endpoint()}/api/datasets/{repo}/commits/main?{query}"
        page, next_url = http.json_page(url, utils.build_hf_headers())
        yield from (commit["id"] for commit in page)
        query = urlsplit(next_url or "").query
        if not query:
            return


def _caches() -> list[Path]:
    """Return the client's caches: the one that releases up to 0.4 kept within ours, and the user's."""
    return [cache_folder("hub"), Path(constants.HF_HUB_CACHE)]
