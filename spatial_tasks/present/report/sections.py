"""What a report says about the runs of one task, before it is drawn or set in a table."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.logs.subsets import IdList, Selection
from spatial_tasks.study.comparison import Comparison, adjusted, compare_pair, is_blind_twin
from spatial_tasks.study.entries import Entry, entries_of
from spatial_tasks.study.published import Published, comparable_metric, published
from spatial_tasks.study.scored_run import ScoredRun
from spatial_tasks.study.standings import Column, Standings, by_category, column_of, grouped_by_scale, leader

_MOST_OPTIONS = 12


class Paired(NamedTuple):
    result: Comparison
    baseline: Entry
    other: Entry
    intersects: bool
    """Whether it leaves out questions that one of the two did not answer."""


@dataclass(frozen=True, eq=False)
class Board:
    """The entries of a task that can be ranked together. A circular task's are a board of their own."""

    task: str
    entries: list[Entry]

    @cached_property
    def column(self) -> Column:
        """By `score`, the best first."""
        cells = column_of(self.entries, "score")
        return dict(sorted(cells.items(), key=lambda row: (not row[1].is_ranked, -row[1].mean)))

    @cached_property
    def ranked(self) -> list[Entry]:
        return [cell.entry for cell in self.column.values() if cell.entry]

    @property
    def best(self) -> Entry:
        """The leader, on whose questions the baselines are worked out."""
        return self.column[str(leader(self.column))].entry or self.entries[0]

    @property
    def baselines(self) -> dict[str, float]:
        return self.best.runs[0].summary.baselines

    @cached_property
    def their_metric(self) -> str:
        """The metric that is made as published scores are."""
        return comparable_metric(set.intersection(*(set(entry.metrics) for entry in self.entries)))

    @cached_property
    def published(self) -> list[Published]:
        return [entry for entry in published(self.task) if entry.role != "chance"]

    @cached_property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(entry.source for entry in self.published))

    @cached_property
    def by_their_metric(self) -> Column:
        return column_of(self.entries, self.their_metric)

    @cached_property
    def breakdowns(self) -> dict[str, Standings]:
        names = dict.fromkeys(name for entry in self.ranked for name, found in entry.breakdowns.items() if found)
        return {name: by_category(self.entries, "score", name) for name in names}

    def chance_in(self, breakdown: str, category: str) -> float | None:
        ids = self.best.breakdowns.get(breakdown, {}).get(category)
        return self.best.chance(ids) if ids else None

    @cached_property
    def comparisons(self) -> list[Paired]:
        """The leader against each other entry. Those that are ranked get the tests that decide what is bold."""
        others = [cell for cell in self.column.values() if cell.entry is not self.best]
        groups = ([c.entry for c in others if c.entry and c.is_ranked == is_ranked] for is_ranked in (True, False))
        return [paired for group in groups for paired in _compared([(entry, self.best) for entry in group])]


@dataclass(frozen=True, eq=False)
class Section:
    task: str
    runs: list[ScoredRun]
    baseline: str = ""
    """The model whose scores the others' gains are over, in the checks for shortcuts."""
    leaked: frozenset[str] | None = None
    """The ids of the questions that leaked into training, if the user gave them."""

    @cached_property
    def entries(self) -> list[Entry]:
        return entries_of(self.runs)[0]

    @cached_property
    def boards(self) -> list[Board]:
        return [Board(task, entries) for task, entries in grouped_by_scale(self.entries).items()]

    @cached_property
    def notes(self) -> dict[str, list[str]]:
        """Each run's notes. Those that all runs share come once, under an empty name."""
        notes = {run.name: run.summary.notes for run in self.runs}
        common = [note for note in notes[self.runs[0].name] if all(note in other for other in notes.values())]
        return {"": common} | {name: [note for note in own if note not in common] for name, own in notes.items()}

    @cached_property
    def vision(self) -> list[Paired]:
        pairs = [(one, two) for one in self.entries for two in self.entries if is_blind_twin(one.source, two.source)]
        same = {one for one, two in pairs if one.source.label == two.source.label}
        return _compared([(one, two) for one, two in pairs if one not in same or one.source.label == two.source.label])

    @cached_property
    def option_bias(self) -> dict[str, dict[str, float]]:
        """How often each option is the gold, and how often each run picks it."""
        golds = Counter(str(one.gold) for one in self.boards[0].best.questions.values() if one.options)
        counts = {"Gold": golds} | {run.name: run.picks for run in self.runs}
        labels = sorted({label for count in counts.values() for label in count})
        if not golds or len(labels) > _MOST_OPTIONS:  # Options that are their own labels may differ in each question.
            return {}
        return {
            name: {label: count[label] / count.total() for label in labels} for name, count in counts.items() if count
        }


def sections(runs: Sequence[ScoredRun], baseline: str = "", leaks: Sequence[IdList] = ()) -> list[Section]:
    """Group runs by task. With no `leaks`, any ids that the runs are scored without are taken for those."""
    grouped: dict[str, list[ScoredRun]] = defaultdict(list)
    for run in runs:
        grouped[run.source.titled(run.source.first.plain_task)].append(run)
    found, selection = [], Selection(without=leaks)
    for task, group in grouped.items():
        widest = max((run.whole or run for run in group), key=lambda run: run.source.n)
        subset = selection.subset_of(widest.source.first, list(widest.questions.values())) or group[0].source.subset
        found.append(Section(task, group, baseline, subset.without if subset else None))
    for listed in leaks:
        listed.require_used()
    return found


def _compared(pairs: Sequence[tuple[Entry, Entry]]) -> list[Paired]:
    found = []
    for pair in pairs:
        for intersect in (False, True):
            with suppress(SpatialTasksError):  # Runs with no question in common are only not compared.
                result = compare_pair(*pair, intersect=intersect)
                baseline, other = pair if result.run == pair[1].name else pair[::-1]
                found.append(Paired(result, baseline, other, intersect))
                break
    results = adjusted([paired.result for paired in found])
    return [paired._replace(result=result) for paired, result in zip(found, results, strict=True)]
