"""Turn a row of a user's file into an Item. It is in the Item format, or in that of VLMEvalKit's TSV files."""

import ast
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field, field_validator

from spatial_metrics import Grading, Kind, read_answer
from spatial_metrics.golds import quantity_of
from spatial_tasks.benchmarks.common import golds, guessing
from spatial_tasks.benchmarks.common.options import parse_options
from spatial_tasks.data.own_files import embedded
from spatial_tasks.files.locations import relative_path
from spatial_tasks.files.text import Row, clean_id
from spatial_tasks.item import Item

MARKER = "<image>"
_LONGEST_REFERENCE = 64  # In VLMEvalKit's files, a shorter `image` is the index of the row that has it.


class _OwnRow(BaseModel, coerce_numbers_to_str=True):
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
        """Read a mapping from JSON, from Parquet's pairs or structure, or from a list of texts, which is lettered."""
        value = json.loads(value) if isinstance(value, str) else value  # From a table's cell.
        if isinstance(value, dict):
            return {key: text for key, text in value.items() if text is not None}
        if isinstance(value, list) and all(isinstance(entry, dict) and len(entry) == 2 for entry in value):
            return dict(entry.values() for entry in value)
        return guessing.lettered(value) if isinstance(value, list) else value

    @field_validator("gold", mode="before")
    @classmethod
    def _as_word(cls, value: Any) -> Any:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return value

    @field_validator("media", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        """Read a table's cell that holds one path, or a list of them in JSON's or Python's quotes."""
        if isinstance(value, str) and value.startswith("["):
            with suppress(SyntaxError, ValueError, RecursionError):
                return ast.literal_eval(value)
        return [value] if isinstance(value, str) else value


def to_item(_: int, given: Row) -> Item:
    fields, row_with_images = _filled_cells(given), ""
    if {"index", "answer"} <= set(fields) and "gold" not in fields:
        image = str(fields.get("image", ""))
        fields = _from_vlmeval(fields)
        row_with_images = clean_id(image if len(image) <= _LONGEST_REFERENCE else fields["id"])
    row = _OwnRow.model_validate(fields)
    id_ = clean_id(row.id)
    media = _media(row, row_with_images)
    _check_answer_fields(row)
    return Item(
        id=id_,
        question=row.question,
        kind=row.kind,
        options=row.options or None,
        unit=row.unit,
        gold=_gold(row),
        grading=row.grading or guessing.usual_grading(row.kind),
        media=media,
        cluster=row.cluster or (media[0] if media else id_),
        categories={name: category for name, category in row.categories.items() if category},
        raw={"prompt": row.prompt} if row.prompt else {},
    )


def _filled_cells(given: Row) -> Row:
    """Return the cells that are not empty, by their columns' names in lower case, with the options in one."""
    fields: Row = {}
    for column, cell in given.items():
        name = column.strip().lower()
        if cell is None or not str(cell).strip():
            continue
        # A table may have a space after each separator. The texts that the model is shown stay as they are.
        fields[name] = cell.strip() if isinstance(cell, str) and name not in ("question", "prompt") else cell
    if "options" not in fields and fields.get("kind", "choice") == "choice":
        empty_columns = dict.fromkeys(column.strip().lower() for column in given)
        fields["options"] = guessing.option_columns(empty_columns | fields) or None
    return fields


def _media(row: _OwnRow, row_with_images: str) -> tuple[str, ...]:
    """Return the media paths. In VLMEvalKit's format, `row_with_images` is the id of the row that holds them."""
    if row_with_images:
        media: tuple[str, ...] = (embedded(row_with_images),)
    elif row.media is None and row.n_images is None:  # A misnamed field must not make a blind question.
        raise ValueError("it has no `media` (give its images' paths, or [] for none)")
    else:
        media = tuple(map(relative_path, row.media or ()))
    markers, images = (row.prompt or "").count(MARKER), row.n_images or len(media)
    if markers > 1 and markers != images:
        raise ValueError(f"the prompt has {markers} of {MARKER}, and there are {images} images")
    if not row.n_images:
        return media
    id_ = clean_id(row.id)
    return tuple(embedded(id_, number) for number in range(markers)) if markers > 1 else (embedded(id_),)


def _check_answer_fields(row: _OwnRow) -> None:
    """Refuse a question whose replies could not be read or graded."""
    if row.grading not in (None, "exact") and row.kind in ("choice", "yesno", "phrase"):
        raise ValueError(f"the grading {row.grading} needs a number, and the kind is {row.kind}")
    listed = {} if row.prompt else parse_options(row.question)
    if row.options and list(listed) == list(row.options) and _texts(listed) != _texts(row.options):
        raise ValueError(f"the question lists the options {listed}, and `options` is {row.options}")
    if row.kind == "length" and not row.unit:
        raise ValueError("a length needs a unit, such as m")
    read_answer("", row.kind, row.options, row.unit)  # The reader has its own checks of the options and the unit.


def _from_vlmeval(row: Row) -> Row:
    """Give a row the Item format's fields. Where it has no options, its answer shows its kind."""
    answer = str(row["answer"])
    question = "\n".join(str(row[name]) for name in ("hint", "question") if name in row)
    fields: Row | None
    if options := row.get("options") or parse_options(question):
        fields = {"kind": "choice", "gold": answer, "options": options}
    else:
        fields = guessing.answer_without_options(answer, question=question, unit=row.get("unit", ""))
    if fields is None:
        raise ValueError(
            f"the answer {answer!r} needs options, in the columns A, B and so on, or else is not one answer"
        )
    return {
        "id": row["index"],
        "question": question,
        "media": None if "image" in row else row.get("image_path"),
        "categories": {name: row[name] for name in ("category", "l2-category") if name in row},
        **fields,
        **{name: row[name] for name in ("kind", "grading", "cluster", "prompt") if name in row},
    }


def _texts(options: Mapping[str, str]) -> list[str]:
    return [text.lower().strip(" .?") for text in options.values()]


def _gold(row: _OwnRow) -> str | float:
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
    fields = golds.yes_no(gold) if row.kind == "yesno" else golds.phrase(gold)
    if not gold or not fields:
        raise ValueError(f"the gold {gold!r} is no answer of the kind {row.kind}")
    return str(fields["gold"])
