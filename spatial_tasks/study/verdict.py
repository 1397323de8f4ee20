"""Who is ahead and whether that is clear, as findings that `present/ahead.py` puts into words."""

from dataclasses import dataclass

from spatial_tasks.study.cells import Column, Unranked, leaders_of, ranked_rows
from spatial_tasks.study.differences import TIE, Difference
from spatial_tasks.study.entries import grouped
from spatial_tasks.study.ranking import Ranking
from spatial_tasks.study.standings import Standings

_MOST_OUTSIDERS = 3


@dataclass(frozen=True)
class Rival:
    row: str
    gap: float
    p_adjusted: float | None


@dataclass(frozen=True)
class Lead:
    tasks: tuple[str, ...]
    """One task, or those of the average."""
    leaders: list[str]
    """Several if they tie."""
    score: float
    runner_up: Rival | None
    close: list[Rival]
    """The other rows that are not clearly worse."""
    has_unranked: bool
    has_failures: bool
    largely_unread: list[str]


@dataclass(frozen=True)
class Behind:
    """A leader of the average is clearly behind on some tasks."""

    row: str
    rivals: dict[str, Rival]
    """By task."""


@dataclass(frozen=True)
class NotAveraged:
    rows: list[str]
    lack_whole_runs: bool
    """False if some have whole runs of each task, but on other questions."""


@dataclass(frozen=True)
class Alone:
    """No task has two rows."""

    tasks: list[str]


@dataclass(frozen=True)
class NotRanked:
    task: str
    rows: list[str]
    reason: Unranked


@dataclass(frozen=True)
class Outsider:
    """A row that is not ranked, against the best that is, on the questions that both answered."""

    task: str
    row: str
    leader: str
    test: Difference


@dataclass(frozen=True)
class BelowConstant:
    tasks: list[str]


Finding = Lead | Behind | NotAveraged | Alone | NotRanked | Outsider | BelowConstant


def findings(standings: Standings) -> list[Finding]:
    rankings = list(standings.rankings.values())
    has_average = len(standings.summary) > 1
    found = _about_the_average(standings) if has_average else []
    for ranking in rankings:
        if not has_average and len(ranked_rows(ranking.column)) > 1:
            found.append(_lead(ranking.column, (ranking.task,)))
        found += _about_the_unranked(ranking)
    found = found or [Alone(list(standings.rankings))]
    if below := [ranking.task for ranking in rankings if _is_below_constant(ranking)]:
        found.append(BelowConstant(below))
    return found


def _lead(column: Column, tasks: tuple[str, ...]) -> Lead:
    leaders, ranked = leaders_of(column), ranked_rows(column)
    score = column[leaders[0]].mean
    rivals = [Rival(row, score - column[row].mean, column[row].p_adjusted) for row in ranked if row not in leaders]
    return Lead(
        tasks=tasks,
        leaders=leaders,
        score=score,
        runner_up=rivals[0] if rivals else None,
        close=[rival for rival in rivals if column[rival.row].is_top],
        has_unranked=len(ranked) < len(column),
        has_failures=any(column[row].has_failures for row in ranked),
        largely_unread=[row for row in ranked if column[row].is_largely_unread],
    )


def _about_the_average(standings: Standings) -> list[Finding]:
    lead = _lead(standings.summary, tuple(standings.average.tasks))
    found: list[Finding] = [lead]
    for row in lead.leaders:
        rivals = {}
        for task, column in standings.columns.items():
            cell = column.get(row)
            if cell and cell.against and not cell.is_top:
                leader = standings.rankings[task].column[cell.against]
                rivals[task] = Rival(cell.against, leader.mean - cell.mean, cell.p_adjusted)
        if rivals:
            found.append(Behind(row, rivals))
    if rows := [row for row in standings.rows if row not in standings.summary]:
        columns = [standings.columns[task] for task in lead.tasks]
        lack_whole_runs = all(any(row not in one or one[row].is_partial for one in columns) for row in rows)
        found.append(NotAveraged(rows, lack_whole_runs))
    return found


def _about_the_unranked(ranking: Ranking) -> list[Finding]:
    """Name the rows that are not ranked, and tell of those that may be better than any that is."""
    by_reason = grouped(ranking.column, lambda row: ranking.column[row].unranked)
    found: list[Finding] = [NotRanked(ranking.task, rows, reason) for reason, rows in by_reason.items() if reason]
    ranked = ranked_rows(ranking.column)
    if not ranked:
        return found
    leader, outsiders = ranked[0], []
    for row in (row for row in ranking.column if row not in ranked):
        test = ranking.test(leader, row)
        if test and (test.difference > 0 or len(ranked) == 1):
            outsiders.append(Outsider(ranking.task, row, leader, test))
    outsiders.sort(key=lambda outsider: -outsider.test.difference)
    return [*found, *outsiders[:_MOST_OUTSIDERS]]


def _is_below_constant(ranking: Ranking) -> bool:
    """Tell whether no row, ranked or not, beats the best constant answer to its own questions."""
    for row, cell in ranking.column.items():
        constant = ranking.entries[row].best_constant(ranking.metric)
        if constant is None or cell.mean > constant + TIE:
            return False
    return True
