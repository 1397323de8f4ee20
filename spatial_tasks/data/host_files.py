"""Find lmms-eval's own task files and read their settings, without the seconds that importing it takes."""

import importlib.util
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.task_yaml import read_keys

_NAME = re.compile(rb"""(?m)^["']?task["']? *: *["']?([\w.+-]+)["']? *(?:#.*)?\r?$""")
_KEY_OF_THE_HOSTS = re.compile(rb"""(?m)^["']?(?:dataset_path|include)["']? *:""")


def host_file(name: str, task_path: tuple[Path, ...]) -> Path | None:
    """Return the file of one of the host's tasks. One among the user's places wins, as with --include_path."""
    return host_files_in(task_path).get(name) or host_files_in(_shipped_folders()).get(name)


def is_host_installed() -> bool:
    return bool(_shipped_folders())


@lru_cache(maxsize=8)
def host_files_in(places: tuple[Path, ...]) -> dict[str, Path]:
    """Return the task files of the host's kind in these files and folders, by their tasks' names."""
    found = {}
    for file in _yaml_files(places):
        text = file.read_bytes()
        if (name := _NAME.search(text)) and _KEY_OF_THE_HOSTS.search(text):
            found[name[1].decode()] = file
    return found


def host_settings(file: Path) -> dict[str, Any]:
    """Return a task file's keys, with those of the files that it includes."""
    try:
        own = read_keys(file)
    except (OSError, yaml.YAMLError) as error:
        raise SpatialTasksError(f"Cannot read lmms-eval's task file {file}: {error}. Mend it.") from error
    included = own.pop("include", [])
    settings: dict[str, Any] = {}
    for name in reversed([included] if isinstance(included, str) else included):
        settings |= host_settings(file.parent / name)
    return settings | own


def _yaml_files(places: Iterable[Path]) -> list[Path]:
    files = [file for place in places for file in (sorted(place.rglob("*.yaml")) if place.is_dir() else [place])]
    return [file for file in files if file.is_file()]


def _shipped_folders() -> tuple[Path, ...]:
    package = importlib.util.find_spec("lmms_eval")
    return tuple(Path(folder, "tasks") for folder in (package and package.submodule_search_locations) or ())
