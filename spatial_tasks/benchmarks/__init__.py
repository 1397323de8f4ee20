"""One module per benchmark, each with a `BENCHMARK`. A task's YAML names the module."""

import importlib
from functools import cache

from spatial_tasks.benchmarks.base import Benchmark
from spatial_tasks.errors import SpatialTasksError

__all__ = ["Benchmark", "get_benchmark"]


@cache
def get_benchmark(name: str) -> Benchmark:
    module = f"{__name__}.{name}"
    try:
        benchmark = getattr(importlib.import_module(module), "BENCHMARK", None) if name.isidentifier() else None
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        benchmark = None
    if not isinstance(benchmark, Benchmark):
        raise SpatialTasksError(f"This release has no benchmark named {name!r}. Upgrade spatial-tasks.")
    return benchmark
