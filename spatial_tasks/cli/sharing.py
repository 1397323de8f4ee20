"""The commands that hand things to others: `describe`, `publish` and `export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from spatial_tasks.cli.options import AsJson, LogPaths, RunPaths, TaskName, TaskNames, print_json


def describe(
    runs: RunPaths,
    task: TaskNames = None,
    latex: Annotated[bool, typer.Option("--latex", help="Write the paragraph as LaTeX, with \\cite.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the command that repeats each run, where it departs from the protocol, and a methods paragraph."""
    from spatial_tasks.api.study import Study
    from spatial_tasks.cli.account_output import print_account
    from spatial_tasks.logs.finding import find_runs, parsed

    account = Study(find_runs(parsed(runs), task, outlines=True)).describe(latex=latex)
    if as_json:
        print_json(account.model_dump())
    else:
        print_account(account)


def publish(
    files: LogPaths,
    repo: Annotated[str, typer.Option(metavar="OWNER/NAME", help="Your results data set. It is created if need be.")],
    task: TaskName = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model's name, in place of the log's.")] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Create the data set public, or add to a public one.")
    ] = False,
    pull_request: Annotated[
        str | None, typer.Option(metavar="OWNER/MODEL", help="Also propose the scores for this model's card.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write the files to --output, and send nothing.")] = False,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where a dry run writes.")] = Path(
        "publish-preview"
    ),
    as_json: AsJson = False,
) -> None:
    """Send runs' summaries and replies to a data set of yours on the Hugging Face Hub, private by default."""
    from spatial_tasks.cli.terminal import say
    from spatial_tasks.logs.finding import all_runs
    from spatial_tasks.options import TaskOptions
    from spatial_tasks.publish.results import publications
    from spatial_tasks.publish.upload import Publisher

    results = []
    for prepared in publications(all_runs(files, task, TaskOptions.from_environment()), model, pull_request):
        publisher = Publisher(prepared, repo, pull_request)
        result = publisher.dry_run(output) if dry_run else publisher.publish(public=public)
        results.append(result)
        if not (as_json or dry_run):
            state = "Published" if result["changed"] else "Already published"
            say(f"{state} as {prepared.task} ({'private' if result['private'] else 'public'}): {result['url']}")
    if as_json:
        print_json(results[0] if len(results) == 1 else {"repo": repo, "runs": results})
    elif dry_run:
        written = dict.fromkeys(path for result in results for path in result["written"])
        say("Nothing was sent. These files would be:", *(f"  {path}" for path in written))
    elif pull_request:
        url = next(filter(None, (result["pull_request"] for result in results)), None)
        say(f"Pull request: {url or 'none is needed, since the model has these results'}")


def export(
    task: Annotated[str, typer.Argument(metavar="TASK")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new folder.")],
    host: Annotated[
        Literal["lmms-eval", "vlmevalkit"] | None,
        typer.Option("--for", help="Write a task that any release or fork of this host runs with nothing installed."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a task with its images: as a Parquet data set in our Item format, or for another host."""
    from spatial_tasks.hosts import portable
    from spatial_tasks.options import TaskOptions
    from spatial_tasks.tasks import load_task
    from spatial_tasks.training import export as exporting

    options, output = TaskOptions.from_environment(), output.expanduser()
    if host:
        result = portable.export(load_task(task, options), host, output)
    else:
        result = exporting.export(load_task(task, options.without_added_texts()), output)
    if as_json:
        print_json(result)
        return
    print(f"Wrote {result['rows']:,} questions ({result['bytes'] / 1e6:,.1f} MB) to {output}.")
    if host:
        print(f"In the host's own environment, run:\n  {result['command']}\nThen, anywhere: spatial-tasks score runs")
    else:
        print(f"With SPATIAL_TASKS_PATH={output}, they are the task {result['new_task']}.")
