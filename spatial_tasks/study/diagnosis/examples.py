"""The order in which a model's wrong answers are taken as examples. A seed decides it, and nobody's taste."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from spatial_metrics import grade
from spatial_tasks.record import Record
from spatial_tasks.study.entries import Entry


class Mistake(NamedTuple):
    question: Record
    reading: str | float


def mistakes_of(entry: Entry, seed: int = 0) -> Iterator[Mistake]:
    """Yield the questions on which its first run gave an answer that scores under a half, in the seed's order."""
    run = entry.first_run
    missed = [id_ for id_, score in run.values["score"].items() if score < 0.5]
    for id_ in sorted(missed, key=lambda id_: hashlib.sha256(f"{seed} {id_}".encode(errors="replace")).digest()):
        if (value := run.readings.get(id_)) is None:
            continue
        question = run.questions[id_]
        if grade(predicted=value, gold=question.gold, grading=question.grading) < 0.5:  # Or another rotation was wrong.
            yield Mistake(question, value)
