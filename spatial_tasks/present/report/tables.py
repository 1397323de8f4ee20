"""A report's tables."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from spatial_tasks.conditions import Condition, all_conditions
from spatial_tasks.present.ahead import who_is_ahead
from spatial_tasks.present.comparisons import difference_cells, notes_on_several
from spatial_tasks.present.diagnoses import confusion_table, estimate_table, finding_table
from spatial_tasks.present.error_types import error_table
from spatial_tasks.present.paper_tables import about_the_questions, about_their_metric
from spatial_tasks.present.report.replies import outcome
from spatial_tasks.present.report.sections import Section
from spatial_tasks.present.report.shortcuts import shortcut_tables
from spatial_tasks.present.tables import Content, Count, Interval, Percent, Plain, Table
from spatial_tasks.present.wording import all_in_words
from spatial_tasks.record import Record
from spatial_tasks.study.caveats import about_the_weights, about_unread_replies
from spatial_tasks.study.cells import Cell
from spatial_tasks.study.comparison import Paired
from spatial_tasks.study.diagnosis import Diagnosis
from spatial_tasks.study.entries import Entry
from spatial_tasks.study.published import Published, published_without_chance
from spatial_tasks.study.ranking import Ranking
from spatial_tasks.study.standings import Standings

_SHARES = ("unread", "failed", "truncated")
_DIFFERENCE_COLUMNS = ("Run", "Against", "n", "Baseline", "Score", "Difference", "95% interval", "Adjusted p")
_REPLY_COLUMNS = ("Run", "Id", "Rotation", "Question", "Gold", "Reply", "Read as", "Outcome", "score", "official_score")
_Row = dict[str, Content]
"""By heading."""


def leaderboard(section: Section) -> Iterator[Table]:
    """Yield each ranking, then the baselines, then published scores in the column of their metric."""
    for ranking in section.rankings:
        scores = {name: ranking.scores_in(name) for name in ("score", "official_score", ranking.their_metric)}
        scores = {name: column for name, column in scores.items() if column}
        rows = [
            _ranked_row(ranking.entries[row], {name: column[row] for name, column in scores.items() if row in column})
            for row in ranking.column
        ]
        rows += _baseline_rows(ranking.best, list(scores))
        theirs = _published_by_name(ranking)
        for name, entry in theirs.items():
            kind = "published" if entry.role == "model" else entry.role
            rows.append({"Model": name, "Kind": kind, "Note": entry.note, ranking.their_metric: Percent(entry.score)})
        notes = [who_is_ahead(Standings.of(ranking)), *about_the_questions([ranking])]
        if sources := dict.fromkeys(entry.source for entry in theirs.values()):
            notes += [f"Published scores are from {'; '.join(sources)}.", *about_their_metric(ranking)]
        score_columns = [heading for name in scores for heading in (name, _interval_heading(name))]
        columns = ["Model", "Kind", "n", *score_columns, *_SHARES, "Note"]
        cells = [[row.get(column, "") for column in columns] for row in rows]
        yield Table(f"{ranking.task}: leaderboard, in percent", columns, cells, notes, rule_at=len(ranking.column))


def _ranked_row(entry: Entry, cells: dict[str, Cell]) -> _Row:
    score = cells["score"]
    marks = {
        "incomplete": score.is_partial or score.has_failures,
        "not ranked": not score.is_ranked,
        "largely unread": score.is_largely_unread,
        "agent fell back or seldom measured": score.is_unaided,
    }
    row: _Row = {"Model": entry.name, "Kind": "run", "n": Count(score.n)}
    row["Note"] = ", ".join(mark for mark in marks if marks[mark])
    for metric, cell in cells.items():
        row[metric] = Percent(cell.mean)
        row[_interval_heading(metric)] = Interval(cell.ci95)
    return row | {name: Percent(entry.share(name)) for name in _SHARES}


def _baseline_rows(entry: Entry, metrics: Sequence[str]) -> list[_Row]:
    rows = []
    for name, score in entry.baselines.items():
        row: _Row = {"Model": name.replace("_", " ").capitalize(), "Kind": "baseline", "score": Percent(score)}
        if name == "best_constant":
            row |= {metric: Percent(entry.best_constant(metric)) for metric in metrics}
        rows.append(row)
    return rows


def _published_by_name(ranking: Ranking) -> dict[str, Published]:
    """Return the published scores of a task, and those of each condition that stands in its column."""
    found = {entry.model: entry for entry in published_without_chance(ranking.task)}
    for source in (entry.source for entry in ranking.entries.values()):
        task = source.titled(source.task)
        if task != ranking.task:
            found |= {f"{entry.model} ({source.first.condition})": entry for entry in published_without_chance(task)}
    return found


def _interval_heading(metric: str) -> str:
    return "95% interval" if metric == "score" else f"{metric}, 95% interval"


def categories(section: Section) -> Iterator[Table]:
    models = [(ranking, row) for ranking in section.rankings for row in ranking.column]
    names = [ranking.entries[row].name for ranking, row in models]
    columns = ["Category", "n", *(heading for name in names for heading in (name, f"{name}, 95% interval"))]
    notes = all_in_words([*about_the_weights(section.rankings), *about_unread_replies(section.rankings)])
    for breakdown, own in section.categories.items():
        rows = []
        for category in own:
            cells = [_in_category(ranking, breakdown, category).get(row) for ranking, row in models]
            row: list[Content] = [category, Count(max(cell.n for cell in cells if cell))]
            for cell in cells:
                row += [Percent(cell.mean), Interval(cell.ci95)] if cell else ["", ""]
            rows.append(row)
        yield Table(f"{section.task}: score by {breakdown}", columns, rows, notes)


def _in_category(ranking: Ranking, breakdown: str, category: str) -> dict[str, Cell]:
    found = ranking.breakdowns.get(breakdown)
    return found.columns.get(category, {}) if found else {}


def differences(title: str, pairs: Sequence[Paired]) -> Iterator[Table]:
    if results := [pair.result for pair in pairs]:
        rows = [[result.run, result.baseline, *difference_cells(result)] for result in results]
        yield Table(title, _DIFFERENCE_COLUMNS, rows, notes_on_several(results))


def comparisons(section: Section) -> Iterator[Table]:
    for ranking, pairs in section.comparisons.items():
        yield from differences(f"{ranking.task}: paired differences", pairs)


def options(section: Section) -> Iterator[Table]:
    if found := section.options:
        named = [("Gold", found.golds), *((run.name, shares) for run, shares in found.picks.items())]
        rows: list[list[Content]] = [[name, *map(Percent, shares.values())] for name, shares in named]
        yield Table(f"{section.task}: share of each option among those chosen", ["Run", *found.golds], rows)


def of_condition(condition: type[Condition], section: Section) -> Iterator[Table]:
    rows: list[list[Content]] = [
        [run.name, *(Percent(run.summary.means.get(metric)) for metric in condition.table_columns)]
        for run in section.runs
        if run.source.first.condition == condition.name
    ]
    if rows:
        yield Table(f"{section.task}: {condition.table_title}", ["Run", *condition.table_columns.values()], rows)


def of_diagnoses(
    make: Callable[[Sequence[Diagnosis], str], Table | None], title: str, section: Section
) -> Iterator[Table]:
    if section.diagnoses and (table := make(list(section.diagnoses.values()), f"{section.task}: {title}")):
        yield table


def settings(section: Section) -> Iterator[Table]:
    names = dict.fromkeys(name for run in section.runs for name in run.protocol)
    rows = [
        [name, *(run.protocol.get(name, run.source.facets.get(name, "")) for run in section.runs)] for name in names
    ]
    yield Table(f"{section.task}: protocol", ["Setting", *(run.name for run in section.runs)], rows)


def replies(section: Section) -> Iterator[Table]:
    rows = [_reply_row(run.name, record) for run in section.runs for record in run.records()]
    yield Table(f"{section.task}: replies", _REPLY_COLUMNS, rows)


def _reply_row(run: str, record: Record) -> list[Content]:
    reading = "" if record.reading.value is None else str(record.reading.value)
    asked: list[Content] = [run, record.id, Count(record.rotation), record.question, record.target]
    return [*asked, record.response, reading, outcome(record), Plain(record.score), Plain(record.official_score)]


WITH_TABLES = {name: condition for name, condition in all_conditions().items() if name and condition.table_columns}
TABLES: dict[str, Callable[[Section], Iterator[Table]]] = {
    "leaderboard": leaderboard,
    "categories": categories,
    "comparison": comparisons,
    "vision": lambda section: differences(f"{section.task}: gain from vision", section.vision),
    "shortcuts": shortcut_tables,
    "options": options,
    **{name: partial(of_condition, condition) for name, condition in WITH_TABLES.items()},
    "findings": partial(of_diagnoses, finding_table, "why it fails"),
    "confusions": partial(of_diagnoses, confusion_table, "the commonest mistakes"),
    "estimates": partial(of_diagnoses, estimate_table, "estimates against the truth"),
    "errors": lambda section: (error_table(run.name, run.errors) for run in section.runs if run.errors.n),
    "protocol": settings,
    "items": replies,
}
