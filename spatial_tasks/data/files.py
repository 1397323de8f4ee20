"""A benchmark's files: the user's copy wins, and the rest is fetched."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from spatial_tasks.data import hub
from spatial_tasks.data.archive import ArchiveError
from spatial_tasks.data.http import Download, FetchError
from spatial_tasks.data.local import Found, LocalCopy
from spatial_tasks.data.remotes import AbsentError, HubArchive, HubFiles, Wanted
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.files import storage
from spatial_tasks.files.locations import cache_folder, relative_path


class Files:
    def __init__(
        self,
        local: LocalCopy,
        remote: HubFiles | HubArchive | None,
        *,
        places: Callable[[str], Sequence[str]] = lambda path: [path],
        what: str = "media",
    ) -> None:
        """`places` gives the paths under which a file may be stored, the best first. `what` is for messages."""
        self._local, self._remote, self._places, self._what = local, remote, places, what
        self.cache = cache_folder(local.benchmark)

    def at_hand(self, paths: Iterable[str]) -> dict[str, Found]:
        """Return those of the files that need no request."""
        fetched = self._remote and self._remote.folder(self.cache)
        found = {}
        for path in paths:
            if own := self._local.find_any(self._places(relative_path(path))):
                found[path] = own
            elif fetched and (fetched / path).is_file():
                found[path] = Found(fetched / path, is_fetched=True)
        return found

    def obtain(self, paths: Iterable[str]) -> dict[str, Found]:
        wanted = sorted(set(map(relative_path, paths)))
        found = self.at_hand(wanted)
        if absent := [path for path in wanted if path not in found]:
            with self._fetching(absent) as remote, storage.writing_to(self.cache):
                if still_absent := self._absent(absent):  # Another process may have held the lock to fetch them.
                    remote.fetch(still_absent, self.cache)
            found |= self.at_hand(absent)
        return found

    def survey(self, paths: Iterable[str] | None) -> list[Download]:
        """Say what `obtain` would download. With no `paths`, say the most that it could."""
        absent = None if paths is None else self._absent(sorted(set(paths)))
        if absent == {}:
            return []
        with self._fetching(list(absent or ())) as remote:
            return [remote.survey(absent, self.cache)]

    @contextmanager
    def _fetching(self, paths: list[str]) -> Iterator[HubFiles | HubArchive]:
        if not self._remote:
            raise SpatialTasksError(f"Missing media: {some(paths)}. Put them in {self._local.folder}, or mend `media`.")
        advice = self._local.advice(self._remote.advice)
        try:
            hub.require_reachable(self._remote.repo)
            yield self._remote
        except AbsentError as error:
            others = self._places(error.args[0])[1:]
            looked = f" (nor the first as {some(others)})" if others else ""
            raise SpatialTasksError(
                f"Missing {self._what}: {some(error.args)}. There is no such file in {self._remote}{looked}. "
                f"To go on, {advice}, or run only other questions."
            ) from error
        except (FetchError, ArchiveError) as error:
            absent = some(self._absent(paths)) or "all that you have no copy of, which this dry run cannot tell"
            raise SpatialTasksError(
                f"Missing {self._what}: {absent}. Cannot fetch from {self._remote}: "
                f"{error}. Run again once that is mended (finished files are kept), or {advice}."
            ) from error

    def _absent(self, paths: list[str]) -> Wanted:
        found = self.at_hand(paths)
        return {path: self._places(path) for path in paths if path not in found}
