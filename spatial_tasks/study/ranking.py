"""The ranking of one task. Every output takes its order and its p-values from here.

A task's tests are one family: that of every pair of its rows. So a pair's adjusted p-value is the same whoever leads,
whichever is the baseline, and whichever other pairs are shown.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations

from spatial_tasks.scoring.aggregation import weights_of
from spatial_tasks.study import differences
from spatial_tasks.study.cells import Cell, Column, Unranked, best_first, cell_of, leaders_of, with_tests
from spatial_tasks.study.differences import ByCategory, Difference, PairedQuestions
from spatial_tasks.study.entries import Entry, QuestionsById, Seed, have_the_same_questions
from spatial_tasks.study.published import comparable_metric, published_metric


@dataclass(frozen=True)
class Breakdown:
    """A ranking's rows in each category of one breakdown."""

    name: str
    columns: dict[str, Column]
    chance: dict[str, float]

    def largest(self, count: int) -> dict[str, Column]:
        """Return the columns of the categories with the most questions, in their own order."""
        sizes = {category: max(cell.n for cell in column.values()) for category, column in self.columns.items()}
        kept = set(sorted(sizes, key=sizes.__getitem__, reverse=True)[:count])
        return {category: column for category, column in self.columns.items() if category in kept}


class Ranking:
    """Rows are ranked only on the very same questions: those of the longest run of each test seed.

    The ranking is on the most test seeds that two rows share. So any two ranked rows are compared on all that they
    share, and a row with further seeds is shown without them. A row that lacks one is shown, and not ranked.
    """

    def __init__(self, task: str, entries: Sequence[Entry], metric: str) -> None:
        self.task = task
        self.metric = metric
        self.whole = {entry.row: entry for entry in sorted(entries, key=lambda entry: entry.name)}
        """Each row's entry, with all of its test seeds."""
        self._longest = _longest_tests(list(self.whole.values()))
        in_full = {row: self._seeds_in_full(entry) for row, entry in self.whole.items()}
        self.test_seeds = _seeds_to_rank_on(list(in_full.values()))
        self._unranked = {row: self._why_unranked(self.whole[row], seeds) for row, seeds in in_full.items()}
        self.entries = {
            row: entry if self._unranked[row] else entry.on_test_seeds(self.test_seeds)
            for row, entry in self.whole.items()
        }
        """Each row's entry, with the test seeds that its score is of."""
        self._category_tests: dict[tuple[str, str], ByCategory] = {}

    @cached_property
    def column(self) -> Column:
        """The rows' scores, the best first."""
        return best_first(with_tests(self.scores_in(self.metric), self._p_adjusted))

    @cached_property
    def leaders(self) -> list[str]:
        return leaders_of(self.column)

    @property
    def best(self) -> Entry:
        """The entry of the first row. The baselines are those of its questions."""
        return self.entries[next(iter(self.column))]

    @cached_property
    def their_metric(self) -> str:
        """The one of its rows' metrics that is made as published scores are, or else comes nearest to that."""
        return comparable_metric(set.intersection(*(set(entry.metrics) for entry in self.entries.values())))

    @property
    def compares_with_published(self) -> bool:
        """Whether `their_metric` is indeed made as published scores are."""
        return published_metric([self.their_metric]) is not None

    def scores_in(self, metric: str) -> Column:
        """Return the rows' scores in any metric, with no tests."""
        having = {row: entry for row, entry in self.entries.items() if metric in entry.metrics}
        return {row: self._cell(row, metric, entry.questions) for row, entry in having.items()}

    def row_of(self, entry: Entry) -> str | None:
        """Return the row that has just these runs, if one has."""
        return next((row for row, own in self.whole.items() if own.runs == entry.runs), None)

    def overlap(self, baseline: str, row: str) -> PairedQuestions:
        """Return the questions on which two rows are tested."""
        if self._unranked[baseline] or self._unranked[row]:
            return differences.overlap(self.whole[baseline], self.whole[row])
        entry = self.entries[row]
        return PairedQuestions(list(entry.questions), list(entry.tests), intersects=False)

    @cached_property
    def tests(self) -> dict[tuple[str, str], Difference]:
        """The test of each pair of rows that share a question, by its baseline and its other row."""
        ranked = {row: entry for row, entry in self.entries.items() if not self._unranked[row]}
        questions = next((entry.questions for entry in ranked.values()), {})
        clusters = [question.cluster for question in questions.values()]
        weights = weights_of(questions.values(), self.metric) if questions else None
        scores = {row: list(map(entry.values(self.metric).__getitem__, questions)) for row, entry in ranked.items()}
        found = {}
        for baseline, row in combinations(self.whole, 2):
            if baseline in ranked and row in ranked:
                found[baseline, row] = differences.difference_of(scores[baseline], scores[row], clusters, weights)
            elif ids := self.overlap(baseline, row).ids:
                found[baseline, row] = differences.difference(self.whole[baseline], self.whole[row], self.metric, ids)
        return differences.adjusted(found)

    def test(self, baseline: str, row: str) -> Difference | None:
        """Return one row's score less another's, or None if they share no question."""
        if (row, baseline) in self.tests:
            return self.tests[row, baseline].reversed()
        return self.tests.get((baseline, row))

    def category_tests(self, baseline: str, row: str) -> ByCategory:
        if (baseline, row) not in self._category_tests:
            ids = self.overlap(baseline, row).ids
            self._category_tests[baseline, row] = differences.by_category(
                self.whole[baseline], self.whole[row], self.metric, ids, pairs=len(self.tests)
            )
        return self._category_tests[baseline, row]

    @cached_property
    def breakdown_names(self) -> list[str]:
        """The main one comes first."""
        found = (name for entry in self.entries.values() for name, own in entry.breakdowns.items() if own)
        return list(dict.fromkeys(found))

    @cached_property
    def breakdowns(self) -> dict[str, Breakdown]:
        return {name: self.breakdown(name) for name in self.breakdown_names}

    def breakdown(self, name: str) -> Breakdown:
        """Return the scores in each category, with no tests."""
        widest_first = sorted(self.entries.values(), key=lambda entry: -len(entry.questions))
        columns, chance = {}, {}
        for category in dict.fromkeys(one for entry in widest_first for one in entry.breakdowns.get(name, ())):
            ids = {row: self.entries[row].ids_in(name, category) for row in self.column}
            columns[category] = {row: self._cell(row, self.metric, own) for row, own in ids.items() if own}
            first = next(iter(columns[category]))
            chance[category] = self.entries[first].chance(ids[first])
        return Breakdown(name, columns, chance)

    def tested_breakdown(self, name: str) -> Breakdown:
        def p_adjusted(category: str, row: str, leader: str) -> float | None:
            test = self.category_tests(*sorted([row, leader])).get(name, {}).get(category)
            return test.p_adjusted if test else None

        found = self.breakdown(name)
        columns = {one: with_tests(column, partial(p_adjusted, one)) for one, column in found.columns.items()}
        return replace(found, columns=columns)

    def _p_adjusted(self, baseline: str, row: str) -> float | None:
        test = self.test(baseline, row)
        return test.p_adjusted if test else None

    def _cell(self, row: str, metric: str, ids: Collection[str]) -> Cell:
        entry = self.entries[row]
        is_short = any(len(questions) < len(self._longest[seed]) for seed, questions in entry.tests.items())
        cell = cell_of(entry, metric, ids)
        return replace(cell, is_partial=cell.is_partial or is_short, unranked=self._unranked[row])

    def _seeds_in_full(self, entry: Entry) -> frozenset[Seed]:
        return frozenset(seed for seed, own in entry.tests.items() if have_the_same_questions(own, self._longest[seed]))

    def _why_unranked(self, entry: Entry, in_full: frozenset[Seed]) -> Unranked | None:
        if not self.test_seeds:
            return Unranked.NO_SHARED_TEST_SEED
        if self.test_seeds <= in_full:
            return None
        if not self.test_seeds <= entry.tests.keys():
            return Unranked.LACKS_A_TEST_SEED
        if any(len(entry.tests[seed]) < len(self._longest[seed]) for seed in self.test_seeds):
            return Unranked.FEWER_QUESTIONS
        return Unranked.OTHER_QUESTIONS


def _longest_tests(entries: Sequence[Entry]) -> Mapping[Seed, QuestionsById]:
    """Return the questions of each test seed's longest run. Among runs of one length, those that most have."""
    found = {}
    for seed in {seed for entry in entries for seed in entry.tests}:
        tests = [entry.tests[seed] for entry in entries if seed in entry.tests]
        most = max(map(len, tests))
        groups: list[list[QuestionsById]] = []
        for questions in (questions for questions in tests if len(questions) == most):
            alike = next((group for group in groups if have_the_same_questions(group[0], questions)), None)
            if alike:
                alike.append(questions)
            else:
                groups.append([questions])
        found[seed] = max(groups, key=len)[0]
    return found


def _seeds_to_rank_on(in_full: Sequence[frozenset[Seed]]) -> frozenset[Seed]:
    """Choose the most test seeds that two rows share, and of such choices the one that ranks the most rows."""
    having = [seeds for seeds in in_full if seeds]
    if len(having) == 1:
        return having[0]
    choices = {one & two for one, two in combinations(having, 2)}
    lowest_first = sorted(choices, key=lambda seeds: sorted(seed or 0 for seed in seeds))
    return max(lowest_first, key=lambda seeds: (len(seeds), sum(seeds <= own for own in having)))
