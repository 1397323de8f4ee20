"""Compass directions on maps of a scene, which are turned at random."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, pairwise, permutations
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from spatial_tasks.generate.drafts import Draft, Solution, choice, closed, sentences, shuffled, spread
from spatial_tasks.generate.drawing import Drawing, font
from spatial_tasks.generate.kinds import is_nameable
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.steps import Fact
from spatial_tasks.generate.world import Array, Scene

_MAP_PX, _BORDER_PX = 560, 100
_COMPASS = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")
_QUARTERS = ("northeast", "northwest", "southwest", "southeast")
_HEADINGS = {"north": (0, -1), "south": (0, 1), "east": (1, 0), "west": (-1, 0)}
_MOST_OFF_DEG = 6
"""How far a heading may be from its point of the compass."""
_LEAST_WALK_M, _LEAST_JOINT_M = 3, 2
_TRIES = 40

_Dots = Mapping[str, Array]
"""By its label, where each thing is."""


class OnTheMap(NamedTuple):
    """Where things are on the first map. Those of other maps are where they fall if these are laid over it."""

    map_number: int
    pixels: Mapping[str, tuple[int, int]]

    @classmethod
    def of(cls, dots: _Dots, map_number: int = 1) -> "OnTheMap":
        return cls(map_number, {label: (round(x), round(y)) for label, (x, y) in dots.items()})

    def words(self) -> str:
        places = "; ".join(f"the {label} ({x}, {y})" for label, (x, y) in self.pixels.items())
        if self.map_number == 1:
            return f"In pixels from the map's left and top: {places}."
        return f"With map {self.map_number} fitted onto those before it, in the first map's pixels: {places}."


class NorthArrow(NamedTuple):
    clockwise_deg: float

    def words(self) -> str:
        return f"The arrow to the north points {self.clockwise_deg:.0f}° clockwise from up the page."


class CompassBearing(NamedTuple):
    start: str
    end: str
    clockwise_deg: float

    def words(self) -> str:
        return f"From the {self.start}, the {self.end} is {self.clockwise_deg:.0f}° clockwise from north."


class HeadingAfterTurn(NamedTuple):
    clockwise_deg: float

    def words(self) -> str:
        return f"After the turn, you face {self.clockwise_deg:.0f}° clockwise from north."


class FartherThan(NamedTuple):
    heading: str
    start: str
    labels: Sequence[str]

    def words(self) -> str:
        labels = ", ".join(f"the {label}" for label in self.labels)
        return f"Farther {self.heading} than the {self.start}: {labels or 'nothing'}."


@family("Maps and rotations", levels=(None, 1, 4))
def spatial_map(scene: Scene, random: Random, maps: int | None) -> Draft | None:
    """Compass directions: with north up, then after a turn with north anywhere, and then across several maps."""
    nameable = (thing for thing in scene.things if thing.name or is_nameable(thing.kind))
    labels = {thing: (thing.name or thing.kind).removeprefix("the ") for thing in nameable}
    times = Counter(labels.values())
    places = {label: thing.centre[:2] for thing, label in labels.items() if times[label] == 1 and len(label) < 22}
    if len(places) < 4:
        return None
    if not maps:
        return _with_north_up(_one_map(places, random), random)
    if maps > 1:
        return _after_a_turn(places, _joined_maps(places, maps, random), random)
    dots = _one_map(places, random)
    return _after_a_turn(places, [dots] if len(dots) >= 4 else [], random)


def fitted(points: Array, side: int, *, border: int) -> Array:
    """Scale and shift points to fill a square image."""
    low, high = points.min(axis=0), points.max(axis=0)
    return np.asarray((points - (low + high) / 2) * (side - 2 * border) / max(*(high - low), 1e-6) + side / 2)


def page_axes(random: Random) -> Array:
    """Return what takes a place on the floor to a page that is turned at random, and whose y is down."""
    turn = random.uniform(0, math.tau)
    return np.array([[math.cos(turn), math.sin(turn)], [math.sin(turn), -math.cos(turn)]])


def _with_north_up(dots: _Dots, random: Random) -> Draft | None:
    opening = "On this map, each dot is an object, and north is up."
    if len(dots) < 4:
        return None
    if random.random() < 0.25:
        heading = random.choice(list(_HEADINGS))
        for start in dots:
            if solution := _count_farther(heading, start, dots):
                text = sentences(opening, f"How many objects are farther {heading} than the {start}?")
                draft = Draft(text, solution.images, "count", solution.answer, about=start)
                return draft.solved(solution.steps, _changed(dots, start, partial(_count_farther, heading, start)))
    asks = (
        "In which direction is the {1} from the {0}?",
        "From the {0}, which way is the {1}?",
        "Where is the {1} relative to the {0}?",
    )
    for start, end in shuffled(random, permutations(dots, 2)):
        if solution := _quarter(start, end, dots):
            right = str(solution.answer)
            wrong = [other for other in _QUARTERS if other != right]
            text = sentences(opening, random.choice(asks).format(start, end))
            claim = sentences(opening, f"Is the {end} ___ of the {start}?")
            draft = closed(
                random, text, claim, solution.images, right=right, wrong=wrong, about=frozenset((start, end))
            )
            return draft.solved(solution.steps, _changed(dots, start, partial(_quarter, start, end)))
    return None


def _count_farther(heading: str, start: str, dots: _Dots) -> Solution | None:
    offsets = {label: (dot - dots[start]) @ _HEADINGS[heading] for label, dot in dots.items() if label != start}
    if min(map(abs, offsets.values())) <= 20:
        return None
    farther = [label for label, offset in offsets.items() if offset > 0]
    steps: list[Fact] = [OnTheMap.of(dots), FartherThan(heading, start, farther)]
    return Solution(len(farther), [Drawing(partial(_map, dots, _north_up))], steps)


def _quarter(start: str, end: str, dots: _Dots) -> Solution | None:
    bearing = _from_up_deg(dots[end] - dots[start])
    if not 28 < bearing % 90 < 62:  # Or its name would differ between a compass of four points and one of eight.
        return None
    steps: list[Fact] = [OnTheMap.of({start: dots[start], end: dots[end]}), CompassBearing(start, end, bearing)]
    return Solution(_COMPASS[round(bearing / 45)], [Drawing(partial(_map, dots, _north_up))], steps)


def _changed(
    dots: _Dots, start: str, solve: Callable[[_Dots], Solution | None]
) -> Callable[[], Iterator[Solution | None]]:
    """Let the start change places with another thing, or else mirror the map."""

    def counterfactuals() -> Iterator[Solution | None]:
        for other in dots:
            yield solve({**dots, start: dots[other], other: dots[start]})
        for signs in ((-1, 1), (1, -1), (-1, -1)):
            yield solve({label: (dot - _MAP_PX / 2) * signs + _MAP_PX / 2 for label, dot in dots.items()})

    return counterfactuals


def _after_a_turn(places: _Dots, maps: Sequence[_Dots], random: Random) -> Draft | None:
    """Ask for the heading after a walk and a turn. The answer is drawn first, and north is then put where it fits."""
    walks = [
        (start, end)
        for start in (maps[0] if maps else ())
        for end in maps[-1]
        if math.dist(places[start], places[end]) > _LEAST_WALK_M
        and not any(start in dots or end in dots for dots in maps[1:-1])
    ]
    if not walks:
        return None
    start, end = shuffled(random, random.choice(walks))
    right_deg = random.choice((-135, -90, -45, 45, 90, 135))
    off_deg = random.uniform(-_MOST_OFF_DEG, _MOST_OFF_DEG)
    on_the_first = _laid_over(places, maps[0])
    located = [{label: on_the_first[label] for label in dots} for dots in maps]

    def solved(direction: str) -> Solution:
        heading = (45 * _COMPASS.index(direction) + off_deg) % 360
        bearing = (heading - right_deg) % 360
        north = (_from_up_deg(on_the_first[end] - on_the_first[start]) - bearing) % 360
        arrows = [partial(_north_at, north), *(None for _ in maps[1:])]
        steps: list[Fact] = [OnTheMap.of(dots, number) for number, dots in enumerate(located, start=1)]
        steps += [NorthArrow(north), CompassBearing(start, end, bearing), HeadingAfterTurn(heading)]
        return Solution(direction, [Drawing(partial(_map, *one)) for one in zip(maps, arrows, strict=True)], steps)

    opening = "On this map, each dot is an object, and the arrow points north."
    if len(maps) > 1:
        opening = (
            f"The {len(maps)} pictures are maps of one place from above, and each dot is an object. Each map has its "
            "own scale and is turned in its own way, and none is mirrored. The arrow on the first points north."
        )
    walk = (
        f"You walk straight from the {start} to the {end}, and then turn {abs(right_deg)}° to your "
        f"{'right' if right_deg > 0 else 'left'}."
    )
    asks = ("Which direction is closest to the way that you now face?", "Which way do you then face, most nearly?")
    right, *wrong = shuffled(random, _COMPASS)
    _, images, steps = solved(right)
    text = sentences(opening, walk, random.choice(asks))
    draft = choice(random, text, images, right=right, wrong=wrong, about=frozenset((start, end)))
    return draft.solved(steps, lambda: map(solved, wrong))


def _one_map(places: _Dots, random: Random) -> _Dots:
    every = _drawn(places, random)
    return {label: every[label] for label in spread(random, every, lambda *pair: _have_room(every, *pair), 7)}


def _joined_maps(places: _Dots, count: int, random: Random) -> list[_Dots]:
    """Return maps of which each shares two things with the next. The first and the last also have one of their own."""
    for _ in range(_TRIES):
        labels, joints = shuffled(random, places), list[tuple[str, str]]()
        for pair in combinations(labels, 2):
            is_free = not any(label in joint for label in pair for joint in joints)
            if len(joints) < count - 1 and is_free and math.dist(*(places[one] for one in pair)) > _LEAST_JOINT_M:
                joints.append(pair)
        ends = [label for label in labels if not any(label in joint for joint in joints)][:2]
        if len(joints) < count - 1 or len(ends) < 2 or math.dist(*(places[one] for one in ends)) <= _LEAST_WALK_M:
            continue
        groups = [ends[:1], *map(list, joints), ends[1:]]
        maps = [_drawn({one: places[one] for one in sorted(a + b)}, random) for a, b in pairwise(groups)]
        if all(_have_room(dots, *pair) for dots in maps for pair in combinations(dots, 2)):
            return maps
    return []


def _drawn(places: _Dots, random: Random) -> _Dots:
    pixels = fitted(np.array(list(places.values())) @ page_axes(random), _MAP_PX, border=_BORDER_PX)
    return dict(zip(places, pixels, strict=True))


def _have_room(dots: _Dots, one: str, other: str) -> bool:
    """Tell whether two labels keep clear of each other."""
    return bool((np.abs(dots[one] - dots[other]) > (170, 48)).any())


def _laid_over(places: _Dots, dots: _Dots) -> _Dots:
    """Return where every place would be on a map that has some of them."""
    with_ones = {label: np.append(place, 1) for label, place in places.items()}
    to_map, *_ = np.linalg.lstsq([with_ones[label] for label in dots], list(dots.values()), rcond=None)
    return {label: place @ to_map for label, place in with_ones.items()}


def _from_up_deg(offset: Array) -> float:
    """Return how far clockwise a direction on the page is from up."""
    return math.degrees(math.atan2(offset[0], -offset[1])) % 360


def _map(dots: _Dots, draw_north: Callable[[ImageDraw.ImageDraw], None] | None) -> Image.Image:
    image = Image.new("RGB", (_MAP_PX, _MAP_PX), "white")
    draw = ImageDraw.Draw(image)
    if draw_north:
        draw_north(draw)
    for label, (x, y) in dots.items():
        draw.ellipse((x - 7, y - 7, x + 7, y + 7), "black")
        draw.text((x, y + 19), label, "black", font(17), anchor="mm")
    return image


def _north_up(draw: ImageDraw.ImageDraw) -> None:
    draw.polygon([(30, 38), (20, 70), (40, 70)], "black")
    draw.text((30, 22), "N", "black", font(22), anchor="mm")


def _north_at(clockwise_deg: float, draw: ImageDraw.ImageDraw) -> None:
    north = np.array([math.sin(math.radians(clockwise_deg)), -math.cos(math.radians(clockwise_deg))])
    east, middle = np.array([-north[1], north[0]]), np.array([50, 50]) - 8 * north
    outline = ((-36, -2), (14, -2), (14, -9), (36, 0), (14, 9), (14, 2), (-36, 2))
    draw.polygon([tuple(middle + along * north + across * east) for along, across in outline], "red")
    draw.text(tuple(middle + 47 * north), "N", "black", font(20), anchor="mm")
