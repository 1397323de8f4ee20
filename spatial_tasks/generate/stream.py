"""Put families' questions to scenes, and make Items of them. What comes out depends on the arguments alone."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import count
from random import Random
from typing import NamedTuple

from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.generate.drafts import Draft
from spatial_tasks.generate.drawing import Drawing
from spatial_tasks.generate.families import CATEGORIES, Family
from spatial_tasks.generate.world import Scene, Thing
from spatial_tasks.item import Item

FORMS = {"choice": "Multiple choice", "yesno": "Yes or no", "number": "Open"}
_CATEGORY_OF = {family: category for category, families in CATEGORIES.items() for family in families}
_PATIENCE = 100
_FRUITLESS_ROUNDS = 5


class GeneratedQuestion(NamedTuple):
    item: Item
    drawings: dict[str, Drawing]
    """By their paths in the item's `media`."""
    subject: Hashable
    """What it asks about, by which a repeat is known."""


def ask(scene: Scene, name: str, family: Family, turn: int = 0) -> GeneratedQuestion | None:
    """Return a family's question about a scene, if it has one. Each `turn` draws anew."""
    if not (draft := family(scene, Random(f"{scene.id} {name} {turn}"))):
        return None
    if not isinstance(draft, Draft):
        raise SpatialTasksError(f"The family {name} returned {draft!r:.60}. Make it return a Draft, or None.")
    id_ = f"{scene.id}/{name}-{turn}" if turn else f"{scene.id}/{name}"
    places = [_place_of(image, scene) for image in draft.images]
    paths = [
        f"{place}/{image.view.name}{image.ending}.jpg" if image.view else f"{id_}.{number}.jpg"
        for number, (place, image) in enumerate(zip(places, draft.images, strict=True))
    ]
    form = FORMS.get(draft.kind, FORMS["number"])
    item = Item(
        id=id_,
        question=draft.text,
        kind=draft.kind,
        options=draft.options,
        unit=draft.unit,
        gold=draft.gold,
        grading="mra" if draft.kind in ("length", "number") else "exact",
        media=tuple(paths),
        cluster=next(iter(places), scene.id),
        categories={"category": _CATEGORY_OF.get(family, "Other"), "family": name, "form": form},
    )
    about = frozenset(paths) if draft.about is None else _by_value(draft.about)
    return GeneratedQuestion(item, dict(zip(paths, draft.images, strict=True)), (scene.id, name, about))


def in_equal_shares(
    scenes: Iterable[Scene], families: Mapping[str, Family], numbers: range, *, per_scene: int, turns: int
) -> Iterator[GeneratedQuestion]:
    """Yield questions from endless scenes, as many of each family as it has of `numbers`, which go to each in turn."""
    names = list(families)
    wanted = Counter(names[number % len(names)] for number in numbers)
    fruitless = 0
    for scene in scenes:
        asked: set[Hashable] = set()
        left = per_scene
        for turn in range(turns):
            for name, lacking in wanted.most_common():
                if lacking and left and (made := _if_new(ask(scene, name, families[name], turn), asked)):
                    wanted[name] -= 1
                    left -= 1
                    yield made
        unfinished = [name for name, lacking in wanted.items() if lacking]
        if not unfinished:
            return
        fruitless = 0 if asked else fruitless + 1
        if fruitless == _PATIENCE:
            raise SpatialTasksError(
                f"{some(unfinished)} found no question in {_PATIENCE} scenes in a row. Leave it out, or loosen it."
            )


def until_spent(
    scenes: Iterable[Scene], families: Mapping[str, Family], most: int, *, per_scene: int
) -> Iterator[GeneratedQuestion]:
    """Go through a few scenes again and again, with the rarest families first, until they give nothing new.

    `scenes` must start afresh each time that it is iterated over.
    """
    counts = Counter[str]()
    asked: set[Hashable] = set()
    fruitless = 0
    for turn in count():
        before = counts.total()
        for scene in scenes:
            limit = min(most, counts.total() + per_scene)
            for name in sorted(families, key=counts.__getitem__):
                if counts.total() < limit and (made := _if_new(ask(scene, name, families[name], turn), asked)):
                    counts[name] += 1
                    yield made
            if counts.total() == most:
                return
        fruitless = 0 if counts.total() > before else fruitless + 1
        if fruitless == _FRUITLESS_ROUNDS:
            return


def _place_of(image: Drawing, scene: Scene) -> str:
    """Return the id of the scene that an image shows."""
    for other in scene.elsewhere:
        if image.view in other.views:
            return other.id
    return scene.id


def _if_new(made: GeneratedQuestion | None, asked: set[Hashable]) -> GeneratedQuestion | None:
    """Return a question and note it, unless its subject has been asked about, or its very words of its images."""
    if not made:
        return None
    keys = {made.subject, (made.item.question, made.item.media)}
    if not asked.isdisjoint(keys):
        return None
    asked |= keys
    return made


def _by_value(about: Hashable) -> Hashable:
    """Replace each Thing by its position, since reading a scene again makes new Things that are not equal."""
    if isinstance(about, tuple | frozenset):
        return type(about)(map(_by_value, about))
    return about.centre.tobytes() if isinstance(about, Thing) else about
