"""What our generated tests share. Each seed gives a test that no model has seen."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from spatial_tasks.benchmarks.base import Benchmark, Questions
from spatial_tasks.benchmarks.common.wording import plain_text
from spatial_tasks.benchmarks.generated.keeping import ITEMS, Recipe, questions_of, twins_of, unanswerable, worked_steps
from spatial_tasks.benchmarks.generated.pixels import RenderedMedia
from spatial_tasks.data.media import Media
from spatial_tasks.generate import VERSION
from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.stream import FORMS, about_the_frames, is_clip
from spatial_tasks.item import Item, Prompt, images_then_text


def breakdowns_for(recipe: Recipe) -> dict[str, tuple[str, ...]]:
    categories = dict.fromkeys(FAMILIES[name].category for name in recipe.families)
    return {"category": tuple(categories), "family": recipe.families, "form": tuple(FORMS.values())}


class GeneratedTest(Benchmark):
    recipe: ClassVar[Recipe]
    has_twins = True
    reasoning_is = "computed"

    def load(self, subset: str, part: str | None = None) -> Questions:
        items = self._items(subset)
        # With the hash, two machines that disagree on any question are not taken to have run the same test.
        digest = hashlib.sha256(ITEMS.dump_json(items)).hexdigest()[:8]
        asked = [item for item in items if part is None or part in item.categories.values()]
        left_out = dict.fromkeys(unanswerable(asked, self.options.frames), "too few frames to be answered from")
        return Questions(items, f"seed-{self.options.test_seed}:generator-{VERSION}:{digest}", left_out=left_out)

    def twins(self, items: Sequence[Item]) -> Mapping[str, Item]:
        if new := [item for item in items if item.id not in self._twins]:
            found = twins_of(new, self.options.frames)
            self._twins.update({item.id: found.get(item.id) for item in new})
        return {item.id: twin for item in items if (twin := self._twins[item.id])}

    def reasoning_for(self, items: Sequence[Item]) -> Mapping[str, str]:
        return worked_steps(items)

    def media(self) -> Media:
        return RenderedMedia(self.options.frames)

    def is_video(self, path: str) -> bool:
        return is_clip(path)

    def prompt(self, item: Item) -> Prompt:
        opening = f"{about_the_frames(self.options.frames)}\n" if self.is_about_a_video(item) else ""
        return images_then_text(item, opening + plain_text(item))

    def reworded(self, item: Item, options: Mapping[str, str]) -> str:
        return item.question

    def _items(self, subset: str) -> list[Item]:
        return questions_of(f"{subset}-v{VERSION}-{self.options.test_seed}", self.recipe)

    @cached_property
    def _twins(self) -> dict[str, Item | None]:
        return {}
