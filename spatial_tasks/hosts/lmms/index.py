"""Add our tasks to lmms-eval's index of tasks. It runs in every evaluation, so it imports little."""

import argparse
import fnmatch
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from spatial_tasks import environment
from spatial_tasks.catalog.folder import suite_files
from spatial_tasks.catalog.names import PREFIX, Offer, matching, our_offers, suites
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.hosts.lmms.task_files import file_of, is_our_folder
from spatial_tasks.hosts.patching import Function

Index = dict[str, dict[str, Any]]

_named: ContextVar[Sequence[str] | None] = ContextVar("named_tasks", default=None)
_files_in_flags: dict[str, tuple[Path, ...]] = {}
"""For each task that we have indexed, the user's own task files that --include_path and --tasks then named."""


class _TaskEntry(dict[str, Any]):
    """One of our tasks in the index. There are hundreds, so its file is written only once the host asks for it."""

    def __init__(self, offer: Offer) -> None:
        super().__init__(type="task")
        self.offer = offer

    def __missing__(self, key: str) -> str:
        if key != "yaml_path":
            raise KeyError(key)
        return os.fspath(file_of(self.offer))


def initialize_tasks(original: Function, self: Any, include_path: Any = None, include_defaults: bool = True) -> Any:
    """Add our tasks to the index. Where only they are asked for, leave out the host's, which take seconds."""
    names = names_asked_for()
    included = [include_path] if isinstance(include_path, str | os.PathLike) else list(include_path or ())
    folders = [folder for folder in included if not is_our_folder(folder)]
    files, own = _own_tasks(folders, names)
    try:
        ours = our_index() if include_defaults or folders != included else {}
    except Exception as error:
        warn(f"our task files could not be read ({error!r}). Install spatial-tasks again.")
        ours = {}
    own |= _undescribed([name for name in names if name not in ours and name not in own], files)
    _files_in_flags.update(dict.fromkeys([*ours, *own], files))

    def merged(*, with_the_hosts_tasks: bool) -> Index:
        """A task of the user's own wins over the host's, and either over ours."""
        theirs = original(self, include_path=folders, include_defaults=with_the_hosts_tasks)
        return {**ours, **theirs, **own}

    if ours and names and all(name in ours or name in own for name in names):
        index = merged(with_the_hosts_tasks=False)
        if len(ours_among(names, index)) == len(names):
            return index
    index = merged(with_the_hosts_tasks=include_defaults)
    _check_offered([name for name in names if name not in index], files)
    return _for_wildcards(names, index)


def our_index() -> Index:
    tasks = {name: _TaskEntry(offer) for name, offer in our_offers().items()}
    groups = {name: {"type": "group", "task": -1, "yaml_path": os.fspath(path)} for name, path in suite_files().items()}
    return {**tasks, **groups}


def task_files_in_flags(name: str) -> tuple[Path, ...]:
    """Return the user's own task files that the host's flags named when it indexed this task."""
    return _files_in_flags.get(name, ())


def with_own_tasks_named(tasks: Any, flag: object) -> Any:
    """Put back the names of our tasks where the host has taken them for paths.

    It reads a folder or a file in --tasks as task files of its own kind, even if a task has that name.
    """
    if not isinstance(flag, str) or not isinstance(tasks, list):
        return tasks
    if tasks and all(isinstance(task, str) for task in tasks):
        return tasks
    named = [task["task"] if _is_an_indexed_short_file(task) else task for task in tasks]
    is_ours = flag in _files_in_flags or flag in our_index()
    return [flag] if is_ours and all(isinstance(task, str) for task in named) else named


def _is_an_indexed_short_file(task: Any) -> bool:
    return (
        isinstance(task, dict) and not {"items", "host_task"}.isdisjoint(task) and task.get("task") in _files_in_flags
    )


def _own_tasks(folders: Sequence[Any], names: Sequence[str]) -> tuple[tuple[Path, ...], Index]:
    """Return the short task files in --include_path or --tasks, and an index of them and of SPATIAL_TASKS_PATH."""
    # A task's folder also holds its conditions, such as NAME_blind.
    places = dict.fromkeys(place for name in names for place in (name, name.rpartition("_")[0]) if place)
    candidates = (file for place in map(Path, places) for file in (place, *place.glob("*.y*ml")))
    named = [file for file in candidates if file.suffix in (".yaml", ".yml") and file.is_file()]
    if not (folders or named or environment.task_path()):
        return (), {}
    from spatial_tasks.catalog.own_tasks import is_short, own_offers, short_files
    from spatial_tasks.data.host_files import host_files_in

    files: tuple[Path, ...] = ()
    try:
        found = [file for folder in map(Path, folders) if folder.is_dir() for file in short_files(folder)]
        theirs = [folder for folder in map(Path, folders) if host_files_in((folder,))]  # spatial_NAME may need one.
        files = tuple(place.absolute() for place in (*found, *filter(is_short, named), *theirs))
        offers = own_offers((*environment.task_path(), *files))
    except SpatialTasksError as error:
        warn(str(error))
        offers = {}
    return files, {name: _TaskEntry(offer) for name, offer in offers.items()}


def _undescribed(names: Sequence[str], files: Sequence[Path]) -> Index:
    """Return an index of those names that ask for a task of the host's which has no description."""
    found: Index = {}
    for name in names:
        if name.startswith(PREFIX):
            from spatial_tasks.catalog.host_tasks import undescribed_offers

            if offer := undescribed_offers(name, (*environment.task_path(), *files)).get(name):
                found[name] = _TaskEntry(offer)
    return found


def _check_offered(unknown: Sequence[str], files: Sequence[Path]) -> None:
    """Say why a name that is close to one of our tasks is none. The host would only say that it has not found it."""
    for name in unknown:
        if not re.fullmatch(r"\w+", name) or Path(name).exists():
            continue
        from spatial_tasks.catalog.specs import check_offered, pointer_for

        task_path = (*environment.task_path(), *files)
        check_offered(name, task_path)
        if pointer := pointer_for(name, task_path):
            raise SpatialTasksError(f"There is no task named {name!r}. {pointer}")


def _for_wildcards(patterns: Sequence[str], index: Index) -> Index:
    """Leave out of the index those of our tasks that a wildcard matches and does not take."""
    if not any("*" in pattern for pattern in patterns):
        return index
    offers = {name: entry.offer for name, entry in index.items() if isinstance(entry, _TaskEntry)}
    matched = {name for pattern in patterns for name in fnmatch.filter(offers, pattern)}
    taken = {name for pattern in patterns for name in matching(pattern, offers)}
    return {name: entry for name, entry in index.items() if name in taken or name not in matched}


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
    return [task for task in tasks if isinstance(task, str) and task in index and _is_ours(task, index[task])]


def _is_ours(name: str, entry: Mapping[str, Any]) -> bool:
    if isinstance(entry, _TaskEntry):
        return True
    # The host has indexed the file itself if it was given one of our folders before we were registered.
    file = Path(str(entry["yaml_path"]))
    if name in suites():
        return file.resolve() == suite_files()[name] or is_our_folder(file.parent)
    return name in our_offers() and is_our_folder(file.parent)
