"""An entry: one model on one task. Its sampling seeds are averaged, and its test seeds are pooled.

A generated question's id and cluster name its scene, which no other test seed has. So pooling is a plain union.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import TypeVar

from spatial_metrics.uncertainty import Estimate, estimate_mean
from spatial_metrics.weights import Weights, weighted_mean
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.catalog.names import PREFIX
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.logs.naming import with_words
from spatial_tasks.logs.runs import Source
from spatial_tasks.record import Record
from spatial_tasks.scoring.aggregation import weights_of
from spatial_tasks.study.agent_cost import ToolUse
from spatial_tasks.study.baselines import baselines_of, chance_levels, constant_score
from spatial_tasks.study.scored_run import ScoredRun

T = TypeVar("T")
Seed = int | None
"""As a test seed, None stands for the one test of a task that is not generated."""
QuestionsById = Mapping[str, Record]


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    runs: tuple[ScoredRun, ...]
    """Those of one test seed answer the same questions."""
    ignored: frozenset[str] = frozenset()
    """The ids of questions that the runs answer, and that do not count."""
    _values: dict[str, Mapping[str, float]] = field(default_factory=dict, init=False, repr=False)
    _constants: dict[str, float | None] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def alone(cls, run: ScoredRun) -> "Entry":
        return cls(run.name, (run,))

    def on_test_seeds(self, seeds: Collection[Seed]) -> "Entry":
        runs = tuple(run for run in self.runs if run.source.test_seed in seeds)
        return self if runs == self.runs else replace(self, runs=runs)

    def without(self, ids: Iterable[str]) -> "Entry":
        dropped = frozenset(ids).intersection(self.questions)
        return replace(self, ignored=self.ignored | dropped) if dropped else self

    @property
    def first_run(self) -> ScoredRun:
        return self.runs[0]

    @property
    def source(self) -> Source:
        return self.first_run.source

    @property
    def has_own_scale(self) -> bool:
        """Whether a question must be right in each of several forms, so that its scores cannot stand beside others."""
        return self.source.condition.has_rotations

    @property
    def has_own_column(self) -> bool:
        """Whether its scores cannot stand beside the plain task's, as those on another scale or on some questions."""
        return self.has_own_scale or self.source.condition.leaves_out

    @property
    def scale(self) -> str:
        """Names the tasks whose scores may stand in one column: a task, and each condition that asks it all once."""
        return self.source.task if self.has_own_column else self.source.first.plain_task

    @property
    def column(self) -> str:
        """The heading that its score stands under. A subset's is not a task's name, and so has no published scores."""
        return self.source.titled(self.scale)

    @property
    def row(self) -> str:
        """Its row in a table. A condition that has a column of its own needs no row of its own."""
        return self.source.label if self.scale == self.source.task else self.name

    @cached_property
    def runs_by_test(self) -> dict[Seed, list[ScoredRun]]:
        return grouped(self.runs, lambda run: run.source.test_seed)

    @property
    def test_seeds(self) -> tuple[int, ...]:
        return tuple(seed for seed in self.runs_by_test if seed is not None)

    @cached_property
    def tests(self) -> dict[Seed, QuestionsById]:
        """The questions of each test seed."""
        tests: dict[Seed, QuestionsById] = {seed: runs[0].questions for seed, runs in self.runs_by_test.items()}
        if not self.ignored:
            return tests
        return {
            seed: {id_: question for id_, question in questions.items() if id_ not in self.ignored}
            for seed, questions in tests.items()
        }

    @cached_property
    def questions(self) -> QuestionsById:
        return _merged(list(self.tests.values()))

    @property
    def expected(self) -> int:
        """How many questions whole runs of its test seeds have."""
        return sum(runs[0].summary.expected for runs in self.runs_by_test.values())

    @property
    def is_partial(self) -> bool:
        return any(run.summary.is_partial for run in self.runs)

    @property
    def has_unknown_scenes(self) -> bool:
        """Whether it is from a host's log that does not show which questions share a scene."""
        if self.first_run.is_ours:
            return False
        return len({question.cluster for question in self.questions.values()}) == len(self.questions)

    @property
    def metrics(self) -> list[str]:
        return [name for name in self.first_run.values if all(name in run.values for run in self.runs)]

    @cached_property
    def failed(self) -> set[str]:
        """The questions with a failed request."""
        return {id_ for run in self.runs for id_ in run.failures} - self.ignored

    @cached_property
    def breakdowns(self) -> dict[str, dict[str, list[str]]]:
        """The ids of each category's questions, by breakdown. The categories are in the benchmark's order."""
        orders = get_benchmark(self.source.first.benchmark).breakdowns_of(self.questions.values())
        found: dict[str, dict[str, list[str]]] = {name: {one: [] for one in order} for name, order in orders.items()}
        for id_, question in self.questions.items():
            for name, category in question.categories.items():
                if name in found:
                    found[name].setdefault(category, []).append(id_)
        return {name: {one: ids for one, ids in groups.items() if ids} for name, groups in found.items()}

    def ids_in(self, breakdown: str, category: str) -> list[str]:
        return self.breakdowns.get(breakdown, {}).get(category, [])

    def check_metric(self, metric: str) -> None:
        if metric not in self.metrics:
            known = ", ".join(name for name in self.metrics if name in self.first_run.summary.scores)
            raise SpatialTasksError(
                f"{self.name} has no {metric} on {self.source.task}. Give --metric one of: {known}."
            )

    def values(self, metric: str) -> Mapping[str, float]:
        """Return each question's score, as a mean over the sampling seeds."""
        if metric not in self._values:
            self.check_metric(metric)
            self._values[metric] = _merged(
                [_mean_over([run.values[metric] for run in runs]) for runs in self.runs_by_test.values()]
            )
        return self._values[metric]

    @property
    def first_scores(self) -> Mapping[str, float]:
        """Each question's `score` as the runs stored it."""
        return _merged([_mean_over([run.first_scores for run in runs]) for runs in self.runs_by_test.values()])

    def weights(self, metric: str, ids: Iterable[str]) -> Weights:
        return weights_of(map(self.questions.__getitem__, ids), metric)

    def mean(self, metric: str, ids: Collection[str]) -> float:
        values = self.values(metric)
        return weighted_mean([values[id_] for id_ in ids], self.weights(metric, ids))

    def estimate(self, metric: str, ids: Collection[str]) -> Estimate:
        values, questions = self.values(metric), self.questions
        clusters = [questions[id_].cluster for id_ in ids]
        return estimate_mean([values[id_] for id_ in ids], clusters, weights=self.weights(metric, ids))

    def means_by_seed(self, metric: str, ids: Collection[str]) -> dict[Seed, float]:
        """Return each sampling seed's score, provided that each answers every test seed."""
        by_seed = grouped(self.runs, lambda run: run.source.seed)
        if any([run.source.test_seed for run in runs] != list(self.tests) for runs in by_seed.values()):
            return {}
        values = {seed: _merged([run.values[metric] for run in runs]) for seed, runs in by_seed.items()}
        weights = self.weights(metric, ids)
        return {seed: weighted_mean([own[id_] for id_ in ids], weights) for seed, own in values.items()}

    def share(self, name: str) -> float | None:
        """Return the share of its requests that are `unread`, `failed` or `truncated`, if every run tells."""
        shares = [getattr(run.summary, name) for run in self.runs]
        if None in shares:
            return None
        requests = [len(run.wordings) for run in self.runs]
        return float(sum(share * count for share, count in zip(shares, requests, strict=True)) / sum(requests))

    @property
    def poor_tool_use(self) -> ToolUse | None:
        """For an agent that often fell back or seldom measured, the shares of the first run in which it did."""
        return next((run.tool_use for run in self.runs if run.tool_use and run.tool_use.is_poor), None)

    def unread_share(self, ids: Collection[str]) -> float:
        """Return the share of the requests for these questions whose reply is unread."""
        chosen = set(ids)
        unread = sum(count for run in self.runs for id_, count in run.unread.items() if id_ in chosen)
        if not unread:
            return 0.0
        return unread / sum(run.requests[id_] for run in self.runs for id_ in chosen)

    @cached_property
    def baselines(self) -> dict[str, float]:
        """What is scored on its questions with no model."""
        if len(self.tests) == 1 and not self.ignored:
            return self.first_run.summary.baselines
        return baselines_of(list(self.questions.values())).scores

    def best_constant(self, metric: str, ids: Collection[str] | None = None) -> float | None:
        """Return what the best constant answers get in a metric, on all questions or on some."""
        if ids is not None and len(ids) < len(self.questions):
            return constant_score([self.questions[id_] for id_ in ids], metric)
        if metric == "score" and len(self.tests) == 1:
            return self.baselines["best_constant"]
        if metric not in self._constants:
            self._constants[metric] = constant_score(list(self.questions.values()), metric)
        return self._constants[metric]

    def chance(self, ids: Iterable[str]) -> float:
        return chance_levels([self.questions[id_] for id_ in ids])["chance"]


def are_alike(one: Record, two: Record, *, in_any_weighting: bool = False) -> bool:
    """Tell whether one id stands for one question. Splits of a benchmark may use it for different ones.

    A question that counts by another weighting is another, since no test of the two would be of both runs' scores.
    """
    if one is two:
        return True
    has_same_gold = one.gold == two.gold or one.rotation != two.rotation
    has_same_media = one.media == two.media or are_one_task_of_the_host(one, two)  # A host's log names no media.
    return has_same_media and has_same_gold and (in_any_weighting or one.weighting == two.weighting)


def are_one_task_of_the_host(one: Record, two: Record) -> bool:
    """Tell whether the host asked its own task in one run, and we asked that task in the other."""
    return f"{PREFIX}{one.task}" == two.task or f"{PREFIX}{two.task}" == one.task


def have_the_same_questions(one: QuestionsById, two: QuestionsById) -> bool:
    return one.keys() == two.keys() and all(are_alike(question, two[id_]) for id_, question in one.items())


def entries_of(runs: Iterable[ScoredRun]) -> list[Entry]:
    """Pool each model's runs of each task. Of one test seed, only those with the most questions are kept."""
    entries = []
    for group in grouped(runs, lambda run: (run.source.label, run.source.task)).values():
        answered = [run for run in group if run.summary.failed < 1] or group
        by_test = grouped(sorted(answered, key=_longest_first), lambda run: run.source.test_seed)
        kept = []
        for seed in sorted(by_test, key=lambda seed: seed or 0):
            longest = by_test[seed][0]
            kept += [run for run in by_test[seed] if have_the_same_questions(run.questions, longest.questions)]
        source = kept[0].source
        entries.append(Entry(with_words(source.label, [source.first.condition]), tuple(kept)))
    return entries


def runs_outside(entries: Iterable[Entry], runs: Iterable[ScoredRun]) -> list[ScoredRun]:
    kept = {run for entry in entries for run in entry.runs}
    return [run for run in runs if run not in kept]


K = TypeVar("K", bound=Hashable)


def grouped(things: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return dict(groups)


def _longest_first(run: ScoredRun) -> tuple[int, bool, int, str]:
    return -run.source.n, run.source.is_trial, run.source.seed or 0, run.name


def _mean_over(seeds: Sequence[Mapping[str, float]]) -> Mapping[str, float]:
    if len(seeds) == 1:
        return seeds[0]
    return {id_: fmean([seed[id_] for seed in seeds]) for id_ in seeds[0]}


def _merged(mappings: Sequence[Mapping[str, T]]) -> Mapping[str, T]:
    if len(mappings) == 1:
        return mappings[0]
    return {key: value for mapping in mappings for key, value in mapping.items()}
