"""What the benchmarks share that have no code of their own: users' files, and the hosts' tasks and logs."""

import re
from abc import ABC
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from spatial_tasks.benchmarks.base import Benchmark, breakdowns_in
from spatial_tasks.benchmarks.common.options import lists_options, parse_options, with_options
from spatial_tasks.data.media_kinds import is_video
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.item import Item

_FURTHER_SENTENCE = re.compile(r"[.?!] +[A-Z]")


class DescribedBenchmark(Benchmark, ABC):
    breakdowns: ClassVar = {}
    has_unknown_wording = True

    def breakdowns_of(self, items: Iterable[Item]) -> Mapping[str, Sequence[str]]:
        return breakdowns_in(items)

    def part_name(self, breakdown: str, category: str) -> str:
        return re.sub(r"\W+", "_", f"{breakdown} {category}".lower()).strip("_")

    def is_video(self, path: str) -> bool:
        return is_video(path)

    def can_rotate(self, item: Item) -> bool:
        """The options must be found in any prompt, and the last must not have run on into an instruction."""
        if not (item.options and super().can_rotate(item)):
            return False
        *others, last = item.options.values()
        has_run_on = _FURTHER_SENTENCE.search(last) and not any(map(_FURTHER_SENTENCE.search, others))
        if has_run_on and f"\n{list(item.options)[-1]}" not in item.raw.get("prompt", item.question):
            return False
        return "prompt" not in item.raw or lists_options(item.raw["prompt"], item.options)

    def reworded(self, item: Item, options: Mapping[str, str]) -> str:
        if "prompt" in item.raw:
            return with_options(item.question, item.options or {}, options, which=-1)
        return super().reworded(item, options) if question_lists_options(item) else item.question

    def check_categories(self, items: Sequence[Item], source: str) -> None:
        """Refuse categories that would share a metric, and a weighting by a breakdown that the questions lack."""
        breakdowns = breakdowns_in(items)
        category_by_name: dict[str, str] = {}
        for breakdown, categories in breakdowns.items():
            for category in categories:
                name = self.part_name(breakdown, category)
                other = category_by_name.setdefault(name, category)
                if other != category:
                    raise SpatialTasksError(
                        f"In {source}, the categories {other!r} and {category!r} would both be the metric "
                        f"score_{name}. Make them the same, or make them differ in a letter or digit."
                    )
        for breakdown in (*self.description.weighting, *self.description.official_weighting):
            if lacking := [item.id for item in items if breakdown not in item.categories]:
                raise SpatialTasksError(
                    f"The overall of {source} is weighted by {breakdown}, which the questions {some(lacking)} lack. "
                    f"The breakdowns are: {some(breakdowns, 10) or 'none'}. Mend `weighting` or `categories`."
                )


def question_lists_options(item: Item) -> bool:
    return list(parse_options(item.question)) == list(item.options or ())
