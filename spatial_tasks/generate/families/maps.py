"""Questions about a scene's plan, as seen from above."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations, permutations
from random import Random

import numpy as np
from PIL import Image, ImageDraw

from spatial_tasks.generate.drafts import Draft, closed, sentences, shuffled, spread
from spatial_tasks.generate.drawing import Drawing, font, sheet
from spatial_tasks.generate.kinds import is_nameable
from spatial_tasks.generate.naming import numbered
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.world import Array, Scene

_MAP_PX, _PLAN_PX = 560, 300
_QUARTERS = ("northeast", "northwest", "southwest", "southeast")
_HEADINGS = {"north": (0, -1), "south": (0, 1), "east": (1, 0), "west": (-1, 0)}


@family("Maps and rotations")
def spatial_map(scene: Scene, random: Random) -> Draft | None:
    """Compass directions on a map of the scene, which is turned at random."""
    nameable = (thing for thing in scene.things if thing.name or is_nameable(thing.kind))
    labels = {thing: (thing.name or thing.kind).removeprefix("the ") for thing in nameable}
    times = Counter(labels.values())
    things = [thing for thing, label in labels.items() if times[label] == 1 and len(label) < 22]
    if len(things) < 4:
        return None
    turn = random.uniform(0, math.tau)
    axes = np.array([[math.cos(turn), math.sin(turn)], [math.sin(turn), -math.cos(turn)]])  # An image's y is down.
    fitted = _fitted(np.array([thing.centre[:2] for thing in things]) @ axes, _MAP_PX, border=100)
    every = {labels[thing]: pixel for thing, pixel in zip(things, fitted, strict=True)}
    kept = spread(random, every, lambda one, other: bool((np.abs(every[one] - every[other]) > (170, 48)).any()), 7)
    places = {label: every[label] for label in kept}
    opening = "On this map, each dot is an object, and north is up."
    if len(places) < 4:
        return None
    image = [Drawing(lambda: _map(places))]
    if random.random() < 0.25:
        name, heading = random.choice(list(_HEADINGS.items()))
        for start, place in places.items():
            offsets = [(other - place) @ heading for label, other in places.items() if label != start]
            if min(map(abs, offsets)) > 20:
                text = sentences(opening, f"How many objects are farther {name} than the {start}?")
                return Draft(text, image, "count", sum(int(offset > 0) for offset in offsets), about=start)
    asks = (
        "In which direction is the {1} from the {0}?",
        "From the {0}, which way is the {1}?",
        "Where is the {1} relative to the {0}?",
    )
    for start, end in shuffled(random, permutations(places, 2)):
        x, y = places[end] - places[start]
        quarter, rest = divmod(math.degrees(math.atan2(-y, x)) % 360, 90)
        if 28 < rest < 62:  # It has the same name on a compass of four points and on one of eight.
            right = _QUARTERS[int(quarter)]
            wrong = [other for other in _QUARTERS if other != right]
            text = sentences(opening, random.choice(asks).format(start, end))
            claim = sentences(opening, f"Is the {end} ___ of the {start}?")
            return closed(random, text, claim, image, right=right, wrong=wrong, about=frozenset((start, end)))
    return None


@family("Maps and rotations")
def view_matching(scene: Scene, random: Random) -> Draft | None:
    """Which plan belongs to a view. The plans have the same places, and differ in which thing is at each."""
    opening = (
        "The first picture has numbered outlines around objects. The second has four plans from above, in which the "
        "triangle is the camera, looking up the page."
    )
    asks = (
        "Which plan shows where the objects are?",
        "Which plan matches the first picture?",
        "Pick the correct plan.",
    )
    for view in shuffled(random, scene.posed):
        cast, camera = numbered(scene, view), view.lens
        ahead = camera.rotation[2, :2] / np.linalg.norm(camera.rotation[2, :2])
        points = np.array([camera.position, *(thing.centre for thing in cast.names)])[:, :2]
        if len(cast.names) < 3:
            continue
        eye, *places = _fitted(points @ np.array([[ahead[1], -ahead[0]], [-ahead[0], -ahead[1]]]), _PLAN_PX, border=25)
        if min(math.dist(*pair) for pair in combinations([eye, *places], 2)) < 32:
            continue
        true, *others = permutations(range(len(places)))
        titles = shuffled(random, (f"plan {letter}" for letter in "PQRS"))
        orders = dict(zip(titles, [true, *random.sample(others, 3)], strict=True))
        images = [cast.picture, Drawing(partial(_plans, eye, places, orders))]
        text = sentences(opening, random.choice(asks))
        claim = sentences(opening, "Does ___ show where the objects are?")
        return closed(random, text, claim, images, right=titles[0], wrong=titles[1:], about=view.name)
    return None


def _fitted(points: Array, side: int, *, border: int) -> Array:
    """Scale and shift points to fill a square image."""
    low, high = points.min(axis=0), points.max(axis=0)
    return np.asarray((points - (low + high) / 2) * (side - 2 * border) / max(*(high - low), 1e-6) + side / 2)


def _map(places: Mapping[str, Array]) -> Image.Image:
    image = Image.new("RGB", (_MAP_PX, _MAP_PX), "white")
    draw = ImageDraw.Draw(image)
    draw.polygon([(30, 38), (20, 70), (40, 70)], "black")
    draw.text((30, 22), "N", "black", font(22), anchor="mm")
    for label, (x, y) in places.items():
        draw.ellipse((x - 7, y - 7, x + 7, y + 7), "black")
        draw.text((x, y + 19), label, "black", font(17), anchor="mm")
    return image


def _plans(eye: Array, places: Sequence[Array], orders: Mapping[str, Sequence[int]]) -> Image.Image:
    panels: dict[str, Image.Image] = {}
    for title in sorted(orders):
        panels[title] = Image.new("RGB", (_PLAN_PX, _PLAN_PX), "white")
        draw = ImageDraw.Draw(panels[title])
        draw.polygon([tuple(eye + corner) for corner in ((0, -12), (-10, 10), (10, 10))], "black")
        for (x, y), number in zip(places, orders[title], strict=True):
            draw.ellipse((x - 14, y - 14, x + 14, y + 14), "cyan", "black")
            draw.text((x, y), str(number + 1), "black", font(20), anchor="mm")
    return sheet(panels, columns=2)
