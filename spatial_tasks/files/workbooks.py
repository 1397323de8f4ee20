"""Read a workbook as text, cell by cell, with no value taken for missing."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.delimited import Required, grid_rows
from spatial_tasks.files.text import Rows

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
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
    if not tables:
        raise errors[0] if errors else SpatialTasksError(f"{name} has no sheets. Check that it is the right file.")
    return tables[0]


def _sheets(data: bytes, name: str) -> Iterator[list[list[str]]]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for number, title in enumerate(workbook.sheet_names, start=1):
            rows = workbook.get_sheet_by_name(title).to_python(skip_empty_area=False)
            sheet = [list(map(_text, row)) for row in rows]
            _restore_formulas(data, number, sheet)
            yield sheet
    except CalamineError as error:
        raise SpatialTasksError(
            f"{name} is not a whole workbook ({error}). Copy it again, or save it as xlsx or CSV with no password."
        ) from error


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _restore_formulas(data: bytes, number: int, sheet: list[list[str]]) -> None:
    """Put back each text that starts with "=", which libraries write to xlsx as a formula whose value is 0 or none."""
    with suppress(zipfile.BadZipFile, KeyError):  # The other formats have no such member.
        xml = zipfile.ZipFile(io.BytesIO(data)).read(f"xl/worksheets/sheet{number}.xml")
        for cell in ElementTree.fromstring(xml).iterfind(".//{*}f/..") if b"</f>" in xml else ():
            letters = cell.attrib["r"].rstrip("0123456789")
            column = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1
            with suppress(IndexError):
                if (row := sheet[int(cell.attrib["r"].removeprefix(letters)) - 1])[column] in ("0", ""):
                    row[column] = f"={cell.findtext('{*}f')}"
