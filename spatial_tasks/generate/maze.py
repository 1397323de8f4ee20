"""A maze on a grid of squares: how it is grown, solved and drawn."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations, product
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from spatial_tasks.generate.drawing import font
from spatial_tasks.generate.world import Array

START = "S"
MARK_RADIUS_PX = 14
_WALL, _FLOORS = (150, 40, 30), ((255, 255, 255), (228, 228, 228))
_START_COLOUR, _GOAL_COLOUR = (120, 230, 120), (0, 255, 255)
_BORDER_PX, _WALL_PX = 12, 6
_BRANCHING = 0.1
"""How often a corridor starts from an earlier square. With 0, a maze has few forks."""

GridSquare = tuple[int, int]
"""Its row and its column, from 0 at the top left."""
Passage = tuple[GridSquare, GridSquare]
"""Two squares side by side, the upper or the left one first."""


class MazeGrid(NamedTuple):
    rows: int
    columns: int

    @property
    def squares(self) -> list[GridSquare]:
        return list(product(range(self.rows), range(self.columns)))

    @property
    def passages(self) -> list[Passage]:
        """Every place where an inner wall could stand."""
        return [(one, other) for one in self.squares for other in self.beside(one) if one < other]

    def beside(self, square: GridSquare) -> list[GridSquare]:
        row, column = square
        around = ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1))
        return [one for one in around if 0 <= one[0] < self.rows and 0 <= one[1] < self.columns]

    def side_px(self, size: tuple[int, int]) -> int:
        """Return the side of a square, in an image of this size."""
        return min((size[0] - 2 * _BORDER_PX) // self.columns, (size[1] - 2 * _BORDER_PX) // self.rows)

    def pixels(self, places: Array, size: tuple[int, int]) -> Array:
        """Return the x and y of rows and columns. Whole ones are the middles of squares."""
        from_the_middle = places - (np.array(self) - 1) / 2
        return np.asarray(from_the_middle[..., ::-1] * self.side_px(size) + np.array(size) / 2)


@dataclass(frozen=True)
class Maze:
    grid: MazeGrid
    passages: frozenset[Passage]
    """Those that are open."""
    marks: Mapping[str, GridSquare]

    def opened(self, passages: Iterable[Passage]) -> "Maze":
        return replace(self, passages=self.passages.union(passages))

    def walled(self, passages: Iterable[Passage]) -> "Maze":
        return replace(self, passages=self.passages.difference(passages))

    def steps_to(self, mark: str) -> float:
        """Return the length of the shortest route from the start, which is infinite if there is none."""
        return float(self._steps_from_marks[START][self.marks[mark]])

    def through(self, door: Passage) -> tuple[str, float]:
        """Return the mark that is nearest to the start by way of a wall's place, and how many steps that takes."""
        steps = self._steps_from_marks
        lengths = {
            mark: min(steps[START][one] + 1 + steps[mark][other] for one, other in permutations(door))
            for mark in steps
            if mark != START
        }
        nearest = min(lengths, key=lengths.__getitem__)
        return nearest, float(lengths[nearest])

    def reached(self) -> list[str]:
        """Return the other marks to which some route leads from the start."""
        return [mark for mark in self.marks if mark != START and math.isfinite(self.steps_to(mark))]

    def route_to(self, mark: str) -> list[GridSquare]:
        """Return the squares of the shortest route from the start. It is empty if there is none, or several tie."""
        there, back, length = self._steps_from_marks[START], self._steps_from_marks[mark], self.steps_to(mark)
        squares = [(row, column) for row, column in np.argwhere(there + back == length).tolist()]
        return sorted(squares, key=lambda square: there[square]) if len(squares) == length + 1 else []

    def image(self, size: tuple[int, int]) -> Image.Image:
        image = Image.new("RGB", size, "white")
        draw, half = ImageDraw.Draw(image), self.grid.side_px(size) / 2
        middles = {square: self.grid.pixels(np.array(square), size) for square in self.grid.squares}
        for square, middle in middles.items():
            draw.rectangle((*middle - half, *middle + half), _FLOORS[sum(square) % 2])
        for first, second in set(self.grid.passages) - self.passages:
            low, high = middles[second] - half, middles[first] + half
            draw.rectangle((*low - _WALL_PX / 2, *high + _WALL_PX / 2), _WALL)
        reach = half + _WALL_PX / 2
        draw.rectangle((*middles[min(middles)] - reach, *middles[max(middles)] + reach), None, _WALL, _WALL_PX)
        radius = min(MARK_RADIUS_PX, half - _WALL_PX / 2)
        for mark, square in self.marks.items():
            middle, colour = middles[square], _START_COLOUR if mark == START else _GOAL_COLOUR
            draw.ellipse((*middle - radius, *middle + radius), colour)
            draw.text(tuple(middle), mark, "black", font(20), anchor="mm")
        return image

    @cached_property
    def _steps_from_marks(self) -> dict[str, Array]:
        """For each mark, how many steps away each square is."""
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import dijkstra

        numbering, size = (self.grid.columns, 1), self.grid.rows * self.grid.columns
        ends = np.array(list(self.passages), int).reshape(-1, 2, 2) @ numbering
        graph = csr_matrix((np.ones(len(ends)), (ends[:, 0], ends[:, 1])), shape=(size, size))
        steps = dijkstra(graph, directed=False, indices=np.array(list(self.marks.values())) @ numbering)
        return dict(zip(self.marks, steps.reshape(-1, *self.grid), strict=True))


def grown_apart(grid: MazeGrid, marks: Mapping[str, GridSquare], random: Random) -> tuple[Maze, list[Passage]]:
    """Grow corridors from each mark, which fill the grid and never meet.

    Also return the doors: the walls that part the start's corridors from another mark's.
    """
    owners = {square: mark for mark, square in marks.items()}
    ends = {mark: [square] for mark, square in marks.items()}
    turns = [*marks, *[START] * (len(marks) // 2 - 1)]  # The start's corridors have to pass all of the others.
    passages = set()
    while any(ends.values()):
        for mark in turns:
            if step := _next_step(grid, ends[mark], owners, random):
                owners[step[1]] = mark
                ends[mark].append(step[1])
                passages.add((min(step), max(step)))
    doors = [passage for passage in grid.passages if [owners[square] for square in passage].count(START) == 1]
    return Maze(grid, frozenset(passages), marks), doors


def _next_step(
    grid: MazeGrid, ends: list[GridSquare], owners: Mapping[GridSquare, str], random: Random
) -> Sequence[GridSquare]:
    """Return one of the `ends` and a free square beside it. Ends that have none are dropped."""
    while ends:
        end = random.choice(ends) if random.random() < _BRANCHING else ends[-1]
        if free := [square for square in grid.beside(end) if square not in owners]:
            return end, random.choice(free)
        ends.remove(end)
    return ()
