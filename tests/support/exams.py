"""A generated question as a model gets it, with what it takes to answer it again from the room's depths and masks."""

import math
import re
from functools import cache, cached_property
from itertools import islice, product

import numpy as np
import pytest

from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.stream import TWIN_ENDING, ask
from support.surveying import Survey, read_tags, survey

NUMBER = r"-?\d+(?:\.\d+)?"

OBJECT_FAMILIES = (
    *("absolute_depth", "absolute_distance", "absolute_size", "box_3d"),
    *("relative_depth", "relative_distance", "relative_size"),
    *("existence", "counting", "relative_position", "view_identification"),
    *("object_perspective", "across_views", "multi_step"),
)
WITHOUT_TWINS = ("absolute_size", "relative_size")


@cache
def scene_of(name):
    return survey(name).room.scene()


def _asked(family, level):
    for turn, room in product(range(6), range(8)):
        if made := ask(scene_of(f"gold-{room}"), FAMILIES[family], level=level, turn=turn):
            yield made


def questions(family, level, number):
    found = list(islice(_asked(family, level), number))
    assert len(found) == number
    return found


def twins(family, level, number):
    """Return the first twins, after checking that each has its question's words and another gold."""
    pairs = ((made, twin) for made in _asked(family, level) if (twin := made.twin()))
    found = list(islice(pairs, number))
    assert len(found) == number
    for made, twin in found:
        assert (twin.item.question, twin.item.options) == (made.item.question, made.item.options)
        assert twin.item.gold != made.item.gold
    return [twin for _, twin in found]


class Exam:
    """A question as a model gets it, beside the survey of its room."""

    def __init__(self, made):
        self.item, self.text, self.steps = made.item, made.item.question, made.draft.steps
        self._drawings = list(made.drawings.values())
        self.survey = survey(made.item.cluster)
        view = self._drawings[0].view
        if made.item.id.endswith(TWIN_ENDING) and view:
            self.survey = Survey(view.photo.func.__self__)  # The changed room, which alone can draw the view.

    def image(self, number=0):
        return self._drawings[number].draw()

    def shot(self, number=0):
        return self.survey.shots[int(self._drawings[number].view.name.removeprefix("view-"))]

    @property
    def shots(self):
        return [self.shot(number) for number in range(len(self._drawings))]

    @cached_property
    def _tags(self):
        """For each digit, the first image that has a tag with it, and where."""
        found = {}
        for number, drawing in enumerate(self._drawings):
            if drawing.ending == "-outlined":
                found = {digit: (number, middle) for digit, middle in read_tags(drawing.draw()).items()} | found
        return found

    def outline(self, words):
        """Return the image that has a number's tag, and the thing whose mask starts where the tag ends."""
        if words[-1] not in self._tags:
            return None
        image, middle = self._tags[words[-1]]
        corner, shot = middle + np.array([-11, 11]), self.shot(image)
        return image, min(shot.shown(20), key=lambda n: math.dist(np.maximum(shot.box(n)[:2], (0, 22)), corner))

    def thing(self, words):
        """Return the thing of a name or a number."""
        if words.startswith("object"):
            return self.outline(words)[1]
        [number] = (n for n, thing in enumerate(self.survey.room.things) if thing.name == words)
        return number

    def things(self, text=None):
        names = "|".join(thing.name for thing in self.survey.room.things)
        return [self.thing(words) for words in re.findall(rf"object \d|{names}", (text or self.text).lower())]

    def centres(self):
        return [self.survey.centre(number) for number in self.things()]

    def check(self, is_right):
        """Check a closed question. `is_right` takes an option, or the last sentence of a yes/no question."""
        if self.item.options:
            assert [label for label, text in self.item.options.items() if is_right(text)] == [self.item.gold], self.item
        else:
            assert is_right(re.split(r"(?<=[a-z°])\. ", self.text)[-1]) == (self.item.gold == "yes"), self.item

    def check_number(self, measured, tolerance=0.08):
        if not isinstance(self.item.gold, str):
            assert self.item.gold == pytest.approx(measured, rel=tolerance), self.item
        else:
            without = r"within \d+%|object \d"
            self.check(
                lambda text: (
                    float(re.findall(NUMBER, re.sub(without, "", text))[-1]) == pytest.approx(measured, rel=tolerance)
                )
            )

    def check_side(self, turn_left_deg):
        assert 20 < abs(turn_left_deg) < 160, self.item
        self.check(lambda text: ("left" if turn_left_deg > 0 else "right") in text)

    def check_comparison(self, measure, less):
        pair = self.things(" ".join(self.item.options.values())) if self.item.options else self.things()
        if not self.item.options:
            third = self.things(re.search(r"(?:to|from) (.*?)(?: than|\?)", self.text.split(". ")[-1] + " to x?")[1])
            pair = [one for one in pair if one not in third][:: -1 if "Compared with" in self.text else 1]
        winner = (min if re.search(less, self.text) else max)(pair, key=measure)
        self.check(lambda text: (self.things(text) if self.item.options else pair)[0] == winner)
