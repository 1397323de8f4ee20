"""A run's scores, with their uncertainty and the baselines that they should be read against."""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from typing import Any

from pydantic import BaseModel, Field, model_serializer

from spatial_metrics.classification import macro_scores
from spatial_metrics.uncertainty import Estimate
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.benchmarks.base import Verdict
from spatial_tasks.catalog.specs import get_spec, task_names
from spatial_tasks.conditions import get_condition
from spatial_tasks.logs.runs import Subset
from spatial_tasks.record import Record
from spatial_tasks.scoring.aggregation import estimates, truncated_share
from spatial_tasks.study import notes, run_notes
from spatial_tasks.study.agent_cost import AgentCost, agent_cost
from spatial_tasks.study.baselines import Baselines, baselines_of
from spatial_tasks.study.notes import Note
from spatial_tasks.study.published import Neighbours, neighbours
from spatial_tasks.study.usage import Usage, usage_of


class Scores(BaseModel, frozen=True):
    """Means over the questions that were answered, in a whole run or in one category."""

    n: int
    scores: dict[str, Estimate] = Field(exclude=True)
    """`score`, `official_score`, and every other metric that has an interval."""
    shares: dict[str, float] = Field(exclude=True)
    """The metrics that have none."""

    @property
    def score(self) -> Estimate:
        return self.scores["score"]

    @property
    def means(self) -> dict[str, float]:
        return {name: estimate.mean for name, estimate in self.scores.items()} | self.shares

    @model_serializer(mode="wrap")
    def _with_a_key_for_each_metric(self, fields: Callable[["Scores"], dict[str, Any]]) -> dict[str, Any]:
        flat: dict[str, Any] = {}
        for name, estimate in self.scores.items():
            prefix = "" if name == "score" else f"{name}_"
            flat |= {name: estimate.mean, f"{prefix}stderr": estimate.stderr, f"{prefix}ci95": estimate.ci95}
        flat.setdefault("official_score", None)  # Not every run has one.
        return flat | self.shares | fields(self)


class Summary(Scores, frozen=True, arbitrary_types_allowed=True):
    """With its notes in words, its `model_dump()` is what `spatial-tasks score --json` prints."""

    task: str
    is_ours: bool = Field(exclude=True)
    """False for a benchmark that is known only from a host's log."""
    model: str | None
    condition: str | None
    subset: str | None = None
    """How the questions were chosen, if the scores are of a subset of the task."""
    task_version: int
    reader_version: int | None
    data_revision: str
    left_out_by_reason: dict[str, int] = {}
    """How many questions the condition cannot ask. They count in none of the numbers below."""
    settings: dict[str, int | bool | str]
    missing: int
    """How many questions of the run's copy of the data have no reply."""
    expected: int
    """How many questions the benchmark has. That is more than `n` and `missing` if the copy lacked some."""
    is_partial: bool = Field(exclude=True)
    complete: bool
    unread: float
    failed: float
    truncated: float | None
    baselines: dict[str, float]
    best_constant_answers: dict[str, str | int | float]
    breakdowns: dict[str, dict[str, Scores]]
    verdict: Verdict | None
    published: Neighbours | None
    agent: AgentCost | None
    usage: Usage | None
    notes: list[Note | str] = Field([], exclude=True)
    """Those that a benchmark, a condition or a log supplies are in its own words."""


def summarise(
    records: Sequence[Record],
    from_logs: Sequence[str] = (),
    subset: Subset | None = None,
    baselines: Baselines | None = None,
) -> Summary:
    """Summarise a run, or its Records in a `subset`.

    `from_logs` are notes on it from outside its Records. `baselines` are those of its questions, if they are known.
    """
    first, overall = records[0], _scores(records)
    benchmark, condition = get_benchmark(first.benchmark), get_condition(first.condition)
    baselines = baselines or baselines_of(list({record.id: record for record in records}.values()))
    macro = {}
    if benchmark.labels and not condition.has_rotations:
        macro = macro_scores(((record.gold, record.reading.value) for record in records), benchmark.labels)._asdict()
    size = subset.size if subset else first.task_size
    missing, failed = size - overall.n, sum(record.failed for record in records)
    expected = size + _expected_size(first) - first.task_size
    # The size of another benchmark may be unknown, and then only --limit shows that a run is partial.
    was_cut = not benchmark.is_defined_here and bool(first.run and first.run.limit == first.task_size)
    is_partial = overall.n < expected or was_cut or bool(run_notes.lacking_a_rotation(records))
    summary = Summary(
        **first.model_dump(
            include={"task", "condition", "task_version", "reader_version", "data_revision", "settings"}
        ),
        is_ours=benchmark.is_defined_here,
        model=first.run.model if first.run else None,
        left_out_by_reason=first.left_out,
        subset=subset.rule if subset else None,
        n=overall.n,
        scores=overall.scores,
        shares=overall.shares | {f"macro_{name}": value for name, value in macro.items()},
        missing=missing,
        expected=expected,
        is_partial=is_partial,
        complete=not (is_partial or failed),
        unread=sum(record.unread for record in records) / len(records),
        failed=failed / len(records),
        truncated=truncated_share(records),
        baselines=baselines.scores,
        best_constant_answers=baselines.constant_answers,
        breakdowns={
            name: _breakdown(records, name, order, overall.means)
            for name, order in benchmark.breakdowns_of(records).items()
        },
        verdict=benchmark.verdict(records),
        published=neighbours(first.task, overall.means, is_whole=not (is_partial or subset)),
        agent=agent_cost(records),
        usage=usage_of(records),
    )
    return summary.model_copy(update={"notes": _notes(summary, records, from_logs)})


def _expected_size(first: Record) -> int:
    """Return the benchmark's own size, unless the run's copy of it is whole as far as we can tell."""
    if first.task not in task_names():
        return first.task_size
    spec = get_spec(first.task)
    # The owner of a task may have added questions since, and a user's task may have had a name that is now ours.
    if first.benchmark == "items" and (spec.benchmark, spec.version) != ("items", first.task_version):
        return first.task_size
    rows = spec.rows - sum(first.left_out.values())
    leeway = 0.01 * spec.rows if spec.rows_inferred else 0
    return rows if rows - first.task_size > leeway else first.task_size


def _scores(records: Sequence[Record], only: Container[str] | None = None) -> Scores:
    found = {name: estimate for name, estimate in estimates(records).items() if only is None or name in only}
    plain = [name for name in get_condition(records[0].condition).metrics if not name.endswith("score")]
    shares = {name: found.pop(name).mean for name in plain if name in found}
    return Scores(n=len({record.id for record in records}), scores=found, shares=shares)


def _breakdown(
    records: Sequence[Record], name: str, order: Sequence[str], metrics: Container[str]
) -> dict[str, Scores]:
    groups: dict[str, list[Record]] = defaultdict(list, {category: [] for category in order})
    for record in records:
        if name in record.categories:
            groups[record.categories[name]].append(record)
    return {category: _scores(group, metrics) for category, group in groups.items() if group}


def _notes(summary: Summary, records: Sequence[Record], from_logs: Sequence[str]) -> list[Note | str]:
    benchmark = get_benchmark(records[0].benchmark)
    found: list[Note | str] = []
    if summary.verdict:  # Its score means little, and so do the notes on that.
        if truncation := run_notes.truncation_of(records):
            found.append(truncation)
        found.append(notes.WrapperVerdict(summary.verdict))
    else:
        found += _about_the_size(summary, records)
        found += run_notes.about_the_replies(records)
        found += run_notes.about_the_protocol(records)
        found += run_notes.about_the_weights(records[0], summary.scores)
        found += get_condition(summary.condition).notes(_plain_shares(summary, records), summary.n)
        found += run_notes.about_the_score(records, summary.scores, summary.baselines)
        found += [notes.AboutBreakdowns(one) if one == benchmark.note else one for one in benchmark.notes(records)]
        found += from_logs
        found += run_notes.about_the_judge(records)
    found += run_notes.about_an_export(records, is_probe=benchmark.tests_the_wrapper)
    if summary.agent:
        found.append(notes.AgentSpent(summary.agent))
    return found


def _plain_shares(summary: Summary, records: Sequence[Record]) -> dict[str, float]:
    """Return the shares with no weights, since a condition's notes make counts of questions from them."""
    if not (records[0].weighting and summary.shares):
        return summary.shares
    return _scores([record.model_copy(update={"weighting": ()}) for record in records]).shares


def _about_the_size(summary: Summary, records: Sequence[Record]) -> list[Note]:
    first, size = records[0], summary.n + summary.missing
    found: list[Note] = []
    if summary.subset:
        found.append(notes.OfASubset(summary.subset, size, first.task_size))
    if summary.missing:
        found.append(notes.Unanswered(summary.missing, size))
    if summary.expected > size:
        unasked = sum(first.left_out.values())
        found.append(notes.ShortCopyOfTheData(first.task_size + unasked, _expected_size(first) + unasked))
    if summary.is_partial and summary.n == summary.expected and not run_notes.lacking_a_rotation(records):
        found.append(notes.CutByLimit(first.task_size))
    return found
