"""Tasks that users define with a short YAML file."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field, ValidationError, field_validator, model_validator

from spatial_tasks import environment
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.benchmarks.description import Description
from spatial_tasks.catalog.names import Offer, WholeTask, described_tasks, offers_of, our_offers, suites
from spatial_tasks.conditions import all_conditions
from spatial_tasks.data.host_files import host_files_in
from spatial_tasks.errors import SpatialTasksError, first_problem, some, warn
from spatial_tasks.files.text import read_text

_KEYS = (
    "It needs `task` (in lower case, digits and _) and `items`, or else `host_task`. docs/own-benchmark.md lists the "
    "other keys."
)


class _ShortFile(Description, frozen=True):
    task: str | None = Field(None, pattern=r"^[a-z][a-z0-9_]*$")
    items: str | None = None
    version: int = 1
    rows: int = 0
    generation_kwargs: dict[str, Any] = Field(default={})
    conditions: list[str] | None = None
    parts: dict[str, dict[str, str | int | list[str]]] = Field(default={})
    variants: dict[str, dict[str, Any] | None] = Field(default={})

    @model_validator(mode="after")
    def _has_one_source(self) -> "_ShortFile":
        if bool(self.items) == bool(self.host_task):
            raise ValueError("give one of `items` and `host_task`")
        if not self.task and len(self.host_task) != 1:
            raise ValueError("`task` is missing")
        return self

    @field_validator("conditions")
    @classmethod
    def _conditions_exist(cls, names: list[str] | None) -> list[str] | None:
        usual = [name for name, condition in all_conditions().items() if name and condition.for_own_tasks]
        if unknown := [name for name in names or () if name not in usual]:
            raise ValueError(f"{some(unknown)} is none of {', '.join(usual)}")
        return names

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
    for whole in (whole for file in _files_in(task_path) for whole in _whole_tasks(file)):
        if whole.name in wholes or _is_reserved(whole.name):
            raise SpatialTasksError(
                f"{whole.file} defines the task {whole.name}, which exists already. Give it another name."
            )
        if whole.name in our_offers():
            warn(f"{whole.name} is your own task in {whole.file}, and hides ours. To run ours, rename yours.")
        wholes[whole.name] = whole
    offers = {offer.name: offer for whole in wholes.values() for offer in offers_of(whole)}
    return offers | {name: Offer(whole) for name, whole in wholes.items() if not whole.is_only_for_logs}


def short_files(place: Path) -> list[Path]:
    """Return a file itself, or the short task files in a folder."""
    if not place.is_dir():
        return [place]
    return sorted(file for file in place.rglob("*.y*ml") if file.suffix in (".yaml", ".yml") and is_short(file))


def is_short(file: Path) -> bool:
    """Tell whether a YAML file is ours. The host's own kind of task file has no `items` or `host_task`."""
    return bool(re.search(r"(?m)^(?:items|host_task)\s*:", read_text(file)))


def _files_in(task_path: tuple[Path, ...]) -> list[Path]:
    files: list[Path] = []
    for place in task_path:
        theirs = host_files_in((place,)).values()  # A description may name one of these.
        found = [file for file in short_files(place) if file not in theirs]
        if not (found or theirs):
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


def _whole_tasks(path: Path) -> list[WholeTask]:
    try:
        keys = yaml.safe_load(read_text(path))
        file = _ShortFile.model_validate(keys)
        for changes in file.variants.values():
            _ShortFile.model_validate(keys | (changes or {}))
        checked = file.model_dump(include={"version", "rows"})
        return described_tasks(path, keys | checked | ({"host_task": file.host_task[0]} if not file.task else {}))
    except yaml.YAMLError as error:
        raise SpatialTasksError(f"{path} is not valid YAML: {' '.join(str(error).split())}. Mend it.") from error
    except RecursionError as error:
        raise SpatialTasksError(f"{path} is nested too deeply to be a task file. Check that it is one.") from error
    except ValidationError as error:
        field, problem = first_problem(error)
        raise SpatialTasksError(f"{path}, {field or 'top level'}: {problem}. {_KEYS}") from error
