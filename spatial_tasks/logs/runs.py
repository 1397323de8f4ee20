"""The Run: one model's replies to one task, which is what every analysis starts from."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spatial_tasks.conditions import Condition, get_condition
from spatial_tasks.logs.facets import facets_of
from spatial_tasks.record import Record


@dataclass(frozen=True)
class Subset:
    """The questions of a task that a user chose to score."""

    rule: str
    """How they were chosen, in words."""
    ids: frozenset[str]
    size: int
    """How many there are. That is more than `ids` for a partial run whose data is not at hand."""
    without: frozenset[str] | None = None
    """The ids that were listed to be left out, if any were."""

    @property
    def name(self) -> str:
        return "clean subset" if self.rule == "clean" else "subset"


@dataclass(frozen=True, eq=False)
class Source:
    """Which run this is and where it came from. It holds one Record, so it can be kept for any number of runs."""

    first: Record
    files: tuple[Path, ...]
    n: int
    """How many questions it has replies to."""
    is_trial: bool = False
    """Whether --limit cut it short."""
    argument: int = 0
    """Which of the user's paths it was found in."""
    given: str = ""
    """The name that the user gave to that path."""
    name: str = ""
    """Tells it from the other runs of its task."""
    label: str = ""
    """Names its model and settings across all tasks. Runs that differ only in seed or condition share one."""
    subset: Subset | None = None
    is_unfinished: bool = False
    """Whether its command is still running or was stopped, so that these are only the replies saved so far."""

    def titled(self, task: str) -> str:
        """Return a task's name as a heading over this run's scores, which says so if they are of a subset."""
        return f"{task} ({self.subset.name})" if self.subset else task

    @cached_property
    def facets(self) -> dict[str, str]:
        return facets_of(self.first, self.first)

    @property
    def task(self) -> str:
        return self.first.task

    @property
    def model(self) -> str | None:
        return self.first.run.model if self.first.run else None

    @property
    def seed(self) -> int | None:
        seed = self.facets.get("seed", "")
        return int(seed) if seed.removeprefix("-").isdecimal() else None

    @property
    def condition(self) -> type[Condition]:
        return get_condition(self.first.condition)


@dataclass(frozen=True, eq=False)
class Run:
    source: Source
    records: tuple[Record, ...]
    notes: tuple[str, ...] = ()
    """What the files beside its logs add to its summary."""

    @property
    def first(self) -> Record:
        return self.records[0]
