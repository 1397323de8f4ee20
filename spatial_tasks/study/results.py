"""All that is concluded from a set of runs. Each conclusion is worked out once, for every output to share."""

from collections.abc import Iterable
from functools import cached_property

from spatial_tasks.study.caveats import about_unread_replies
from spatial_tasks.study.diagnosis import Diagnosis, diagnosis_of
from spatial_tasks.study.entries import Entry, entries_of, grouped, runs_outside
from spatial_tasks.study.notes import ArePartial, HaveFailures, Named, Note, Superseded, Unaided
from spatial_tasks.study.ranking import Ranking
from spatial_tasks.study.scored_run import ScoredRun
from spatial_tasks.study.standings import Standings
from spatial_tasks.study.twins import plain_twin


class Results:
    def __init__(self, runs: Iterable[ScoredRun]) -> None:
        self.runs = tuple(runs)
        self._rankings: dict[str, dict[str, Ranking]] = {}
        self._standings: dict[str, Standings] = {}

    @cached_property
    def entries(self) -> list[Entry]:
        """Each model on each task."""
        return entries_of(self.runs)

    @cached_property
    def whole(self) -> "Results":
        """The results on all questions, where these are of a subset and the others were kept."""
        if not any(run.whole for run in self.runs):
            return self
        return Results(run.whole or run for run in self.runs)

    @cached_property
    def twins(self) -> dict[Entry, Entry]:
        """For an entry under a condition, the same model's on the plain task."""
        return {entry: twin for entry in self.entries if (twin := plain_twin(entry, self.entries))}

    @cached_property
    def diagnoses(self) -> dict[Entry, Diagnosis]:
        return {entry: diagnosis_of(entry) for entry in self.tabulated}

    def are_twins(self, entry: Entry, plain: Entry) -> bool:
        """Tell whether two entries are twins, or hold some of the runs of twins."""
        return any(entry.first_run in one.runs and plain.first_run in two.runs for one, two in self.twins.items())

    def rankings(self, metric: str = "score") -> dict[str, Ranking]:
        """Return the ranking of each task that has a metric: ours first, and in alphabetical order."""
        if metric not in self._rankings:
            having = [entry for entry in self.entries if metric in entry.metrics]
            having.sort(key=lambda entry: (not entry.first_run.is_ours, entry.scale))
            by_task = grouped(having, lambda entry: entry.column)
            self._rankings[metric] = {task: Ranking(task, entries, metric) for task, entries in by_task.items()}
        return self._rankings[metric]

    def standings(self, metric: str = "score") -> Standings:
        if metric not in self._standings:
            tasks = {entry.column for entry in self.tabulated}
            rankings = {task: ranking for task, ranking in self.rankings(metric).items() if task in tasks}
            if not rankings:
                self.tabulated[0].check_metric(metric)
            self._standings[metric] = Standings(metric, rankings)
        return self._standings[metric]

    def superseded(self) -> list[Note]:
        """Note the runs that are in no entry."""
        return superseded(runs_outside(self.entries, self.runs))

    def gaps(self) -> list[Note]:
        """Note the entries that are not whole or are largely unread, for an output that has no room to mark them."""
        notes: list[Note] = []
        if failed := [entry for entry in self.tabulated if entry.failed]:
            notes.append(HaveFailures(names_of(failed)))
        if partial := [entry for entry in self.tabulated if entry.is_partial]:
            notes.append(ArePartial(names_of(partial)))
        uses = {Named(entry.name, entry.source.task): entry.poor_tool_use for entry in self.tabulated}
        if poor := {name: use for name, use in uses.items() if use}:
            notes.append(Unaided(poor))
        return notes + about_unread_replies(self.standings().rankings.values())

    @cached_property
    def tabulated(self) -> list[Entry]:
        """A check of the wrapper is no result, and is left out if there are any."""
        return [entry for entry in self.entries if not entry.first_run.is_probe] or self.entries


def superseded(runs: Iterable[ScoredRun]) -> list[Note]:
    names = names_of(runs)
    return [Superseded(names)] if names else []


def names_of(runs: Iterable[ScoredRun | Entry]) -> tuple[Named, ...]:
    return tuple(Named(run.name, run.source.task) for run in runs)
