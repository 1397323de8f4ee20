"""The commands that set runs beside each other: `compare` and `report`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from spatial_tasks.cli.options import AsJson, Runs, Task
from spatial_tasks.errors import SpatialTasksError


def compare(
    runs: Runs,
    task: Task = None,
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
        print(json.dumps({"comparisons": [result.model_dump() for result in results]}, indent=2))
    else:
        for result in results:
            print_comparison(result)


def report(
    runs: Runs,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .html page, or tables as .md, .tex or .csv.")
    ],
    task: Task = None,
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
    from spatial_tasks.analysis.report.page import page
    from spatial_tasks.analysis.report.sections import sections
    from spatial_tasks.analysis.report.tables import TABLES
    from spatial_tasks.analysis.summary import summarise
    from spatial_tasks.analysis.tables import FORMATS
    from spatial_tasks.logs.finding import runs_apart
    from spatial_tasks.logs.saving import write_text

    suffix = output.suffix.lower()
    if suffix not in (".html", ".htm", *FORMATS):
        raise SpatialTasksError(f"--output is {output}. Give a name that ends in .html, {', '.join(FORMATS)}.")
    if table and (suffix not in FORMATS or not set(table) <= set(TABLES)):
        raise SpatialTasksError(f"--table needs an --output in {', '.join(FORMATS)}, and one of: {', '.join(TABLES)}.")
    found = runs_apart(runs, task)
    if suffix in FORMATS:
        names = table or (["leaderboard"] if suffix == ".csv" else [name for name in TABLES if name != "items"])
        if not (tables := [one for section in sections(found) for name in names for one in TABLES[name](section)]):
            raise SpatialTasksError(
                f"These runs give no table of {', '.join(names)}. Leave out --table to see what they do."
            )
        text = FORMATS[suffix](tables)
    else:
        text = page(sections(found), image_mb=image_mb)
    write_text([text], output, inputs=[file for run in found for file in run.files])
    if as_json:
        print(
            json.dumps(
                {
                    "output": str(output),
                    "runs": [{"name": run.name, **summarise(run.records).model_dump()} for run in found],
                },
                indent=2,
            )
        )
    else:
        print(f"Wrote {output}, on {len(found)} run{'s' * (len(found) > 1)}.")
