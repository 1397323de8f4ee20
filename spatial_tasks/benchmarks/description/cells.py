"""Find the value at a Place in a row."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from spatial_tasks.benchmarks.description import Extract, Place

_NAME_IN_BRACES = re.compile(r"\{([^{}]+)\}")


class Cells:
    """A row, whose fields are found whatever their case and the spaces around them. An empty cell is absent."""

    def __init__(self, row: Mapping[Any, Any]) -> None:
        self._cells = {str(name).strip().lower(): cell for name, cell in row.items()}

    def has_field(self, name: str) -> bool:
        """Tell whether the row has a field, even an empty one."""
        return name.strip().lower() in self._cells

    def get(self, place: Place | None) -> Any:
        """Return the value, or None. A list of places gives a list of the values that are there."""
        if isinstance(place, list):
            return [value for value in map(self.get, place) if value is not None] or None
        return next(self.alternatives(place), None)

    def alternatives(self, place: Place | None) -> Iterator[Any]:
        """Yield the value of each of `one|other` that the row has."""
        if place is None:
            return
        if isinstance(place, list):
            values = iter([self.get(place)])
        elif isinstance(place, Extract):
            values = (_extracted(place, str(value)) for value in self.alternatives(place.field))
        else:
            values = (self._filled_in(name) if "{" in name else self._cell(name) for name in place.split("|"))
        yield from (value for value in values if value is not None)

    def _cell(self, name: str) -> Any:
        name = name.strip()
        if name.lower() in self._cells:
            cell = self._cells[name.lower()]
        else:
            outer, *inner = name.split(".")
            cell = self._cells.get(outer.lower())
            for key in inner:
                cell = _inside(cell, key)
        is_blank = isinstance(cell, str) and not cell.strip()
        is_nan = isinstance(cell, float) and cell != cell
        return None if is_blank or is_nan else cell

    def _filled_in(self, template: str) -> str | None:
        values = {name: self._cell(name) for name in _NAME_IN_BRACES.findall(template)}
        if None in values.values():
            return None
        return _NAME_IN_BRACES.sub(lambda found: str(values[found[1]]), template)


def fields_named_in(place: Place) -> list[list[str]]:
    """Return the row's fields that a place needs, each with those that could stand in for it."""
    if isinstance(place, list):
        return [names for one in place for names in fields_named_in(one)]
    text = place.field if isinstance(place, Extract) else place
    return [[name] for name in _NAME_IN_BRACES.findall(text)] or [text.split("|")]


def _inside(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return value.get(key)
    if isinstance(value, list) and re.fullmatch(r"-?\d+", key) and -len(value) <= int(key) < len(value):
        return value[int(key)]
    return None


def _extracted(extract: Extract, value: str) -> str | None:
    if extract.pattern:
        if not (found := extract.pattern.search(value)):
            return None
        value = found[1] if extract.pattern.groups else found[0]
    if extract.groups:
        return next((name for name, members in extract.groups.items() if value in members), None)
    return value
