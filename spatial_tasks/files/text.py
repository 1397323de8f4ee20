"""Read text files as people save them: UTF-8 or UTF-16, with or without a byte order mark, and any line ending."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from spatial_tasks.errors import SpatialTasksError

Row = dict[str, Any]
Rows = Iterator[tuple[str, Row]]
"""Each row comes after its place, such as "a.csv, row 3", for use in messages."""

_WHOLE_FLOAT = re.compile(r"(\d+)\.0+")


@contextmanager
def reading(path: Path) -> Iterator[io.BufferedReader]:
    """Open a user's file, and explain a failure to read it."""
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise SpatialTasksError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


@contextmanager
def decoding(file: IO[bytes], name: str, newline: str | None = None) -> Iterator[io.TextIOWrapper]:
    """Give a file's text as a stream, and explain bytes that are not text."""
    buffered = io.BufferedReader(cast(io.RawIOBase, file))
    try:
        with io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)), newline=newline) as text:
            yield text
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 30) : error.end + 10]
        raise SpatialTasksError(
            f"{name} is not {error.encoding.upper()} text, near {near!r}. "
            "Check that it is the right file and is complete, and save it as UTF-8."
        ) from error


def read_text(path: Path) -> str:
    with reading(path) as file, decoding(file, str(path)) as text:
        return text.read()


def read_ids(path: Path) -> list[str]:
    """Read a file with one id a line, as an editor or a spreadsheet saves it."""
    lines = read_text(path).splitlines()
    return list(dict.fromkeys(filter(None, (clean_id(line.strip(' \t\ufeff\x1a",;')) for line in lines))))


def clean_id(value: object) -> str:
    """Return a question's id as text, undoing what spreadsheets and data frames do to it: 12.0 is 12."""
    text = str(value).strip()
    return match[1] if (match := _WHOLE_FLOAT.fullmatch(text)) else text
