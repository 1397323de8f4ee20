"""The commands that deal with the benchmarks' data: `list`, `fetch`, `check`, `leaks` and `ids`."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from spatial_tasks.cli.options import AsJson, print_json
from spatial_tasks.options import TaskOptions

Report = dict[str, Any]
TaskNames = Annotated[list[str], typer.Argument(metavar="TASK...", help="Task names, or spatial_suite.")]


def list_tasks(
    pattern: Annotated[
        str | None, typer.Argument(help="Show every task whose name has this in it. * is a wildcard.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Give every name its own line.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the tasks, with their sizes and what they download."""
    from spatial_tasks.catalog.specs import specs_like
    from spatial_tasks.cli.data_output import describe, print_overview, print_tasks

    specs = specs_like(pattern or "", everything=everything or as_json)
    if as_json:
        print_json([describe(spec) for spec in specs])
    elif pattern or everything:
        print_tasks(specs)
    else:
        print_overview(specs)


def fetch(
    tasks: TaskNames,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say whether the sources are there, and their sizes.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Fetch and check all that the tasks need, so that they can run offline."""
    from spatial_tasks.catalog.specs import checked_names
    from spatial_tasks.cli.data_output import print_fetched, print_survey
    from spatial_tasks.running.fetching import fetch_task, survey_task

    action, in_words = (survey_task, print_survey) if dry_run else (fetch_task, print_fetched)
    options = TaskOptions.from_environment()
    _print_each((action(name, options) for name in checked_names(tasks)), in_words, as_json)


def check(tasks: TaskNames, as_json: AsJson = False) -> None:
    """Check the local copy, with no download: counts, hashes, media, and defects in the data itself."""
    from spatial_tasks.catalog.specs import checked_names
    from spatial_tasks.checks.audit import check_task
    from spatial_tasks.cli.data_output import print_check

    options = TaskOptions.from_environment()
    _print_each((check_task(name, options) for name in checked_names(tasks)), print_check, as_json)


def leaks(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="TRAINING_DATA...",
            help="Conversations or questions in JSON, JSONL or Parquet, a folder or zip of images, or a task's name.",
        ),
    ],
    task: Annotated[str, typer.Option(metavar="NAME", help="The task whose questions are looked for.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="IDS", help="Write their ids, for --without.")
    ] = None,
    images: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="The folder or zip that the rows' image paths start from. Repeatable."),
    ] = None,
    same_words: Annotated[
        bool, typer.Option("--same-words", help="List only the questions that the training data asks too.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List the test questions whose images are in a training set, even resized, flipped, padded, cropped or grey."""
    from spatial_tasks.checks.leaks.id_files import id_lines
    from spatial_tasks.checks.leaks.search import find_leaks
    from spatial_tasks.cli.data_output import print_leaks, warn_of_doubts
    from spatial_tasks.files.outputs import write_text

    roots = [root.expanduser() for root in images or ()]
    options = TaskOptions.from_environment()
    found = find_leaks(sources, task, image_roots=roots, same_words=same_words, options=options).model_dump()
    if output:
        inputs = [*(Path(source).expanduser() for source in sources), *roots]
        write_text(id_lines(found["ids"], complete=found["complete"]), output, "list of ids", inputs=inputs)
    if as_json:
        print_json(found)
    else:
        print_leaks(found, output)
    warn_of_doubts(found)
    if not found["complete"]:
        raise typer.Exit(1)


def ids(
    task: Annotated[str, typer.Argument(metavar="TASK")],
    shard: Annotated[str, typer.Option(metavar="I/N", help="Only shard I of N, counting from 0.")] = "0/1",
    as_json: AsJson = False,
) -> None:
    """Print a task's ids, one a line, for SPATIAL_TASKS_ITEMS."""
    from spatial_tasks.running.shards import shard_ids

    chosen = shard_ids(task, shard, TaskOptions.from_environment())
    print(json.dumps(chosen) if as_json else "\n".join(chosen))


def _print_each(reports: Iterable[Report], in_words: Callable[[Report], None], as_json: bool) -> None:
    """Print each task's report as it comes, or as JSON all of them at the end. Exit with 1 if any is not `ok`."""
    done = []
    for report in reports:
        done.append(report)
        if not as_json:
            in_words(report)
    if as_json:
        print_json(done)
    if not all(report.get("ok", True) for report in done):
        raise typer.Exit(1)
