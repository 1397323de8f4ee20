"""Print text and tables. Any of it may come from a data file, so nothing in it is markup."""

import rich.table
from rich import box
from rich.console import Console

from spatial_tasks.analysis.tables import Table, printable


def say(*lines: str, style: str | None = None) -> None:
    """Print each line that is not empty. The terminal wraps it, so that it can be copied whole."""
    for line in filter(None, lines):
        _console().print(printable(line), style=style, soft_wrap=True)


def print_table(table: Table, *, whole_names: bool = False) -> None:
    """Print a table with its title and notes. With `whole_names`, the first column is never wrapped."""
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for column, is_numeric in zip(map(printable, table.columns), table.numeric, strict=True):
        drawn.add_column(column, justify="right" if is_numeric else "left", no_wrap=is_numeric, overflow="fold")
    drawn.columns[0].no_wrap |= whole_names
    for row in table.rows:
        drawn.add_row(*map(printable, row))
    say(table.title, style="bold")
    _console().print(drawn)
    say(*table.notes)


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)
