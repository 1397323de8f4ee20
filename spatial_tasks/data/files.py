"""A benchmark's files: the user's copy wins, and the rest is fetched."""

from collections.abc import Callable, Iterable, Sequence

from spatial_tasks.data import storage
from spatial_tasks.data.http import FetchError, require_online
from spatial_tasks.data.local import Found, LocalCopy
from spatial_tasks.data.locations import cache_folder, own_copy_advice, relative_path
from spatial_tasks.data.remotes import Remote
from spatial_tasks.errors import SpatialTasksError, some


class Files:
    def __init__(
        self,
        local: LocalCopy,
        remote: Remote,
        *,
        places: Callable[[str], Sequence[str]] = lambda path: [path],
        what: str = "media",
    ) -> None:
        """`places` gives the paths under which a file may be stored, the best first. `what` is for messages."""
        self._local, self._remote, self._places, self._what = local, remote, places, what
        self.cache = cache_folder(local.benchmark)

    def at_hand(self, paths: Iterable[str]) -> dict[str, Found]:
        """Those of the files that need no request."""
        fetched = self._remote.folder(self.cache)
        found = {}
        for path in paths:
            if own := next(filter(None, map(self._local.find, self._places(relative_path(path)))), None):
                found[path] = own
            elif fetched and (fetched / path).is_file():
                found[path] = Found(fetched / path)
        return found

    def obtain(self, paths: Iterable[str]) -> dict[str, Found]:
        wanted = sorted(set(map(relative_path, paths)))
        found = self.at_hand(wanted)
        if absent := [path for path in wanted if path not in found]:
            self._fetch(absent)
            found |= self.at_hand(absent)
        return found

    def _fetch(self, paths: list[str]) -> None:
        advice = own_copy_advice(self._local.benchmark, self._remote.advice)
        try:
            require_online()
            with storage.writing_to(self.cache):
                # Another process may have fetched them while this one waited for the lock.
                wanted = {path: self._places(path) for path in self._absent(paths)}
                missing = self._remote.fetch(wanted, self.cache) if wanted else []
        except FetchError as error:
            raise SpatialTasksError(
                f"Missing {self._what}: {some(self._absent(paths))}. Cannot fetch from {self._remote}: {error}. "
                f"Run again once that is mended (finished files are kept), or {advice}."
            ) from error
        if missing:
            others = self._places(missing[0])[1:]
            looked = f" (nor the first as {some(others)})" if others else ""
            raise SpatialTasksError(
                f"Missing {self._what}: {some(missing)}. There is no such file in {self._remote}{looked}. "
                f"To go on, {advice}, or run only other questions."
            )

    def _absent(self, paths: list[str]) -> list[str]:
        found = self.at_hand(paths)
        return [path for path in paths if path not in found]
