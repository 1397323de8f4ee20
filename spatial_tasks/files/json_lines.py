"""Read JSON Lines and JSON arrays alike, with only a few rows in memory at a time."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.files.text import Rows, text_lines

_PIECE = 1 << 18
"""How many characters are read at a time. A whole training set may be on one line."""
_NO_SEPARATOR = re.compile(r"[^\s,]")
_DECODER = json.JSONDecoder(strict=False)


def json_rows(file: IO[bytes], name: str, *, allow_cut_end: bool = False) -> Rows:
    """Yield each of the `json_values`, which must be objects."""
    for where, value in json_values(file, name, allow_cut_end=allow_cut_end):
        if not isinstance(value, dict):
            raise SpatialTasksError(f"{where} is {value!r:.60}, where a JSON object is needed. Mend it.")
        yield where, value


def json_values(file: IO[bytes], name: str, *, allow_cut_end: bool = False) -> Iterator[tuple[str, Any]]:
    """Yield each value of the file after its place. An array gives its elements.

    With `allow_cut_end`, a broken last line, such as a killed writer leaves, is a warning and not an error.
    """
    cursor = _Cursor(text_lines(file, name, longest=_PIECE), name)
    has_values = False
    while first := cursor.next_character():
        if first == "[":
            yield from _elements(cursor, name)
            continue
        where = f"{name}, line {cursor.line}"
        try:
            value = cursor.take_value()
        except _InvalidJsonError:
            if allow_cut_end and has_values and first == "{" and cursor.is_on_last_line():
                warn(f"{where}, is cut off or broken. It is left out and counts as missing.")
                return
            raise
        has_values = True
        yield where, value


def json_member(file: IO[bytes], name: str, key: str) -> Iterator[Any]:
    """Yield the elements of the array that the file's one object has under a key. Raise a KeyError if it has none."""
    cursor = _Cursor(text_lines(file, name, longest=_PIECE), name)
    if cursor.next_character() != "{":
        raise KeyError(key)
    cursor.skip_character()
    while cursor.next_character() != "}":
        found = cursor.take_value()
        if cursor.next_character() != ":":
            raise cursor.invalid("a colon is missing")
        cursor.skip_character()
        if cursor.next_character() != "[":
            cursor.take_value()
            continue
        for _, element in _elements(cursor, name):
            if found == key:
                yield element
        if found == key:
            return
    raise KeyError(key)


def _elements(cursor: "_Cursor", name: str) -> Iterator[tuple[str, Any]]:
    cursor.skip_character()
    number = 0
    while cursor.next_character() != "]":
        number += 1
        yield f"{name}, row {number}", cursor.take_value()
    cursor.skip_character()


class _InvalidJsonError(SpatialTasksError):
    pass


class _Cursor:
    """A place in a text that is read as far as it is needed, and forgotten once it is passed."""

    def __init__(self, pieces: Iterator[str], name: str) -> None:
        self.line = 1
        self._pieces = pieces
        self._name = name
        self._text = ""
        self._place = 0

    def next_character(self) -> str:
        """Move past spaces and commas, and return what follows them. At the end of the text that is empty."""
        while not (found := _NO_SEPARATOR.search(self._text, self._place)):
            if not self._read_more():
                return ""
        self._move_to(found.start())
        return found[0]

    def skip_character(self) -> None:
        self._place += 1

    def take_value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._place)
            except (ValueError, RecursionError) as error:
                if self._read_more():
                    continue
                raise self.invalid(getattr(error, "msg", "too large a value")) from error
            self._move_to(end)
            return value

    def is_on_last_line(self) -> bool:
        return "\n" not in self._text[self._place :].rstrip()

    def _move_to(self, place: int) -> None:
        self.line += self._text.count("\n", self._place, place)
        self._place = place

    def _read_more(self) -> bool:
        """Read several times what is held, so that a large value takes few tries. Return False at the end."""
        pieces = [self._text[self._place :]]
        wanted = max(_PIECE, 4 * len(pieces[0]))
        for piece in self._pieces:
            pieces.append(piece)
            wanted -= len(piece)
            if wanted <= 0:
                break
        self._text = "".join(pieces)
        self._place = 0
        return len(pieces) > 1

    def invalid(self, reason: str) -> _InvalidJsonError:
        start = self._text[self._place : self._place + 60]
        problem = f"({reason}): {start!r}" if start.strip(", \t\n") else "(its array is not closed)"
        return _InvalidJsonError(
            f"{self._name}, line {self.line}, is not valid JSON {problem}. Mend the file or copy it again. "
            "It should hold one JSON object a line, or one array of them."
        )
