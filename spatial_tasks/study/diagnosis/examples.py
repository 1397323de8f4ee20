"""The order in which a model's wrong answers are taken as examples. A seed decides it, and nobody's taste."""

import hashlib
from typing import NamedTuple

from spatial_metrics import grade
from spatial_tasks.record import Record
from spatial_tasks.study.entries import Entry


class Mistake(NamedTuple):
    question: Record
    reading: str | float


def mistakes_of(entry: Entry, seed: int = 0) -> list[Mistake]:
    """Return the questions on which its first run gave an answer that scores under a half, in the seed's order."""
    run = entry.first_run
    wrong = []
    for id_, value in run.readings.items():
        question = run.questions[id_]
        if value is None or run.values["score"][id_] >= 0.5:
            continue
        if grade(predicted=value, gold=question.gold, grading=question.grading) < 0.5:  # Or another rotation was wrong.
            wrong.append(Mistake(question, value))
    return sorted(wrong, key=lambda one: hashlib.sha256(f"{seed} {one.question.id}".encode(errors="replace")).digest())
