"""A table of typed cells, which each writer sets for itself, and the ways in which numbers are written."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from spatial_tasks.study.agent_cost import FEWEST_MEASURED, MOST_FALLBACKS
from spatial_tasks.study.cells import MUCH_UNREAD

PARTIAL, FAILED, UNRANKED, UNREAD, UNAIDED = "†", "‡", "§", "¶", "‖"
UNREAD_LEGEND = f"{UNREAD} In over {MUCH_UNREAD:.0%} of the replies no answer could be read, and those get 0 in score."
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Figure(str):
    """A number in words, for a sentence. A table sets it to the right."""


ABSENT = Figure("-")
"""Stands for a score that a run does not have."""


def count(number: int) -> Figure:
    return Figure(f"{number:,}")


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {plural or noun + 's'}"


def points_each_way(points: float) -> str:
    return "±1 point" if points == 1 else f"±{points:g} points"


def percent(fraction: float | None, digits: int = 2, sign: str = "") -> Figure:
    return Figure("" if fraction is None else f"{100 * fraction:{sign}.{digits}f}")


def interval(limits: Sequence[float] | None, sign: str = "") -> Figure:
    if not limits:
        return Figure("unknown")
    low, high = limits
    return Figure(f"{percent(low, 1, sign)} to {percent(high, 1, sign)}")


def p_value(value: float | None) -> Figure:
    if value is None:
        return Figure()
    return Figure("<0.001" if value < 0.001 else f"{value:.3f}")


def p_equals(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def listed(things: Iterable[object]) -> str:
    """Join things as in "a, b and c"."""
    *others, last = map(str, things)
    return f"{', '.join(others)} and {last}" if others else last


def printable(text: str) -> str:
    """Replace each control character, which could steer a terminal or turn the text around."""
    return _CONTROL.sub("\ufffd", text)


class Number:
    """A cell that holds a number. `str` gives it for people."""

    def for_sheet(self) -> str:
        """Return it as a spreadsheet reads a number."""
        return str(self)


@dataclass(frozen=True)
class Count(Number):
    value: int

    def __str__(self) -> str:
        return count(self.value)

    def for_sheet(self) -> str:
        return str(self.value)


@dataclass(frozen=True)
class Plain(Number):
    """A number in as few digits as it needs."""

    value: float | None

    def __str__(self) -> str:
        return "" if self.value is None else f"{self.value:g}"


@dataclass(frozen=True)
class Percent(Number):
    fraction: float | None
    digits: int = 2
    sign: str = ""

    def __str__(self) -> str:
        return percent(self.fraction, self.digits, self.sign)


@dataclass(frozen=True)
class PValue(Number):
    value: float | None

    def __str__(self) -> str:
        return p_value(self.value)


@dataclass(frozen=True)
class Interval:
    limits: tuple[float, float] | None
    sign: str = ""

    def __str__(self) -> str:
        return interval(self.limits, self.sign)


@dataclass(frozen=True)
class Score(Number):
    """A score in percent, which each writer sets with its interval, its spread over seeds and its marks."""

    mean: float
    limits: tuple[float, float] | None = None
    spread: float | None = None
    seeds: int = 1
    is_bold: bool = False
    is_partial: bool = False
    has_failures: bool = False
    is_ranked: bool = True
    is_largely_unread: bool = False
    is_unaided: bool = False

    def __str__(self) -> str:
        return percent(self.mean, 1)

    @property
    def marks(self) -> str:
        applies = {
            PARTIAL: self.is_partial,
            FAILED: self.has_failures,
            UNRANKED: not self.is_ranked,
            UNREAD: self.is_largely_unread,
            UNAIDED: self.is_unaided,
        }
        return "".join(mark for mark in applies if applies[mark])

    @property
    def details(self) -> list[str]:
        details = []
        if self.limits:
            low, high = self.limits
            details.append(f"[{percent(low, 1)}, {percent(high, 1)}]")
        if self.spread is not None:
            details.append(f"sd {percent(self.spread, 1)}")
        return details


Content = str | Number | Interval
"""What a cell holds."""


@dataclass(frozen=True)
class Legend:
    """What a table's Scores are of. Its words follow from those cells, and from how the writer marks the best."""

    metric: str
    correction: str = "Holm's correction"

    def in_words(self, scores: Sequence[Score], top_mark: str) -> list[str]:
        limits = ", with its 95% confidence interval" if any(score.limits for score in scores) else ""
        notes = [f"Each cell has {self.metric} in percent{limits}."]
        if seeds := sorted({score.seeds for score in scores if score.spread is not None}):
            notes.append(f"A cell with a standard deviation (sd) is the mean of {' or '.join(map(str, seeds))} seeds.")
        has_unranked = not all(score.is_ranked for score in scores)
        if any(score.is_bold for score in scores):
            best = "the best ranked model" if has_unranked else "the best model"
            tests = f"paired tests with {self.correction}"
            notes.append(f"{top_mark} marks {best} and those not clearly worse, by {tests}.")
        if any(score.is_partial for score in scores):
            notes.append(f"{PARTIAL} A partial run, which lacks some of the benchmark's questions.")
        if any(score.has_failures for score in scores):
            notes.append(f"{FAILED} Some requests failed, and score 0.")
        if has_unranked:
            notes.append(f"{UNRANKED} Not ranked, since another model answers more questions, or other ones.")
        if any(score.is_largely_unread for score in scores):
            notes.append(UNREAD_LEGEND)
        if any(score.is_unaided for score in scores):
            notes.append(
                f"{UNAIDED} The agent fell back to the plain prompt on over {MOST_FALLBACKS:.0%} of the questions, or "
                f"used a tool's result on under {FEWEST_MEASURED:.0%}."
            )
        return notes


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Content]]
    notes: Sequence[str] = field(default_factory=list)
    legend: Legend | None = None
    label: str = ""
    """What LaTeX refers to it by."""
    rule_at: int | None = None
    """The first row of a second group, which a line sets apart."""

    @property
    def numeric(self) -> list[bool]:
        kinds = (Number, Interval, Figure)
        return [any(isinstance(row[number], kinds) for row in self.rows) for number in range(len(self.columns))]

    @property
    def scores(self) -> list[Score]:
        return [cell for row in self.rows for cell in row if isinstance(cell, Score)]

    def explanation(self, top_mark: str = "Bold") -> list[str]:
        """Return its legend and its notes, for a writer that shows the best scores with `top_mark`."""
        legend = self.legend.in_words(self.scores, top_mark) if self.legend else []
        return [*legend, *self.notes]


def lines_of_a_heading(text: str, table: Table) -> list[str]:
    """Break a long heading over scores, so that it does not widen the whole table."""
    return textwrap.wrap(text, 14, break_long_words=False, break_on_hyphens=False) if table.scores else [text]


def without_intervals(table: Table) -> Table:
    rows = [[replace(cell, limits=None) if isinstance(cell, Score) else cell for cell in row] for row in table.rows]
    return replace(table, rows=rows)


def own_heading(heading: str, taken: Iterable[str], addition: str) -> str:
    """Return a heading of ours that no task or category has, whatever users call those."""
    taken = set(taken)
    while heading in taken:
        heading = f"{heading} ({addition})"
    return heading
