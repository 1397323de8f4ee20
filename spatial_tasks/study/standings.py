"""Models by tasks: each task's ranking, and their average."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.study import caveats
from spatial_tasks.study.average import Average, average_of
from spatial_tasks.study.cells import Column
from spatial_tasks.study.notes import InSeveralRows, Note, SettingsDidNotReach
from spatial_tasks.study.ranking import Ranking
from spatial_tasks.study.table_rows import RowsShown, rows_shown


@dataclass(frozen=True, eq=False)
class Standings:
    metric: str
    rankings: Mapping[str, Ranking]

    @classmethod
    def of(cls, ranking: Ranking) -> "Standings":
        return cls(ranking.metric, {ranking.task: ranking})

    @cached_property
    def shown(self) -> dict[str, RowsShown]:
        return rows_shown(self.rankings)

    @cached_property
    def columns(self) -> dict[str, Column]:
        return {
            task: {row: ranking.column[own] for row, own in self.shown[task].items()}
            for task, ranking in self.rankings.items()
        }

    @cached_property
    def unreached(self) -> SettingsDidNotReach | None:
        """The host's own tasks that were not asked as ours were, and so are in no average."""
        return caveats.settings_that_did_not_reach(self.rankings.values())

    @property
    def notes(self) -> list[Note]:
        found: list[Note] = [self.unreached] if self.unreached else []
        if tasks := tuple(task for task, rows in self.shown.items() if len(rows) > len(set(rows.values()))):
            found.append(InSeveralRows(tasks))
        return found

    @cached_property
    def average(self) -> Average:
        left_out = self.unreached.tasks if self.unreached else ()
        rankings = {task: ranking for task, ranking in self.rankings.items() if task not in left_out}
        return average_of(rankings, self.shown) if len(rankings) > 1 else Average()

    @property
    def summary(self) -> Column:
        """The average's column, which is empty if there is none."""
        return self.average.column

    @cached_property
    def rows(self) -> list[str]:
        """The best first: by the average, and then by how many tasks a row is ranked in, and how well."""
        columns = list(self.columns.values())

        def place(row: str) -> tuple[int, float, str]:
            cells = [column[row] for column in columns if row in column]
            ranked = [cell for cell in cells if cell.is_ranked]
            return -len(ranked), -round(fmean(cell.mean for cell in ranked or cells), 9), row

        others = {row for column in columns for row in column} - self.summary.keys()
        return [*self.summary, *sorted(others, key=place)]

    @property
    def rows_of_rankings(self) -> list[str]:
        """The rows as the rankings call them, in the order of `rows`."""
        return list(dict.fromkeys(shown[row] for row in self.rows for shown in self.shown.values() if row in shown))

    def breakdown_names(self, asked: str | None) -> dict[str, str]:
        """Return the tasks that have the breakdown `asked`, or with none asked each task's main one."""
        found = {}
        for task, ranking in self.rankings.items():
            if names := [name for name in ranking.breakdown_names if asked in (None, name)]:
                found[task] = names[0]
        if found:
            return found
        known = dict.fromkeys(name for ranking in self.rankings.values() for name in ranking.breakdown_names)
        lack = f"These runs have no breakdown named {asked}" if asked else "These runs have no breakdown"
        advice = f"Give --breakdown one of: {some(known, 12)}" if known else "Their questions have no categories"
        raise SpatialTasksError(f"{lack}. {advice}.")
