"""Our own small benchmark of generated 3D scenes. It needs no download, and every gold is exact."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from PIL import Image

from spatial_tasks.benchmarks.base import Benchmark, Questions
from spatial_tasks.benchmarks.demo.questions import CATEGORIES, generate
from spatial_tasks.benchmarks.demo.scene import render
from spatial_tasks.benchmarks.wording import plain_text
from spatial_tasks.data.media import Inspection
from spatial_tasks.item import Item, Prompt, pictures_then_text


class _Drawings:
    def __init__(self) -> None:
        self._scenes = {
            path: scene for item, scenes in generate() for path, scene in zip(item.media, scenes, strict=True)
        }

    def prepare(self, paths: Iterable[str]) -> None:
        """Pictures are drawn when they are opened."""

    def inspect(self, paths: Iterable[str]) -> Inspection:
        return Inspection()

    def open(self, path: str) -> list[Image.Image]:
        return [render(self._scenes[path])]


class Demo(Benchmark):
    breakdowns: ClassVar[Mapping[str, Sequence[str]]] = {"category": tuple(CATEGORIES)}

    def load(self, subset: str, part: str | None = None) -> Questions:
        return Questions([item for item, _ in generate()], "generated:1")

    def media(self) -> _Drawings:
        return _Drawings()

    def prompt(self, item: Item, *, blind: bool) -> Prompt:
        return pictures_then_text(item, plain_text(item), blind=blind)


BENCHMARK = Demo()
