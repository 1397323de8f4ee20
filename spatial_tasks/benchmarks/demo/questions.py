"""The demo's questions. Each is made together with its scenes, from a seed, so its gold is known exactly."""

import math
from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any, Literal

from spatial_tasks.benchmarks.demo.scene import COLOURS, DemoScene, DemoSolid, Rug
from spatial_tasks.item import Item

# A maker gets a seeded generator and a number from 0 to 3. The number picks the answer, so that no letter
# and no yes or no is favoured. It returns the scenes and the item's fields.
_ScenesAndFields = tuple[list[DemoScene], dict[str, Any]]

_PER_CATEGORY = 4
_STEPS = {"left": (-1, 0), "right": (1, 0), "forward": (0, 1), "backward": (0, -1)}


def _on_floor(shape: Literal["ball", "cube"], colour: str, x: float, z: float, radius: float = 0.42) -> DemoSolid:
    return DemoSolid(shape, colour, (x, radius, z), radius)


def _colours(random: Random) -> list[str]:
    return random.sample(list(COLOURS), len(COLOURS))


def _choice(question: str, texts: list[str], index: int) -> dict[str, Any]:
    options = dict(zip("ABCD", texts, strict=True))
    return {"question": question, "kind": "choice", "options": options, "gold": "ABCD"[index]}


def _counting(random: Random, number: int) -> _ScenesAndFields:
    balls = number + 1
    places = random.sample([(x, z) for x in (-1.6, 0, 1.6) for z in (3.5, 6.5)], balls + 1)
    solids = [
        _on_floor("ball" if index < balls else "cube", random.choice(list(COLOURS)), x, z)
        for index, (x, z) in enumerate(places)
    ]
    return [DemoScene(tuple(solids))], {"question": "How many balls are there?", "kind": "count", "gold": balls}


def _left_right(random: Random, number: int) -> _ScenesAndFields:
    first, second, *_ = _colours(random)
    x = 1.3 if number % 2 else -1.3
    ball = _on_floor("ball", first, x, random.uniform(4, 6), 0.6)
    cube = _on_floor("cube", second, -x, random.uniform(4, 6), 0.55)
    side = "left" if number < 2 else "right"
    question = f"In the picture, is the {ball.name} to the {side} of the {cube.name}?"
    gold = "yes" if (x < 0) == (side == "left") else "no"
    return [DemoScene((ball, cube))], {"question": question, "kind": "yesno", "gold": gold}


def _support(random: Random, number: int) -> _ScenesAndFields:
    colours = _colours(random)
    others = [colour for colour in colours if colour != colours[number]]
    lanes = random.sample([-1.7, 0, 1.7], 3)
    cube = _on_floor("cube", others[0], lanes[0], 5, 0.5)
    top = DemoSolid("ball", colours[number], (lanes[0], 1.45, 5), 0.45)
    rest = [_on_floor("ball", c, x, random.uniform(4.5, 6)) for c, x in zip(others[1:], lanes[1:], strict=True)]
    return [DemoScene((cube, top, *rest))], _choice("What color is the ball on top of the cube?", colours, number)


def _depth(random: Random, number: int) -> _ScenesAndFields:
    depths = random.sample([5.5, 7, 8.5], 3)
    depths.insert(number, 3.2)
    bearings = random.sample([-0.3, -0.1, 0.1, 0.3], 4)
    # Farther balls are larger, so that size in the image does not give the answer away.
    balls = [
        _on_floor("ball", colour, bearing * (z + 2), z, 0.065 * (z + 2))
        for colour, bearing, z in zip(_colours(random), bearings, depths, strict=True)
    ]
    names = [f"the {ball.name}" for ball in balls]
    return [DemoScene(tuple(balls))], _choice("Which ball is closest to the camera?", names, number)


def _distance(random: Random, number: int) -> _ScenesAndFields:
    across, away = [(1, 0), (0, 2), (3, 0), (3, 4)][number]
    first, second, *_ = _colours(random)
    near = _on_floor("ball", first, -1.5, 3.5, 0.3)
    far = _on_floor("ball", second, -1.5 + across, 3.5 + away, 0.3)
    question = f"Each floor tile is 1 meter wide. How far is the {near.name} from the {far.name}, center to center?"
    gold = math.dist(near.centre, far.centre)
    return [DemoScene((near, far))], {
        "question": question,
        "kind": "length",
        "unit": "m",
        "gold": gold,
        "grading": "mra",
    }


def _area(random: Random, number: int) -> _ScenesAndFields:
    width, depth = [(2, 1), (2, 2), (3, 2), (3, 4)][number]
    rug = Rug(_colours(random)[0], range(-1, width - 1), range(4, 4 + depth))
    question = f"Each floor tile is 1 meter wide. What is the area of the {rug.colour} tiles, in square meters?"
    fields = {"question": question, "kind": "number", "unit": "m2", "gold": width * depth, "grading": "mra"}
    return [DemoScene((), rug)], fields


def _camera_motion(random: Random, number: int) -> _ScenesAndFields:
    first, second, *_ = _colours(random)
    before = DemoScene((_on_floor("cube", first, -0.7, 5.5), _on_floor("ball", second, 0.7, 6.5)))
    directions = list(_STEPS)
    (dx, dz), (x, y, z) = _STEPS[directions[number]], before.camera
    after = replace(before, camera=(x + 1.5 * dx, y, z + 2 * dz))
    question = "The objects stand still. Which way did the camera move from the first picture to the second?"
    return [before, after], _choice(question, directions, number)


def _object_motion(random: Random, number: int) -> _ScenesAndFields:
    first, second, *_ = _colours(random)
    dx, dz = list(_STEPS.values())[number]
    cube = _on_floor("cube", second, random.choice([-2, 2]), 8)
    balls = [_on_floor("ball", first, time * dx, 5 + time * dz) for time in (-1.5, 0, 1.5)]
    question = f"These are the frames of a video from a fixed camera. Which way does the {first} ball roll?"
    texts = ["to the left", "to the right", "away from the camera", "toward the camera"]
    return [DemoScene((ball, cube)) for ball in balls], _choice(question, texts, number)


CATEGORIES: dict[str, Callable[[Random, int], _ScenesAndFields]] = {
    "Counting": _counting,
    "Left/right": _left_right,
    "Support": _support,
    "Depth": _depth,
    "Distance": _distance,
    "Area": _area,
    "Camera motion": _camera_motion,
    "Object motion": _object_motion,
}


def generate() -> list[tuple[Item, list[DemoScene]]]:
    made: list[tuple[Item, list[DemoScene]]] = []
    for category, maker in CATEGORIES.items():
        for number in range(_PER_CATEGORY):
            scenes, fields = maker(Random(f"{category} {number}"), number)
            id_ = str(len(made))
            media = tuple(f"{id_}/{view}.png" for view in range(len(scenes)))
            item = Item(id=id_, media=media, cluster=id_, categories={"category": category}, **fields)
            made.append((item, scenes))
    return made
