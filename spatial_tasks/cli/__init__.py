"""The `spatial-tasks` command. Commands import what they need when they run, so that help is quick."""

import io
import sys
from typing import Annotated

import typer

from spatial_tasks.cli import conclusions, data, scoring, sharing, training
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.secrets import redacted_output

app = typer.Typer(
    help="Spatial-reasoning benchmarks. Run them with lmms_eval, and work with the results here.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"spatial-tasks {version('spatial-tasks')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version, and stop.")
    ] = False,
) -> None:
    pass


app.command("list")(data.list_tasks)
for command in (
    *(data.fetch, data.check, data.leaks, data.ids, scoring.score, conclusions.table, conclusions.plot),
    *(conclusions.compare, conclusions.report, scoring.diagnose, sharing.describe, sharing.publish, sharing.export),
    *(training.generate, training.spatialcorpus),
):
    app.command()(command)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False)
def vlmeval(context: typer.Context) -> None:
    """Start VLMEvalKit with our tasks added. Every argument goes to it."""
    from spatial_tasks.hosts.vlmeval import command

    command.main(context.args)


@app.command()
def path() -> None:
    """Print the folder of task files, for lmms-eval's --include_path."""
    from spatial_tasks.hosts.lmms.task_files import include_folder

    print(include_folder())


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Some categories' names are not ASCII, and some locales are.
    with redacted_output():  # The Hub's client logs addresses, and a mirror's may hold a password.
        try:
            app()
        except SpatialTasksError as error:
            sys.exit(f"spatial-tasks: error: {error}")
