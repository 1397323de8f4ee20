"""Users' own questions, in the Item format that `spatial-tasks export` writes. A task's `subset` is where they are."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from string import ascii_uppercase
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, field_validator

from spatial_metrics import Grading, Kind, read_answer
from spatial_metrics.golds import quantity_of
from spatial_tasks.benchmarks import golds
from spatial_tasks.benchmarks.base import Benchmark, Questions, parse_rows
from spatial_tasks.benchmarks.options import parse_options
from spatial_tasks.benchmarks.wording import plain_text
from spatial_tasks.data.annotations import Annotations, revision_of
from spatial_tasks.data.locations import relative_path
from spatial_tasks.data.own_files import OwnMedia, embedded, is_video, locate
from spatial_tasks.data.video import Sampling
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.item import Item, Picture, Prompt, pictures_then_text
from spatial_tasks.tabular.files import file_rows
from spatial_tasks.tabular.parquet import parquet_columns, parquet_rows
from spatial_tasks.tabular.text import clean_id

MARKER = "<image>"


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = Field(min_length=1)
    question: str = Field(min_length=1)
    kind: Kind
    gold: str
    options: dict[str, str] | None = None
    unit: str | None = None
    grading: Grading | None = None
    media: list[str] | None = None
    n_images: int | None = None
    cluster: str | None = None
    categories: dict[str, str | None] = {}
    prompt: str | None = None

    @field_validator("options", "categories", mode="before")
    @classmethod
    def _as_mapping(cls, value: Any) -> Any:
        """Parquet holds a mapping as a list of pairs, or as a structure with nulls. A list of texts is lettered."""
        if isinstance(value, dict):
            return {key: text for key, text in value.items() if text is not None}
        if isinstance(value, list) and all(isinstance(entry, dict) and len(entry) == 2 for entry in value):
            return dict(entry.values() for entry in value)
        return dict(zip(ascii_uppercase, value, strict=False)) if isinstance(value, list) else value

    @field_validator("gold", mode="before")
    @classmethod
    def _as_word(cls, value: Any) -> Any:
        return ("yes" if value else "no") if isinstance(value, bool) else value

    @field_validator("media", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value


class OwnBenchmark(Benchmark):
    breakdowns: ClassVar[Mapping[str, Sequence[str]]] = {}

    def __init__(self, source: str = "") -> None:
        self._source = source

    def at(self, subset: str) -> "OwnBenchmark":
        return OwnBenchmark(subset)

    def breakdowns_of(self, items: Iterable[Item]) -> Mapping[str, Sequence[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for item in items:
            for breakdown, category in item.categories.items():
                found[breakdown].add(category)
        return {breakdown: sorted(categories) for breakdown, categories in found.items()}

    def part_name(self, breakdown: str, category: str) -> str:
        return re.sub(r"\W+", "_", f"{breakdown} {category}".lower()).strip("_")

    def load(self, subset: str, part: str | None = None) -> Questions:
        return self._questions

    def media(self) -> OwnMedia:
        return OwnMedia(*self._place)

    def settings(self) -> dict[str, int | bool]:
        has_video = any(is_video(path) for item in self._questions.items for path in item.media)
        return asdict(Sampling.from_environment()) if has_video else {}

    def prompt(self, item: Item, *, blind: bool) -> Prompt:
        text = item.raw.get("prompt") or plain_text(item, list_options=not _lists_options(item))
        if blind or MARKER not in item.raw.get("prompt", ""):
            return pictures_then_text(item, text.replace(MARKER, "") if "prompt" in item.raw else text, blind=blind)
        first, *others = text.split(MARKER)
        # One marker stands for all of the media. Several stand for one path each.
        groups = [item.media] if len(others) == 1 else [(path,) for path in item.media]
        parts: list[str | Picture] = [first]
        for group, after in zip(groups, others, strict=True):
            parts += [*map(Picture, group), after]
        return Prompt(tuple(part for part in parts if part))

    def can_rotate(self, item: Item) -> bool:
        return "prompt" not in item.raw and super().can_rotate(item)

    def reworded(self, item: Item, options: Mapping[str, str]) -> str:
        return super().reworded(item, options) if _lists_options(item) else item.question

    @cached_property
    def _place(self) -> tuple[Path, list[Path]]:
        return locate(self._source)

    @cached_property
    def _questions(self) -> Questions:
        rows = (row for file in self._place[1] for row in _rows(file))
        items = parse_rows(Annotations(b"", self._source, ""), rows, _to_item, remedy="Mend the file.").items
        named: dict[str, str] = {}
        for breakdown, categories in self.breakdowns_of(items).items():
            for category in categories:
                if (other := named.setdefault(name := self.part_name(breakdown, category), category)) != category:
                    raise SpatialTasksError(
                        f"In {self._source}, the categories {other!r} and {category!r} would both be the metric "
                        f"score_{name}. Make them the same, or make them differ in a letter or digit."
                    )
        return Questions(items, revision_of(json.dumps([item.model_dump() for item in items]).encode()))


def _lists_options(item: Item) -> bool:
    return list(parse_options(item.question)) == list(item.options or ())


def _rows(file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    if file.suffix != ".parquet":
        return file_rows(file, ("question",))
    # The images are not read here. A row is taken to have some, unless it counts them.
    default = {"n_images": 1} if "images" in parquet_columns(file) else {}
    return ((where, default | row) for where, row in parquet_rows(file, lambda name: name != "images"))


def _to_item(_: int, fields: dict[str, Any]) -> Item:
    row = _Row.model_validate({key.strip().lower(): value for key, value in fields.items() if value is not None})
    id_, markers = clean_id(row.id), (row.prompt or "").count(MARKER)
    if row.media is None and row.n_images is None:  # A misnamed field must not make a blind question.
        raise ValueError("it has no `media` (give its images' paths, or [] for none)")
    media = tuple(map(relative_path, row.media or ()))
    if row.n_images:
        media = tuple(embedded(id_, n) for n in range(markers)) if markers > 1 else (embedded(id_),)
    if markers > 1 and markers != (row.n_images or len(media)):
        raise ValueError(f"the prompt has {markers} of {MARKER}, and there are {row.n_images or len(media)} images")
    if row.grading not in (None, "exact") and row.kind in ("choice", "yesno", "phrase"):
        raise ValueError(f"the grading {row.grading} needs a number, and the kind is {row.kind}")
    listed = {} if row.prompt else parse_options(row.question)
    if row.options and list(listed) == list(row.options) and _texts(listed) != _texts(row.options):
        raise ValueError(f"the question lists the options {listed}, and `options` is {row.options}")
    if row.kind == "length" and not row.unit:
        raise ValueError("a length needs a unit, such as m")
    read_answer("", row.kind, row.options, row.unit)  # It refuses a question that it could not read replies to.
    return Item(
        id=id_,
        question=row.question,
        kind=row.kind,
        options=row.options or None,
        unit=row.unit,
        gold=_gold(row),
        grading=row.grading or ("mra" if row.kind in ("length", "number") else "exact"),
        media=media,
        cluster=row.cluster or (media[0] if media else id_),
        categories={name: category for name, category in row.categories.items() if category},
        raw={"prompt": row.prompt} if row.prompt else {},
    )


def _texts(options: Mapping[str, str]) -> list[str]:
    return [text.lower().strip(" .?") for text in options.values()]


def _gold(row: _Row) -> str | float:
    gold = row.gold.strip()
    if row.kind == "choice":
        if gold in (row.options or {}):
            return gold
        raise ValueError(f"the gold {gold!r} is none of the options' labels ({', '.join(row.options or ())})")
    if row.kind in ("count", "number", "length"):
        # A comma may be a decimal one, from a spreadsheet.
        if (number := quantity_of(gold)) and not number.unit and "," not in gold:
            return number.value
        raise ValueError(f"the gold {gold!r} is not a plain number (its unit goes in `unit`)")
    if not (fields := golds.yes_no(gold) if row.kind == "yesno" else gold and golds.phrase(gold)):
        raise ValueError(f"the gold {gold!r} is no answer of the kind {row.kind}")
    return str(fields["gold"])


BENCHMARK = OwnBenchmark()
