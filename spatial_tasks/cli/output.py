"""What the commands print."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from spatial_tasks.analysis import tables as formats
from spatial_tasks.analysis.tables import interval, percent, printable


def new_console() -> Console:
    """What it prints may come from a data file, so nothing in it is markup."""
    return Console(markup=False, highlight=False, emoji=False)


def print_summary(summary: dict[str, Any], name: str | None = None) -> None:
    console = new_console()
    settings = "".join(f", {name} {value!r:.60}" for name, value in summary["settings"].items())
    console.print(
        printable(f"{name} on " if name else "")
        + f"{summary['task']} (version {summary['task_version']}, data {summary['data_revision']}{settings}): "
        f"{summary['n']:,} of {summary['n'] + summary['missing']:,} questions",
        style="bold",
        soft_wrap=True,
    )
    scores = [name for name in summary if name == "score" or name.endswith("_score")]
    console.print(_overall(summary, scores))
    columns = [name for name in scores[1:] if name != "first_rotation_score"] + ["asked_once"] * (
        "asked_once" in summary
    )
    for breakdown, categories in summary["breakdowns"].items():
        if categories:
            console.print(_breakdown(breakdown, categories, columns))
    if summary["published"]:
        print_table(_nearest(summary))
    answers = ", ".join(f"{kind}: {_plain(answer)}" for kind, answer in summary["best_constant_answers"].items())
    for line in filter(None, (answers and f"Best constant answers: {answers}.", *summary["notes"])):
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


def _nearest(summary: dict[str, Any]) -> formats.Table:
    metric = summary["published"]["metric"]
    ours = (summary[metric], "> this run" + " (incomplete)" * (not summary["complete"]))
    theirs = [
        (e["score"], e["model"] + (f" ({e['note']})" if e["note"] else "")) for e in summary["published"]["nearest"]
    ]
    rows = [[name, percent(value)] for value, name in sorted([ours, *theirs], key=lambda entry: -entry[0])]
    return formats.Table("", ["nearest published", metric], rows)


def _overall(summary: dict[str, Any], scores: list[str]) -> Table:
    table = new_table("metric", "%", "95% interval")
    for name in scores:
        table.add_row(name, percent(summary[name]), interval(summary.get(f"{name}_ci95", summary["ci95"])))
    for name in (*(name for name in summary if name.startswith(("macro_", "consistency"))), "unread", "failed"):
        table.add_row(name, percent(summary[name]))
    table.add_row("truncated", percent(summary["truncated"]) or "unknown")
    for name, value in summary["baselines"].items():
        table.add_row(f"baseline: {name.replace('_', ' ')}", percent(value), style="dim")
    return table


def _breakdown(name: str, categories: dict[str, dict[str, Any]], columns: list[str]) -> Table:
    headers = (column.removesuffix("_score").replace("_", " ") for column in columns)
    table = new_table(name, "n", "score", "95% interval", *headers)
    for category, row in categories.items():
        others = (percent(row[column]) for column in columns)
        table.add_row(printable(category), f"{row['n']:,}", percent(row["score"]), interval(row["ci95"]), *others)
    return table


def new_table(first: str, *numeric: str) -> Table:
    table = Table(first, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for header in numeric:
        table.add_column(header, justify="right", no_wrap=True)
    return table


def _plain(answer: str | float) -> str:
    return answer if isinstance(answer, str) else f"{answer:g}"
