"""Find the question families that `generate --family` names: ours, or a user's functions."""

import importlib.util
import pkgutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from spatial_tasks.errors import SpatialTasksError, did_you_mean, some
from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.registry import Family, Need

FamilyName = str | Callable[..., Any]
"""From Python, a user's function may stand in for its name."""


def families_named(
    names: Sequence[FamilyName], *, for_photos: bool, video: bool = False, twins: bool = False
) -> dict[str, Family]:
    """Return the families in the order of their names. No name at all means `all`."""
    found: dict[str, Family] = {}
    for given in names or ("all",):
        for name, family in _named(given, for_photos, video).items():
            if found.get(name, family) != family or FAMILIES.get(name, family) != family:
                raise SpatialTasksError(f"Two families are named {name}. Give yours another name.")
            if family.has_twins or not twins:
                found[name] = family
            elif given != "all":
                raise SpatialTasksError(f"The family {name} has no twins. Leave out that family, or --twins.")
    return dict(sorted(found.items()))


def _named(given: FamilyName, for_photos: bool, video: bool) -> dict[str, Family]:
    if not isinstance(given, str):
        name = given.name if isinstance(given, Family) else getattr(given, "__name__", "")
        if not name.isidentifier():
            raise SpatialTasksError(f"{given!r:.60} has no name for its family. Give a function that `def` made.")
        return _own(name, given)
    if given == "all":
        usual = (one for one in FAMILIES.values() if one.needs.is_video == video and not one.only_by_name)
        # The puzzles have nothing to do with a user's photos.
        return {one.name: one for one in usual if not (for_photos and one.needs is Need.NOTHING)}
    if given in FAMILIES:
        return {given: FAMILIES[given]}
    place, _, name = given.rpartition(":")
    if not place:
        advice = did_you_mean(given, FAMILIES) or f"Ours are {some(FAMILIES, len(FAMILIES))}."
        raise SpatialTasksError(f"There is no family named {given!r}. {advice} Give your own as FILE.py:FUNCTION.")
    try:
        if place.endswith(".py"):
            family = getattr(_module(Path(place).expanduser()), name)
        else:
            family = pkgutil.resolve_name(given)
    except (OSError, ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise SpatialTasksError(f"Cannot load the family {given}: {error}. Give it as FILE.py:FUNCTION.") from error
    if not callable(family):
        raise SpatialTasksError(f"{given} is not a function. A family takes a Scene and a Random.")
    return _own(name, family)


def _own(name: str, function: Callable[..., Any]) -> dict[str, Family]:
    return {name: function if isinstance(function, Family) else Family(name, "Other", Need.BOXES, function)}


def _module(file: Path) -> Any:
    spec: Any = importlib.util.spec_from_file_location(f"_family_{file.stem}", file)
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    spec.loader.exec_module(module)
    return module
