"""Pin a data set whose commit is not known in advance, by remembering the one that was first found."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from spatial_tasks import environment
from spatial_tasks.data import http, hub
from spatial_tasks.data.http import FetchError
from spatial_tasks.errors import warn
from spatial_tasks.files import storage
from spatial_tasks.files.locations import state_folder


@dataclass(frozen=True)
class Pin:
    """It is kept in the cache, for every node that shares that, and in the state folder, which outlives the cache."""

    name: str
    variable: str
    """The environment variable by which a user may choose the revision."""

    @property
    def chosen(self) -> str:
        return environment.variable(self.variable)

    def notes(self, cache: Path) -> tuple[Path, Path]:
        server = urlsplit(hub.endpoint()).netloc.rpartition("@")[2].replace(":", "_")
        return cache / f"{self.name}.revisions.json", state_folder("pins") / server / f"{self.name}.revisions.json"

    def recall(self, cache: Path) -> str | None:
        """Return the commit. If only one of the two notes has it, the other gets it too, where that can be written."""
        found = {note: _read(note).get(self.chosen) for note in self.notes(cache)}
        if commit := next(filter(None, found.values()), None):
            self._write(commit, *(note for note, known in found.items() if not known))
        return commit

    def find(self, cache: Path, on_hub: Callable[[], str], cached_commits: list[str]) -> str:
        """Recall the commit, or else look it up and pin it.

        Offline, or where the Hub no longer has the files, take the first of the `cached_commits`, which have them.
        """
        if commit := self.recall(cache):
            return commit
        try:
            commit = on_hub()
            reason = f"as {self.variable} asks" if self.chosen else "the newest that has it"
        except FetchError as error:
            may_use_cache = error.status in (404, 410) or http.why_offline()
            usable = [commit for commit in cached_commits if self.chosen in ("", commit)]
            if not (may_use_cache and usable):
                raise
            commit = usable[0]
            reason = f"which the Hugging Face cache has, since the Hub did not give one ({error})"
        warn(f"{self.name} is now pinned to commit {commit}, {reason}. To choose another, set {self.variable}.")
        self._write(commit, *self.notes(cache))
        return commit

    def _write(self, commit: str, *notes: Path) -> None:
        for note in notes:
            # Each note has its own lock, since the caller may or may not hold the cache's.
            with suppress(OSError):
                note.parent.mkdir(parents=True, exist_ok=True)
                with FileLock(note.with_name(f".{note.name}.lock")):
                    known = _read(note)
                    if known.get(self.chosen) != commit:
                        known[self.chosen] = commit
                        entries = {setting: {"commit": pinned} for setting, pinned in known.items()}
                        storage.write_whole(note, json.dumps(entries, indent=2).encode())


def _read(note: Path) -> dict[str, str]:
    """Return what each setting of the variable led to. The key is "" where it was not set."""
    try:
        return {key: info["commit"] for key, info in json.loads(note.read_bytes()).items()}
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return {}
