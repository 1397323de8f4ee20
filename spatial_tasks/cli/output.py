"""What the commands print."""

from rich import box
from rich.console import Console
from rich.table import Table

from spatial_tasks.analysis import tables as formats
from spatial_tasks.analysis.published import Neighbours
from spatial_tasks.analysis.summary import Scores, Summary
from spatial_tasks.analysis.tables import interval, percent, printable
from spatial_tasks.conditions import get_condition


def new_console() -> Console:
    """What it prints may come from a data file, so nothing in it is markup."""
    return Console(markup=False, highlight=False, emoji=False)


def print_summary(summary: Summary, name: str | None = None) -> None:
    console = new_console()
    settings = "".join(f", {name} {value!r:.60}" for name, value in summary.settings.items())
    console.print(
        printable(f"{name} on " if name else "")
        + f"{summary.task} (version {summary.task_version}, data {summary.data_revision}{settings}): "
        f"{summary.n:,} of {summary.n + summary.missing:,} questions",
        style="bold",
        soft_wrap=True,
    )
    console.print(_overall(summary))
    added = get_condition(summary.condition).metrics
    columns = [name for name in summary.scores if name != "score" and name not in added]
    columns += [name for name, metric in added.items() if metric.is_shown_by_category]
    for breakdown, categories in summary.breakdowns.items():
        if categories:
            console.print(_breakdown(breakdown, categories, columns))
    if summary.published:
        print_table(_nearest(summary, summary.published))
    answers = ", ".join(f"{kind}: {_plain(answer)}" for kind, answer in summary.best_constant_answers.items())
    for line in filter(None, (answers and f"Best constant answers: {answers}.", *summary.notes)):
        console.print(printable(line))


def print_table(table: formats.Table) -> None:
    console = new_console()
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for column, is_numeric in zip(table.columns, table.numeric, strict=True):
        drawn.add_column(
            printable(column), justify="right" if is_numeric else "left", no_wrap=is_numeric, overflow="fold"
        )
    for row in table.rows:
        drawn.add_row(*map(printable, row))
    if table.title:
        console.print(printable(table.title), style="bold")
    console.print(drawn)
    for note in table.notes:
        console.print(printable(note))


def _nearest(summary: Summary, published: Neighbours) -> formats.Table:
    ours = (summary.means[published.metric], "> this run" + " (incomplete)" * (not summary.complete))
    theirs = [(entry.score, entry.model + f" ({entry.note})" * bool(entry.note)) for entry in published.nearest]
    rows = [[name, percent(value)] for value, name in sorted([ours, *theirs], key=lambda entry: -entry[0])]
    return formats.Table("", ["nearest published", published.metric], rows)


def _overall(summary: Summary) -> Table:
    table = new_table("metric", "%", "95% interval")
    for name, estimate in summary.scores.items():
        table.add_row(name, percent(estimate.mean), interval(estimate.ci95))
    for name, share in (summary.shares | {"unread": summary.unread, "failed": summary.failed}).items():
        table.add_row(name, percent(share))
    table.add_row("truncated", percent(summary.truncated) or "unknown")
    for name, value in summary.baselines.items():
        table.add_row(f"baseline: {name.replace('_', ' ')}", percent(value), style="dim")
    return table


def _breakdown(name: str, categories: dict[str, Scores], columns: list[str]) -> Table:
    headers = (column.removesuffix("_score").replace("_", " ") for column in columns)
    table = new_table(name, "n", "score", "95% interval", *headers)
    for category, row in categories.items():
        others = (percent(row.means.get(column)) for column in columns)
        table.add_row(printable(category), f"{row.n:,}", percent(row.score.mean), interval(row.score.ci95), *others)
    return table


def new_table(first: str, *numeric: str) -> Table:
    table = Table(first, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for header in numeric:
        table.add_column(header, justify="right", no_wrap=True)
    return table


def _plain(answer: str | float) -> str:
    return answer if isinstance(answer, str) else f"{answer:g}"
