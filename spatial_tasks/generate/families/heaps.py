"""Exact totals over heaps of cubes, which are seen from their corners.

A series of heaps is made first, in which each differs from the last by one cube and has an answer that is greater by
one. Those answers are the options, and which heap is shown is drawn last. Its twin is its neighbour in the series.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spatial_tasks.generate.board_view import BoardView
from spatial_tasks.generate.cube_heap import BoardSquare, CubeHeap
from spatial_tasks.generate.drafts import Draft, Solution, choice, sentences, shuffled
from spatial_tasks.generate.drawing import Drawing
from spatial_tasks.generate.registry import Need, family
from spatial_tasks.generate.steps import Fact
from spatial_tasks.generate.world import Scene

_ONE_HEAP = "The four pictures show one heap of equal cubes from its four corners."
_OFF_THE_DIAGONAL_DEG = (3, 7)  # On it, far edges would line up with near ones. Far off it, walls would be slim.
_REPAIRS = 20
_WORTH_A_TRY = 0.5  # The least gain in roughness.


class _HeapLevel(NamedTuple):
    side: int
    tallest: int
    options: int

    @property
    def squares(self) -> list[BoardSquare]:
        return [(row, place) for row in range(self.side) for place in range(self.side)]


class SeenAcrossBoard(NamedTuple):
    image: int
    heading_deg: int
    """From the way that leads from the red edge to the blue one, anticlockwise as seen from above."""

    def words(self) -> str:
        edges = ("red and green", "green and blue", "blue and purple", "purple and red")[self.heading_deg // 90]
        return f"Picture {self.image} is taken from the corner between the {edges} edges."


class ColumnHeights(NamedTuple):
    heap: str
    rows: Sequence[Sequence[int]]

    def words(self) -> str:
        rows = "; ".join(" ".join(map(str, row)) for row in self.rows)
        return (
            f"In rows from the red edge, each from green to purple, the columns of {self.heap} are this high: {rows}."
        )


class TotalsOfRows(NamedTuple):
    counted: str
    totals: Sequence[int]

    def words(self) -> str:
        return f"Row by row, {self.counted} number {' + '.join(map(str, self.totals))} = {sum(self.totals)}."


class _ShownHeap(NamedTuple):
    name: str
    heap: CubeHeap
    level: _HeapLevel
    views: Sequence[BoardView]

    def settled(self, random: Random) -> "_ShownHeap | None":
        """Raise hidden columns, and lower those whose feet are hidden, until the images settle every height."""
        heap = self.heap
        for _ in range(_REPAIRS):
            if not (squares := heap.unsettled(self.views)):
                return self._replace(heap=heap)
            for square in random.sample(squares, (len(squares) + 1) // 2):
                is_too_tall = heap.is_peak(square) or heap.heights[square] == self.level.tallest
                heap = heap.with_more(square, -1 if is_too_tall else 1)
        return None

    def roughened(self, random: Random) -> "_ShownHeap":
        """Break up the plateaus that settling leaves, as far as every height stays settled."""
        heap = self.heap
        for square, cubes in shuffled(random, product(self.level.squares, (-1, 1))):
            changed = heap.with_more(square, cubes)
            if changed.roughness_at(square) > heap.roughness_at(square) + _WORTH_A_TRY and self.allows(changed):
                heap = changed
        return self._replace(heap=heap)

    def allows(self, heap: CubeHeap) -> bool:
        return heap.heights.min() >= 1 and heap.heights.max() <= self.level.tallest and not heap.unsettled(self.views)


class _HeapTotal(NamedTuple):
    opening: str
    ask: str
    counted: str
    by_square: Callable[[CubeHeap], NDArray[np.int64]]
    """Gives each square's share of the answer."""


@family(
    "Solids",
    needs=Need.NOTHING,
    levels=(_HeapLevel(3, 3, 4), _HeapLevel(6, 4, 6), _HeapLevel(10, 6, 8)),
    only_by_name=True,
)
def cube_count(scene: Scene, random: Random, level: _HeapLevel) -> Draft | None:
    """How many cubes a heap has, with those that are hidden."""
    ask = random.choice(("How many cubes are there, hidden ones included?", "Count all the cubes, hidden ones too."))
    total = _HeapTotal(_ONE_HEAP, ask, "the cubes", lambda heap: heap.heights)
    shown = _random_heap("the heap", level, range(4), random)
    return _asked(total, shown, random) if shown else None


@family(
    "Solids",
    needs=Need.NOTHING,
    levels=(_HeapLevel(4, 3, 4), _HeapLevel(6, 4, 6), _HeapLevel(10, 6, 8)),
    only_by_name=True,
)
def painted_cubes(scene: Scene, random: Random, level: _HeapLevel) -> Draft | None:
    """How many cubes of a heap have a given number of bare faces."""
    faces, words = random.choice(((1, "one painted face"), (2, "two painted faces"), (3, "three painted faces")))
    ask = (
        "Every face that touches neither another cube nor the board is to be painted. "
        f"How many cubes will have exactly {words}?"
    )
    total = _HeapTotal(_ONE_HEAP, ask, f"the cubes with {words}", lambda heap: (heap.bare_faces() == faces).sum(axis=2))
    shown = _random_heap("the heap", level, range(4), random)
    return _asked(total, shown, random) if shown else None


@family(
    "Solids",
    needs=Need.NOTHING,
    levels=(_HeapLevel(3, 3, 4), _HeapLevel(6, 4, 6), _HeapLevel(10, 5, 8)),
    only_by_name=True,
)
def cube_changes(scene: Scene, random: Random, level: _HeapLevel) -> Draft | None:
    """How many cubes were added or taken away between two heaps, which are seen from different corners."""
    corner = random.randrange(4)
    before = _random_heap("the earlier heap", level, (corner, corner + 2), random)
    after = _random_heap("the later heap", level, (corner + 1, corner + 3), random)
    if not before or not after:
        return None
    opening = (
        "Pictures 1 and 2 show a heap of equal cubes from two opposite corners. Some columns were then made taller and "
        "some shorter. Pictures 3 and 4 show the result from the other two corners."
    )
    ask = "How many cubes were added or taken away in all? Each counts as one, and no column both gained and lost."
    total = _HeapTotal(
        opening, ask, "the cubes added or taken away", lambda heap: abs(heap.heights - before.heap.heights)
    )
    return _asked(total, after, random, earlier=[before])


def _random_heap(name: str, level: _HeapLevel, corners: Sequence[int], random: Random) -> _ShownHeap | None:
    heights = np.array([[random.randint(1, level.tallest) for _ in range(level.side)] for _ in range(level.side)])
    offsets = (random.choice((-1, 1)) * random.randint(*_OFF_THE_DIAGONAL_DEG) for _ in corners)
    headings = [corner % 4 * 90 + 45 + offset for corner, offset in zip(corners, offsets, strict=True)]
    views = [BoardView(level.side, level.tallest, heading) for heading in headings]
    shown = _ShownHeap(name, CubeHeap(heights), level, views).settled(random)
    return shown.roughened(random) if shown else None


def _asked(total: _HeapTotal, first: _ShownHeap, random: Random, earlier: Sequence[_ShownHeap] = ()) -> Draft | None:
    series = [first]
    while len(series) < first.level.options:
        if not (following := next(_with_one_more(total, series[-1], random), None)):
            return None
        series.append(following)
    solutions = [_solution(total, [*earlier, one]) for one in series]
    place = random.randrange(len(series))
    asked, side = solutions[place], first.level.side
    neighbours = shuffled(random, (one for number, one in enumerate(solutions) if abs(number - place) == 1))
    board = (
        f"The board has coloured edges and {side} by {side} squares. On every square stands a column of one or more "
        "cubes, with no gaps in it. A top's edge is drawn thick where the heap drops beyond it."
    )
    wrong = [str(one.answer) for one in solutions if one is not asked]
    draft = choice(
        random, sentences(total.opening, board, total.ask), asked.images, right=str(asked.answer), wrong=wrong
    )
    return draft.solved(asked.steps, lambda: neighbours)


def _with_one_more(total: _HeapTotal, shown: _ShownHeap, random: Random) -> Iterator[_ShownHeap]:
    """Yield the heaps that differ by a cube, whose answer is greater by one, and whose images settle every height."""
    wanted = total.by_square(shown.heap).sum() + 1
    for square, cubes in shuffled(random, product(shown.level.squares, (-1, 1))):
        heap = shown.heap.with_more(square, cubes)
        if total.by_square(heap).sum() == wanted and shown.allows(heap):
            yield shown._replace(heap=heap)


def _solution(total: _HeapTotal, heaps: Sequence[_ShownHeap]) -> Solution:
    """The total is that of the last heap."""
    headings = [view.heading_deg for shown in heaps for view in shown.views]
    totals = total.by_square(heaps[-1].heap).sum(axis=1).tolist()
    steps: list[Fact] = [SeenAcrossBoard(number + 1, heading) for number, heading in enumerate(headings)]
    steps += [ColumnHeights(shown.name, shown.heap.heights.tolist()) for shown in heaps]
    images = [Drawing(partial(shown.heap.image, view.camera)) for shown in heaps for view in shown.views]
    return Solution(str(sum(totals)), images, [*steps, TotalsOfRows(total.counted, totals)])
