"""A check of a wrapper or a server, and not of a model: does each image and each video arrive, and in order?

The two questions of a pair have the same words, and differ in one image, in one colour of a clip, or in the way
that it runs.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from spatial_tasks.benchmarks.base import Benchmark, Questions, Verdict
from spatial_tasks.benchmarks.probe.drawing import BLANK, CLIP, COLOURS, Clips, circle
from spatial_tasks.benchmarks.probe.pairs import CONTROL, MOTION, ORDER, PLACE
from spatial_tasks.benchmarks.probe.verdict import verdict
from spatial_tasks.data.media import Combined, Drawings
from spatial_tasks.item import Item, Prompt, images_then_text
from spatial_tasks.record import Record

# For each number of images, the places that are tried, from 1. Fewer come first, so that --limit sets a ceiling.
_PLACES = {1: (1,), 2: (1, 2), 4: (1, 2, 3, 4), 8: (1, 4, 8), 16: (1, 10, 16), 32: (1, 19, 32)}
_FIND = "One picture shows a circle. What color is the circle? Answer with one word."
_WHICH = "What color is the circle in the {} picture? Answer with one word."
_FIND_IN_CLIP = "A part of this video shows a circle. What color is the circle? Answer with one word."
_WHEN = "What color is the circle at the {} of this video? Answer with one word."
_MOTIONS = {
    "moves": ("In this video, does the ball move left or right? Answer with one word.", ("right", "left")),
    "grows": ("In this video, does the ball get bigger or smaller? Answer with one word.", ("bigger", "smaller")),
}


class Probe(Benchmark):
    breakdowns: ClassVar = {"pictures": tuple(map(str, _PLACES)), "clips": ("video",)}
    tests_the_wrapper = True

    def load(self, subset: str, part: str | None = None) -> Questions:
        return Questions([*_questions(), *_clip_questions()], "generated:2")

    def media(self) -> Combined:
        return Combined(CLIP, Clips(self.options.frames), Drawings(circle))

    def settings(self) -> dict[str, int | bool | str]:
        return self.options.video_settings

    def is_video(self, path: str) -> bool:
        return path.startswith(CLIP)

    def prompt(self, item: Item) -> Prompt:
        return images_then_text(item, item.question)

    def part_name(self, breakdown: str, category: str) -> str:
        return f"{category}_pictures" if breakdown == "pictures" else category

    def verdict(self, records: Sequence[Record]) -> Verdict:
        return verdict(records)


def _questions() -> Iterator[Item]:
    for count, places in _PLACES.items():
        for place in places:
            yield from _image_pair(PLACE, _FIND, [BLANK] * count, place, ("red", "blue"))
        if count == 2:
            yield from _image_pair(ORDER, _WHICH.format("first"), [BLANK, "green"], 1, ("red", "blue"))
            yield from _image_pair(ORDER, _WHICH.format("second"), ["red", BLANK], 2, ("green", "blue"))
            yield from _image_pair(CONTROL, _FIND, [BLANK] * count, 2, ("green", "green"))


def _image_pair(role: str, question: str, images: list[str], place: int, colours: tuple[str, str]) -> Iterator[Item]:
    return _pair(
        f"{role}-{place}-of-{len(images)}",
        question,
        [((*images[: place - 1], colour, *images[place:]), colour) for colour in colours],
        options=COLOURS,
        categories={"pictures": str(len(images))},
        raw={"role": role, "place": str(place)},
    )


def _clip_questions() -> Iterator[Item]:
    for part in ("start", "middle", "end"):
        clips = [(f"shows:{colour}:{part}", colour) for colour in ("red", "blue")]
        yield from _clip_pair(PLACE, part, _FIND_IN_CLIP, clips)
    yield from _clip_pair(CONTROL, "middle", _FIND_IN_CLIP, [("shows:green:middle", "green")] * 2)
    clips = [("turns:red:blue", "red"), ("turns:blue:red", "blue")]
    yield from _clip_pair(ORDER, "start", _WHEN.format("start"), clips)
    clips = [("turns:blue:green", "green"), ("turns:green:blue", "blue")]
    yield from _clip_pair(ORDER, "end", _WHEN.format("end"), clips)
    for event, (question, ways) in _MOTIONS.items():
        yield from _clip_pair(MOTION, event, question, [(f"{event}:red:{way}", way) for way in ways], ways)


def _clip_pair(
    role: str, part: str, question: str, clips: Sequence[tuple[str, str]], options: Iterable[str] = COLOURS
) -> Iterator[Item]:
    """Take each clip with its gold."""
    return _pair(
        f"clip-{role}-{part}",
        question,
        [((CLIP + clip,), gold) for clip, gold in clips],
        options=options,
        categories={"clips": "video"},
        raw={"role": role, "part": part},
    )


def _pair(
    name: str,
    question: str,
    media_and_golds: Sequence[tuple[tuple[str, ...], str]],
    *,
    options: Iterable[str],
    categories: dict[str, str],
    raw: dict[str, str],
) -> Iterator[Item]:
    """Ask one question twice, with other media."""
    for letter, (media, gold) in zip("ab", media_and_golds, strict=True):
        yield Item(
            id=f"{name}-{letter}",
            question=question,
            kind="choice",
            options={text: text for text in options},
            gold=gold,
            media=media,
            cluster=name,
            categories=categories,
            raw=raw,
        )


BENCHMARK = Probe()
