"""Read tables as text, cell by cell, with no value taken for missing."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, NamedTuple

from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.files.text import Rows, text_lines

Required = Sequence[str | tuple[str, ...]]
"""Columns' names. Of those in a tuple, any one will do."""

_LINES_BEFORE_HEADER = 10
_DELIMITERS = "\t,;"
_LONGEST_NAME = 80
_LARGEST_CELL = 2**31 - 1  # A cell may hold several images.


class _Line(NamedTuple):
    cells: Sequence[str]
    delimiter: str = ""


def table_rows(file: IO[bytes], name: str, required: Required, *, of_replies: bool = False) -> Rows:
    """Yield each row by lower-case column name. A row with too few cells gets a warning.

    In a table `of_replies`, line endings within a cell are kept.
    """
    csv.field_size_limit(_LARGEST_CELL)
    lines = text_lines(file, name, newline="" if of_replies else None)
    header = _header(_split_in_every_way(islice(lines, _LINES_BEFORE_HEADER)), name, required)
    yield from _rows(csv.reader(lines, delimiter=header.delimiter, strict=True), header.cells, name)


def grid_rows(grid: Iterable[Sequence[str]], name: str, required: Required) -> Rows:
    """Return the rows of a sheet's cells. A missing header raises at once, and not at the first row."""
    rows = (cells for cells in grid if any(cells))
    header = _header(map(_Line, islice(rows, _LINES_BEFORE_HEADER)), name, required)
    return _rows(rows, header.cells, name)


def _split_in_every_way(lines: Iterable[str]) -> Iterator[_Line]:
    for line in lines:
        for delimiter in _DELIMITERS:
            yield _Line(next(csv.reader([line], delimiter=delimiter), []), delimiter)


def _header(candidates: Iterable[_Line], name: str, required: Required) -> _Line:
    """Return the first line that has the `required` columns, with their names normalised. A title may come before."""
    choices = [(wanted,) if isinstance(wanted, str) else wanted for wanted in required]
    fewest_lacking = choices
    for line in candidates:
        columns = [_column_name(cell) for cell in line.cells]
        lacking = [names for names in choices if set(names).isdisjoint(columns)]
        if not lacking:
            _check_distinct(columns, name)
            return _Line(columns, line.delimiter)
        fewest_lacking = min(fewest_lacking, lacking, key=len)
    raise SpatialTasksError(
        f"{name} has no column named {some(' or '.join(names) for names in fewest_lacking)}. "
        f"Check that it is the right file. It needs the columns {', '.join(names[0] for names in choices)}."
    )


def _check_distinct(columns: Sequence[str], name: str) -> None:
    named = [column for column in columns if column]
    if len(set(named)) < len(named):
        raise SpatialTasksError(f"{name} repeats a column ({some(named, 12)}). Remove one of the two.")


def _rows(grid: Iterable[Sequence[str]], columns: Sequence[str], name: str) -> Rows:
    empty_row = dict.fromkeys(columns, "")
    width = max(number for number, column in enumerate(columns, start=1) if column)
    short_rows = []
    number = 1
    try:
        for cells in grid:
            if _is_blank(cells):
                continue
            where = f"{name}, row {number}"
            if not _is_blank(cells[len(columns) :]):
                raise csv.Error(f"it has {len(cells)} cells, and the header has {len(columns)}")
            if len(cells) < width:
                short_rows.append(f"{where}, has {len(cells)} of {width} cells")
            if not _repeats_the_header(cells, columns):
                yield where, empty_row | dict(zip(columns, cells, strict=False))
            number += 1
    except csv.Error as error:
        raise SpatialTasksError(
            f"{name}, row {number} cannot be read: {error}. Copy the file again, or mend it."
        ) from error
    if short_rows:
        warn(f"{short_rows[-1]}, so it may be cut off. The rest count as empty, in {len(short_rows):,} such rows.")


def _is_blank(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


def _repeats_the_header(cells: Sequence[str], columns: Sequence[str]) -> bool:
    """Tell whether a row is the header of another file that was joined on. Of a huge cell, the start is enough."""
    pairs = zip(cells, columns, strict=False)
    return all(_column_name(cell[:_LONGEST_NAME]) == column[:_LONGEST_NAME] for cell, column in pairs)


def _column_name(cell: str) -> str:
    return cell.strip().lower()
