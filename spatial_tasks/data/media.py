"""A benchmark's pictures: the user's copy wins, and the rest is fetched."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from PIL import Image
from tqdm import tqdm

from spatial_tasks.data import storage
from spatial_tasks.data.http import FetchError, require_online
from spatial_tasks.data.images import ImageError, check_image, decode_image
from spatial_tasks.data.local import Found, LocalCopy
from spatial_tasks.data.locations import cache_folder, own_copy_advice, relative_path
from spatial_tasks.data.remotes import Remote
from spatial_tasks.errors import SpatialTasksError, some


class Media(Protocol):
    def prepare(self, paths: Iterable[str]) -> None:
        """Make sure that every one of these can be opened, or raise."""

    def open(self, path: str) -> Image.Image: ...


class MediaFiles:
    def __init__(self, local: LocalCopy, remote: Remote) -> None:
        self._local, self._remote = local, remote
        self._cache = cache_folder(local.benchmark)

    def prepare(self, paths: Iterable[str]) -> None:
        problems = []
        for found in tqdm(self._obtain(paths).values(), "Checking images", unit="file", delay=2):
            try:
                check_image(found.read())
            except ImageError as error:
                problems.append(f"{found.where} ({error})")
        if problems:
            raise _corrupt(problems)

    def open(self, path: str) -> Image.Image:
        [found] = self._obtain([path]).values()
        try:
            return decode_image(found.read())
        except ImageError as error:
            raise _corrupt([f"{found.where} ({error})"]) from error

    def _obtain(self, paths: Iterable[str]) -> dict[str, Found]:
        wanted = sorted(set(map(relative_path, paths)))
        found = self._at_hand(wanted)
        if absent := [path for path in wanted if path not in found]:
            self._fetch(absent)
            found |= self._at_hand(absent)
        return found

    def _at_hand(self, paths: Sequence[str]) -> dict[str, Found]:
        fetched = self._remote.folder(self._cache)
        found = {}
        for path in paths:
            if own := self._local.find(path):
                found[path] = own
            elif fetched and (fetched / path).is_file():
                found[path] = Found.file(fetched / path)
        return found

    def _fetch(self, paths: list[str]) -> None:
        advice = own_copy_advice(self._local.benchmark, self._remote.advice)
        try:
            require_online()
            with storage.writing_to(self._cache):
                # Another process may have fetched them while this one waited for the lock.
                arrived = self._at_hand(paths)
                paths = [path for path in paths if path not in arrived]
                missing = self._remote.fetch(paths, self._cache) if paths else []
        except FetchError as error:
            arrived = self._at_hand(paths)
            raise SpatialTasksError(
                f"Missing media: {some(path for path in paths if path not in arrived)}. Cannot fetch from "
                f"{self._remote}: {error}. Run again once that is mended (finished files are kept), or {advice}."
            ) from error
        if missing:
            raise SpatialTasksError(
                f"Missing media: {some(missing)}. There is no such file in {self._remote}. To go on, {advice}, "
                "or leave those questions out with SPATIAL_TASKS_ITEMS."
            )


def _corrupt(problems: list[str]) -> SpatialTasksError:
    return SpatialTasksError(
        f"Corrupt image: {some(problems)}. Replace it with a good copy, or delete it to have it fetched again."
    )
