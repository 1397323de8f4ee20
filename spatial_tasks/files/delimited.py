"""Read tables as text, cell by cell, with no value taken for missing."""

import csv
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import IO

from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.files.text import Rows, decoding

Required = Sequence[str | tuple[str, ...]]
"""Columns' names. Of those in a tuple, any one will do."""

_LINES_BEFORE_HEADER = 10
_LARGEST_CELL = 2**31 - 1  # A cell may hold several images.


def table_rows(file: IO[bytes], name: str, required: Required, *, of_replies: bool = False) -> Rows:
    """Yield each row by lower-case column name. A row with too few cells gets a warning.

    In a table `of_replies`, line endings within a cell are kept.
    """
    csv.field_size_limit(_LARGEST_CELL)
    with decoding(file, name, newline="" if of_replies else None) as text:
        lines = islice(text, _LINES_BEFORE_HEADER)
        splits = ((mark, next(csv.reader([line], delimiter=mark), [])) for line in lines for mark in "\t,;")
        delimiter, columns = _header(splits, name, required)
        yield from _rows(csv.reader(text, delimiter=delimiter, strict=True), columns, name)


def grid_rows(grid: Iterable[Sequence[str]], name: str, required: Required) -> Rows:
    """Return the rows of a sheet's cells. A missing header raises at once, and not at the first row."""
    rows = (cells for cells in grid if any(cells))
    _, columns = _header((("", cells) for cells in islice(rows, _LINES_BEFORE_HEADER)), name, required)
    return _rows(rows, columns, name)


def _rows(grid: Iterable[Sequence[str]], columns: list[str], name: str) -> Rows:
    where, blank = f"{name}, row 1", dict.fromkeys(columns, "")
    width, short = max(number for number, column in enumerate(columns, start=1) if column), []
    try:
        for number, cells in enumerate((cells for cells in grid if any(map(_name, (c[:80] for c in cells)))), start=1):
            if any(map(str.strip, cells[len(columns) :])):
                raise csv.Error(f"it has {len(cells)} cells, and the header has {len(columns)}")
            if len(cells) < width:
                short.append(f"{where}, has {len(cells)} of {width} cells")
            if any(_name(cell[:80]) != column[:80] for cell, column in zip(cells, columns, strict=False)):
                yield where, blank | dict(zip(columns, cells, strict=False))
            where = f"{name}, row {number + 1}"
    except csv.Error as error:
        raise SpatialTasksError(f"{where} cannot be read: {error}. Copy the file again, or mend it.") from error
    if short:
        warn(f"{short[-1]}, so it may be cut off. The rest count as empty, in {len(short):,} such rows.")


def _header(candidates: Iterable[tuple[str, Sequence[str]]], name: str, required: Required) -> tuple[str, list[str]]:
    """Return the delimiter and the columns. A title may stand above them."""
    choices = [(wanted,) if isinstance(wanted, str) else wanted for wanted in required]
    fewest_lacking = choices
    for delimiter, cells in candidates:
        columns = list(map(_name, cells))
        if not (lacking := [names for names in choices if set(names).isdisjoint(columns)]):
            named = [column for column in columns if column]
            if len(set(named)) < len(named):
                raise SpatialTasksError(f"{name} repeats a column ({some(named, 12)}). Remove one of the two.")
            return delimiter, columns
        fewest_lacking = min(fewest_lacking, lacking, key=len)
    raise SpatialTasksError(
        f"{name} has no column named {some(' or '.join(names) for names in fewest_lacking)}. "
        f"Check that it is the right file. It needs the columns {', '.join(names[0] for names in choices)}."
    )


def _name(cell: str) -> str:
    """Normalise a column's name. Joined files keep their byte order marks, and old Windows tools add a Ctrl-Z."""
    return cell.strip().strip("\ufeff\x1a").lower()
