"""Read the objects of a JSON Lines file or of a JSON array."""

import json
import re
from types import SimpleNamespace
from typing import IO

from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.files.text import Rows, decoding

# Files joined with `cat` carry their byte order marks along, and old Windows tools end a file with Ctrl-Z.
_VALUE_START = re.compile(r"[^\s,\ufeff\x1a]")
_DECODER = json.JSONDecoder(strict=False)


def json_rows(file: IO[bytes], name: str, *, allow_cut_end: bool = False) -> Rows:
    """Yield each object. For as long as no value spans lines, only one line is held in memory.

    With `allow_cut_end`, a broken last line, such as a killed writer leaves, is a warning and not an error.
    """
    has_rows = False
    with decoding(file, name) as stream:
        for line, text in enumerate(stream, start=1):
            start = end = 0
            while found := _VALUE_START.search(text, end):
                line, start = line + text.count("\n", start, found.start()), found.start()
                try:
                    value, end = _DECODER.raw_decode(text, start)
                except (ValueError, RecursionError) as error:
                    if rest := stream.read():
                        text += rest
                        continue
                    if allow_cut_end and has_rows and text[start] == "{" and "\n" not in text[start:].rstrip():
                        warn(f"{name}, line {line}, is cut off or broken. It is left out and counts as missing.")
                        return
                    raise SpatialTasksError(
                        f"{name}, line {line}, is not valid JSON ({getattr(error, 'msg', 'too large a value')}): "
                        f"{text[start : start + 60]!r}. Mend the file or copy it again. It should hold one JSON "
                        "object a line, or one array of them."
                    ) from error
                has_rows = True
                yield from _objects(value, name, line)


def streamed_json_rows(file: IO[bytes], name: str) -> Rows:
    """Yield each object of a file that may be too large for memory, even as one array. The file must be seekable."""
    import ijson

    start = file.read(4096)
    file.seek(0)
    if not start.decode(json.detect_encoding(start), errors="ignore").lstrip().startswith("["):
        yield from json_rows(file, name)
        return
    number = 0
    with decoding(file, name) as stream:
        as_utf8 = SimpleNamespace(read=lambda size: stream.read(size).encode())
        try:
            for number, row in enumerate(ijson.items(as_utf8, "item", multiple_values=True), start=1):
                yield f"{name}, row {number}", row if isinstance(row, dict) else {"value": row}
        except ijson.JSONError as error:
            raise SpatialTasksError(
                f"{name} is not valid JSON after row {number:,} ({' '.join(str(error).split()):.150}). Mend the file "
                "or copy it again. An array cannot hold NaN, and a file with one object a line can."
            ) from error


def _objects(value: object, name: str, line: int) -> Rows:
    for number, row in enumerate(value if isinstance(value, list) else [value], start=1):
        where = f"{name}, row {number}" if isinstance(value, list) else f"{name}, line {line}"
        if not isinstance(row, dict):
            raise SpatialTasksError(f"{where} is {row!r:.60}, where a JSON object is needed. Mend it.")
        yield where, row
