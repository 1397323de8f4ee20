"""One module or package for each benchmark, with its `BENCHMARK`. A task's YAML and its Records name the module."""

import importlib
import importlib.util
from functools import cache

from spatial_tasks.benchmarks.base import Benchmark
from spatial_tasks.errors import SpatialTasksError

__all__ = ["Benchmark", "get_benchmark"]


@cache
def get_benchmark(name: str) -> Benchmark:
    module = f"{__name__}.{name}"
    if name.isidentifier() and importlib.util.find_spec(module):
        benchmark = getattr(importlib.import_module(module), "BENCHMARK", None)
        if isinstance(benchmark, Benchmark):
            return benchmark
    raise SpatialTasksError(f"This release has no benchmark named {name!r}. Upgrade spatial-tasks.")
