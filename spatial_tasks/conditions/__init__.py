"""Ways of asking a benchmark's questions. Each is a module here with a `CONDITIONS`, and knows no benchmark."""

import importlib
import pkgutil
from functools import cache

from spatial_tasks.conditions.base import Condition
from spatial_tasks.errors import SpatialTasksError

__all__ = ["Condition", "all_conditions", "get_condition"]


@cache
def all_conditions() -> dict[str | None, type[Condition]]:
    """Return every condition by its name. None names the benchmark as its authors ask it."""
    modules = (importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return {condition.name: condition for module in modules for condition in module.CONDITIONS}


def get_condition(name: str | None) -> type[Condition]:
    if name not in all_conditions():
        raise SpatialTasksError(f"This release has no condition named {name!r}. Upgrade spatial-tasks.")
    return all_conditions()[name]
