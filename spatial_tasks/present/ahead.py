"""Say in plain words which model is ahead in a study, and whether that is clear."""

from spatial_tasks.errors import some
from spatial_tasks.study.standings import Column, Standings, leader


def who_is_ahead(standings: Standings) -> str:
    """Say in plain words who leads, and whether that is clear."""
    if standings.summary and len(standings.summary) > 1:
        said = [_lead(standings.summary, f"the average of {len(standings.averaged)} tasks")]
        best = leader(standings.summary)
        behind = [task for task, one in standings.columns.items() if best in one and _is_beaten(one, str(best))]
        if behind:
            said.append(
                f"It is clearly behind {some(f'{leader(standings.columns[task])} on {task}' for task in behind)}."
            )
        if lacking := [row for row in standings.rows if row not in standings.summary]:
            said.append(f"That leaves out {some(lacking, 3)}, for lack of a whole run of each task.")
    else:
        said = [
            _lead(column, task) for task, column in standings.columns.items() if any(c.is_top for c in column.values())
        ]
    below = [task for task, column in standings.columns.items() if _is_below_constant(column)]
    said = said or ["No two models answer the same questions, so there is no ranking."]
    return " ".join(said + [f"No model beats the best constant answer on {some(below)}."] * bool(below))


def _lead(column: Column, what: str) -> str:
    best = str(leader(column))
    others = sorted(
        (row for row, cell in column.items() if cell.is_ranked and row != best), key=lambda r: -column[r].mean
    )
    score, gap = 100 * column[best].mean, 100 * (column[best].mean - column[others[0]].mean)
    failed = " Some requests failed and score 0, which may change the order." * any(
        c.has_failures for c in column.values()
    )
    if close := [row for row in others if column[row].is_top]:
        return f"{best} leads on {what}, with {score:.1f}, but is not clearly ahead of {some(close, 3)}.{failed}"
    return f"{best} is clearly ahead on {what}, with {score:.1f}, which is {gap:.1f} points above {others[0]}.{failed}"


def _is_beaten(column: Column, row: str) -> bool:
    return column[row].is_ranked and not column[row].is_top and any(cell.is_top for cell in column.values())


def _is_below_constant(column: Column) -> bool:
    best = column[str(leader(column))]
    return bool(best.entry and best.mean <= (best.entry.best_constant("score") or 0) + 1e-9)
