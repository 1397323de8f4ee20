"""Measure each fact in the worked steps about a room's things again, from its depths and masks."""

import math

import numpy as np
from pytest import approx

from support.surveying import turn_deg

METRES, DEGREES, FRONT_DEGREES = 0.15, 7, 12


def is_about(said_deg, measured_deg, within=DEGREES):
    return abs((said_deg - measured_deg + 180) % 360 - 180) < within


class FactChecker:
    """It has a method for each type of fact. `north` is the direction that a question's words give, if they do."""

    def __init__(self, exam, north=None):
        self.exam, self.survey, self.camera = exam, exam.survey, exam.shot().camera
        self.north, self.last_direction = north, None

    def check_all(self):
        assert self.exam.steps, self.exam.item
        for step in self.exam.steps:
            assert getattr(self, f"check_{type(step).__name__.lower()}")(step), (step, self.exam.item)

    def place(self, name):
        return self.camera.position if "camera" in name else self.survey.centre(self.exam.thing(name))

    def pixels(self, name, image):
        return (self.exam.shot(image - 1).mask == self.exam.thing(name)).sum()

    def check_acrosstheimage(self, step):
        left, _, right, _ = self.exam.shot().box(self.exam.thing(step.name))
        return step.share == approx((left + right) / 2 / 640, abs=0.04)

    def check_noneshown(self, step):
        return all(self.survey.room.things[number].kind != step.kind for number in self.exam.shot().shown())

    def check_inimages(self, step):
        return all(self.pixels(step.name, image) > 20 for image in step.images)

    def check_outlinedin(self, step):
        return self.exam.outline(step.name) == (step.image - 1, self.exam.thing(step.own_name))

    def check_landmarks(self, step):
        return all(self.pixels(name, image) > 20 for name in step.names for image in step.images)

    def check_counted(self, step):
        item = self.exam.item
        if item.kind == "yesno":
            return (f"exactly {step.number}?" in item.question) == (item.gold == "yes")
        return step.number == int(item.options[item.gold] if item.options else item.gold)

    def check_tallness(self, step):
        return step.metres == approx(self.survey.height(self.exam.thing(step.name)), abs=0.05)

    def check_footprint(self, step):
        return [step.length_m, step.width_m] == approx(self.survey.footprint(self.exam.thing(step.name))[1], abs=0.2)

    def check_incameraaxes(self, step):
        return math.dist(step.centre, self.camera.rotation @ (self.place(step.name) - self.camera.position)) < METRES

    def check_fromabove(self, step):
        ahead = complex(*self.camera.rotation[2, :2])
        for name, place in step.places.items():
            measured = complex(*(self.place(name) - self.camera.position)[:2]) / ahead * abs(ahead) * 1j
            if abs(complex(*place) - measured) > METRES:
                return False
        return True

    def check_apart(self, step):
        axes = 2 if "from above" in self.exam.text else 3
        return step.metres == approx(math.dist(*(self.place(name)[:axes] for name in step[:2])), abs=METRES)

    def check_nextstop(self, step):
        return self.check_apart(step)

    def check_facing(self, step):
        self.last_direction = self.survey.front(self.exam.thing(step.name))
        return is_about(step.left_deg, turn_deg(self.camera.rotation[2], self.last_direction), FRONT_DEGREES)

    def check_lineonmap(self, step):
        self.last_direction = self.place(step.end) - self.place(step.start)
        return is_about(step.left_deg, turn_deg(self.camera.rotation[2], self.last_direction))

    def check_fromnorth(self, step):
        return is_about(step.left_deg, turn_deg(self.north, self.last_direction), FRONT_DEGREES)

    def check_bearing(self, step):
        start, within = self.place(step.start), DEGREES
        if step.faced == "its own way":
            ahead, within = self.survey.front(self.exam.thing(step.start)), FRONT_DEGREES
        elif step.faced.startswith("away from "):
            ahead = start - self.place(step.faced.removeprefix("away from "))
        else:
            ahead = self.place(step.faced) - start
        return is_about(step.left_deg, turn_deg(ahead, np.subtract(self.place(step.target), start)), within)
