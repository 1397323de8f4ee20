"""What the page shows of why one model fails."""

import math
from itertools import islice
from typing import NamedTuple

from spatial_tasks.present.diagnoses import confusion_table, estimate_table, findings_in_words
from spatial_tasks.present.tables import Table
from spatial_tasks.study.diagnosis import Diagnosis
from spatial_tasks.study.diagnosis.estimates import Estimates, reach_of
from spatial_tasks.study.diagnosis.examples import mistakes_of
from spatial_tasks.study.entries import Entry

_EXAMPLES = 6
_MOST_POINTS = 200


class Scatter(NamedTuple):
    name: str
    path: str
    """An SVG path of dots, in a square of 100."""
    reach: str


class Failing(NamedTuple):
    sentences: list[str]
    tables: list[Table]
    scatters: list[Scatter]
    examples: list[str]
    """The ids of some questions that it got wrong."""


def failing(entry: Entry, diagnosis: Diagnosis) -> Failing:
    return Failing(
        sentences=findings_in_words(diagnosis),
        tables=list(filter(None, (confusion_table([diagnosis]), estimate_table([diagnosis])))),
        scatters=list(map(_scatter, diagnosis.quantities)),
        examples=[mistake.question.id for mistake in islice(mistakes_of(entry), _EXAMPLES)],
    )


def _scatter(quantity: Estimates) -> Scatter:
    low, high = reach_of(quantity.points)

    def place(value: float) -> float:
        return 100 * math.log(min(high, max(low, value)) / low) / math.log(high / low)

    some_points = quantity.points[:: math.ceil(len(quantity.points) / _MOST_POINTS)]
    dots = (f"M{place(gold):.0f} {100 - place(value):.0f}h0" for gold, value in some_points)
    return Scatter(quantity.name, "".join(dots), f"{low:.3g} to {high:.3g}")
