"""A check of a wrapper or a server, and not of a model: does each image arrive, and in order?

The two questions of a pair have the same words, and differ in one image only.
"""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from PIL import Image, ImageDraw

from spatial_tasks.benchmarks.base import Benchmark, Questions, Verdict
from spatial_tasks.benchmarks.probe.verdict import CONTROL, ORDER, PLACE, verdict
from spatial_tasks.data.media import Drawings
from spatial_tasks.item import Item, Prompt, images_then_text
from spatial_tasks.record import Record

# For each number of images, the places that are tried, from 1. Fewer come first, so that --limit sets a ceiling.
_PLACES = {1: (1,), 2: (1, 2), 4: (1, 2, 3, 4), 8: (1, 4, 8), 16: (1, 10, 16), 32: (1, 19, 32)}
_COLOURS = {"red": (220, 20, 20), "blue": (20, 40, 220), "green": (20, 160, 40)}
_BLANK, _SIZE_PX = "blank", 224
_FIND = "One picture shows a circle. What color is the circle? Answer with one word."
_WHICH = "What color is the circle in the {} picture? Answer with one word."


class Probe(Benchmark):
    breakdowns: ClassVar = {"pictures": tuple(map(str, _PLACES))}
    tests_the_wrapper = True

    def load(self, subset: str, part: str | None = None) -> Questions:
        return Questions(list(_questions()), "generated:1")

    def media(self) -> Drawings:
        return Drawings(_drawn)

    def prompt(self, item: Item) -> Prompt:
        return images_then_text(item, item.question)

    def part_name(self, breakdown: str, category: str) -> str:
        return f"{category}_pictures"

    def verdict(self, records: Sequence[Record]) -> Verdict:
        return verdict(records)


def _questions() -> Iterator[Item]:
    for count, places in _PLACES.items():
        for place in places:
            yield from _pair(PLACE, _FIND, [_BLANK] * count, place, ("red", "blue"))
        if count == 2:
            yield from _pair(ORDER, _WHICH.format("first"), [_BLANK, "green"], 1, ("red", "blue"))
            yield from _pair(ORDER, _WHICH.format("second"), ["red", _BLANK], 2, ("green", "blue"))
            yield from _pair(CONTROL, _FIND, [_BLANK] * count, 2, ("green", "green"))


def _pair(role: str, question: str, images: list[str], place: int, colours: tuple[str, str]) -> Iterator[Item]:
    name = f"{role}-{place}-of-{len(images)}"
    for letter, colour in zip("ab", colours, strict=True):
        yield Item(
            id=f"{name}-{letter}",
            question=question,
            kind="choice",
            options={text: text for text in _COLOURS},
            gold=colour,
            media=(*images[: place - 1], colour, *images[place:]),
            cluster=name,
            categories={"pictures": str(len(images))},
            raw={"role": role, "place": str(place)},
        )


def _drawn(path: str) -> Image.Image:
    image = Image.new("RGB", (_SIZE_PX, _SIZE_PX), "white")
    if path != _BLANK:
        ImageDraw.Draw(image).ellipse((18, 18, _SIZE_PX - 18, _SIZE_PX - 18), _COLOURS[path])
    return image


BENCHMARK = Probe()
