"""Mazes, read back from their pixels and solved again by a flood fill."""

import re
from collections import Counter
from itertools import groupby, pairwise, product
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.registry import LEVELS
from spatial_tasks.generate.rendered import rendered_questions
from spatial_tasks.generate.stream import ask
from spatial_tasks.generate.world import frame_times
from support.surveying import find_text

WAYS = {-1j: "up", 1j: "down", -1: "left", 1: "right"}


def asked(family, level, count, frames=32):
    scenes = (SimpleNamespace(id=f"maze-{number}", frames=frames) for number in range(count))
    return [made for scene in scenes if (made := ask(scene, FAMILIES[family], level=level))]


def levelled(image, first_step):
    """Turn an image as its first worked step says, if it says so. Only then can its squares be found."""
    return image.rotate(-getattr(first_step, "clockwise_deg", 0), fillcolor="white")


def frames_of(made, frames=32):
    [visual] = made.drawings.values()
    images = (
        [levelled(visual.draw(), made.draft.steps[0])]
        if hasattr(visual, "draw")
        else map(visual.draw_at, frame_times(frames))
    )
    return [np.asarray(image) for image in images]


def overlaid(frames):
    whole = frames[0]
    for frame in frames[1:]:
        whole = cv2.max(whole, frame)
    return whole


class MazeReading:
    """A maze in an image. A square is a complex number: its column, and its row as the imaginary part."""

    def __init__(self, made, image):
        columns, rows = map(int, re.search(r"(\d+) by (\d+) squares", made.item.question).groups())
        self.question, self.squares = (
            made.item.question,
            {complex(*one) for one in product(range(columns), range(rows))},
        )
        red = cv2.inRange(image, (120, 20, 10), (180, 60, 50)) > 0
        left, top, width, _ = cv2.boundingRect(red.astype(np.uint8))
        self.side = round((width - 6) / columns)
        assert abs(width - 6 - columns * self.side) <= 2, "The rows are not level."
        self.corner = complex(left + 3, top + 3)
        self.open = {pair for pair in self.pairs() if not red[self.pixel(sum(pair) / 2)]}
        self.marks = {"S": self.find(image, "S", (120, 230, 120))}
        for mark in sorted(re.findall(r"point (\d)", str(made.item.options))) or "G":
            self.marks[mark] = self.find(image, mark, (0, 255, 255))

    def pairs(self):
        return {frozenset((one, one + way)) for one in self.squares for way in WAYS if one + way in self.squares}

    def pixel(self, place):
        at = self.corner + (place + 0.5 + 0.5j) * self.side
        return round(at.imag), round(at.real)

    def find(self, image, mark, colour):
        """Return the square whose disc has this colour, and looks most like the mark."""
        discs = [one for one in self.squares if tuple(image[self.pixel(one + 8.6 / self.side)]) == colour]
        cut = [image[y - 14 : y + 14, x - 14 : x + 14] for y, x in map(self.pixel, discs)]
        return discs[int(find_text(np.hstack(cut), mark, 20, colour)[0] // 28)]

    def routes(self, passages):
        """Return up to two shortest routes to each square that can be reached."""
        found = {self.marks["S"]: [[self.marks["S"]]]}
        front = list(found)
        while front:
            new = {}
            for square, way in product(front, WAYS):
                if frozenset((square, square + way)) in passages and square + way not in found:
                    new.setdefault(square + way, []).extend([*route, square + way] for route in found[square][:2])
            found |= new
            front = list(new)
        return {mark: found[square] for mark, square in self.marks.items() if square in found and mark != "S"}

    def is_settled_by(self, frames, reach):
        """Tell whether the answer follows from the places of walls that a frame lights as far as `reach` squares."""
        lit = np.dstack([frame[..., 1] > 0 for frame in frames])

        def is_seen(middle, ways, far):
            return np.all([lit[self.pixel(middle + far * way)] for way in ways], axis=0).any()

        if not all(is_seen(square, WAYS, reach) for square in self.marks.values()):
            return False
        around = [np.exp(1j * np.pi * eighth / 4) for eighth in range(8)]
        unseen = {pair for pair in self.pairs() if not is_seen(sum(pair) / 2, around, reach)}
        fewest, most = self.routes(self.open - unseen), self.routes(self.open | unseen)
        if "point" in self.question or "G" not in fewest:
            return fewest.keys() == most.keys()
        return fewest == most if "turn" in self.question else len(fewest["G"][0]) == len(most["G"][0])


def check(made, reading):
    [(goal, [route])] = reading.routes(reading.open).items()
    ways = [after - before for before, after in pairwise(route)]
    turns = Counter(after / before for before, after in pairwise(ways))
    left, right, text = turns[-1j], turns[1j], made.item.question
    totals = {"own left": left, "own right": right, "turns": left + right, "steps": len(ways)}
    answer = next((str(total) for words, total in totals.items() if words in text), f"point {goal}")
    assert made.item.options[made.item.gold] == answer

    start, end, followed, *rest = (step for step in made.draft.steps if not hasattr(step, "clockwise_deg"))
    assert [complex(one.column - 1, one.row - 1) for one in (start, end)] == [route[0], route[-1]]
    assert followed.legs == [(len(list(steps)), WAYS[way]) for way, steps in groupby(ways)]
    assert followed.goal == end.mark and end.mark.endswith(goal)
    assert rest == ([(len(ways), left + right, left, right)] if goal == "G" else [])
    assert made.reasoning.count("\n") == len(made.draft.steps)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("family", ["maze", "maze_in_the_dark"])
def test_a_maze_and_its_twin_have_the_golds_and_steps_that_their_pixels_give(family, level):
    questions = asked(family, level, 8)
    assert len({one.item.question.split(". ")[-1] for one in questions}) >= 3
    for made in questions:
        assert len(made.item.options) == (8 if (family, level) == ("maze", 3) else 3 + level)
        readings = [MazeReading(one, overlaid(frames_of(one))) for one in (made, made.twin())]
        check(made, readings[0])
        check(made.twin(), readings[1])
        assert len(readings[0].open - readings[1].open) == len(readings[1].open - readings[0].open) == 1
        assert readings[0].marks == readings[1].marks


@pytest.mark.parametrize("level", LEVELS)
def test_frames_suffice_only_if_they_show_every_wall_that_matters(level):
    told = Counter()
    for made in asked("maze_in_the_dark", level, 3):
        frames = frames_of(made)
        assert frames[0].shape == (384, 512, 3) and max((frame[..., 1] > 0).mean() for frame in frames) < 0.33
        reading = MazeReading(made, overlaid(frames))
        for count in (1, 6, 12, 16, 32):
            suffices = made.is_answerable_from(count)
            told[suffices] += 1
            # The family's own reach lies between these two.
            assert reading.is_settled_by(frames_of(made, count), reach=0.25 if suffices else 0.48) == suffices
    assert min(told[True], told[False]) >= 3


def test_the_hardest_maze_has_adjacent_options_and_fits_a_thousand_pixels():
    questions = asked("maze", 3, 4)
    assert questions
    for made in questions:
        gaps = set(np.diff(sorted(map(int, made.item.options.values()))))
        assert gaps == ({1} if "turns" in made.item.question else {2})
        assert max(frames_of(made)[0].shape) <= 1000


def test_there_is_no_question_where_the_clip_has_too_few_frames():
    assert not asked("maze_in_the_dark", 2, 4, frames=4)


def test_the_nearest_point_is_no_likelier_than_another_to_be_the_one_that_is_reached():
    questions = [made for made in asked("maze", 1, 240) if "point" in made.item.question]
    nearest = 0
    for made in questions:
        marks = MazeReading(made, *frames_of(made)).marks
        guess = min("1234", key=lambda mark: abs(marks[mark] - marks["S"]))
        nearest += made.item.options[made.item.gold] == f"point {guess}"
    assert len(questions) > 60 and 0.12 < nearest / len(questions) < 0.38


def test_the_video_is_made_for_real_clips():
    families = {"maze_in_the_dark": FAMILIES["maze_in_the_dark"]}
    made, twin = rendered_questions("dark", families, [0], per_scene=1, turns=1, twins=True)
    assert made.item.media[0].endswith(".mp4") and made.item.gold != twin.item.gold
    assert len({video.mp4() for one in (made, twin) for video in one.drawings.values()}) == 2
