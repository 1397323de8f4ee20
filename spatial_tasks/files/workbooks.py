"""Read a workbook as text, cell by cell, with no value taken for missing."""

import io
import zipfile
from collections.abc import Iterator
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.delimited import Required, grid_rows
from spatial_tasks.files.text import Rows

_ZIP_START = b"PK\x03\x04"
WORKBOOK_STARTS = (_ZIP_START, b"\xd0\xcf\x11\xe0")
"""The first bytes of xlsx and ods, which are zip archives, and of xls."""


def workbook_rows(file: IO[bytes], name: str, required: Required) -> Rows:
    """Return the rows of the one sheet that has the `required` columns."""
    tables, errors = [], []
    for sheet in _sheets(file.read(), name):
        try:
            tables.append(grid_rows(sheet, name, required))
        except SpatialTasksError as error:
            errors.append(error)
    if len(tables) > 1:
        raise SpatialTasksError(f"{name} has such rows on {len(tables)} sheets. Save each as a file of its own.")
    if tables:
        return tables[0]
    if errors:
        raise errors[0]
    raise SpatialTasksError(f"{name} has no sheets. Check that it is the right file.")


def _sheets(data: bytes, name: str) -> Iterator[list[list[str]]]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        has_formulas = _has_formulas(data)
        for title in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(title).to_python(skip_empty_area=False)
            sheet = [list(map(_text, row)) for row in rows]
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
