"""The Run: one model's replies to one task, which is what every analysis starts from."""

from dataclasses import dataclass
from pathlib import Path

from spatial_tasks.conditions import Condition, get_condition
from spatial_tasks.record import Record


@dataclass(frozen=True, eq=False)
class Run:
    name: str
    records: tuple[Record, ...]
    files: tuple[Path, ...]

    @property
    def first(self) -> Record:
        return self.records[0]

    @property
    def model(self) -> str | None:
        return self.first.run.model if self.first.run else None

    @property
    def condition(self) -> type[Condition]:
        return get_condition(self.first.condition)
