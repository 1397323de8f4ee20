"""`process_docs` for every task. A YAML file names its own: `!function spatial_tasks.hosts.lmms.documents.TASK`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.lmms import patches
from spatial_tasks.hosts.lmms.opening import Doc
from spatial_tasks.item import Item, Prompt
from spatial_tasks.tasks import Task, load_task, texts_from_environment

# The host's hooks are plain functions of a row, so a row names its task, and the task is found here.
_tasks: dict[str, Task] = {}
_held: set[str] = set()


class _Documents:
    """Replaces the host's one-row stub with a task's rows."""

    def __init__(self, name: str) -> None:
        self.spatial_task = name

    def __call__(self, _stub: object) -> Any:
        from datasets import Dataset

        name = self.spatial_task
        try:
            patches.require(name)
            if name not in _held:
                use([load_task(name)])
            task = _tasks[name]
            items = task.selected_items() if name in _held else task.asked_items()
        except SpatialTasksError as error:
            # Raised here, it would be retried five times and end as a bare RetryError. The host's next step is
            # to render the first row, and that raises it.
            return Dataset.from_list([{"task": name, "error": str(error)}])
        return Dataset.from_list(
            [
                {"task": name, "id": item.id, "rotation": item.rotation, "media": task.prompt(item).images}
                for item in task.requests(items)
            ]
        )

    def __repr__(self) -> str:
        return f"<rows of {self.spatial_task}>"


@contextmanager
def loaded(names: Iterable[str]) -> Iterator[list[Task]]:
    """Load tasks ahead of the host, which is then given these and does not load them again."""
    tasks = [load_task(name) for name in dict.fromkeys(names)]
    use(tasks)
    _held.update(task.spec.name for task in tasks)
    try:
        yield tasks
    finally:
        _held.clear()


def use(tasks: Iterable[Task]) -> None:
    """Make these the tasks that rows of their names belong to."""
    _tasks.update({task.spec.name: task for task in tasks})


def task_of(doc: Doc) -> Task:
    name = doc["task"]
    if "error" in doc:
        raise SpatialTasksError(doc["error"])
    if name not in _tasks:  # A wrapper's worker process starts with nothing loaded.
        use([load_task(name).with_added_texts(texts_from_environment())])
    return _tasks[name]


def item_of(doc: Doc) -> Item:
    return task_of(doc).request(doc["id"], doc["rotation"])


def prompt_of(doc: Doc) -> Prompt:
    return task_of(doc).prompt(item_of(doc))


def __getattr__(name: str) -> _Documents:
    if name.startswith("_"):
        raise AttributeError(name)
    return _Documents(name)
