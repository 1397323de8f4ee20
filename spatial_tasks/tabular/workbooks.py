"""Read a workbook's sheets as text, cell by cell, with no value taken for missing."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from spatial_tasks.errors import SpatialTasksError

Sheet = list[list[str]]


def is_workbook(start: bytes) -> bool:
    """From a file's first bytes: xlsx and ods are zip archives, and xls is an OLE file."""
    return start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_sheets(path: Path) -> Iterator[Sheet]:
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        has_formulas = _has_formulas(path)
        for name in workbook.sheet_names:
            sheet = list(map(_texts, workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)))
            if has_formulas:
                _restore_formulas(path, name, sheet)
            yield sheet
    except (CalamineError, zipfile.BadZipFile) as error:
        raise SpatialTasksError(
            f"{path} is not a whole workbook ({error}). Copy it again, or save it as xlsx or CSV with no password."
        ) from error


def _texts(cells: Sequence[object]) -> list[str]:
    return [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in cells]


def _has_formulas(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return any(b"</f>" in archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))


def _restore_formulas(path: Path, name: str, sheet: Sheet) -> None:
    """Libraries write a text that starts with "=" as a formula, with 0 or nothing for its value."""
    from openpyxl import load_workbook  # It shows formulas, but is many times slower.

    with path.open("rb") as file:
        for cells, row in zip(load_workbook(file, read_only=True)[name].iter_rows(), sheet, strict=False):
            for column, cell in enumerate(cells):
                if cell.data_type == "f" and column < len(row) and row[column] in ("0", ""):
                    row[column] = str(cell.value)
