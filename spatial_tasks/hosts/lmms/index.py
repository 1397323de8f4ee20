"""Add our tasks to lmms-eval's index of tasks. It runs in every evaluation, so it imports little."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from spatial_tasks.catalog.folder import suite_files, task_files
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.hosts.patching import Function

Index = dict[str, dict[str, Any]]

_named: ContextVar[Sequence[str] | None] = ContextVar("named_tasks", default=None)


def initialize_tasks(original: Function, self: Any, include_path: Any = None, include_defaults: bool = True) -> Any:
    """Add our tasks to the index. Where only they are asked for, leave out the host's, which take seconds."""
    names = names_asked_for()
    own = own_index(include_path, names)
    try:
        ours = our_index() if include_defaults else {}
    except Exception as error:
        warn(f"our task files could not be read ({error!r}). Install spatial-tasks again.")
        ours = {}
    if ours and names and all(name in ours or name in own for name in names):
        index = {**ours, **original(self, include_path=include_path, include_defaults=False), **own}
        if len(ours_among(names, index)) == len(names):
            return index
    # A task of the user's own wins over ours.
    return {**ours, **original(self, include_path=include_path, include_defaults=include_defaults), **own}


def with_own_tasks_named(tasks: Any, flag: object) -> Any:
    """Put back the names of our tasks where the host has taken them for paths.

    It reads a folder or a file in --tasks as task files of its own kind, even if a task has that name.
    """
    if not isinstance(flag, str) or not isinstance(tasks, list) or (tasks and all(isinstance(t, str) for t in tasks)):
        return tasks
    own = own_index(None, flag.split(","))
    named = [t["task"] if isinstance(t, dict) and "items" in t and t.get("task") in own else t for t in tasks]
    is_ours = flag in own or flag in our_index()
    return [flag] if is_ours and all(isinstance(task, str) for task in named) else named


def our_index() -> Index:
    """Return what the host would index in our folder. It would parse every file, which takes seconds."""
    tasks = {name: {"type": "task", "yaml_path": os.fspath(path)} for name, path in task_files().items()}
    suites = {name: {"type": "group", "task": -1, "yaml_path": os.fspath(path)} for name, path in suite_files().items()}
    return {**tasks, **suites}


def own_index(include_path: Any, names: Sequence[str] = ()) -> Index:
    """Index the tasks that users define with a short YAML: in SPATIAL_TASKS_PATH, --include_path or --tasks."""
    included = [include_path] if isinstance(include_path, str | os.PathLike) else list(include_path or ())
    # A task's folder also holds its conditions, such as NAME_blind.
    places = dict.fromkeys(place for name in names for place in (name, name.rpartition("_")[0]) if place)
    files = (file for place in map(Path, places) for file in (place, *place.glob("*.y*ml")))
    named = [file for file in files if file.suffix in (".yaml", ".yml") and file.is_file()]
    if not (included or named or os.environ.get("SPATIAL_TASKS_PATH")):
        return {}
    from spatial_tasks.hosts.lmms import own_tasks

    try:
        return own_tasks.own_index(included, named)
    except SpatialTasksError as error:
        warn(str(error))
        return {}


@contextmanager
def asking_for(names: Sequence[str]) -> Iterator[None]:
    """Say which tasks an evaluation names, before the host builds its index."""
    token = _named.set(names)
    try:
        yield
    finally:
        _named.reset(token)


def names_asked_for() -> Sequence[str]:
    """Return the tasks of the coming evaluation, as far as they are known. The host's own commands do not tell us."""
    if (names := _named.get()) is not None:
        return names
    if not is_the_hosts_command():
        return ()
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--tasks", default="")
    return list(filter(None, parser.parse_known_args()[0].tasks.split(",")))


def is_the_hosts_command() -> bool:
    program = Path(sys.argv[0] if sys.argv else "")
    return program.name == "lmms-eval" or program.parts[-2:] == ("lmms_eval", "__main__.py")


def ours_among(tasks: Sequence[Any], index: Index) -> list[str]:
    """Return those of the host's `tasks` that are our tasks or suites, and not someone's task of the same name."""
    names = [task for task in tasks if isinstance(task, str) and task in index]
    ours = our_index() | own_index(None) if names else {}
    return [name for name in names if name in ours and _same_file(index[name], ours[name])]


def _same_file(entry: dict[str, Any], ours: dict[str, Any]) -> bool:
    return Path(str(entry["yaml_path"])).resolve() == Path(ours["yaml_path"]).resolve()
