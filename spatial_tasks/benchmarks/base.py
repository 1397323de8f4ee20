"""What a benchmark module provides."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from pydantic import ValidationError

from spatial_tasks.data.annotations import Annotations
from spatial_tasks.data.media import Media
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.item import Item, Prompt
from spatial_tasks.textfiles import decode, json_rows

_REMEDY = "Mend the file, or remove it to have the authors' file fetched."


class Questions(NamedTuple):
    items: list[Item]
    revision: str


class Benchmark(ABC):
    breakdowns: ClassVar[Mapping[str, Sequence[str]]]
    """The breakdowns that the paper reports, the main one first, each with its categories in order."""
    labels: ClassVar[Sequence[str]] = ()
    """The classes of macro precision, recall and F1, for a benchmark that reports them."""
    note: ClassVar[str] = ""
    """A caveat to print with its breakdowns."""

    @abstractmethod
    def load(self, subset: str) -> Questions:
        """Read the annotations, fetching them if need be. Never touches media."""

    @abstractmethod
    def media(self) -> Media: ...

    @abstractmethod
    def prompt(self, item: Item, *, blind: bool) -> Prompt: ...

    def released_scores(self, item: Item, reply: str) -> dict[str, float]:
        """`official_score` and any other score of the authors'. With no released scorer, ours stands in."""
        return {}


def parse_json_rows(annotations: Annotations, to_item: Callable[[int, dict[str, Any]], Item]) -> Questions:
    """Rows are read one by one, since the authors' files mix types in ways that Arrow refuses."""
    rows = json_rows(decode(annotations.data, annotations.where), annotations.where)
    return parse_rows(annotations, rows, to_item)


def parse_rows(
    annotations: Annotations,
    rows: Iterable[tuple[str, dict[str, Any]]],
    to_item: Callable[[int, dict[str, Any]], Item],
) -> Questions:
    items = []
    for number, (where, row) in enumerate(rows):
        try:
            items.append(to_item(number, row))
        except ValidationError as error:
            problem = error.errors()[0]
            field = ".".join(map(str, problem["loc"]))
            raise SpatialTasksError(f"{where}, field {field}: {problem['msg']}. {_REMEDY}") from error
        except ValueError as error:
            raise SpatialTasksError(f"{where}: {error}. {_REMEDY}") from error
    if not items:
        raise SpatialTasksError(f"{annotations.where} holds no questions. {_REMEDY}")
    if repeated := [id_ for id_, count in Counter(item.id for item in items).items() if count > 1]:
        raise SpatialTasksError(f"{annotations.where} repeats the id {some(repeated)}. {_REMEDY}")
    return Questions(items, annotations.revision)
