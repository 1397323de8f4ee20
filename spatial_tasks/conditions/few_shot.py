"""Put solved examples from the training split, with their images, before the question."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar

from spatial_tasks.benchmarks import Benchmark
from spatial_tasks.conditions.base import Condition
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.item import Item, MediaPath, Prompt

_POOL_PER_ANSWER = 5


class FewShot(Condition):
    """The examples come from a small pool in which each answer is as common as any other.

    No example shows an image that is asked about. More shots add to the examples that fewer give.
    """

    change = "showing solved examples before each question"
    for_own_tasks = False
    needs = "a separate training split to take examples from"
    shots: ClassVar[int]

    def __init__(self, benchmark: Benchmark, items: Sequence[Item]) -> None:
        super().__init__(benchmark, items)
        used = {path for item in items for path in item.media}
        by_answer: dict[str | float, list[Item]] = defaultdict(list)
        for example in _shuffled(benchmark.load(benchmark.training_split).items, "pool"):
            if used.isdisjoint(example.media) and len(by_answer[example.gold]) < _POOL_PER_ANSWER:
                by_answer[example.gold].append(example)
        self._pool = [example for examples in by_answer.values() for example in examples]
        if len(self._pool) < self.shots:
            raise SpatialTasksError(
                f"The training split has {len(self._pool)} examples whose images are not asked about, and "
                f"{self.shots} are needed. Use the authors' whole file, or fewer shots."
            )

    def prompt(self, item: Item) -> Prompt:
        solved = [self.benchmark.prompt(example).with_text(f"{example.target}\n") for example in self._examples(item)]
        first, *others = [*solved, super().prompt(item)]
        parts: list[str | MediaPath] = list(first.parts)
        for prompt in others:
            parts += _without_instruction(prompt, first).parts
        return Prompt.joined(parts)

    def speaks_in_pixels(self, item: Item) -> bool:
        return any(map(self.benchmark.speaks_in_pixels, [item, *self._examples(item)]))

    def _examples(self, item: Item) -> list[Item]:
        return _shuffled(self._pool, item.id)[: self.shots]


def _shuffled(items: Sequence[Item], seed: str) -> list[Item]:
    return sorted(items, key=lambda item: hashlib.sha256(f"{seed} {item.id}".encode()).digest())


def _without_instruction(prompt: Prompt, first: Prompt) -> Prompt:
    """Drop the opening lines that a prompt shares with the first."""
    opening, first_opening = prompt.parts[0], first.parts[0]
    if not isinstance(opening, str) or not isinstance(first_opening, str):
        return prompt
    shared = ""
    for line, other in zip(opening.splitlines(keepends=True), first_opening.splitlines(keepends=True), strict=False):
        if line != other or not line.endswith("\n"):
            break
        shared += line
    return Prompt((opening.removeprefix(shared), *prompt.parts[1:]))


CONDITIONS = tuple(type("FewShot", (FewShot,), {"name": f"{shots}shot", "shots": shots}) for shots in (1, 2, 3))
