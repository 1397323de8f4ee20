"""A report's tables, which `compare` and `diagnose` print too."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from spatial_tasks.conditions import Condition, all_conditions
from spatial_tasks.present.paper_tables import about_subsets
from spatial_tasks.present.report.browser import outcome
from spatial_tasks.present.report.sections import Paired, Section
from spatial_tasks.present.report.shortcuts import shortcut_tables
from spatial_tasks.present.tables import Figure, Table, count, interval, p_value, percent
from spatial_tasks.study.comparison import Difference
from spatial_tasks.study.entries import Entry
from spatial_tasks.study.error_types import ErrorTypes
from spatial_tasks.study.published import published


def leaderboard(section: Section) -> Iterator[Table]:
    """Yield the runs in order of `score`, then the baselines, then published scores in the column of their metric."""
    for board in section.boards:
        runs = [run for run in section.runs if Entry.alone(run).column == board.task]
        runs.sort(key=lambda run: (-run.source.n, -run.summary.score.mean))
        has = dict.fromkeys(name for run in runs for name in run.summary.scores)
        metrics = [name for name in dict.fromkeys(["score", "official_score", board.their_metric]) if name in has]
        limits = {name: "95% interval" if name == "score" else f"{name}, 95% interval" for name in metrics}
        rows: list[dict[str, str]] = []
        for run in runs:
            summary, known = run.summary, [name for name in metrics if name in run.summary.scores]
            row = {
                "Model": run.name,
                "Kind": "run",
                "n": count(summary.n),
                "Note": "incomplete" * (not summary.complete),
            }
            row |= {name: percent(summary.means[name]) for name in known}
            row |= {limits[name]: interval(summary.scores[name].ci95) for name in known}
            rows.append(row | {name: percent(getattr(summary, name)) for name in _SHARES})
        for name, value in board.baselines.items():
            values = (
                {one: board.best.best_constant(one) for one in metrics} if name == "best_constant" else {"score": value}
            )
            row = {"Model": name.replace("_", " ").capitalize(), "Kind": "baseline"}
            rows.append(row | {metric: percent(found) for metric, found in values.items()})
        theirs = [(entry, "") for entry in board.published]
        for task, condition in {r.source.titled(r.source.task): r.source.first.condition for r in runs}.items():
            theirs += [(e, f" ({condition})") for e in published(task) if task != board.task and e.role != "chance"]
        for entry, ending in theirs:
            row = {"Model": entry.model + ending, "Kind": entry.role.replace("model", "published"), "Note": entry.note}
            rows.append(row | {board.their_metric: percent(entry.score)})
        columns = ["Model", "Kind", "n", *(name for pair in limits.items() for name in pair), *_SHARES, "Note"]
        sources = [f"Published scores are from {'; '.join(dict.fromkeys(e.source for e, _ in theirs))}."] * bool(theirs)
        notes = about_subsets([board.column]) + sources
        cells = [[row.get(column, "") for column in columns] for row in rows]
        yield Table(f"{board.task}: leaderboard, in percent", columns, cells, notes, rule_at=len(runs))


def categories(section: Section) -> Iterator[Table]:
    names = dict.fromkeys(
        (name, one) for board in section.boards for name, s in board.breakdowns.items() for one in s.columns
    )
    rows: dict[str, list[list[str]]] = defaultdict(list)
    for breakdown, name in names:
        found = [run.summary.breakdowns.get(breakdown, {}).get(name) for run in section.runs]
        cells = (
            cell for row in found for cell in ((percent(row.score.mean), interval(row.score.ci95)) if row else ("", ""))
        )
        rows[breakdown].append([name, count(max(row.n for row in found if row)), *cells])
    columns = [column for run in section.runs for column in (run.name, f"{run.name}, 95% interval")]
    for breakdown, own in rows.items():
        yield Table(f"{section.task}: score by {breakdown}", ["Category", "n", *columns], own)


def differences(title: str, pairs: Sequence[Paired]) -> Iterator[Table]:
    if results := [pair.result for pair in pairs]:
        rows = [[result.run, result.baseline, *difference_cells(result)] for result in results]
        notes = dict.fromkeys(note for result in results for note in result.notes)
        yield Table(title, ["Run", "Against", *DIFFERENCE_COLUMNS], rows, list(notes))


def comparisons(section: Section) -> Iterator[Table]:
    for board in section.boards:
        yield from differences(f"{board.task}: paired differences", board.comparisons)


_SHARES = ("unread", "failed", "truncated")
DIFFERENCE_COLUMNS = ("n", "Baseline", "Score", "Difference", "95% interval", "Adjusted p")


def difference_cells(row: Difference) -> list[str]:
    scores = map(percent, (row.baseline_score, row.run_score))
    difference = percent(row.difference, sign="+")
    return [count(row.n), *scores, difference, interval(row.ci95, "+"), p_value(row.p_adjusted)]


def options(section: Section) -> Iterator[Table]:
    if bias := section.option_bias:
        rows = [[name, *map(percent, shares.values())] for name, shares in bias.items()]
        yield Table(f"{section.task}: share of each option among those chosen", ["Run", *bias["Gold"]], rows)


def of_condition(condition: type[Condition], section: Section) -> Iterator[Table]:
    if runs := [run for run in section.runs if run.source.first.condition == condition.name]:
        rows = [[run.name, *(percent(run.summary.means.get(name)) for name in condition.table_columns)] for run in runs]
        yield Table(f"{section.task}: {condition.table_title}", ["Run", *condition.table_columns.values()], rows)


def errors(name: str, found: ErrorTypes) -> Table:
    rows = [
        [kind, count(row.n), percent(row.share, 1), interval(row.ci95), count(row.right_answers)]
        for kind, row in found.types.items()
    ]
    notes = [f"Model-labelled by {found.model_labelled_by}. The shares are of {found.n:,} replies."]
    if others := found.not_diagnosed:
        notes.append(f"{others:,} more show no reasoning, failed, or are later rotations.")
    if others := found.judge_failed:
        notes.append(f"The judge failed on {others:,}, which are left out (first: {found.first_failure}).")
    return Table(f"{name}: error types", ["Type", "n", "Share", "95% interval", "With a right answer"], rows, notes)


def settings(section: Section) -> Iterator[Table]:
    found = [run.protocol for run in section.runs]
    rows = [
        [name, *(one.get(name, "") for one in found)] for name in dict.fromkeys(name for one in found for name in one)
    ]
    yield Table(f"{section.task}: protocol", ["Setting", *(run.name for run in section.runs)], rows)


def replies(section: Section) -> Iterator[Table]:
    rows = [
        [
            *(run.name, record.id, Figure(record.rotation), record.question, record.target, record.response),
            *("" if record.reading.value is None else str(record.reading.value), outcome(record)),
            *(
                Figure(f"{record.score:g}"),
                Figure("" if record.official_score is None else f"{record.official_score:g}"),
            ),
        ]
        for run in section.runs
        for record in run.records()
    ]
    columns = ["Run", "Id", "Rotation", "Question", "Gold", "Reply", "Read as", "Outcome", "score", "official_score"]
    yield Table(f"{section.task}: replies", columns, rows)


WITH_TABLES = {name: condition for name, condition in all_conditions().items() if name and condition.table_columns}
TABLES: dict[str, Callable[[Section], Iterator[Table]]] = {
    "leaderboard": leaderboard,
    "categories": categories,
    "comparison": comparisons,
    "vision": lambda section: differences(f"{section.task}: gain from vision", section.vision),
    "shortcuts": shortcut_tables,
    "options": options,
    **{name: partial(of_condition, condition) for name, condition in WITH_TABLES.items()},
    "errors": lambda section: (errors(run.name, run.errors) for run in section.runs if run.errors.n),
    "protocol": settings,
    "items": replies,
}
