"""lmms-eval's own tasks: which are offered without a description, and which description fits a log."""

import fnmatch
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from spatial_tasks.benchmarks.description import Description
from spatial_tasks.catalog.folder import yaml_folder
from spatial_tasks.catalog.names import PREFIX, Offer, WholeTask, described_tasks, offers_of, shipped_descriptions
from spatial_tasks.catalog.own_tasks import own_offers
from spatial_tasks.data.host_files import host_file, host_settings
from spatial_tasks.files.task_yaml import read_keys


class DescribedLog(NamedTuple):
    description: Description
    rows: int
    """How many questions the logged task has, or 0 if that is not known."""


def undescribed_offers(name: str, task_path: tuple[Path, ...]) -> dict[str, Offer]:
    """Return the offers of the host's task in a name such as spatial_sat_blind, if there is one that we can ask."""
    for theirs, file in _host_tasks_in(name, task_path):
        if _obstacle(theirs, file):
            break
        [whole] = described_tasks(file, {"host_task": theirs})
        return {offer.name: offer for offer in offers_of(whole)}
    return {}


def why_left_out(name: str, task_path: tuple[Path, ...]) -> str | None:
    """Say why a name such as spatial_where2place, which has a task of the host's in it, is not offered."""
    for theirs, file in _host_tasks_in(name, task_path):
        obstacle = _obstacle(theirs, file)
        return obstacle and f"{obstacle} Run the host's own {theirs}, whose log joins our tables with the host's marks."
    return None


def host_generation(name: str, task_path: tuple[Path, ...]) -> dict[str, Any]:
    """Return a host task's generation settings, without the texts at which it would cut a reply."""
    file = host_file(name, task_path)
    return {key: value for key, value in _generation_in(file).items() if key != "until"} if file else {}


def description_of_log(name: str, task_path: tuple[Path, ...]) -> DescribedLog | None:
    """Find the description of the benchmark that either host logs under this name. A user's own comes first."""
    wholes = _descriptions(task_path)
    for whole in wholes:
        if name == _hosts_name(whole) or any(fnmatch.fnmatchcase(name, one) for one in _log_patterns(whole)):
            return DescribedLog(Description.model_validate(whole.description), whole.metadata["rows"])
    for whole in wholes:
        for part in whole.parts:
            if name == f"{_hosts_name(whole)}_{part.name}":
                return DescribedLog(Description.model_validate(whole.description), part.rows)
    return None


def is_a_whole_benchmark(name: str, task_path: tuple[Path, ...]) -> bool:
    """Tell whether a task of the host's is described by itself, and so is no subtask of a group."""
    return any(name == _hosts_name(whole) for whole in _descriptions(task_path))


def logged_name_in(stem: str, task_path: tuple[Path, ...]) -> str | None:
    """Return the described benchmark at the end of a file's name such as MODEL_VSI-Bench_32frame."""
    patterns = [pattern for whole in _descriptions(task_path) for pattern in _log_patterns(whole)]
    endings = [stem[place + 1 :] for place, character in enumerate(stem) if character == "_"]
    return next((end for end in endings if any(fnmatch.fnmatchcase(end, one) for one in patterns)), None)


def _descriptions(task_path: tuple[Path, ...]) -> list[WholeTask]:
    own = {offer.whole.name: offer.whole for offer in own_offers(task_path).values()}
    return [whole for whole in (*own.values(), *shipped_descriptions()) if "host_task" in whole.description]


def _hosts_name(whole: WholeTask) -> str:
    theirs = whole.description["host_task"]
    return theirs if isinstance(theirs, str) else whole.name.removeprefix(PREFIX)


def _log_patterns(whole: WholeTask) -> list[str]:
    patterns = whole.description.get("logs", [])
    return [patterns] if isinstance(patterns, str) else list(patterns)


def _host_tasks_in(name: str, task_path: tuple[Path, ...]) -> Iterator[tuple[str, Path]]:
    """Yield the host's tasks that a name of ours may be made from, the longest first."""
    if not name.startswith(PREFIX) or host_file(name, task_path):
        return
    theirs = name.removeprefix(PREFIX)
    while theirs:
        if file := host_file(theirs, task_path):
            yield theirs, file
        theirs = theirs.rpartition("_")[0]


def _obstacle(name: str, file: Path) -> str | None:
    settings = host_settings(file)
    if any(fnmatch.fnmatchcase(name, pattern) for pattern in _with_points_or_boxes()):
        return "Its answers are points or boxes, which we neither read nor grade."
    if settings.get("output_type", "generate_until") != "generate_until":
        return f"Its output type is {settings['output_type']}, and we read only replies of generate_until."
    if settings.get("num_fewshot") or not settings.get("doc_to_text"):
        return "Its prompt is more than one question."
    if "From_YouTube" in (settings.get("dataset_kwargs") or {}):
        return "The host fetches its videos from YouTube as it loads the questions."
    return None


@cache
def _generation_in(file: Path) -> dict[str, Any]:
    settings = host_settings(file)
    for_any_model = (settings.get("model_specific_generation_kwargs") or {}).get("default", {})
    return dict((settings.get("generation_kwargs") or {}) | for_any_model)


@cache
def _with_points_or_boxes() -> list[str]:
    return list(read_keys(yaml_folder() / "host" / "_left_out.yaml")["points_or_boxes"])
