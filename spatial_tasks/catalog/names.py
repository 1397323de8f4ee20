"""The names that whole tasks offer: `whole[_part][_condition]`.

The host lists them on every run, so no benchmark and no condition is imported for the tasks that we ship.
"""

import fnmatch
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from spatial_tasks.catalog.folder import description_files, suite_files, task_files
from spatial_tasks.files.task_yaml import read_keys

PREFIX = "spatial_"
"""Before the name of a task of lmms-eval's, it gives that task as we ask it."""


class Part(NamedTuple):
    name: str
    category: dict[str, str]
    """The one category to keep, by its breakdown."""
    rows: int
    without: tuple[str, ...]
    """The conditions of the whole task that suit none of this part's questions."""


class WholeTask(NamedTuple):
    """What a task file says."""

    name: str
    file: Path
    metadata: dict[str, Any]
    """Fields of its TaskSpec."""
    generation: dict[str, Any]
    conditions: tuple[str, ...]
    parts: tuple[Part, ...] = ()
    published_conditions: tuple[str, ...] = ()
    """Those under which papers report its scores."""
    doubtful_conditions: tuple[str, ...] = ()
    """Those that most tasks have no question for, where that shows only once the questions are read."""
    description: dict[str, Any] = {}  # noqa: RUF012
    """The keys of its Description, if it has no code of its own."""

    @property
    def is_only_for_logs(self) -> bool:
        """Whether the host's rows are the rotations of questions. We ask those by the condition `circular`."""
        return "rotation" in (self.description.get("fields") or {})


class Offer(NamedTuple):
    """What a task's name stands for."""

    whole: WholeTask
    part: Part | None = None
    condition: str | None = None

    @property
    def name(self) -> str:
        pieces = (self.whole.name, self.part.name if self.part else None, self.condition)
        return "_".join(piece for piece in pieces if piece)

    @property
    def is_passed_over(self) -> bool:
        """Whether a wildcard takes it only if it matches nothing else."""
        return bool(self.part and self.condition) or self.condition in self.whole.doubtful_conditions


def offers_of(whole: WholeTask) -> Iterator[Offer]:
    if whole.is_only_for_logs:
        return
    for part in (None, *whole.parts):
        yield Offer(whole, part)
        for condition in whole.conditions:
            if part is None or condition not in part.without:
                yield Offer(whole, part, condition)


@cache
def our_offers() -> dict[str, Offer]:
    """Return every task that we ship, by name."""
    wholes = [*map(_whole_task, task_files().values()), *shipped_descriptions()]
    return {offer.name: offer for whole in wholes for offer in offers_of(whole)}


@cache
def shipped_descriptions() -> list[WholeTask]:
    return [whole for file in description_files() for whole in described_tasks(file, read_keys(file))]


def described_tasks(file: Path, keys: dict[str, Any]) -> list[WholeTask]:
    """Return the task that a short file describes, and its variants: other tasks of the host's with the same fields."""
    keys = dict(keys)
    variants = keys.pop("variants", {})
    wholes = [_described_task(file, keys)]
    common = {key: value for key, value in keys.items() if key not in ("task", "logs", "title")}
    for name, changes in variants.items():
        changes = {"host_task": name, "task": f"{PREFIX}{name}", **(changes or {})}
        fields = (keys.get("fields") or {}) | changes.get("fields", {})
        if "rows" in changes:
            changes.setdefault("parts", {part: about | {"rows": 0} for part, about in keys.get("parts", {}).items()})
        wholes.append(_described_task(file, common | changes | {"fields": fields}))
    return wholes


@cache
def suites() -> dict[str, list[str]]:
    """Return the tasks of each suite."""
    return {name: read_keys(file)["task"] for name, file in suite_files().items()}


def expand_suites(names: Iterable[str]) -> list[str]:
    """Replace the name of a suite by those of its tasks."""
    return [task for name in names for task in suites().get(name, [name])]


def matching(pattern: str, offers: Mapping[str, Offer]) -> list[str]:
    """Return the names that a wildcard takes.

    Parts under a condition are hundreds, and repeat the questions of whole tasks. So they are taken only by a pattern
    that matches nothing else, such as `mmsi_*_blind`. So are the `doubtful_conditions`, which could stop the run.
    """
    names = fnmatch.filter(offers, pattern)
    return [name for name in names if not offers[name].is_passed_over] or names


def _whole_task(file: Path) -> WholeTask:
    config = read_keys(file)
    metadata = config["metadata"]
    conditions = tuple(metadata.pop("conditions"))
    parts = tuple(_part(name, **fields) for name, fields in metadata.pop("parts", {}).items())
    published = tuple(metadata.pop("published_conditions", ()))
    description = {key: metadata.pop(key) for key in ("title", "frames") if key in metadata}
    generation = config["generation_kwargs"]
    return WholeTask(config["task"], file, metadata, generation, conditions, parts, published, (), description)


def _described_task(file: Path, keys: dict[str, Any]) -> WholeTask:
    description = dict(keys)
    name = description.pop("task", None) or f"{PREFIX}{keys['host_task']}"
    metadata = {"version": description.pop("version", 1), "rows": description.pop("rows", 0)}
    if items := description.pop("items", None):
        source = items if items.startswith("hf://") else str(file.parent / Path(items).expanduser())
        metadata |= {"benchmark": "items", "subset": source, "download": "your own data"}
    else:
        metadata |= {"benchmark": "hosted", "subset": name.removeprefix(PREFIX), "download": "the host's data"}
    if root := description.get("media_root"):
        description["media_root"] = str(file.parent / Path(root).expanduser())
    generation, stated = description.pop("generation_kwargs", {}), description.pop("conditions", None)
    conditions, doubtful = _usual_conditions() if stated is None else (tuple(stated), ())
    parts = tuple(_part(name, **fields) for name, fields in description.pop("parts", {}).items())
    return WholeTask(name, file, metadata, generation, conditions, parts, (), doubtful, description)


def _usual_conditions() -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the conditions of a task whose file names none, and the doubtful ones among them."""
    from spatial_tasks.conditions import all_conditions

    usual = {name: condition for name, condition in all_conditions().items() if name and condition.for_own_tasks}
    return tuple(usual), tuple(name for name, condition in usual.items() if not condition.suits_most_tasks)


def _part(name: str, /, *, rows: int = 0, without: Iterable[str] = (), **category: str) -> Part:
    return Part(name, category, rows, tuple(without))
