"""Questions about rendered scenes without end. A scene's name is all that it takes to make it again."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from spatial_tasks.generate.clips import SceneClip
from spatial_tasks.generate.drawing import Visual, as_it_is
from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.filming import filming_of
from spatial_tasks.generate.naming import numbered
from spatial_tasks.generate.registry import Family, Need
from spatial_tasks.generate.stream import (
    TWIN_ENDING,
    Address,
    GeneratedQuestion,
    Stage,
    ask,
    in_equal_shares,
    shared_path,
)
from spatial_tasks.generate.world import FRAMES, Scene

_CLIP_NAME = re.compile(r".*-(?P<kind>walk|motion)(?P<level>\d)-\d+")
_CLIP_KINDS = {Need.WALK: "walk", Need.MOTION: "motion", Need.TIMES: "motion"}


def names_a_clip(name: str) -> bool:
    return bool(_CLIP_NAME.fullmatch(name))


def scene_named(name: str, frames: int = FRAMES) -> Stage:
    """Return a clip for a name that ends as `-walk2-17` or `-motion1-0` does, with its level, and otherwise a room."""
    from spatial_tasks.generate.rooms import Room
    from spatial_tasks.generate.rooms.homes import motion_clip, walk_clip

    if not (found := _CLIP_NAME.fullmatch(name)):
        return Room(name).scene()
    make = walk_clip if found["kind"] == "walk" else motion_clip
    return make(name, int(found["level"]), frames)


def asked_again(scene: Stage, name: str) -> GeneratedQuestion | None:
    """Return the question that has this id, or that alone has the image at this path."""
    address = Address.of(name)
    if not address or address.family not in FAMILIES:
        return None
    return ask(scene, FAMILIES[address.family], level=address.level, turn=address.turn)


def drawing_at(scene: Stage, path: str) -> Visual | None:
    """Return the image or the video that one of our families' questions has at a path."""
    if made := asked_again(scene, path):
        owner = made.twin() if TWIN_ENDING in path else made
        return owner.drawings.get(path) if owner else None
    shared: list[Visual] = []
    if isinstance(scene, SceneClip):
        shared = [filming_of(scene, is_shared=True)]
    elif isinstance(scene, Scene):
        views = [view for view in scene.views if path.startswith(f"{scene.id}/{view.name}")]
        shared = [drawing for view in views for drawing in (as_it_is(view), numbered(scene, view).picture)]
    return next((drawing for drawing in shared if shared_path(scene.id, drawing) == path), None)


def rendered_questions(
    prefix: str,
    families: Mapping[str, Family],
    numbers: Sequence[int],
    *,
    per_scene: int,
    turns: int,
    level: int = 1,
    frames: int = FRAMES,
    twins: bool = False,
) -> Iterator[GeneratedQuestion]:
    """Yield `in_equal_shares`, with each family put to the scenes that it needs, whose names have the `prefix`."""
    kinds = [_CLIP_KINDS.get(family.needs) for family in families.values()]
    for kind in dict.fromkeys(kinds):
        stem = f"{prefix}-{kind}{level}" if kind else prefix
        scenes = (scene_named(name, frames) for name in map(f"{stem}-{{}}".format, count()))
        own = [number for number in numbers if kinds[number % len(kinds)] == kind]
        if own:
            yield from in_equal_shares(
                scenes, families, own, per_scene=per_scene, turns=turns, level=level, twins=twins
            )
