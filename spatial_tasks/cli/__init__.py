"""The `spatial-tasks` command. Commands import what they need when they run, so that help is quick."""

import io
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from spatial_tasks.cli import data
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.yaml_folder import yaml_folder

app = typer.Typer(
    help="Spatial-reasoning benchmarks. Run them with lmms_eval, and work with the results here.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("list")(data.list_tasks)
app.command()(data.fetch)
app.command()(data.check)


@app.command()
def score(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="lmms-eval samples, or JSON Lines with the fields id and response."),
    ],
    task: Annotated[str | None, typer.Option(metavar="NAME", help="The task, if the file does not say.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, with fractions.")] = False,
    items: Annotated[Path | None, typer.Option(metavar="OUT.jsonl", help="Write one Record a line.")] = None,
) -> None:
    """Score saved replies, with intervals, breakdowns and baselines. Several files form one run."""
    from spatial_tasks.analysis.runs import load_run
    from spatial_tasks.analysis.summary import summarise
    from spatial_tasks.cli.output import print_summary, write_records

    records = load_run(files, task)
    if items:
        write_records(records, items, inputs=files)
    summary = summarise(records)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        print_summary(summary)


@app.command()
def path() -> None:
    """Print the folder of task files, for lmms-eval's --include_path."""
    print(yaml_folder())


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Some categories' names are not ASCII, and some locales are.
    try:
        app()
    except SpatialTasksError as error:
        sys.exit(f"spatial-tasks: error: {error}")
