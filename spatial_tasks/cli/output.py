"""What the commands print and write."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.record import Record


def new_console() -> Console:
    """What it prints may come from a data file, so nothing in it is markup."""
    return Console(markup=False, highlight=False, emoji=False)


def print_summary(summary: dict[str, Any]) -> None:
    console = new_console()
    settings = "".join(f", {name} {value}" for name, value in summary["settings"].items())
    console.print(
        f"{summary['task']} (version {summary['task_version']}, data {summary['data_revision']}{settings}): "
        f"{summary['n']:,} of {summary['n'] + summary['missing']:,} questions",
        style="bold",
        soft_wrap=True,
    )
    scores = [name for name in summary if name == "score" or name.endswith("_score")]
    console.print(_overall(summary, scores))
    columns = [name for name in scores[1:] if name != "first_rotation_score"] + ["asked_once"] * (
        "asked_once" in summary
    )
    for name, categories in summary["breakdowns"].items():
        if categories:
            console.print(_breakdown(name, categories, columns))
    answers = ", ".join(f"{kind}: {_plain(answer)}" for kind, answer in summary["best_constant_answers"].items())
    for line in filter(None, (answers and f"Best constant answers: {answers}.", *summary["notes"])):
        console.print(line)


def write_records(records: Sequence[Record], path: Path, *, inputs: Sequence[Path]) -> None:
    if path.exists() and any(path.samefile(file) for file in inputs):
        raise SpatialTasksError(f"--items {path} would overwrite a file that is being scored. Give another name.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(record.model_dump()) + "\n" for record in records)
    except OSError as error:
        raise SpatialTasksError(f"Cannot write {path}: {error.strerror}. Give --items another path.") from error


def _overall(summary: dict[str, Any], scores: list[str]) -> Table:
    table = new_table("metric", "%", "95% interval")
    for name in scores:
        table.add_row(name, _percent(summary[name]), _interval(summary.get(f"{name}_ci95", summary["ci95"])))
    for name in (*(name for name in summary if name.startswith(("macro_", "consistency"))), "unread", "failed"):
        table.add_row(name, _percent(summary[name]))
    for name, value in summary["baselines"].items():
        table.add_row(f"baseline: {name.replace('_', ' ')}", _percent(value), style="dim")
    return table


def _breakdown(name: str, categories: dict[str, dict[str, Any]], columns: list[str]) -> Table:
    headers = (column.removesuffix("_score").replace("_", " ") for column in columns)
    table = new_table(name, "n", "score", "95% interval", *headers)
    for category, row in categories.items():
        others = (_percent(row[column]) for column in columns)
        table.add_row(category, f"{row['n']:,}", _percent(row["score"]), _interval(row["ci95"]), *others)
    return table


def new_table(first: str, *numeric: str) -> Table:
    table = Table(first, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for header in numeric:
        table.add_column(header, justify="right", no_wrap=True)
    return table


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}"


def _interval(limits: tuple[float, float] | None) -> str:
    return f"{100 * limits[0]:.1f} to {100 * limits[1]:.1f}" if limits else "unknown"


def _plain(answer: str | float) -> str:
    return answer if isinstance(answer, str) else f"{answer:g}"
