"""Whether one entry is really better than another, question by question."""

from collections.abc import Sequence
from statistics import fmean
from typing import TypeVar

from pydantic import BaseModel

from spatial_metrics.uncertainty import holm, paired_difference
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.logs.facets import OF_THE_MODEL, differing
from spatial_tasks.logs.runs import Source
from spatial_tasks.study.agent_cost import AgentCost
from spatial_tasks.study.entries import Entry, are_alike
from spatial_tasks.study.protocol import (
    ProtocolDifference,
    differences,
    image_differences,
    pooled,
    prompt_differences,
)
from spatial_tasks.study.published import comparable_metric

LEVEL = 0.05
"""A difference is clear if its adjusted p-value is below this."""
_TIE = 1e-9  # Means over seeds may differ by rounding alone.


class Difference(BaseModel, frozen=True):
    """A run's score less the baseline's, on the questions that they share."""

    n: int
    baseline_score: float
    run_score: float
    difference: float
    ci95: tuple[float, float] | None
    p_value: float | None
    p_adjusted: float | None

    @property
    def is_clear(self) -> bool:
        return self.p_adjusted is not None and self.p_adjusted < LEVEL


class Comparison(Difference, frozen=True):
    """Its `model_dump()` is what `spatial-tasks compare --json` prints for a pair of runs."""

    baseline: str
    run: str
    task: str
    subset: str | None = None
    """How the questions were chosen, if they are a subset of the task."""
    metric: str
    is_gain_from_vision: bool
    is_gain_from_agent: bool
    best_constant: float | None
    """What the best constant answers get in the metric, on the same questions."""
    agent: dict[str, AgentCost | None]
    """That of "baseline" and that of "run"."""
    protocol: list[ProtocolDifference]
    breakdowns: dict[str, dict[str, Difference]]
    gained: list[str]
    lost: list[str]
    notes: list[str]
    files: dict[str, list[str]]
    """Those of "baseline" and those of "run"."""

    @property
    def title(self) -> str:
        return f"{self.task} (subset: {self.subset})" if self.subset else self.task

    @property
    def is_below_constant(self) -> bool:
        return self.best_constant is not None and max(self.baseline_score, self.run_score) < self.best_constant + _TIE


D = TypeVar("D", bound=Difference)


def compare_pair(baseline: Entry, other: Entry, *, metric: str = "score", intersect: bool = False) -> Comparison:
    """Take `other` less `baseline`, but always sighted less blind, and an agent less its backbone."""
    sees = [entry.source.condition.shows_images for entry in (baseline, other)]
    if sees[0] > sees[1] or is_backbone(other, baseline):
        baseline, other = other, baseline
    sides, ids = {"baseline": baseline, "run": other}, _shared(baseline, other, intersect)
    before, after = baseline.values(metric), other.values(metric)
    protocols = (pooled([run.protocol for run in entry.runs]) for entry in sides.values())
    wordings = baseline.runs[0].wordings, other.runs[0].wordings
    result = Comparison(
        **dict(difference(baseline, other, metric, ids)),
        baseline=baseline.name,
        run=other.name,
        task=other.source.task,
        subset=other.runs[0].summary.subset,
        metric=metric,
        is_gain_from_vision=is_blind_twin(baseline.source, other.source),
        is_gain_from_agent=is_backbone(baseline, other),
        best_constant=other.best_constant(metric, ids) if baseline.scale == other.scale else None,
        agent={side: entry.runs[0].summary.agent for side, entry in sides.items()},
        protocol=differences(*protocols) + prompt_differences(*wordings) + image_differences(*wordings),
        breakdowns=_breakdowns(baseline, other, metric, set(ids)),
        gained=[id_ for id_ in ids if after[id_] > before[id_] + _TIE],
        lost=[id_ for id_ in ids if after[id_] < before[id_] - _TIE],
        notes=_notes(baseline, other, len(ids), intersect),
        files={side: [str(f) for run in entry.runs for f in run.source.files] for side, entry in sides.items()},
    )
    return result.model_copy(update={"notes": result.notes + _warnings(result, baseline, other, ids)})


def difference(baseline: Entry, other: Entry, metric: str, ids: Sequence[str]) -> Difference:
    before, after = ([values[id_] for id_ in ids] for values in (baseline.values(metric), other.values(metric)))
    found = paired_difference(first=after, second=before, clusters=[other.questions[id_].cluster for id_ in ids])
    return Difference(
        n=found.n,
        baseline_score=sum(before) / found.n,
        run_score=sum(after) / found.n,
        difference=found.mean,
        ci95=found.ci95,
        p_value=found.p_value,
        p_adjusted=found.p_value,
    )


def adjusted(rows: Sequence[D]) -> list[D]:
    """Return the rows with `p_adjusted` worked out for them as one family of tests."""
    p_values = iter(holm([row.p_value for row in rows if row.p_value is not None]))
    return [row if row.p_value is None else row.model_copy(update={"p_adjusted": next(p_values)}) for row in rows]


def is_one_model(one: Source, two: Source) -> bool:
    """Tell whether two runs are known to have the same weights, from what they recorded or else by their names."""
    if not (one.model and two.model and one.first.run and two.first.run):
        return one.label == two.label
    of_weights = {"model", *OF_THE_MODEL, "revision", *one.first.run.arguments, *two.first.run.arguments}
    return of_weights.isdisjoint(differing([one.facets, two.facets]))


def is_blind_twin(blind: Source, sighted: Source) -> bool:
    """Tell whether the two are one model on one task, with and without the images."""
    is_its_task = sighted.first.condition is None and blind.first.plain_task == sighted.task
    return is_its_task and not blind.condition.shows_images and is_one_model(blind, sighted)


def is_backbone(plain: Entry, agent: Entry) -> bool:
    """Tell whether `plain` could be the model that `agent` has inside it, on the same task."""
    model, run = plain.source.model, agent.source.first.run
    inside = (run and run.backbone) or ""
    one_model = not (model and agent.source.model) or model.rpartition("/")[2] == inside.rpartition("/")[2]
    has_traces = [bool(entry.runs[0].summary.agent) for entry in (plain, agent)]
    return one_model and plain.source.task == agent.source.task and has_traces == [False, True]


def benchmark_of(entry: Entry) -> str:
    first = entry.source.first
    return first.benchmark if get_benchmark(first.benchmark).is_defined_here else first.task


def verdict(result: Comparison) -> str:
    points = 100 * result.difference
    if result.p_adjusted is None:
        return "These questions share one image or video, so the difference has no interval."
    if result.is_gain_from_vision:
        said = f"The gain from vision is {points:+.1f} points"
    elif result.is_gain_from_agent and (cost := result.agent["run"]):
        calls = f"{cost.model_calls:.1f} times the model calls"
        said = f"The agent's gain over its backbone is {points:+.1f} points, for {calls}"
    elif result.is_clear:
        said = (
            f"{result.run} is {'better' if points > 0 else 'worse'} than {result.baseline}, by {abs(points):.1f} points"
        )
    else:
        return f"{result.run} is not clearly better or worse than {result.baseline}."
    if not result.is_clear:
        return f"{said}. That is not clearly different from none."
    return f"{said}, but neither beats the best constant answer." if result.is_below_constant else f"{said}."


def _shared(baseline: Entry, other: Entry, intersect: bool) -> list[str]:
    """Return the ids of the questions to pair, or refuse runs that cannot be paired."""
    if benchmark_of(baseline) != benchmark_of(other):
        raise SpatialTasksError(
            f"{baseline.name} answers {baseline.source.task}, and {other.name} answers {other.source.task}. "
            "Compare runs of one benchmark: give --task, or the runs' own files."
        )
    first, second = baseline.questions, other.questions
    shared = [id_ for id_, question in second.items() if id_ in first and are_alike(first[id_], question)]
    if intersect:
        shared = [id_ for id_ in shared if id_ not in baseline.failed and id_ not in other.failed]
    if not shared:
        raise SpatialTasksError(f"{baseline.name} and {other.name} have no question in common. Check the files.")
    sides = ((baseline, other), (other, baseline))
    # What a condition does not ask is not lacking.
    if not intersect and any(
        len(one.questions) - len(shared)
        > sum(two.source.first.left_out.values()) * (one.source.task != two.source.task)
        for one, two in sides
    ):
        kept = set(shared)
        lacks = [
            f"{len(ids):,} of the {len(has):,} questions of {one.name} are not in {two.name} (first: {some(ids, 3)})"
            for has, one, two in ((first, baseline, other), (second, other, baseline))
            if (ids := [id_ for id_ in has if id_ not in kept])
        ]
        raise SpatialTasksError(
            f"Cannot pair these runs of {other.source.task}: {'; '.join(lacks)}. "
            f"Finish both, or compare the {len(shared):,} shared questions with --intersect. To join a run's shards or "
            "retries, give the folder that holds them all."
        )
    return shared


def _breakdowns(baseline: Entry, other: Entry, metric: str, shared: set[str]) -> dict[str, dict[str, Difference]]:
    """Compare the runs in each category, as one family of tests."""
    rows = {
        (name, category): difference(baseline, other, metric, kept)
        for name, categories in other.breakdowns.items()
        for category, ids in categories.items()
        if (kept := [id_ for id_ in ids if id_ in shared])
    }
    found: dict[str, dict[str, Difference]] = {name: {} for name in other.breakdowns}
    for (name, category), row in zip(rows, adjusted(list(rows.values())), strict=True):
        found[name][category] = row
    return found


def _notes(baseline: Entry, other: Entry, n: int, intersect: bool) -> list[str]:
    notes, firsts = [], [entry.source.first for entry in (baseline, other)]
    unseen = ["prompts"] * any(r.prompt is None for r in firsts) + ["generation settings"] * any(
        not r.run for r in firsts
    )
    if unseen:
        notes.append(f"The files do not record the {' or '.join(unseen)} of both runs, so those may differ too.")
    if subset := other.source.subset:
        notes.append(f"This compares a subset ({subset.rule}): {n:,} of the task's {firsts[1].task_size:,} questions.")
    elif n < (size := max(entry.runs[0].summary.expected for entry in (baseline, other))):
        notes.append(f"This compares {n:,} of the task's {size:,} questions.")
    for entry in (baseline, other):
        if len(entry.runs) > 1:
            notes.append(f"{entry.name} is the mean of {len(entry.runs)} seeds.")
        if cost := entry.runs[0].summary.agent:
            notes.append(f"{entry.name}: {cost.in_words()}")
        if failed := sum(run.failures.total() for run in entry.runs):
            effect = "score 0, which counts against it. `compare --intersect` leaves them out"
            notes.append(f"{failed:,} requests of {entry.name} failed, and {'are left out' if intersect else effect}.")
    if baseline.source.condition.has_rotations != other.source.condition.has_rotations:
        notes.append(
            "Only one of the two must be right in every form of a question, so their scores are on different scales."
        )
    if not get_benchmark(firsts[0].benchmark).is_defined_here:
        notes.append(f"{firsts[0].task} is not one of our tasks, so neither score is its official one.")
        if len({question.cluster for question in other.questions.values()}) == len(other.questions):
            notes.append("The logs do not show which questions share a scene, so the interval may be too narrow.")
    return notes


def _warnings(result: Comparison, baseline: Entry, other: Entry, ids: Sequence[str]) -> list[str]:
    """Say where a difference may not mean what it seems to."""
    notes = []
    if result.is_below_constant and result.best_constant:
        notes.append(
            f"Neither run beats the best constant answer, which scores {100 * result.best_constant:.1f}. "
            "A difference between them may be only a liking for the commonest answer."
        )
    theirs = comparable_metric(set(baseline.metrics) & set(other.metrics))
    if result.metric == "score" != theirs and result.is_clear:
        before, after = baseline.values(theirs), other.values(theirs)
        if (gap := fmean(after[id_] - before[id_] for id_ in ids)) * result.difference < 0:
            notes.append(
                f"By {theirs} the order is reversed ({100 * gap:+.1f} points), since that scorer reads or grades the "
                "same replies otherwise. `spatial-tasks score` shows how."
            )
    return notes
