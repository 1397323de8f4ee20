"""A table as cells of text, and the ways in which numbers are written in them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace


class Figure(str):
    """A number that we formatted. It is set to the right, and a spreadsheet may take it for a number."""


class Score(Figure):
    """A score in percent, which each format sets with its interval, its spread over seeds and its marks."""

    limits: tuple[float, float] | None
    spread: float | None
    is_bold: bool
    marks: str

    @classmethod
    def of(
        cls, mean: float, *, limits: tuple[float, float] | None, spread: float | None, is_bold: bool, marks: str
    ) -> "Score":
        score = cls(percent(mean, 1))
        score.limits, score.spread, score.is_bold, score.marks = limits, spread, is_bold, marks
        return score

    @property
    def details(self) -> list[str]:
        limits = [f"[{percent(self.limits[0], 1)}, {percent(self.limits[1], 1)}]"] if self.limits else []
        return limits + [f"sd {percent(self.spread, 1)}"] * (self.spread is not None)


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = field(default_factory=list)
    label: str = ""
    """What LaTeX refers to it by."""
    rule_at: int | None = None
    """The first row of a second group, which a line sets apart."""

    @property
    def numeric(self) -> list[bool]:
        return [any(isinstance(row[number], Figure) for row in self.rows) for number in range(len(self.columns))]


def count(number: int) -> Figure:
    return Figure(f"{number:,}")


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(fraction: float | None, digits: int = 2, sign: str = "") -> Figure:
    return Figure("" if fraction is None else f"{100 * fraction:{sign}.{digits}f}")


def interval(limits: Sequence[float] | None, sign: str = "") -> Figure:
    return Figure(f"{percent(limits[0], 1, sign)} to {percent(limits[1], 1, sign)}" if limits else "unknown")


def p_value(value: float | None) -> Figure:
    return Figure("" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}")


WITH_INTERVALS = ", with its 95% confidence interval"
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace each control character, which could steer a terminal or turn the text around."""
    return _CONTROL.sub("\ufffd", text)


def without_intervals(table: Table) -> Table:
    def bare(cell: str) -> str:
        if not isinstance(cell, Score):
            return cell
        return Score.of(float(cell) / 100, limits=None, spread=cell.spread, is_bold=cell.is_bold, marks=cell.marks)

    notes = [note.replace(WITH_INTERVALS, "") for note in table.notes]
    return replace(table, rows=[list(map(bare, row)) for row in table.rows], notes=notes)
