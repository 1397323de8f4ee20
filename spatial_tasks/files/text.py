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

_BYTE_ORDER_MARK = "\ufeff"
_CTRL_Z = "\x1a"
_WHOLE_FLOAT = re.compile(r"(\d+)\.0+")


@contextmanager
def reading(path: Path) -> Iterator[io.BufferedReader]:
    """Open a user's file, and explain a failure to read it."""
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise SpatialTasksError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def text_lines(file: IO[bytes], name: str, *, newline: str | None = None, longest: int = -1) -> Iterator[str]:
    """Yield a file's lines with their endings. Every reader of users' text gets it from here.

    `newline` is that of `open`. A line of more than `longest` characters comes in pieces.
    """
    buffered = io.BufferedReader(cast(io.RawIOBase, file))
    try:
        with io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)), newline=newline) as text:
            while line := text.readline(longest):
                # Files that were joined keep their byte order marks, and Windows' `copy` ends them with a Ctrl-Z.
                yield line.removeprefix(_BYTE_ORDER_MARK).removesuffix(_CTRL_Z)
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 30) : error.end + 10]
        raise SpatialTasksError(
            f"{name} is not {error.encoding.upper()} text, near {near!r}. "
            "Check that it is the right file and is complete, and save it as UTF-8."
        ) from error


def read_text(path: Path) -> str:
    with reading(path) as file:
        return "".join(text_lines(file, str(path)))


def read_ids(path: Path) -> list[str]:
    """Read a file with one id a line, as an editor or a spreadsheet saves it."""
    ids = (clean_id(line.strip(' \t",;')) for line in read_text(path).splitlines())
    return list(dict.fromkeys(id_ for id_ in ids if id_))


def clean_id(value: object) -> str:
    """Return a question's id as text, undoing what spreadsheets and data frames do to it: 12.0 is 12."""
    text = str(value).strip()
    if whole := _WHOLE_FLOAT.fullmatch(text):
        return whole[1]
    return text
