"""Questions about clips, answered again from their words, and from the depths and masks of their frames."""

import itertools
import math
import re
from functools import cache

import numpy as np
import pytest

from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.registry import Need
from spatial_tasks.generate.rendered import scene_named
from spatial_tasks.generate.stream import about_the_frames, ask
from support.clip_surveying import ClipSurvey, clip_of, misfit

NUMBER = r"-?\d+(?:\.\d+)?"
LEVELS = [1, *(pytest.param(level, marks=pytest.mark.slow) for level in (2, 3))]
QUESTIONS, TWINS = 3, 1
"""The fewest that are checked of each family at each level."""
PLACE_M = 0.15
"""How far off a place may be, when it is measured from the sides of a thing that show."""

clip_named, survey_of = cache(scene_named), cache(ClipSurvey)


@pytest.fixture(scope="module", autouse=True)
def forget_the_clips():
    yield
    for kept in (clip_named, survey_of, pairs_of):
        kept.cache_clear()


@cache
def pairs_of(family, level):
    """Return some questions, each with its twin or None."""
    kind = "walk" if FAMILIES[family].needs is Need.WALK else "motion"
    found, asked = [], set()
    for number, turn in itertools.product(range(20), range(4)):
        made = ask(clip_named(f"gold-{kind}{level}-{number}"), FAMILIES[family], level=level, turn=turn)
        if made and made.subject not in asked:
            asked.add(made.subject)
            lacks_twins = sum(twin is not None for _, twin in found) < TWINS
            twin = made.twin() if lacks_twins else None
            if twin or len(found) < QUESTIONS:
                found.append((made, twin))
        if len(found) >= QUESTIONS and sum(twin is not None for _, twin in found) == TWINS:
            return found
    pytest.fail(f"{family} has too few questions or twins at level {level}.")


def questions_of(family, level):
    return [made for pair in pairs_of(family, level) for made in pair if made]


class ClipExam:
    """A question as a model gets it, with so many frames."""

    def __init__(self, made, frames=None):
        clip = clip_of(made).sampled(frames) if frames else clip_of(made)
        self.item, self.text = made.item, made.item.question
        self.options = list((self.item.options or {}).values())
        self.gold = self.item.options[self.item.gold] if self.options else self.item.gold
        self.survey = survey_of(clip)
        self.seconds_apart = float(re.search(rf"({NUMBER}) seconds apart", about_the_frames(clip.frames))[1])

    def things(self, text=None):
        """Return the names in a text, in their order."""
        return list(dict.fromkeys(re.findall("|".join(self.survey.names), (text or self.text).lower())))

    def check(self, is_true):
        assert [option for option in self.options if is_true(option)] == [self.gold], self.item.id

    def check_number(self, measured, within):
        """The gold must be near, and no other option as near."""
        values = {text: float(re.match(NUMBER, text)[0]) for text in self.options or [str(self.gold)]}
        assert min(values, key=lambda text: abs(values[text] - measured)) == str(self.gold), self.item.id
        to_a_rung = 0.1 if self.options else 0
        assert measured == pytest.approx(values[str(self.gold)], rel=within + to_a_rung), self.item.id


def appearance_order(exam):
    """A glimpse and a good look must give the same order."""
    for least_px in (1, 150):
        first = {name: exam.survey.frames_with(name, least_px)[0] for name in exam.things(exam.options[0])}
        exam.check(lambda text, first=first: (np.diff([first[name] for name in exam.things(text)]) > 0).all())


def counted(exam):
    kinds = exam.survey.kinds
    return [name for name, kind in kinds.items() if re.search(rf"\b{kind}e?s\b", exam.text)]


def walk_counting(exam):
    for least_px in (1, 150):
        number = sum(bool(exam.survey.frames_with(name, least_px)) for name in counted(exam))
        exam.check(str(number).__eq__)


def unseen_distance(exam):
    exam.check_number(exam.survey.metres_apart(*exam.things()), 0.04)


def unseen_direction(exam):
    towards = np.exp(1j * math.radians(exam.survey.bearing_deg(*exam.things())))
    ways = {"front": 1, "left": 1j, "back": -1, "right": -1j}
    off_deg = {text: abs(np.angle(towards / sum(map(ways.get, text.split())), deg=True)) for text in exam.options}
    exam.check(lambda text: off_deg[text] < 180 / len(exam.options) - 5)


def room_of(exam, name):
    return exam.survey.home.room_at(exam.survey.place(name))


def room_size(exam):
    exam.check_number(math.prod(exam.survey.home.sides(room_of(exam, *exam.things()))), 0.03)


def fastest(exam):
    """No straight line between two frames is longer than the path, and some are as long."""
    pairs = itertools.combinations(exam.survey.trail(*exam.things()).items(), 2)
    lines = [(abs(end - start), (last - first) * exam.seconds_apart) for (first, start), (last, end) in pairs]
    return max((metres - 0.02) / seconds for metres, seconds in lines if metres > 0.45)


def speed(exam):
    exam.check_number(fastest(exam), 0.08)


def displacement(exam):
    start, *_, end = exam.survey.trail(*exam.things()).values()
    exam.check_number(abs(end - start), 0.08)


def trajectory_shape(exam):
    places = list(exam.survey.trail(*exam.things()).values())
    misfits = {text: misfit(places, text) for text in exam.options}
    assert misfits[exam.gold] < 0.12
    exam.check(lambda text: misfits[text] <= 1.5 * misfits[exam.gold])


def start_of_the_route(exam):
    """Return the room, and the way to face in it."""
    home, first = exam.survey.home, exam.survey.frames[0]
    if not exam.things():
        return home.room_at(first.place), complex(round(first.heading.real), round(first.heading.imag))
    name = exam.things()[0]
    return room_of(exam, name), home.nearest_wall(room_of(exam, name), exam.survey.cloud(name))


def rooms_along(exam, route):
    return [room for room, _ in exam.survey.home.follow(*start_of_the_route(exam), route)]


def route_walked(exam):
    rooms = filter(None, (exam.survey.home.room_at(frame.place) for frame in exam.survey.frames))
    _, *entered = (room for room, _ in itertools.groupby(rooms))
    exam.check(lambda route: rooms_along(exam, route) == entered)


def route_planning(exam):
    """No wrong option so much as passes through the goal."""
    start, goal = (room_of(exam, name) for name in exam.things())
    exam.check(lambda route: goal in rooms_along(exam, route))
    assert rooms_along(exam, exam.gold).index(goal) + 1 == len(exam.gold.split(", "))
    assert exam.survey.home.fewest_doorways(start, goal) == len(exam.gold.split(", "))


SOLVERS = {
    solver.__name__: solver
    for solver in (
        *(appearance_order, walk_counting, unseen_distance, unseen_direction, room_size),
        *(speed, displacement, trajectory_shape, route_walked, route_planning),
    )
}


def first_appears(exam, name, frame):
    """A sliver may fall between the pixels of the coarse masks."""
    number, frame = exam.survey.names.index(name), int(frame) - 1
    first = exam.survey.frames_with(name)[0]
    assert first == frame or (first > frame and number in exam.survey.frames[frame].in_full().mask)


def shows(exam, name, frame):
    assert int(frame) - 1 in exam.survey.frames_with(name, 100)


def tally(exam, number):
    assert int(number) == sum(bool(exam.survey.frames_with(name)) for name in counted(exam))


def none_shows(exam, kind):
    assert kind in exam.text
    assert not any(exam.survey.frames_with(name) for name, own in exam.survey.kinds.items() if own == kind)


def from_above(exam, frame, places):
    origin = exam.survey.frames[int(frame) - 1]
    for entry in places.split("; "):
        what, right, ahead = re.fullmatch(rf"(.*) \(({NUMBER}), ({NUMBER})\)", entry).groups()
        said = origin.place + origin.heading * complex(float(ahead), -float(right))
        if found := re.fullmatch(r"doorway (\d)", what):  # It is a metre wide, and perhaps only a part of it showed.
            _, jambs = exam.survey.home.follow(*start_of_the_route(exam), exam.gold)[int(found[1]) - 1]
            assert np.abs(jambs - said).max() < 0.58
        else:
            name, _, frame = what.partition(" in frame ")
            assert abs(exam.survey.place(name, int(frame) - 1 if frame else None) - said) < PLACE_M + 0.05


def apart(exam, first, metres, second):
    assert float(metres) == pytest.approx(exam.survey.metres_apart(first, second), abs=PLACE_M + 0.05)


def bearing(exam, start, faced, target, degrees, side):
    said_deg = float(degrees) * {"left": 1, "right": -1}[side]
    assert abs(math.remainder(said_deg - exam.survey.bearing_deg(start, faced, target), 360)) < 4


def room_sides(exam, longer, shorter, area):
    sides = exam.survey.home.sides(room_of(exam, *exam.things()))
    assert [float(longer), float(shorter)] == pytest.approx(sides, abs=0.1)
    assert float(area) == pytest.approx(math.prod(sides), abs=0.9)


def travel(exam, first, last, seconds, name, metres):
    assert float(seconds) == pytest.approx((int(last) - int(first)) * exam.seconds_apart)
    start, end = (exam.survey.place(name, int(frame) - 1) for frame in (first, last))
    assert float(metres) == pytest.approx(abs(end - start), abs=PLACE_M)


def that_speed(exam, metres_a_second):
    assert float(metres_a_second) == pytest.approx(fastest(exam), rel=0.1)


def room_left(exam, room, wall):
    """The gold has been followed through the home, so the step must agree with it."""
    way = {"behind": "back"}.get(wall, wall.removeprefix("on the "))
    assert exam.gold.split(", ")[int(room) - 1] == way


def conclusion(exam, answer):
    if exam.options:
        assert answer == exam.gold
    else:
        assert float(re.match(NUMBER, answer)[0]) == exam.gold


STEPS = {
    r"(.*) first appears in frame (\d+)": first_appears,
    r"(.*) shows in frame (\d+)": shows,
    r"that makes (\d+)": tally,
    r"no frame shows any (.*)": none_shows,
    r"a map from above, in metres to the right and ahead of the camera of frame (\d+): (.*)": from_above,
    rf"(.*) is ({NUMBER}) m from (.*)": apart,
    r"at (.*), facing (.*), (.*) is (\d+)° to the (\w+)": bearing,
    rf"its room is ({NUMBER}) m by ({NUMBER}) m, which is about (\d+) square metres": room_sides,
    rf"from frame (\d+) to frame (\d+), which takes ({NUMBER}) s, (.*) ends up ({NUMBER}) m from where it was": travel,
    rf"that is about ({NUMBER}) m/s": that_speed,
    r"room (\d) of the route is left through the wall (.*)": room_left,
    r"so the answer is: (.*)": conclusion,
}


def test_every_family_about_a_home_has_a_solver():
    assert SOLVERS.keys() == {name for name, family in FAMILIES.items() if family.needs in (Need.WALK, Need.MOTION)}


@pytest.mark.parametrize("family", SOLVERS)
@pytest.mark.parametrize("level", LEVELS)
class TestEachFamily:
    def test_the_frames_give_the_gold_and_the_twins(self, family, level):
        for made in questions_of(family, level):
            SOLVERS[family](ClipExam(made))

    def test_a_wrong_gold_would_be_noticed(self, family, level):
        for made in questions_of(family, level):
            exam = ClipExam(made)
            for wrong in [text for text in exam.options if text != exam.gold] or [exam.gold * 1.2]:
                exam.gold = wrong
                with pytest.raises(AssertionError):
                    SOLVERS[family](exam)

    def test_the_frames_bear_out_every_step(self, family, level):
        for made in questions_of(family, level):
            assert made.draft.steps
            for line in made.reasoning.lower().splitlines():
                matches = ((re.fullmatch(rf"{pattern}\.", line), check) for pattern, check in STEPS.items())
                [(found, check)] = [(found, check) for found, check in matches if found]
                check(ClipExam(made), *found.groups())

    def test_a_twin_differs_only_as_claimed(self, family, level):
        for made, twin in pairs_of(family, level):
            if twin:
                assert (twin.item.question, twin.item.options) == (made.item.question, made.item.options)
                assert twin.item.gold != made.item.gold
                check = check_mirrored if family.startswith("route") else check_changed
                check(ClipExam(made), ClipExam(twin))

    def test_fewer_frames_that_are_said_to_suffice_give_the_gold(self, family, level):
        for made, frames in itertools.product(questions_of(family, level), (4, 8, 16)):
            if made.is_answerable_from(frames):
                SOLVERS[family](ClipExam(made, frames))


def check_mirrored(exam, twin):
    """Things are moved and turned but not mirrored themselves, so a plant's leaves differ."""
    pairs = list(zip(exam.survey.frames, twin.survey.frames, strict=True))
    assert np.mean([frame.mask == other.mask[:, ::-1] for frame, other in pairs]) > 0.99
    for frame, other in pairs:
        is_bare = (frame.mask < 0) & (other.mask[:, ::-1] < 0)
        assert np.mean(np.abs(frame.depth - other.depth[:, ::-1])[is_bare] < 0.01) > 0.995


def check_changed(exam, twin):
    """Where two masks or depths differ, the nearer thing is one that the other scene does not have there."""
    changed = set()
    for one, other in itertools.permutations((exam.survey, twin.survey)):
        for frame, its_own in zip(one.frames, other.frames, strict=True):
            assert (frame.place, frame.heading) == (its_own.place, its_own.heading)
            owners, others = np.array([*one.names, ""])[frame.mask], np.array([*other.names, ""])[its_own.mask]
            is_replaced = (frame.depth < its_own.depth + 1e-3) & (owners != others) & (frame.mask >= 0)
            changed |= set(owners[is_replaced | (frame.depth < its_own.depth - 0.05)])
    assert "" not in changed, "The home itself differs."
    family = exam.item.categories["family"]
    if family == "walk_counting":
        assert len(changed) == 1 and changed == set(counted(exam)) ^ set(counted(twin))
    elif family == "appearance_order":
        assert len(changed) == 2 and changed < set(exam.things(exam.gold))
    else:  # The last to be named has moved, or has changed places or tracks with one that is not named.
        assert len(changed) <= 2 and changed & set(exam.things()) == {exam.things()[-1]}


@pytest.mark.parametrize("level", LEVELS)
def test_few_frames_answer_few_questions(level):
    questions = [made for family in SOLVERS for made in questions_of(family, level)]
    shares = [np.mean([made.is_answerable_from(frames) for made in questions]) for frames in (4, 8, 16)]
    assert shares[0] < 0.25 and shares[1] < 0.6 and shares[2] > 0.3
    assert shares == sorted(shares)


def test_frames_that_skip_most_of_a_walk_do_not_show_that_it_has_none_of_a_kind():
    asked = (ask(clip_named("gold-walk1-0"), FAMILIES["walk_counting"], turn=turn) for turn in range(30))
    made = next(made for made in asked if made and made.item.options[made.item.gold] == "0")
    assert [made.is_answerable_from(frames) for frames in (1, 4, 32)] == [False, False, True]


@pytest.mark.parametrize("family", ["unseen_distance", "unseen_direction"])
@pytest.mark.parametrize("level", LEVELS)
def test_no_frame_shows_the_first_thing_with_the_last(family, level):
    for exam in map(ClipExam, questions_of(family, level)):
        first, *_, last = (exam.survey.frames_with(name) for name in exam.things())
        assert first and last and not set(first) & set(last)
