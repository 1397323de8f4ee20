"""The question families. A function in any module here is found by its decorator `family`."""

import importlib
import pkgutil

from spatial_tasks.generate.registry import Family

_MODULES = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
FAMILIES = {one.name: one for module in _MODULES for one in vars(module).values() if isinstance(one, Family)}
