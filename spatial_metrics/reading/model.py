"""What the stages hand to each other."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, Protocol

from spatial_metrics.reading.text import ReplyText

Kind = Literal["choice", "yesno", "count", "number", "length", "phrase"]


@dataclass(frozen=True)
class Reading:
    value: str | int | float | None
    """An option's label, "yes" or "no", a number in the unit asked for, or None if there is no answer."""
    rule: str
    """The rule that decided, or why there is no answer."""
    span: tuple[int, int]
    """Where the answer stands in the reply. (0, 0) if there is none."""


class Rank(IntEnum):
    """How firmly a sentence puts a mention forward."""

    REJECTED = 0  # denied, supposed or asked about: never the answer
    ASIDE = 1  # given as a reason, a reference or a part
    PLAIN = 2
    STRESSED = 3  # labelled, in bold, or the result of a sum


@dataclass
class Mention:
    value: str | float | None
    """None for something that is offered as the answer and is not one: "A or C", or 240 pixels."""
    start: int
    end: int
    rank: Rank = Rank.PLAIN
    explicit: bool = False
    """An answer in its own right, such as a label or "yes", and not a word that prose might use anyway."""
    spread: float = 0
    """For a range, how far its ends are from `value`, which is its midpoint."""


Decision = tuple[str, Mention | None]
"""The name of the rule that decided, and what it found."""


class Finder(Protocol):
    """Finds one kind of answer."""

    numeric: bool
    question: str

    def whole(self, reply: str) -> str | float | None:
        """Return the value, if the reply is exactly an answer and nothing else."""

    def mentions(self, text: ReplyText, start: int, end: int) -> list[Mention]:
        """Return the ranked mentions in a sentence, or in the part of one that follows a cue, in order."""
