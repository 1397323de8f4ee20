"""A study as pandas data frames. pandas is imported only when one is asked for."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from spatial_tasks.logs.naming import step_of
from spatial_tasks.present.comparisons import verdict
from spatial_tasks.present.paper_tables import with_average
from spatial_tasks.present.wording import all_in_words
from spatial_tasks.study.comparison import Comparison
from spatial_tasks.study.scored_run import ScoredRun
from spatial_tasks.study.standings import Standings
from spatial_tasks.study.summary import Scores

if TYPE_CHECKING:
    from pandas import DataFrame

Fields = dict[str, Any]
_WHOLE_NUMBERS = ("seed", "test_seed", "step")


def scores(runs: Sequence[ScoredRun]) -> "DataFrame":
    shown = {"missing", "complete", "unread", "failed", "truncated"}
    return _frame(
        _named(run)
        | _scores(run.summary)
        | {name: value for name, value in run.summary if name in shown}
        | run.summary.baselines
        | {"trial": run.source.is_trial, "files": list(map(str, run.source.files))}
        for run in runs
    )


def categories(runs: Sequence[ScoredRun]) -> "DataFrame":
    return _frame(
        _named(run) | {"breakdown": breakdown, "category": category} | _scores(found)
        for run in runs
        for breakdown, rows in run.summary.breakdowns.items()
        for category, found in rows.items()
    )


def replies(runs: Sequence[ScoredRun]) -> "DataFrame":
    def rows(run: ScoredRun) -> Iterable[Fields]:
        named = _named(run)
        for record in run.records():
            fields = named | {name: getattr(record, name) for name in ("id", "rotation", "repeat", "cluster")}
            fields |= {name: getattr(record, name) for name in ("question", "gold", "response")}
            fields |= {"reading": record.reading.value, "rule": record.reading.rule, **record.scores}
            fields |= {"unread": record.unread, "failed": record.failed, "truncated": record.truncated}
            yield fields | {f"category_{k}" if k in fields else k: value for k, value in record.categories.items()}

    return _frame(row for run in runs for row in rows(run))


def grid(standings: Standings) -> "DataFrame":
    columns = with_average(standings).items()
    rows = ({task: column[row].mean if row in column else None for task, column in columns} for row in standings.rows)
    return _frame(rows, typed=False).astype(float).set_axis(standings.rows).rename_axis("model")


def cells(standings: Standings) -> "DataFrame":
    return _frame(cell_rows(standings))


def cell_rows(standings: Standings) -> list[Fields]:
    columns = with_average(standings).items()
    return [
        {"model": row, "task": task, "n": cell.n, "seeds": len(cell.by_seed) or None, "mean": cell.mean}
        | _limits(cell.ci95)
        | {"sd": cell.spread, "top": cell.is_top, "ranked": cell.is_ranked, "partial": cell.is_partial}
        | {"against": cell.against, "p_adjusted": cell.p_adjusted}
        for row in standings.rows
        for task, column in columns
        if (cell := column.get(row))
    ]


def comparisons(results: Sequence[Comparison]) -> "DataFrame":
    first = ("task", "baseline", "run", "metric", "n", "baseline_score", "run_score", "difference")
    return _frame(
        {name: getattr(result, name) for name in first}
        | _limits(result.ci95)
        | {name: getattr(result, name) for name in ("p_value", "p_adjusted", "best_constant")}
        | {"clear": result.is_clear, "verdict": verdict(result), "notes": all_in_words(result.notes)}
        | ({"subset": result.subset} if result.subset else {})
        for result in results
    )


def _named(run: ScoredRun) -> Fields:
    source = run.source
    _, step = step_of(source.label) or (None, None)
    named: Fields = {"run": source.name, "model": source.label, "task": source.task}
    named["condition"] = source.first.condition
    if source.subset:
        named["subset"] = source.subset.rule
    if source.test_seed is not None:
        named["test_seed"] = source.test_seed
    return named | {"seed": source.seed, "step": step}


def _scores(found: Scores) -> Fields:
    return {"n": found.n, "score": found.score.mean} | _limits(found.score.ci95) | found.means


def _limits(limits: tuple[float, float] | None) -> Fields:
    return dict(zip(("ci95_low", "ci95_high"), limits or (None, None), strict=True))


def _frame(rows: Iterable[Fields], *, typed: bool = True) -> "DataFrame":
    import pandas as pd

    frame = pd.DataFrame(list(rows))
    return frame.astype({name: "Int64" for name in _WHOLE_NUMBERS if typed and name in frame})
