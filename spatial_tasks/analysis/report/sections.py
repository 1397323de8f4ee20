"""What a report says about the runs of one task, before it is drawn or set in a table."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from spatial_metrics.baselines import chance
from spatial_tasks.analysis.comparison import Comparison, adjusted, compare_pair, is_blind_twin
from spatial_tasks.analysis.judge.error_types import ErrorTypes, error_types
from spatial_tasks.analysis.published import comparable_metric, published
from spatial_tasks.analysis.summary import Scores, Summary, summarise
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.logs.runs import Run
from spatial_tasks.record import Record


class Place(NamedTuple):
    """A line of the leaderboard."""

    name: str
    kind: str
    """One of run, published, human and baseline."""
    value: float
    summary: Summary | None = None
    note: str = ""


@dataclass(frozen=True)
class Section:
    task: str
    runs: list[Run]

    @cached_property
    def summaries(self) -> dict[Run, Summary]:
        return {run: summarise(run.records) for run in self.runs}

    @cached_property
    def metric(self) -> str:
        """The leaderboard's metric. Beside published scores, it is the one that is made as they were."""
        if not published(self.task):
            return "score"
        return comparable_metric(set.intersection(*(set(summary.scores) for summary in self.summaries.values())))

    @cached_property
    def leaderboard(self) -> list[Place]:
        places = [
            Place(run.name, "run", summary.means[self.metric], summary, "" if summary.complete else "incomplete")
            for run, summary in self.summaries.items()
        ]
        conditions = dict.fromkeys(run.first.condition for run in self.runs)
        for condition in {None: None} | conditions:
            for entry in published(f"{self.task}_{condition}" if condition else self.task):
                if entry.role in _KINDS:
                    name = f"{entry.model} ({condition})" if condition else entry.model
                    places.append(Place(name, _KINDS[entry.role], entry.score, note=entry.note))
        ending = f" ({scale})" if (scale := _scale(self.reference)) else ""
        places += [
            Place(name.replace("_", " ").capitalize() + ending, "baseline", value)
            for name, value in self.summaries[self.reference].baselines.items()
        ]
        return sorted(places, key=lambda place: -place.value)

    @cached_property
    def reference(self) -> Run:
        """The run whose questions the baselines are worked out on."""
        return max(self.runs, key=lambda run: (not _scale(run), self.summaries[run].n))

    @cached_property
    def sources(self) -> list[str]:
        tasks = dict.fromkeys([self.task, *(run.first.task for run in self.runs)])
        return list(dict.fromkeys(entry.source for task in tasks for entry in published(task)))

    @cached_property
    def breakdowns(self) -> dict[str, list[str]]:
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for run in (self.reference, *self.runs):
            for name, categories in self.summaries[run].breakdowns.items():
                found[name] |= dict.fromkeys(categories)
        return {name: list(categories) for name, categories in found.items() if categories}

    def scores_in(self, run: Run, breakdown: str, category: str) -> Scores | None:
        return self.summaries[run].breakdowns.get(breakdown, {}).get(category)

    def chance_in(self, breakdown: str, category: str) -> float | None:
        records = [record for record in self.reference.records if record.categories.get(breakdown) == category]
        return chance(records) if records and not _scale(self.reference) else None

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Each later sighted run against the first on its scale."""
        scales: dict[str | None, list[Run]] = {None: []}
        for run in (run for run in self.runs if run.condition.shows_pictures):
            scales.setdefault(_scale(run), []).append(run)
        return _compared([(runs[0], other) for runs in scales.values() for other in runs[1:]])

    @cached_property
    def notes(self) -> dict[str, list[str]]:
        """Each run's notes. Those that all runs share come once, under an empty name."""
        notes = {run.name: summary.notes for run, summary in self.summaries.items()}
        common = [note for note in notes[self.runs[0].name] if all(note in other for other in notes.values())]
        return {"": common} | {name: [note for note in own if note not in common] for name, own in notes.items()}

    @cached_property
    def vision(self) -> list[Comparison]:
        return _compared([(blind, run) for blind in self.runs for run in self.runs if is_blind_twin(blind, run)])

    @cached_property
    def option_bias(self) -> dict[str, dict[str, float]]:
        """How often each option is the gold, and how often each run picks it."""
        asked: dict[str, list[tuple[object, Record]]] = {"Gold": [(r.gold, r) for r in self.reference.records]}
        asked |= {run.name: [(r.reading.value, r) for r in run.records] for run in self.runs}
        counts = {
            name: Counter(str(value) for value, r in pairs if r.options and value) for name, pairs in asked.items()
        }
        labels = sorted({label for count in counts.values() for label in count})
        if len(labels) > _MOST_OPTIONS:  # Options that are their own labels, and differ from question to question.
            return {}
        return {
            name: {label: count[label] / count.total() for label in labels} for name, count in counts.items() if count
        }

    @cached_property
    def errors(self) -> dict[str, ErrorTypes]:
        return {run.name: found for run in self.runs if (found := error_types(run.records)).n}


_KINDS = {"model": "published", "human": "human"}
_MOST_OPTIONS = 12


def sections(runs: Sequence[Run]) -> list[Section]:
    grouped: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        grouped[run.first.plain_task].append(run)
    return [Section(task, group) for task, group in grouped.items()]


def outcome(record: Record) -> str:
    if record.failed or record.unread:
        return "failed" if record.failed else "unread"
    return "right" if record.score == 1 else "partly right" if record.score else "wrong"


def _scale(run: Run) -> str | None:
    """Return the run's condition if that puts its scores on another scale than the plain task's."""
    return run.first.condition if run.condition.has_rotations else None


def _compared(pairs: Sequence[tuple[Run, Run]]) -> list[Comparison]:
    results = []
    for baseline, other in pairs:
        for intersect in (False, True):
            with suppress(SpatialTasksError):  # Runs with no question in common are only not compared.
                results.append(compare_pair(baseline, other, intersect=intersect))
                break
    return adjusted(results)
