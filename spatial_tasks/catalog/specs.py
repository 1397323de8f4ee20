"""Turn a task's name into its TaskSpec, or say why there is no such task."""

import copy
import fnmatch
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from spatial_tasks import environment
from spatial_tasks.benchmarks import Benchmark, get_benchmark
from spatial_tasks.benchmarks.description import Description
from spatial_tasks.catalog.host_tasks import host_generation, undescribed_offers, why_left_out
from spatial_tasks.catalog.names import PREFIX, Offer, expand_suites, matching, our_offers, suites
from spatial_tasks.catalog.own_tasks import own_offers
from spatial_tasks.conditions import all_conditions, get_condition
from spatial_tasks.errors import SpatialTasksError, did_you_mean
from spatial_tasks.options import TaskOptions

TaskPath = Sequence[Path] | None
"""The places of a user's own task files. None stands for those that the environment names."""


_GREEDY: dict[str, Any] = {"max_new_tokens": 1024, "temperature": 0, "do_sample": False, "num_beams": 1, "until": []}


class TaskSpec(BaseModel, frozen=True, extra="forbid"):
    """Which questions a task asks, and how."""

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
    whole_task: str = Field(exclude=True)
    """The name without the part and the condition."""
    generation: dict[str, Any] = Field(exclude=True)
    """The generation settings of the task's file, as its condition changes them."""
    description: Description = Field(Description(), exclude=True)

    def served(self, options: TaskOptions) -> Benchmark:
        """Return its benchmark, ready to load this task."""
        return get_benchmark(self.benchmark).at(self.subset, options, self.description)


def get_spec(name: str, task_path: TaskPath = None) -> TaskSpec:
    offer = _offers_near(name, task_path).get(name)
    if not offer:
        raise SpatialTasksError(why_not_offered(name, task_path) or _no_such_task(name, task_path))
    whole, fields = offer.whole, offer.whole.metadata
    if offer.part:
        fields = fields | {"part": offer.part.category, "rows": offer.part.rows}
    description, generation = Description.model_validate(whole.description), whole.generation
    if description.host_task:
        generation = host_generation(description.host_task[0], _places(task_path)) | generation
    if description.host_task or fields["benchmark"] == "items":
        generation = _GREEDY | generation
    fields = fields | {"generation": get_condition(offer.condition).generation(copy.deepcopy(generation))}
    return TaskSpec(name=name, condition=offer.condition, whole_task=whole.name, description=description, **fields)


def _offers_near(name: str, task_path: TaskPath) -> Mapping[str, Offer]:
    """Return `all_offers`, with those of any undescribed task of the host's that this name starts with."""
    offers = all_offers(task_path)
    return offers if name in offers else {**undescribed_offers(name, _places(task_path)), **offers}


def _places(task_path: TaskPath) -> tuple[Path, ...]:
    return environment.task_path() if task_path is None else tuple(task_path)


def all_offers(task_path: TaskPath = None) -> Mapping[str, Offer]:
    """Return our tasks and the user's own, by name."""
    return _all_offers(_places(task_path))


@lru_cache(maxsize=4)
def _all_offers(task_path: tuple[Path, ...]) -> dict[str, Offer]:
    return our_offers() | own_offers(task_path)


def default_frames(name: str) -> int:
    """Return how many frames of a video a task shows, unless the user says."""
    return get_spec(name).description.frames if name in all_offers() else TaskOptions.frames


def proper_name(task: str) -> str:
    """Return what a paper would call a task, or one of lmms-eval's that we describe. Any other keeps its name."""
    offers = all_offers()
    offer = offers.get(task) or offers.get(f"{PREFIX}{task}")
    if not (offer and (title := offer.whole.description.get("title"))):
        return task
    if offer.part:
        title += f": {', '.join(offer.part.category.values()).replace('_', ' ')}"
    return f"{title} ({offer.condition.replace('_', ' ')})" if offer.condition else str(title)


def task_names(task_path: TaskPath = None) -> list[str]:
    return list(all_offers(task_path))


def known_names(task_path: TaskPath = None) -> list[str]:
    """Return the names of all tasks and suites."""
    return [*task_names(task_path), *suites()]


def checked_names(arguments: Iterable[str], task_path: TaskPath = None) -> list[str]:
    """Return the tasks that a command line names, as suites or with commas too, or raise if one does not exist."""
    names = expand_suites(name for argument in arguments for name in argument.split(",") if name)
    return [get_spec(name, task_path).name for name in dict.fromkeys(names)]


def specs_like(pattern: str, *, everything: bool = False) -> list[TaskSpec]:
    """Return the tasks whose names have `pattern` in them: `everything`, or those that such a wildcard takes."""
    offers, wildcard = all_offers(), f"*{pattern}*"
    names = fnmatch.filter(offers, wildcard) if everything else matching(wildcard, offers)
    if not names:
        unknown = f"No task's name has {pattern!r} in it. `spatial-tasks list --all` shows them all."
        raise SpatialTasksError(why_not_offered(pattern) or unknown)
    return [get_spec(name) for name in sorted(names)]


def check_offered(name: str, task_path: TaskPath = None) -> None:
    """Refuse a combination that we do not offer. A name that may be a host's own passes."""
    if reason := why_not_offered(name, task_path):
        raise SpatialTasksError(reason)


def why_not_offered(name: str, task_path: TaskPath = None) -> str | None:
    """Explain a name that puts a task under conditions that it does not have. Return None for any other name."""
    offers = _offers_near(name, task_path)
    if name in offers:
        return None
    if reason := why_left_out(name, _places(task_path)):
        return f"{name} is not offered. {reason}"
    plain, conditions = _split(name, offers)
    if not conditions:
        return None
    if plain in suites():
        reason = f"A suite takes no condition. Add it to each of its tasks: {', '.join(suites()[plain])}."
    elif plain not in offers:
        return None
    elif get_benchmark(offers[plain].whole.metadata["benchmark"]).tests_the_wrapper:
        reason = f"{plain} checks a wrapper and not a model, so it has no conditions."
    elif len(conditions) > 1:
        reason = f"Conditions cannot be combined. {_conditions_in_words(plain, offers)}"
    else:
        reason = f"{get_condition(conditions[0]).lack_in_words(plain)} {_conditions_in_words(plain, offers)}"
    return f"{name} is not offered. {reason}"


def _split(name: str, offers: Mapping[str, Offer]) -> tuple[str, list[str]]:
    """Take the endings that are conditions off a name, until it is that of a plain task."""
    if name in offers and not offers[name].condition:
        return name, []
    for condition in all_conditions():
        if condition and name.endswith(f"_{condition}"):
            plain, earlier = _split(name.removesuffix(f"_{condition}"), offers)
            return plain, [*earlier, condition]
    return name, []


def _conditions_in_words(plain: str, offers: Mapping[str, Offer]) -> str:
    endings = [f"_{condition}" for condition in offers[plain].whole.conditions if f"{plain}_{condition}" in offers]
    return f"Choose one of {', '.join(endings)}."


def pointer_for(name: str, task_path: TaskPath = None) -> str | None:
    """Give our name for a task of the host's, or for one with our part or condition, such as vsibench_blind."""
    ours = f"{PREFIX}{name}"
    if ours in _offers_near(ours, task_path):
        return f"Use {ours}. With {PREFIX} before its name, a task of lmms-eval's is asked in our way."
    return why_not_offered(ours, task_path)


def _no_such_task(name: str, task_path: TaskPath) -> str:
    if name in suites():
        return f"{name} is several tasks. Name one of: {', '.join(suites()[name])}."
    advice = (
        pointer_for(name, task_path)
        or did_you_mean(name, known_names(task_path))
        or "`spatial-tasks list` shows the names."
    )
    return f"There is no task named {name!r}. {advice}"
