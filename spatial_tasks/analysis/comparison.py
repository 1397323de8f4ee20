"""Whether one run is really better than another, question by question."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from pydantic import BaseModel

from spatial_metrics.uncertainty import holm, paired_difference
from spatial_tasks.analysis.agent_cost import AgentCost, agent_cost
from spatial_tasks.analysis.protocol import ProtocolDifference, differences, unknowns
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.logs.runs import Run
from spatial_tasks.record import Record
from spatial_tasks.scoring.aggregation import by_question, contribution
from spatial_tasks.scoring.judged import USES, with_judged_scores


class Difference(BaseModel, frozen=True):
    """A run's score less the baseline's, on the questions that they share."""

    n: int
    baseline_score: float
    run_score: float
    difference: float
    ci95: tuple[float, float] | None
    p_value: float | None
    p_adjusted: float | None


class Comparison(Difference, frozen=True):
    """Its `model_dump()` is what `spatial-tasks compare --json` prints for a pair of runs."""

    baseline: str
    run: str
    task: str
    metric: str
    is_gain_from_vision: bool
    is_gain_from_agent: bool
    agent: dict[str, AgentCost | None]
    """That of "baseline" and that of "run"."""
    protocol: list[ProtocolDifference]
    breakdowns: dict[str, dict[str, Difference]]
    gained: list[str]
    lost: list[str]
    notes: list[str]


D = TypeVar("D", bound=Difference)


class _Pair(NamedTuple):
    question: Record
    baseline: float
    other: float


def compare(runs: Sequence[Run], *, metric: str = "score", intersect: bool = False) -> list[Comparison]:
    """Compare each later run with the first. The overall p-values are adjusted for the number of comparisons."""
    if len(runs) < 2:
        raise SpatialTasksError(f"There is only one run here ({runs[0].name}). Give at least two.")
    return adjusted([compare_pair(runs[0], other, metric=metric, intersect=intersect) for other in runs[1:]])


def compare_pair(baseline: Run, other: Run, *, metric: str = "score", intersect: bool = False) -> Comparison:
    """Take `other` less `baseline`, but always sighted less blind, and an agent less its backbone."""
    if baseline.condition.shows_pictures > other.condition.shows_pictures or is_backbone(other, baseline):
        baseline, other = other, baseline
    pairs = _pairs(baseline, other, metric, intersect)
    return Comparison(
        **dict(_difference(pairs)),
        baseline=baseline.name,
        run=other.name,
        task=other.first.task,
        metric=metric,
        is_gain_from_vision=is_blind_twin(baseline, other),
        is_gain_from_agent=is_backbone(baseline, other),
        agent={"baseline": agent_cost(baseline.records), "run": agent_cost(other.records)},
        protocol=differences(baseline.records, other.records),
        breakdowns=_breakdowns(pairs),
        gained=[pair.question.id for pair in pairs if pair.other > pair.baseline],
        lost=[pair.question.id for pair in pairs if pair.other < pair.baseline],
        notes=_notes(baseline, other, len(pairs), intersect),
    )


def _breakdowns(pairs: Sequence[_Pair]) -> dict[str, dict[str, Difference]]:
    """Compare the runs in each category, as one family of tests."""
    breakdowns = get_benchmark(pairs[0].question.benchmark).breakdowns_of([pair.question for pair in pairs])
    groups = {
        (name, category): group
        for name, categories in breakdowns.items()
        for category in categories
        if (group := [pair for pair in pairs if pair.question.categories.get(name) == category])
    }
    found: dict[str, dict[str, Difference]] = {name: {} for name in breakdowns}
    for (name, category), row in zip(groups, adjusted(list(map(_difference, groups.values()))), strict=True):
        found[name][category] = row
    return found


def is_blind_twin(blind: Run, sighted: Run) -> bool:
    """Tell whether the two could be one model, and differ in nothing but the pictures."""
    models = [run.first.run and run.model and (run.model, run.first.run.checkpoint) for run in (blind, sighted)]
    one_model = models[0] == models[1] or not all(models)
    return one_model and not blind.condition.shows_pictures and sighted.first.condition is None


def is_backbone(plain: Run, agent: Run) -> bool:
    """Tell whether `plain` could be the model that `agent` has inside it, on the same task."""
    inside = agent.first.run and agent.first.run.backbone
    one_model = not (plain.model and agent.model) or plain.model.rpartition("/")[2] == (inside or "").rpartition("/")[2]
    return (
        one_model
        and plain.first.task == agent.first.task
        and not any(record.trace for record in plain.records)
        and any(record.trace for record in agent.records)
    )


def _pairs(baseline: Run, other: Run, metric: str, intersect: bool) -> list[_Pair]:
    if baseline.first.benchmark != other.first.benchmark:
        raise SpatialTasksError(
            f"{baseline.name} answers {baseline.first.task}, and {other.name} answers {other.first.task}. "
            "Compare runs of one benchmark: give --task, or the runs' own files."
        )
    first, second = (_questions(run, metric, answered_only=intersect) for run in (baseline, other))
    # Splits of one benchmark may use the same ids for different questions.
    shared = [id_ for id_, (question, _) in second.items() if id_ in first and _are_alike(first[id_][0], question)]
    if not shared:
        raise SpatialTasksError(f"{baseline.name} and {other.name} have no question in common. Check the files.")
    if not intersect and not len(first) == len(second) == len(shared):
        kept = set(shared)
        lacks = [
            f"{len(ids):,} of the {len(has):,} questions of {one.name} are not in {two.name} (first: {some(ids, 3)})"
            for has, one, two in ((first, baseline, other), (second, other, baseline))
            if (ids := [id_ for id_ in has if id_ not in kept])
        ]
        raise SpatialTasksError(
            f"Cannot pair these runs: {'; '.join(lacks)}. "
            f"Finish both, or compare the {len(shared):,} shared questions with --intersect. To join a run's shards or "
            "retries, give the folder that holds them all."
        )
    return [_Pair(second[id_][0], first[id_][1], second[id_][1]) for id_ in shared]


def _are_alike(one: Record, two: Record) -> bool:
    return one.media == two.media and (one.gold == two.gold or one.rotation != two.rotation)


def _questions(run: Run, metric: str, *, answered_only: bool) -> dict[str, tuple[Record, float]]:
    # A run with no unread reply has the judged score without a judge.
    records = with_judged_scores(run.records, ["reading"] * (metric == USES["reading"].metric))
    if metric not in records[0].scores:
        raise SpatialTasksError(f"{run.name} has no {metric}. Give --metric one of: {', '.join(records[0].scores)}.")
    values = by_question(run.first.condition, metric, (contribution(one, one.scores[metric]) for one in records))
    answered = by_question(None, "answered", (contribution(record, not record.failed) for record in records))
    questions = {record.id: record for record in sorted(records, key=lambda record: -record.rotation)}
    return {
        key[0]: (questions[key[0]], value) for key, value in values.items() if answered[key] == 1 or not answered_only
    }


def _difference(pairs: Sequence[_Pair]) -> Difference:
    baseline, other = [pair.baseline for pair in pairs], [pair.other for pair in pairs]
    found = paired_difference(first=other, second=baseline, clusters=[pair.question.cluster for pair in pairs])
    return Difference(
        n=found.n,
        baseline_score=sum(baseline) / found.n,
        run_score=sum(other) / found.n,
        difference=found.mean,
        ci95=found.ci95,
        p_value=found.p_value,
        p_adjusted=found.p_value,
    )


def adjusted(rows: Sequence[D]) -> list[D]:
    """Return the rows with `p_adjusted` worked out for them as one family of tests."""
    p_values = iter(holm([row.p_value for row in rows if row.p_value is not None]))
    return [row if row.p_value is None else row.model_copy(update={"p_adjusted": next(p_values)}) for row in rows]


def _notes(baseline: Run, other: Run, n: int, intersect: bool) -> list[str]:
    notes = []
    if unseen := unknowns(baseline.records, other.records):
        notes.append(f"The files do not record the {' or '.join(unseen)} of both runs, so those may differ too.")
    if n < (size := max(baseline.first.task_size, other.first.task_size)):
        notes.append(f"This compares {n:,} of the task's {size:,} questions.")
    for run in (baseline, other):
        if cost := agent_cost(run.records):
            notes.append(f"{run.name}: {cost.in_words()}")
        if failed := sum(record.failed for record in run.records):
            effect = (
                "are left out"
                if intersect
                else "score 0, which counts against it. `compare --intersect` leaves them out"
            )
            notes.append(f"{failed:,} requests of {run.name} failed, and {effect}.")
    return notes


def verdict(result: Comparison) -> str:
    points, p_value = 100 * result.difference, result.p_adjusted
    if p_value is None:
        return "These questions share one image or video, so the difference has no interval."
    clear = "" if p_value < 0.05 else " That is not clearly different from none."
    if result.is_gain_from_vision:
        return f"The gain from vision is {points:+.1f} points.{clear}"
    if result.is_gain_from_agent and (cost := result.agent["run"]):
        calls = cost.model_calls
        return (
            f"The agent's gain over its backbone is {points:+.1f} points, for {calls:.1f} times the model calls.{clear}"
        )
    if p_value >= 0.05:
        return f"{result.run} is not clearly better or worse than {result.baseline}."
    side = "better" if points > 0 else "worse"
    return f"{result.run} is {side} than {result.baseline}, by {abs(points):.1f} points."
