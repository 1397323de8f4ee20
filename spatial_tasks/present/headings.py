"""The order of a table's tasks, and what its headings call them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.present.paper_tables import heading_of
from spatial_tasks.present.tables import Table, listed
from spatial_tasks.study.standings import Standings


def in_given_order(standings: Standings, tasks: Sequence[str]) -> list[str]:
    """Return the columns in the order of `tasks`, which stand for their conditions too, and then of the paths."""

    def place(column: str) -> tuple[int, int]:
        entries = standings.rankings[column].whole.values()
        names = {name for entry in entries for name in (entry.scale, entry.source.first.plain_task)}
        named = [number for number, task in enumerate(tasks) if task in names]
        exact = [number for number in named if tasks[number] == standings.rankings[column].best.scale]
        return min(exact or named, default=len(tasks)), min(entry.source.argument for entry in entries)

    return sorted(standings.rankings, key=place)


def with_columns_in(order: Sequence[str], table: Table) -> Table:
    """Put the columns that `order` has in that order, after the first column and before any others."""
    places = {name: number for number, name in enumerate(order)}
    numbers = [0, *sorted(range(1, len(table.columns)), key=lambda at: places.get(table.columns[at], len(places)))]
    rows = [[row[number] for number in numbers] for row in table.rows]
    return replace(table, columns=[table.columns[number] for number in numbers], rows=rows)


def proper_headings(standings: Standings) -> dict[str, str]:
    """Return what a paper would call each column, unless two would then have one name."""
    headings = {column: heading_of(ranking) for column, ranking in standings.rankings.items()}
    counts = Counter(headings.values())
    return {column: heading for column, heading in headings.items() if heading != column and counts[heading] == 1}


def parsed_names(words: Iterable[str]) -> dict[str, str]:
    names = {}
    for word in words:
        old, _, new = word.partition("=")
        if not (old.strip() and new.strip()):
            raise SpatialTasksError(f"--rename is {word!r}. Give OLD=NEW, such as mmsi=MMSI.")
        names[old.strip()] = new.strip()
    return names


def renamed(tables: Sequence[Table], proper: Mapping[str, str], asked: Mapping[str, str]) -> list[Table]:
    """Give tasks their `proper` headings, and any heading or row the name that the user has `asked` for."""
    known = dict.fromkeys(name for table in tables for name in _names_in(table))
    tasks = {heading: task for task, heading in proper.items()}
    asked = {old if old in known else tasks.get(old, old): new for old, new in asked.items()}
    if unknown := [old for old in asked if old not in known]:
        raise SpatialTasksError(f"--rename has {some(map(repr, unknown))}, and the table has: {some(known, 20)}.")
    return [_renamed(table, {**proper, **asked}) for table in tables]


def _names_in(table: Table) -> list[str]:
    return [*table.columns, *(str(row[0]) for row in table.rows)]


def _renamed(table: Table, names: Mapping[str, str]) -> Table:
    columns = [names.get(column, column) for column in table.columns]
    rows = [[names.get(str(first), first), *rest] for first, *rest in table.rows]
    for before, after in ((table.columns, columns), ([row[0] for row in table.rows], [row[0] for row in rows])):
        if len(set(after)) < len(set(before)):
            raise SpatialTasksError("--rename gives two columns or two rows the same name. Choose another.")
    notes = [*table.notes]
    # Notes call tasks and models by the names that commands know.
    if mentioned := [name for name in _names_in(table) if name in names and any(name in note for note in notes)]:
        notes.append(f"Here {listed(f'{name} is {names[name]}' for name in mentioned)}.")
    return replace(table, columns=columns, rows=rows, notes=notes)
