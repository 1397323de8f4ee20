"""Our own small benchmark of generated 3D scenes. It needs no download, and every gold is exact."""

from collections.abc import Mapping
from functools import cache
from typing import ClassVar

from spatial_tasks.benchmarks.base import Benchmark, Questions
from spatial_tasks.benchmarks.common.wording import plain_text
from spatial_tasks.benchmarks.demo.questions import CATEGORIES, generate
from spatial_tasks.benchmarks.demo.scene import render
from spatial_tasks.data.media import Drawings
from spatial_tasks.item import Item, Prompt, images_then_text


@cache
def _drawings() -> Drawings:
    scenes = {path: scene for item, found in generate() for path, scene in zip(item.media, found, strict=True)}
    return Drawings(lambda path: render(scenes[path]))


class Demo(Benchmark):
    breakdowns: ClassVar = {"category": tuple(CATEGORIES)}
    flips_every_question = True
    has_only_two_sides = True

    def load(self, subset: str, part: str | None = None) -> Questions:
        return Questions([item for item, _ in generate()], "generated:1")

    def media(self) -> Drawings:
        return _drawings()

    def prompt(self, item: Item) -> Prompt:
        return images_then_text(item, plain_text(item))

    def has_ready_made_frames(self, item: Item) -> bool:
        return item.categories["category"] == "Object motion"

    def reworded(self, item: Item, options: Mapping[str, str]) -> str:
        return item.question


BENCHMARK = Demo()
