"""The commands that set runs beside each other: `compare` and `report`."""

from pathlib import Path
from typing import Annotated

import typer

from spatial_tasks.cli.options import AsJson, RunPaths, TaskName, print_json


def compare(
    runs: RunPaths,
    task: TaskName = None,
    metric: Annotated[str, typer.Option(metavar="NAME", help="The score to compare.")] = "score",
    intersect: Annotated[
        bool, typer.Option("--intersect", help="Use only the questions that both runs answered.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether each later run really differs from the first, and what differs in their protocols."""
    from spatial_tasks.analysis import comparison
    from spatial_tasks.cli.comparison_output import print_comparison
    from spatial_tasks.logs.finding import runs_apart

    results = comparison.compare(runs_apart(runs, task), metric=metric, intersect=intersect)
    if as_json:
        print_json({"comparisons": [result.model_dump() for result in results]})
    else:
        for result in results:
            print_comparison(result)


def report(
    runs: RunPaths,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .html page, or tables as .md, .tex or .csv.")
    ],
    task: TaskName = None,
    table: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Write only this table, such as leaderboard or items. Repeatable."),
    ] = None,
    image_mb: Annotated[
        float, typer.Option(min=0, metavar="MB", help="The page's budget for images. 0 leaves them out.")
    ] = 30,
    as_json: AsJson = False,
) -> None:
    """Write one self-contained page about one or more runs, or its tables."""
    from spatial_tasks.analysis.report.sections import sections
    from spatial_tasks.analysis.report.writing import check_request, write_report
    from spatial_tasks.logs.finding import runs_apart

    check_request(output, table or ())
    found = runs_apart(runs, task)
    write_report(parts := sections(found), output, table or (), image_mb=image_mb)
    if as_json:
        summaries = {run: summary for part in parts for run, summary in part.summaries.items()}
        print_json({"output": str(output), "runs": [{"name": run.name} | summaries[run].model_dump() for run in found]})
    else:
        print(f"Wrote {output}, on {len(found)} run{'s' * (len(found) > 1)}.")
