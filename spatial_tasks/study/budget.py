"""What a run has cost, what its whole task would, and how many questions are needed."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from spatial_tasks.logs.recorded_tasks import task_at_hand
from spatial_tasks.logs.runs import Source
from spatial_tasks.study.precision import USUAL_POINTS, questions_for
from spatial_tasks.study.projection import Load, Projection, loads_in, project
from spatial_tasks.study.summary import Summary
from spatial_tasks.study.usage import Prices, Spent, Usage


class QuestionsNeeded(BaseModel, frozen=True):
    """The questions that it takes for a 95% interval to reach so many points each way."""

    points: float
    for_a_score: int
    for_a_difference: int
    """From a model with as much spread, whose mistakes are unrelated. Shared mistakes lower it."""


class Budget(BaseModel, frozen=True):
    usage: Usage | None
    projection: Projection | None
    """For a partial run that has counts of tokens."""
    precision: list[QuestionsNeeded]


def budget_of(
    source: Source, summary: Summary, spent: Mapping[str, Spent], prices: Prices | None, points: Sequence[float]
) -> Budget:
    """`spent` has the tokens of each question. With no `points`, a trial gets the usual ones."""
    is_a_sample = bool(summary.missing) and summary.is_ours and not summary.verdict
    needs = []
    if limits := summary.score.ci95:
        for one in points or (USUAL_POINTS if is_a_sample and source.is_trial else ()):
            questions = questions_for(one, summary.n, limits)
            needs.append(QuestionsNeeded(points=one, for_a_score=questions, for_a_difference=2 * questions))
    return Budget(
        usage=summary.usage and summary.usage.priced(prices),
        projection=_projection(source, summary, spent, prices) if is_a_sample and spent else None,
        precision=needs,
    )


def _projection(source: Source, summary: Summary, spent: Mapping[str, Spent], prices: Prices | None) -> Projection:
    task, breakdown, loads = task_at_hand(source.first), None, dict[str, Load]()
    if task:
        breakdown, loads = loads_in(task)
    if source.subset:
        loads = {id_: load for id_, load in loads.items() if id_ in source.subset.ids}
    sees_questions = spent.keys() <= loads.keys()
    if not sees_questions:
        spent = {str(number): own for number, own in enumerate(spent.values())}
        breakdown, loads = None, dict.fromkeys(map(str, range(summary.n + summary.missing)), Load())
    whole, categories = project(loads, spent, prices)
    costliest_first = sorted(categories, key=lambda name: (-categories[name].input_tokens.value, name))
    return Projection(
        **dict(whole),
        breakdown=breakdown,
        categories={name: categories[name] for name in costliest_first if breakdown},
        sees_questions=sees_questions,
    )
