"""Print text and tables. Any of it may come from a data file, so nothing in it is markup."""

import os
import textwrap
from collections.abc import Iterable

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from spatial_tasks.errors import some
from spatial_tasks.present.tables import Score, Table, printable


def say(*lines: str, style: str | None = None) -> None:
    """Print each line that is not empty. The terminal wraps it, so that it can be copied whole."""
    for line in filter(None, lines):
        _console().print(printable(line), style=style, soft_wrap=True)


def print_table(table: Table, *, whole_names: bool = False) -> None:
    """Print a table with its title and notes. With `whole_names`, the first column is never wrapped."""
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    has_scores = any(isinstance(cell, Score) for row in table.rows for cell in row)
    for column, is_numeric in zip(map(printable, table.columns), table.numeric, strict=True):
        column = textwrap.fill(column, 14, break_long_words=False) if has_scores else column
        drawn.add_column(column, justify="right" if is_numeric else "left", no_wrap=is_numeric, overflow="fold")
    drawn.columns[0].no_wrap |= whole_names
    for row in table.rows:
        drawn.add_row(*map(_cell, row))
    say(table.title, style="bold")
    console = _console()
    if has_scores:  # A narrow terminal must not cut a number.
        console.width = max(console.width, console.measure(drawn, options=console.options.update_width(10_000)).maximum)
    console.print(drawn)
    say(*(note.replace("Bold marks", "A star marks") for note in table.notes))


def print_files(files: Iterable[object], opening: str) -> None:
    """Say which files a run is from, by their paths from the current folder if they are below it."""
    say(f"{opening} {some((str(file).removeprefix(os.getcwd() + os.sep) for file in files), 2)}")  # noqa: PTH109


def _cell(text: str) -> Text:
    if not isinstance(text, Score):
        return Text(printable(text))
    first = ("*" * text.is_bold + text + text.marks, "bold" * text.is_bold)
    return Text.assemble(first, *((f"\n{detail}", "dim") for detail in text.details))


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)
