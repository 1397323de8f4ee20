"""How far each tool can be trusted, as `perf/tool_errors` has measured it."""

import csv
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from pydantic import BaseModel

ERRORS_FILE = Path(__file__).with_name("tool_errors.csv")

_IMAGES = {"rooms": "rendered rooms", "photos": "street photos"}
_FEWEST_TO_TELL = 3


class ToolRecord(BaseModel, frozen=True):
    """One quantity that a tool gives, on one kind of image. The errors are None if it refused every case."""

    tool: str
    quantity: str
    images: str
    cases: int
    refused: float
    unit: str
    median: float | None = None
    mean: float | None = None
    guess: float | None = None
    """The mean error of the trivial guess, on the cases that the tool answered."""
    models: str = ""
    """The checkpoints that the tool rested on, joined by +."""

    @property
    def is_telling(self) -> bool:
        return round(self.cases * (1 - self.refused)) >= _FEWEST_TO_TELL

    @property
    def beats_the_guess(self) -> bool:
        return self.mean is not None and self.guess is not None and self.mean < self.guess


@cache
def measured_errors() -> tuple[ToolRecord, ...]:
    with ERRORS_FILE.open(encoding="utf-8") as file:
        rows = ({name: value for name, value in row.items() if value or name == "unit"} for row in csv.DictReader(file))
        return tuple(map(ToolRecord.model_validate, rows))


def withheld_tools() -> set[str]:
    """Return the tools that did no better than the trivial guess at something."""
    return {one.tool for one in measured_errors() if one.is_telling and not one.beats_the_guess}


def typical_error(tool: str, checkpoints: Collection[str]) -> str:
    """Return what a model is told of a tool's error, in a run that has these checkpoints."""
    records = [one for one in measured_errors() if one.tool == tool and one.is_telling]
    sentences = []
    for images, words in _IMAGES.items():
        if errors := [f"{one.quantity} off by {one.median:g}{one.unit}" for one in records if one.images == images]:
            sentences.append(f"In {words}: {'; '.join(errors)}.")
    is_alike = all(model in checkpoints for one in records for model in one.models.split("+") if model)
    opening = "Typical error (the median)" if is_alike else "Typical error (the median, with another model)"
    return " ".join([f"{opening}.", *sentences]) if sentences else ""


def as_markdown(records: Sequence[ToolRecord]) -> str:
    lines = ["| Tool | Quantity | Images | Cases | Refused | Median error | Mean error | Guess |"]
    lines.append("|---|---|---|--:|--:|--:|--:|--:|")
    for one in records:
        errors = ("" if value is None else f"{value:g}{one.unit}" for value in (one.median, one.mean, one.guess))
        cells = (f"`{one.tool}`", one.quantity, one.images, one.cases, f"{one.refused:.0%}", *errors)
        lines.append(f"| {' | '.join(map(str, cells))} |")
    return "\n".join(lines)
