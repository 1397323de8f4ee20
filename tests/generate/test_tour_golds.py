"""The higher levels of the families about objects, answered again from their words, pixels, depths and masks."""

import math
import re
from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest

from spatial_tasks.generate import findings
from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.steps import in_words
from spatial_tasks.generate.stream import ask
from spatial_tasks.generate.world import Scene
from support.exams import NUMBER, OBJECT_FAMILIES, WITHOUT_TWINS, Exam, questions, scene_of, twins
from support.fact_checks import FactChecker, is_about
from support.surveying import turn_deg

COMPASS_DEG = {"north": 0, "northeast": -45, "east": -90, "southeast": -135, "south": 180}
COMPASS_DEG |= {"northwest": 45, "west": 90, "southwest": 135}
OWN_DEG = {"front": 0, "front right": -45, "right": -90, "back right": -135, "back": 180}
OWN_DEG |= {"front left": 45, "left": 90, "back left": 135}


def spot(exam, name):
    """Where a thing is, seen from above. It may be given by its number."""
    return exam.survey.centre(exam.thing(f"object {name}" if isinstance(name, int) else name))[:2]


def height(exam, number):
    return exam.survey.height(exam.thing(f"object {number}"))


def eye(exam):
    return exam.shot().camera.position[:2]


def north_of(exam):
    if not (told := re.search(r"Suppose that (.*) is due (\w+) of (.*?)\. ", exam.text)):
        return exam.shot().camera.rotation[2]
    north = complex(*spot(exam, told[1]) - spot(exam, told[3])) * np.exp(-1j * math.radians(COMPASS_DEG[told[2]]))
    return north.real, north.imag


def check_direction(exam, ahead, towards):
    within = 35 if len(exam.item.options) == 4 else 20
    exam.check(lambda text: is_about((COMPASS_DEG | OWN_DEG)[text], turn_deg(ahead, towards), within))


def check_order(exam, numbers, measure):
    order = sorted(numbers, key=measure)
    assert all(measure(more) > 1.07 * measure(less) for less, more in pairwise(order)), exam.item
    exam.check(lambda text: list(map(int, re.findall(r"\d", text))) == order)


def absolute_depth(exam):
    exam.check_number(math.dist(eye(exam), spot(exam, 1)))


def absolute_distance(exam):
    exam.check_number(math.dist(spot(exam, 1), spot(exam, 2)))


def absolute_size(exam):
    exam.check_number(height(exam, 1) + height(exam, 2))


def box_3d(exam):
    camera = exam.shot().camera
    centre = camera.rotation @ (exam.survey.centre(exam.thing("object 1")) - camera.position)
    assert f"{exam.shot().field_deg:.0f}" == re.search(r"(\d+)°", exam.text)[1]
    exam.check(lambda text: math.dist(list(map(float, re.findall(NUMBER, text))), centre) < 0.2)


def relative_depth(exam):
    check_order(exam, range(1, 5), lambda number: math.dist(eye(exam), spot(exam, number)))


def relative_distance(exam):
    check_order(exam, range(2, 6), lambda number: math.dist(spot(exam, 1), spot(exam, number)))


def relative_size(exam):
    check_order(exam, range(1, 5), lambda number: height(exam, number))


def existence(exam):
    numbers = set(exam.things())  # A twin may have lost the thing.
    shown = [str(image + 1) for image, shot in enumerate(exam.shots) if numbers & set(shot.shown())]
    exam.check(lambda text: re.findall(r"\d", text) == shown)


def counting(exam):
    if side := re.search(r"your (left|right)\?", exam.text):
        start, faced, *others = (spot(exam, number) for number in range(1, 8))
        lefts = sum(turn_deg(faced - start, other - start) > 0 for other in others)
        exam.check_number(lefts if side[1] == "left" else len(others) - lefts, 0)
    else:
        shown = {number for shot in exam.shots for number in shot.shown()}
        text = exam.text.replace("people", "person")
        exam.check_number(sum(exam.survey.room.things[number].kind in text for number in shown), 0)


def relative_position(exam):
    check_direction(exam, north_of(exam), spot(exam, 2) - spot(exam, 1))


def heading(exam):
    """Return the way that object 1 faces, which some image must show at a good size."""
    thing = exam.thing("object 1")
    shots = (exam.shot(number) for number in range(len(exam.item.media)))
    assert max(np.ptp(shot.box(thing)[1::2]) for shot in shots if thing in shot.shown()) > 60
    return exam.survey.front(thing)


def view_identification(exam):
    check_direction(exam, north_of(exam), heading(exam))


def object_perspective(exam):
    check_direction(exam, heading(exam), spot(exam, 2) - spot(exam, 1))


def across_views(exam):
    start, end = (exam.survey.centre(one) for one in exam.things()[2:][:: 1 if "to reach" in exam.text else -1])
    check_direction(exam, north_of(exam), end - start)


def multi_step(exam):
    walks, path = int(re.search(r"make (\d) walks", exam.text)[1]), [1]
    spots = {number: spot(exam, number) for number in range(1, 8) if exam.outline(f"object {number}")}
    for _ in range(walks):
        path.append(min(spots.keys() - path, key=lambda number: math.dist(spots[path[-1]], spots[number])))
    check_direction(exam, spots[path[-1]] - spots[path[-2]], spots[2] - spots[path[-1]])


def check_that_the_images_are_tied(exam):
    """Each shares two things with the first, or with another that does."""
    shown = [set(shot.shown(20)) for shot in exam.shots]
    assert sum(len(one & other) >= 2 for one, other in combinations(shown, 2)) >= len(shown) - 1, exam.item


def check_everything(family, made):
    exam = Exam(made)
    assert len(exam.item.options) >= 4
    globals()[family](exam)
    FactChecker(exam, north_of(exam)).check_all()
    if family != "existence":
        check_that_the_images_are_tied(exam)


@pytest.mark.parametrize("level", [2, 3])
@pytest.mark.parametrize("family", OBJECT_FAMILIES)
def test_the_golds_and_steps_are_those_that_are_measured(family, level):
    for made in questions(family, level, 4):
        check_everything(family, made)


@pytest.mark.slow
@pytest.mark.parametrize("level", [2, 3])
@pytest.mark.parametrize("family", [family for family in OBJECT_FAMILIES if family not in WITHOUT_TWINS])
def test_the_golds_and_steps_of_twins_are_those_that_are_measured(family, level):
    for twin in twins(family, level, 2):
        check_everything(family, twin)


@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize("family", WITHOUT_TWINS)
def test_a_question_about_heights_has_no_twin(family, level):
    assert not any(made.twin() for made in questions(family, level, 4))


@pytest.mark.parametrize("level", [2, 3])
def test_one_view_is_too_few(level):
    room = scene_of("gold-0")
    photo = Scene("photo", room.views[:1], room.things)
    assert [family for family in OBJECT_FAMILIES if ask(photo, FAMILIES[family], level=level)] == []


def test_the_true_order_is_not_the_most_central_of_the_options():
    """Orders that are all made from the true one would lie around it."""

    def exchanges(first, second):
        return sum(second.index(one) > second.index(other) for one, other in combinations(first, 2))

    is_central = Counter()
    for turn in range(200):
        item = ask(scene_of("gold-0"), FAMILIES["relative_depth"], level=3, turn=turn).item
        orders = {label: text.split(", ") for label, text in item.options.items()}
        central = min(orders, key=lambda label: sum(exchanges(orders[label], other) for other in orders.values()))
        is_central[central == item.gold] += 1
    assert is_central[True] / is_central.total() == pytest.approx(1 / 8, abs=0.06)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (findings.Facing("it", 40), "It faces 40° to the left of straight ahead, seen from above."),
        (findings.LineOnMap("a", "b", -100), "The line from a to b points 100° to the right of straight ahead."),
        (findings.FromNorth(45), "That is 315° clockwise from north."),
        (findings.FromNorth(-450), "That is 90° clockwise from north."),
        (findings.InImages("it", ()), "It is in none of the pictures."),
        (findings.InImages("it", (1, 3)), "It is in picture 1 and picture 3."),
    ],
)
def test_a_step_says_what_it_holds(step, words):
    assert in_words([step]) == words
