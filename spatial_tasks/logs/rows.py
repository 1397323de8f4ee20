"""The rows of a file of replies, whether it is JSON, Parquet, a delimited table or a workbook."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.tabular.delimited import Rows, grid_rows, table_rows
from spatial_tasks.tabular.parquet import parquet_rows
from spatial_tasks.tabular.text import decode, encoding_of, json_file_rows, json_rows
from spatial_tasks.tabular.workbooks import is_workbook, read_sheets

LARGEST_FILE = 2 << 30
# The first of these that a row has is used. The later ones are VLMEvalKit's and the SpatialScore authors'.
ID_FIELDS = ("id", "index")
REPLY_FIELDS = ("response", "prediction", "pred_answer")

_JSON_START = re.compile(r"[\s\ufeff]*(?:\{|\[\s*(?:[{\]]|$)|$)")


def file_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each with its place for use in messages. The format is told from the content, since files get renamed."""
    try:
        if (size := path.stat().st_size) > LARGEST_FILE:
            raise SpatialTasksError(
                f"{path} has {size / 2**30:.1f} GB, and the limit is {LARGEST_FILE >> 30} GB. Check that it is a file "
                "of replies. If it is, split it: several files form one run."
            )
        with path.open("rb") as file:
            start = file.peek(4096) if not file.seekable() else file.read(4096)
            is_json = _JSON_START.match(start.decode(encoding_of(start[:4]), errors="ignore"))
            if not file.seekable():  # A pipe can be read only once.
                yield from json_rows(decode(file.read(), str(path)), str(path), allow_cut_end=True)
            elif is_workbook(start):
                yield from _workbook_rows(path)
            elif start.startswith(b"PAR1"):
                yield from parquet_rows(path)
            elif is_json or path.suffix.lower() in (".json", ".jsonl"):
                yield from json_file_rows(path, allow_cut_end=True)
            else:
                file.seek(0)
                yield from table_rows(file, str(path), (ID_FIELDS, REPLY_FIELDS), of_replies=True)
    except OSError as error:
        raise SpatialTasksError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _workbook_rows(path: Path) -> Rows:
    tables, errors = [], []
    for sheet in read_sheets(path):
        try:
            tables.append(grid_rows(sheet, str(path), (ID_FIELDS, REPLY_FIELDS)))
        except SpatialTasksError as error:
            errors.append(error)
    if len(tables) > 1:
        raise SpatialTasksError(f"{path} has replies on {len(tables)} sheets. Save each as a file of its own.")
    if not tables:
        raise errors[0] if errors else SpatialTasksError(f"{path} has no sheets. Check that it is the right file.")
    return tables[0]
