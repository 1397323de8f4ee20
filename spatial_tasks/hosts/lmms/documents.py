"""The rows that the host gets for a task, and the way back from a row to its task and question."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.lmms import index
from spatial_tasks.hosts.lmms.opening import Doc
from spatial_tasks.item import Item, Prompt
from spatial_tasks.options import TaskOptions
from spatial_tasks.tasks import Task, load_task

# The host's hooks are plain functions of a row, so a row names its task, and the task is found here.
_tasks: dict[str, Task] = {}
_held: set[str] = set()


def options_of(name: str) -> TaskOptions:
    """Return the options of a task that the host loads: the environment's, with the task files that its flags name."""
    if name in _held:
        return _tasks[name].options
    return TaskOptions.from_environment().with_task_files(index.task_files_in_flags(name))


@contextmanager
def loaded(names: Iterable[str], *, frames: int | None = None) -> Iterator[list[Task]]:
    """Load tasks ahead of the host, which is then given these and does not load them again.

    They have as many `frames` as the wrapper was told to take, unless the environment says how many.
    """
    tasks = []
    for name in dict.fromkeys(names):
        options = options_of(name)
        if frames and "frames" not in options.set_by_variables:
            options = replace(options, frames=frames)
        tasks.append(load_task(name, options))
    use(tasks)
    _held.update(task.spec.name for task in tasks)
    try:
        yield tasks
    finally:
        _held.clear()


def use(tasks: Iterable[Task]) -> None:
    """Make these the tasks that rows of their names belong to."""
    _tasks.update({task.spec.name: task for task in tasks})


def rows_of(name: str) -> list[Doc]:
    """Return a row for each request of a task, which is loaded unless it is held."""
    if name in _held:
        task = _tasks[name]
        return rows_for(task, task.requests(task.selected_items()))
    task = load_task(name, options_of(name))
    use([task])
    return rows_for(task, task.requests(task.asked_items()))


def rows_for(task: Task, requests: Iterable[Item]) -> list[Doc]:
    """Return rows from which any process can load the task. They have the options that the environment lacks."""
    common = {"task": task.spec.name}
    if keywords := task.options.keywords_over(TaskOptions.from_environment()):
        common["task_options"] = json.dumps(keywords, default=str)
    return [
        {**common, "id": item.id, "rotation": item.rotation, "media": task.prompt(item).images} for item in requests
    ]


def task_of(doc: Doc) -> Task:
    name = doc["task"]
    if "error" in doc:
        raise SpatialTasksError(doc["error"])
    if name not in _tasks:  # A wrapper's worker process starts with nothing loaded.
        keywords = json.loads(doc.get("task_options", "{}"))
        use([load_task(name, TaskOptions.from_environment(**keywords))])
    return _tasks[name]


def item_of(doc: Doc) -> Item:
    return task_of(doc).request(doc["id"], doc["rotation"])


def prompt_of(doc: Doc) -> Prompt:
    return task_of(doc).prompt(item_of(doc))
