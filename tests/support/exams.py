"""A generated question as a model gets it, with what it takes to answer it again from the room's depths and masks."""

import math
import re
from functools import cache

import numpy as np
import pytest

from support.surveying import find_tag, survey

NUMBER = r"-?\d+(?:\.\d+)?"


@cache
def scene_of(name):
    return survey(name).room.scene()


class Exam:
    """A question as a model gets it, beside the survey of its room."""

    def __init__(self, made):
        self.item, self.text, self.survey = made.item, made.item.question, survey(made.item.cluster)
        self._drawings = list(made.drawings.values())

    def image(self, number=0):
        return self._drawings[number].draw()

    def shot(self, number=0):
        return self.survey.shots[int(re.search(r"view-(\d)", self.item.media[number])[1])]

    def thing(self, words):
        """Return the thing of a name, or the one whose mask starts where a number's tag ends."""
        if not words.startswith("object"):
            [number] = (n for n, thing in enumerate(self.survey.room.things) if thing.name == words)
            return number
        corner, shot = find_tag(self.image(), words[-1]) + np.array([-11, 11]), self.shot()
        return min(shot.shown(20), key=lambda n: math.dist(np.maximum(shot.box(n)[:2], (0, 22)), corner))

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
