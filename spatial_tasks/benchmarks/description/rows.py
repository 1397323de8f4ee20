"""Read a row as its Description says: the one way from anyone's row to an Item's fields."""

import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from string import ascii_uppercase
from typing import Any, get_args

from spatial_metrics import Grading, Kind, read_answer
from spatial_metrics.golds import letter_of, without_markup
from spatial_tasks.benchmarks.common import golds
from spatial_tasks.benchmarks.common.options import lists_options, parse_options
from spatial_tasks.benchmarks.common.own_golds import checked_answer
from spatial_tasks.benchmarks.description import AnswerType, Description, FieldMap, Place
from spatial_tasks.benchmarks.description.cells import Cells
from spatial_tasks.benchmarks.description.choices import as_mapping, as_structure, label_meant, lettered, options_from
from spatial_tasks.files.text import clean_id

_NO_FIELDS = FieldMap()


class DescribedRow:
    """What cannot be read beyond doubt raises a ValueError, which says why."""

    def __init__(self, row: Mapping[str, Any], description: Description, usual: FieldMap = _NO_FIELDS) -> None:
        """Where the row has nothing at a described place, it is looked for at the `usual` one."""
        self.cells, self.description = Cells(row), description
        self._maps = (description.fields or _NO_FIELDS, usual)

    def places(self, field: str) -> list[Place]:
        return [place for fields in self._maps if (place := getattr(fields, field)) is not None]

    def value(self, field: str) -> Any:
        return next(iter(self._values(field)), None)

    def text(self, field: str) -> str:
        """Return a value as text with no spaces around it, which is empty if there is none."""
        value = self.value(field)
        return "" if value is None else _as_text(value)

    @cached_property
    def id(self) -> str:
        value = self.value("id")
        return "" if value is None else "/".join(map(clean_id, value if isinstance(value, list) else [value]))

    @cached_property
    def question(self) -> str:
        """The question as it is written. A list of places, such as a hint and a question, gives a line each."""
        value = self.value("question")
        if isinstance(value, dict) or (isinstance(value, list) and any(isinstance(one, dict) for one in value)):
            raise ValueError(f"the question {value!r:.80} is not a text")
        return "" if value is None else "\n".join(map(str, value if isinstance(value, list) else [value]))

    @cached_property
    def prompt(self) -> str:
        value = self.value("prompt")
        return "" if value is None else str(value)

    @cached_property
    def categories(self) -> dict[str, str]:
        return self.categories_at(self._maps[0].categories) if self._maps[0].categories else self.usual_categories

    @property
    def usual_categories(self) -> dict[str, str]:
        return self.categories_at(self._maps[1].categories)

    def categories_at(self, places: Mapping[str, Place] | None) -> dict[str, str]:
        """A field that holds a mapping gives a breakdown for each of its keys."""
        found: dict[str, Any] = {}
        for name, place in (places or {}).items():
            value = self.cells.get(place)
            mapping = as_mapping(value)
            found |= {name: value} if mapping is None else mapping
        labels = {name: _as_text(value) for name, value in found.items() if value is not None}
        return {name: unicodedata.normalize("NFC", label) for name, label in labels.items() if label}

    @property
    def media(self) -> list[Any] | None:
        """Paths, or whatever else the row holds for its images. None if it does not say."""
        value = as_structure(self.value("media"))
        if value is None:
            return None
        entries = value if isinstance(value, list) else [value]
        flat = (one for entry in entries for one in (entry if isinstance(entry, list) else [entry]))
        return [one.strip() if isinstance(one, str) else one for one in flat if one is not None]

    @cached_property
    def answer_type(self) -> AnswerType:
        stated = self.description.answers
        return next((stated[name] for name in self.categories.values() if name in stated), AnswerType())

    @cached_property
    def options(self) -> dict[str, str]:
        """Where the prompt letters other options than the row has, the prompt's are those that the model saw."""
        asks_for_a_choice = self._kind in (None, "choice")
        in_fields = self._options_in_fields(may_be_columns=asks_for_a_choice)
        if not asks_for_a_choice or (in_fields and (not self.prompt or lists_options(self.prompt, in_fields))):
            return in_fields
        listed = parse_options(self.question) or parse_options(self.prompt)
        return {letter: text for letter, text in listed.items() if text != "nan"} or in_fields

    def answer(self) -> golds.Fields:
        """Return an Item's `kind`, `gold` and `grading`, with any `options` and `unit`."""
        kind, unit = self._kind, self.text("unit") or self.answer_type.unit
        written = [without_markup(_as_text(value)) for value in self._values("gold")]
        if not written:
            raise ValueError("it has no gold")
        if self.options and kind in (None, "choice"):
            fields: golds.Fields = {"kind": "choice", "gold": self._label(written)}
        else:
            fields = _open_answer(written[0], self.question, kind, unit)
        fields |= {"options": self.options or None, "grading": self._grading(fields["kind"])}
        read_answer("", fields["kind"], fields["options"], fields.get("unit"))  # The reader checks the options too.
        return fields

    def _values(self, field: str) -> list[Any]:
        return [value for place in self.places(field) for value in self.cells.alternatives(place)]

    @cached_property
    def _kind(self) -> Any:
        return _one_of(self.text("kind"), "kind", get_args(Kind)) or self.answer_type.kind

    def _options_in_fields(self, *, may_be_columns: bool) -> dict[str, str]:
        for place in self.places("options"):
            if isinstance(place, list):
                return self._options_in_columns(place)
            if (cell := self.cells.get(place)) is not None:
                return options_from(cell)
        columns = list(takewhile(self.cells.has_field, ascii_uppercase))
        return self._options_in_columns(columns) if may_be_columns and len(columns) > 1 else {}

    def _options_in_columns(self, columns: Sequence[str]) -> dict[str, str]:
        cells = map(self.cells.get, columns)
        return lettered(cell.strip() if isinstance(cell, str) else cell for cell in cells)

    def _label(self, written: Sequence[str]) -> str:
        """A log's gold may be a number or a placeholder, where another of its fields has the letter."""
        try:
            return label_meant(written[0], self.options, self.description.gold_is)
        except ValueError:
            for other in written[1:]:
                if (letter := letter_of(other, alone=True)) and letter in self.options:
                    return letter
            raise

    def _grading(self, kind: Kind) -> Grading:
        is_measured = kind in ("length", "number")
        stated = _one_of(self.text("grading"), "grading", get_args(Grading)) or self.answer_type.grading
        grading: Grading = stated or self.description.grading.get(kind, "mra" if is_measured else "exact")
        if grading != "exact" and not (is_measured or kind == "count"):
            raise ValueError(f"the grading {grading} needs a number, and the kind is {kind}")
        return grading


def _open_answer(gold: str, question: str, kind: Kind | None, unit: str) -> golds.Fields:
    if kind == "length" and not unit:  # The gold or the question may name one.
        with suppress(ValueError):
            if (evident := checked_answer(gold, question=question))["kind"] == kind:
                return evident
    return checked_answer(gold, question=question, kind=kind, unit=unit)


def _one_of(value: str, field: str, allowed: Sequence[str]) -> Any:
    if value and value not in allowed:
        raise ValueError(f"the {field} {value!r} is none of {', '.join(allowed)}")
    return value or None


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return "/".join(map(_as_text, value))
    with suppress(OverflowError):
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
    return str(value).strip()
