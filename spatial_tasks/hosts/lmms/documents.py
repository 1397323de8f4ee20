"""`process_docs` for every task. A YAML file names its own: `!function spatial_tasks.hosts.lmms.documents.TASK`."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.item import Item, Prompt
from spatial_tasks.tasks import Task, load_task

Doc = dict[str, Any]

_tasks: dict[str, Task] = {}
_errors: dict[str, SpatialTasksError] = {}


class _Documents:
    """Replaces the host's one-row stub with a task's rows."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._digest = self._settings = ""

    def __call__(self, _stub: object) -> Any:
        from datasets import Dataset

        _errors.pop(self._name, None)
        try:
            task = _tasks[self._name] = load_task(self._name)
            items = task.asked_items()
        except SpatialTasksError as error:
            # Raised here, it would be retried five times and end as a bare RetryError. The host's next step is
            # to render the first row, and that raises it.
            _errors[self._name] = error
            return Dataset.from_list([{"task": self._name}])
        rows = json.dumps([task.origin.model_dump(), [item.id for item in items]])
        self._digest = hashlib.sha256(rows.encode()).hexdigest()[:16]
        self._settings = "".join(f" {name}={value}" for name, value in task.origin.settings.items())
        return Dataset.from_list(
            [
                {"task": self._name, "id": item.id, "rotation": item.rotation, "media": task.prompt(item).pictures}
                for item in task.requests(items)
            ]
        )

    def __repr__(self) -> str:
        # This text enters the key of the host's response cache, which otherwise knows a row by its position and
        # its words alone. Many rows differ only in their pictures, and SPATIAL_TASKS_ITEMS moves rows.
        return f"<rows of {self._name} {self._digest}{self._settings}>"

    def prepare_spatial_media(self, docs: Iterable[Doc]) -> None:
        if paths := [path for doc in docs for path in doc["media"]]:
            _tasks[self._name].media.prepare(paths)


def task_of(doc: Doc) -> Task:
    name = doc["task"]
    if name in _errors:
        raise _errors[name]
    if name not in _tasks:  # A wrapper's worker process starts with nothing loaded.
        _tasks[name] = load_task(name)
    return _tasks[name]


def item_of(doc: Doc) -> Item:
    return task_of(doc).request(doc["id"], doc["rotation"])


def prompt_of(doc: Doc) -> Prompt:
    return task_of(doc).prompt(item_of(doc))


def __getattr__(name: str) -> _Documents:
    if name.startswith("_"):
        raise AttributeError(name)
    return _Documents(name)
