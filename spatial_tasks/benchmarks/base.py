"""What a benchmark module provides."""

import copy
import io
import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Literal, NamedTuple, TypeVar

from pydantic import ValidationError

from spatial_tasks.benchmarks.common import pixels
from spatial_tasks.benchmarks.common.options import replace_options
from spatial_tasks.benchmarks.description import Description
from spatial_tasks.benchmarks.description.proposal import MisnamedFieldError
from spatial_tasks.data.annotations import Annotations
from spatial_tasks.data.local import LocalCopy
from spatial_tasks.data.media import Media
from spatial_tasks.errors import SpatialTasksError, first_problem, some
from spatial_tasks.files.json_lines import json_rows
from spatial_tasks.files.parquet import parquet_rows
from spatial_tasks.files.text import Row
from spatial_tasks.item import Item, Prompt
from spatial_tasks.options import TaskOptions
from spatial_tasks.record import Record

ToItem = Callable[[int, Row], Item]
"""Takes a row's number, from 0, and the row. It raises ValueError for a row that is no question."""

_DEPENDS_ON_ORDER = re.compile(
    r"(?i:\b(?:of the|all|both|the) (?:above|below)\W*$|\b(?:options?|choices?|former|latter)\b)"
    r"|\b[B-F]\b(?!-)|\bA\b(?! [a-z]{3})"
)
_REMEDY = "Mend the file, or move it away to have the authors' file fetched."


class Questions(NamedTuple):
    items: list[Item]
    revision: str
    matches_pin: bool | None = None
    """Whether the file is one that the authors released. None if no checksum is known."""
    left_out: Mapping[str, str] = {}
    """The ids of those that cannot be asked with the user's options, each with what stands in the way."""


@dataclass(frozen=True)
class Verdict:
    """What a run shows of the wrapper."""

    status: Literal["passed", "broken", "unclear"]
    reason: str


B = TypeVar("B", bound="Benchmark")


class Benchmark(ABC):
    breakdowns: ClassVar[Mapping[str, Sequence[str]]]
    """The breakdowns that the paper reports, the main one first, each with its categories in order."""
    labels: ClassVar[Sequence[str]] = ()
    """The classes of macro precision, recall and F1, for a benchmark that reports them."""
    other_scores: ClassVar[Sequence[str]] = ()
    """The names of what `released_scores` gives besides `official_score`."""
    note: ClassVar[str] = ""
    """A caveat to print with its breakdowns."""
    hub_dataset: ClassVar[str] = ""
    """The authors' data set on the Hub."""
    citation: ClassVar[str] = ""
    """The key of its paper in `publish/citations.bib`."""
    departure: ClassVar[str] = ""
    """How our task differs from its authors' protocol in every run, as a sentence for a paper."""
    reasoning_is: ClassVar[Literal["people's", "computed"] | None] = None
    """Where the reasoning comes from that `reasoning_for` gives, if it gives any."""
    training_split: ClassVar[str] = ""
    """The subset that its authors give for training, if there is one."""
    flips_every_question: ClassVar[bool] = False
    """Whether a question that names neither left nor right is known to keep its answer for flipped images."""
    has_unknown_wording: ClassVar[bool] = False
    """Whether its questions may say anything, so that the mirror asks only those that it recognises as safe."""
    has_only_two_sides: ClassVar[bool] = False
    """Whether a yes/no question that names a side asks about just that, of things that are on one side or the other."""
    has_twins: ClassVar[bool] = False
    """Whether its scenes can be changed, so that `twins` gives some."""
    tests_the_wrapper: ClassVar[bool] = False
    """Whether it checks a wrapper and not a model. It then keeps its own order, and no wrapper is refused."""
    is_defined_here: ClassVar[bool] = True
    """False for a benchmark that is known only from a host's log. It has no task or data."""
    is_marked_by_a_host: ClassVar[bool] = False
    """Whether its released scorer is a host's. We then know its score for the given reply only, or for none."""

    subset = ""
    description = Description()
    _options: TaskOptions | None = None

    def at(self: B, subset: str, options: TaskOptions | None = None, description: Description | None = None) -> B:
        """Return a copy that serves one task. Its questions, prompts and media then follow the `options` alone."""
        served = copy.copy(self)
        served.subset, served._options, served.description = subset, options, description or self.description
        return served

    @property
    def options(self) -> TaskOptions:
        return self._options or TaskOptions.from_environment()

    def own_copy(self, name: str, *, subfolders: Sequence[str] = (), other_zips: Sequence[str] = ()) -> LocalCopy:
        """Return what the user has of the authors' files, in the folder `name` of their data root."""
        root = self.options.data_root
        if root and not root.is_dir():
            raise SpatialTasksError(
                f"{self.options.name_of('data_root')} is {root}, which is not a folder. "
                f"Set it to the folder that holds {name}/, or unset it to have the data fetched."
            )
        return LocalCopy(name, root / name if root else None, subfolders=subfolders, other_zips=other_zips)

    def breakdowns_of(self, items: Iterable[Item]) -> Mapping[str, Sequence[str]]:
        """Return the paper's breakdowns, or for users' own data those that these questions have."""
        return self.breakdowns

    @abstractmethod
    def load(self, subset: str, part: str | None = None) -> Questions:
        """Read the annotations, fetching them if need be. Never touches media.

        If only one category is wanted, `part` names it, and other questions may be left out.
        """

    @abstractmethod
    def media(self) -> Media: ...

    @abstractmethod
    def prompt(self, item: Item) -> Prompt: ...

    def blind_prompt(self, item: Item) -> Prompt:
        """Return the prompt without its images, or the authors' own words for that."""
        return Prompt((self.prompt(item).text,))

    def marked(self, item: Item, reply: str) -> Item:
        """Return the question with whatever its Record must keep, so that the reply can be scored again anywhere."""
        return item

    def host_overall(self, records: Sequence[Record]) -> float | None:
        """Return the figure that a host's own function gives these replies to one of its tasks, if it gives one."""
        return None

    def released_scores(self, item: Item, reply: str) -> dict[str, float]:
        """Return `official_score` and any other score of the authors'. With no released scorer, ours stands in."""
        return {}

    def given_score(self, item: Item) -> float | None:
        """Return the score that a question's one reply already has, where we cannot read and grade it."""
        return None

    def notes(self, records: Sequence[Record]) -> list[str]:
        """Return what a summary of this run must say about the benchmark."""
        return [self.note] if self.note else []

    def verdict(self, records: Sequence[Record]) -> Verdict | None:
        """Return what a run shows, for a benchmark that tests the wrapper."""
        return None

    def settings(self) -> dict[str, int | bool | str]:
        """Return what the user may set that changes what the model sees. It is recorded with every reply."""
        return {}

    def is_video(self, path: str) -> bool:
        """Tell whether a media path stands for a video, of which we choose the frames."""
        return False

    def has_ready_made_frames(self, item: Item) -> bool:
        """Tell whether a question's media are the frames of one video, in their order, as its authors chose them."""
        return False

    def is_about_a_video(self, item: Item) -> bool:
        """Tell whether a question has a video, as a file or as ready-made frames."""
        return self.has_ready_made_frames(item) or any(map(self.is_video, item.media))

    def speaks_in_pixels(self, item: Item) -> bool:
        """Tell whether a question holds only for its images at their full size."""
        return pixels.speaks_in_pixels(item)

    def can_rotate(self, item: Item) -> bool:
        """Tell whether the options may move: not if they repeat, point to each other, or name a letter."""
        texts = [text.strip() for text in (item.options or {}).values()]
        distinct = {text.lower().rstrip(".") for text in texts}
        if len(texts) < 2 or len(distinct) < len(texts) or not all(texts):
            return False
        return not any(map(_DEPENDS_ON_ORDER.search, texts))

    def twins(self, items: Sequence[Item]) -> Mapping[str, Item]:
        """Return, for each question that has one, the same words with other images and another gold."""
        return {}

    def reasoning_for(self, items: Sequence[Item]) -> Mapping[str, str]:
        """Return how the gold of each question is reached, by id, where that is known. It is never in a prompt."""
        return {}

    def can_flip(self, item: Item) -> bool:
        """Tell whether a question's images are known to hold no marks that its words fail to mention."""
        return True

    def has_neutral_prompt(self, item: Item) -> bool:
        """Tell whether the words around a question are known to say only how to answer."""
        return False

    def reworded(self, item: Item, options: Mapping[str, str]) -> str:
        """Return the question's text once its options are these."""
        return replace_options(item.question, options.values()) if item.is_lettered else item.question

    def part_name(self, breakdown: str, category: str) -> str:
        """Name a category as the names of tasks and metrics have it. Where two share a name, the later says more."""
        first = next((name for name, categories in self.breakdowns.items() if category in categories), breakdown)
        return snake_case(category if first == breakdown else f"{category} {breakdown}")


def breakdowns_in(items: Iterable[Item]) -> dict[str, list[str]]:
    """Return the breakdowns that these questions have, each with its categories in alphabetical order."""
    found: dict[str, set[str]] = defaultdict(set)
    for item in items:
        for breakdown, category in item.categories.items():
            found[breakdown].add(category)
    return {breakdown: sorted(categories) for breakdown, categories in found.items()}


@cache
def snake_case(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")


def parse_annotations(
    annotations: Annotations, to_item: ToItem, keep: Callable[[Row], bool] = lambda _: True
) -> Questions:
    """Read a file of the authors', as Parquet or as JSON. Their JSON mixes types in ways that Arrow refuses."""
    read = parquet_rows if annotations.where.endswith(".parquet") else json_rows
    rows = ((where, row) for where, row in read(io.BytesIO(annotations.data), annotations.where) if keep(row))
    return Questions(parse_rows(rows, to_item, annotations.where), annotations.revision, annotations.matches_pin)


def parse_rows(rows: Iterable[tuple[str, Row]], to_item: ToItem, source: str, remedy: str = _REMEDY) -> list[Item]:
    items = []
    for number, (where, row) in enumerate(rows):
        try:
            items.append(to_item(number, row))
        except ValidationError as error:
            field, problem = first_problem(error)
            raise SpatialTasksError(f"{where}, field {field}: {problem}. {remedy}") from error
        except MisnamedFieldError as error:
            raise SpatialTasksError(f"{where}: {error}") from error
        except ValueError as error:
            raise SpatialTasksError(f"{where}: {error}. {remedy}") from error
    if not items:
        raise SpatialTasksError(f"{source} holds no questions. {remedy}")
    if repeated := [id_ for id_, count in Counter(item.id for item in items).items() if count > 1]:
        raise SpatialTasksError(f"{source} repeats the id {some(repeated)}. {remedy}")
    return items
