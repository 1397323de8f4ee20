"""Read delimited tables as text, cell by cell, with no value taken for missing."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import IO

from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.textfiles import encoding_of

_LINES_BEFORE_HEADER = 10
_LARGEST_CELL = 2**31 - 1  # A cell may hold several images.


def table_rows(file: IO[bytes], name: str, required: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row by lower-case column name, with its place for use in messages. `file` must be seekable."""
    encoding = encoding_of(file.read(4))
    file.seek(0)
    csv.field_size_limit(_LARGEST_CELL)
    text = io.TextIOWrapper(file, encoding, newline=None)
    where = name
    try:
        delimiter, columns = _header(text, name, required)
        rows = (cells for cells in csv.reader(text, delimiter=delimiter, strict=True) if any(map(str.strip, cells)))
        where = f"{name}, row 1"
        for number, cells in enumerate(rows, start=1):
            if any(map(str.strip, cells[len(columns) :])):
                raise csv.Error(f"it has {len(cells)} cells, and the header has {len(columns)}")
            if [cell.strip().lower() for cell in cells] != columns:
                yield where, dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
            where = f"{name}, row {number + 1}"
    except (csv.Error, UnicodeError) as error:
        reason = "it is not UTF-8 text" if isinstance(error, UnicodeError) else error
        raise SpatialTasksError(f"{where} cannot be read: {reason}. Copy the file again, or mend it.") from error
    finally:
        if not file.closed:
            text.detach()


def _header(text: IO[str], name: str, required: Sequence[str]) -> tuple[str, list[str]]:
    """The delimiter and the columns. A title may stand above them."""
    nearest: list[str] = []
    for _ in range(_LINES_BEFORE_HEADER):
        line = text.readline()
        for delimiter in "\t,;":
            columns = [cell.strip().lower() for cell in next(csv.reader([line], delimiter=delimiter), [])]
            if set(required) <= set(columns):
                named = [column for column in columns if column]
                if len(set(named)) < len(named):
                    raise SpatialTasksError(f"{name} repeats a column ({some(named, 12)}). Remove one of the two.")
                return delimiter, columns
            nearest = max(nearest, columns, key=lambda found: len(set(required).intersection(found)))
    raise SpatialTasksError(
        f"{name} has no column named {some(column for column in required if column not in nearest)}. "
        f"Check that it is the right file. It needs the columns {', '.join(required)}."
    )
