"""Tasks that users define with a short YAML file."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, Field, ValidationError, field_validator

from spatial_tasks import environment
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.catalog.names import Offer, WholeTask, offers_of, our_offers, suites
from spatial_tasks.conditions import all_conditions
from spatial_tasks.errors import SpatialTasksError, first_problem, warn
from spatial_tasks.files.text import read_text

_GREEDY: dict[str, Any] = {"max_new_tokens": 1024, "temperature": 0, "do_sample": False, "num_beams": 1, "until": []}


class _File(BaseModel, extra="forbid"):
    task: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    items: str
    version: int = 1
    rows: int = 0
    generation_kwargs: dict[str, Any] = {}

    @field_validator("generation_kwargs")
    @classmethod
    def _limit_is_a_count(cls, settings: dict[str, Any]) -> dict[str, Any]:
        limit = settings.get("max_new_tokens", 1)
        if not isinstance(limit, int) or limit < 1:
            raise ValueError(f"max_new_tokens is {limit!r}, where a whole number from 1 is needed")
        return settings


@lru_cache(maxsize=4)
def own_offers(task_path: tuple[Path, ...]) -> dict[str, Offer]:
    """Return the tasks in these places. Each file gives one, and the same under each condition that suits it.

    A name that a file gives is that file's, even if we or another file's conditions have it too. So a task keeps its
    name when a release adds tasks or conditions. Only the names of suites and of what papers report are refused.
    """
    wholes: dict[str, WholeTask] = {}
    for whole in map(_whole_task, _files_in(task_path)):
        if whole.name in wholes or _is_reserved(whole.name):
            raise SpatialTasksError(
                f"{whole.file} defines the task {whole.name}, which exists already. Give it another name."
            )
        if whole.name in our_offers():
            warn(f"{whole.name} is your own task in {whole.file}, and hides ours. To run ours, rename yours.")
        wholes[whole.name] = whole
    offers = {offer.name: offer for whole in wholes.values() for offer in offers_of(whole)}
    return offers | {name: Offer(whole) for name, whole in wholes.items()}


def short_files(place: Path) -> list[Path]:
    """Return a file itself, or the short task files in a folder."""
    if not place.is_dir():
        return [place]
    return sorted(file for file in place.rglob("*.y*ml") if file.suffix in (".yaml", ".yml") and is_short(file))


def is_short(file: Path) -> bool:
    """Tell whether a YAML file is ours. The host's own kind of task file has no `items`."""
    return bool(re.search(r"(?m)^items\s*:", read_text(file)))


def _files_in(task_path: tuple[Path, ...]) -> list[Path]:
    files: list[Path] = []
    for place in task_path:
        found = short_files(place)
        if not found:
            raise SpatialTasksError(
                f"{place} has no YAML file with `task` and `items`. Mend {environment.TASK_PATH}, or `task_path`."
            )
        files += (file.resolve() for file in found)
    return list(dict.fromkeys(files))


def _is_reserved(name: str) -> bool:
    """Tell whether scores under this name would be taken for those of a suite, or for some that a paper reports."""
    offer = our_offers().get(name)
    if not offer:
        return name in suites()
    if offer.condition:
        return not offer.part and offer.condition in offer.whole.published_conditions
    benchmark = get_benchmark(offer.whole.metadata["benchmark"])
    return bool(benchmark.citation) and offer.whole.metadata["subset"] != benchmark.training_split


def _whole_task(path: Path) -> WholeTask:
    file = _read(path)
    items = file.items if file.items.startswith("hf://") else str(path.parent / Path(file.items).expanduser())
    metadata = {"version": file.version, "benchmark": "items", "subset": items, "rows": file.rows}
    conditions = tuple(name for name, condition in all_conditions().items() if name and condition.for_own_tasks)
    doubtful = tuple(name for name in conditions if not all_conditions()[name].suits_most_tasks)
    generation = _GREEDY | file.generation_kwargs
    metadata["download"] = "your own data"
    return WholeTask(file.task, path, metadata, generation, conditions, doubtful_conditions=doubtful)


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
