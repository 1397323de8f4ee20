"""Make lmms-eval find our tasks. It runs in every evaluation, so it imports little and never raises there."""

import argparse
import importlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from spatial_tasks.catalog.folder import suite_files, task_files
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.secrets import redact_output_from_now_on

SUMMARIES = "spatial_tasks"
"""The key of our tasks' summaries in the host's results."""

UNASKED = "spatial_tasks_unasked"
"""The key of the tasks that --max_tokens did not reach, if there are any."""

Index = dict[str, dict[str, Any]]

_named: ContextVar[Sequence[str] | None] = ContextVar("named_tasks", default=None)


def entry_point() -> list[Any]:
    """Add our tasks and return our models. The host calls this, to ask for models, when its evaluator is imported."""
    try:
        from lmms_eval.models.registry_v2 import ModelManifest

        register()
        return [
            ModelManifest("spatial_hf", chat_class_path="spatial_tasks.hosts.lmms.model.SpatialHF"),
            ModelManifest("spatial_agent", chat_class_path="spatial_tasks.hosts.lmms.agent.SpatialAgent"),
        ]
    except Exception as error:  # An error here would stop the host from loading later plugins.
        warn(f'our tasks could not be added to lmms-eval ({error!r}). Pass --include_path "$(spatial-tasks path)".')
        return []


def register() -> None:
    from spatial_tasks.hosts.lmms import patches

    patches.at_start()
    if is_the_hosts_command():
        import_loggers_first()
        redact_output_from_now_on()


def import_loggers_first() -> None:
    """Import Weights & Biases if it is used. It keeps what is written to the streams that it finds on import."""
    if any(argument.startswith("--wandb_args") for argument in sys.argv):
        importlib.import_module("wandb")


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
