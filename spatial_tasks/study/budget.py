"""What a run has cost, what its whole task would, and how many questions are needed."""

from collections import Counter
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from spatial_tasks.logs.recorded_tasks import task_at_hand
from spatial_tasks.logs.runs import Source
from spatial_tasks.study.precision import USUAL_POINTS, questions_for, with_shared_scenes
from spatial_tasks.study.projection import Load, Projection, loads_in, project
from spatial_tasks.study.summary import Summary
from spatial_tasks.study.usage import Prices, Spent, Usage
from spatial_tasks.tasks import Task

_FEWEST_QUESTIONS = 20


class QuestionsNeeded(BaseModel, frozen=True):
    """The questions that it takes for a 95% interval to reach so many points each way."""

    points: float
    for_a_score: int
    for_a_difference: int
    """From a model with as much spread, whose mistakes are unrelated. Shared mistakes lower it."""
    most_for_a_score: int | None
    """What a sample needs if all questions about a scene score alike. None if that is unknown, or if none would do."""
    most_for_a_difference: int | None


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
    points = points or (USUAL_POINTS if is_a_sample and source.is_trial and summary.n >= _FEWEST_QUESTIONS else ())
    task = task_at_hand(source.first) if is_a_sample and (spent or points) else None
    return Budget(
        usage=summary.usage and summary.usage.priced(prices),
        projection=_projection(source, summary, task, spent, prices) if is_a_sample and spent else None,
        precision=_needs(summary, points, task),
    )


def _needs(summary: Summary, points: Sequence[float], task: Task | None) -> list[QuestionsNeeded]:
    """Scores that do not vary, as when every request failed, say nothing of how many questions are needed."""
    if not (summary.score.stderr and (limits := summary.score.ci95)):
        return []
    scene_sizes = list(Counter(item.cluster for item in task.items.values()).values()) if task else None

    def most(questions: int) -> int | None:
        if not summary.missing:  # A whole run's interval allows for its scenes.
            return questions
        return with_shared_scenes(questions, scene_sizes) if scene_sizes else None

    least = {one: questions_for(one, summary.n, limits) for one in points}
    return [
        QuestionsNeeded(
            points=one,
            for_a_score=n,
            for_a_difference=2 * n,
            most_for_a_score=most(n),
            most_for_a_difference=most(2 * n),
        )
        for one, n in least.items()
    ]


def _projection(
    source: Source, summary: Summary, task: Task | None, spent: Mapping[str, Spent], prices: Prices | None
) -> Projection:
    breakdown, loads = None, dict[str, Load]()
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
