"""Mazes, in one image or under a moving light.

A maze is first grown with no route through it. Each option is the answer if one of its walls is taken out, and which
one is drawn last. So the places of the marks say nothing, and the twin has one wall moved.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import groupby, pairwise
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image

from spatial_tasks.generate.clips import FRAME_SIZE, SceneClip
from spatial_tasks.generate.drafts import Draft, Solution, choice, sentences, shuffled
from spatial_tasks.generate.drawing import Drawing, Filming, Visual
from spatial_tasks.generate.filming import WorkedAnswer
from spatial_tasks.generate.maze import MARK_RADIUS_PX, START, GridSquare, Maze, MazeGrid, grown_apart
from spatial_tasks.generate.moving_light import MovingLight
from spatial_tasks.generate.registry import Need, family
from spatial_tasks.generate.steps import Fact
from spatial_tasks.generate.world import Scene

_GOAL = "G"
_WAYS = {(-1, 0): "up", (0, 1): "right", (1, 0): "down", (0, -1): "left"}
_CLOCKWISE = list(_WAYS.values())
_RULES = "A step crosses one side of a square into the next square, and never crosses a red wall."
_TRIES = 12


class _MazeLevel(NamedTuple):
    grid: MazeGrid
    options: int
    steps: range
    """How long the route may be."""
    counts_one_side: bool = False
    """Whether only the turns to the left, or to the right, are counted."""
    is_askew: bool = False
    square_px: int = 42
    is_exacting: bool = False
    """Whether it always asks for a total, and has no gap between its options that a total could fall in."""


class _DarkLevel(NamedTuple):
    maze: _MazeLevel
    sweeps: int
    """How often the light crosses the frame."""
    radius_px: int


class Levelled(NamedTuple):
    clockwise_deg: int

    def words(self) -> str:
        way = "clockwise" if self.clockwise_deg > 0 else "anticlockwise"
        return f"Turn the picture {abs(self.clockwise_deg)}° {way}, so that the rows are level."


class MarkedSquare(NamedTuple):
    mark: str
    row: int
    column: int
    """Both count from 1."""

    def words(self) -> str:
        return f"{self.mark} is in row {self.row} from the top and column {self.column} from the left."


class MazeRoute(NamedTuple):
    goal: str
    legs: Sequence[tuple[int, str]]
    """The steps of each, and its way in the image."""

    def words(self) -> str:
        legs = ", ".join(f"{steps} {way}" for steps, way in self.legs)
        return f"The shortest route from {START} to {self.goal} goes {legs}."


class RouteTotals(NamedTuple):
    steps: int
    turns: int
    left_turns: int
    right_turns: int

    def words(self) -> str:
        return (
            f"Its steps add up to {self.steps}, and its turns to {self.turns}: "
            f"{self.left_turns} to the walker's left and {self.right_turns} to the right."
        )


class _MazeForm(NamedTuple):
    text: str
    goals: Sequence[str]
    """The marks other than the start."""
    answer: Callable[[str, Sequence[GridSquare]], WorkedAnswer]
    """Takes the goal that is reached, and the route to it."""
    rests_on: Callable[[Maze], object]
    """Where two mazes agree in this, they have one answer, and so has any that has some of the walls of each."""
    stride: int = 1
    """How far apart two totals are at least. The steps between two squares are always even, or always odd."""


class _Riddle(NamedTuple):
    form: _MazeForm
    mazes: Sequence[tuple[Maze, WorkedAnswer]]
    """One for each option, in random order."""

    def asked(
        self, opening: str, show: Callable[[Maze], Visual], random: Random, first_steps: Sequence[Fact] = ()
    ) -> Draft:
        def solutions() -> Iterator[Solution]:
            return (Solution(answer.value, [show(one)], [*first_steps, *answer.steps]) for one, answer in self.mazes)

        first = next(solutions())
        right, *wrong = (str(answer.value) for _, answer in self.mazes)
        draft = choice(random, sentences(opening, _RULES, self.form.text), first.images, right=right, wrong=wrong)
        return draft.solved(first.steps, solutions)


@family(
    "Planning",
    needs=Need.NOTHING,
    levels=(
        _MazeLevel(MazeGrid(6, 6), 4, range(6, 22)),
        _MazeLevel(MazeGrid(12, 12), 5, range(16, 48)),
        _MazeLevel(
            MazeGrid(27, 27), 8, range(110, 300), counts_one_side=True, is_askew=True, square_px=28, is_exacting=True
        ),
    ),
    only_by_name=True,
)
def maze(scene: Scene, random: Random, level: _MazeLevel) -> Draft | None:
    """Which point of a maze can be reached, or how many steps or turns the shortest route has."""
    if not (riddle := _riddle(level, random)):
        return None
    size = ((level.grid.columns + 1) * level.square_px, (level.grid.rows + 1) * level.square_px)
    opening = f"The picture shows a maze of {level.grid.columns} by {level.grid.rows} squares from above."
    askew_deg = random.choice((-1, 1)) * random.randint(12, 18) if level.is_askew else 0

    def drawn(one: Maze) -> Drawing:
        return Drawing(
            lambda: one.image(size).rotate(askew_deg, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
        )

    return riddle.asked(opening, drawn, random, [Levelled(askew_deg)] if askew_deg else [])


@family(
    "Planning",
    needs=Need.TIMES,
    levels=(
        _DarkLevel(_MazeLevel(MazeGrid(4, 6), 4, range(4, 18)), sweeps=2, radius_px=140),
        _DarkLevel(_MazeLevel(MazeGrid(6, 8), 5, range(6, 26)), sweeps=3, radius_px=104),
        _DarkLevel(_MazeLevel(MazeGrid(8, 11), 6, range(10, 36)), sweeps=4, radius_px=84),
    ),
)
def maze_in_the_dark(clip: SceneClip, random: Random, level: _DarkLevel) -> Draft | None:
    """The same, of a maze that no one frame shows."""
    if not (riddle := _riddle(level.maze, random)):
        return None
    light, grid = MovingLight.sweeping(level.sweeps, level.radius_px, random), level.maze.grid
    # It must hold for every option, or those whose walls are easier to see would be the gold more often.
    if not all(_can_be_solved(one, riddle.form, light, clip.frames) for one, _ in riddle.mazes):
        return None

    def filmed(one: Maze) -> Filming:
        whole = cache(partial(one.image, FRAME_SIZE))
        suffice = partial(_can_be_solved, one, riddle.form, light)
        return Filming(lambda seconds: light.on(whole(), seconds), clip.frames, suffice)

    opening = (
        f"A patch of light moves over a maze of {grid.columns} by {grid.rows} squares, which is seen from above and "
        "has a wall all round it. Neither the maze nor the camera moves."
    )
    return riddle.asked(opening, filmed, random)


def _can_be_solved(one: Maze, form: _MazeForm, light: MovingLight, frames: int) -> bool:
    """Tell whether the frames show every mark, and the answer is the same with walls in all unseen places or none.

    A wall's place is seen if one frame lights the middle half of it.
    """
    grid, places = one.grid, one.grid.passages
    if not light.shows(grid.pixels(np.array(list(one.marks.values())), FRAME_SIZE), MARK_RADIUS_PX, frames).all():
        return False
    are_seen = light.shows(grid.pixels(np.mean(places, axis=1), FRAME_SIZE), grid.side_px(FRAME_SIZE) / 4, frames)
    unseen = [place for place, is_seen in zip(places, are_seen, strict=True) if not is_seen]
    return form.rests_on(one.walled(unseen)) == form.rests_on(one) == form.rests_on(one.opened(unseen))


def _riddle(level: _MazeLevel, random: Random) -> _Riddle | None:
    form = _form(level, random)
    for _ in range(_TRIES):
        closed, doors = grown_apart(level.grid, _marks(level.grid, form.goals, random), random)
        ways = [(door, *closed.through(door)) for door in shuffled(random, doors)]
        fitting = {door: goal for door, goal, steps in ways if steps in level.steps}
        if set(fitting.values()) != set(form.goals):
            continue
        found: dict[str | float, tuple[Maze, WorkedAnswer]] = {}
        for door, goal in fitting.items():
            one = closed.opened([door])
            answer = form.answer(goal, one.route_to(goal))
            found.setdefault(answer.value, (one, answer))
        if len(found) >= level.options:
            values = _closest_together(list(found), level.options) if form.goals == [_GOAL] else list(found)
            if level.is_exacting and int(values[-1]) - int(values[0]) > form.stride * (level.options - 1):
                continue
            return _Riddle(form, shuffled(random, (found[value] for value in values)))
    return None


def _form(level: _MazeLevel, random: Random) -> _MazeForm:
    route = f"the shortest route from {START} to {_GOAL}"
    asked_for = random.choice(("steps", "turns") if level.is_exacting else ("point", "steps", "turns"))
    if asked_for == "point":
        asks = (f"Which numbered point can be reached from {START}?", f"To which point does a route lead from {START}?")
        numbers = [str(number + 1) for number in range(level.options)]
        return _MazeForm(random.choice(asks), numbers, _reached, Maze.reached)
    if asked_for == "steps":
        text = random.choice((f"How many steps does {route} take?", f"Count the steps of {route}."))
        return _MazeForm(text, [_GOAL], partial(_counted, "steps"), lambda one: one.steps_to(_GOAL), stride=2)
    ask, total = f"How many turns does {route} have?", "turns"
    if level.counts_one_side:
        side = random.choice(("left", "right"))
        ask, total = f"If you walk {route}, how many of your turns are to your own {side}?", f"{side}_turns"
    text = f"A turn is a change of direction between one step and the next. {ask}"
    return _MazeForm(text, [_GOAL], partial(_counted, total), lambda one: one.route_to(_GOAL))


def _marks(grid: MazeGrid, goals: Sequence[str], random: Random) -> Mapping[str, GridSquare]:
    """Put the goals at the edge, evenly spread along it, and the start inside."""
    edge = [square for square in grid.squares if len(grid.beside(square)) < 4]
    inside = [square for square in grid.squares if square not in edge]
    edge.sort(key=lambda square: np.arctan2(square[0] - (grid.rows - 1) / 2, square[1] - (grid.columns - 1) / 2))
    first = random.randrange(len(edge))
    places = [edge[first - number * len(edge) // len(goals)] for number in range(len(goals))]
    return {START: random.choice(inside), **dict(zip(goals, shuffled(random, places), strict=True))}


def _closest_together(values: Sequence[str | float], count: int) -> Sequence[str | float]:
    ordered = sorted(values, key=int)
    runs = (ordered[start : start + count] for start in range(len(ordered) - count + 1))
    return min(runs, key=lambda run: int(run[-1]) - int(run[0]))


def _reached(goal: str, route: Sequence[GridSquare]) -> WorkedAnswer:
    return WorkedAnswer(f"point {goal}", _followed(route, f"point {goal}"))


def _counted(total: str, goal: str, route: Sequence[GridSquare]) -> WorkedAnswer:
    """Answer with one of the `RouteTotals`."""
    ways = [_CLOCKWISE.index(way) for _, way in _legs(route)]
    turns = [(after - before) % 4 for before, after in pairwise(ways)]
    totals = RouteTotals(len(route) - 1, len(turns), left_turns=turns.count(3), right_turns=turns.count(1))
    return WorkedAnswer(str(getattr(totals, total)), [*_followed(route, goal), totals])


def _followed(route: Sequence[GridSquare], goal: str) -> list[Fact]:
    ends = {START: route[0], goal: route[-1]}
    marked = [MarkedSquare(name, row + 1, column + 1) for name, (row, column) in ends.items()]
    return [*marked, MazeRoute(goal, _legs(route))]


def _legs(route: Sequence[GridSquare]) -> list[tuple[int, str]]:
    ways = (_WAYS[after[0] - before[0], after[1] - before[1]] for before, after in pairwise(route))
    return [(len(list(steps)), way) for way, steps in groupby(ways)]
