"""The commands that set runs beside each other: `table`, `plot`, `compare` and `report`. A Study does the work."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from spatial_tasks.cli.options import AsJson, Clean, Only, Points, RunPaths, TaskNames, Without, print_json

if TYPE_CHECKING:
    from spatial_tasks.api.study import Study

MetricOption = Annotated[str, typer.Option(metavar="NAME", help="The score to use.")]
Models = Annotated[list[str] | None, typer.Option("--model", metavar="NAME", help="Use only this model. Repeatable.")]
BreakdownName = Annotated[
    str | None, typer.Option(metavar="NAME", help="The way to divide a task into categories, if not its main one.")
]


def table(
    runs: RunPaths,
    task: TaskNames = None,
    models: Models = None,
    metric: MetricOption = "score",
    by_category: Annotated[bool, typer.Option("--by-category", help="Give a table of each task's categories.")] = False,
    breakdown: BreakdownName = None,
    published: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="Add a table with this model's published scores, or with all. Repeatable."),
    ] = None,
    intervals: Annotated[bool, typer.Option(help="Show the confidence intervals.")] = True,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it as .tex, .md or .csv.")
    ] = None,
    caption: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The caption. The notes stand beneath the table.")
    ] = None,
    label: Annotated[str | None, typer.Option(metavar="NAME", help="LaTeX's label, if not tab:results.")] = None,
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Give a task, a category or a model another heading. Repeatable."),
    ] = None,
    only: Only = None,
    without: Without = None,
    clean: Clean = False,
    as_json: AsJson = False,
) -> None:
    """Set models against benchmarks, with intervals, means over seeds, an average, and the best in bold."""
    from spatial_tasks.cli.terminal import print_table, say
    from spatial_tasks.present.headings import parsed_names
    from spatial_tasks.present.plain_values import described
    from spatial_tasks.present.table_files import check_table_file

    if output:
        check_table_file(output, label)
    options: dict[str, Any] = {"by_category": by_category, "breakdown": breakdown, "published": published or ()}
    options |= {"intervals": intervals, "caption": caption, "label": label, "rename": parsed_names(rename or ())}
    study, tables = _study(runs, task, only, without, clean, models), []
    if output:
        study.write_table(output, metric, **options)
    else:
        tables = study.tables(metric, **options)
    if as_json:
        found = {"runs": list(map(described, study.runs)), "table": study.cells(metric)}
        print_json({"output": output and str(output), "metric": metric, **found, "verdict": study.verdict(metric)})
    elif output:
        _say_written(output, study, metric)
    else:
        for one in tables:
            print_table(one)
            print()
        say(study.verdict(metric), style="bold")


def plot(
    runs: RunPaths,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A .pdf, .svg or .png.")],
    kind: Annotated[
        Literal["categories", "radar", "steps", "curve", "vision", "confusions", "estimates", "failures"],
        typer.Option(
            help="Bars or a radar of categories, score against training step or a setting, sighted against blind, "
            "the answers that are confused, estimates against the truth, or example failures."
        ),
    ] = "categories",
    x: Annotated[
        str | None, typer.Option("--x", metavar="SETTING", help="For a curve, the setting to vary, such as frames.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="For failures, the seed that draws them.")] = None,
    examples: Annotated[int | None, typer.Option(metavar="N", help="For failures, how many, if not 6.")] = None,
    task: TaskNames = None,
    models: Models = None,
    metric: MetricOption = "score",
    breakdown: BreakdownName = None,
    only: Only = None,
    without: Without = None,
    clean: Clean = False,
    as_json: AsJson = False,
) -> None:
    """Draw a figure for a paper, with a panel for each task."""
    from spatial_tasks.present.canvas import check_output

    check_output(output)
    study = _study(runs, task, only, without, clean, models)
    study.plot(kind, metric=metric, breakdown=breakdown, x=x, seed=seed, examples=examples, output=output)
    _finish(output, study, metric, as_json)


def compare(
    runs: RunPaths,
    task: TaskNames = None,
    metric: MetricOption = "score",
    intersect: Annotated[
        bool, typer.Option("--intersect", help="Use only the questions that both runs answered.")
    ] = False,
    all_pairs: Annotated[bool, typer.Option("--all-pairs", help="Test every pair of models on each task.")] = False,
    points: Points = None,
    only: Only = None,
    without: Without = None,
    clean: Clean = False,
    as_json: AsJson = False,
) -> None:
    """Say on each task whether each later model really differs from the first, and what differs in their protocols."""
    from spatial_tasks.cli.comparison_output import print_comparisons
    from spatial_tasks.cli.terminal import say
    from spatial_tasks.present.comparisons import about_the_precision
    from spatial_tasks.present.plain_values import with_needs
    from spatial_tasks.study.precision import check_points

    points = points or []
    check_points(points)
    study = _study(runs, task, only, without, clean)
    results = study.comparisons(metric=metric, intersect=intersect, all_pairs=all_pairs)
    # The ranking counts failed requests and pools a model's seeds, so it says nothing of these other comparisons.
    is_of_the_ranking = not intersect and len(study.models) > 1
    verdict = study.verdict(metric) if is_of_the_ranking else None
    if as_json:
        print_json({"comparisons": [with_needs(result, points) for result in results], "verdict": verdict})
        return
    print_comparisons(results)
    say(*(about_the_precision(result, one) for result in results for one in points))
    if verdict and len(results) > 1:
        say(verdict, style="bold")


def report(
    runs: RunPaths,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .html page, or tables as .md, .tex or .csv.")
    ],
    task: TaskNames = None,
    models: Models = None,
    table: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Write only this table, such as leaderboard or items. Repeatable."),
    ] = None,
    image_mb: Annotated[
        float, typer.Option(min=0, metavar="MB", help="The page's budget for images. 0 leaves them out.")
    ] = 30,
    text_mb: Annotated[
        float, typer.Option(min=0, metavar="MB", help="The page's budget for questions and replies.")
    ] = 40,
    leaks: Annotated[
        list[str] | None,
        typer.Option(metavar="IDS", help="Ids for the row without leaks, as FILE or TASK=FILE. Repeatable."),
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="MODEL", help="The model that gains are over, if not the first.")
    ] = None,
    only: Only = None,
    without: Without = None,
    clean: Clean = False,
    as_json: AsJson = False,
) -> None:
    """Write one self-contained page about a whole study, or its tables."""
    from spatial_tasks.logs.subsets import parsed_id_lists
    from spatial_tasks.present.report.writing import check_request

    check_request(output, table or ())
    leaked = parsed_id_lists(leaks)
    study = _study(runs, task, only, without, clean, models, replies=True)
    study.report(output, tables=table or (), image_mb=image_mb, text_mb=text_mb, leaks=leaked, baseline=baseline)
    _finish(output, study, "score", as_json)


def _study(
    runs: list[str],
    task: str | None,
    only: list[str] | None,
    without: list[str] | None,
    clean: bool,
    models: list[str] | None = None,
    *,
    replies: bool = False,
) -> "Study":
    from spatial_tasks.api.study import load_runs
    from spatial_tasks.logs.subsets import parsed_id_lists

    kept, dropped = parsed_id_lists(only), parsed_id_lists(without)
    return load_runs(runs, task=task, replies=replies, only=kept, without=dropped, clean=clean).select(
        models=models or ()
    )


def _finish(output: Path, study: "Study", metric: str, as_json: bool) -> None:
    from spatial_tasks.present.plain_values import described

    if as_json:
        print_json({"output": str(output), "runs": list(map(described, study.runs)), "verdict": study.verdict(metric)})
    else:
        _say_written(output, study, metric)


def _say_written(output: Path, study: "Study", metric: str) -> None:
    from spatial_tasks.cli.terminal import say
    from spatial_tasks.present.tables import counted

    say(f"Wrote {output}, on {counted(len(study.runs), 'run')}.")
    if len(study.runs) > 1:
        say(study.verdict(metric), style="bold")
