"""What we need of one of lmms-eval's own tasks. The adapter to that host provides it."""

import hashlib
import json
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from spatial_tasks import environment
from spatial_tasks.data import http, hub
from spatial_tasks.data.host_files import host_file, host_settings, is_host_installed
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.text import Row

# Named and not imported, since only an adapter may import a host, and only a task that needs it should wait for that.
_ADAPTER = "spatial_tasks.hosts.lmms.their_tasks:LmmsTask"
_opened: dict[str, "HostTask"] = {}


class HostTask(ABC):
    """A row is known by its number."""

    name: str
    file: Path
    docs: Sequence[Row]
    """The rows, without the columns that hold images."""
    metrics: Sequence[str]
    repository: str
    """The data set, as the task's file names it."""
    media_folder: Path
    """Where the host keeps the media that are not in the rows."""

    @abstractmethod
    def prompt(self, row: int) -> str: ...

    @abstractmethod
    def target(self, row: int) -> Any: ...

    @abstractmethod
    def embedded(self, row: int) -> dict[str, list[memoryview]]:
        """Return the encoded images in each of the other columns. They are read only where they are looked at."""

    @abstractmethod
    def visuals(self, row: int) -> list[Any]:
        """Return what the host would show: Pillow's images, or paths."""

    @abstractmethod
    def results(self, row: int, reply: str) -> dict[str, Any]:
        """Return what the host's scorer gives a reply, by metric. It is the same every time."""

    @abstractmethod
    def overall(self, metric: str, results: Sequence[Any]) -> float | None:
        """Return the host's figure for these `results`, or None if its function fails on them."""

    @cached_property
    def keys(self) -> list[str]:
        """A hash of each row's content, by which it is found again in whatever order the rows come."""
        texts = (json.dumps(doc, sort_keys=True, default=str) for doc in self.docs)
        return [hashlib.sha256(text.encode()).hexdigest()[:12] for text in texts]

    def row_with(self, key: str) -> int:
        if key not in self._rows_by_key:
            raise SpatialTasksError(f"The data of {self.name} has changed since these replies. Use the run's data.")
        return self._rows_by_key[key]

    @cached_property
    def _rows_by_key(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys)}


def file_of_host_task(name: str, task_path: tuple[Path, ...]) -> Path:
    if file := host_file(name, task_path):
        return file
    if not is_host_installed():
        raise SpatialTasksError(
            f'{name} is a task of lmms-eval, which is not installed: pip install "lmms-eval==0.7.3"'
        )
    raise SpatialTasksError(
        f"This lmms-eval has no task named {name}. Mend `host_task`, or add the folder of its file to "
        "SPATIAL_TASKS_PATH."
    )


def open_host_task(name: str, task_path: tuple[Path, ...]) -> HostTask:
    """Load a task's rows, once for a process. No video is fetched."""
    file = file_of_host_task(name, task_path)
    if name not in _opened or _opened[name].file != file:
        _check_may_download(name, str(host_settings(file).get("dataset_path")))
        _opened[name] = pkgutil.resolve_name(_ADAPTER)(name, file)
    return _opened[name]


def is_on_the_hub(repository: str) -> bool:
    return repository.count("/") == 1 and not Path(repository).exists()


def _check_may_download(name: str, repository: str) -> None:
    """Keep `check` and a dry run from having the host download its rows, which may hold gigabytes of images."""
    if not is_on_the_hub(repository) or environment.offline_variable() or hub.cached_commits(repository):
        return
    try:
        with http.requesting():
            http.spend(f"the Hub data set {repository}", lambda: hub.uncached_size(repository, "main"))
    except http.FetchError as error:
        raise SpatialTasksError(
            f"Cannot get {repository}, which has the rows of lmms-eval's {name}: {error}. Run `spatial-tasks fetch` "
            "with a connection, and any HF_TOKEN that it needs."
        ) from error


def last_opened(name: str, task_path: tuple[Path, ...]) -> HostTask:
    """Return the task that an Item names, from whichever file it came."""
    return _opened.get(name) or open_host_task(name, task_path)
