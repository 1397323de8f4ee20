"""The file of ids that a search writes, which must not pass for all of the leaks if the search was incomplete."""

from collections.abc import Iterable
from pathlib import Path

from spatial_tasks.errors import SpatialTasksError

_INCOMPLETE = "# INCOMPLETE search for leaks: more questions than these may have leaked"


def id_lines(ids: Iterable[str], *, complete: bool) -> list[str]:
    lines = ids if complete else [_INCOMPLETE, *ids]
    return [f"{line}\n" for line in lines]


def check_search_was_complete(lines: Iterable[str], file: Path) -> None:
    if _INCOMPLETE in lines:
        raise SpatialTasksError(
            f"{file} is from an incomplete search, so more questions than its ids may have leaked. Give `spatial-tasks "
            'leaks` what it could not search, and run it again. To use them anyway, delete the "# INCOMPLETE" line.'
        )
