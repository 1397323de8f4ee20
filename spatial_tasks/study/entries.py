"""An entry: one model on one task, with its seeds averaged. Tables rank entries, and comparisons pair them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.logs.naming import with_words
from spatial_tasks.logs.runs import Source
from spatial_tasks.record import Record
from spatial_tasks.study.baselines import constant_score
from spatial_tasks.study.scored_run import ScoredRun


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    runs: tuple[ScoredRun, ...]
    """One for each seed, all on the same questions."""
    _values: dict[str, dict[str, float]] = field(default_factory=dict, repr=False)
    _constants: dict[str, float | None] = field(default_factory=dict, repr=False)

    @classmethod
    def alone(cls, run: ScoredRun) -> "Entry":
        return cls(run.name, (run,))

    @property
    def source(self) -> Source:
        return self.runs[0].source

    @property
    def questions(self) -> dict[str, Record]:
        return self.runs[0].questions

    @property
    def metrics(self) -> list[str]:
        return [name for name in self.runs[0].values if all(name in run.values for run in self.runs)]

    @property
    def scale(self) -> str:
        """Names the tasks whose scores may stand in one column: a task, with each condition that asks it once."""
        return self.source.task if self.source.condition.has_rotations else self.source.first.plain_task

    @property
    def column(self) -> str:
        """The heading that its score stands under. A subset's is not a task's name, and so has no published scores."""
        return self.source.titled(self.scale)

    @cached_property
    def failed(self) -> set[str]:
        """The questions with a failed request."""
        return {id_ for run in self.runs for id_ in run.failures}

    @cached_property
    def breakdowns(self) -> dict[str, dict[str, list[str]]]:
        """The ids of each category's questions, by breakdown."""
        orders = get_benchmark(self.source.first.benchmark).breakdowns_of(self.questions.values())
        found = {name: defaultdict[str, list[str]](list, {one: [] for one in order}) for name, order in orders.items()}
        for id_, question in self.questions.items():
            for name, category in question.categories.items():
                if name in found:
                    found[name][category].append(id_)
        return {name: {one: ids for one, ids in groups.items() if ids} for name, groups in found.items()}

    def values(self, metric: str) -> dict[str, float]:
        """Return each question's score, as a mean over the seeds."""
        if metric not in self.metrics:
            known = ", ".join(name for name in self.metrics if name in self.runs[0].summary.scores)
            raise SpatialTasksError(
                f"{self.name} has no {metric} on {self.source.task}. Give --metric one of: {known}."
            )
        if len(self.runs) == 1:
            return self.runs[0].values[metric]
        if metric not in self._values:
            seeds = [run.values[metric] for run in self.runs]
            self._values[metric] = {id_: fmean([seed[id_] for seed in seeds]) for id_ in self.questions}
        return self._values[metric]

    def best_constant(self, metric: str, ids: Sequence[str] | None = None) -> float | None:
        """Return what the best constant answers get in a metric, on all questions or on some."""
        if ids is not None and len(ids) < len(self.questions):
            return constant_score([self.questions[id_] for id_ in ids], metric)
        if metric == "score":
            return self.runs[0].summary.baselines["best_constant"]
        if metric not in self._constants:
            self._constants[metric] = constant_score(list(self.questions.values()), metric)
        return self._constants[metric]

    def chance(self, ids: Iterable[str]) -> float:
        return self.source.condition.chance_levels([self.questions[id_] for id_ in ids])["chance"]


def are_alike(one: Record, two: Record) -> bool:
    """Tell whether one id stands for one question. Splits of a benchmark may use it for different ones."""
    return one is two or (one.media == two.media and (one.gold == two.gold or one.rotation != two.rotation))


def have_the_same_questions(one: dict[str, Record], two: dict[str, Record]) -> bool:
    return one.keys() == two.keys() and all(are_alike(question, two[id_]) for id_, question in one.items())


def entries_of(
    runs: Iterable[ScoredRun], apart: Callable[[Source], Hashable] = lambda _: None
) -> tuple[list[Entry], list[ScoredRun]]:
    """Pool each model's seeds on each task. Also return the runs left out, which `warn_of_left_out` explains."""
    groups: dict[Hashable, list[ScoredRun]] = defaultdict(list)
    for run in runs:
        groups[run.source.label, run.source.task, apart(run.source)].append(run)
    entries, left_out = [], []
    for group in groups.values():
        group.sort(
            key=lambda run: (
                run.summary.failed == 1,
                -run.source.n,
                run.source.is_trial,
                run.source.seed or 0,
                run.name,
            )
        )
        seeds = [run for run in group if have_the_same_questions(run.questions, group[0].questions)]
        seeds = [run for run in seeds if run.summary.failed < 1] or seeds
        left_out += [run for run in group if run not in seeds]
        entries.append(Entry(with_words(group[0].source.label, [group[0].source.first.condition]), tuple(seeds)))
    return entries, left_out


def warn_of_left_out(runs: Sequence[ScoredRun]) -> None:
    if runs:
        names = some(f"{run.name} on {run.source.task}" for run in runs)
        warn(f"left out {names}: another run of the model answers more questions, or other ones.")


def warn_of_gaps(entries: Sequence[Entry]) -> None:
    """Say which entries are not whole, for an output that has no room for notes."""
    if failed := [f"{entry.name} on {entry.source.task}" for entry in entries if entry.failed]:
        warn(f"some requests of {some(failed)} failed, and score 0.")
    if partial := [f"{e.name} on {e.source.task}" for e in entries if any(run.summary.is_partial for run in e.runs)]:
        warn(f"these are partial runs: {some(partial)}.")
