"""The tables of a paper's evaluation section, made from standings."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.benchmarks.base import snake_case
from spatial_tasks.benchmarks.other import HOST_SCORE
from spatial_tasks.errors import some, warn
from spatial_tasks.logs.facets import differing
from spatial_tasks.present.tables import WITH_INTERVALS, Score, Table, percent
from spatial_tasks.study.entries import Entry
from spatial_tasks.study.published import chosen_models, comparable_metric, published
from spatial_tasks.study.standings import (
    AVERAGE,
    OVERALL,
    Cell,
    Column,
    Standings,
    by_task,
    grouped_by_scale,
    with_breakdowns,
)

LABEL = "tab:results"
PARTIAL, FAILED = "†", "‡"
_SAMPLING = ("temperature", "max_new_tokens")


def main_table(standings: Standings, metric: str) -> Table:
    columns = [*standings.columns.items(), *[(AVERAGE, standings.summary)] * bool(standings.summary)]
    rows = [[row, *(score_of(column.get(row)) for _, column in columns)] for row in standings.rows]
    notes = legend([column for _, column in columns], metric)
    if standings.summary:
        tasks = "task" if len(standings.averaged) == len(standings.columns) else f"of {some(standings.averaged, 12)}"
        notes.append(f"The average gives each {tasks} the same weight, and needs them all.")
    notes += _about_settings(standings) + _about_other_benchmarks(standings, metric)
    return Table("Results by benchmark", ["Model", *(name for name, _ in columns)], rows, notes, label=LABEL)


def category_tables(entries: Sequence[Entry], metric: str, breakdown: str | None) -> list[Table]:
    """Return a table for each task, turned so that it has the fewer columns."""
    tables = []
    for task, (name, standings) in with_breakdowns(entries, breakdown, metric).items():
        columns = [*standings.columns.items(), (OVERALL, standings.summary)]
        grid: list[Sequence[str]] = [["Model", *(category for category, _ in columns)]]
        grid += [[row, *(score_of(column.get(row)) for _, column in columns)] for row in standings.rows]
        if len(columns) > len(standings.rows) + 1:
            grid = list(zip([name.replace("_", " ").capitalize(), *grid[0][1:]], *grid[1:], strict=True))
        notes = legend([column for _, column in columns], metric)
        notes += _about_other_benchmarks(Standings([], {task: standings.summary}), metric)
        title = f"Results on {task}, by {name.replace('_', ' ')}"
        tables.append(Table(title, grid[0], grid[1:], notes, label=f"{LABEL}-{snake_case(task).replace('_', '-')}"))
    return tables


def published_tables(entries: Sequence[Entry], names: Sequence[str]) -> list[Table]:
    """Set the runs beside published models, each task in the metric that was made as theirs were.

    With no model named, only tasks with a host's own marks are shown. Nothing is ranked here.
    """
    if names and all(entry.source.subset for entry in entries):
        warn("published scores are of whole tasks, so they are not shown beside a subset's.")
        names = ()
    groups = grouped_by_scale(entries)
    models = chosen_models(names, groups)
    groups = {
        task: group
        for task, group in groups.items()
        if _their_metric(group) == HOST_SCORE or any(entry.model in models for entry in published(task))
    }
    if not groups:
        return []
    order = {row: place for place, row in enumerate(by_task(entries, "score").rows)}
    standings = by_task([entry for group in groups.values() for entry in group], _their_metric)
    columns = [{row: replace(cell, is_top=False) for row, cell in one.items()} for one in standings.columns.values()]
    rows = [
        [row, *(score_of(one.get(row)) for one in columns)] for row in sorted(standings.rows, key=order.__getitem__)
    ]
    theirs = [{entry.model: entry for entry in published(task) if entry.model in models} for task in groups]
    rows += [[model, *(percent(one[model].score, 1) if model in one else "" for one in theirs)] for model in models]
    metrics = some((f"{task}: {_their_metric(group)}" for task, group in groups.items()), len(groups))
    notes = [
        f"Each task has the metric that is made as published scores are ({metrics}).",
        *legend(columns, "that metric"),
    ]
    if models:
        sources = dict.fromkeys(entry.source for one in theirs for entry in one.values())
        notes.append(f"The last {len(models)} rows are published" if models[1:] else "The last row is published")
        notes[-1] += f", in {'; '.join(sources)}."
    notes += [
        f"{e.model} on {t}: {e.note}." for t, one in zip(groups, theirs, strict=True) for e in one.values() if e.note
    ]
    if any(
        group[0].source.first.benchmark == "spatialscore_2026" and _their_metric(group) == "official_score"
        for group in groups.values()
    ):
        notes.append("SpatialScore's published scores also use a judge model, and these runs have none.")
    title = "Results beside published scores" if models else "Results by the host's own marks"
    return [Table(title, ["Model", *groups], rows, notes, label=f"{LABEL}-published", rule_at=len(standings.rows))]


def titled(tables: Sequence[Table], caption: str | None, label: str | None) -> list[Table]:
    """Give tables the user's caption and label. All but a main or a single table keep their own after those."""

    def one(table: Table) -> Table:
        is_main, words = table.label == LABEL or len(tables) == 1, (caption or "").rstrip(". ")
        title = (words if is_main else f"{words}. {table.title}") if words else table.title
        own = (label if is_main else table.label.replace(LABEL, label, 1)) if label else table.label
        return replace(table, title=title, label=own)

    return list(map(one, tables))


def score_of(cell: Cell | None) -> str:
    if cell is None:
        return ""
    marks = PARTIAL * cell.is_partial + FAILED * cell.has_failures
    return Score.of(cell.mean, limits=cell.ci95, spread=cell.spread, is_bold=cell.is_top, marks=marks)


def legend(columns: Sequence[Column], metric: str) -> list[str]:
    """Explain what these columns' cells show."""
    cells = [cell for column in columns for cell in column.values()]
    notes = [f"Each cell has {metric} in percent{WITH_INTERVALS}."]
    if seeds := sorted({len(cell.by_seed) for cell in cells if len(cell.by_seed) > 1}):
        counts = " or ".join(map(str, seeds))
        notes.append(f"A cell with a standard deviation (sd) is the mean of {counts} seeds.")
    if any(cell.is_top for cell in cells):
        notes.append("Bold marks the best model and those not clearly worse, by paired tests with Holm's correction.")
    if any(cell.is_partial for cell in cells):
        ranked = "" if all(cell.is_ranked for cell in cells) else " It is not ranked against runs with more questions."
        notes.append(f"{PARTIAL} A partial run, which lacks some of the benchmark's questions.{ranked}")
    if any(cell.has_failures for cell in cells):
        notes.append(f"{FAILED} Some requests failed, and score 0.")
    return notes + about_subsets(columns)


def about_subsets(columns: Iterable[Column]) -> list[str]:
    """Say how the questions of each column were chosen, if they are a subset."""
    entries = {cell.entry.scale: cell.entry for column in columns for cell in column.values() if cell.entry}
    notes = [
        f"The subset of {task} has {subset.size:,} of its {entry.source.first.task_size:,} questions ({subset.rule})."
        for task, entry in entries.items()
        if (subset := entry.source.subset)
    ]
    return notes + ["A subset's scores are not comparable with published ones."] * bool(notes)


def _their_metric(entries: Sequence[Entry]) -> str:
    return comparable_metric(set.intersection(*(set(entry.metrics) for entry in entries)))


def _about_settings(standings: Standings) -> list[str]:
    """Say where the models of one column were not evaluated alike, in the ways that most often move a score."""
    found: dict[str, list[str]] = defaultdict(list)
    for task, column in standings.columns.items():
        sources = [cell.entry.source for cell in column.values() if cell.entry]
        settings = {"data", "repeats", *(name for source in sources for name in source.first.settings)}
        names = [name for name in differing(source.facets for source in sources) if name in settings]
        names += [name for name in _SAMPLING if len({s.facets[name] for s in sources if name in s.facets}) > 1]
        if names:
            found[some(names)].append(task)
    return [f"On {some(tasks, 12)}, the runs differ in {names}." for names, tasks in found.items()]


def _about_other_benchmarks(standings: Standings, metric: str) -> list[str]:
    entries = {task: entry for task, column in standings.columns.items() for c in column.values() if (entry := c.entry)}
    others = {t: e for t, e in entries.items() if not get_benchmark(e.source.first.benchmark).is_defined_here}
    if not others:
        return []
    whose = "the host's marks" if metric == HOST_SCORE else "our own reading of the replies"
    notes = [
        f"For {some(others, 12)}, the score is a mean over questions of {whose}. It is not the official score, "
        "whose rules and weights may differ."
    ]
    if unknown := [t for t, e in others.items() if len({q.cluster for q in e.questions.values()}) == len(e.questions)]:
        notes.append(
            f"For {some(unknown, 12)}, it is unknown which questions share a scene, so intervals may be too narrow."
        )
    return notes
