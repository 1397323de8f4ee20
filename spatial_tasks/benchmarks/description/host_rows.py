"""Read a row of a host's data set or log. It has the prompt as `input`, and the gold as `target`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from spatial_metrics.golds import letter_of, wanted_by, without_markup
from spatial_tasks.benchmarks.common import golds
from spatial_tasks.benchmarks.description import Description, FieldMap
from spatial_tasks.benchmarks.description.cells import Cells
from spatial_tasks.benchmarks.description.proposal import USUAL_CATEGORIES, USUAL_NAMES
from spatial_tasks.benchmarks.description.rows import DescribedRow
from spatial_tasks.files.text import Row

# Keys of an Item's `raw`.
HOST_SCORE, HOST_METRIC = "host_score", "host_metric"
IS_OFFICIAL = "is_official"
"""Present where the host's marks, weighted as the Record says, give the host's overall."""
UNKNOWN_KIND = "unknown_kind"
"""Present where only the host can grade a question."""

_USUAL = FieldMap(
    question="question|input",
    prompt="input",
    options=USUAL_NAMES["options"],
    gold="target|gt_content|ground_truth|gt_answer|gt|gold|answer",
    categories={name: name for name in USUAL_CATEGORIES},
    cluster=f"{USUAL_NAMES['cluster']}|video|video_path|image_path|input_media.0",
)
_MOST_WORDS = 4  # A longer gold is a sentence, which no exact match can grade.
_ASKS_FOR_A_NUMBER = re.compile(r"(?i)\b(?:number|digit|integer|value|count|many|sum|total)\b|\d ?[-+*/=] ?\d")
_MARK = re.compile(r"(?i)(?:is_)?correct|score|acc(?:uracy)?|hit|exact_match|mra(?:\W.*)?")
_METRIC = re.compile(r"(?:^|[\W_])(?:acc|accuracy|score|match|correct|mra|f1|em|anls|iou|overall)(?:$|[\W_])")


class HostRow(DescribedRow):
    def __init__(self, row: Row, description: Description) -> None:
        super().__init__(row, description, _USUAL)

    @property
    def usual_categories(self) -> dict[str, str]:
        return self.categories_at({name: name for name in USUAL_CATEGORIES if isinstance(self.cells.get(name), str)})

    @property
    def scene(self) -> str:
        value = self.value("cluster")
        return "" if value is None else f"scene {self.text('cluster')}"

    def answer(self) -> golds.Fields:
        if self.answer_type.kind == "marked_by_the_host":
            raise ValueError("only the host can grade it")
        gold = without_markup(self.text("gold"))
        if self.description.fields and not self.options and (letter := letter_of(gold, alone=True)):
            return golds.choice(letter, {})  # The options may be in the image.
        if not self.options and (gold.startswith("(") or len(gold.split()) > _MOST_WORDS):
            raise ValueError(f"the gold {gold!r:.60} is no option, number or short phrase")
        fields = super().answer()
        if fields["kind"] == "count" and fields["gold"] <= 1 and not self._asks_for_a_number():
            raise ValueError(f"the gold {gold!r} may be a count, or a label such as 1 for true")
        return fields

    def unknown_answer(self) -> golds.Fields:
        """Return the fields of a question that we cannot grade. It then needs the host's mark."""
        return {"kind": "phrase", "gold": self.text("gold")}

    def _asks_for_a_number(self) -> bool:
        is_stated = self.answer_type.kind == "count"
        return is_stated or wanted_by(self.question) == "count" or bool(_ASKS_FOR_A_NUMBER.search(self.question))


def described_ids(rows: Sequence[HostRow]) -> list[str] | None:
    """Return the rows' own ids, or None unless they tell all of the rows apart."""
    ids = [row.id for row in rows]
    is_distinct = len({(row.id, row.text("rotation")) for row in rows}) == len(rows)
    return ids if all(ids) and is_distinct else None


def is_name_of_a_mark(name: str) -> bool:
    return bool(_MARK.fullmatch(name))


def mark_in(metric: str, value: object, place: Any = None) -> float | None:
    """Return the host's mark for a reply, from what its scorer gave for a metric. `place` is the described `mark`."""
    if not isinstance(value, dict):
        return fraction(value) if _METRIC.search(metric) or is_name_of_a_mark(metric) else None
    cells = Cells(value).alternatives(place) if place else (v for k, v in value.items() if is_name_of_a_mark(str(k)))
    return next((mark for mark in map(fraction, cells) if mark is not None), None)


def fraction(value: Any, largest: float = 1) -> float | None:
    with suppress(TypeError, ValueError):
        number = float({"true": 1, "false": 0}.get(str(value).lower(), value))
        return number if 0 <= number <= largest else None
    return None
