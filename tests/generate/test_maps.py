"""Maps and plans at every level: their dots and discs are read from pixels, and compared with the rooms' masks."""

import math
import re
from collections import defaultdict
from functools import cache
from itertools import permutations

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from support.solving import LEVELS, check_gold, check_map, images_of, shot_under, stance, with_twins
from support.surveying import survey

CYAN = (0, 255, 255)
COMPASS = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")


def degrees_apart(first, second):
    return abs((first - second + 180) % 360 - 180)


def dots_in(image, labels):
    """Return each dot by its label, as a complex number whose angle grows clockwise."""
    pixels = np.asarray(image)
    _, _, boxes, middles = cv2.connectedComponentsWithStats(cv2.inRange(pixels, (0, 0, 0), (127, 127, 127)))
    dots = {}
    for x, y in middles[(boxes[:, 2] == 15) & (boxes[:, 3] == 15) & (boxes[:, 4] > 150)]:
        under = image.crop((x - 90, y + 9, x + 90, y + 30))
        dots[likest(under, labels, 17, "white")] = complex(x, y)
    return dots


def likest(cut, texts, size, background):
    """Return the text that a cut most seems to have in its middle."""
    pixels = np.asarray(cut)
    return min(
        texts,
        key=lambda text: cv2.matchTemplate(pixels, written(text, cut.size, size, background), cv2.TM_SQDIFF).min(),
    )


@cache
def written(text, cut_size, size, background):
    image = Image.new("RGB", (cut_size[0] - 2, cut_size[1] - 2), background)
    ImageDraw.Draw(image).text(np.divide(image.size, 2), text, "black", ImageFont.load_default(size), anchor="mm")
    return np.asarray(image)


def north_in(image):
    """The red arrow lies along its longest axis, and its head draws its weight towards the tip."""
    points = np.argwhere(cv2.inRange(np.asarray(image), (255, 0, 0), (255, 0, 0)))[:, ::-1]
    if not len(points):
        return -1j
    axis = np.linalg.eigh(np.cov(points.T))[1][:, 1]
    along = points @ axis
    return complex(*axis) * np.sign(along.mean() - (along.min() + along.max()) / 2)


def joined(maps):
    """Fit each map onto those before it, by the two things that they share."""
    places = dict(maps[0])
    for dots in maps[1:]:
        first, second = (label for label in dots if label in places)
        scale = (places[second] - places[first]) / (dots[second] - dots[first])
        places |= {label: places[first] + (dot - dots[first]) * scale for label, dot in dots.items()}
    return places


@pytest.mark.parametrize("level", LEVELS)
def test_compass_directions(level):
    questions = with_twins("spatial_map", level, (10, 5, 4)[level - 1])
    assert level > 1 or {made.item.kind for made in questions} == {"choice", "yesno", "count"}
    for made in questions:
        text, images = made.item.question, images_of(made)
        labels = [thing.name.removeprefix("the ") for thing in survey(made.item.cluster).room.things]
        maps = [dots_in(image, labels) for image in images]
        places, north = joined(maps), north_in(images[0])
        facts = {type(fact).__name__: fact for fact in made.draft.steps}
        for number, pixels in made.draft.steps[: len(maps)]:
            assert pixels.keys() <= maps[number - 1].keys()
            assert max(abs(complex(*pixel) - places[label]) for label, pixel in pixels.items()) < 2 + 4 * (number - 1)
        named = re.findall(rf"the ({'|'.join(labels)})\b", text)
        if made.item.kind == "count":
            heading = re.search(r"farther (\w+)", text)[1]
            way = north * 1j ** (COMPASS.index(heading) // 2)
            farther = {label for label, place in places.items() if ((place - places[named[0]]) / way).real > 5}
            assert made.item.gold == len(farther) and set(facts["FartherThan"].labels) == farther
            continue
        start, end = named if re.search("From the|You walk", text) else named[::-1]
        heading = np.angle((places[end] - places[start]) / north, deg=True)
        assert facts["CompassBearing"][:2] == (start, end) and degrees_apart(facts["CompassBearing"][2], heading) < 4
        if level > 1:
            degrees, side = re.search(r"turn (\d+)° to your (\w+)", text).groups()
            heading += int(degrees) * (1 if side == "right" else -1)
            assert degrees_apart(*facts["HeadingAfterTurn"], heading) < 4
            assert degrees_apart(*facts["NorthArrow"], np.angle(north / -1j, deg=True)) < 2
            assert degrees_apart(heading, 45 * round(heading / 45)) < 10
            assert level == 2 or not any({start, end} <= dots.keys() for dots in maps)
        name = COMPASS[round(heading / 45) % 8]
        check_gold(made, lambda words, name=name: name in words.split("north is up")[-1].split())


def outlined_in(image, shot):
    """Return the thing of each number: the one whose mask starts where that number's tag ends."""
    is_cyan = cv2.inRange(np.asarray(image), CYAN, CYAN)
    _, _, boxes, _ = cv2.connectedComponentsWithStats(is_cyan, connectivity=4)
    starts = {thing: np.maximum(shot.box(thing)[:2], (0, 22)) for thing in shot.shown(20)}
    found = {}
    for x, y, *_ in boxes[(np.abs(boxes[:, 2:4] - 21) <= 1).all(axis=1) & (boxes[:, 4] > 250)]:
        tag = image.crop((x, y, x + 21, y + 21))
        number = int(likest(tag, "12345678", 20, CYAN))
        found[number] = min(starts, key=lambda thing: math.dist(starts[thing], (x, y + 21)))
    return found


def plans_in(sheet):
    """Return each plan's discs by their numbers, as complex numbers whose angle grows anticlockwise."""
    _, _, boxes, _ = cv2.connectedComponentsWithStats(cv2.inRange(np.asarray(sheet), CYAN, CYAN))
    titles, plans = [f"plan {letter}" for letter in "PQRSTUVW"], defaultdict(dict)
    for left, top, width, height, _ in boxes[1:][boxes[1:, 4] > 300]:
        x, y = left + width / 2, top + height / 2
        middle, above = x // 312 * 312 + 156, y // 340 * 340 + 18
        title = likest(sheet.crop((middle - 40, above - 12, middle + 40, above + 12)), titles, 22, "white")
        plans[title][int(likest(sheet.crop((x - 9, y - 10, x + 9, y + 10)), "12345678", 20, CYAN))] = complex(x, -y)
    return plans


@pytest.mark.parametrize("level", LEVELS)
def test_plans(level):
    for made in with_twins("view_matching", level, 4):
        room, (*photos, sheet), (from_above, *faults) = made.item.cluster, images_of(made), made.draft.steps
        shots = [shot_under(room, photo) for photo in photos]
        things = {}
        for photo, shot in zip(photos, shots, strict=True):
            things |= outlined_in(photo, shot)
        numbers = sorted(things)
        assert len(set(things.values())) == len(numbers) == len(from_above.places)
        check_map(from_above, room, *stance(shots[0])[:2], {f"object {number}": things[number] for number in numbers})
        true = np.array([complex(*survey(room).centre(things[number])[:2]) for number in numbers])
        plans, misses = plans_in(sheet), {}
        for title, is_mirrored, misplaced in faults:
            drawn = np.array([plans[title][number] for number in numbers])
            misses[title] = np.abs(np.polyval(np.polyfit(drawn, true, 1), drawn) - true).max()
            assert out_of_place(drawn.conj() if is_mirrored else drawn, true) == misplaced
        assert len(misses) == 2 + 2 * level
        assert level == 1 or sorted(misses.values())[1] > 0.6
        best = min(misses, key=misses.get)
        assert misses[best] < 0.3
        check_gold(made, lambda text, best=best: best in text)


@cache
def every_order(count):
    return np.array(list(permutations(range(count))))


def out_of_place(drawn, true):
    """Return the numbers that must change places for a plan to fit, turned and scaled but not mirrored."""
    orders = every_order(len(true))
    drawn, true = drawn - drawn.mean(), true - true.mean()
    best = orders[np.abs(drawn[orders].conj() @ true).argmax()]
    return [place + 1 for place, source in enumerate(best) if place != source]
