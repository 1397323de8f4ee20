"""Make a generated test's questions, and what takes time to know of them, and keep both in the cache."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import joblib
from pydantic import TypeAdapter, ValidationError
from tqdm import tqdm

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files import storage
from spatial_tasks.files.locations import cache_folder
from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.rendered import asked_again, names_a_clip, rendered_questions, scene_named
from spatial_tasks.generate.stream import GeneratedQuestion
from spatial_tasks.generate.world import FRAMES
from spatial_tasks.item import Item

ITEMS = TypeAdapter(list[Item])
_FINDINGS = TypeAdapter(dict[str, Item | None])
_SCENES_A_WORKER = 10  # Fewer do not pay for starting it.

_Inquiry = Callable[[GeneratedQuestion, int], Item | None]
"""Takes a question, and how many frames are shown."""


class Recipe(NamedTuple):
    families: tuple[str, ...]
    """Their order is part of what a seed means."""
    per_family: int
    """At each level."""
    levels: tuple[int, ...] = (1,)
    per_scene: int = 10
    turns: int = 1


def questions_of(name: str, recipe: Recipe) -> list[Item]:
    """Return the questions of a test, whose scenes' names start with its own."""
    per_level = len(recipe.families) * recipe.per_family
    size = per_level * len(recipe.levels)
    file = in_cache(f"{name}.{size}.json")
    with suppress(OSError, ValidationError):
        return ITEMS.validate_json(file.read_bytes())
    families = {family: FAMILIES[family] for family in recipe.families}
    shares = {"per_scene": recipe.per_scene, "turns": recipe.turns}
    made = (
        one.item
        for level in recipe.levels
        for one in rendered_questions(name, families, range(per_level), level=level, twins=False, **shares)
    )
    items = list(tqdm(made, "Making questions", size, unit="question", delay=2))
    with storage.writing_to(file.parent):
        storage.write_whole(file, ITEMS.dump_json(items))
    return items


def unanswerable(items: Sequence[Item], frames: int) -> list[str]:
    """Return the ids of the questions that so many frames cannot answer. All are made to suit the usual number."""
    if frames == FRAMES:
        return []
    found = _found(_if_answerable, "answerable", [item for item in items if names_a_clip(item.cluster)], frames)
    return [id_ for id_, item in found.items() if not item]


def twins_of(items: Sequence[Item], frames: int) -> dict[str, Item]:
    """Return the twin of each question that has one which so many frames can answer. It has that question's id."""
    return {id_: twin for id_, twin in _found(_twin, "twins", items, frames).items() if twin}


def worked_steps(items: Iterable[Item]) -> dict[str, str]:
    """Return the steps that lead to each gold, in words."""
    scenes: dict[str, list[str]] = defaultdict(list)
    for item in items:
        scenes[item.cluster].append(item.id)
    found = for_each_scene(_steps_in, {scene: (ids,) for scene, ids in scenes.items()}, "Working out steps")
    return {id_: steps for own in found for id_, steps in own.items()}


def _steps_in(name: str, ids: Sequence[str]) -> dict[str, str]:
    scene = scene_named(name)
    return {id_: made.reasoning for id_ in ids if (made := asked_again(scene, id_))}


def in_cache(name: str) -> Path:
    folder = cache_folder("fresh").absolute()
    if (folder / name).is_file():
        return folder / name
    return storage.writable(folder) / name


def for_each_scene(work: Callable[..., Any], arguments: Mapping[str, tuple[Any, ...]], title: str) -> Iterator[Any]:
    """Call `work` with each scene's name and its arguments, on as many cores as pay."""
    effort = sum(_SCENES_A_WORKER / 2 if names_a_clip(name) else 1 for name in arguments)
    workers = max(1, min(joblib.cpu_count(), int(effort // _SCENES_A_WORKER)))
    jobs = (joblib.delayed(work)(name, *own) for name, own in arguments.items())
    yield from tqdm(joblib.Parallel(workers, return_as="generator")(jobs), title, len(arguments), unit="scene", delay=2)


def _if_answerable(made: GeneratedQuestion, frames: int) -> Item | None:
    return made.item if made.is_answerable_from(frames) else None


def _twin(made: GeneratedQuestion, frames: int) -> Item | None:
    twin = made.twin()
    return twin.item.model_copy(update={"id": made.item.id}) if twin and twin.is_answerable_from(frames) else None


def _found(find: _Inquiry, what: str, items: Iterable[Item], frames: int) -> dict[str, Item | None]:
    """Return what `find` gives for each question. Each scene's findings share a file."""
    scenes: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        scenes[item.cluster].append(item)
    found: dict[str, Item | None] = {}
    lacking = {}
    for scene, own in scenes.items():
        file = in_cache(f"{scene}/{what}-{frames}.json" if names_a_clip(scene) else f"{scene}/{what}.json")
        kept = _kept(file)
        found |= {item.id: kept[item.id] for item in own if item.id in kept}
        if new := [item for item in own if item.id not in kept]:
            lacking[scene] = (new, find, frames, file)
    for more in for_each_scene(_find_and_keep, lacking, "Checking scenes") if lacking else ():
        found |= more
    return found


def _kept(file: Path) -> dict[str, Item | None]:
    try:
        return _FINDINGS.validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return {}


def _find_and_keep(name: str, items: Sequence[Item], find: _Inquiry, frames: int, file: Path) -> dict[str, Item | None]:
    scene, found = scene_named(name), {}
    for item in items:
        made = asked_again(scene, item.id)
        if not made or made.item != item:
            raise SpatialTasksError(f"The question {item.id} is another here. Delete {file.parents[1]}, and run again.")
        found[item.id] = find(made, frames)
    folder = storage.writable(file.parent)
    with storage.writing_to(folder):
        storage.write_whole(folder / file.name, _FINDINGS.dump_json(_kept(file) | found))
    return found
