"""Ways of asking a benchmark's questions. Each is written once, and knows no benchmark."""

from collections.abc import Sequence

from spatial_tasks.benchmarks import Benchmark
from spatial_tasks.conditions.base import Blind, ChainOfThought, Condition
from spatial_tasks.conditions.circular import Circular
from spatial_tasks.conditions.few_shot import FewShot
from spatial_tasks.conditions.overlap import Overlap
from spatial_tasks.item import Item

__all__ = ["Condition", "get_condition"]

_CONDITIONS = {None: Condition, "blind": Blind, "cot": ChainOfThought, "circular": Circular, "overlap": Overlap}


def get_condition(name: str | None, benchmark: Benchmark, items: Sequence[Item]) -> Condition:
    """`items` are the questions that will be asked."""
    if name and name.endswith("shot"):
        return FewShot(benchmark, int(name.removesuffix("shot")), items)
    return _CONDITIONS[name](benchmark)
