"""A run's scores, with their uncertainty and the baselines that they should be read against."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import BaseModel, Field, model_serializer

from spatial_metrics.classification import macro_scores
from spatial_metrics.uncertainty import Estimate
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.benchmarks.base import Verdict
from spatial_tasks.benchmarks.other import HOST_SCORE
from spatial_tasks.catalog.specs import get_spec, task_names
from spatial_tasks.conditions import get_condition
from spatial_tasks.logs.runs import Subset
from spatial_tasks.present.shortfalls import truncation_in_words, unchecked_in_words
from spatial_tasks.present.tables import counted
from spatial_tasks.record import Record
from spatial_tasks.scoring.aggregation import estimates, truncated_share
from spatial_tasks.scoring.judged import judge_notes
from spatial_tasks.study.agent_cost import AgentCost, agent_cost
from spatial_tasks.study.baselines import baselines_of
from spatial_tasks.study.published import Neighbours, comparable_metric, neighbours
from spatial_tasks.tasks import ADDED_TEXTS, left_out_in_words

_LARGE_GAP = 0.03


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
        flat.setdefault("official_score", None)  # A benchmark that is not ours has none.
        return flat | self.shares | fields(self)


class Summary(Scores, frozen=True):
    """Its `model_dump()` is what `spatial-tasks score --json` prints."""

    task: str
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
    notes: list[str] = []


def summarise(records: Sequence[Record], notes: Sequence[str] = (), subset: Subset | None = None) -> Summary:
    """Summarise a run, or its Records in a `subset`. `notes` are what is known of it from outside its Records."""
    first, overall = records[0], _scores(records)
    benchmark, condition = get_benchmark(first.benchmark), get_condition(first.condition)
    baselines, answers = baselines_of(list({record.id: record for record in records}.values()))
    macro = {}
    if benchmark.labels and not condition.has_rotations:
        macro = macro_scores(((record.gold, record.reading.value) for record in records), benchmark.labels)._asdict()
    size = subset.size if subset else first.task_size
    missing, failed = size - overall.n, sum(record.failed for record in records)
    expected = size + _expected_size(first) - first.task_size
    # The size of another benchmark may be unknown, and then only --limit shows that a run is partial.
    was_cut = not benchmark.is_defined_here and bool(first.run and first.run.limit == first.task_size)
    is_partial = overall.n < expected or was_cut or bool(_lacking_a_rotation(records))
    summary = Summary(
        **first.model_dump(
            include={"task", "condition", "task_version", "reader_version", "data_revision", "settings"}
        ),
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
        baselines=baselines,
        best_constant_answers=answers,
        breakdowns={name: _breakdown(records, name, order) for name, order in benchmark.breakdowns_of(records).items()},
        verdict=benchmark.verdict(records),
        published=neighbours(first.task, overall.means, is_whole=not (is_partial or subset)),
        agent=agent_cost(records),
    )
    if verdict := summary.verdict:  # Its score means little, and so do the notes on that.
        notes = [truncation_in_words(records)] if summary.truncated else []
        notes.append(f"Verdict: {verdict.status}. {verdict.reason}")
    else:
        notes = [*_notes(summary, records), *benchmark.notes(records), *notes, *judge_notes(records)]
    if first.run and first.run.portable:
        notes += unchecked_in_words(records)
    return summary.model_copy(update={"notes": [*notes, summary.agent.in_words()] if summary.agent else notes})


def _expected_size(first: Record) -> int:
    """Return the benchmark's own size, unless the run's copy of it is whole as far as we can tell."""
    if first.task not in task_names():
        return first.task_size
    spec = get_spec(first.task)
    # The owner of a task may have added questions since, and a user's task may have had a name that is now ours.
    if first.benchmark == "items" and (spec.benchmark, spec.version) != ("items", first.task_version):
        return first.task_size
    rows = spec.rows - sum(first.left_out.values())
    return rows if rows - first.task_size > spec.rows * 0.01 * spec.rows_inferred else first.task_size


def _scores(records: Sequence[Record]) -> Scores:
    found = estimates(records)
    plain = [name for name in get_condition(records[0].condition).metrics if not name.endswith("score")]
    shares = {name: found.pop(name).mean for name in plain if name in found}
    return Scores(n=len({record.id for record in records}), scores=found, shares=shares)


def _breakdown(records: Sequence[Record], name: str, order: Sequence[str]) -> dict[str, Scores]:
    groups: dict[str, list[Record]] = defaultdict(list, {category: [] for category in order})
    for record in records:
        if name in record.categories:
            groups[record.categories[name]].append(record)
    return {category: _scores(group) for category, group in groups.items() if group}


def _lacking_a_rotation(records: Sequence[Record]) -> int:
    counts = Counter((record.id, record.repeat, record.rotations) for record in records if record.rotations > 1)
    return len({id_ for (id_, _, rotations), count in counts.items() if count < rotations})


def _notes(summary: Summary, records: Sequence[Record]) -> list[str]:
    n, missing, requests, condition = summary.n, summary.missing, len(records), get_condition(summary.condition)
    notes, size, unasked = [], records[0].task_size, sum(records[0].left_out.values())
    if summary.subset:
        notes.append(
            f"Subset ({summary.subset}): these scores are of {n + missing:,} of the task's {size:,} questions, so they "
            "are not comparable with published ones."
        )
    if missing:
        notes.append(f"Partial run: {missing:,} of {n + missing:,} questions have no reply and are left out.")
    if summary.expected > n + missing:
        notes.append(
            f"Partial run: its copy of the data has only {size + unasked:,} of the benchmark's "
            f"{_expected_size(records[0]) + unasked:,} questions, so it is not ranked among published scores."
        )
    if summary.is_partial and n == summary.expected and not _lacking_a_rotation(records):
        notes.append(f"Partial run: --limit cut it to {size:,} questions.")
    if count := _lacking_a_rotation(records):
        notes.append(f"Incomplete run: {count:,} of {n:,} questions lack a rotation and score 0.")
    if count := round(summary.failed * requests):
        notes.append(f"Incomplete run: {count:,} of {requests:,} requests failed and score 0.")
    if summary.truncated:
        notes.append(truncation_in_words(records))
    if (repeats := max(record.repeats for record in records)) > 1:
        notes.append(f"Each question was asked {repeats} times, and scores the mean of its replies.")
    if added := [name.replace("_", " ") for name in ADDED_TEXTS if name in summary.settings]:
        notes.append(f"The authors' prompt was sent with a {' and a '.join(added)}, so the protocol is not theirs.")
    if unasked:
        notes.append(left_out_in_words(records[0].left_out, size))
    notes += condition.notes(summary.shares, n)
    notes += _disagreement(summary, records)
    if credited := sum(record.unread and bool(record.official_score) for record in records):
        notes.append(f"The released scorer gives credit to {credited:,} of the replies that commit to no answer.")
    if summary.data_revision.startswith("unverified"):
        notes.append("The questions come from a file that differs from the pinned one.")
    lowest = summary.score.ci95[0] if summary.score.ci95 else 0
    to_beat = condition.baselines_to_beat.items()
    if unbeaten := [words for name, words in to_beat if lowest <= summary.baselines.get(name, -1)]:
        notes.append(f"The score is not clearly above that of {unbeaten[0]}.")
    return notes


def _disagreement(summary: Summary, records: Sequence[Record]) -> list[str]:
    """Say how the authors' or the host's scorer differs from ours, where it does by much."""
    metric = comparable_metric(summary.scores.keys() - {"rule_and_judge_score"})
    if abs(gap := summary.means[metric] - summary.score.mean) < _LARGE_GAP:
        return []
    gaps = [(record.scores[metric] - record.score, record) for record in records]
    alike, opposite = ([record for own, record in gaps if own * gap * sign > 0] for sign in (1, -1))
    example = min(alike, key=lambda record: (len(record.response), record.id))
    shown = example.response if len(example.response) <= 60 else f"...{example.response[-57:]}"
    more, less = ("more", "less") if gap > 0 else ("less", "more")
    numbers = sum(record.kind in ("count", "number", "length") for record in alike)
    why = (
        f"It reads them otherwise, or for {numbers:,} numbers may grade them otherwise"
        if numbers
        else "It reads them otherwise"
    )
    whose = "host's" if metric == HOST_SCORE else "released"
    return [
        f"{metric} is {100 * abs(gap):.1f} points {'above' if gap > 0 else 'below'} score. The {whose} scorer gives "
        f"{more} to {counted(len(alike), 'reply', 'replies')}, such as {shown!r} (id {example.id}), and {less} to "
        f"{len(opposite):,}. {why}, so the gap comes from the scorers."
    ]
