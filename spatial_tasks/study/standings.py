"""Who is ahead: entries in rows and columns, with each one's interval and its test against the column's best."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, stdev

from spatial_metrics.uncertainty import average_interval, estimate_mean, holm, normal_p_value
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.catalog.specs import get_spec, task_names
from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.study.comparison import LEVEL, difference
from spatial_tasks.study.entries import Entry, have_the_same_questions
from spatial_tasks.study.published import spelling_key

AVERAGE, OVERALL = "Average", "Overall"


@dataclass(frozen=True)
class Cell:
    mean: float
    ci95: tuple[float, float] | None
    by_seed: Mapping[int | None, float]
    n: int
    is_partial: bool
    """Whether some of the benchmark's questions have no reply."""
    has_failures: bool
    is_ranked: bool = True
    """False where other rows answer other or more questions."""
    is_top: bool = False
    """Whether it is the best of several, or not clearly worse than the best."""
    entry: Entry | None = None

    @property
    def spread(self) -> float | None:
        """The standard deviation over seeds."""
        return stdev(self.by_seed.values()) if len(self.by_seed) > 1 else None


Column = dict[str, Cell]
"""By row."""


@dataclass(frozen=True)
class Standings:
    rows: list[str]
    """The best first."""
    columns: dict[str, Column]
    summary: Column = field(default_factory=dict)
    """The average of the columns, or each row's overall score."""
    averaged: Sequence[str] = ()


def by_task(entries: Sequence[Entry], metric: str | Callable[[Sequence[Entry]], str]) -> Standings:
    """Set models against tasks. `metric` may be a function that chooses one for each task's entries."""
    columns, metrics = {}, {}
    for task, group in grouped_by_scale(entries).items():
        metrics[task] = metric if isinstance(metric, str) else metric(group)
        if having := [entry for entry in group if metrics[task] in entry.metrics]:
            columns[task] = column_of(having, metrics[task])
    if not columns:
        entries[0].values(str(metric))  # It names the metrics that there are.
    averaged = _to_average(columns)
    average = _average({task: columns[task] for task in averaged}, metrics) if averaged else {}
    return Standings(_ordered(list(columns.values()), average), columns, average, averaged)


def by_category(entries: Sequence[Entry], metric: str, breakdown: str) -> Standings:
    """Set the models of one task against the categories of one of its breakdowns."""
    overall = column_of(entries, metric)
    widest = sorted(entries, key=lambda entry: -len(entry.questions))
    columns = {
        category: _column({e: ids for e in entries if (ids := _ids(e, breakdown, category))}, metric, overall)
        for category in dict.fromkeys(one for entry in widest for one in entry.breakdowns.get(breakdown, ()))
    }
    return Standings(_ordered([overall], overall), columns, overall)


def column_of(entries: Sequence[Entry], metric: str) -> Column:
    return _column({entry: list(entry.questions) for entry in entries}, metric, None)


def grouped_by_scale(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """Group entries by the column that they stand in: ours first, and in alphabetical order."""
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda e: (not get_benchmark(e.source.first.benchmark).is_defined_here, e.scale)):
        groups[entry.column].append(entry)
    return {task: sorted(group, key=lambda entry: entry.name) for task, group in groups.items()}


def row_of(entry: Entry) -> str:
    """Return an entry's row. A condition that has a column of its own needs no row of its own."""
    return entry.source.label if entry.scale == entry.source.task else entry.name


def leader(column: Column) -> str | None:
    ranked = [row for row, cell in column.items() if cell.is_ranked]
    return max(ranked, key=lambda row: column[row].mean, default=None)


def breakdown_of(entries: Sequence[Entry], asked: str | None) -> str | None:
    """Return the breakdown that was asked for if the task has it, or with none asked for its main one."""
    names = [name for entry in entries for name, categories in entry.breakdowns.items() if categories]
    return next((name for name in names if asked in (None, name)), None)


def with_breakdowns(entries: Sequence[Entry], asked: str | None, metric: str) -> dict[str, tuple[str, Standings]]:
    """Return the breakdown and the standings by category of each task that has them."""
    groups = grouped_by_scale([entry for entry in entries if metric in entry.metrics])
    if not groups:
        entries[0].values(metric)
    found = {
        task: (name, by_category(group, metric, name))
        for task, group in groups.items()
        if (name := breakdown_of(group, asked))
    }
    if not found:
        known = some(dict.fromkeys(name for entry in entries for name in entry.breakdowns), 12)
        advice = f"Give --breakdown one of: {known}" if known else "Their questions have no categories"
        raise SpatialTasksError(f"These runs have no breakdown{f' named {asked}' * bool(asked)}. {advice}.")
    if lacking := [task for task in groups if task not in found]:
        warn(f"left out {some(lacking)}, for lack of {f'the breakdown {asked}' if asked else 'categories'}.")
    return found


def _ids(entry: Entry, breakdown: str, category: str) -> list[str]:
    return entry.breakdowns.get(breakdown, {}).get(category, [])


def _column(asked: Mapping[Entry, list[str]], metric: str, overall: Column | None) -> Column:
    """Rank those entries that answer the same questions as the one that answers the most."""
    widest = max(asked, key=lambda entry: len(entry.questions))
    column = {}
    for entry, ids in asked.items():
        values, row = entry.values(metric), row_of(entry)
        estimate = estimate_mean([values[id_] for id_ in ids], [entry.questions[id_].cluster for id_ in ids])
        column[row] = Cell(
            mean=estimate.mean,
            ci95=estimate.ci95,
            by_seed={run.source.seed: fmean([run.values[metric][id_] for id_ in ids]) for run in entry.runs},
            n=len(ids),
            is_partial=any(run.summary.is_partial for run in entry.runs)
            or len(entry.questions) < len(widest.questions),
            has_failures=not entry.failed.isdisjoint(ids),
            is_ranked=overall[row].is_ranked if overall else have_the_same_questions(entry.questions, widest.questions),
            entry=entry,
        )
    entries = {row_of(entry): entry for entry in asked}
    return _with_top(
        column, lambda best, row: difference(entries[row], entries[best], metric, asked[entries[best]]).p_value
    )


def _with_top(column: Column, p_value: Callable[[str, str], float | None]) -> Column:
    """Mark the best and those not clearly worse, by tests against the best that are adjusted together."""
    best = leader(column)
    if not (others := [row for row, cell in column.items() if cell.is_ranked and row != best]) or best is None:
        return column
    p_values = holm([1.0 if (found := p_value(best, row)) is None else found for row in others])
    top = {best, *(row for row, adjusted in zip(others, p_values, strict=True) if adjusted >= LEVEL)}
    return {row: replace(cell, is_top=row in top) for row, cell in column.items()}


def _to_average(columns: Mapping[str, Column]) -> list[str]:
    """Choose the most tasks that two rows both have, leaving out other scales and what another column covers."""
    scales = {task: cell.entry.scale for task, column in columns.items() for cell in column.values() if cell.entry}
    specs = {task: get_spec(scale) for task, scale in scales.items() if scale in task_names()}
    wholes = {(spec.benchmark, spec.subset) for spec in specs.values() if not spec.part}
    has: dict[str, list[str]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for task, column in columns.items():
        is_part = task in specs and specs[task].part and (specs[task].benchmark, specs[task].subset) in wholes
        is_repeated = spellings.setdefault(spelling_key(task), task) != task  # As each host spells one benchmark.
        for row, cell in column.items():
            if (
                cell.is_ranked
                and cell.entry
                and not (is_part or is_repeated or cell.entry.source.condition.has_rotations)
            ):
                has[row].append(task)
    lists = sorted(set(map(tuple, has.values())))
    shared = ([task for task in one if task in two] for one in lists for two in lists)
    enough = min(2, len(has))
    candidates = [tasks for tasks in shared if sum(set(tasks) <= set(own) for own in has.values()) >= enough]
    return most if len(most := max(candidates, key=len, default=[])) > 1 else []


def _average(columns: Mapping[str, Column], metrics: Mapping[str, str]) -> Column:
    average = {}
    for row in next(iter(columns.values())):
        cells = [column[row] for column in columns.values() if row in column and column[row].is_ranked]
        if len(cells) == len(columns):
            seeds = cells[0].by_seed if all(cell.by_seed.keys() == cells[0].by_seed.keys() for cell in cells) else ()
            average[row] = Cell(
                mean=fmean(cell.mean for cell in cells),
                ci95=average_interval([(cell.mean, cell.ci95) for cell in cells]),
                by_seed={seed: fmean(cell.by_seed[seed] for cell in cells) for seed in seeds},
                n=sum(cell.n for cell in cells),
                is_partial=any(cell.is_partial for cell in cells),
                has_failures=any(cell.has_failures for cell in cells),
            )

    def p_value(best: str, row: str) -> float | None:
        pairs = {task: (column[row].entry, column[best].entry) for task, column in columns.items()}
        gaps = [difference(a, b, metrics[task], list(b.questions)) for task, (a, b) in pairs.items() if a and b]
        limits = average_interval([(gap.difference, gap.ci95) for gap in gaps])
        return limits and normal_p_value(fmean(gap.difference for gap in gaps), limits)

    return _with_top(average, p_value)


def _ordered(columns: Sequence[Column], summary: Column) -> list[str]:
    def key(row: str) -> tuple[bool, int, float, str]:
        ranked = [column[row].mean for column in columns if row in column and column[row].is_ranked]
        if row in summary and summary[row].is_ranked:
            return False, 0, -summary[row].mean, row
        return True, -len(ranked), -fmean(ranked or [0]), row

    return sorted({row for column in columns for row in column}, key=key)
