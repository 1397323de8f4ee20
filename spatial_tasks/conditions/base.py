"""The benchmark as its authors ask it, and the conditions that only change its words."""

from spatial_tasks.benchmarks import Benchmark
from spatial_tasks.data.media import Media
from spatial_tasks.item import Item, Prompt

# Our own wording. No benchmark's authors released theirs.
THINKING_CUE = (
    "\n\nReason first, even if you were asked above to give only the answer. Let's think step by step. "
    'Then end with "Final answer:" and the answer, in the form asked for above.'
)


class Condition:
    def __init__(self, benchmark: Benchmark) -> None:
        self.benchmark = benchmark

    def requests(self, item: Item) -> list[Item]:
        """The forms in which a question is asked."""
        return [item]

    def prompt(self, item: Item) -> Prompt:
        return self.benchmark.prompt(item, blind=False)

    def media(self) -> Media:
        return self.benchmark.media()


class Blind(Condition):
    def prompt(self, item: Item) -> Prompt:
        return self.benchmark.prompt(item, blind=True)


class ChainOfThought(Condition):
    def prompt(self, item: Item) -> Prompt:
        return super().prompt(item).with_text(THINKING_CUE)
