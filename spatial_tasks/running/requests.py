"""One request to a model, and which requests make whole questions."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spatial_tasks.item import Item


class Request(NamedTuple):
    item: Item
    """The question, in one of its rotations."""
    repeat: int = 0
    repeats: int = 1
    seed: int | None = None
    """For a server or engine that seeds each request by itself."""

    @property
    def name(self) -> str:
        return f"{self.item.id}:{self.item.rotation}:{self.repeat}"


def limited_rows(rows: Sequence[Item], limit: int | None, offset: int = 0) -> range:
    """Return the rows of the questions that begin within a host's limit and offset, each with all its rotations."""

    def next_question(row: int) -> int:
        return next((number for number in range(row, len(rows)) if not rows[number].rotation), len(rows))

    return range(next_question(offset), next_question(offset + limit) if limit else len(rows))


def whole_questions(requests: Iterable[Request]) -> set[str]:
    """Return the ids of the questions that have every rotation and repeat among these requests."""
    distinct = {request.name: request for request in requests}.values()
    counts = Counter(request.item.id for request in distinct)
    return {one.item.id for one in distinct if counts[one.item.id] >= one.item.rotations * one.repeats}
