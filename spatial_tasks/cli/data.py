"""The commands that deal with the benchmarks' data: `list`, `fetch`, `check` and `ids`."""

import fnmatch
import json
import re
from typing import Annotated

import typer

from spatial_tasks.cli.options import AsJson
from spatial_tasks.errors import SpatialTasksError

Tasks = Annotated[list[str], typer.Argument(metavar="TASK...", help="Task names, or spatial_suite.")]


def list_tasks(
    pattern: Annotated[
        str | None, typer.Argument(help="Show every task whose name has this in it. * is a wildcard.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Give each part and condition its own line.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the tasks, with their sizes and what they download."""
    from spatial_tasks.catalog.specs import get_spec, task_names
    from spatial_tasks.cli.data_output import describe, print_overview, print_tasks

    specs = [get_spec(name) for name in sorted(task_names()) if fnmatch.fnmatch(name, f"*{pattern or ''}*")]
    if not specs:
        raise SpatialTasksError(f"No task's name has {pattern!r} in it. `spatial-tasks list --all` shows them all.")
    if as_json:
        print(json.dumps([describe(spec) for spec in specs], indent=2))
    elif pattern or everything:
        print_tasks(specs)
    else:
        print_overview(specs)


def fetch(tasks: Tasks, as_json: AsJson = False) -> None:
    """Fetch and check all that the tasks need, so that they can run offline."""
    from spatial_tasks.tasks import load_task

    fetched = []
    for name in _names(tasks):
        task = load_task(name)
        items = task.selected_items()
        if paths := task.media_paths(items):
            task.media.prepare(paths)
        fetched.append(
            {"task": name, "rows": len(items), "media": len(paths), "data_revision": task.origin.data_revision}
        )
        if not as_json:
            chosen = " that SPATIAL_TASKS_ITEMS lists" if len(items) < len(task.items) else ""
            print(f"{name} is ready: the {len(items):,} questions{chosen}, with {len(paths):,} media files.")
    if as_json:
        print(json.dumps(fetched, indent=2))


def check(tasks: Tasks, as_json: AsJson = False) -> None:
    """Check the local copy, with no download: counts, hashes, media, and defects in the data itself."""
    from spatial_tasks.cli.data_output import print_check
    from spatial_tasks.corpus.audit import check_task

    reports = []
    for name in _names(tasks):
        reports.append(check_task(name))
        if not as_json:
            print_check(reports[-1])
    if as_json:
        print(json.dumps(reports, indent=2))
    if not all(report["ok"] for report in reports):
        raise typer.Exit(1)


def ids(
    task: Annotated[str, typer.Argument(metavar="TASK")],
    shard: Annotated[str, typer.Option(metavar="I/N", help="Only shard I of N, counting from 0.")] = "0/1",
    as_json: AsJson = False,
) -> None:
    """Print a task's ids, one a line, for SPATIAL_TASKS_ITEMS."""
    from spatial_tasks.tasks import load_task

    match = re.fullmatch(r"(\d+)/(\d+)", shard)
    number, count = map(int, match.groups()) if match else (0, 0)
    if number >= count:
        raise SpatialTasksError(f"--shard is {shard!r}. Give I/N with I from 0 to N - 1, such as 3/8.")
    every = list(load_task(task).items)
    if count > len(every):
        raise SpatialTasksError(f"{task} has only {len(every):,} questions. Use fewer than {count:,} shards.")
    # Any stretch of the task's order holds each category in proportion.
    chosen = every[len(every) * number // count : len(every) * (number + 1) // count]
    print(json.dumps(chosen) if as_json else "\n".join(chosen))


def _names(arguments: list[str]) -> list[str]:
    """Commas are accepted too, as lmms-eval's --tasks has them. Every name is checked before any work starts."""
    from spatial_tasks.catalog.specs import expand_suites, get_spec

    names = expand_suites(name for argument in arguments for name in argument.split(",") if name)
    return [get_spec(name).name for name in dict.fromkeys(names)]
