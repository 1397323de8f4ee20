"""Print text and tables. Any of it may come from a data file, so nothing in it is markup."""

from collections.abc import Iterable
from pathlib import Path

from rich.console import Console

from spatial_tasks.errors import some
from spatial_tasks.present import terminal
from spatial_tasks.present.tables import Table, printable


def say(*lines: str, style: str | None = None) -> None:
    """Print each line that is not empty. The terminal wraps it, so that it can be copied whole."""
    for line in filter(None, lines):
        _console().print(printable(line), style=style, soft_wrap=True)


def print_table(table: Table, *, whole_names: bool = False) -> None:
    """Print a table with its title and notes. With `whole_names`, the first column is never wrapped."""
    grid, console = terminal.drawn(table, whole_names=whole_names), _console()
    say(table.title, style="bold")
    if table.scores:  # A narrow terminal must not cut a number.
        needed = console.measure(grid, options=console.options.update_width(terminal.WIDE_ENOUGH)).maximum
        console.width = max(console.width, needed)
    console.print(grid)
    say(*table.explanation(terminal.TOP_MARK))


def print_files(files: Iterable[str | Path], opening: str) -> None:
    """Say which files a run is from, by their paths from the current folder if they are below it."""
    here = Path.cwd()
    if paths := [file.relative_to(here) if file.is_relative_to(here) else file for file in map(Path, files)]:
        say(f"{opening} {some(paths, 2)}")


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)
