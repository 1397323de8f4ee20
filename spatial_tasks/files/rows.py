"""Read the rows of a file in any of the formats. Its content decides which, since files get renamed."""

import json
import re
from pathlib import Path

from spatial_tasks.files.delimited import Required, table_rows
from spatial_tasks.files.json_lines import json_rows
from spatial_tasks.files.parquet import parquet_rows
from spatial_tasks.files.text import Rows, reading
from spatial_tasks.files.workbooks import WORKBOOK_STARTS, workbook_rows

_JSON_START = re.compile(r"[\s\ufeff]*(?:\{|\[\s*(?:[{\]]|$)|$)")


def file_rows(path: Path, required: Required, *, of_replies: bool = False) -> Rows:
    """Yield each row. A table's header is known by the `required` columns.

    A file `of_replies` may have been cut off by a killed run, which is then a warning and not an error.
    """
    with reading(path) as file:
        start = file.peek(4096)
        opening = start.decode(json.detect_encoding(start), errors="ignore")
        if start.startswith(WORKBOOK_STARTS):
            yield from workbook_rows(file, str(path), required)
        elif start.startswith(b"PAR1"):
            yield from parquet_rows(file, str(path))
        elif _JSON_START.match(opening) or path.suffix.lower() in (".json", ".jsonl"):
            yield from json_rows(file, str(path), allow_cut_end=of_replies)
        else:
            yield from table_rows(file, str(path), required, of_replies=of_replies)
