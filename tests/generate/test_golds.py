"""Each family's questions, answered again from their words, their pixels, and the rooms' depths and masks."""

import json
import math
import re

import cv2
import numpy as np
import pytest

from spatial_tasks.benchmarks.fresh import Fresh
from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.rooms.furniture import MODELS, PAINTS
from spatial_tasks.generate.stream import ask
from support.exams import NUMBER, OBJECT_FAMILIES, WITHOUT_TWINS, Exam, scene_of, twins
from support.fact_checks import FactChecker
from support.surveying import STEP, chain_in, find_rings, find_tag, find_text, panels, survey, turn_deg

ROOMS = [f"gold-{number}" for number in range(8)]


def absolute_depth(exam):
    exam.check_number(math.dist(exam.shot().camera.position, *exam.centres()))


def absolute_distance(exam):
    exam.check_number(math.dist(*exam.centres()), 0.1)


def absolute_size(exam):
    exam.check_number(exam.survey.height(*exam.things()))


def box_3d(exam):
    [number], camera = exam.things(), exam.shot().camera
    centre = camera.rotation @ (exam.survey.centre(number) - camera.position)
    measured = [*centre, *exam.survey.footprint(number)[1], exam.survey.height(number)]
    exam.check(lambda text: np.allclose(list(map(float, re.findall(r"-?\d+\.\d+", text))), measured, atol=0.2))


def relative_depth(exam):
    exam.check_comparison(lambda number: np.median(exam.shot().depth[exam.shot().mask == number]), "closer|nearer")


def relative_distance(exam):
    [third] = exam.things(re.search(r"(?:to|from) (.*?)(?: than|[?.])", exam.text)[1])
    exam.check_comparison(lambda number: math.dist(*map(exam.survey.centre, (number, third))), "closer|nearer")


def relative_size(exam):
    exam.check_comparison(exam.survey.height, "less|smaller")


def kinds_in(exam):
    return [exam.survey.room.things[number].kind for number in exam.shot().shown()]


def existence(exam):
    exam.check(lambda text: any(re.search(rf"an? {kind}\b", text) for kind in kinds_in(exam)))


def counting(exam):
    exam.check_number(sum(f"{kind}" in exam.text.replace("people", "person") for kind in kinds_in(exam)), 0)


def relative_position(exam):
    asked, other = exam.things()[:: -1 if "which side of" in exam.text else 1]
    exam.check_side(90 * np.sign(exam.shot().box(other)[0] - exam.shot().box(asked)[0]))


def view_identification(exam):
    [number], camera = exam.things(), exam.shot().camera
    turn = turn_deg(exam.survey.centre(number) - camera.position, exam.survey.front(number))
    exam.check(lambda text: ("away", "left", "towards", "right")[round(turn / 90) % 4] in text)


def object_perspective(exam):
    own, other = exam.centres()
    exam.check_side(turn_deg(exam.survey.front(exam.things()[0]), other - own))


def across_views(exam):
    start, faced, target = exam.centres()
    shown = [[number in exam.shot(image).shown() for number in exam.things()] for image in (0, 1)]
    assert sorted(shown) == [[False, True, True], [True, True, False]]
    exam.check_side(turn_deg(faced - start, target - start))


def multi_step(exam):
    start, *pair, target = exam.centres()
    faced, other = sorted(pair, key=lambda one: math.dist(start, one), reverse="farther" in exam.text)
    assert turn_deg(faced - start, target - start) * turn_deg(other - start, target - start) < 0
    exam.check_side(turn_deg(faced - start, target - start))


def camera_intrinsics(exam):
    if len(exam.item.media) == 1:
        exam.check_number(exam.shot().focal if "focal" in exam.text else exam.shot().field_deg, 0.02)
    else:
        is_first = (exam.shot(0).focal < exam.shot(1).focal) == bool(re.search("wider|shorter", exam.text))
        exam.check(lambda text: ("first" in text) == is_first)


def camera_extrinsics(exam):
    first, second = exam.shot(0), exam.shot(1)
    turn, _, right, ahead = first.step_to(second)

    def is_right(text):
        if matrix := re.search(r"\[\[.*\]\]", text):
            rotation, shift = np.hsplit(np.array(json.loads(matrix[0])), [3])
            said = [turn_deg((0, 1), first.level @ rotation[2]), *(first.level @ (-rotation.T @ shift)[:, 0])[:2]]
        else:
            signs = [-1 if words in text else 1 for words in ("m back", "m to the left", "° to the right")]
            said = (np.array(re.findall(NUMBER, text), float) * signs)[::-1]
        return abs((said[0] - turn + 180) % 360 - 180) < 20 and math.dist(said[1:], (right, ahead)) < 1.5

    if isinstance(exam.item.gold, str):
        exam.check(is_right)
    else:
        exam.check_number(abs(turn) if exam.item.unit == "deg" else math.hypot(right, ahead), 0.2)


def camera_motion(exam):
    step = np.divide(exam.shot(0).step_to(exam.shot(1)), (15, 10, 0.7, 0.7))
    words = (
        ("turn to the right", "turn to the left"),
        ("down", "up"),
        ("sideways to the left", "sideways to the right"),
    )
    way = np.abs(step).argmax()
    exam.check(lambda text: (*words, ("backward", "forward"))[way][int(step[way] > 0)] in text)


def homography(exam):
    first, second = (np.asarray(exam.image(number)) for number in (0, 1))

    def is_right(text):
        warped = cv2.warpPerspective(first, np.array(json.loads(re.search(r"\[\[.*\]\]", text)[0])), (640, 480))
        return cv2.absdiff(warped, second).mean() < 4

    exam.check(is_right)


def point_tracking(exam):
    def in_the_room(image):
        """Find the view under the marks, and the point that each ring shows."""
        views, marked = scene_of(exam.item.cluster).views, np.asarray(image)
        number = min(range(len(views)), key=lambda n: cv2.absdiff(np.asarray(views[n].image), marked).mean())
        shot, rings = exam.survey.shots[number], find_rings(image)
        return rings, shot.points[
            tuple((rings // STEP).astype(int).T[::-1])
        ] @ shot.camera.rotation + shot.camera.position

    (_, [point]), (rings, points) = in_the_room(exam.image(0)), in_the_room(second := exam.image(1))
    misses = np.linalg.norm(points - point, axis=1)
    assert len(rings) == 4 and misses.min() < 0.12

    def is_right(text):
        tag = find_tag(second, re.search(r"point (\d)", text)[1]) + np.array([-18, 14])
        return np.linalg.norm(rings - tag, axis=1).argmin() == misses.argmin()

    exam.check(is_right)


def spatial_map(exam):
    image, names = exam.image(), [exam.survey.room.things[number].name for number in exam.things()]
    places = [find_text(image, name.removeprefix("the "), 17) - (0, 19) for name in names]
    assert all(image.getpixel(tuple(place)) == (0, 0, 0) for place in places)
    if exam.item.kind == "count":
        _, _, sizes, middles = cv2.connectedComponentsWithStats(255 - np.asarray(image)[..., 0] // 128 * 255)
        dots = middles[(sizes[:, 2] == 15) & (sizes[:, 3] == 15) & (sizes[:, 4] > 150)]
        way = {"north": (0, -1), "south": (0, 1), "east": (1, 0), "west": (-1, 0)}[
            re.search(r"farther (\w+)", exam.text)[1]
        ]
        exam.check_number(((dots - places[0]) @ way > 5).sum(), 0)
    else:
        x, y = (places[1] - places[0]) * (1 if "From the" in exam.text else -1)
        exam.check(lambda text: ("north" if y < 0 else "south") + ("east" if x > 0 else "west") in text)


def view_matching(exam):
    plans, shot = panels(exam.image(1), [f"plan {letter}" for letter in "PQRS"], 300), exam.shot()
    discs = (np.asarray(plans["plan P"]) == (0, 255, 255)).all(axis=-1).astype(np.uint8)
    numbers = range(1, 1 + (cv2.connectedComponentsWithStats(discs)[2][1:, 4] > 200).sum())
    seen = [(shot.points[shot.mask == exam.thing(f"object {n}")] @ shot.level.T).mean(axis=0) for n in numbers]

    def miss(plan):
        drawn = np.array([find_tag(plan, number) for number in numbers]) * (1, -1)
        one, other = (points - points.mean(axis=0) for points in (drawn, np.array(seen)[:, :2]))
        return np.linalg.norm(one / np.linalg.norm(one) - other / np.linalg.norm(other))

    best = min(plans, key=lambda title: miss(plans[title]))
    assert miss(plans[best]) < 0.25
    exam.check(lambda text: best in text)


def figures_in(exam, read):
    found = panels(exam.image(), ["reference", *(f"figure {number}" for number in range(1, 5))], 230)
    return {title: read(panel) for title, panel in found.items()}


def rotation_2d(exam):
    grids = figures_in(exam, lambda panel: np.asarray(panel)[43:200:48, 43:200:48])
    turned = [np.rot90(grids["reference"], turns) for turns in (1, 2, 3)]
    exam.check(lambda text: any((grids[re.search(r"figure \d", text)[0]] == one).all() for one in turned))


def rotation_3d(exam):
    chains = figures_in(exam, chain_in)
    exam.check(lambda text: chains[re.search(r"figure \d", text)[0]] == chains["reference"])


@pytest.mark.parametrize("family", Fresh.recipe.families)
def test_a_family_has_the_golds_that_are_measured(family):
    turns = 1 if family.startswith("rotation") else 2
    asked = [
        made for name in ROOMS for turn in range(turns) if (made := ask(scene_of(name), FAMILIES[family], turn=turn))
    ]
    assert len(asked) >= 4
    for made in asked:
        globals()[family](exam := Exam(made))
        if family in OBJECT_FAMILIES:
            FactChecker(exam).check_all()


@pytest.mark.slow
@pytest.mark.parametrize("family", [family for family in OBJECT_FAMILIES if family not in WITHOUT_TWINS])
def test_a_twin_has_the_gold_and_the_steps_that_are_measured(family):
    for twin in twins(family, 1, 2):
        globals()[family](exam := Exam(twin))
        FactChecker(exam).check_all()


def test_what_is_clear_is_large_and_has_its_colour_and_what_is_absent_has_no_pixel():
    for name in ROOMS[:3]:
        things = survey(name).room.things
        for view, shot in zip(scene_of(name).views, survey(name).shots, strict=True):
            assert {things[number] for number in shot.shown()} <= set(view.seen)
            pixels = np.asarray(view.image)[1::STEP, 1::STEP].astype(float)
            for thing in view.clear:
                own = pixels[shot.mask == things.index(thing)]
                [paint] = (np.array(colour) for word, colour in PAINTS.items() if word in thing.name.split())
                is_painted = own @ paint / np.linalg.norm(own, axis=1) / np.linalg.norm(paint) > 0.995
                assert (
                    is_painted.sum() * STEP**2 > 40
                    and np.ptp(shot.box(things.index(thing)).reshape(2, 2), axis=0).max() > 28
                )


def test_the_floor_tiles_have_the_size_that_questions_give():
    for name in ROOMS[:4]:
        view, shot = scene_of(name).views[0], survey(name).shots[0]
        points = shot.points @ shot.camera.rotation + shot.camera.position
        on_floor = (shot.mask < 0) & (points[..., 2] < 0.001)
        grey = np.asarray(view.image.convert("L"))[1::STEP, 1::STEP][on_floor]
        fits = {
            cm: abs(np.corrcoef(np.floor(points[on_floor][:, :2] * 100 / cm).sum(axis=1) % 2, grey)[0, 1])
            for cm in range(30, 100, 5)
        }
        assert f" {max(fits, key=fits.get)} cm " in view.scale_cue


def test_things_have_their_true_heights():
    heights = {model.kind: model.size[2] for model in MODELS}
    known = {"chair": 0.9, "person": 1.75, "table": 0.75, "washing machine": 0.85, "piano": 1.25, "toilet": 0.8}
    assert len(heights) >= 15 and {kind: heights[kind] for kind in known} == pytest.approx(known, rel=0.05)
