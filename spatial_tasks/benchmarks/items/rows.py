"""Turn a row of a user's file into an Item. It is in the Item format, or in that of VLMEvalKit's TSV files."""

import ast
import json
from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from pydantic import BaseModel, Field, field_validator

from spatial_metrics import Grading, Kind, read_answer
from spatial_metrics.golds import letter_of, quantity_of
from spatial_tasks.benchmarks.common import golds
from spatial_tasks.benchmarks.common.options import parse_options
from spatial_tasks.data.own_files import embedded
from spatial_tasks.files.locations import relative_path
from spatial_tasks.files.text import Row, clean_id
from spatial_tasks.item import Item

MARKER = "<image>"
_LONGEST_REFERENCE = 64  # In VLMEvalKit's files, a shorter `image` is the index of the row that has it.


class _Row(BaseModel, coerce_numbers_to_str=True):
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
        return dict(zip(ascii_uppercase, value, strict=False)) if isinstance(value, list) else value

    @field_validator("gold", mode="before")
    @classmethod
    def _as_word(cls, value: Any) -> Any:
        return ("yes" if value else "no") if isinstance(value, bool) else value

    @field_validator("media", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        """Read a table's cell that holds one path, or a list of them in JSON's or Python's quotes."""
        if isinstance(value, str) and value.startswith("["):
            with suppress(SyntaxError, ValueError, RecursionError):
                return ast.literal_eval(value)
        return [value] if isinstance(value, str) else value


def to_item(_: int, given: Row) -> Item:
    columns = {key.strip().lower() for key in given}
    named = {key.strip().lower(): value for key, value in given.items() if value is not None and str(value).strip()}
    # A table may have a space after each separator. The texts that the model is shown stay as they are.
    fields = {
        key: v.strip() if isinstance(v, str) and key not in ("question", "prompt") else v for key, v in named.items()
    }
    if "options" not in fields and fields.get("kind", "choice") == "choice":  # There may be a column for each.
        letters = takewhile(lambda letter: letter in columns, ascii_lowercase)
        fields["options"] = {letter.upper(): fields[letter] for letter in letters if letter in fields} or None
    in_row = None
    if {"index", "answer"} <= set(fields) and "gold" not in fields:
        fields, image = _from_vlmeval(fields), str(fields.get("image", ""))
        in_row = image and clean_id(image if len(image) <= _LONGEST_REFERENCE else fields["id"])
    row = _Row.model_validate(fields)
    id_, markers = clean_id(row.id), (row.prompt or "").count(MARKER)
    if row.media is None and row.n_images is None and not in_row:  # A misnamed field must not make a blind question.
        raise ValueError("it has no `media` (give its images' paths, or [] for none)")
    media = (embedded(in_row),) if in_row else tuple(map(relative_path, row.media or ()))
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


def _from_vlmeval(row: Row) -> Row:
    """Give a row the Item format's fields. Where it has no options, its answer shows its kind."""
    answer, question = str(row["answer"]), "\n".join(str(row[name]) for name in ("hint", "question") if name in row)
    if options := row.get("options") or parse_options(question):
        fields: Row = {"kind": "choice", "gold": answer, "options": options}
    elif letter_of(answer, alone=True) or answer.startswith("["):
        raise ValueError(
            f"the answer {answer!r} needs options, in the columns A, B and so on, or else is not one answer"
        )
    else:
        fields = golds.open_answer(answer, question=question, unit=row.get("unit", ""))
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
