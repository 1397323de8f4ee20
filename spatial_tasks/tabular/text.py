"""Read text files as people save them: any common encoding, byte order mark and line ending."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from spatial_tasks.errors import SpatialTasksError, warn

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Files joined with `cat` carry their byte order marks along, and old Windows tools end a file with Ctrl-Z.
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff\x1a]*")
_WHOLE_FLOAT = re.compile(r"(\d+)\.0+")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise SpatialTasksError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def encoding_of(start: bytes) -> str:
    """From a file's first four bytes."""
    if marked := next((encoding for mark, encoding in _MARKS if start.startswith(mark)), None):
        return marked
    return "utf-8-sig" if b"\0" not in start[:2] else "utf-16-be" if start[0] == 0 else "utf-16-le"


def decode(data: bytes, name: str) -> str:
    encoding = encoding_of(data[:4])
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SpatialTasksError(
            f"{name}, line {line}, is not {encoding.removesuffix('-sig').upper()} text. "
            "Check that it is the right file and is complete, and save it as UTF-8."
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def json_file_rows(path: Path, *, allow_cut_end: bool = False) -> Iterator[tuple[str, dict[str, Any]]]:
    """As `json_rows`. For as long as each line is one object in UTF-8, the file is not held in memory."""
    done, name = 0, str(path)
    with suppress(OSError, ValueError, RecursionError), path.open("rb") as file:
        for line in file:
            if not isinstance(row := from_json(line), dict):
                break
            done += 1
            yield f"{name}, line {done}", row
        else:
            return
    yield from islice(json_rows(read_text(path), name, allow_cut_end=allow_cut_end), done, None)


def json_rows(text: str, name: str, *, allow_cut_end: bool = False) -> Iterator[tuple[str, dict[str, Any]]]:
    """The objects of a JSON Lines file or a JSON array, each with its place for use in messages.

    With `allow_cut_end`, a broken last line, such as a killed writer leaves, is a warning and not an error.
    """
    decoder = json.JSONDecoder(strict=False)
    end, counted, line = 0, 0, 1
    while (start := _skip_space(text, end)) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, after = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            if allow_cut_end and end and text[start] == "{" and "\n" not in text[start:].rstrip():
                warn(f"{name}, line {line}, is cut off or broken. It is left out and counts as missing.")
                return
            reason = error.msg if isinstance(error, json.JSONDecodeError) else "too large a value"
            raise SpatialTasksError(
                f"{name}, line {line}, is not valid JSON ({reason}): {text[start : start + 60]!r}. "
                "Mend the file or copy it again. It should hold one JSON object a line, or one array of them."
            ) from error
        end = after
        for number, row in enumerate(value if isinstance(value, list) else [value], start=1):
            where = f"{name}, row {number}" if isinstance(value, list) else f"{name}, line {line}"
            if not isinstance(row, dict):
                raise SpatialTasksError(f"{where} is {row!r:.60}, where a JSON object is needed. Mend it.")
            yield where, row


def clean_id(value: object) -> str:
    """An item id as text, undoing what spreadsheets and data frames do to it: 12.0 is 12."""
    text = str(value).strip()
    return match[1] if (match := _WHOLE_FLOAT.fullmatch(text)) else text


def _skip_space(text: str, position: int) -> int:
    match = _BETWEEN_VALUES.match(text, position)
    return match.end() if match else position
