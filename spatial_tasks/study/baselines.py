"""What is scored without a model: by guessing, by always giving the same answers, and from the words alone."""

from collections.abc import Sequence
from typing import NamedTuple

from spatial_metrics import grade
from spatial_metrics.baselines import best_constant, kind_name
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.checks.text_only import text_only_baseline
from spatial_tasks.conditions import get_condition
from spatial_tasks.record import Record


class Baselines(NamedTuple):
    scores: dict[str, float]
    """Each baseline's `score`."""
    constant_answers: dict[str, str | float]


def baselines_of(questions: Sequence[Record]) -> Baselines:
    benchmark, condition = get_benchmark(questions[0].benchmark), get_condition(questions[0].condition)
    winnable = list(filter(condition.a_constant_can_win, questions))
    constant, answers = best_constant(winnable) if winnable else (0.0, {})
    baselines = condition.chance_levels(questions) | {"best_constant": constant * (len(winnable) / len(questions))}
    is_plain = benchmark.is_defined_here and not (condition.has_rotations or benchmark.tests_the_wrapper)
    if is_plain and (text_only := text_only_baseline(questions)) is not None:
        baselines["text_only"] = text_only
    return Baselines(baselines, answers)


def constant_score(questions: Sequence[Record], metric: str) -> float | None:
    """Return what the answers that are best by `score` get in a metric. A judge's or a host's metric gives None."""
    benchmark, condition = get_benchmark(questions[0].benchmark), get_condition(questions[0].condition)
    is_released = benchmark.is_defined_here and metric in ("official_score", *benchmark.other_scores)
    if not (is_released or metric in ("score", "judged_score")):
        return None
    winnable, total = list(filter(condition.a_constant_can_win, questions)), 0.0
    answers = best_constant(winnable).answers if winnable else {}
    for question in winnable:
        answer = answers[kind_name(question)]
        reply = question.model_copy(update={"gold": answer}).target
        released = benchmark.released_scores(question, reply) if is_released else {}
        total += released.get(metric, grade(predicted=answer, gold=question.gold, grading=question.grading))
    return total / len(questions)
