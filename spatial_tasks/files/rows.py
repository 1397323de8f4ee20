"""Read the rows of a file in any of the formats. Its content decides which, since files get renamed."""

import re
from pathlib import Path

from spatial_tasks.files.delimited import Required, table_rows
from spatial_tasks.files.json_lines import json_rows
from spatial_tasks.files.parquet import parquet_rows
from spatial_tasks.files.text import Rows, reading, text_lines
from spatial_tasks.files.workbooks import WORKBOOK_STARTS, QuestionColumns, workbook_rows

_JSON_START = re.compile(r"\s*(?:\{|\[\s*(?:[{\]]|$))")
"""An object, or an array of them. A table's title may start with a bracket too."""
_OPENING_CHARACTERS = 4096


def file_rows(
    path: Path, required: Required, *, of_replies: bool = False, questions: QuestionColumns | None = None
) -> Rows:
    """Yield each row. A table's header is known by the `required` columns.

    A file `of_replies` may have been cut off by a killed run, which is then a warning and not an error.
    """
    with reading(path) as file:
        start = file.peek(4)
        if start.startswith(WORKBOOK_STARTS):
            yield from workbook_rows(file, str(path), required, questions)
        elif start.startswith(b"PAR1"):
            yield from parquet_rows(file, str(path))
        elif path.suffix.lower() in (".json", ".jsonl") or _starts_like_json(path):
            yield from json_rows(file, str(path), allow_cut_end=of_replies)
        else:
            yield from table_rows(file, str(path), required, of_replies=of_replies)


def _starts_like_json(path: Path) -> bool:
    """Look at the first line that is not blank. An empty file is JSON Lines with no rows."""
    with reading(path) as file:
        for line in text_lines(file, str(path), longest=_OPENING_CHARACTERS):
            if line.strip():
                return bool(_JSON_START.match(line))
    return True
