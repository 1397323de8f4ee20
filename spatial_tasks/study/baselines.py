"""What is scored without a model: by guessing, by always giving the same answers, and from the words alone."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from spatial_metrics import grade
from spatial_metrics.baselines import BestConstant, best_constant, kind_name
from spatial_metrics.weights import weighted_mean
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.checks.text_only import text_only_baseline
from spatial_tasks.conditions import get_condition
from spatial_tasks.record import Record
from spatial_tasks.scoring.aggregation import weights_of


class Baselines(NamedTuple):
    scores: dict[str, float]
    """Each baseline's `score`."""
    constant_answers: dict[str, str | float]


def baselines_of(questions: Sequence[Record]) -> Baselines:
    benchmark, condition = get_benchmark(questions[0].benchmark), get_condition(questions[0].condition)
    constant, answers = _best_constant(questions)
    baselines = chance_levels(questions) | {"best_constant": constant}
    is_plain = benchmark.is_defined_here and not (condition.has_rotations or benchmark.tests_the_wrapper)
    if is_plain and (text_only := text_only_baseline(questions, weights_of(questions))) is not None:
        baselines["text_only"] = text_only
    return Baselines(baselines, answers)


def chance_levels(questions: Sequence[Record]) -> dict[str, float]:
    """Return what guessing gets in `score`, under each name that the questions' condition has for it."""
    levels_of = get_condition(questions[0].condition).chance_levels
    if (weights := weights_of(questions)) is None:
        return levels_of(questions)
    levels = [levels_of([question]) for question in questions]
    return {name: weighted_mean([own[name] for own in levels], weights) for name in levels[0]}


def _best_constant(questions: Sequence[Record]) -> BestConstant:
    """Choose the answers on the questions that a constant can win. The others keep their weight, and score 0."""
    winnable, whole = _winnable(questions, "score")
    if not winnable:
        return BestConstant(0.0, {})
    weights = [weight for _, weight in winnable]
    score, answers = best_constant([question for question, _ in winnable], weights)
    return BestConstant(score * (math.fsum(weights) / whole), answers)


def _winnable(questions: Sequence[Record], metric: str) -> tuple[list[tuple[Record, float]], float]:
    """Return each question that a constant can win with its weight in a metric, and the weight of all questions."""
    can_win = get_condition(questions[0].condition).a_constant_can_win
    weights = weights_of(questions, metric) or [1] * len(questions)
    return [(one, weight) for one, weight in zip(questions, weights, strict=True) if can_win(one)], math.fsum(weights)


def constant_score(questions: Sequence[Record], metric: str) -> float | None:
    """Return what the answers that are best by `score` get in a metric. A judge's or a host's metric gives None."""
    benchmark = get_benchmark(questions[0].benchmark)
    is_released = not benchmark.is_marked_by_a_host and metric in ("official_score", *benchmark.other_scores)
    if not (is_released or metric in ("score", "judged_score")):
        return None
    winnable, whole = _winnable(questions, metric)
    answers, total = _best_constant(questions).answers, 0.0
    for question, weight in winnable:
        answer = answers[kind_name(question)]
        reply = question.model_copy(update={"gold": answer}).target
        released = benchmark.released_scores(question, reply) if is_released else {}
        total += weight * released.get(metric, grade(predicted=answer, gold=question.gold, grading=question.grading))
    return total / whole
