"""A study as pandas data frames. pandas is imported only when one is asked for."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from spatial_tasks.logs.naming import step_of
from spatial_tasks.present.comparisons import settings_in_words, verdict
from spatial_tasks.present.paper_tables import with_average
from spatial_tasks.present.wording import all_in_words
from spatial_tasks.record import TOKEN_COUNTS
from spatial_tasks.study.cells import Cell
from spatial_tasks.study.comparison import Comparison
from spatial_tasks.study.scored_run import ScoredRun
from spatial_tasks.study.standings import Standings
from spatial_tasks.study.summary import Scores

if TYPE_CHECKING:
    from pandas import DataFrame

FrameRow = dict[str, Any]
_WHOLE_NUMBERS = ("seed", "test_seed", "step")


def scores(runs: Sequence[ScoredRun]) -> "DataFrame":
    def row(run: ScoredRun) -> FrameRow:
        state = _fields(run.summary, "missing", "complete", "unread", "failed", "truncated")
        tokens = _fields(run.summary.usage, *TOKEN_COUNTS) if run.summary.usage else {}
        origin = {"trial": run.source.is_trial, "files": list(map(str, run.source.files))}
        return _named(run) | _scores(run.summary) | state | run.summary.baselines | tokens | origin

    return _frame(map(row, runs))


def categories(runs: Sequence[ScoredRun]) -> "DataFrame":
    return _frame(
        _named(run) | {"breakdown": breakdown, "category": category} | _scores(found)
        for run in runs
        for breakdown, rows in run.summary.breakdowns.items()
        for category, found in rows.items()
    )


def replies(runs: Sequence[ScoredRun]) -> "DataFrame":
    def rows(run: ScoredRun) -> Iterable[FrameRow]:
        named = _named(run)
        for record in run.records():
            fields = named | _fields(record, "id", "rotation", "repeat", "cluster", "question", "gold", "response")
            fields |= {"reading": record.reading.value, "rule": record.reading.rule, **record.scores}
            fields |= _fields(record, "unread", "failed", "truncated")
            for breakdown, category in record.categories.items():
                fields[f"category_{breakdown}" if breakdown in fields else breakdown] = category
            yield fields

    return _frame(row for run in runs for row in rows(run))


def grid(standings: Standings) -> "DataFrame":
    import pandas as pd

    means = {task: {row: cell.mean for row, cell in column.items()} for task, column in with_average(standings).items()}
    return pd.DataFrame(means, index=pd.Index(standings.rows, name="model"), dtype=float)


def cells(standings: Standings) -> "DataFrame":
    return _frame(cell_rows(standings))


def cell_rows(standings: Standings) -> list[FrameRow]:
    columns = with_average(standings)
    return [
        {"model": row, "task": task} | _cell(column[row])
        for row in standings.rows
        for task, column in columns.items()
        if row in column
    ]


def _cell(cell: Cell) -> FrameRow:
    return {
        "n": cell.n,
        "seeds": len(cell.by_seed) or None,
        "mean": cell.mean,
        **_limits(cell.ci95),
        "sd": cell.spread,
        "top": cell.is_top,
        "ranked": cell.is_ranked,
        "partial": cell.is_partial,
        "largely_unread": cell.is_largely_unread,
        "unaided": cell.is_unaided,
        "against": cell.against,
        "p_adjusted": cell.p_adjusted,
    }


def comparisons(results: Sequence[Comparison]) -> "DataFrame":
    return _frame(map(_comparison, results))


def _comparison(result: Comparison) -> FrameRow:
    fields = {
        **_fields(result, "task", "baseline", "run", "metric", "n", "baseline_score", "run_score", "difference"),
        **_limits(result.ci95),
        **_fields(result, "p_value", "p_adjusted", "best_constant"),
        "clear": result.is_clear,
        "verdict": verdict(result),
        "notes": all_in_words(result.notes),
        "settings": settings_in_words(result),
    }
    if result.subset:
        fields["subset"] = result.subset
    return fields


def _fields(value: object, *names: str) -> FrameRow:
    return {name: getattr(value, name) for name in names}


def _named(run: ScoredRun) -> FrameRow:
    source = run.source
    _, step = step_of(source.label) or (None, None)
    named: FrameRow = {"run": source.name, "model": source.label, "task": source.task}
    named["condition"] = source.first.condition
    if source.subset:
        named["subset"] = source.subset.rule
    if source.test_seed is not None:
        named["test_seed"] = source.test_seed
    return named | {"seed": source.seed, "step": step}


def _scores(found: Scores) -> FrameRow:
    return {"n": found.n, "score": found.score.mean} | _limits(found.score.ci95) | found.means


def _limits(limits: tuple[float, float] | None) -> FrameRow:
    low, high = limits or (None, None)
    return {"ci95_low": low, "ci95_high": high}


def _frame(rows: Iterable[FrameRow]) -> "DataFrame":
    import pandas as pd

    frame = pd.DataFrame(list(rows))
    return frame.astype({name: "Int64" for name in _WHOLE_NUMBERS if name in frame})
