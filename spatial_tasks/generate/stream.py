"""Put families' questions to scenes, and make Items of them. What comes out depends on the arguments alone."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from random import Random
from typing import NamedTuple, Protocol

from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.generate.drafts import ESTIMATED, Draft
from spatial_tasks.generate.drawing import Drawing, Filming, Visual
from spatial_tasks.generate.registry import Family
from spatial_tasks.generate.steps import in_words
from spatial_tasks.generate.world import Scene, Thing, frame_times
from spatial_tasks.item import Item

FORMS = {"choice": "Multiple choice", "yesno": "Yes or no", "number": "Open"}
TWIN_ENDING = ".twin"
_ID = re.compile(r"[^/]+/(?P<family>\w+)(?:-level(?P<level>\d))?(?:-(?P<turn>\d+))?(?:\..*)?")
_PATIENCE = 100
_FRUITLESS_ROUNDS = 5


class Stage(Protocol):
    """A Scene or a SceneClip."""

    @property
    def id(self) -> str: ...


class Address(NamedTuple):
    """All that it takes to ask a scene the same question again."""

    family: str
    level: int = 1
    turn: int = 0
    """Each turn draws anew."""

    @classmethod
    def of(cls, name: str) -> "Address | None":
        """Read a question's id, or the path of an image that only one question has."""
        found = _ID.fullmatch(name)
        return cls(found["family"], int(found["level"] or 1), int(found["turn"] or 0)) if found else None

    def __str__(self) -> str:
        level = f"-level{self.level}" if self.level > 1 else ""
        turn = f"-{self.turn}" if self.turn else ""
        return f"{self.family}{level}{turn}"


class GeneratedQuestion(NamedTuple):
    item: Item
    drawings: dict[str, Visual]
    """By their paths in the item's `media`."""
    subject: Hashable
    """What it asks about, by which a repeat is known."""
    draft: Draft

    @property
    def reasoning(self) -> str:
        """Its worked steps in words, one a line, and then the answer in words. Empty if it has no steps."""
        if not self.draft.steps:
            return ""
        answer = self.item.options[str(self.item.gold)] if self.item.options else self.item.target
        return f"{in_words(self.draft.steps)}\nSo the answer is: {answer}."

    def twin(self) -> "GeneratedQuestion | None":
        """Return the question with the same words and another answer, in a scene that differs in one thing."""
        if not (draft := self.draft.twin()):
            return None
        id_ = self.item.id + TWIN_ENDING
        drawings = {_own_path(id_, number, image): image for number, image in enumerate(draft.images)}
        item = Item.model_validate(self.item.model_dump() | {"id": id_, "gold": draft.gold, "media": tuple(drawings)})
        return GeneratedQuestion(item, drawings, self.subject, draft)

    def is_answerable_from(self, frames: int) -> bool:
        return all(video.suffice(frames) for video in self.drawings.values() if isinstance(video, Filming))


def is_clip(path: str) -> bool:
    return path.endswith(".mp4")


def about_the_frames(frames: int) -> str:
    """Return what a prompt says before a question about a clip."""
    if frames == 1:
        return "This is one frame of a video."
    return f"The video has {frames} frames, which are {frame_times(frames)[0]:.3g} seconds apart."


def ask(scene: Stage, family: Family, *, level: int = 1, turn: int = 0) -> GeneratedQuestion | None:
    """Return a family's question about a scene, if it has one."""
    name = family.name
    seed = f"{scene.id} {name} {turn}" if level == 1 else f"{scene.id} {name} {turn} level {level}"
    if not (draft := family(scene, Random(seed), level)):
        return None
    if not isinstance(draft, Draft):
        raise SpatialTasksError(f"The family {name} returned {draft!r:.60}. Make it return a Draft, or None.")
    id_ = f"{scene.id}/{Address(name, level, turn)}"
    places = [_place_of(image, scene) for image in draft.images]
    paths = [
        shared_path(place, image) or _own_path(id_, number, image)
        for number, (place, image) in enumerate(zip(places, draft.images, strict=True))
    ]
    categories = {"category": family.category, "family": name, "form": FORMS.get(draft.kind, FORMS["number"])}
    if family.needs.is_video:
        categories["level"] = f"Level {level}"
    item = Item(
        id=id_,
        question=draft.text,
        kind=draft.kind,
        options=draft.options,
        unit=draft.unit,
        gold=draft.gold,
        grading="mra" if draft.kind in ESTIMATED else "exact",
        media=tuple(paths),
        cluster=next(iter(places), scene.id),
        categories=categories,
    )
    about = frozenset(paths) if draft.about is None else _by_value(draft.about)
    return GeneratedQuestion(item, dict(zip(paths, draft.images, strict=True)), (scene.id, name, about), draft)


def in_equal_shares(
    scenes: Iterable[Stage],
    families: Mapping[str, Family],
    numbers: Iterable[int],
    *,
    per_scene: int,
    turns: int,
    level: int = 1,
    twins: bool = False,
) -> Iterator[GeneratedQuestion]:
    """Yield questions from endless scenes, as many of each family as it has of `numbers`, which go to each in turn.

    With `twins`, each question has one, which follows it and is not counted.
    """
    names = list(families)
    wanted = Counter(names[number % len(names)] for number in numbers)
    sieve, fruitless = _Sieve(wanted.copy(), twins=twins), 0
    for scene in scenes:
        sieve.forget_subjects()
        left = per_scene
        for turn in range(turns):
            for name, lacking in wanted.most_common():
                if lacking and left and (kept := sieve.kept(ask(scene, families[name], level=level, turn=turn))):
                    wanted[name] -= 1
                    left -= 1
                    yield from kept
        unfinished = [name for name, lacking in wanted.items() if lacking]
        if not unfinished:
            return
        fruitless = 0 if left < per_scene else fruitless + 1
        if fruitless == _PATIENCE:
            what = "question with a twin" if twins else "question"
            raise SpatialTasksError(
                f"{some(unfinished)} found no {what} in {_PATIENCE} scenes in a row. Leave it out, or loosen it."
            )


def until_spent(
    scenes: Iterable[Scene], families: Mapping[str, Family], most: int, *, per_scene: int, level: int = 1
) -> Iterator[GeneratedQuestion]:
    """Go through a few scenes again and again, with the rarest families first, until they give nothing new.

    `scenes` must start afresh each time that it is iterated over.
    """
    counts = Counter[str]()
    sieve, fruitless = _Sieve(dict.fromkeys(families, 1), twins=False), 0
    for turn in count():
        before = counts.total()
        for scene in scenes:
            limit = min(most, counts.total() + per_scene)
            for name in sorted(families, key=counts.__getitem__):
                if counts.total() < limit and (kept := sieve.kept(ask(scene, families[name], level=level, turn=turn))):
                    counts[name] += 1
                    yield from kept
            if counts.total() == most:
                return
        fruitless = 0 if counts.total() > before else fruitless + 1
        if fruitless == _FRUITLESS_ROUNDS:
            return


class _Sieve:
    """Passes the questions that are new, that keep their family's golds balanced, and that have a twin if they must."""

    def __init__(self, drawn_ahead: Mapping[str, int], *, twins: bool) -> None:
        """`drawn_ahead` says how many golds of each family are drawn at once. A question may have any of them."""
        self._drawn_ahead, self._needs_twins = drawn_ahead, twins
        self._asked: set[Hashable] = set()
        self._golds: dict[str, list[float]] = {}
        """For each family, how far along the sorted options its coming golds are to be, from 0 to 1."""

    def forget_subjects(self) -> None:
        self._asked.clear()

    def kept(self, made: GeneratedQuestion | None) -> Sequence[GeneratedQuestion]:
        """Return a question that passes, with its twin if need be."""
        if not made:
            return ()
        keys = {made.subject, (made.item.question, made.item.media)}
        if not self._asked.isdisjoint(keys):
            return ()
        places = self._open_places(made.item) if made.draft.is_balanced else None
        if places == []:
            return ()
        twin = made.twin() if self._needs_twins else None
        if self._needs_twins and not twin:
            return ()
        self._asked |= keys
        if places:
            self._golds[made.item.categories["family"]].remove(places[0])
        return (made, twin) if twin else (made,)

    def _open_places(self, item: Item) -> list[float]:
        """Return those of the coming golds that this question has."""
        name = item.categories["family"]
        if not self._golds.get(name):
            offset, size = Random(f"golds {item.id}").random(), self._drawn_ahead[name]
            self._golds[name] = [(number + offset) / size for number in range(size)]
        options = item.options or {"yes": "yes", "no": "no"}
        rank = sorted(options.values()).index(options[str(item.gold)])
        return [along for along in self._golds[name] if int(along * len(options)) == rank]


def _place_of(image: Visual, scene: Stage) -> str:
    """Return the id of the scene that an image shows."""
    if isinstance(scene, Scene) and isinstance(image, Drawing):
        for other in scene.elsewhere:
            if image.view in other.views:
                return other.id
    return scene.id


def shared_path(place: str, image: Visual) -> str | None:
    if isinstance(image, Filming):
        return f"{place}/{image.name}.mp4" if image.name else None
    return f"{place}/{image.view.name}{image.ending}.jpg" if image.view and image.is_shared else None


def _own_path(id_: str, number: int, image: Visual) -> str:
    return f"{id_}.{number}.{'mp4' if isinstance(image, Filming) else 'jpg'}"


def _by_value(about: Hashable) -> Hashable:
    """Replace each Thing by its position, since reading a scene again makes new Things that are not equal."""
    if isinstance(about, tuple | frozenset):
        return type(about)(map(_by_value, about))
    return about.centre.tobytes() if isinstance(about, Thing) else about
