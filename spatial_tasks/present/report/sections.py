"""A report's sections: a study's results, divided by task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from spatial_tasks.logs.subsets import IdList, Selection
from spatial_tasks.present.wording import all_in_words
from spatial_tasks.study.comparison import Paired, against_the_leader, gains_from_vision
from spatial_tasks.study.diagnosis import Diagnosis
from spatial_tasks.study.entries import Entry, grouped
from spatial_tasks.study.ranking import Ranking
from spatial_tasks.study.results import Results
from spatial_tasks.study.scored_run import ScoredRun
from spatial_tasks.study.shortcuts import OptionShares, option_shares


@dataclass(frozen=True, eq=False)
class Section:
    """A task with its conditions."""

    task: str
    runs: list[ScoredRun]
    results: Results
    baseline: str = ""
    """The model whose scores the others' gains are over, in the checks for shortcuts."""
    leaked: frozenset[str] | None = None
    """The ids of the questions that leaked into training, if the user gave them."""

    @cached_property
    def rankings(self) -> list[Ranking]:
        """The plain task's comes first. A condition with a scale of its own has another."""
        return [ranking for ranking in self.results.rankings().values() if ranking.best.first_run in self.runs]

    @property
    def entries(self) -> list[Entry]:
        return [entry for ranking in self.rankings for entry in ranking.entries.values()]

    @cached_property
    def categories(self) -> dict[str, list[str]]:
        """Those that any run has, by breakdown."""
        found: dict[str, dict[str, None]] = {}
        for ranking in self.rankings:
            for name, breakdown in ranking.breakdowns.items():
                found.setdefault(name, {}).update(dict.fromkeys(breakdown.columns))
        return {name: list(categories) for name, categories in found.items()}

    @cached_property
    def comparisons(self) -> dict[Ranking, list[Paired]]:
        return {ranking: against_the_leader(self.results, ranking) for ranking in self.rankings}

    @cached_property
    def vision(self) -> list[Paired]:
        return [paired for ranking in self.rankings for paired in gains_from_vision(self.results, ranking)]

    @cached_property
    def diagnoses(self) -> dict[Entry, Diagnosis]:
        """In the order of the ranking. A check of the wrapper has none."""
        found = self.results.diagnoses
        ranked = (ranking.whole[row] for ranking in self.rankings for row in ranking.column)
        return {entry: found[entry] for entry in ranked if entry in found and not entry.first_run.is_probe}

    @cached_property
    def options(self) -> OptionShares | None:
        return option_shares(self.rankings[0].best, self.runs)

    @cached_property
    def common_notes(self) -> list[str]:
        first, *others = (run.summary.notes for run in self.runs)
        return all_in_words(note for note in first if all(note in other for other in others))

    def own_notes(self, run: ScoredRun) -> list[str]:
        return [note for note in all_in_words(run.summary.notes) if note not in self.common_notes]


def sections(results: Results, baseline: str = "", leaks: Sequence[IdList] = ()) -> list[Section]:
    """Divide results by task. With no `leaks`, any ids that the runs are scored without are taken for those."""
    selection = Selection(without=leaks)
    by_task = grouped(results.runs, lambda run: run.source.titled(run.source.first.plain_task))
    found = [Section(task, runs, results, baseline, _leaked(runs, selection)) for task, runs in by_task.items()]
    for listed in leaks:
        listed.require_used()
    return found


def _leaked(runs: Sequence[ScoredRun], selection: Selection) -> frozenset[str] | None:
    widest = max((run.whole or run for run in runs), key=lambda run: run.source.n)
    subset = selection.subset_of(widest.source.first, list(widest.questions.values())) or runs[0].source.subset
    return subset.without if subset else None
