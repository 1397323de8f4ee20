"""Where no commit of a data set is known in advance, the one that was found is remembered, and so pinned."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from spatial_tasks.data import storage
from spatial_tasks.data.hub import FileInfo


@dataclass(frozen=True)
class RememberedRevision:
    name: str
    variable: str
    """The environment variable by which a user may choose the revision."""

    @property
    def chosen(self) -> str:
        return os.environ.get(self.variable, "")

    def note(self, cache: Path) -> Path:
        return cache / f"{self.name}.revisions.json"

    def recall(self, cache: Path) -> FileInfo | None:
        return self._notes(cache).get(self.chosen)

    def recall_or(self, cache: Path, discover: Callable[[], FileInfo]) -> FileInfo:
        """Call with the cache's lock held."""
        if info := self.recall(cache):
            return info
        info = discover()
        notes = {key: asdict(value) for key, value in (self._notes(cache) | {self.chosen: info}).items()}
        storage.write_whole(self.note(cache), json.dumps(notes, indent=2).encode())
        return info

    def _notes(self, cache: Path) -> dict[str, FileInfo]:
        """What each setting of the variable led to. The key is "" where it was not set."""
        try:
            return {key: FileInfo(**info) for key, info in json.loads(self.note(cache).read_bytes()).items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}
