"""Tasks that users define with a short YAML file, found through SPATIAL_TASKS_PATH."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, Field, ValidationError, field_validator

from spatial_tasks.catalog.folder import suite_files, task_files
from spatial_tasks.conditions import all_conditions
from spatial_tasks.errors import SpatialTasksError, first_problem
from spatial_tasks.files.text import read_text

VARIABLE = "SPATIAL_TASKS_PATH"
_GREEDY: dict[str, Any] = {"max_new_tokens": 1024, "temperature": 0, "do_sample": False, "num_beams": 1, "until": []}
TAKEN_LATER = re.compile(r"spatialmqa_train|spatial_fresh.*|.+_mirror")
"""Names that an earlier release let users give to their tasks. A user's task of such a name hides ours."""


class _File(BaseModel, extra="forbid"):
    task: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    items: str
    version: int = 1
    rows: int = 0
    generation_kwargs: dict[str, Any] = {}

    @field_validator("generation_kwargs")
    @classmethod
    def _limit_is_a_count(cls, settings: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(limit := settings.get("max_new_tokens", 1), int) or limit < 1:
            raise ValueError(f"max_new_tokens is {limit!r}, where a whole number from 1 is needed")
        return settings


@dataclass(frozen=True)
class OwnTask:
    metadata: dict[str, Any]
    generation: dict[str, Any]


def own_tasks(task_path: Sequence[Path] | None = None) -> dict[str, OwnTask]:
    """Return the tasks in SPATIAL_TASKS_PATH. Each file gives one, and the same under each condition that suits it."""
    return _tasks(os.environ.get(VARIABLE, "") if task_path is None else os.pathsep.join(map(str, task_path)))


def short_files(place: Path) -> list[Path]:
    """Return a file itself, or the short task files in a folder."""
    if not place.is_dir():
        return [place]
    return sorted(file for file in place.rglob("*.y*ml") if file.suffix in (".yaml", ".yml") and is_short(file))


def is_short(file: Path) -> bool:
    """Tell whether a YAML file is ours. The host's own kind of task file has no `items`."""
    return bool(re.search(r"(?m)^items\s*:", read_text(file)))


def add_places(places: Iterable[Path]) -> None:
    """Add places to SPATIAL_TASKS_PATH, so that a host's worker processes find them too."""
    known = filter(None, os.environ.get(VARIABLE, "").split(os.pathsep))
    os.environ[VARIABLE] = os.pathsep.join(dict.fromkeys([*known, *(str(place.absolute()) for place in places)]))


@lru_cache(maxsize=4)
def _tasks(places: str) -> dict[str, OwnTask]:
    files: dict[Path, None] = {}
    for place in filter(None, places.split(os.pathsep)):
        if not (found := short_files(Path(place).expanduser())):
            raise SpatialTasksError(f"{VARIABLE} names {place}, which has no YAML file with `task` and `items`.")
        files |= dict.fromkeys(file.resolve() for file in found)
    tasks: dict[str, OwnTask] = {}
    read = {path: _read(path) for path in files}
    given = {file.task for file in read.values()}
    for path, file in read.items():
        items = file.items if file.items.startswith("hf://") else str(path.parent / Path(file.items).expanduser())
        common = {"version": file.version, "benchmark": "items", "subset": items, "rows": file.rows}
        for condition in (condition for condition in all_conditions().values() if condition.for_own_tasks):
            name = f"{file.task}_{condition.name}" if condition.name else file.task
            if (is_free := bool(TAKEN_LATER.fullmatch(name))) and condition.name and name in given:
                continue
            if name in tasks or (name in task_files() and not is_free) or name in suite_files():
                raise SpatialTasksError(f"{path} defines the task {name}, which exists already. Give it another name.")
            generation = condition.generation(_GREEDY | file.generation_kwargs)
            tasks[name] = OwnTask(common | {"condition": condition.name, "download": "your own data"}, generation)
    return tasks


def _read(path: Path) -> _File:
    try:
        return _File.model_validate(yaml.safe_load(read_text(path)))
    except yaml.YAMLError as error:
        raise SpatialTasksError(f"{path} is not valid YAML: {' '.join(str(error).split())}. Mend it.") from error
    except RecursionError as error:
        raise SpatialTasksError(f"{path} is nested too deeply to be a task file. Check that it is one.") from error
    except ValidationError as error:
        field, problem = first_problem(error)
        raise SpatialTasksError(
            f"{path}, {field or 'top level'}: {problem}. It needs `task` (in lower case, digits and _) "
            "and `items`, and may have `version`, `rows` and `generation_kwargs`."
        ) from error
