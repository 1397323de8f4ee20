"""Tables for a terminal. Any of their text may come from a data file, so nothing in it is markup."""

import io

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from spatial_tasks.present.tables import Content, Score, Table, lines_of_a_heading, printable

TOP_MARK = "A star"
WIDE_ENOUGH = 10_000


def drawn(table: Table, *, whole_names: bool = False) -> rich.table.Table:
    """Return a table's rows under a rule. With `whole_names`, the first column is never wrapped."""
    grid = _filled(rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True), table)
    if whole_names:
        grid.columns[0].no_wrap = True
    return grid


def as_plain_text(table: Table) -> str:
    """Return a table's title, rows and notes with no colours, rules or wrapping, for a host to print or log."""
    text = io.StringIO()
    writer = Console(file=text, width=WIDE_ENOUGH, color_system=None, force_jupyter=False, markup=False, emoji=False)
    writer.print(_filled(rich.table.Table(box=None, pad_edge=False), table))
    lines = [printable(table.title), *text.getvalue().splitlines()]
    if notes := table.explanation(TOP_MARK):
        lines += ["", *map(printable, notes)]
    return "\n".join(lines)


def _filled(grid: rich.table.Table, table: Table) -> rich.table.Table:
    for column, is_numeric in zip(map(printable, table.columns), table.numeric, strict=True):
        heading = "\n".join(lines_of_a_heading(column, table))
        grid.add_column(heading, justify="right" if is_numeric else "left", no_wrap=is_numeric, overflow="fold")
    for row in table.rows:
        grid.add_row(*map(_cell, row))
    return grid


def _cell(cell: Content) -> Text:
    if not isinstance(cell, Score):
        return Text(printable(str(cell)))
    first = (f"*{cell}{cell.marks}", "bold") if cell.is_bold else f"{cell}{cell.marks}"
    return Text.assemble(first, *((f"\n{detail}", "dim") for detail in cell.details))
