"""Scores that need no model."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from spatial_metrics.grading import Grading, grade
from spatial_metrics.reading import Kind
from spatial_metrics.weights import Weights

_Gold = tuple[str | float, Grading]


class Question(Protocol):
    """What a baseline needs to know about a question."""

    @property
    def kind(self) -> Kind: ...
    @property
    def options(self) -> Mapping[str, str] | None: ...
    @property
    def unit(self) -> str | None: ...
    @property
    def gold(self) -> str | float: ...
    @property
    def grading(self) -> Grading: ...


class BestConstant(NamedTuple):
    score: float
    answers: dict[str, str | float]  # by kind of question, such as "choice" or "length (m)"


def chance(questions: Sequence[Question]) -> float:
    """Return the expected score of uniform guessing. Open questions score 0."""
    return math.fsum(map(_chance_of, questions)) / len(questions)


def _chance_of(question: Question) -> float:
    if question.options:
        return 1 / len(question.options)
    return 0.5 if question.kind == "yesno" else 0.0


def best_constant(questions: Sequence[Question], weights: Weights = None) -> BestConstant:
    """Return the score of always giving one answer per kind of question and unit.

    Each answer is the best of that kind's golds, picked with hindsight on these same questions.
    """
    weights = [1] * len(questions) if weights is None else weights
    golds: dict[str, dict[_Gold, list[float]]] = defaultdict(lambda: defaultdict(list))
    for question, weight in zip(questions, weights, strict=True):
        golds[kind_name(question)][question.gold, question.grading].append(weight)
    best = {name: _best_answer({gold: math.fsum(own) for gold, own in golds[name].items()}) for name in sorted(golds)}
    total = math.fsum(points for points, _ in best.values())
    return BestConstant(total / math.fsum(weights), {name: answer for name, (_, answer) in best.items()})


def kind_name(question: Question) -> str:
    """Return the key of the constant answer that a question is given."""
    return f"{question.kind} ({question.unit})" if question.unit else question.kind


def _best_answer(golds: Mapping[_Gold, float]) -> tuple[float, str | float]:
    # A number scores only against golds within a factor of 2, or of the same value.
    numbers = sorted((key for key in golds if not isinstance(key[0], str)), key=lambda key: abs(float(key[0])))
    sizes = [abs(float(gold)) for gold, _ in numbers]

    def points(answer: str | float) -> float:
        if isinstance(answer, str):
            near = [key for key in golds if key[0] == answer]
        else:
            near = numbers[bisect_left(sizes, abs(answer) / 2.01) : bisect_right(sizes, abs(answer) * 2.01)]
        return math.fsum(golds[key] * grade(predicted=answer, gold=key[0], grading=key[1]) for key in near)

    answer = max(sorted({gold for gold, _ in golds}, key=str), key=points)
    return points(answer), answer
