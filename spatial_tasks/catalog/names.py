"""The names that whole tasks offer: `whole[_part][_condition]`.

The host lists them on every run, so this module imports no benchmark and no condition.
"""

import fnmatch
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from spatial_tasks.catalog.folder import suite_files, task_files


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
    for part in (None, *whole.parts):
        yield Offer(whole, part)
        for condition in whole.conditions:
            if part is None or condition not in part.without:
                yield Offer(whole, part, condition)


@cache
def our_offers() -> dict[str, Offer]:
    """Return every task that we ship, by name."""
    wholes = [_whole_task(file) for file in task_files().values()]
    return {offer.name: offer for whole in wholes for offer in offers_of(whole)}


@cache
def suites() -> dict[str, list[str]]:
    """Return the tasks of each suite."""
    return {name: _read(file)["task"] for name, file in suite_files().items()}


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


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Leaves the host's `!function` references as text. PyYAML's own parser would slow every start."""


_Loader.add_constructor("!function", lambda loader, node: node.value)


def _read(file: Path) -> dict[str, Any]:
    return dict(yaml.load(file.read_bytes(), Loader=_Loader))


def _whole_task(file: Path) -> WholeTask:
    config = _read(file)
    metadata = config["metadata"]
    conditions = tuple(metadata.pop("conditions"))
    parts = tuple(_part(name, **fields) for name, fields in metadata.pop("parts", {}).items())
    published = tuple(metadata.pop("published_conditions", ()))
    return WholeTask(config["task"], file, metadata, config["generation_kwargs"], conditions, parts, published)


def _part(name: str, /, *, rows: int, without: Iterable[str] = (), **category: str) -> Part:
    return Part(name, category, rows, tuple(without))
