"""Read a workbook as text, cell by cell, with no value taken for missing.

A workbook may store 0.25 and show 25%. Replies are read as they are stored, since programs write them. Questions are
typed by people, so what a model will be asked is read as it is shown.
"""

import io
import zipfile
from collections.abc import Collection, Iterator, Sequence
from datetime import date, time, timedelta
from string import ascii_lowercase
from typing import IO, NamedTuple

from python_calamine import CalamineError, CalamineWorkbook

from spatial_metrics.reading.units import unit_of
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.files.delimited import Required, grid_rows
from spatial_tasks.files.number_formats import shown_number
from spatial_tasks.files.text import Row, Rows

_ZIP_START = b"PK\x03\x04"
WORKBOOK_STARTS = (_ZIP_START, b"\xd0\xcf\x11\xe0")
"""The first bytes of xlsx and ods, which are zip archives, and of xls."""


class QuestionColumns(NamedTuple):
    """The columns of a file of questions that a model is shown, and those with its golds, in lower case."""

    asked: Collection[str]
    gold: Collection[str]


class _StoredValue(str):
    """A stored value's text, where the workbook may show something else."""

    __slots__ = ("number_format", "value")
    value: object
    number_format: str | None
    """None if it is not known."""

    @classmethod
    def of(cls, text: str, value: object, number_format: str | None) -> "_StoredValue":
        cell = cls(text)
        cell.value, cell.number_format = value, number_format
        return cell


def workbook_rows(file: IO[bytes], name: str, required: Required, questions: QuestionColumns | None = None) -> Rows:
    """Return the rows of the one sheet that has the `required` columns."""
    tables, errors = [], []
    for sheet in _sheets(file.read(), name, with_formats=bool(questions)):
        try:
            tables.append(grid_rows(sheet, name, required))
        except SpatialTasksError as error:
            errors.append(error)
    if len(tables) > 1:
        raise SpatialTasksError(f"{name} has such rows on {len(tables)} sheets. Save each as a file of its own.")
    if tables:
        return _as_meant(tables[0], name, questions) if questions else tables[0]
    if errors:
        raise errors[0]
    raise SpatialTasksError(f"{name} has no sheets. Check that it is the right file.")


def _sheets(data: bytes, name: str, *, with_formats: bool) -> Iterator[list[list[str]]]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        has_formulas = _has_formulas(data)
        for title in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(title).to_python(skip_empty_area=False)
            sheet = [list(map(_text, row)) for row in rows]
            if with_formats and sheet:
                _attach_formats(data, title, rows, sheet)
            if has_formulas and sheet:
                _restore_formulas(data, title, sheet)
            yield sheet
    except (CalamineError, zipfile.BadZipFile) as error:
        raise SpatialTasksError(
            f"{name} is not a whole workbook ({error}). Copy it again, or save it as xlsx or CSV with no password."
        ) from error


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)


def _has_formulas(data: bytes) -> bool:
    """Tell whether an xlsx file needs openpyxl, which gives formulas and is many times slower than calamine."""
    if not data.startswith(_ZIP_START):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return any(b"</f>" in archive.read(part) for part in archive.namelist() if "/worksheets/" in part)


def _restore_formulas(data: bytes, title: str, sheet: list[list[str]]) -> None:
    """Put back each text that starts with "=", which libraries write to xlsx as a formula whose value is 0 or none."""
    import openpyxl  # type: ignore[import-untyped]

    written = openpyxl.load_workbook(io.BytesIO(data), read_only=True)[title]
    for row, cells in zip(sheet, written.iter_rows(max_row=len(sheet), max_col=len(sheet[0])), strict=False):
        for column, cell in enumerate(cells):
            if cell.data_type == "f" and isinstance(cell.value, str) and row[column] in ("0", ""):
                row[column] = cell.value


def _attach_formats(data: bytes, title: str, values: Sequence[Sequence[object]], sheet: list[list[str]]) -> None:
    """Make a `_StoredValue` of each number, date and error. Only xlsx has its formats and errors within reach."""
    for row, stored in zip(sheet, values, strict=True):
        for column, value in enumerate(stored):
            if not isinstance(value, str | bool):
                row[column] = _StoredValue.of(row[column], value, None)
    if not _is_xlsx(data):
        return
    import openpyxl

    written = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)[title]
    for row, cells in zip(sheet, written.iter_rows(max_row=len(sheet), max_col=len(sheet[0])), strict=False):
        for column, cell in enumerate(cells):
            if cell.data_type == "e":
                row[column] = _StoredValue.of("", cell.value, None)
            elif isinstance(number := row[column], _StoredValue):
                number.number_format = cell.number_format


def _is_xlsx(data: bytes) -> bool:
    if not data.startswith(_ZIP_START):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return "xl/workbook.xml" in archive.namelist()


def _as_meant(rows: Rows, name: str, columns: QuestionColumns) -> Rows:
    """Yield rows of questions. Ids, and columns that are neither asked nor graded, keep their stored values."""
    lacks_formats = False
    for where, row in rows:
        meant = {column: str(cell) for column, cell in row.items()}
        for column, cell in row.items():
            if not isinstance(cell, _StoredValue) or not (
                column in columns.gold or column in columns.asked or _is_an_option(column, row)
            ):
                continue
            lacks_formats |= cell.number_format is None
            try:
                _check_is_number(cell)
                meant[column] = _gold(cell, row.get("unit", "")) if column in columns.gold else _as_shown(cell)
            except ValueError as error:
                raise SpatialTasksError(
                    f"{where}: the column {column!r} {error}. Format the cell as text, and type what it should say."
                ) from error
        yield where, meant
    if lacks_formats:
        warn(
            f"The numbers in {name} are read as stored, so 25% is 0.25. To have them as shown, save it as xlsx or CSV."
        )


def _is_an_option(column: str, row: Row) -> bool:
    """Options are in columns lettered from A on, so a lone `x` is none."""
    is_a_letter = len(column) == 1 and column in ascii_lowercase
    return is_a_letter and all(letter in row for letter in ascii_lowercase.partition(column)[0])


def _check_is_number(cell: _StoredValue) -> None:
    if isinstance(cell.value, date | time | timedelta):
        raise ValueError(f"holds the date or time {cell}, which a spreadsheet also makes of 1/2, 2-3 or 3:00")
    if isinstance(cell.value, str):
        raise ValueError(f"holds the error {cell.value}")


def _as_shown(cell: _StoredValue) -> str:
    if not (shown := shown_number(cell, cell.number_format)):
        raise ValueError(f"holds {cell} in the number format {cell.number_format!r}, which cannot be read")
    return f"{shown.before}{shown.digits}{shown.after}".strip()


def _gold(cell: _StoredValue, stated_unit: str) -> str:
    """Return a gold with all of its stored digits, and with any unit that only its format names."""
    shown = shown_number(cell, cell.number_format)
    if not shown or not (unit := unit_of(shown.after)):
        return str(cell)
    number = f"{shown.unrounded.normalize():f}"
    return number if unit == unit_of(stated_unit) else f"{number}{shown.after}".strip()
