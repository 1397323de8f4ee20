"""The average over tasks, in which each task weighs the same and no question counts twice."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, combinations_with_replacement
from statistics import fmean
from typing import NamedTuple

from spatial_metrics.uncertainty import average_interval, normal_p_value
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.catalog.names import PREFIX
from spatial_tasks.record import Record
from spatial_tasks.study.cells import Cell, Column, best_first, with_tests
from spatial_tasks.study.differences import holm_by_key
from spatial_tasks.study.notes import SharedQuestions
from spatial_tasks.study.published import spelling_key
from spatial_tasks.study.ranking import Ranking
from spatial_tasks.study.table_rows import RowsShown


@dataclass(frozen=True)
class Average:
    column: Column = field(default_factory=dict)
    tasks: Sequence[str] = ()
    shared: Sequence[SharedQuestions] = ()


class _Choice(NamedTuple):
    dropped: dict[str, set[str]]
    """The tasks to average, each with the ids that count in another."""
    shared: list[SharedQuestions]


class _AveragedTask(NamedTuple):
    """A task as it counts in the average."""

    ranking: Ranking
    shown: RowsShown


def average_of(rankings: Mapping[str, Ranking], shown: Mapping[str, RowsShown]) -> Average:
    """Average the most tasks in which two rows are both ranked. Conditions with their own columns are left out."""
    rankings = {task: ranking for task, ranking in rankings.items() if not ranking.best.has_own_column}
    tasks_of: dict[str, list[str]] = {}
    for task, ranking in rankings.items():
        for row, own in shown[task].items():
            if ranking.column[own].is_ranked:
                tasks_of.setdefault(row, []).append(task)
    duplicates = _Duplicates(rankings)
    choices = [_without_duplicates(tasks, duplicates) for tasks in _shared_by_two(list(tasks_of.values()))]
    if not choices:
        return Average()
    dropped, shared = max(choices, key=lambda choice: len(choice.dropped))
    if len(dropped) < 2:
        return Average(shared=shared)
    rows = [row for row, tasks in tasks_of.items() if dropped.keys() <= set(tasks)]
    parts = [_part(rankings[task], {row: shown[task][row] for row in rows}, ids) for task, ids in dropped.items()]
    p_adjusted = holm_by_key({frozenset(pair): _p_value(parts, *pair) for pair in combinations(rows, 2)})
    column = {row: _mean_of([part.ranking.column[part.shown[row]] for part in parts]) for row in rows}
    column = with_tests(column, lambda row, leader: p_adjusted[frozenset([row, leader])])
    return Average(best_first(column), list(dropped), shared)


def _shared_by_two(tasks_of_rows: Sequence[list[str]]) -> list[list[str]]:
    """Return each list of tasks that two rows both have, or that the only row has. The longest come first."""
    counts = Counter(map(tuple, tasks_of_rows))
    found = []
    for one, two in combinations_with_replacement(sorted(counts), 2):
        if one != two or counts[one] > 1 or len(tasks_of_rows) == 1:
            found.append([task for task in one if task in two])
    return sorted(found, key=len, reverse=True)


class _Duplicates:
    """Finds the questions that one task has in common with another."""

    def __init__(self, rankings: Mapping[str, Ranking]) -> None:
        self.entries = {task: ranking.best for task, ranking in rankings.items()}
        self._marks: dict[tuple[str, bool], dict[str, Hashable]] = {}

    def size(self, task: str) -> int:
        return len(self.entries[task].questions)

    def ids(self, task: str, other: str) -> set[str]:
        if spelling_key(task.removeprefix(PREFIX)) == spelling_key(other.removeprefix(PREFIX)):  # As each spells it.
            return set(self.entries[task].questions)
        has_same_files = self.entries[task].source.first.benchmark == self.entries[other].source.first.benchmark
        theirs = set(self._marks_of(other, by_files=has_same_files).values())
        return {id_ for id_, mark in self._marks_of(task, by_files=has_same_files).items() if mark in theirs}

    def _marks_of(self, task: str, *, by_files: bool) -> dict[str, Hashable]:
        """Return what tells each question from all others, where something does."""
        if (task, by_files) not in self._marks:
            questions = self.entries[task].questions
            marks: dict[str, Hashable]
            if by_files:
                marks = {id_: (_shown(one), one.question, one.gold) for id_, one in questions.items() if one.media}
            else:
                marks = {id_: _words(one) for id_, one in questions.items() if one.options and one.question}
                counts = Counter(marks.values())
                marks = {id_: words for id_, words in marks.items() if counts[words] == 1}
            self._marks[task, by_files] = marks
        return self._marks[task, by_files]


def _shown(question: Record) -> Hashable:
    """Return what stands for a question's media. The paths of a host's images differ between its variants of a task."""
    return question.cluster if get_benchmark(question.benchmark).is_marked_by_a_host else question.media


def _words(question: Record) -> Hashable:
    """Return what a benchmark keeps of a question that it borrows, though it renames its files and adds lines."""
    options = question.options or {}
    first_line = question.question.strip().partition("\n")[0].strip()
    return first_line, frozenset(options.values()), options.get(str(question.gold))


def _without_duplicates(tasks: Sequence[str], duplicates: _Duplicates) -> _Choice:
    """Count a shared question in the largest task that has it. A task with mostly such questions is left out."""
    dropped: dict[str, set[str]] = {}
    notes = []
    for task in sorted(tasks, key=duplicates.size, reverse=True):
        shared = {other: ids for other in dropped if (ids := duplicates.ids(task, other))}
        counted = set[str]().union(*shared.values())
        is_left_out = 2 * len(counted) > duplicates.size(task)
        notes += [SharedQuestions(task, other, len(ids), is_left_out) for other, ids in shared.items()]
        if not is_left_out:
            dropped[task] = counted
    return _Choice({task: dropped[task] for task in tasks if task in dropped}, notes)


def _part(ranking: Ranking, shown: RowsShown, dropped: set[str]) -> _AveragedTask:
    if not dropped:
        return _AveragedTask(ranking, shown)
    entries = [ranking.entries[own].without(dropped) for own in set(shown.values())]
    return _AveragedTask(Ranking(ranking.task, entries, ranking.metric), shown)


def _mean_of(cells: Sequence[Cell]) -> Cell:
    seeds = cells[0].by_seed.keys()
    has_same_seeds = all(cell.by_seed.keys() == seeds for cell in cells)
    return Cell(
        mean=fmean(cell.mean for cell in cells),
        ci95=average_interval([(cell.mean, cell.ci95) for cell in cells]),
        by_seed={seed: fmean(cell.by_seed[seed] for cell in cells) for seed in seeds} if has_same_seeds else {},
        n=sum(cell.n for cell in cells),
        is_partial=any(cell.is_partial for cell in cells),
        has_failures=any(cell.has_failures for cell in cells),
        unread=max(cell.unread for cell in cells),
        is_unaided=any(cell.is_unaided for cell in cells),
    )


def _p_value(parts: Sequence[_AveragedTask], baseline: str, row: str) -> float | None:
    """A task whose one result both rows show adds neither a difference nor any doubt, and so has no test."""
    tests = [test for ranking, shown in parts if (test := ranking.test(shown[baseline], shown[row]))]
    if not tests:
        return 1.0
    limits = average_interval([(test.difference, test.ci95) for test in tests])
    return normal_p_value(fmean(test.difference for test in tests), limits) if limits else None
