"""Task definitions, read from the same YAML files that the host reads."""

import fnmatch
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from spatial_tasks.catalog.folder import suite_files, task_files
from spatial_tasks.catalog.own_tasks import TAKEN_LATER, OwnTask, own_tasks
from spatial_tasks.conditions import get_condition
from spatial_tasks.errors import SpatialTasksError, did_you_mean


class TaskSpec(BaseModel, frozen=True, extra="forbid"):
    """A task's name and its `metadata`."""

    name: str
    version: int
    benchmark: str
    """The module in `spatial_tasks.benchmarks`."""
    subset: str
    rows: int
    """How many questions the authors' files give. 0 where a user's own task does not say."""
    rows_inferred: bool = False
    """Whether that count was worked out from published scores, and not from the files."""
    part: dict[str, str] = {}
    """The one category to keep, by its breakdown."""
    condition: str | None = None
    download: str
    """How much the whole benchmark takes to fetch, in words."""


class _Loader(yaml.SafeLoader):
    """Leaves the host's `!function` references as text."""


_Loader.add_constructor("!function", lambda loader, node: node.value)

# The folder is listed once, and not again for each task.
_task_files = cache(task_files)
_suite_files = cache(suite_files)


def task_names() -> list[str]:
    return list({**_task_files(), **own_tasks()})


def known_names() -> list[str]:
    """Return the names of all tasks and suites."""
    return [*task_names(), *_suite_files()]


def expand_suites(names: Iterable[str]) -> list[str]:
    """Replace the name of a suite by those of its tasks."""
    suites = _suite_files()
    return [task for name in names for task in (_read(suites[name])["task"] if name in suites else [name])]


def checked_names(arguments: Iterable[str]) -> list[str]:
    """Return the tasks that a command line names, as suites or with commas too, or raise if one does not exist."""
    names = expand_suites(name for argument in arguments for name in argument.split(",") if name)
    return [get_spec(name).name for name in dict.fromkeys(names)]


def specs_like(pattern: str) -> list[TaskSpec]:
    """Return the tasks whose names have `pattern` in them. * is a wildcard."""
    if not (names := fnmatch.filter(sorted(task_names()), f"*{pattern}*")):
        raise SpatialTasksError(f"No task's name has {pattern!r} in it. `spatial-tasks list --all` shows them all.")
    return list(map(get_spec, names))


def get_spec(name: str, task_path: Sequence[Path] | None = None) -> TaskSpec:
    if own := _own(name, task_path):
        return TaskSpec(name=name, **own.metadata)
    return _our_spec(name)


def _own(name: str, task_path: Sequence[Path] | None = None) -> OwnTask | None:
    """Return a user's task. Their files are not read for a name that can only be ours."""
    return own_tasks(task_path).get(name) if name not in _task_files() or TAKEN_LATER.fullmatch(name) else None


@cache
def _our_spec(name: str) -> TaskSpec:
    files = _task_files()
    if name in _suite_files():
        raise SpatialTasksError(f"{name} is several tasks. Name one of: {', '.join(expand_suites([name]))}.")
    if name not in files:
        advice = did_you_mean(name, known_names()) or "`spatial-tasks list` shows the names."
        raise SpatialTasksError(f"There is no task named {name!r}. {advice}")
    return TaskSpec(name=name, **_metadata(files[name]))


@cache
def _read(path: Path) -> dict[str, Any]:
    return dict(yaml.load(path.read_text(encoding="utf-8"), Loader=_Loader))


def generation_settings(name: str) -> dict[str, Any]:
    """Return what the task's file gives, as its condition changes it."""
    if own := _own(name):
        return own.generation
    written = [value for value in _values(_task_files()[name], "generation_kwargs") if isinstance(value, dict)]
    return get_condition(get_spec(name).condition).generation(dict(written[-1]))


def _metadata(path: Path) -> dict[str, Any]:
    """Merge a file's `metadata` key by key with that of the files that it includes, which the host does not."""
    return {key: value for found in _values(path, "metadata") for key, value in found.items()}


def _values(path: Path, key: str) -> list[dict[str, Any]]:
    """List a key's values in a file and those that it includes. The last wins, and among included files the first."""
    config = _read(path.resolve())
    included = config.get("include", [])
    names = reversed([included] if isinstance(included, str) else included)
    inherited = [value for name in names for value in _values(path.parent / name, key)]
    return [*inherited, config[key]] if key in config else inherited
