"""A report's tables, which `compare` and `diagnose` print too."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from spatial_tasks.analysis.comparison import Comparison, Difference
from spatial_tasks.analysis.judge.error_types import ErrorTypes
from spatial_tasks.analysis.protocol import protocol
from spatial_tasks.analysis.report.sections import Section, outcome
from spatial_tasks.analysis.tables import Figure, Table, count, interval, p_value, percent
from spatial_tasks.conditions import Condition, all_conditions


def leaderboard(section: Section) -> Iterator[Table]:
    metric = section.metric
    others = [name for name in ("score", "official_score") if name != metric] + ["unread", "failed", "truncated"]
    rows = []
    for place in section.leaderboard:
        n, limits, shares = "", "", [""] * len(others)
        if summary := place.summary:
            n, limits = count(summary.n), interval(summary.scores[metric].ci95)
            shares = [percent((summary.means | dict(summary))[name]) for name in others]
        rows.append([place.name, place.kind, n, percent(place.value), limits, *shares, place.note])
    columns = ["Model", "Kind", "n", metric, "95% interval", *others, "Note"]
    sources = [f"Published scores are from {'; '.join(section.sources)}."] * bool(section.sources)
    yield Table(f"{section.task}: leaderboard, in percent", columns, rows, sources)


def categories(section: Section) -> Iterator[Table]:
    for breakdown, names in section.breakdowns.items():
        rows = []
        for name in names:
            found = [section.scores_in(run, breakdown, name) for run in section.runs]
            cells = (
                cell
                for row in found
                for cell in ((percent(row.score.mean), interval(row.score.ci95)) if row else ("", ""))
            )
            rows.append([name, count(max(row.n for row in found if row)), *cells])
        columns = (column for run in section.runs for column in (run.name, f"{run.name}, 95% interval"))
        yield Table(f"{section.task}: score by {breakdown}", ["Category", "n", *columns], rows)


def differences(title: str, results: Sequence[Comparison]) -> Iterator[Table]:
    if results:
        rows = [[result.run, result.baseline, *difference_cells(result)] for result in results]
        notes = dict.fromkeys(note for result in results for note in result.notes)
        yield Table(title, ["Run", "Against", *DIFFERENCE_COLUMNS], rows, list(notes))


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
    if runs := [run for run in section.runs if run.first.condition == condition.name]:
        rows = [
            [run.name, *(percent(section.summaries[run].means.get(name)) for name in condition.table_columns)]
            for run in runs
        ]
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
    found = [protocol(run.records) for run in section.runs]
    rows = [
        [name, *(one.get(name, "") for one in found)] for name in dict.fromkeys(name for one in found for name in one)
    ]
    yield Table(f"{section.task}: protocol", ["Setting", *(run.name for run in section.runs)], rows)


def replies(section: Section) -> Iterator[Table]:
    rows = [
        [
            *(run.name, record.id, Figure(record.rotation), record.question, record.target, record.response),
            *("" if record.reading.value is None else str(record.reading.value), outcome(record)),
            *(Figure(f"{record.score:g}"), Figure(f"{record.official_score:g}")),
        ]
        for run in section.runs
        for record in run.records
    ]
    columns = ["Run", "Id", "Rotation", "Question", "Gold", "Reply", "Read as", "Outcome", "score", "official_score"]
    yield Table(f"{section.task}: replies", columns, rows)


WITH_TABLES = {name: condition for name, condition in all_conditions().items() if name and condition.table_columns}
TABLES: dict[str, Callable[[Section], Iterator[Table]]] = {
    "leaderboard": leaderboard,
    "categories": categories,
    "comparison": lambda section: differences(f"{section.task}: paired differences", section.comparisons),
    "vision": lambda section: differences(f"{section.task}: gain from vision", section.vision),
    "options": options,
    **{name: partial(of_condition, condition) for name, condition in WITH_TABLES.items()},
    "errors": lambda section: (errors(name, found) for name, found in section.errors.items()),
    "protocol": settings,
    "items": replies,
}
