"""The tables of a paper's evaluation section, made from standings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from spatial_tasks.benchmarks.base import snake_case
from spatial_tasks.benchmarks.description.host_rows import HOST_SCORE
from spatial_tasks.catalog.specs import proper_name
from spatial_tasks.errors import some, warn
from spatial_tasks.present.tables import Content, Legend, Percent, Score, Table, own_heading
from spatial_tasks.present.wording import all_in_words, warn_of
from spatial_tasks.scoring.judged import USES, is_graded_by_a_judge
from spatial_tasks.study import caveats
from spatial_tasks.study.cells import Cell, Column
from spatial_tasks.study.notes import LackTheBreakdown
from spatial_tasks.study.published import Published, chosen_models, published
from spatial_tasks.study.ranking import Ranking
from spatial_tasks.study.standings import Standings

LABEL = "tab:results"


def with_average(standings: Standings) -> dict[str, Column]:
    """Return each task's column and then any average's, by their headings."""
    if not standings.summary:
        return standings.columns
    return standings.columns | {own_heading("Average", standings.columns, "all tasks"): standings.summary}


def heading_of(ranking: Ranking) -> str:
    """Return what a paper would call a ranking's task."""
    return ranking.best.source.titled(proper_name(ranking.best.scale))


def breakdown_names(standings: Standings, asked: str | None) -> dict[str, str]:
    """Return the breakdown to show for each task, and warn of the tasks that have none."""
    names = standings.breakdown_names(asked)
    if lacking := tuple(task for task in standings.rankings if task not in names):
        warn_of([LackTheBreakdown(lacking, asked)])
    return names


def main_table(standings: Standings) -> Table:
    columns, rankings, average = with_average(standings), list(standings.rankings.values()), standings.average
    notes = about_the_questions(rankings)
    if average.column:
        tasks = "task" if len(average.tasks) == len(rankings) else f"of {some(average.tasks, 12)}"
        notes.append(f"The average gives each {tasks} the same weight, and needs them all.")
    notes += all_in_words([*average.shared, *standings.notes, *caveats.about_unread_replies(rankings)])
    notes += all_in_words([*caveats.about_settings(rankings), *caveats.about_the_media(rankings)])
    notes += all_in_words(caveats.about_other_benchmarks(rankings))
    headings = [own_heading("Model", columns, "name"), *columns]
    rows = _rows(standings.rows, columns.values())
    return Table("Results by benchmark", headings, rows, notes, Legend(standings.metric), label=LABEL)


def category_tables(standings: Standings, breakdown: str | None, order: Sequence[str]) -> list[Table]:
    names = breakdown_names(standings, breakdown)
    return [_category_table(standings.rankings[task], names[task]) for task in order if task in names]


def _category_table(ranking: Ranking, breakdown: str) -> Table:
    """Return one task's table, turned so that it has the fewer columns."""
    columns = ranking.tested_breakdown(breakdown).columns
    columns = columns | {own_heading("Overall", columns, "whole task"): ranking.column}
    models, words = list(ranking.column), breakdown.replace("_", " ")
    if len(columns) > len(models) + 1:
        headings = [own_heading(words.capitalize(), models, "name"), *models]
        rows = [[name, *(score_of(column.get(model)) for model in models)] for name, column in columns.items()]
    else:
        headings = [own_heading("Model", columns, "name"), *columns]
        rows = _rows(models, columns.values())
    return Table(
        f"Results on {heading_of(ranking)}, by {words}",
        headings,
        rows,
        about_the_questions([ranking])
        + all_in_words([*caveats.about_the_media([ranking]), *caveats.about_other_benchmarks([ranking])]),
        Legend(ranking.metric, "a correction for their number"),
        label=f"{LABEL}-{snake_case(ranking.task).replace('_', '-')}",
    )


def published_tables(standings: Standings, names: Sequence[str]) -> list[Table]:
    """Set the runs beside published models, each task in the metric that was made as theirs were.

    With no model named, only tasks with a host's own marks are shown. Nothing is ranked here.
    """
    if names and all(ranking.best.source.subset for ranking in standings.rankings.values()):
        warn("published scores are of whole tasks, so they are not shown beside a subset's.")
        names = ()
    models = chosen_models(names, standings.rankings)
    theirs = {task: {one.model: one for one in published(task) if one.model in models} for task in standings.rankings}
    rankings = [one for task, one in standings.rankings.items() if theirs[task] or _has_marks_of_the_host(one)]
    if not rankings:
        return []
    tasks = [ranking.task for ranking in rankings]
    columns = [
        {row: replace(cell, unranked=None) for row, cell in ranking.scores_in(ranking.their_metric).items()}
        for ranking in rankings
    ]
    ours = _rows([row for row in standings.rows_of_rankings if any(row in column for column in columns)], columns)
    others = [[model, *(_published_score(theirs[task].get(model)) for task in tasks)] for model in models]
    return [
        Table(
            "Results beside published scores" if models else "Results by the host's own marks",
            [own_heading("Model", tasks, "name"), *tasks],
            [*ours, *others],
            _about_published(rankings, theirs, len(models)),
            Legend("its task's metric"),
            label=f"{LABEL}-published",
            rule_at=len(ours),
        )
    ]


def _has_marks_of_the_host(ranking: Ranking) -> bool:
    if ranking.best.first_run.is_ours:
        return ranking.their_metric == HOST_SCORE
    return ranking.their_metric != "score"


def about_their_metric(ranking: Ranking) -> list[str]:
    """Say if a task has no metric that is made as published scores are."""
    if ranking.compares_with_published:
        return []
    what = "a plain mean of the host's marks" if ranking.their_metric == HOST_SCORE else "from our own reading"
    return [
        f"{ranking.task} has {ranking.their_metric}, {what}. Published scores may be graded and weighted otherwise."
    ]


def _published_score(entry: Published | None) -> Content:
    return Percent(entry.score, 1) if entry else ""


def _about_published(
    rankings: Sequence[Ranking], theirs: Mapping[str, Mapping[str, Published]], rows: int
) -> list[str]:
    notes = []
    if alike := [ranking for ranking in rankings if ranking.compares_with_published]:
        metrics = ", ".join(f"{ranking.task}: {ranking.their_metric}" for ranking in alike)
        subject = "Each task has" if alike == list(rankings) else "Some tasks have"
        notes.append(f"{subject} the metric that is made as published scores are ({metrics}).")
    notes += [note for ranking in rankings for note in about_their_metric(ranking)]
    notes += about_the_questions(rankings) + all_in_words(caveats.about_the_media(rankings))
    entries = [(task, entry) for task, by_model in theirs.items() for entry in by_model.values()]
    if rows:
        last = "The last row is" if rows == 1 else f"The last {rows} rows are"
        notes.append(f"{last} published, in {'; '.join(dict.fromkeys(entry.source for _, entry in entries))}.")
    notes += [f"{entry.model} on {task}: {entry.note}." for task, entry in entries if entry.note]
    for ranking in rankings:
        if is_graded_by_a_judge(ranking.best.source.first) and ranking.their_metric != USES["grade"].metric:
            notes.append(f"The published scores of {ranking.task} also use a judge model, and these runs have none.")
    return notes


def titled(tables: Sequence[Table], caption: str | None, label: str | None) -> list[Table]:
    """Give tables the user's caption and label. All but a main or a single table keep their own after those."""
    words = (caption or "").rstrip(". ")

    def one(table: Table) -> Table:
        is_main = table.label == LABEL or len(tables) == 1
        if words:
            table = replace(table, title=words if is_main else f"{words}. {table.title}")
        if label:
            table = replace(table, label=label if is_main else label + table.label.removeprefix(LABEL))
        return table

    return list(map(one, tables))


def score_of(cell: Cell | None) -> Content:
    if cell is None:
        return ""
    return Score(
        cell.mean,
        limits=cell.ci95,
        spread=cell.spread,
        seeds=len(cell.by_seed),
        is_bold=cell.is_top,
        is_partial=cell.is_partial,
        has_failures=cell.has_failures,
        is_ranked=cell.is_ranked,
        is_largely_unread=cell.is_largely_unread,
        is_unaided=cell.is_unaided,
    )


def about_the_questions(rankings: Sequence[Ranking]) -> list[str]:
    """Say which questions each task's scores are of, if a subset or several test seeds, and with what weights."""
    notes = []
    for entry in (ranking.best for ranking in rankings):
        if subset := entry.source.subset:
            size = entry.source.first.task_size
            notes.append(f"The subset of {entry.scale} has {subset.size:,} of its {size:,} questions ({subset.rule}).")
    if notes:
        notes.append("A subset's scores are not comparable with published ones.")
    return notes + all_in_words([*caveats.about_test_seeds(rankings), *caveats.about_the_weights(rankings)])


def _rows(models: Iterable[str], columns: Iterable[Column]) -> list[list[Content]]:
    columns = list(columns)
    return [[model, *(score_of(column.get(model)) for column in columns)] for model in models]
